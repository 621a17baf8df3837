//! Chooses each activity's location. Each is two files, so their number is bounded.

use rocscope_model::{Activity, Detail, Process};
use rustc_hash::FxHashMap;

use crate::rocprofv3::numbering::queue_number;
use crate::support::lanes::Lanes;
use crate::timeline::{Owner, Track};

/// For one process. After these, only [`Location::Others`] and [`Location::Overflow`] are added.
const MAX_LOCATIONS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    /// A thread's ranges and calls, which nest.
    Thread(u32),
    Compute {
        thread: u32,
        device: u64,
        queue: Option<u64>,
    },
    CopyTo {
        thread: u32,
        device: u64,
    },
    Memory {
        thread: u32,
        device: u64,
    },
    /// What rocprofv3 has no location for.
    Track(Track),
    /// For the threads and streams that came too late for locations of their own.
    Others,
    /// For what overlaps too much else. Its events are written without length.
    Overflow,
}

impl Location {
    #[inline]
    fn of(process: &Process, activity: &Activity) -> Self {
        let thread = activity.thread;
        match activity.detail {
            Detail::Kernel(work, _) => Self::Compute {
                thread,
                device: work.place.device,
                queue: work.place.queue,
            },
            Detail::Copy(_, it) | Detail::Fill(_, it) => Self::CopyTo {
                thread,
                device: it.destination,
            },
            Detail::Allocation(it) => Self::Memory {
                thread,
                device: it.device,
            },
            Detail::Range(_)
            | Detail::Call(_)
            | Detail::GraphLaunch(_)
            | Detail::Barrier(_)
            | Detail::DriverEvent(_)
            | Detail::Overhead
            | Detail::Window
            | Detail::Projection(_)
            | Detail::Wait(_) => {
                let track = Track::of(process, activity);
                track.call_stack().map_or(Self::Track(track), Self::Thread)
            }
        }
    }

    pub fn device(self) -> Option<u64> {
        match self {
            Self::Compute { device, .. }
            | Self::CopyTo { device, .. }
            | Self::Memory { device, .. } => Some(device),
            Self::Track(Track {
                owner: Owner::Gpu(place),
                ..
            }) => Some(place.device),
            Self::Thread(_) | Self::Track(_) | Self::Others | Self::Overflow => None,
        }
    }

    pub fn name(self, process: &Process) -> String {
        let agent = self
            .device()
            .and_then(|id| process.tables.device(id))
            .map_or("UNK 0".into(), |device| {
                let (noun, number) = device.numbered(process.view.device_numbering);
                format!("{} {noun}-{number}", device.type_name())
            });
        match self {
            Self::Thread(thread) => match process.tables.thread_names.get(&thread) {
                Some(name) => format!("Thread {thread} ({name})"),
                None => format!("Thread {thread}"),
            },
            Self::Compute { thread, queue, .. } => {
                let queue = queue
                    .map(|it| format!(", Queue {}", queue_number(it)))
                    .unwrap_or_default();
                format!("Thread {thread}, Compute on {agent}{queue}")
            }
            Self::CopyTo { thread, .. } => format!("Thread {thread}, Copy to {agent}"),
            Self::Memory { thread, .. } => format!("Thread {thread}, Memory Operation at {agent}"),
            Self::Track(
                track @ Track {
                    owner: Owner::Gpu(_),
                    ..
                },
            ) => format!("{agent}, {}", track.label(process)),
            Self::Track(track) => track.label(process),
            Self::Others => "Other threads and streams".into(),
            Self::Overflow => "Events that overlap too many others".into(),
        }
    }
}

/// Spans on a location must nest. Those that need not get a location for each lane.
#[derive(Default)]
pub struct Locations {
    /// By their numbers.
    pub all: Vec<Location>,
    lanes: FxHashMap<Location, (Lanes, Vec<u64>)>,
}

impl Locations {
    #[inline]
    pub fn find(&mut self, process: &Process, activity: &Activity) -> u64 {
        let own = Location::of(process, activity);
        let has_room = self.all.len() < MAX_LOCATIONS;
        let is_possible = has_room || self.lanes.contains_key(&own);
        let found = is_possible
            .then(|| self.place(own, activity, has_room))
            .flatten();
        let found =
            found.or_else(|| (!has_room).then(|| self.place(Location::Others, activity, true))?);
        found
            .or_else(|| self.place(Location::Overflow, activity, true))
            .unwrap_or_default()
    }

    #[inline]
    fn place(&mut self, location: Location, activity: &Activity, may_grow: bool) -> Option<u64> {
        let (lanes, numbers) = self.lanes.entry(location).or_default();
        let lane = match matches!(location, Location::Thread(_) | Location::Overflow) {
            true => 0,
            false => lanes.place(activity.start, activity.end)?,
        };
        if lane >= numbers.len() && may_grow {
            numbers.push(self.all.len() as u64);
            self.all.push(location);
        }
        numbers.get(lane).copied()
    }
}
