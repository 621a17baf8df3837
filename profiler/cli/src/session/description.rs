//! What any `rocscope` needs to write a run's outputs. It is saved in the session and in its backup.
//!
//! Paths are saved as text and not as links, which would lead a program that walks its folder in circles.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::options::Settings;
use crate::output::{Occasion, RunWrite, Writer};
use crate::procfs;
use crate::run_id::wall_clock;

const FILE: &str = "run.json";

pub struct Description {
    pub settings: Settings,
    pub facts: Facts,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Facts {
    /// On the real-time clock.
    started: u64,
    pub hostname: Vec<u8>,
    working_folder: OsString,
    pub session: OsString,
    pub backup: Option<OsString>,
    /// This `rocscope` is one rank of several.
    has_peers: bool,
}

impl Description {
    pub fn new(
        settings: &Settings,
        session: &Path,
        backup: Option<PathBuf>,
        has_peers: bool,
    ) -> io::Result<Self> {
        let facts = Facts {
            started: wall_clock(),
            hostname: procfs::hostname(),
            working_folder: env::current_dir()?.into(),
            session: session.into(),
            backup: backup.map(OsString::from),
            has_peers,
        };
        Ok(Self {
            settings: settings.clone(),
            facts,
        })
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::write(
            folder.join(FILE),
            serde_json::to_vec(&(self.settings.to_json(), &self.facts))?,
        )
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let (settings, facts) = serde_json::from_slice(&fs::read(folder.join(FILE))?)?;
        Ok(Self {
            settings: Settings::from_json(&settings)?,
            facts,
        })
    }

    /// Keeps out other commands that write the outputs of the session in `folder`, until it is dropped.
    pub fn lock(folder: &Path) -> io::Result<File> {
        let file = File::open(folder.join(FILE))?;
        file.lock()?;
        Ok(file)
    }

    pub fn working_folder(&self) -> &Path {
        self.facts.working_folder.as_ref()
    }

    pub fn writer(&self, dump: u64, is_last: bool) -> Writer<'_> {
        let Facts {
            started, has_peers, ..
        } = self.facts;
        let run = Some(RunWrite {
            session: self.facts.session.as_ref(),
            dump,
            is_last,
            has_peers,
        });
        Writer {
            settings: &self.settings,
            base: self.working_folder(),
            occasion: Occasion { started, run },
        }
    }
}
