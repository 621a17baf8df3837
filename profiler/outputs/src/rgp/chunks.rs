//! The structures of an RGP file, as PAL's `sqtt_file_format.h` lays them out.

use rocscope_model::Device;

const GPU: u8 = 0;
const STREAM_DESCRIPTION: u8 = 1;
const STREAM: u8 = 2;
const API: u8 = 3;
const CPU: u8 = 7;
const CODE_OBJECTS: u8 = 9;
const LOADS: u8 = 10;
const PIPELINES: u8 = 11;

const HEAD_BYTES: u64 = 16;
const MHZ: u64 = 1_000_000;
/// The RDNA GPUs that are part of a processor, and those with half as many registers again.
const INTEGRATED: [u64; 8] = [
    100303, 100305, 100306, 110003, 110500, 110501, 110502, 110503,
];
const MORE_REGISTERS: [u64; 5] = [110000, 110001, 110501, 120000, 120001];

/// A code object, which RGP treats as a pipeline.
pub struct Pipeline {
    pub hash: u64,
    pub address: u64,
    pub image: Vec<u8>,
}

/// Little-endian fields, one after the other.
#[derive(Default)]
pub struct Fields(pub Vec<u8>);

impl Fields {
    fn numbers(mut self, width: usize, numbers: impl IntoIterator<Item = u64>) -> Self {
        (self.0).extend(
            numbers
                .into_iter()
                .flat_map(|it| it.to_le_bytes().into_iter().take(width)),
        );
        self
    }

    fn u16s(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        self.numbers(2, numbers)
    }

    fn u32s(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        self.numbers(4, numbers)
    }

    fn u64s(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        self.numbers(8, numbers)
    }

    fn bytes(mut self, bytes: &[u8], padded: usize) -> Self {
        self.0.extend(bytes);
        self.0.resize(self.0.len() + padded - bytes.len(), 0);
        self
    }

    fn zeros(self, count: usize) -> Self {
        self.bytes(&[], count)
    }

    /// It always ends with a zero.
    fn text(self, text: &str, room: usize) -> Self {
        self.bytes(&text.as_bytes()[..text.floor_char_boundary(room - 1)], room)
    }

    /// Puts a chunk's head in front. `following` more bytes belong to it.
    fn chunk(self, (kind, index): (u8, u32), [major, minor]: [u64; 2], following: u64) -> Self {
        let size = HEAD_BYTES + self.0.len() as u64 + following;
        let head = Self(vec![kind, index as u8, 0, 0])
            .u16s([minor, major])
            .u32s([size, 0]);
        head.bytes(&self.0, self.0.len())
    }
}

fn property(device: &Device, name: &str) -> u64 {
    device.properties.get(name).unwrap_or(0)
}

pub fn file_header() -> Fields {
    // The magic number, the version, the flags, the first chunk's offset, and no date.
    Fields::default().u32s([0x5030_3042, 1, 5, 1, 56]).zeros(36)
}

pub fn cpu(devices: &[Device]) -> Fields {
    let (cpus, none) = (|| devices.iter().filter(|it| !it.is_gpu), Device::default());
    let first = cpus().next().unwrap_or(&none);
    let cores = cpus()
        .map(|it| property(it, "cpu_cores_count"))
        .fold(0, u64::saturating_add);
    let memories = cpus().flat_map(|it| &it.memories);
    let megabytes = memories
        .filter_map(|it| Some(it.get("size_in_bytes")? >> 20))
        .fold(0, u64::saturating_add);
    (Fields::default()
        .text(&first.vendor, 16)
        .text(&first.product, 48)
        .zeros(8))
    .u64s([1000 * MHZ])
    .u32s([
        property(first, "max_engine_clk_ccompute"),
        cores,
        cores,
        megabytes,
    ])
    .chunk((CPU, 0), [0, 0], 0)
}

/// The smallest of the caches of that level whose type has these bits, in bytes.
fn cache_bytes(device: &Device, level: u64, kind: u64) -> u64 {
    let caches = device
        .caches
        .iter()
        .filter(|it| it.get("level") == Some(level));
    let caches = caches.filter(|it| it.get("type").is_some_and(|it| it & kind == kind));
    caches
        .filter_map(|it| Some(it.get("size")? << 10))
        .min()
        .unwrap_or(0)
}

pub fn gpu(device: &Device) -> Fields {
    const DATA: u64 = 1;
    const INSTRUCTIONS: u64 = 2;
    let get = |name| property(device, name) & u64::from(u32::MAX);
    let memory = |name| {
        device
            .memories
            .first()
            .and_then(|it| it.get(name))
            .unwrap_or(0)
    };
    let (version, engines) = (get("gfx_target_version"), get("num_shader_banks"));
    let (core_clock, memory_clock) = (
        get("max_engine_clk_fcompute") * MHZ,
        memory("mem_clk_max").saturating_mul(MHZ),
    );
    let level = match version {
        ..100300 => 7,
        100300..110000 => 9,
        110000..110500 => 12,
        110500..120000 => 13,
        _ => 16,
    };
    // The kind of GPU, the memory's operations in a cycle, and its kind: DDR5 or GDDR6.
    let [kind, operations, memory_kind] = if INTEGRATED.contains(&version) {
        [1, 4, 5]
    } else {
        [2, 16, 19]
    };
    let registers = if MORE_REGISTERS.contains(&version) {
        1536
    } else {
        1024
    };
    let units_mask = (1 << get("cu_per_simd_array").min(16)) - 1;
    let has_array = |it: u64| it / 2 < engines && it % 2 < get("simd_arrays_per_engine");
    Fields::default()
        .u64s([0, core_clock, memory_clock])
        .u32s([get("device_id"), 0, registers, 2048])
        .u32s([
            engines,
            get("cu_count") / engines.max(1),
            get("simd_per_cu"),
            get("max_waves_per_simd"),
        ])
        // The least and the step of vector registers, the same of scalar ones, and the contexts.
        .u32s([4, 8, 128, 128, 8])
        .u32s([kind, level, device.type_index])
        .zeros(24)
        .u64s([memory("size_in_bytes")])
        .u32s([
            memory("width"),
            cache_bytes(device, 2, DATA),
            32 << 10,
            get("lds_size_in_kb") << 10,
        ])
        .text(&device.product, 256)
        // Operations in a cycle, of which only the primitives' are given.
        .u32s([0, 0, (engines as f32).to_bits().into(), 0])
        .u64s([100 * MHZ, core_clock, memory_clock])
        .u32s([operations, memory_kind, 512])
        .u16s((0..64).map(|it| if has_array(it) { units_mask } else { 0 }))
        .zeros(160)
        .u32s([
            256 << 10,
            cache_bytes(device, 1, INSTRUCTIONS),
            cache_bytes(device, 1, DATA),
        ])
        .u32s([cache_bytes(device, 3, DATA), 0])
        .chunk((GPU, 0), [0, 5], 0)
}

/// `engines` is the mask of those whose instructions were traced.
pub fn api(engines: u32) -> Fields {
    const HIP: u64 = 5;
    const WHOLE_CAPTURE: u64 = 1;
    (Fields::default().u32s([HIP]).zeros(524))
        .u32s([WHOLE_CAPTURE, 0, engines.into(), 0])
        .chunk((API, 0), [0, 2], 0)
}

pub fn stream_description(device: &Device, engine: u32, compute_unit: u32) -> Fields {
    let version = match property(device, "gfx_target_version") {
        ..110000 => 7,
        110000..120000 => 11,
        _ => 12,
    };
    (Fields::default().u32s([engine.into(), version]))
        // The versions of the markers and of the API.
        .u16s([1, 0])
        .u32s([compute_unit.into()])
        .chunk((STREAM_DESCRIPTION, engine), [0, 2], 0)
}

/// `offset` is that of the chunk, here and below.
pub fn stream_head(engine: u32, offset: u64, size: u64) -> Fields {
    (Fields::default().u32s([offset + HEAD_BYTES + 8, size])).chunk((STREAM, engine), [0, 0], size)
}

pub fn code_objects(all: &[Pipeline], offset: u64) -> Fields {
    let padded = |it: &Pipeline| it.image.len().next_multiple_of(4);
    let size = HEAD_BYTES + 16 + all.iter().map(|it| 4 + padded(it) as u64).sum::<u64>();
    let head = Fields::default().u32s([offset, 0, size, all.len() as u64]);
    (all.iter())
        .fold(head, |out, it| {
            out.u32s([padded(it) as u64]).bytes(&it.image, padded(it))
        })
        .chunk((CODE_OBJECTS, 0), [0, 0], 0)
}

pub fn loads(all: &[Pipeline], offset: u64) -> Fields {
    let head = Fields::default().u32s([offset, 0, 40, all.len() as u64]);
    (all.iter())
        .fold(head, |out, it| {
            out.u64s([0, it.address, it.hash, it.hash, 0])
        })
        .chunk((LOADS, 0), [1, 0], 0)
}

pub fn pipelines(all: &[Pipeline], offset: u64) -> Fields {
    let head = Fields::default().u32s([offset, 0, 88, all.len() as u64]);
    (all.iter())
        .fold(head, |out, it| out.u64s([it.hash; 3]).zeros(64))
        .chunk((PIPELINES, 0), [0, 0], 0)
}
