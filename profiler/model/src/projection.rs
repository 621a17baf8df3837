//! Projects ranges onto the GPU work that was launched inside them.
//!
//! Work names only its innermost range, and may end long after that range has. So ended ranges wait
//! in a queue for their work, and on leaving it pass what they have gathered to their parents.

use std::collections::{BTreeMap, VecDeque};
use std::io;

use crate::{Activity, Detail, Place, Projection, RangeKind, text};

/// Work is missed if more ranges than this, or more text, end while it runs.
const MAX_WAITING: usize = 1 << 19;
const MAX_WAITING_TEXT: usize = 64 << 20;

#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    end: u64,
    busy: u64,
}

struct EndedRange {
    id: u64,
    parent: u64,
    thread: u32,
    name_length: usize,
}

#[derive(Default)]
pub struct Projector {
    by_queue: bool,
    waiting: VecDeque<EndedRange>,
    /// The names of `waiting`, one after another.
    names: VecDeque<u8>,
    /// Room for the one that is being projected.
    name: Vec<u8>,
    /// Ranges that never ended, with their names. They are recorded in no order.
    unfinished: Vec<(EndedRange, String)>,
    /// By range. Ids rise with time, so a tree touches far less memory than a hash table.
    extents: BTreeMap<(u64, Place), Extent>,
}

impl Projector {
    pub fn new(by_queue: bool) -> Self {
        Self {
            by_queue,
            ..Self::default()
        }
    }

    pub fn add(
        &mut self,
        activity: &Activity,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        if let Detail::Range(RangeKind::Thread) = activity.detail {
            return self.queue(activity, visit);
        }
        if let Some(work) = activity.work().filter(|_| activity.is_finished()) {
            let (start, end, busy) = (activity.start, activity.end, activity.duration());
            self.gather(
                activity.range,
                work.place.grouped(self.by_queue),
                Extent { start, end, busy },
            );
        }
        Ok(())
    }

    pub fn finish(mut self, visit: &mut impl FnMut(&Activity) -> io::Result<()>) -> io::Result<()> {
        while !self.waiting.is_empty() && !self.extents.is_empty() {
            self.release_oldest(visit)?;
        }
        let mut unfinished = std::mem::take(&mut self.unfinished);
        unfinished.sort_by_key(|(range, _)| range.id);
        let mut innermost_first = unfinished.iter().rev();
        innermost_first.try_for_each(|(range, name)| self.project(range, name, visit))
    }

    fn queue(
        &mut self,
        range: &Activity,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        let ended = EndedRange {
            id: range.correlation,
            parent: range.range,
            thread: range.thread,
            name_length: range.name.len(),
        };
        if !range.is_finished() {
            self.unfinished.push((ended, range.name.to_owned()));
            return Ok(());
        }
        while self.waiting.len() >= MAX_WAITING
            || self.names.len() > MAX_WAITING_TEXT
            || self.extents.len() > MAX_WAITING && !self.waiting.is_empty()
        {
            self.release_oldest(visit)?;
        }
        self.waiting.push_back(ended);
        self.names.extend(range.name.as_bytes());
        Ok(())
    }

    fn release_oldest(
        &mut self,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some(range) = self.waiting.pop_front() else {
            return Ok(());
        };
        if self.first_place(range.id).is_none() {
            self.names.drain(..range.name_length);
            return Ok(());
        }
        let mut name = std::mem::take(&mut self.name);
        name.clear();
        name.extend(self.names.drain(..range.name_length));
        let result = self.project(&range, &text(&name), visit);
        self.name = name;
        result
    }

    fn first_place(&self, range: u64) -> Option<Place> {
        let (&(found, place), _) = self.extents.range((range, Place::default())..).next()?;
        (found == range).then_some(place)
    }

    fn project(
        &mut self,
        range: &EndedRange,
        name: &str,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        while let Some(place) = self.first_place(range.id)
            && let Some(extent) = self.extents.remove(&(range.id, place))
        {
            let projection = Projection {
                place,
                busy: extent.busy,
            };
            visit(&Activity {
                thread: range.thread,
                correlation: range.id,
                range: range.parent,
                ..Activity::new(
                    name,
                    extent.start,
                    extent.end,
                    Detail::Projection(&projection),
                )
            })?;
            // Only damage makes a range its own parent.
            if range.parent != range.id {
                self.gather(range.parent, place, extent);
            }
        }
        Ok(())
    }

    fn gather(&mut self, range: u64, place: Place, work: Extent) {
        if range == 0 {
            return;
        }
        // The work of ranges that are missing from the recording would pile up.
        if self.extents.len() > 2 * MAX_WAITING {
            self.extents.clear();
        }
        let extent = self
            .extents
            .entry((range, place))
            .or_insert(Extent { busy: 0, ..work });
        extent.start = extent.start.min(work.start);
        extent.end = extent.end.max(work.end);
        extent.busy = extent.busy.saturating_add(work.busy);
    }
}
