//! A copy engine. Its packets are runs of 32-bit words, and its indices count bytes.

use std::sync::atomic::Ordering;

use rocscope_vgpu_log::Engine;

use super::blit::Transfer;
use super::memory::Surface;
use super::{Context, Fault, Memory, Ring};
use crate::clock::{self, NS_PER_TICK};
use crate::driver::Doorbell;

const NOP: u32 = 0;
const COPY: u32 = 1;
const FENCE: u32 = 5;
const TRAP: u32 = 6;
const POLL: u32 = 8;
const ATOMIC_ADD: u32 = 10;
const FILL: u32 = 11;
const TIMESTAMP: u32 = 13;
const CACHE_CONTROL: u32 = 17;
const RECTANGLE: u32 = 4;

/// The words of one packet.
#[derive(Clone, Copy)]
struct Words<'a> {
    start: u64,
    memory: &'a Memory,
}

impl Words<'_> {
    fn word(self, index: u64) -> Result<u32, Fault> {
        self.memory.load32(self.start + 4 * index)
    }

    fn bits(self, index: u64, first: u32, count: u32) -> Result<u64, Fault> {
        Ok(u64::from(self.word(index)?) >> first & ((1 << count) - 1))
    }

    /// Sizes are stored less one.
    fn size(self, index: u64, first: u32, count: u32) -> Result<u64, Fault> {
        Ok(self.bits(index, first, count)? + 1)
    }

    fn wide(self, index: u64) -> Result<u64, Fault> {
        self.memory
            .read_words(self.start + 4 * index)
            .map(|[word]| word)
    }

    /// A rectangle's source or destination, described from word `index` on.
    fn surface(self, index: u64, unit: u64) -> Result<Surface, Fault> {
        let row_pitch = self.size(index + 3, 13, 19)? * unit;
        let layer_pitch = self.size(index + 4, 0, 28)? * unit;
        let origin = self.bits(index + 2, 0, 14)? * unit
            + self.bits(index + 2, 16, 14)? * row_pitch
            + self.bits(index + 3, 0, 11)? * layer_pitch;
        Ok(Surface {
            start: self.wide(index)?.wrapping_add(origin),
            row_pitch,
            layer_pitch,
        })
    }
}

pub struct SdmaQueue {
    ring: Ring,
    doorbell: Doorbell,
    /// The write index when the doorbell last rang. Packets beyond it wait, as on hardware.
    announced: u64,
    next: u64,
    /// The time of a timestamp packet that opens a copy.
    opened: Option<u64>,
    /// The copy under way, with its start. The runtime splits a large one into several packets.
    current: Option<(Transfer, u64)>,
    broken: bool,
}

impl SdmaQueue {
    pub fn new(ring: Ring, doorbell: Doorbell) -> SdmaQueue {
        SdmaQueue {
            ring,
            doorbell,
            announced: 0,
            next: 0,
            opened: None,
            current: None,
            broken: false,
        }
    }

    pub fn advance(&mut self, context: &mut Context) -> Result<(), Fault> {
        if self.doorbell.take().is_some() {
            self.announced = context.memory.load64(self.ring.write_index)?;
        }
        while self.next < self.announced && !self.broken {
            // The runtime pads the end of the ring, so no packet wraps around.
            let packet = Words {
                start: self.ring.base + self.next % self.ring.bytes,
                memory: context.memory,
            };
            let Some(words) = self.execute(packet, context)? else {
                break;
            };
            self.next += 4 * words;
            context.memory.store64(self.ring.read_index, self.next)?;
            context.activity.progressed = true;
        }
        Ok(())
    }

    /// Returns the packet's length in words, or `None` if the queue has to wait.
    fn execute(&mut self, packet: Words, context: &mut Context) -> Result<Option<u64>, Fault> {
        let memory = context.memory;
        let header = packet.word(0)?;
        let words = match header & 0xff {
            NOP => packet.size(0, 16, 14)?,
            COPY if header >> 8 & 0xff == RECTANGLE => {
                let unit = 1 << (header >> 29);
                let (from, to) = (packet.surface(1, unit)?, packet.surface(6, unit)?);
                let size = [
                    packet.size(11, 0, 14)? * unit,
                    packet.size(11, 16, 14)?,
                    packet.size(12, 0, 11)?,
                ];
                self.extend(from.start, to.start, size.iter().product());
                memory.copy_rectangle(from, to, size)?;
                13
            }
            COPY => {
                let (source, destination, bytes) =
                    (packet.wide(3)?, packet.wide(5)?, packet.size(1, 0, 30)?);
                self.extend(source, destination, bytes);
                memory.copy(source, destination, bytes)?;
                7
            }
            FILL => {
                let (destination, bytes) = (packet.wide(1)?, (packet.bits(4, 0, 30)? & !3) + 4);
                self.extend(0, destination, bytes);
                memory.fill(destination, bytes, &packet.word(3)?.to_le_bytes())?;
                5
            }
            TIMESTAMP => {
                let time = self
                    .close(context)
                    .unwrap_or_else(|| *self.opened.insert(clock::now()));
                memory.store64(packet.wide(1)?, context.timestamp(time))?;
                3
            }
            POLL => {
                // Without this bit the packet flushes a cache, which we don't have.
                let reads_memory = header >> 31 != 0;
                if reads_memory
                    && memory.load32(packet.wide(1)?)? & packet.word(4)? != packet.word(3)?
                {
                    return Ok(None);
                }
                6
            }
            FENCE => {
                self.close(context);
                memory.store32(packet.wide(1)?, packet.word(3)?)?;
                4
            }
            ATOMIC_ADD => {
                self.close(context);
                memory
                    .atomic64(packet.wide(1)?)?
                    .fetch_add(packet.wide(3)?, Ordering::SeqCst);
                8
            }
            TRAP => {
                // The signal has changed already, and its event may be gone.
                let _ = context.events.raise(packet.bits(1, 0, 28)? as u32);
                2
            }
            CACHE_CONTROL => 5,
            opcode => {
                crate::warn(format_args!(
                    "SDMA opcode {opcode} isn't supported; its queue stops"
                ));
                self.broken = true;
                return Ok(None);
            }
        };
        Ok(Some(words))
    }

    fn extend(&mut self, source: u64, destination: u64, bytes: u64) {
        let (transfer, _) = self.current.get_or_insert_with(|| {
            (
                Transfer {
                    source,
                    destination,
                    bytes: 0,
                },
                self.opened.unwrap_or_else(clock::now),
            )
        });
        transfer.bytes += bytes;
    }

    /// Logs the copy under way, if there is one, and returns its end.
    fn close(&mut self, context: &mut Context) -> Option<u64> {
        self.opened = None;
        let (transfer, start) = self.current.take()?;
        let end = clock::now().max(start + NS_PER_TICK);
        context
            .log
            .record(|| transfer.record(context.gpu, Engine::Sdma, start, end));
        Some(end)
    }
}
