//! The stack of each call and dispatch. Their ids are dense, so this is an array, of which all but
//! the pages in use are in a temporary file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustc_hash::FxHashMap;

const PAGE_ENTRIES: usize = 1024;
const CACHED_PAGES: u64 = 1024;
/// Several copies that a range's id stands for came from different places.
const AMBIGUOUS: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Key {
    Call(u64),
    Dispatch(u64),
}

impl Key {
    /// The number of its page, and its place there.
    fn position(self) -> (u64, usize) {
        let (id, half) = match self {
            Self::Call(id) => (id, 0),
            Self::Dispatch(id) => (id, 1),
        };
        let entries = PAGE_ENTRIES as u64;
        (id / entries * 2 + half, (id % entries) as usize)
    }
}

struct Page {
    number: u64,
    is_changed: bool,
    entries: Vec<[u8; 4]>,
}

#[derive(Default)]
pub struct StackIndex {
    /// By their numbers, modulo [`CACHED_PAGES`].
    cached: FxHashMap<u64, Page>,
    file: Option<File>,
    /// Where each page is in the file.
    offsets: FxHashMap<u64, u64>,
}

impl StackIndex {
    pub fn insert(&mut self, key: Key, stack: u32) -> io::Result<()> {
        let (number, place) = key.position();
        let page = self.page(number)?;
        let is_consistent = [0, stack].contains(&u32::from_ne_bytes(page.entries[place]));
        page.entries[place] = if is_consistent { stack } else { AMBIGUOUS }.to_ne_bytes();
        page.is_changed = true;
        Ok(())
    }

    /// 0 if it has none.
    pub fn get(&mut self, key: Key) -> io::Result<u32> {
        let (number, place) = key.position();
        let stack = u32::from_ne_bytes(self.page(number)?.entries[place]);
        Ok(if stack == AMBIGUOUS { 0 } else { stack })
    }

    fn page(&mut self, number: u64) -> io::Result<&mut Page> {
        let page = self.cached.entry(number % CACHED_PAGES);
        let page = page.or_insert_with(|| Page {
            number,
            is_changed: false,
            entries: vec![[0; 4]; PAGE_ENTRIES],
        });
        if page.number == number {
            return Ok(page);
        }
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let (file, bytes) = (self.file.insert(file), page.entries.as_flattened_mut());
        if page.is_changed {
            let end = (self.offsets.len() * bytes.len()) as u64;
            file.write_all_at(bytes, *self.offsets.entry(page.number).or_insert(end))?;
        }
        match self.offsets.get(&number) {
            Some(&offset) => file.read_exact_at(bytes, offset)?,
            None => bytes.fill(0),
        }
        (page.number, page.is_changed) = (number, false);
        Ok(page)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_come_back_from_the_file_and_conflicts_give_no_stack() {
        let (mut index, apart) = (StackIndex::default(), PAGE_ENTRIES as u64 * CACHED_PAGES);
        for round in 0..5 {
            let (id, stack) = (7 + u64::from(round) * apart, round + 1);
            index.insert(Key::Call(id), stack).unwrap();
            index.insert(Key::Dispatch(id), stack + 10).unwrap();
        }
        index.insert(Key::Call(7), 1).unwrap();
        index.insert(Key::Call(7 + apart), 9).unwrap();
        let mut all = |key: fn(u64) -> Key| {
            [0, 1, 2, 3, 4, 5].map(|round| index.get(key(7 + round * apart)).unwrap())
        };
        assert_eq!(all(Key::Call), [1, 0, 3, 4, 5, 0]);
        assert_eq!(all(Key::Dispatch), [11, 12, 13, 14, 15, 0]);
    }
}
