//! The kinds of GPU that can be played.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// The accelerators, which have waves of 64 and are joined by xGMI.
    Cdna,
    Rdna3,
}

pub struct Model {
    pub architecture: &'static str,
    pub family: Family,
    pub memory_bytes: u64,
    pub chip: &'static str,
    pub target_version: u64,
    pub device_id: u64,
    pub compute_units: u64,
    pub shader_arrays: u64,
    pub units_per_array: u64,
    pub chiplets: u64,
    pub clock_mhz: u64,
    /// On gfx942, versions from 177 reclaim scratch memory by a protocol that we don't speak.
    pub firmware: u64,
    /// The SQ event that sums the slot before it, every cycle.
    pub high_resolution_event: Option<u32>,
}

pub const VENDOR_ID: u64 = 0x1002;
pub const MARKETING_NAME: &std::ffi::CStr = c"rocscope virtual GPU";
pub const MEMORY_CLOCK_MHZ: u64 = 1600;

pub static MODELS: [Model; 3] = [
    Model {
        architecture: "gfx90a",
        family: Family::Cdna,
        memory_bytes: 64 << 30,
        chip: "aldebaran",
        target_version: 90010,
        device_id: 0x740f,
        compute_units: 104,
        shader_arrays: 8,
        units_per_array: 14,
        chiplets: 1,
        clock_mhz: 1700,
        firmware: 78,
        high_resolution_event: Some(185),
    },
    Model {
        architecture: "gfx942",
        family: Family::Cdna,
        memory_bytes: 192 << 30,
        chip: "ip discovery",
        target_version: 90402,
        device_id: 0x74a1,
        compute_units: 304,
        shader_arrays: 32,
        units_per_array: 10,
        chiplets: 8,
        clock_mhz: 2100,
        firmware: 150,
        high_resolution_event: Some(184),
    },
    Model {
        architecture: "gfx1100",
        family: Family::Rdna3,
        memory_bytes: 24 << 30,
        chip: "ip discovery",
        target_version: 110000,
        device_id: 0x744c,
        compute_units: 96,
        shader_arrays: 12,
        units_per_array: 8,
        chiplets: 1,
        clock_mhz: 2300,
        firmware: 2150,
        high_resolution_event: None,
    },
];

impl Model {
    /// The one of two values that suits the model's family.
    pub fn by_family<T>(&self, cdna: T, rdna3: T) -> T {
        match self.family {
            Family::Cdna => cdna,
            Family::Rdna3 => rdna3,
        }
    }

    pub fn arrays_per_engine(&self) -> u64 {
        self.by_family(1, 2)
    }

    pub fn simds_per_unit(&self) -> u64 {
        self.by_family(4, 2)
    }
}
