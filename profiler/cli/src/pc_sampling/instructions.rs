//! Gives a recording's samples their instructions and source lines.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};
use std::{fs, io};

use rocscope_disassembly::SampledCode;
use rocscope_format::{FileWriter, Recording};
use rocscope_model::{EventStream, Identity, Problem, Source, Tables, recording};
use rocscope_session::COMGR_LINK;

use crate::say;

fn find_missing(path: &Path) -> io::Result<SampledCode> {
    static TOLD: Once = Once::new();
    let found = SampledCode::missing_from(&Recording::open(path).map_err(io::Error::other)?)?;
    if let Some(obstacle) = &found.obstacle {
        TOLD.call_once(|| say!("sampled instructions are shown by their offsets: {obstacle}"));
    }
    Ok(found)
}

/// Stores them in a session's sealed recordings, which then need no disassembler.
pub fn add_to(recordings: &[PathBuf], session: &Path) {
    if let Ok(library) = fs::read_link(session.join(COMGR_LINK)) {
        rocscope_comgr::prefer(library.as_os_str().as_bytes());
    }
    for path in recordings {
        let added =
            find_missing(path).and_then(|found| match &Vec::from_iter(found.records())[..] {
                [] => Ok(()),
                records => FileWriter::append_metadata(path, records),
            });
        if let Err(error) = added {
            say!(
                "the sampled instructions are not stored in {}: {error}",
                path.display()
            );
        }
    }
}

/// What was found for a recording that lacks them. Every reader of it shares this.
pub type FoundInstructions = Arc<OnceLock<SampledCode>>;

/// A recording, with the instructions that its own machine could not add.
pub struct WithInstructions {
    pub recording: Box<dyn Source>,
    pub found: FoundInstructions,
}

impl Source for WithInstructions {
    fn path(&self) -> &Path {
        self.recording.path()
    }

    fn identity(&self) -> &Identity {
        self.recording.identity()
    }

    fn size(&self) -> u64 {
        self.recording.size()
    }

    fn load(&self) -> io::Result<(Tables, Box<dyn EventStream + '_>)> {
        let (mut tables, events) = self.recording.load()?;
        if !tables.sampling.is_empty() {
            // The pass that follows reports a file that can't be read.
            let found = (self.found).get_or_init(|| find_missing(self.path()).unwrap_or_default());
            let entry = |it| (it, recording::instruction(&it));
            let entries = found.records().map(entry);
            (tables.instructions)
                .extend(entries.map(|(it, text)| ((it.code_object, it.offset), text)));
        }
        Ok((tables, events))
    }

    fn code_image(&self, id: u64) -> io::Result<Option<Vec<u8>>> {
        self.recording.code_image(id)
    }

    fn thread_streams(&self, visit: rocscope_model::StreamVisitor) -> io::Result<()> {
        self.recording.thread_streams(visit)
    }

    fn problems(&self) -> Vec<Problem> {
        self.recording.problems()
    }
}
