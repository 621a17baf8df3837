//! rocprofv3's counter tracks of bytes: those being copied to each device, allocated on it, and used as scratch.

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use rocscope_model::{Activity, Detail, MemoryAction, MemorySpace, Sorter, Trace};
use rustc_hash::FxHashMap;

use super::proto::event;
use super::put_event;
use super::tracks::Tracks;
use crate::support::output::Output;

const TITLES: [&str; 3] = ["COPY BYTES to", "ALLOCATE BYTES on", "SCRATCH MEMORY on"];
const COPIES: u64 = 0;
const ALLOCATIONS: u64 = 1;
const SCRATCH: u64 = 2;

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

    pub fn write(self, file: &mut Output, tracks: &mut Tracks) -> io::Result<()> {
        let (mut current, mut track, mut level) = (None, 0, 0u64);
        // The latest point, which waits for further changes at its time.
        let mut point: Option<[u64; 3]> = None;
        let mut put = |out: &mut Vec<u8>, next: Option<[u64; 3]>| {
            let is_replaced = |it: &[u64; 3]| next.is_some_and(|next| next[..2] == it[..2]);
            if let Some([track, time, level]) =
                std::mem::replace(&mut point, next).filter(|it| !is_replaced(it))
            {
                put_event(out, time, event::TYPE_COUNTER, track, |it| {
                    it.number(event::COUNTER_VALUE, level);
                });
            }
        };
        self.changes.drain(|[title, device, time, change]| {
            if current.replace((title, device)) != Some((title, device)) {
                (track, level) = (
                    tracks.bytes(&mut file.buffer, TITLES[title as usize], device),
                    0,
                );
            }
            // Memory may be freed that was allocated before the recording began.
            level = level.saturating_add_signed(change as i64);
            put(
                &mut file.buffer,
                Some([track, time.max(*self.selected.start()), level]),
            );
            file.end_record("")
        })?;
        put(&mut file.buffer, None);
        Ok(())
    }
}
