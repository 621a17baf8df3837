//! The log's writer.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use rocscope_vgpu_log::{Record, file_name};

use crate::{Errno, errno_of};

pub struct LogWriter {
    file: Option<File>,
    line: Vec<u8>,
}

impl LogWriter {
    pub fn open(directory: Option<&Path>) -> Result<LogWriter, Errno> {
        let pid = std::process::id();
        let open = |directory: &Path| {
            let path = directory.join(file_name(pid));
            // Appending keeps what the process did before an exec.
            fs::create_dir_all(directory)
                .and_then(|()| File::options().create(true).append(true).open(&path))
                .inspect_err(|error| {
                    let path = path.display();
                    crate::warn(format_args!(
                        "no GPU: ROCSCOPE_VGPU_LOG: can't write {path}: {error}"
                    ));
                })
        };
        let file = directory.map(open).transpose().map_err(errno_of)?;
        let mut log = LogWriter {
            file,
            line: Vec::new(),
        };
        log.record(|| Record::Process { pid });
        Ok(log)
    }

    /// Nothing is buffered. Work is recorded before its signal fires, so whatever the program has
    /// seen finish is in the log, however the program ends.
    pub fn record(&mut self, record: impl FnOnce() -> Record) {
        let Some(file) = &mut self.file else { return };
        self.line.clear();
        if let Err(error) =
            writeln!(self.line, "{}", record()).and_then(|()| file.write_all(&self.line))
        {
            crate::warn(format_args!("the log ends here: {error}"));
            self.file = None;
        }
    }
}
