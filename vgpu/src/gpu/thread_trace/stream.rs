//! A shader engine's events, as the tokens of gfx9 or gfx11.

use crate::models::Family;

/// The hardware writes whole blocks.
pub const BLOCK_BYTES: usize = 32;

const GFX9_STEP_CYCLES: u64 = 4;
const GFX9_LONGEST_STEP: u64 = 255 * GFX9_STEP_CYCLES;
const GFX9_OVERFLOW: u64 = 0x2ff0;
/// The absolute time at which each gfx9 stream begins.
const GFX9_EPOCH: u64 = 1 << 40;
const GFX11_HEADER: u64 = 0x6890_0191;

#[derive(Clone, Copy)]
pub struct Place {
    pub array: u64,
    pub unit: u64,
    pub simd: u64,
    pub slot: u64,
}

#[derive(Clone, Copy)]
pub enum Event {
    /// A write to a register of the whole GPU, or to one of a compute queue.
    Write(u32, u32),
    QueueWrite(u32, u32),
    WaveStart(Place),
    WaveEnd(Place),
}

#[derive(Default)]
struct Nibbles {
    bytes: Vec<u8>,
    count: usize,
}

impl Nibbles {
    fn put(&mut self, token: u64, nibbles: usize) {
        for index in 0..nibbles {
            self.bytes.resize(self.count / 2 + 1, 0);
            self.bytes[self.count / 2] |=
                ((token >> (4 * index)) as u8 & 0xf) << (self.count % 2 * 4);
            self.count += 1;
        }
    }

    fn gfx9_absolute_time(&mut self, time: u64) {
        self.put(GFX9_OVERFLOW, 4);
        self.put((GFX9_EPOCH + time) << 16 | 1, 16);
    }

    fn gfx9(&mut self, before: u64, time: u64, event: Event) {
        let [before, time] = [before, time].map(|it| it - it % GFX9_STEP_CYCLES);
        match time - before {
            0 => {}
            step @ ..=GFX9_LONGEST_STEP => self.put((step / GFX9_STEP_CYCLES) << 4, 4),
            _ => self.gfx9_absolute_time(time),
        }
        let place = |it: Place| it.array << 5 | it.unit << 6 | it.slot << 10 | it.simd << 14;
        match event {
            // By the first compute engine, as user data.
            Event::Write(register, value) => {
                self.put(
                    0x8c82 | u64::from(register) << 16 | u64::from(value) << 32,
                    16,
                );
            }
            Event::QueueWrite(register, value) => {
                self.put(0x8f | u64::from(register) << 9 | u64::from(value) << 16, 12);
            }
            Event::WaveStart(it) => self.put(3 | place(it) | 1 << 18, 8),
            Event::WaveEnd(it) => self.put(6 | place(it), 4),
        }
    }

    fn gfx11(&mut self, before: u64, time: u64, event: Event) {
        // What no token of its own takes goes into the event's.
        let mut step = time - before;
        match step {
            ..4 => {}
            4..20 => self.put(8 | (std::mem::take(&mut step) - 4) << 4, 2),
            _ => self.put(1 | std::mem::take(&mut step) << 12, 12),
        }
        let write = |head: u64, register: u32, value: u32| {
            head | step << 4 | u64::from(register) << 16 | u64::from(value) << 32
        };
        let place = |it: Place| it.array | it.simd << 1 | it.unit << 3;
        match event {
            Event::Write(register, value) => self.put(write(0x0209, register, value), 16),
            Event::QueueWrite(register, value) => self.put(write(0x8209, register, value), 16),
            Event::WaveStart(it) => self.put(
                0x0c | step << 5 | place(it) << 7 | it.slot << 13 | 1 << 23,
                8,
            ),
            Event::WaveEnd(it) => self.put(0x15 | step << 5 | place(it) << 8 | it.slot << 15, 5),
        }
    }
}

/// `events` are in the order of their times, which are cycles since the trace began.
pub fn encode(family: Family, events: &[(u64, Event)]) -> Vec<u8> {
    let (mut out, mut before) = (Nibbles::default(), 0);
    match family {
        // Decoders disagree by one step until they have seen two absolute times.
        Family::Cdna => (0..2).for_each(|_| out.gfx9_absolute_time(0)),
        Family::Rdna3 => out.put(GFX11_HEADER, 16),
    }
    for &(time, event) in events {
        match family {
            Family::Cdna => out.gfx9(before, time, event),
            Family::Rdna3 => out.gfx11(before, time, event),
        }
        before = time;
    }
    let padded = out.bytes.len().next_multiple_of(BLOCK_BYTES) + BLOCK_BYTES;
    out.bytes.resize(padded, 0);
    out.bytes
}
