//! A GPU's thread trace: the registers that aqlprofile sets, and a stream for each shader engine.
//!
//! A stream has the writes of user data, and each kernel's entry address and waves. No code runs, so it
//! has no instructions.

mod stream;

use std::collections::BTreeMap;
use std::path::Path;

use super::{Fault, Memory};
use crate::models::{Family, Model};
use stream::{BLOCK_BYTES, Event, Place};

const WAIT_FOR_REGISTER: u32 = 0x3c;
const COPY_DATA: u32 = 0x40;
const PRIME_CACHE: u32 = 0x5d;
const SET_SH_REGISTER: u32 = 0x76;
const SET_UCONFIG_REGISTER: u32 = 0x79;

const FIRST_UCONFIG_REGISTER: u32 = 0xc000;
/// Says which engine the other registers mean. The counters follow it too.
const TARGET: u32 = 0xc200;
const USER_DATA: [u32; 2] = [0xc342, 0xc343];
/// Of a compute queue: whether gfx11 traces it, and the two parts of a kernel's address.
const QUEUE_IS_TRACED: u32 = 0x21e;
const ENTRY: [u32; 2] = [0xc, 0xd];

const PAGE_BITS: u32 = 12;
const NS_PER_CLOCK_TICK: u64 = 10;

/// Where a family has what.
struct Registers {
    all: std::ops::RangeInclusive<u32>,
    base: u32,
    size: u32,
    token_mask: u32,
    mode: u32,
    is_on: u32,
    write_pointer: u32,
    status: u32,
}

const GFX9: Registers = Registers {
    all: 0xc330..=0xc33c,
    base: 0xc330,
    size: 0xc331,
    token_mask: 0xc333,
    mode: 0xc336,
    is_on: 1 << 21,
    write_pointer: 0xc339,
    status: 0xc33a,
};
const GFX9_BASE_HIGH: u32 = 0xc337;
const GFX9_IS_FULL: u32 = 1 << 31;

const GFX11: Registers = Registers {
    all: 0xd9e8..=0xd9fa,
    base: 0xd9e8,
    size: 0xd9e9,
    token_mask: 0xd9ee,
    mode: 0xd9ec,
    is_on: 1,
    write_pointer: 0xd9ef,
    status: 0xd9f4,
};

#[derive(Default)]
struct Engine {
    registers: BTreeMap<u32, u32>,
    /// While it traces: when that began, and the events with their cycles since then.
    trace: Option<(u64, Vec<(u64, Event)>)>,
}

/// A kernel as the trace needs it.
#[derive(Clone, Copy)]
pub struct TracedKernel {
    pub entry: u64,
    pub waves: u64,
    pub start: u64,
}

pub struct ThreadTracer {
    model: &'static Model,
    /// A folder of streams to give instead of our own.
    replay: Option<&'static Path>,
    /// For each chiplet.
    targets: Vec<u32>,
    engines: Vec<Engine>,
    /// By queue and packet.
    running: BTreeMap<(u64, u64), TracedKernel>,
    /// When the list of commands runs.
    pub now: u64,
}

impl Engine {
    fn register(&self, address: u32) -> u64 {
        self.registers.get(&address).map_or(0, |&it| it.into())
    }

    /// Its address and size.
    fn buffer(&self, family: Family) -> (u64, usize) {
        let (low, high, pages) = match family {
            Family::Cdna => (
                GFX9.base,
                self.register(GFX9_BASE_HIGH),
                self.register(GFX9.size),
            ),
            Family::Rdna3 => (
                GFX11.base,
                self.register(GFX11.size),
                self.register(GFX11.size) >> 8,
            ),
        };
        let page = (high & 0xf) << 32 | self.register(low);
        (
            page << PAGE_BITS,
            ((pages & 0x3f_ffff) << PAGE_BITS) as usize,
        )
    }

    /// The trace, unless its token mask leaves out waves and writes.
    fn listening(&mut self, family: Family) -> Option<&mut (u64, Vec<(u64, Event)>)> {
        let is_masked = match family {
            Family::Cdna => self.register(GFX9.token_mask) & 1 << 3 == 0,
            Family::Rdna3 => self.register(GFX11.token_mask) & 1 << 4 != 0,
        };
        self.trace.as_mut().filter(|_| !is_masked)
    }
}

fn cycles(model: &Model, ns: u64) -> u64 {
    ns.saturating_mul(model.clock_mhz) / 1000
}

impl ThreadTracer {
    pub fn new(model: &'static Model, replay: Option<&'static Path>) -> ThreadTracer {
        let engines = model.shader_arrays / model.arrays_per_engine();
        ThreadTracer {
            model,
            replay,
            targets: vec![0; model.chiplets as usize],
            engines: (0..engines).map(|_| Engine::default()).collect(),
            running: BTreeMap::new(),
            now: 0,
        }
    }

    fn registers(&self) -> &'static Registers {
        self.model.by_family(&GFX9, &GFX11)
    }

    /// The numbers, in the whole GPU, of the engines that a chiplet's target register means.
    fn targeted(&self, chiplet: usize) -> impl Iterator<Item = usize> + use<> {
        let (target, count) = (
            self.targets[chiplet],
            self.engines.len() / self.targets.len(),
        );
        let is_meant = move |&it: &usize| target >> 31 != 0 || it == (target >> 16 & 0xff) as usize;
        (0..count)
            .filter(is_meant)
            .map(move |it| chiplet * count + it)
    }

    /// Runs a command of `length` words if it is the thread trace's, and says whether it was.
    pub fn take(
        &mut self,
        chiplet: usize,
        (opcode, length): (u32, u64),
        word: impl Fn(u64) -> Result<u32, Fault>,
        memory: &Memory,
    ) -> Result<bool, Fault> {
        let first = word(1)?;
        match (opcode, length) {
            (SET_UCONFIG_REGISTER, 3) => self.write(
                chiplet,
                FIRST_UCONFIG_REGISTER + (first & 0xffff),
                word(2)?,
                memory,
            ),
            (SET_SH_REGISTER, 3) => Ok(first & 0xffff == QUEUE_IS_TRACED),
            (COPY_DATA, 6) => {
                let address = |at| Ok(u64::from(word(at + 1)?) << 32 | u64::from(word(at)?));
                self.copy(chiplet, first, address(2)?, address(4)?, memory)
            }
            // A stream is whole as soon as its trace stops, so there is nothing to wait for.
            (WAIT_FOR_REGISTER, 7) => Ok(first & 0x30 == 0),
            (PRIME_CACHE, _) => Ok(true),
            _ => Ok(false),
        }
    }

    fn copy(
        &mut self,
        chiplet: usize,
        control: u32,
        from: u64,
        to: u64,
        memory: &Memory,
    ) -> Result<bool, Fault> {
        const REGISTER: u32 = 0;
        const IMMEDIATE: u32 = 5;
        const CLOCK: u32 = 9;
        let (is_to_register, is_wide) = (control >> 8 & 0xf == REGISTER, control >> 16 & 1 != 0);
        let value = match control & 0xf {
            REGISTER if self.registers().all.contains(&(from as u32)) => {
                let engine = self.targeted(chiplet).next();
                engine.map_or(0, |it| self.engines[it].register(from as u32))
            }
            1 | 2 if is_to_register => memory.load32(from)?.into(),
            IMMEDIATE if is_to_register => from,
            CLOCK => self.now / NS_PER_CLOCK_TICK,
            _ => return Ok(false),
        };
        match (is_to_register, is_wide) {
            (true, _) => self.write(chiplet, to as u32, value as u32, memory),
            (false, true) => memory.store64(to, value).map(|()| true),
            (false, false) => memory.store32(to, value as u32).map(|()| true),
        }
    }

    /// Returns whether the register is the thread trace's alone.
    fn write(
        &mut self,
        chiplet: usize,
        address: u32,
        value: u32,
        memory: &Memory,
    ) -> Result<bool, Fault> {
        let (model, registers) = (self.model, self.registers());
        if address == TARGET {
            self.targets[chiplet] = value;
        }
        if !registers.all.contains(&address) && !USER_DATA.contains(&address) {
            return Ok(false);
        }
        for number in self.targeted(chiplet) {
            let engine = &mut self.engines[number];
            engine.registers.insert(address, value);
            if address == registers.mode && value & registers.is_on != 0 {
                engine.trace = Some((self.now, Vec::new()));
            } else if address == registers.mode {
                self.stop(number, memory)?;
            } else if USER_DATA.contains(&address)
                && let Some((began, events)) = engine.listening(model.family)
            {
                let time = cycles(model, self.now.saturating_sub(*began));
                events.push((time, Event::Write(address, value)));
            }
        }
        Ok(true)
    }

    fn stop(&mut self, number: usize, memory: &Memory) -> Result<(), Fault> {
        let (family, registers) = (self.model.family, self.registers());
        let engine = &mut self.engines[number];
        let is_listening = engine.listening(family).is_some();
        let Some((_, mut events)) = engine.trace.take() else {
            return Ok(());
        };
        events.sort_by_key(|it| it.0);
        let replayed = (self.replay.filter(|_| is_listening))
            .and_then(|folder| std::fs::read(folder.join(format!("se{number:02}.att"))).ok());
        let mut bytes = match (replayed, family) {
            // aqlprofile puts a header of its own before a stream of gfx9.
            (Some(file), Family::Cdna) => file.get(8..).unwrap_or_default().to_vec(),
            (Some(file), Family::Rdna3) => file,
            (None, _) => stream::encode(family, &events),
        };
        let (address, capacity) = engine.buffer(family);
        bytes.resize(bytes.len().next_multiple_of(BLOCK_BYTES).min(capacity), 0);
        memory.write_bytes(address, &bytes)?;
        let (end, status) = match family {
            Family::Cdna => (
                bytes.len() as u64,
                GFX9_IS_FULL * u32::from(bytes.len() == capacity),
            ),
            Family::Rdna3 => (address + bytes.len() as u64, 0),
        };
        let blocks = (end / BLOCK_BYTES as u64) as u32 & 0x1fff_ffff;
        (engine.registers).extend([
            (registers.write_pointer, blocks),
            (registers.status, status),
        ]);
        Ok(())
    }

    pub fn is_on(&self) -> bool {
        self.engines.iter().any(|it| it.trace.is_some())
    }

    pub fn kernel_starts(&mut self, packet: (u64, u64), kernel: TracedKernel) {
        self.running.insert(packet, kernel);
    }

    /// Deals the waves out to the engines in turn. Each runs its share in rounds that fill its slots.
    pub fn kernel_ends(&mut self, packet: (u64, u64), end: u64) {
        let Some(kernel) = self.running.remove(&packet) else {
            return;
        };
        let (model, engines) = (self.model, self.engines.len() as u64);
        let (arrays, slots_per_simd) = (model.arrays_per_engine(), model.by_family(8, 16));
        let units = model.compute_units / engines / arrays / model.by_family(1, 2);
        let slots = arrays * units * 4 * slots_per_simd;
        for (number, engine) in (0..).zip(&mut self.engines) {
            let capacity = engine.buffer(model.family).1;
            let traced = engine.listening(model.family);
            let Some((began, events)) = traced.filter(|it| it.0 <= kernel.start) else {
                continue;
            };
            let [first, last] =
                [kernel.start, end].map(|it| cycles(model, it.saturating_sub(*began)));
            let entry = [kernel.entry >> 8, kernel.entry >> 40];
            events.extend([0, 1].map(|it| (first, Event::QueueWrite(ENTRY[it], entry[it] as u32))));
            let waves = kernel.waves.saturating_sub(number).div_ceil(engines);
            let round = last.saturating_sub(first) / waves.div_ceil(slots).max(1);
            let latecomers = waves.min(slots).saturating_sub(1);
            let ramp = (4 * latecomers).min(round / 2);
            // An event takes two bytes or more, so further ones would not reach the buffer.
            for wave in (0..waves).take((capacity / 2).saturating_sub(events.len()).div_ceil(2)) {
                let seat = wave % slots;
                let place = Place {
                    unit: seat % units,
                    array: seat / units % arrays,
                    simd: seat / units / arrays % 4,
                    slot: seat / units / arrays / 4,
                };
                let start = first + wave / slots * round + seat * ramp / latecomers.max(1);
                events.push((start, Event::WaveStart(place)));
                events.push((start + round - ramp, Event::WaveEnd(place)));
            }
        }
    }
}
