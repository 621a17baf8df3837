//! Output files that stay well formed when the disk fills up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::Destination;

/// Small enough to stay in the processor's cache until it is written.
const FLUSH_AT: usize = 128 << 10;

/// Names the files of one conversion, and remembers them.
pub struct Files<'a> {
    destination: &'a Destination,
    pub created: Vec<PathBuf>,
    /// The file that was last named, to be blamed for an error.
    pub latest: PathBuf,
}

impl<'a> Files<'a> {
    pub fn new(destination: &'a Destination) -> Self {
        Self {
            destination,
            created: Vec::new(),
            latest: PathBuf::new(),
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
            _ => self.created.push(self.latest.clone()),
        }
        Ok(self.latest.clone())
    }

    pub fn binary(&mut self, name: &str) -> io::Result<Output> {
        let path = self.path(name)?;
        Ok(Output::new(Target::File(File::create_new(&path)?, path)))
    }

    pub fn text(&mut self, name: &str) -> io::Result<Output> {
        let stream: Box<dyn Write> = match self.destination {
            Destination::Prefix(_) => return self.binary(name),
            Destination::Stdout => Box::new(io::stdout()),
            Destination::Stderr => Box::new(io::stderr()),
        };
        self.latest = name.into();
        Ok(Output::new(Target::Stream(stream)))
    }

    /// Whether several files can be written at once without running into each other.
    pub fn are_separate(&self) -> bool {
        matches!(self.destination, Destination::Prefix(_))
    }

    /// Where large temporary files go: beside the outputs, since `/tmp` is often memory.
    pub fn scratch_folder(&self) -> PathBuf {
        match self.destination {
            Destination::Prefix(prefix) => Path::new(".").join(prefix.parent().unwrap_or(prefix)),
            _ => std::env::temp_dir(),
        }
    }
}

enum Target {
    File(File, PathBuf),
    Stream(Box<dyn Write>),
}

/// A file that is written in whole records.
///
/// Each write is followed by the text that would close the document there, which the next write
/// overwrites. If that one fails, the space for the closing text is therefore already allocated.
pub struct Output {
    pub buffer: Vec<u8>,
    target: Target,
    /// How much is in the file, and what follows it.
    written: u64,
    written_closing: &'static str,
}

impl Output {
    fn new(target: Target) -> Self {
        Self {
            buffer: Vec::new(),
            target,
            written: 0,
            written_closing: "",
        }
    }

    pub fn path(&self) -> &Path {
        match &self.target {
            Target::File(_, path) => path,
            Target::Stream(_) => Path::new("the output stream"),
        }
    }

    /// Says that the buffer ends with a whole record, after which `closing` would end the document.
    #[inline]
    pub fn end_record(&mut self, closing: &'static str) -> io::Result<()> {
        match self.buffer.len() >= FLUSH_AT {
            true => self.flush(closing),
            false => Ok(()),
        }
    }

    pub fn flush(&mut self, closing: &'static str) -> io::Result<()> {
        let length = self.buffer.len() as u64;
        let result = match &mut self.target {
            Target::Stream(stream) => stream.write_all(&self.buffer).and_then(|()| stream.flush()),
            Target::File(file, path) => {
                self.buffer.extend_from_slice(closing.as_bytes());
                file.write_all_at(&self.buffer, self.written)
                    .inspect_err(|_| {
                        // The first error is the one to report.
                        let _ = restore(file, path, self.written, self.written_closing);
                    })
            }
        };
        self.buffer.clear();
        if result.is_ok() {
            (self.written, self.written_closing) = (self.written + length, closing);
        }
        result
    }

    /// Ends the document with `closing`.
    pub fn finish(&mut self, closing: &'static str) -> io::Result<()> {
        self.buffer.extend_from_slice(closing.as_bytes());
        self.flush("")?;
        match &self.target {
            Target::File(file, _) => file.set_len(self.written),
            Target::Stream(_) => Ok(()),
        }
    }
}

fn restore(file: &File, path: &Path, written: u64, closing: &str) -> io::Result<()> {
    if written == 0 {
        return fs::remove_file(path);
    }
    file.set_len(written + closing.len() as u64)?;
    file.write_all_at(closing.as_bytes(), written)
}
