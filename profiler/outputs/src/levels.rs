//! rocprofv3's counter tracks of bytes: those being copied to each device, allocated on it, and used as scratch.

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use rocscope_model::{Activity, Detail, MemoryAction, MemorySpace, Sorter, Trace};
use rustc_hash::FxHashMap;

const TITLES: [&str; 3] = ["COPY BYTES to", "ALLOCATE BYTES on", "SCRATCH MEMORY on"];
const COPIES: u64 = 0;
const ALLOCATIONS: u64 = 1;
const SCRATCH: u64 = 2;

/// A track's level from `time` on.
#[derive(Clone, Copy)]
pub struct Point {
    pub title: &'static str,
    pub device: u64,
    pub time: u64,
    pub bytes: u64,
    pub is_first: bool,
}

pub struct Levels {
    selected: RangeInclusive<u64>,
    /// Each change's title, device, time and signed size.
    changes: Sorter<4>,
    /// What each block of each queue has. Giving it back does not say how much that was.
    scratch: FxHashMap<(u64, u64, bool), i64>,
}

impl Levels {
    pub fn new(trace: &Trace, scratch_folder: PathBuf) -> Self {
        Self {
            selected: trace.span.clone(),
            changes: Sorter::new(scratch_folder),
            scratch: FxHashMap::default(),
        }
    }

    /// It needs what came before the selected span too.
    #[inline]
    pub fn add(&mut self, activity: &Activity) -> io::Result<()> {
        let signed =
            |bytes: Option<u64>| bytes.map_or(0, |bytes| bytes.min(i64::MAX as u64) as i64);
        if let Detail::Copy(_, copy) = activity.detail
            && activity.is_finished()
            && activity.end >= *self.selected.start()
        {
            self.change(COPIES, copy.destination, activity.start, signed(copy.bytes))?;
            self.change(COPIES, copy.destination, activity.end, -signed(copy.bytes))
        } else if let Detail::Allocation(it) = activity.detail {
            let (bytes, allocates) = (signed(it.bytes), it.action == MemoryAction::Allocate);
            let (title, change) = match it.space {
                MemorySpace::Ordinary | MemorySpace::Virtual => {
                    (ALLOCATIONS, if allocates { bytes } else { -bytes })
                }
                MemorySpace::Scratch {
                    queue, alternate, ..
                } => {
                    let now = if allocates { bytes } else { 0 };
                    (
                        SCRATCH,
                        now - self
                            .scratch
                            .insert((it.device, queue, alternate), now)
                            .unwrap_or(0),
                    )
                }
            };
            self.change(title, it.device, activity.start, change)
        } else {
            Ok(())
        }
    }

    fn change(&mut self, title: u64, device: u64, time: u64, change: i64) -> io::Result<()> {
        match change != 0 && time <= *self.selected.end() {
            true => self.changes.push([title, device, time, change as u64]),
            false => Ok(()),
        }
    }

    /// Visits one track after another, each in order of time.
    pub fn drain(self, mut visit: impl FnMut(Point) -> io::Result<()>) -> io::Result<()> {
        // The latest point, which waits for further changes at its time.
        let mut latest: Option<Point> = None;
        self.changes.drain(|[title, device, time, change]| {
            let (title, time) = (TITLES[title as usize], time.max(*self.selected.start()));
            let before = latest.filter(|it| (it.title, it.device) == (title, device));
            let replaced = before.filter(|it| it.time == time);
            let point = Point {
                title,
                device,
                time,
                // Memory may be freed that was allocated before the recording began.
                bytes: before
                    .map_or(0, |it| it.bytes)
                    .saturating_add_signed(change as i64),
                is_first: replaced.map_or(before.is_none(), |it| it.is_first),
            };
            let earlier = latest.replace(point).filter(|_| replaced.is_none());
            earlier.map_or(Ok(()), &mut visit)
        })?;
        latest.map_or(Ok(()), visit)
    }
}
