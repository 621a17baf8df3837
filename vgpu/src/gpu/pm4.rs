//! Lists of PM4 commands: those by which aqlprofile drives the counters, and ROCr empties caches.

use super::counters::Counters;
use super::thread_trace::ThreadTracer;
use super::transfers::Transfers;
use super::{Fault, Memory};

const NOP: u32 = 0x10;
const PREDICATED: u32 = 0x23;
const INDIRECT_BUFFER: u32 = 0x3f;
const COPY_DATA: u32 = 0x40;
const EVENT_WRITE: u32 = 0x46;
const ACQUIRE_MEMORY: u32 = 0x58;
const SET_SH_REGISTER: u32 = 0x76;
const SET_UCONFIG_REGISTER: u32 = 0x79;

const FIRST_UCONFIG_REGISTER: u32 = 0xc000;
/// The SH register that lets a queue's dispatches be counted.
const COUNTING_ENABLED: u32 = 0x20b;

pub enum ListError {
    Fault(Fault),
    /// The command at this word of the list, with its first two words.
    Unsupported(u64, [u32; 2]),
}

impl From<Fault> for ListError {
    fn from(fault: Fault) -> ListError {
        ListError::Fault(fault)
    }
}

#[derive(Clone, Copy)]
pub struct CommandList {
    address: u64,
    words: u64,
}

fn opcode(header: u32) -> u32 {
    header >> 8 & 0xff
}

impl CommandList {
    /// The list that a vendor packet jumps to, if it jumps.
    pub fn of_packet(packet: [u64; 8]) -> Option<CommandList> {
        (opcode((packet[0] >> 32) as u32) == INDIRECT_BUFFER).then_some(CommandList {
            address: packet[1] & !3,
            words: packet[2] & 0xf_ffff,
        })
    }

    /// Runs the list on every chiplet, for a queue whose dispatches are `counted` or not.
    /// Returns whether it set a register or moved data.
    pub fn run(
        self,
        counted: &mut bool,
        counters: &mut Counters,
        tracer: &mut ThreadTracer,
        memory: &Memory,
    ) -> Result<bool, ListError> {
        let mut sets_registers = false;
        for chiplet in 0..counters.chiplets() {
            let (mut position, mut transfers) = (0, Transfers::default());
            while position < self.words {
                let word =
                    |index: u64| memory.load32(self.address.wrapping_add(4 * (position + index)));
                let (header, first) = (word(0)?, word(1)?);
                let unsupported = || ListError::Unsupported(position, [header, first]);
                let mut length = u64::from(header >> 16 & 0x3fff) + 2;
                match opcode(header) {
                    _ if position + length > self.words => return Err(unsupported()),
                    NOP | EVENT_WRITE | ACQUIRE_MEMORY => {}
                    PREDICATED if first >> (24 + chiplet) & 1 != 0 => {}
                    PREDICATED => length += u64::from(first & 0x3fff),
                    _ if tracer.take(chiplet, (opcode(header), length), word, memory)? => {
                        sets_registers = true
                    }
                    SET_SH_REGISTER if (first & 0xffff, length) == (COUNTING_ENABLED, 3) => {
                        *counted = word(2)? & 1 != 0;
                        sets_registers = true;
                    }
                    SET_UCONFIG_REGISTER if length == 3 => {
                        let register = FIRST_UCONFIG_REGISTER + (first & 0xffff);
                        counters
                            .write(chiplet, register, word(2)?)
                            .ok_or_else(unsupported)?;
                        sets_registers = true;
                    }
                    // From a register, 32 bits wide.
                    COPY_DATA if (first & 0x1_000f, length) == (0, 6) => {
                        let value = counters.read(chiplet, word(2)?).ok_or_else(unsupported)?;
                        memory.store32(u64::from(word(5)?) << 32 | u64::from(word(4)?), value)?;
                    }
                    other if transfers.run(other, length, word, memory)? => sets_registers = true,
                    _ => return Err(unsupported()),
                }
                position += length;
            }
        }
        Ok(sets_registers)
    }
}
