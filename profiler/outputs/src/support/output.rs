//! Output files that stay well formed when the disk fills up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

/// Small enough to stay in the processor's cache until it is written.
const FLUSH_AT: usize = 256 << 10;
const QUEUED_PIECES: usize = 4;

/// Whole records, and the text that would close the document after them.
type Piece = (Vec<u8>, &'static str);

/// A file that is written in whole records. The system takes as long to store text as we take to make
/// it, so a thread does the writing, and its error is returned by a later call.
pub struct Output {
    pub buffer: Vec<u8>,
    pub path: PathBuf,
    emptied: Receiver<Vec<u8>>,
    writer: Option<(SyncSender<Piece>, JoinHandle<io::Result<()>>)>,
}

impl Output {
    pub fn to_file(file: File, path: PathBuf) -> io::Result<Self> {
        let mut file = ClosedFile {
            file,
            path: path.clone(),
            length: 0,
            closing: "",
        };
        Self::new(path, move |records, closing| file.append(records, closing))
    }

    pub fn to_stream(mut stream: impl Write + Send + 'static, name: PathBuf) -> io::Result<Self> {
        Self::new(name, move |records, _| {
            stream.write_all(records).and_then(|()| stream.flush())
        })
    }

    fn new(
        path: PathBuf,
        mut write: impl FnMut(&mut Vec<u8>, &'static str) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        let (queue, pieces) = mpsc::sync_channel::<Piece>(QUEUED_PIECES);
        let (give_back, emptied) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            for (mut records, closing) in pieces {
                write(&mut records, closing)?;
                records.clear();
                let _ = give_back.send(records);
            }
            Ok(())
        })?;
        Ok(Self {
            buffer: Vec::new(),
            path,
            emptied,
            writer: Some((queue, thread)),
        })
    }

    /// Says that the buffer ends with a whole record, after which `closing` would end the document.
    #[inline]
    pub fn end_record(&mut self, closing: &'static str) -> io::Result<()> {
        match self.buffer.len() >= FLUSH_AT {
            true => self.flush(closing),
            false => Ok(()),
        }
    }

    /// Like [`Self::end_record`], for what should be in the file even if nothing after it fits.
    pub fn flush(&mut self, closing: &'static str) -> io::Result<()> {
        let records = std::mem::replace(
            &mut self.buffer,
            self.emptied.try_recv().unwrap_or_default(),
        );
        match &self.writer {
            Some((queue, _)) if queue.send((records, closing)).is_ok() => Ok(()),
            _ => self.wait(),
        }
    }

    /// Ends the document with `closing`.
    pub fn finish(&mut self, closing: &'static str) -> io::Result<()> {
        self.buffer.extend_from_slice(closing.as_bytes());
        self.flush("")?;
        self.wait()
    }

    fn wait(&mut self) -> io::Result<()> {
        let Some((queue, thread)) = self.writer.take() else {
            return Ok(());
        };
        drop(queue);
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // Only an output that has already failed is dropped unfinished.
        let _ = self.wait();
    }
}

/// A document that is closed after every write. The next write overwrites the closing text, and if
/// it fails, the space to put that text back is already allocated.
struct ClosedFile {
    file: File,
    path: PathBuf,
    length: u64,
    closing: &'static str,
}

impl ClosedFile {
    fn append(&mut self, records: &mut Vec<u8>, closing: &'static str) -> io::Result<()> {
        let length = self.length + records.len() as u64;
        records.extend_from_slice(closing.as_bytes());
        if let Err(error) = self.file.write_all_at(records, self.length) {
            // The first error is the one to report.
            let _ = self.restore();
            return Err(error);
        }
        (self.length, self.closing) = (length, closing);
        Ok(())
    }

    fn restore(&self) -> io::Result<()> {
        if self.length == 0 {
            return fs::remove_file(&self.path);
        }
        self.file.set_len(self.length + self.closing.len() as u64)?;
        self.file.write_all_at(self.closing.as_bytes(), self.length)
    }
}
