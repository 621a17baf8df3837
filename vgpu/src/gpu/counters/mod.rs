//! A GPU's performance counters. `SQ_WAVES` is true, and every other event gets a made-up amount.

mod blocks;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rocscope_vgpu_log::CounterPlace;

use crate::models::Model;
use blocks::{BLOCKS, Block, Register, Scope};

/// Says which engine, array and instance the other registers mean.
const TARGET: u32 = 0xc200;
const CONTROL: u32 = 0xd808;
/// Clock gating, and masks of the waves that count.
const IGNORED: [u32; 4] = [0xdcbf, 0xd9e0, 0xd9e1, 0xd9e2];
const RESET: u32 = 0;
const START: u32 = 1;

const SQ_WAVES: u32 = 4;
/// The SQ event that sums the slot before it, every fourth cycle.
const SQ_ACCUMULATE_LOW: u32 = 1;
/// How many times the slot before an accumulation has, at low resolution.
const ACCUMULATION_FACTOR: u64 = 3;

/// Ordered so that a slot comes after the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    block: usize,
    engine: u32,
    array: u32,
    instance: u32,
    slot: u32,
}

struct Value {
    event: u32,
    total: u64,
}

#[derive(Default)]
struct Chiplet {
    target: u32,
    /// Selected since the last start.
    selected: BTreeMap<Key, Value>,
    active: BTreeMap<Key, Value>,
    running: bool,
}

pub struct Counters {
    gpu: u32,
    model: &'static Model,
    chiplets: Vec<Chiplet>,
    dispatches: u64,
}

impl Counters {
    pub fn new(gpu: u32, model: &'static Model) -> Counters {
        let chiplets = (0..model.chiplets).map(|_| Chiplet::default()).collect();
        Counters {
            gpu,
            model,
            chiplets,
            dispatches: 0,
        }
    }

    pub fn chiplets(&self) -> usize {
        self.chiplets.len()
    }

    /// `None` if there is no such register.
    pub fn write(&mut self, chiplet: usize, address: u32, word: u32) -> Option<()> {
        let chiplet = &mut self.chiplets[chiplet];
        match address {
            TARGET => chiplet.target = word,
            CONTROL => chiplet.control(word & 0xf),
            _ if IGNORED.contains(&address) => {}
            _ => {
                let (block, slot, Register::Select) = blocks::find(self.model.family, address)?
                else {
                    return None;
                };
                let event = word & BLOCKS[block].event_mask;
                let targeted = chiplet.targeted(block, slot);
                for [engine, array, pair] in copies(self.model, &BLOCKS[block]) {
                    let key = Key {
                        engine,
                        array,
                        instance: targeted.instance + pair,
                        ..targeted
                    };
                    chiplet.selected.insert(key, Value { event, total: 0 });
                }
            }
        }
        Some(())
    }

    /// `None` if there is no such register. A slot that counts nothing reads 0.
    pub fn read(&self, chiplet: usize, address: u32) -> Option<u32> {
        let chiplet = &self.chiplets[chiplet];
        let (block, slot, register) = blocks::find(self.model.family, address)?;
        let value = chiplet.active.get(&chiplet.targeted(block, slot));
        let total = value.map_or(0, |value| value.total);
        match register {
            Register::Low => Some(total as u32),
            Register::High => Some((total >> 32) as u32),
            Register::Select => None,
        }
    }

    /// Adds a dispatch of so many waves to every running counter, and reports each amount.
    pub fn count(&mut self, waves: u64, mut report: impl FnMut(&str, u32, CounterPlace, u64)) {
        self.dispatches += 1;
        let (model, chiplets) = (self.model, self.chiplets.len() as u64);
        let running = (0..).zip(&mut self.chiplets).filter(|(_, it)| it.running);
        for (number, chiplet) in running {
            let mut slot_before = 0u64;
            for (key, value) in &mut chiplet.active {
                let (block, event) = (&BLOCKS[key.block], value.event);
                let Key {
                    engine,
                    array,
                    instance,
                    slot,
                    ..
                } = *key;
                let accumulates = |wanted| block.name == "SQ" && slot != 0 && event == wanted;
                let amount = if accumulates(SQ_ACCUMULATE_LOW) {
                    slot_before.wrapping_mul(ACCUMULATION_FACTOR)
                } else if model.high_resolution_event.is_some_and(accumulates) {
                    slot_before.wrapping_mul(ACCUMULATION_FACTOR * 4)
                } else if block.name == "SQ" && event == SQ_WAVES {
                    // The waves are dealt out to the copies in turn.
                    let [engines, arrays, pairs] = extents(model, block).map(u64::from);
                    let [engine, array, pair] = [engine, array, instance].map(u64::from);
                    let position =
                        ((pair * arrays + array) * engines + engine) * chiplets + u64::from(number);
                    waves
                        .saturating_sub(position)
                        .div_ceil(chiplets * engines * arrays * pairs)
                } else {
                    let place = [self.gpu, number, engine, array, instance, event];
                    made_up_amount(block, place, self.dispatches)
                };
                value.total = value.total.wrapping_add(amount);
                slot_before = amount;
                report(
                    block.name,
                    event,
                    CounterPlace {
                        chiplet: number,
                        engine,
                        array,
                        instance,
                        slot,
                    },
                    amount,
                );
            }
        }
    }
}

impl Chiplet {
    fn control(&mut self, state: u32) {
        self.running = state == START;
        if state == RESET {
            self.active.values_mut().for_each(|value| value.total = 0);
        }
        // Hardware goes on counting an earlier profile's events in the other slots. Nobody reads
        // those, and they would only crowd the log.
        if self.running && !self.selected.is_empty() {
            self.active = std::mem::take(&mut self.selected);
        }
    }

    /// The counter that the target register points at. A field that means "all" gives the first.
    fn targeted(&self, block: usize, slot: u32) -> Key {
        let scope = BLOCKS[block].scope;
        let field = |shift: u32, all_bit: u32, least: Scope| {
            let applies = scope >= least && self.target >> all_bit & 1 == 0;
            if applies {
                self.target >> shift & 0xff
            } else {
                0
            }
        };
        let step = if scope == Scope::WorkgroupProcessor {
            4
        } else {
            1
        };
        Key {
            block,
            engine: field(16, 31, Scope::Engine),
            array: field(8, 29, Scope::Array),
            instance: field(0, 30, Scope::Chiplet) / step,
            slot,
        }
    }
}

/// How many engines, arrays in each, and pairs of compute units in each, have a copy of the block.
fn extents(model: &Model, block: &Block) -> [u32; 3] {
    let arrays = model.arrays_per_engine();
    [
        (Scope::Engine, model.shader_arrays / arrays / model.chiplets),
        (Scope::Array, arrays),
        (Scope::WorkgroupProcessor, model.units_per_array / 2),
    ]
    .map(|(least, count)| {
        if block.scope >= least {
            count as u32
        } else {
            1
        }
    })
}

fn copies(model: &Model, block: &Block) -> impl Iterator<Item = [u32; 3]> {
    let [engines, arrays, pairs] = extents(model, block);
    (0..engines * arrays * pairs)
        .map(move |it| [it / pairs / arrays, it / pairs % arrays, it % pairs])
}

/// Both halves of a wide counter matter, and sums of many stay exact in a `double`.
fn made_up_amount(block: &Block, place: [u32; 6], dispatch: u64) -> u64 {
    let hash =
        BuildHasherDefault::<DefaultHasher>::default().hash_one((block.name, place, dispatch));
    let least = if block.high_half.is_some() {
        1 << 32
    } else {
        1 << 20
    };
    least + hash % least
}
