//! Puts rows of text in order of time, however many there are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

const RUN_BYTES: usize = if cfg!(test) { 1 << 10 } else { 8 << 20 };
const READ_BYTES: usize = 16 << 10;

/// Finds out whether spans need sorting: whether one ended before an earlier one began.
#[derive(Clone, Copy, Default)]
pub struct OrderCheck {
    latest_start: u64,
}

impl OrderCheck {
    /// Whether the next span may follow all the earlier ones.
    #[inline]
    pub fn follows(&mut self, start: u64, end: u64) -> bool {
        self.latest_start = self.latest_start.max(start);
        end >= self.latest_start
    }
}

/// Rows of equal time keep their order. They go to a nameless file in sorted runs.
pub struct RowSorter {
    text: Vec<u8>,
    /// Each row's time, and its place in `text`.
    rows: Vec<(u64, Range<usize>)>,
    folder: PathBuf,
    file: Option<File>,
    /// Where each run starts in the file, and how many rows it has.
    runs: Vec<(u64, usize)>,
}

impl RowSorter {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            text: Vec::new(),
            rows: Vec::new(),
            folder,
            file: None,
            runs: Vec::new(),
        }
    }

    pub fn push(&mut self, time: u64, write: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let start = self.text.len();
        write(&mut self.text);
        self.rows.push((time, start..self.text.len()));
        match self.text.len() >= RUN_BYTES {
            true => self.spill(),
            false => Ok(()),
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let mut file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.folder)?),
        };
        self.runs.push((file.stream_position()?, self.rows.len()));
        self.rows.sort_by_key(|row| row.0);
        let mut out = BufWriter::with_capacity(256 << 10, file);
        for (time, row) in self.rows.drain(..) {
            out.write_all(
                [time, row.len() as u64]
                    .map(u64::to_ne_bytes)
                    .as_flattened(),
            )?;
            out.write_all(&self.text[row])?;
        }
        self.text.clear();
        out.flush()
    }

    pub fn drain(mut self, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        if self.file.is_some() {
            self.spill()?;
        }
        let Some(file) = &self.file else {
            self.rows.sort_by_key(|row| row.0);
            return self
                .rows
                .into_iter()
                .try_for_each(|(_, row)| visit(&self.text[row]));
        };
        let open = |&(offset, rows_left)| Run {
            reader: BufReader::with_capacity(READ_BYTES, Tail { file, offset }),
            rows_left,
            row: Vec::new(),
        };
        let mut runs: Vec<_> = self.runs.iter().map(open).collect();
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.advance()?.map(|time| Reverse((time, index))));
        }
        while let Some(Reverse((_, index))) = heads.pop() {
            visit(&runs[index].row)?;
            heads.extend(runs[index].advance()?.map(|time| Reverse((time, index))));
        }
        Ok(())
    }
}

/// A file from `offset` on. All runs are read through one descriptor.
struct Tail<'f> {
    file: &'f File,
    offset: u64,
}

impl Read for Tail<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file
            .read_at(buffer, self.offset)
            .inspect(|&count| self.offset += count as u64)
    }
}

struct Run<'f> {
    reader: BufReader<Tail<'f>>,
    rows_left: usize,
    row: Vec<u8>,
}

impl Run<'_> {
    /// Reads the next row, and returns its time.
    fn advance(&mut self) -> io::Result<Option<u64>> {
        let Some(rows_left) = self.rows_left.checked_sub(1) else {
            return Ok(None);
        };
        self.rows_left = rows_left;
        let mut header = [[0; 8]; 2];
        self.reader.read_exact(header.as_flattened_mut())?;
        let [time, length] = header.map(u64::from_ne_bytes);
        self.row.resize(length as usize, 0);
        self.reader.read_exact(&mut self.row).map(|()| Some(time))
    }
}

#[cfg(test)]
mod tests {
    use super::RowSorter;

    #[test]
    fn rows_come_back_by_time_and_then_as_they_came() {
        for count in [0, 1, 300, 5000] {
            let mut rows: Vec<_> = (0..count)
                .map(|row: u64| (row * 7919 % 13, format!("row {row}")))
                .collect();
            let mut sorter = RowSorter::new(std::env::temp_dir());
            for (time, row) in &rows {
                sorter.push(*time, |out| out.extend(row.bytes())).unwrap();
            }
            let mut sorted = Vec::new();
            let keep = |row: &[u8]| {
                sorted.push(String::from_utf8(row.to_vec()).unwrap());
                Ok(())
            };
            sorter.drain(keep).unwrap();
            rows.sort_by_key(|row| row.0);
            assert_eq!(
                sorted,
                rows.into_iter().map(|row| row.1).collect::<Vec<_>>()
            );
        }
    }
}
