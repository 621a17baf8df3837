//! The temporary file that holds what was imported.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::rc::{Rc, Weak};

const WRITE_BYTES: usize = 256 << 10;
const PAGE_BYTES: usize = 8 << 10;
const PAGES: usize = 256;

/// A nameless file that only grows. All imports of a thread share one, so that a thousand ranks need one
/// descriptor.
pub struct Spool {
    file: File,
    written: Cell<u64>,
    pending: RefCell<Vec<u8>>,
}

/// Says where a temporary file was, since the user has not named it.
pub fn blame_folder(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let reason = format!(
        "cannot use a temporary file in {} (TMPDIR): {error}",
        folder.display()
    );
    io::Error::new(error.kind(), reason)
}

impl Spool {
    pub fn shared() -> io::Result<Rc<Self>> {
        thread_local!(static SHARED: RefCell<Weak<Spool>> = RefCell::default());
        if let Some(spool) = SHARED.with_borrow(Weak::upgrade) {
            return Ok(spool);
        }
        let spool = Rc::new(Self {
            file: tempfile::tempfile().map_err(blame_folder)?,
            written: Cell::new(0),
            pending: RefCell::default(),
        });
        SHARED.set(Rc::downgrade(&spool));
        Ok(spool)
    }

    /// Returns the offset of `bytes`.
    pub fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        if self.pending.borrow().len() >= WRITE_BYTES {
            self.flush()?;
        }
        let mut pending = self.pending.borrow_mut();
        let offset = self.written.get() + pending.len() as u64;
        pending.extend_from_slice(bytes);
        Ok(offset)
    }

    /// Makes all that was appended readable.
    pub fn flush(&self) -> io::Result<()> {
        let (mut pending, written) = (self.pending.borrow_mut(), self.written.get());
        (self.file.write_all_at(&pending, written)).map_err(blame_folder)?;
        self.written.set(written + pending.len() as u64);
        pending.clear();
        Ok(())
    }

    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(blame_folder)
    }
}

/// Saves system calls on small reads that lie close together.
pub struct PageCache<'s> {
    spool: &'s Spool,
    pages: Vec<(u64, Vec<u8>)>,
}

impl<'s> PageCache<'s> {
    pub fn new(spool: &'s Spool) -> Self {
        let pages = vec![(u64::MAX, Vec::new()); PAGES];
        Self { spool, pages }
    }

    pub fn read(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let within = offset as usize % PAGE_BYTES;
        let start = offset - within as u64;
        let (held, page) = &mut self.pages[start as usize / PAGE_BYTES % PAGES];
        if *held != start {
            let length = self.spool.written.get().saturating_sub(start);
            page.resize(length.min(PAGE_BYTES as u64) as usize, 0);
            self.spool.read(start, page)?;
            *held = start;
        }
        match page.get(within..within + bytes.len()) {
            Some(found) => bytes.copy_from_slice(found),
            None => self.spool.read(offset, bytes)?,
        }
        Ok(())
    }
}
