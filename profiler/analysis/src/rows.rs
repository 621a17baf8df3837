//! What the sweep needs of each activity, as four numbers that sort by time.
//!
//! Of rows with one time, intervals on the host come first, outer before inner.

use crate::IdleCause;

/// Later times, which only damage gives, count as this one.
pub const MAX_TIME: u64 = (1 << 62) - 1;
pub const MAX_THREADS: usize = 1 << 20;
pub const MAX_PLACES: usize = 1 << 16;

const AFTER_INTERVALS: u64 = 1 << 63;
const AFTER_FREES: u64 = 1 << 62;

/// What a thread is doing, as far as the GPU's idle time is concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CallClass {
    /// It is in no call.
    #[default]
    None,
    /// A framework's own function, around the runtime's.
    Operator,
    Other,
    Launch,
    Collective,
    Copy,
    AsynchronousCopy,
    Allocation,
    DeviceWait,
    Wait,
    StreamWaitsForEvent,
    Load,
    Profiler,
}

impl CallClass {
    const ALL: [Self; 13] = [
        Self::None,
        Self::Operator,
        Self::Other,
        Self::Launch,
        Self::Collective,
        Self::Copy,
        Self::AsynchronousCopy,
        Self::Allocation,
        Self::DeviceWait,
        Self::Wait,
        Self::StreamWaitsForEvent,
        Self::Load,
        Self::Profiler,
    ];

    #[inline]
    pub fn cause(self) -> IdleCause {
        match self {
            Self::None | Self::Operator | Self::Other | Self::StreamWaitsForEvent => {
                IdleCause::HostWork
            }
            Self::Launch | Self::Collective => IdleCause::Launching,
            Self::Copy | Self::AsynchronousCopy => IdleCause::Copy,
            Self::Allocation | Self::DeviceWait | Self::Wait => IdleCause::BlockingCall,
            Self::Load => IdleCause::CodeLoading,
            Self::Profiler => IdleCause::Profiler,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkKind {
    Kernel,
    /// A fill, or a copy that the host has no part in.
    OnDevice,
    ToDevice,
    ToHost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Range {
        end: u64,
        name: u32,
        /// It belongs to its thread, and not to the whole process.
        nests: bool,
        /// It is finished, and in the view.
        counts: bool,
    },
    Call {
        end: u64,
        name: u32,
        class: CallClass,
        stream: u64,
    },
    /// Its row's time is that of its launch.
    Work(WorkRow),
    Memory(MemoryRow),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkRow {
    pub start: u64,
    pub end: u64,
    pub name: u32,
    pub place: u16,
    pub kind: WorkKind,
    pub is_in_graph: bool,
    pub counts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryRow {
    pub allocates: bool,
    /// A position in the process's devices, or past them.
    pub device: u16,
    pub bytes: u64,
    /// What tells a block from the others of its `space`, or 0.
    pub key: u64,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Ordinary,
    Virtual,
    Scratch,
}

impl Row {
    #[inline(always)]
    pub fn pack(self, time: u64, thread: u32) -> [u64; 4] {
        let before = |end: u64| MAX_TIME - end.min(MAX_TIME);
        let flag = |is_set: bool, bit: u32| u64::from(is_set) << bit;
        let (order, tag, flags, name, place, last) = match self {
            Self::Range {
                end,
                name,
                nests,
                counts,
            } => (before(end), 0, flag(nests, 0) | flag(counts, 1), name, 0, 0),
            Self::Call {
                end,
                name,
                class,
                stream,
            } => (before(end), 1, class as u64, name, 0, stream),
            Self::Work(it) => (
                AFTER_INTERVALS | it.start.min(MAX_TIME),
                2,
                it.kind as u64 | flag(it.is_in_graph, 2) | flag(it.counts, 3),
                it.name,
                it.place,
                it.end.min(MAX_TIME),
            ),
            Self::Memory(it) => (
                AFTER_INTERVALS | flag(it.allocates, 62) | it.bytes.min(MAX_TIME),
                3,
                it.space as u64,
                0,
                it.device,
                it.key,
            ),
        };
        let ids = u64::from(name) << 36 | u64::from(thread) << 16 | u64::from(place);
        [
            time.min(MAX_TIME),
            order,
            tag << 60 | flags << 56 | ids,
            last,
        ]
    }

    /// Also gives the time and the thread.
    #[inline(always)]
    pub fn unpack([time, order, packed, last]: [u64; 4]) -> (u64, u32, Self) {
        let (flags, place) = ((packed >> 56 & 15) as usize, packed as u16);
        let (name, thread) = (
            (packed >> 36) as u32 & 0xfffff,
            (packed >> 16) as u32 & 0xfffff,
        );
        let (flag, number) = (|bit: u32| flags >> bit & 1 != 0, order & MAX_TIME);
        let row = match packed >> 60 {
            0 => Self::Range {
                end: MAX_TIME - number,
                name,
                nests: flag(0),
                counts: flag(1),
            },
            1 => Self::Call {
                end: MAX_TIME - number,
                name,
                class: CallClass::ALL[flags],
                stream: last,
            },
            2 => Self::Work(WorkRow {
                start: number,
                end: last,
                name,
                place,
                kind: [
                    WorkKind::Kernel,
                    WorkKind::OnDevice,
                    WorkKind::ToDevice,
                    WorkKind::ToHost,
                ][flags & 3],
                is_in_graph: flag(2),
                counts: flag(3),
            }),
            _ => Self::Memory(MemoryRow {
                allocates: order & AFTER_FREES != 0,
                device: place,
                bytes: number,
                key: last,
                space: [Space::Ordinary, Space::Virtual, Space::Scratch][flags],
            }),
        };
        (time, thread, row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::NO_NAME;

    #[test]
    fn rows_come_back_as_they_were() {
        let (end, name, thread) = (MAX_TIME, NO_NAME, MAX_THREADS as u32 - 1);
        let calls = CallClass::ALL.map(|class| Row::Call {
            end,
            name,
            class,
            stream: u64::MAX,
        });
        let others = [
            Row::Range {
                end,
                name,
                nests: false,
                counts: true,
            },
            Row::Work(WorkRow {
                start: 5,
                end,
                name,
                place: u16::MAX,
                kind: WorkKind::ToHost,
                is_in_graph: false,
                counts: true,
            }),
            Row::Memory(MemoryRow {
                allocates: true,
                device: 3,
                bytes: 1 << 40,
                key: u64::MAX,
                space: Space::Scratch,
            }),
        ];
        for row in calls.into_iter().chain(others) {
            assert_eq!(Row::unpack(row.pack(4, thread)), (4, thread, row));
        }
    }
}
