//! The hardware blocks that have counters, and their registers. Addresses count 32-bit words.

use crate::models::Family::{self, Cdna, Rdna3};

/// Where a block has copies of itself, beside the instances that a program selects one by one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Scope {
    Chiplet,
    Engine,
    Array,
    /// A pair of compute units. It takes the place of the instance.
    WorkgroupProcessor,
}

pub struct Block {
    pub name: &'static str,
    families: &'static [Family],
    pub scope: Scope,
    /// The bits of a select register that hold the event.
    pub event_mask: u32,
    /// For each slot, the register that selects its event and the one with its value's low half.
    slots: &'static [(u32, u32)],
    /// Where the high half is, from the low one. `None` for values of 32 bits.
    pub high_half: Option<i32>,
}

const BOTH: &[Family] = &[Cdna, Rdna3];
const L2_SLOTS: &[(u32, u32)] = &[
    (0xdb80, 0xd380),
    (0xdb82, 0xd382),
    (0xdb84, 0xd384),
    (0xdb85, 0xd386),
];
const TA_SLOTS: &[(u32, u32)] = &[(0xdac0, 0xd2c0), (0xdac2, 0xd2c2)];
const TCP_SLOTS: &[(u32, u32)] = &[
    (0xdb40, 0xd340),
    (0xdb42, 0xd342),
    (0xdb44, 0xd344),
    (0xdb45, 0xd346),
];

const fn block(
    name: &'static str,
    families: &'static [Family],
    scope: Scope,
    event_mask: u32,
    slots: &'static [(u32, u32)],
) -> Block {
    Block {
        name,
        families,
        scope,
        event_mask,
        slots,
        high_half: Some(1),
    }
}

#[rustfmt::skip]
pub static BLOCKS: [Block; 14] = [
    block("CPC", BOTH, Scope::Chiplet, 0x3ff, &[(0xd809, 0xd006), (0xd803, 0xd004)]),
    block("CPF", BOTH, Scope::Chiplet, 0x3ff, &[(0xd807, 0xd00a), (0xd805, 0xd008)]),
    block("GRBM", BOTH, Scope::Chiplet, 0x3f, &[(0xd840, 0xd040), (0xd841, 0xd043)]),
    Block { high_half: Some(-1), ..block("SPI", BOTH, Scope::Engine, 0x3ff, &[
        (0xd980, 0xd181), (0xd981, 0xd183), (0xd982, 0xd185), (0xd983, 0xd187), (0xd988, 0xd189), (0xd989, 0xd18b),
    ]) },
    block("SQ", &[Cdna], Scope::Engine, 0x1ff, &[
        (0xd9c0, 0xd1c0), (0xd9c1, 0xd1c2), (0xd9c2, 0xd1c4), (0xd9c3, 0xd1c6),
        (0xd9c4, 0xd1c8), (0xd9c5, 0xd1ca), (0xd9c6, 0xd1cc), (0xd9c7, 0xd1ce),
    ]),
    block("TA", &[Cdna], Scope::Engine, 0xff, TA_SLOTS),
    block("TD", &[Cdna], Scope::Engine, 0xff, &[(0xdb00, 0xd300), (0xdb02, 0xd302)]),
    block("TCP", &[Cdna], Scope::Engine, 0x3ff, TCP_SLOTS),
    block("TCC", &[Cdna], Scope::Chiplet, 0x3ff, L2_SLOTS),
    block("TCA", &[Cdna], Scope::Chiplet, 0x3ff, &[(0xdb90, 0xd390), (0xdb92, 0xd392), (0xdb94, 0xd394), (0xdb95, 0xd396)]),
    Block { high_half: None, ..block("SQ", &[Rdna3], Scope::WorkgroupProcessor, 0x1ff, &[
        (0xd9c0, 0xd1c0), (0xd9c2, 0xd1c2), (0xd9c4, 0xd1c4), (0xd9c6, 0xd1c6),
        (0xd9c8, 0xd1c8), (0xd9ca, 0xd1ca), (0xd9cc, 0xd1cc), (0xd9ce, 0xd1ce),
    ]) },
    block("TA", &[Rdna3], Scope::Engine, 0x3ff, TA_SLOTS),
    block("TCP", &[Rdna3], Scope::Array, 0x3ff, TCP_SLOTS),
    block("GL2C", &[Rdna3], Scope::Chiplet, 0x3ff, L2_SLOTS),
];

#[derive(Clone, Copy)]
pub enum Register {
    Select,
    Low,
    High,
}

/// The block's place in [`BLOCKS`], the slot, and which of the slot's registers `address` is.
pub fn find(family: Family, address: u32) -> Option<(usize, u32, Register)> {
    let mut blocks = BLOCKS
        .iter()
        .enumerate()
        .filter(|(_, block)| block.families.contains(&family));
    blocks.find_map(|(number, block)| {
        (0..).zip(block.slots).find_map(|(slot, &(select, low))| {
            let high = block.high_half.map(|step| low.wrapping_add_signed(step));
            let register = match address {
                _ if address == select => Register::Select,
                _ if address == low => Register::Low,
                _ if Some(address) == high => Register::High,
                _ => return None,
            };
            Some((number, slot, register))
        })
    })
}
