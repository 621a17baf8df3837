//! AQL packets, decoded.

use rocscope_vgpu_log::BarrierKind;

use super::pm4::CommandList;
use super::signal::Signal;
use super::{Fault, Memory};

pub const BYTES: u64 = 64;
pub const INVALID: u8 = 1;
/// The vendor format that carries commands for the command processor.
const PM4_FORMAT: u8 = 1;

const VENDOR: u8 = 0;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;
const BARRIER_VALUE_FORMAT: u8 = 2;
const EXTENDED_DISPATCH_FORMAT: u8 = 3;

pub struct Packet {
    /// The barrier bit: all earlier packets of the queue finish first.
    pub in_order: bool,
    pub completion: Option<Signal>,
    pub work: Work,
}

pub enum Work {
    Dispatch(Dispatch),
    Barrier(Dependencies),
    Vendor {
        format: u8,
        commands: Option<CommandList>,
    },
    Unsupported {
        kind: u8,
    },
}

#[derive(Clone, Copy)]
pub struct Dispatch {
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub private_bytes: u32,
    pub kernel_object: u64,
    pub arguments: u64,
    /// An extended dispatch may wait for a signal to reach 0.
    pub dependency: Option<Signal>,
}

pub enum Dependencies {
    All([Option<Signal>; 5]),
    Any([Option<Signal>; 5]),
    Value {
        signal: Option<Signal>,
        value: i64,
        mask: i64,
        condition: u32,
    },
}

impl Packet {
    pub fn decode(words: [u64; 8]) -> Packet {
        let field = |offset: usize, bytes: usize| {
            (words[offset / 8] >> (offset % 8 * 8) & (u64::MAX >> (64 - bytes * 8))) as u32
        };
        let signal = |word: usize| Signal::from_handle(words[word]);
        let workgroup = [4, 6, 8].map(|offset| field(offset, 2));
        let dispatch = |grid, dependency| {
            Work::Dispatch(Dispatch {
                grid,
                workgroup,
                private_bytes: field(24, 4),
                kernel_object: words[4],
                arguments: words[5],
                dependency,
            })
        };
        let work = match (field(0, 1) as u8, field(2, 1) as u8) {
            (DISPATCH, _) => dispatch([12, 16, 20].map(|offset| field(offset, 4)), None),
            (BARRIER_AND, _) => Work::Barrier(Dependencies::All([1, 2, 3, 4, 5].map(signal))),
            (BARRIER_OR, _) => Work::Barrier(Dependencies::Any([1, 2, 3, 4, 5].map(signal))),
            (VENDOR, BARRIER_VALUE_FORMAT) => Work::Barrier(Dependencies::Value {
                signal: signal(1),
                value: words[2] as i64,
                mask: words[3] as i64,
                condition: field(32, 4),
            }),
            (VENDOR, EXTENDED_DISPATCH_FORMAT) => {
                let clusters = [field(12, 4), field(16, 2), field(18, 2)];
                let work_items = |axis: usize| {
                    clusters[axis].saturating_mul(field(20 + axis, 1) * workgroup[axis])
                };
                dispatch([0, 1, 2].map(work_items), signal(6))
            }
            (VENDOR, format) => Work::Vendor {
                format,
                commands: CommandList::of_packet(words).filter(|_| format == PM4_FORMAT),
            },
            (kind, _) => Work::Unsupported { kind },
        };
        Packet {
            in_order: field(1, 1) & 1 != 0,
            completion: signal(7),
            work,
        }
    }
}

impl Dispatch {
    /// A workgroup at the grid's edge is cut short, and may need fewer waves.
    pub fn waves(&self, lanes: u32) -> u64 {
        // Along each axis: how many groups have which size.
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let (grid, size) = (
                u64::from(self.grid[axis]),
                u64::from(self.workgroup[axis].max(1)),
            );
            [(grid / size, size), (1, grid % size)]
        });
        let mut waves = 0u64;
        for corner in 0..8 {
            let (x, y, z) = (xs[corner & 1], ys[corner >> 1 & 1], zs[corner >> 2]);
            let each = (x.1 * y.1 * z.1).div_ceil(lanes.into());
            waves = waves.saturating_add((x.0 * y.0).saturating_mul(z.0).saturating_mul(each));
        }
        waves
    }

    /// The address of the kernel's first instruction.
    pub fn entry(&self, memory: &Memory) -> Result<u64, Fault> {
        const ENTRY_OFFSET: u64 = 16;
        let offset = memory.load64(self.kernel_object.wrapping_add(ENTRY_OFFSET))?;
        Ok(self.kernel_object.wrapping_add(offset))
    }

    /// From the properties in the kernel's descriptor.
    pub fn lanes_per_wave(&self, memory: &Memory) -> Result<u32, Fault> {
        const WAVES_OF_32: u32 = 1 << 10;
        let properties = memory.load32(self.kernel_object.wrapping_add(56))?;
        Ok(if properties & WAVES_OF_32 != 0 {
            32
        } else {
            64
        })
    }
}

impl Dependencies {
    pub fn kind(&self) -> BarrierKind {
        match self {
            Dependencies::All(_) => BarrierKind::And,
            Dependencies::Any(_) => BarrierKind::Or,
            Dependencies::Value { .. } => BarrierKind::Value,
        }
    }

    pub fn count(&self) -> u32 {
        match self {
            Dependencies::All(signals) | Dependencies::Any(signals) => {
                signals.iter().flatten().count() as u32
            }
            Dependencies::Value { signal, .. } => signal.is_some().into(),
        }
    }

    /// Calls `on_met` with each signal that meets its condition, and its value. A signal that is seen
    /// at 0 is forgotten, since it may rise again or be destroyed.
    pub fn are_met(
        &mut self,
        memory: &Memory,
        mut on_met: impl FnMut(Signal, i64),
    ) -> Result<bool, Fault> {
        let mut remove_zeros = |signals: &mut [Option<Signal>; 5]| {
            let mut any = false;
            for place in signals {
                if let Some(signal) = *place
                    && signal.value(memory)? == 0
                {
                    on_met(signal, 0);
                    (*place, any) = (None, true);
                }
            }
            Ok(any)
        };
        match self {
            Dependencies::All(signals) => {
                remove_zeros(signals).map(|_| signals.iter().all(Option::is_none))
            }
            Dependencies::Any(signals) => remove_zeros(signals),
            Dependencies::Value { signal: None, .. } => Ok(true),
            Dependencies::Value {
                signal: Some(signal),
                value,
                mask,
                condition,
            } => {
                let current = signal.value(memory)?;
                let masked = current & *mask;
                let is_met = match condition {
                    0 => masked == *value,
                    1 => masked != *value,
                    2 => masked < *value,
                    _ => masked >= *value,
                };
                if is_met {
                    on_met(*signal, current);
                }
                Ok(is_met)
            }
        }
    }
}
