//! The ways to sample. Their discriminants are the SDK's numbers.

use std::fmt;

use rocscope_abi::sdk::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The driver interrupts waves.
    HostTrap = ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP as isize,
    /// The hardware takes snapshots, which also say why a wave stalled.
    Stochastic = ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC as isize,
}

impl Method {
    /// With rocprofv3's words for them.
    pub const ALL: [(&str, Self); 2] = [
        ("host_trap", Self::HostTrap),
        ("stochastic", Self::Stochastic),
    ];

    pub fn from_raw(number: u32) -> Option<Self> {
        let mut all = Self::ALL.into_iter().map(|it| it.1);
        all.find(|&it| it as u32 == number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Microseconds = ROCPROFILER_PC_SAMPLING_UNIT_TIME as isize,
    Cycles = ROCPROFILER_PC_SAMPLING_UNIT_CYCLES as isize,
    Instructions = ROCPROFILER_PC_SAMPLING_UNIT_INSTRUCTIONS as isize,
}

impl Unit {
    /// With rocprofv3's words for them, in the order of the driver's numbers.
    pub const ALL: [(&str, Self); 3] = [
        ("time", Self::Microseconds),
        ("cycles", Self::Cycles),
        ("instructions", Self::Instructions),
    ];

    pub fn from_raw(number: u32) -> Option<Self> {
        let mut all = Self::ALL.into_iter().map(|it| it.1);
        all.find(|&it| it as u32 == number)
    }
}

fn word_for<T: PartialEq>(all: &[(&'static str, T)], meaning: &T) -> &'static str {
    all.iter().find(|it| it.1 == *meaning).map_or("", |it| it.0)
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(word_for(&Self::ALL, self))
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(word_for(&Self::ALL, self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub method: Method,
    pub unit: Unit,
    pub interval: u64,
}

impl Choice {
    pub fn from_raw(method: u32, unit: u32, interval: u64) -> Option<Self> {
        Some(Self {
            method: Method::from_raw(method)?,
            unit: Unit::from_raw(unit)?,
            interval,
        })
    }
}

/// The intervals that a GPU takes for one method and unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub method: Method,
    pub unit: Unit,
    pub least: u64,
    pub most: u64,
    pub only_powers_of_two: bool,
}

impl Offer {
    pub fn allows(&self, choice: Choice) -> bool {
        (self.method, self.unit) == (choice.method, choice.unit)
            && (self.least..=self.most).contains(&choice.interval)
            && (choice.interval.is_power_of_two() || !self.only_powers_of_two)
    }

    pub fn for_tools(&self) -> rocprofiler_pc_sampling_configuration_t {
        rocprofiler_pc_sampling_configuration_t {
            size: size_of::<rocprofiler_pc_sampling_configuration_t>() as u64,
            method: rocprofiler_pc_sampling_method_t::from_raw(self.method as u32)
                .unwrap_or_default(),
            unit: rocprofiler_pc_sampling_unit_t::from_raw(self.unit as u32).unwrap_or_default(),
            min_interval: self.least as usize,
            max_interval: self.most as usize,
            flags: self.only_powers_of_two.into(),
        }
    }
}
