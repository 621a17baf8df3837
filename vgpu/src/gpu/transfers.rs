//! The PM4 commands that only move memory, by which ROCr fetches PC samples.

use std::sync::atomic::Ordering::AcqRel;

use super::{Fault, Memory};

const ATOMIC_MEMORY: u32 = 0x1e;
const WRITE_DATA: u32 = 0x37;
const WAIT_FOR_VALUE: u32 = 0x3c;
const COPY_DATA: u32 = 0x40;
const DMA_DATA: u32 = 0x50;

const SWAP_64: u32 = 39;
/// The source of a copy: the 64 bits that the last atomic operation returned.
const FROM_ATOMIC: u32 = 1 << 16 | 6;
const EQUAL_IN_MEMORY: u32 = 1 << 4 | 3;
const TO_MEMORY: u32 = 2 << 8;
const BETWEEN_ADDRESSES: u32 = 3 << 29 | 3 << 20;

#[derive(Default)]
pub struct Transfers {
    returned: u64,
}

impl Transfers {
    /// Runs the command of `length` words that `word` reads. Returns whether it is one of these.
    pub fn run(
        &mut self,
        opcode: u32,
        length: u64,
        word: impl Fn(u64) -> Result<u32, Fault>,
        memory: &Memory,
    ) -> Result<bool, Fault> {
        let wide = |index| Ok(u64::from(word(index + 1)?) << 32 | u64::from(word(index)?));
        let control = word(1)?;
        match (opcode, length) {
            (ATOMIC_MEMORY, 9) if control & 0x7f == SWAP_64 => {
                self.returned = memory.atomic64(wide(2)?)?.swap(wide(4)?, AcqRel)
            }
            (COPY_DATA, 6) if control & 0x1_000f == FROM_ATOMIC => {
                memory.store64(wide(4)?, self.returned)?
            }
            // One thread stores the samples and runs this, so a wait that isn't over never will be.
            (WAIT_FOR_VALUE, 7) if control & 0xff == EQUAL_IN_MEMORY => {
                return Ok(memory.load32(wide(2)?)? & word(5)? == word(4)?);
            }
            (DMA_DATA, 7) if control & BETWEEN_ADDRESSES == BETWEEN_ADDRESSES => {
                memory.copy(wide(2)?, wide(4)?, u64::from(word(6)? & 0x3ff_ffff))?
            }
            (WRITE_DATA, 5) if control & 0xf00 == TO_MEMORY => {
                memory.store32(wide(2)?, word(4)?)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
