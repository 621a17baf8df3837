//! Names and creates the files of one conversion.

use std::fs::{self, File};
use std::io::{self, Write};

use std::path::{Path, PathBuf};

use super::output::Output;
use crate::Destination;

pub struct Files<'a> {
    destination: &'a Destination,
    pub created: Vec<PathBuf>,
    /// The file that was last named, to be blamed for an error.
    pub latest: PathBuf,
    /// For the user.
    pub notes: Vec<String>,
}

impl<'a> Files<'a> {
    pub fn new(destination: &'a Destination) -> Self {
        Self {
            destination,
            created: Vec::new(),
            latest: PathBuf::new(),
            notes: Vec::new(),
        }
    }

    /// Makes room for `<prefix>_<name>`, for a library to create.
    pub fn path(&mut self, name: &str) -> io::Result<PathBuf> {
        let Destination::Prefix(prefix) = self.destination else {
            self.latest = name.into();
            return Err(io::Error::other("this format needs an output folder"));
        };
        let mut path = prefix.clone().into_os_string();
        path.push(format!("_{name}"));
        self.latest = path.into();
        if let Some(folder) = self.latest.parent() {
            fs::create_dir_all(folder)?;
        }
        // Removed and not overwritten, so that whoever is reading the old file can finish.
        match fs::remove_file(&self.latest) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ if self.created.contains(&self.latest) => {}
            _ => self.created.push(self.latest.clone()),
        }
        Ok(self.latest.clone())
    }

    pub fn binary(&mut self, name: &str) -> io::Result<Output> {
        let path = self.path(name)?;
        Output::to_file(File::create_new(&path)?, path)
    }

    pub fn text(&mut self, name: &str) -> io::Result<Output> {
        let stream: Box<dyn Write + Send> = match self.destination {
            Destination::Prefix(_) => return self.binary(name),
            Destination::Stdout => Box::new(io::stdout()),
            Destination::Stderr => Box::new(io::stderr()),
        };
        self.latest = name.into();
        Output::to_stream(stream, name.into())
    }

    /// Whether several files can be written at once without running into each other.
    pub fn are_separate(&self) -> bool {
        matches!(self.destination, Destination::Prefix(_))
    }

    /// Where large temporary files go: beside the outputs, since `/tmp` is often memory.
    pub fn scratch_folder(&self) -> PathBuf {
        match self.destination {
            Destination::Prefix(prefix) => Path::new(".").join(prefix.parent().unwrap_or(prefix)),
            Destination::Stdout | Destination::Stderr => std::env::temp_dir(),
        }
    }
}
