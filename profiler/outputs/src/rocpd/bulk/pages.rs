//! The pages that one write adds to a database, or changes.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Offsets in the file's header.
const PAGE_SIZE: usize = 16;
const CHANGE_COUNT: usize = 24;
const PAGE_COUNT: usize = 28;
/// The page count is believed only if this equals the change count.
const VALID_FOR: usize = 92;

/// The page with this byte of the file is kept for locks.
const LOCK_BYTE: usize = 1 << 30;

pub struct Pages<'f> {
    file: &'f File,
    header: [u8; 100],
    pub size: usize,
    /// How many the file has. Their numbers start at 1.
    old_count: u32,
    added: Vec<u8>,
    changed: Vec<(u32, Vec<u8>)>,
}

fn word(header: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(*header[at..].first_chunk().expect("it is in the header"))
}

impl<'f> Pages<'f> {
    pub fn of(file: &'f File) -> io::Result<Self> {
        let mut header = [0; _];
        file.read_exact_at(&mut header, 0)?;
        Ok(Self {
            file,
            header,
            size: (word(&header, PAGE_SIZE) >> 16) as usize,
            old_count: word(&header, PAGE_COUNT),
            added: Vec::new(),
            changed: Vec::new(),
        })
    }

    #[cfg(test)]
    pub fn pretend_file_has(&mut self, count: u32) {
        self.old_count = count;
    }

    fn count(&self) -> u32 {
        self.old_count + (self.added.len() / self.size) as u32
    }

    pub fn allocate(&mut self) -> u32 {
        let is_lock_page_next = self.count() as usize == LOCK_BYTE / self.size;
        let bytes = self.size * (1 + usize::from(is_lock_page_next));
        self.added.resize(self.added.len() + bytes, 0);
        self.count()
    }

    /// A page of zeros, which will replace the one with this number.
    pub fn blank(&mut self, number: u32) -> &mut [u8] {
        match number.checked_sub(self.old_count + 1) {
            Some(index) => &mut self.added[index as usize * self.size..][..self.size],
            None => &mut self.changed.push_mut((number, vec![0; self.size])).1,
        }
    }

    /// Only the new pages need room on the disk, and until they are written nothing refers to them.
    pub fn write(mut self) -> io::Result<()> {
        let offset_after = |count: u32| u64::from(count) * self.size as u64;
        let end = offset_after(self.old_count);
        (self.file.write_all_at(&self.added, end)).inspect_err(|_| drop(self.file.set_len(end)))?;
        for (number, page) in &self.changed {
            self.file.write_all_at(page, offset_after(number - 1))?;
        }
        // A new change count makes SQLite forget the pages that it has cached.
        let (changes, count) = (
            word(&self.header, CHANGE_COUNT).wrapping_add(1),
            self.count(),
        );
        for (at, value) in [
            (CHANGE_COUNT, changes),
            (VALID_FOR, changes),
            (PAGE_COUNT, count),
        ] {
            self.header[at..at + 4].copy_from_slice(&value.to_be_bytes());
        }
        self.file.write_all_at(&self.header, 0)
    }
}
