//! Sorts more rows than fit in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

const RUN_BYTES: usize = if cfg!(test) { 4 << 10 } else { 16 << 20 };
const READ_BYTES: usize = if cfg!(test) { 1 << 10 } else { 32 << 10 };

/// The file of sorted runs, and an empty buffer.
type Spilled<const N: usize> = (File, Vec<[u64; N]>);

/// Sorts rows of `N` numbers. Beyond 16 MB they go to a nameless file, in runs that another thread
/// sorts and writes while the next one fills.
pub struct Sorter<const N: usize> {
    rows: Vec<[u64; N]>,
    folder: PathBuf,
    spilling: Option<JoinHandle<io::Result<Spilled<N>>>>,
    spilled: Option<Spilled<N>>,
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
            spilling: None,
            spilled: None,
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

    #[cold]
    fn spill(&mut self) -> io::Result<()> {
        self.flush()?;
        let (mut file, spare) = match self.spilled.take() {
            Some(spilled) => spilled,
            None => (tempfile::tempfile_in(&self.folder)?, Vec::new()),
        };
        let mut rows = std::mem::replace(&mut self.rows, spare);
        self.runs += 1;
        self.spilling = Some(thread::Builder::new().spawn(move || {
            rows.sort_unstable();
            file.write_all(bytemuck::cast_slice(rows.as_flattened()))?;
            rows.clear();
            Ok((file, rows))
        })?);
        Ok(())
    }

    /// Waits until the latest run is written. After an error the sorter is of no use.
    pub fn flush(&mut self) -> io::Result<()> {
        if let Some(thread) = self.spilling.take() {
            let written = thread.join();
            self.spilled = Some(written.unwrap_or_else(|it| std::panic::resume_unwind(it))?);
        }
        Ok(())
    }

    /// Visits all rows in ascending order.
    #[inline]
    pub fn drain(mut self, mut visit: impl FnMut([u64; N]) -> io::Result<()>) -> io::Result<()> {
        self.rows.sort_unstable();
        self.flush()?;
        let file = self.spilled.take().map(|(file, _)| file);
        let run_bytes = (Self::RUN_ROWS * Self::ROW_BYTES) as u64;
        let on_disk =
            (0..self.runs).map(|run| (Vec::new(), run * run_bytes..(run + 1) * run_bytes));
        let mut runs: Vec<_> = on_disk
            .chain([(self.rows, 0..0)])
            .map(|(rows, unread)| Run {
                rows,
                visited: 0,
                unread,
            })
            .collect();
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.head(file.as_ref())?.map(|row| Reverse((row, index))));
        }
        // Events come nearly in order, so the run that is first mostly stays first.
        while let Some(Reverse((_, index))) = heads.pop() {
            let run = &mut runs[index];
            let limit = heads.peek().map_or([u64::MAX; N], |Reverse((row, _))| *row);
            for &row in run.rows[run.visited..]
                .iter()
                .take_while(|it| **it <= limit)
            {
                run.visited += 1;
                visit(row)?;
            }
            heads.extend(run.head(file.as_ref())?.map(|row| Reverse((row, index))));
        }
        Ok(())
    }
}

struct Run<const N: usize> {
    rows: Vec<[u64; N]>,
    visited: usize,
    /// The part of the file that has the rows after `rows`.
    unread: Range<u64>,
}

impl<const N: usize> Run<N> {
    /// The first row that has not been visited.
    fn head(&mut self, file: Option<&File>) -> io::Result<Option<[u64; N]>> {
        if self.visited == self.rows.len() && !self.unread.is_empty() {
            let file = file.ok_or_else(|| io::Error::other("a sorted run was not written"))?;
            let unread = (self.unread.end - self.unread.start) as usize;
            let count = unread.min(READ_BYTES) / Sorter::<N>::ROW_BYTES;
            self.rows.resize(count, [0; N]);
            let bytes = bytemuck::cast_slice_mut(self.rows.as_flattened_mut());
            file.read_exact_at(bytes, self.unread.start)?;
            self.unread.start += bytes.len() as u64;
            self.visited = 0;
        }
        Ok(self.rows.get(self.visited).copied())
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
