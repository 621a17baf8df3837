//! The kernels with which ROCr and HIP copy and fill memory. The runtimes depend on their effects.

use rocscope_vgpu_log::{Engine, MemoryCopy, Record};

use super::memory::Surface;
use super::{Fault, Memory};

/// A copy or, with a source of 0, a fill.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub source: u64,
    pub destination: u64,
    pub bytes: u64,
}

impl Transfer {
    pub fn record(self, gpu: u32, engine: Engine, start: u64, end: u64) -> Record {
        let Transfer {
            source,
            destination,
            bytes,
        } = self;
        Record::Copy(MemoryCopy {
            gpu,
            engine,
            bytes,
            source,
            destination,
            start,
            end,
        })
    }
}

/// ROCr's kernels have no names. They differ in the registers that they ask for.
#[derive(Clone, Copy)]
pub enum RuntimeBlit {
    AlignedCopy,
    MisalignedCopy,
    Fill,
}

impl RuntimeBlit {
    pub fn recognise(object: u64, memory: &Memory) -> Result<Option<RuntimeBlit>, Fault> {
        let [_, _, entry_offset, _, _, _, resources] = memory.read_words(object)?;
        // Compiled kernels keep their code in another segment, not right behind the descriptor.
        if !object.is_multiple_of(4096) || entry_offset != 256 {
            return Ok(None);
        }
        let (scalar_blocks, vector_blocks) = (resources >> 6 & 0xf, resources & 0x3f);
        Ok(match (scalar_blocks, vector_blocks) {
            (3, _) => Some(RuntimeBlit::AlignedCopy),
            (2, 2) => Some(RuntimeBlit::MisalignedCopy),
            (2, 1) => Some(RuntimeBlit::Fill),
            _ => None,
        })
    }

    pub fn run(self, arguments: u64, memory: &Memory) -> Result<Transfer, Fault> {
        let end_argument = match self {
            RuntimeBlit::AlignedCopy => 8,
            RuntimeBlit::MisalignedCopy => 4,
            RuntimeBlit::Fill => {
                let [destination, _, end, value] = memory.read_words(arguments)?;
                let bytes = end.wrapping_sub(destination);
                memory.fill(destination, bytes, &(value as u32).to_le_bytes())?;
                return Ok(Transfer {
                    source: 0,
                    destination,
                    bytes,
                });
            }
        };
        let [source, destination] = memory.read_words(arguments)?;
        let bytes = memory
            .load64(arguments + 8 * end_argument)?
            .wrapping_sub(source);
        memory.copy(source, destination, bytes)?;
        Ok(Transfer {
            source,
            destination,
            bytes,
        })
    }
}

/// A condition on a word of memory, in the terms of `hipStreamWaitValue`.
pub struct Wait {
    address: u64,
    wide: bool,
    comparison: u64,
    value: u64,
    mask: u64,
}

impl Wait {
    const AT_LEAST: u64 = 0;
    const EQUAL: u64 = 1;
    const AND: u64 = 2;

    pub fn for_flag(address: u64) -> Wait {
        Wait {
            address,
            wide: false,
            comparison: Wait::AT_LEAST,
            value: 1,
            mask: u64::MAX,
        }
    }

    pub fn is_over(&self, memory: &Memory) -> Result<bool, Fault> {
        let (word, width) = match self.wide {
            true => (memory.load64(self.address)?, u64::MAX),
            false => (memory.load32(self.address)?.into(), u32::MAX.into()),
        };
        let (word, value) = (word & self.mask, self.value & width);
        Ok(match self.comparison {
            Wait::AT_LEAST => word >= value,
            Wait::EQUAL => word == value,
            Wait::AND => word & value != 0,
            _ => !(word | value) & self.mask & width != 0,
        })
    }
}

/// Carries out the kernel if it is one of HIP's own. Returns what it waits for, if it waits.
pub fn run_hip_builtin(name: &str, arguments: u64, memory: &Memory) -> Result<Option<Wait>, Fault> {
    match name.strip_prefix("__amd_rocclr_") {
        Some("copyBuffer") => {
            let [source, destination, bytes] = memory.read_words(arguments)?;
            memory.copy(source, destination, bytes)?;
        }
        Some("copyBufferRect" | "copyBufferRectAligned") => {
            // Three vectors of four words follow the pointers, aligned to their size.
            let [source, destination] = memory.read_words(arguments)?;
            let [width, rows, layers, unit] = memory.read_words(arguments + 96)?;
            let surface = |base: u64, offset| {
                let [row_pitch, layer_pitch, origin] = memory
                    .read_words(arguments + offset)?
                    .map(|count| count * unit);
                Ok(Surface {
                    start: base + origin,
                    row_pitch,
                    layer_pitch,
                })
            };
            memory.copy_rectangle(
                surface(source, 32)?,
                surface(destination, 64)?,
                [width * unit, rows, layers],
            )?;
        }
        Some("fillBufferAligned") => {
            let [destination, pattern, count_and_unit, end] = memory.read_words(arguments)?;
            let pattern =
                read_pattern(pattern, count_and_unit as u32, count_and_unit >> 32, memory)?;
            memory.fill(destination, end.wrapping_sub(destination), &pattern)?;
        }
        Some("fillBufferAligned2D") => fill_rectangle(arguments, memory)?,
        Some("streamOpsWrite") => match memory.read_words(arguments)? {
            [0, wide, value] => memory.store64(wide, value)?,
            [narrow, _, value] => memory.store32(narrow, value as u32)?,
        },
        Some("streamOpsWait") => {
            let [narrow, wide, value, comparison, mask] = memory.read_words(arguments)?;
            let address = if narrow == 0 { wide } else { narrow };
            return Ok(Some(Wait {
                address,
                wide: narrow == 0,
                comparison,
                value,
                mask,
            }));
        }
        _ => {}
    }
    Ok(None)
}

fn fill_rectangle(arguments: u64, memory: &Memory) -> Result<(), Fault> {
    // Of four pointers, to units of 1, 2, 4 and 8 bytes, one is set.
    let pointers: [u64; 4] = memory.read_words(arguments)?;
    let (base, unit) = pointers
        .into_iter()
        .zip([1, 2, 4, 8])
        .find(|&(base, _)| base != 0)
        .ok_or(Fault(0))?;
    let [pattern, count, origin, width, rows, pitch] = memory.read_words(arguments + 32)?;
    let pattern = read_pattern(pattern, count as u32, unit, memory)?;
    let surface = Surface {
        start: base + origin * unit,
        row_pitch: pitch * unit,
        layer_pitch: 0,
    };
    surface
        .rows(rows, 1)
        .try_for_each(|row| memory.fill(row, width, &pattern))
}

fn read_pattern(address: u64, count: u32, unit: u64, memory: &Memory) -> Result<Vec<u8>, Fault> {
    const LONGEST: u64 = 128;
    let mut pattern = vec![0; (u64::from(count) * unit).min(LONGEST) as usize];
    memory.read_bytes(address, &mut pattern).map(|()| pattern)
}
