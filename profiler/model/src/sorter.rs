//! Sorts more rows than fit in memory.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

const RUN_BYTES: usize = if cfg!(test) { 4 << 10 } else { 64 << 20 };
const READ_BYTES: usize = if cfg!(test) { 1 << 10 } else { 64 << 10 };

/// Sorts rows of `N` numbers. Beyond 64 MB they go to a nameless file, in sorted runs.
pub struct Sorter<const N: usize> {
    rows: Vec<[u64; N]>,
    folder: PathBuf,
    file: Option<File>,
    runs: u64,
}

impl<const N: usize> Sorter<N> {
    const ROW_BYTES: usize = size_of::<[u64; N]>();
    const RUN_ROWS: usize = RUN_BYTES / Self::ROW_BYTES;

    /// The file is made in `folder`.
    pub fn new(folder: PathBuf) -> Self {
        Self {
            rows: Vec::new(),
            folder,
            file: None,
            runs: 0,
        }
    }

    #[inline]
    pub fn push(&mut self, row: [u64; N]) -> io::Result<()> {
        if self.rows.len() == Self::RUN_ROWS {
            self.spill()?;
        }
        self.rows.push(row);
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.folder)?),
        };
        self.rows.sort_unstable();
        let mut out = BufWriter::with_capacity(READ_BYTES, file);
        for number in self.rows.drain(..).flatten() {
            out.write_all(&number.to_ne_bytes())?;
        }
        self.runs += 1;
        out.flush()
    }

    /// Visits all rows in ascending order.
    pub fn drain(mut self, mut visit: impl FnMut([u64; N]) -> io::Result<()>) -> io::Result<()> {
        self.rows.sort_unstable();
        let Some(file) = &self.file else {
            return self.rows.into_iter().try_for_each(visit);
        };
        let run_bytes = (Self::RUN_ROWS * Self::ROW_BYTES) as u64;
        let on_disk =
            (0..self.runs).map(|run| (Vec::new(), run * run_bytes..(run + 1) * run_bytes));
        let mut runs: Vec<_> = on_disk
            .chain([(self.rows, 0..0)])
            .map(|(rows, unread)| Run {
                rows: rows.into_iter(),
                unread,
            })
            .collect();
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next(file)?.map(|row| Reverse((row, index))));
        }
        // Events come nearly in order, so the run that is first mostly stays first.
        while let Some(mut head) = heads.peek_mut() {
            let Reverse((row, index)) = *head;
            visit(row)?;
            match runs[index].next(file)? {
                Some(next) => *head = Reverse((next, index)),
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

struct Run<const N: usize> {
    rows: std::vec::IntoIter<[u64; N]>,
    /// The part of the file that has the rows after `rows`.
    unread: std::ops::Range<u64>,
}

impl<const N: usize> Run<N> {
    fn next(&mut self, file: &File) -> io::Result<Option<[u64; N]>> {
        if self.rows.len() == 0 {
            let row_bytes = Sorter::<N>::ROW_BYTES;
            let unread = (self.unread.end - self.unread.start) as usize;
            let mut bytes = vec![0; unread.min(READ_BYTES / row_bytes * row_bytes)];
            file.read_exact_at(&mut bytes, self.unread.start)?;
            self.unread.start += bytes.len() as u64;
            let rows = bytes.as_chunks::<8>().0.as_chunks::<N>().0.iter();
            self.rows = rows
                .map(|row| row.map(u64::from_ne_bytes))
                .collect::<Vec<_>>()
                .into_iter();
        }
        Ok(self.rows.next())
    }
}

#[cfg(test)]
mod tests {
    use super::Sorter;

    #[test]
    fn rows_come_back_sorted_however_many_runs_they_fill() {
        for count in [0, 1, 170, 171, 340, 5000] {
            let mut rows: Vec<_> = (0..count)
                .map(|row: u64| [row * 7919 % 13, !row, row])
                .collect();
            let mut sorter = Sorter::new(std::env::temp_dir());
            rows.iter().for_each(|&row| sorter.push(row).unwrap());
            let mut sorted = Vec::new();
            sorter
                .drain(|row| {
                    sorted.push(row);
                    Ok(())
                })
                .unwrap();
            rows.sort_unstable();
            assert_eq!(sorted, rows);
        }
    }
}
