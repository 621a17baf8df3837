//! Finds what the formats leave unsaid, in three sorts that spill to disk: each piece of work's launch,
//! each event's range and parent, and the order in which they ended.

use std::io;
use std::rc::Rc;

use rocscope_model::Sorter;

use crate::row::{ROW_WORDS, Row, RowKind, RowList, UNKNOWN, known};
use crate::spool::blame_folder;

/// A call that overlaps more calls than this without nesting in any has no parent.
const PARENT_SEARCH: usize = 16;

/// Sorts rows by a key of `N - ROW_WORDS` numbers.
struct RowSorter<const N: usize>(Sorter<N>);

impl<const N: usize> RowSorter<N> {
    fn new() -> Self {
        Self(Sorter::new(std::env::temp_dir()))
    }

    #[inline]
    fn push<const K: usize>(&mut self, key: [u64; K], row: &Row) -> io::Result<()> {
        let mut words = [0; N];
        words[..K].copy_from_slice(&key);
        words[K..].copy_from_slice(bytemuck::cast_ref::<_, [u64; ROW_WORDS]>(row));
        self.0.push(words).map_err(blame_folder)
    }

    fn drain(mut self, mut visit: impl FnMut(Row) -> io::Result<()>) -> io::Result<()> {
        self.0.flush().map_err(blame_folder)?;
        let row = |words: &[u64]| *bytemuck::from_bytes(bytemuck::cast_slice(words));
        self.0.drain(|words| visit(row(&words[N - ROW_WORDS..])))
    }
}

type ByKeyOf2 = RowSorter<{ ROW_WORDS + 2 }>;
type ByKeyOf3 = RowSorter<{ ROW_WORDS + 3 }>;

/// `names` are those that the rows refer to.
pub fn link(mut rows: RowList, names: &[Rc<str>]) -> io::Result<RowList> {
    rows.close()?;
    let (mut by_id, mut by_thread, mut last_id) = (ByKeyOf3::new(), ByKeyOf3::new(), 0);
    rows.blocks(|block| {
        block.iter().try_for_each(|row| {
            last_id = last_id.max(row.id);
            match row.kind() {
                RowKind::RuntimeCall | RowKind::DriverCall if row.id != 0 => {
                    by_id.push([row.id, 0, row.start], row)
                }
                RowKind::Kernel | RowKind::Copy | RowKind::Fill | RowKind::Annotation => {
                    by_id.push([row.id, 1, row.start], row)
                }
                _ => push_by_thread(&mut by_thread, row),
            }
        })
    })?;
    join_launches(by_id, &mut by_thread, names)?;
    let mut linked = RowList::new(rows.spool);
    nest(by_thread, last_id)?.drain(|row| linked.push(row))?;
    linked.close().map(|()| linked)
}

/// Outer events come before inner ones, and work stands where it was launched.
fn push_by_thread(sorter: &mut ByKeyOf3, row: &Row) -> io::Result<()> {
    match known(row.link).filter(|_| row.kind().is_work()) {
        Some(launch) => sorter.push([row.thread.into(), launch, u64::MAX], row),
        None => sorter.push([row.thread.into(), row.start, !row.end], row),
    }
}

/// The rows come by id: first the call, and then what it caused.
fn join_launches(by_id: ByKeyOf3, out: &mut ByKeyOf3, names: &[Rc<str>]) -> io::Result<()> {
    let (mut launch, mut nodes, mut dispatches) = (None::<Row>, 0u32, 0u32);
    by_id.drain(|mut row| {
        if let Some(call) = launch.take_if(|call| call.id != row.id) {
            push_by_thread(out, &call)?;
        }
        if row.kind().is_call() {
            if launch.is_some() {
                return push_by_thread(out, &row);
            }
            (launch, nodes) = (Some(row), 0);
            return Ok(());
        }
        if row.kind() == RowKind::Annotation {
            if let Some(call) = &mut launch {
                call.stream = known(row.stream).unwrap_or(call.stream);
                call.link = known(row.link).unwrap_or(call.link);
            }
            return Ok(());
        }
        row.parent = 0;
        if let Some(call) = &mut launch {
            (row.thread, row.link, row.launch_facts) = (call.thread, call.start, call.facts);
            if call.kind() == RowKind::DriverCall {
                row.parent = call.parent;
            }
            if call.stream == UNKNOWN {
                call.stream = row.stream;
            }
            if names[call.name as usize].contains("GraphLaunch") {
                nodes = nodes.saturating_add(1);
                row.node = nodes;
            }
        }
        dispatches = dispatches.saturating_add((row.kind() == RowKind::Kernel).into());
        row.dispatch = dispatches;
        push_by_thread(out, &row)
    })?;
    launch.map_or(Ok(()), |call| push_by_thread(out, &call))
}

/// The ids and ends of a thread's intervals that have begun, the innermost last.
#[derive(Default)]
struct Open(Vec<(u64, u64)>);

impl Open {
    fn close_before(&mut self, start: u64, end: u64) {
        while (self.0.pop_if(|&mut (_, own)| own <= start && own < end)).is_some() {}
    }
}

/// Gives each row its range and parent, and ranges and operators their ids, which follow `last_id`.
fn nest(by_thread: ByKeyOf3, mut last_id: u64) -> io::Result<ByKeyOf2> {
    let (mut by_end, mut position) = (ByKeyOf2::new(), 0u64);
    let (mut thread, mut ranges, mut calls) = (0, Open::default(), Open::default());
    by_thread.drain(|mut row| {
        if row.thread != thread {
            (thread, ranges, calls) = (row.thread, Open::default(), Open::default());
        }
        let kind = row.kind();
        let span = match kind.is_work() {
            true => known(row.link).map(|launch| (launch, launch.saturating_add(1))),
            false => Some((row.start, row.end)),
        };
        if let Some((start, end)) = span {
            ranges.close_before(start, end);
            row.range = ranges.0.last().map_or(0, |range| range.0);
        }
        if row.id == 0 && (kind.is_call() || matches!(kind, RowKind::Range | RowKind::Mark)) {
            last_id = last_id.saturating_add(1);
            row.id = last_id;
        }
        if kind == RowKind::Range {
            ranges.0.push((row.id, row.end));
        } else if kind.is_call() {
            calls.close_before(row.start, row.end);
            let mut around = calls.0.iter().rev().take(PARENT_SEARCH);
            if row.parent == 0 {
                row.parent = around.find(|it| it.1 >= row.end).map_or(0, |it| it.0);
            }
            calls.0.push((row.id, row.end));
        }
        position += 1;
        let end = if row.state == 0 { row.end } else { u64::MAX };
        by_end.push([end, !position], &row)
    })?;
    Ok(by_end)
}
