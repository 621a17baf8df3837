//! Hosts, devices, code and counters as rocprofv3's JSON objects, which rocpd stores too.

use std::hash::BuildHasher;

use rocscope_abi::sdk::*;
use rocscope_model::*;
use rustc_hash::FxBuildHasher;

use crate::support::text::{Json, Put, With, array, members, object, pairs, put};

/// An id. rocprofv3 has 0 for none.
pub fn handle(handle: u64) -> impl Put {
    With(move |out: &mut Vec<u8>| put!(out, object! { handle: handle }))
}

pub fn dimensions<T: Put + Copy>([x, y, z]: [T; 3]) -> impl Put {
    With(move |out: &mut Vec<u8>| put!(out, object! { x: x, y: y, z: z }))
}

/// A host's short id and its hash, which both fit in SQLite's integers.
pub fn node_ids(machine_id: &str) -> (u64, u64) {
    let hash = FxBuildHasher.hash_one(machine_id) >> 1;
    (hash % u64::from(u32::MAX), hash)
}

pub fn node(out: &mut Vec<u8>, host: &Identity) {
    let (id, hash) = node_ids(&host.machine_id);
    let [system_name, release, version, hardware_name] = &host.system;
    put!(
        out,
        object! {
            id: id,
            hash: hash,
            machine_id: Json(&host.machine_id),
            system_name: Json(system_name),
            hostname: Json(&host.hostname),
            release: Json(release),
            version: Json(version),
            hardware_name: Json(hardware_name),
            domain_name: Json(""),
        }
    );
}

/// The object `settings`, with what rocprofv3 has there of the process.
pub fn config(out: &mut Vec<u8>, settings: &str, process: &Identity) {
    let others = settings.strip_prefix('{').unwrap_or("}");
    put!(out, "{\"mpi_rank\":", process.rank.unwrap_or(0));
    members!(out, mpi_size: process.world_size.unwrap_or(0));
    put!(out, if others == "}" { "" } else { "," }, others);
}

/// The properties that are bit-fields: each field's name and width, from the lowest bit.
type BitFields = [(&'static str, &'static [(&'static str, u32)])];

const AGENT_BITS: &BitFields = &[
    ("sdma_fw_version", &[("uCodeSDMA", 10), ("uCodeRes", 10)]),
    (
        "fw_version",
        &[("uCode", 10), ("Major", 6), ("Minor", 8), ("Stepping", 8)],
    ),
    (
        "runtime_visibility",
        &[("hsa", 1), ("hip", 1), ("rccl", 1), ("rocdecode", 1)],
    ),
    (
        "capability",
        &[
            ("HotPluggable", 1),
            ("HSAMMUPresent", 1),
            ("SharedWithGraphics", 1),
            ("QueueSizePowerOfTwo", 1),
            ("QueueSize32bit", 1),
            ("QueueIdleEvent", 1),
            ("VALimit", 1),
            ("WatchPointsSupported", 1),
            ("WatchPointsTotalBits", 4),
            ("DoorbellType", 2),
            ("AQLQueueDoubleMap", 1),
            ("DebugTrapSupported", 1),
            ("WaveLaunchTrapOverrideSupported", 1),
            ("WaveLaunchModeSupported", 1),
            ("PreciseMemoryOperationsSupported", 1),
            ("DEPRECATED_SRAM_EDCSupport", 1),
            ("Mem_EDCSupport", 1),
            ("RASEventNotify", 1),
            ("ASICRevision", 4),
            ("SRAM_EDCSupport", 1),
            ("SVMAPISupported", 1),
            ("CoherentHostAccess", 1),
            ("DebugSupportedFirmware", 1),
        ],
    ),
];
const MEMORY_BITS: &BitFields = &[("flags", &[("HotPluggable", 1), ("NonVolatile", 1)])];
const CACHE_BITS: &BitFields = &[(
    "type",
    &[("Data", 1), ("Instruction", 1), ("CPU", 1), ("HSACU", 1)],
)];
const LINK_BITS: &BitFields = &[(
    "flags",
    &[
        ("Override", 1),
        ("NonCoherent", 1),
        ("NoAtomics32bit", 1),
        ("NoAtomics64bit", 1),
        ("NoPeerToPeerDMA", 1),
    ],
)];

fn property(name: &str, value: u64, bit_fields: &BitFields) -> impl Put + use<> {
    let fields = bit_fields.iter().find(|it| it.0 == name).map(|it| it.1);
    With(move |out: &mut Vec<u8>| match fields {
        None => put!(out, value),
        Some(fields) => {
            let values = fields.iter().scan(value, |rest, &(field, width)| {
                Some((
                    field,
                    std::mem::replace(rest, *rest >> width) % (1 << width),
                ))
            });
            put!(out, pairs(values));
        }
    })
}

fn parts(parts: &[Properties], bit_fields: &BitFields) -> impl Put {
    array(parts.iter().map(|part| {
        pairs(
            part.0
                .iter()
                .map(|(name, value)| (name, property(name, *value, bit_fields))),
        )
    }))
}

pub fn agent(out: &mut Vec<u8>, device: &Device) {
    let kind = if device.is_gpu {
        ROCPROFILER_AGENT_TYPE_GPU
    } else {
        ROCPROFILER_AGENT_TYPE_CPU
    };
    put!(
        out,
        "{\"id\":",
        handle(device.id),
        ",\"type\":",
        kind as u32
    );
    for (name, value) in device
        .properties
        .0
        .iter()
        .filter(|it| !it.0.contains("_max_dim_"))
    {
        put!(
            out,
            ",",
            Json(name),
            ":",
            property(name, *value, AGENT_BITS)
        );
    }
    let limit = |of: &str| {
        let [x, y, z] =
            ["x", "y", "z"].map(|axis| device.properties.get(&format!("{of}_max_dim_{axis}")));
        Some(dimensions([x?, y?, z?]))
    };
    // Revisions of rocprofv3 differ in which of the two they have.
    let uuid = |bytes: [u8; 16]| {
        With(move |out: &mut Vec<u8>| {
            let each = pairs((0..16).map(|at| format!("value{at}")).zip(bytes));
            put!(
                out,
                object! { bytes: each, value: u128::from_le_bytes(bytes) as u64 }
            )
        })
    };
    members!(
        out,
        workgroup_max_dim: limit("workgroup"),
        grid_max_dim: limit("grid"),
        name: Json(&device.name),
        vendor_name: Json(&device.vendor),
        product_name: Json(&device.product),
        model_name: Json(&device.model),
        node_id: device.node,
        logical_node_id: device.visible_index,
        logical_node_type_id: device.type_index,
        uuid: device.uuid.map(uuid),
        mem_banks: parts(&device.memories, MEMORY_BITS),
        caches: parts(&device.caches, CACHE_BITS),
        io_links: parts(&device.links, LINK_BITS),
        gpu_index: if device.is_gpu { device.type_index as i64 } else { -1 },
    );
    put!(out, "}");
}

pub fn code_object(out: &mut Vec<u8>, it: &CodeObject) {
    // The file's descriptor went with the process.
    let (storage_type, file, memory) = match it.storage {
        None => (ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_NONE, None, None),
        Some(Storage::File) => (ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE, Some(-1i64), None),
        Some(Storage::Memory { address, bytes }) => (
            ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY,
            None,
            Some((address, bytes)),
        ),
    };
    put!(
        out,
        object! {
            size: size_of::<rocprofiler_callback_tracing_code_object_load_data_t>(),
            code_object_id: it.id,
            agent_id: handle(it.device),
            uri: Json(&it.uri),
            load_base: it.load_base,
            load_size: it.load_size,
            load_delta: it.load_delta,
            storage_type: storage_type as u32,
            storage_file: file,
            memory_base: memory.map(|it| it.0),
            memory_size: memory.map(|it| it.1),
        }
    );
}

pub fn kernel(out: &mut Vec<u8>, it: &Kernel, view: &View) {
    put!(
        out,
        object! {
            size: size_of::<rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t>(),
            kernel_id: it.id,
            code_object_id: it.code_object,
            kernel_name: Json(&it.symbol),
            kernel_object: it.layout.map(|it| it.descriptor),
            kernarg_segment_size: it.layout.map(|it| it.argument_bytes),
            kernarg_segment_alignment: it.layout.map(|it| it.argument_alignment),
            group_segment_size: it.shared_memory,
            private_segment_size: it.private_memory,
            sgpr_count: it.scalar_registers,
            arch_vgpr_count: it.vector_registers,
            accum_vgpr_count: it.accumulation_registers,
            kernel_code_entry_byte_offset: it.layout.map(|it| it.entry_offset),
            kernel_address: it.layout.map(|it| handle(it.address)),
            formatted_kernel_name: Json(it.name(view)),
            demangled_kernel_name: Json(&KernelNames::Demangled.apply(&it.symbol)),
            truncated_kernel_name: Json(&KernelNames::Truncated.apply(&it.symbol)),
        }
    );
}

/// What stands in an array that readers index by id, where there is no kernel.
pub fn blank_kernel() -> Kernel {
    let mut blank = Kernel::default();
    blank.layout = Some(KernelLayout::default());
    [blank.shared_memory, blank.private_memory] = [Some(0); 2];
    [
        blank.scalar_registers,
        blank.vector_registers,
        blank.accumulation_registers,
    ] = [Some(0); 3];
    blank
}

pub fn host_function(out: &mut Vec<u8>, it: &HostFunction, view: &View) {
    put!(
        out,
        object! {
            size: size_of::<rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t>(),
            host_function_id: it.id,
            kernel_id: it.kernel,
            code_object_id: it.code_object,
            host_function: handle(it.address),
            modules: handle(it.modules),
            device_function: Json(&it.symbol),
            thread_limit: it.thread_limit,
            thread_ids: dimensions(it.thread_ids),
            block_ids: dimensions(it.block_ids),
            block_dims: dimensions(it.block_dims),
            grid_dims: dimensions(it.grid_dims),
            workgroup_size: it.workgroup_size,
            formatted_host_function_name: Json(&view.kernel_names.apply(&it.symbol)),
            demangled_host_function_name: Json(&KernelNames::Demangled.apply(&it.symbol)),
            truncated_host_function_name: Json(&KernelNames::Truncated.apply(&it.symbol)),
        }
    );
}

/// The SDK's number for a counter's dimension, or 0.
fn dimension_id(name: &str) -> u64 {
    let names = [
        "XCC",
        "AID",
        "SHADER_ENGINE",
        "AGENT",
        "SHADER_ARRAY",
        "WGP",
        "INSTANCE",
    ];
    let index = names
        .iter()
        .position(|&it| name.strip_prefix("DIMENSION_") == Some(it));
    index.map_or(0, |index| index as u64 + 1)
}

pub fn counter_dimension((name, size): &(String, u32)) -> impl Put {
    With(move |out: &mut Vec<u8>| {
        put!(
            out,
            object! { id: dimension_id(name), instance_size: *size, name: Json(name) }
        )
    })
}

pub fn counter(out: &mut Vec<u8>, id: u64, counter: &Counter, device: u64) {
    /// More than any GPU has. It keeps a damaged size from filling the disk.
    const MAX_INSTANCES: u32 = 1 << 16;

    let count = counter
        .dimensions
        .iter()
        .fold(1u32, |count, it| count.saturating_mul(it.1));
    let instance = |number: u32| {
        let positions = counter
            .dimensions
            .iter()
            .scan(number, |rest, (name, size)| {
                Some((name, std::mem::replace(rest, *rest / size) % size))
            });
        // The SDK has the counter in the top 16 bits, and six bits for each dimension from the bottom.
        let bits = |(name, index): (&String, u32)| {
            u64::from(index) << (6 * dimension_id(name).saturating_sub(1))
        };
        let instance_id = positions
            .clone()
            .map(bits)
            .fold(id << 48, |all, bits| all | bits);
        let position = |(name, index): (&'_ String, u32)| {
            let name = name.clone();
            With(move |out: &mut Vec<u8>| {
                put!(out, object! { dimension_name: Json(&name), index: index })
            })
        };
        With(move |out: &mut Vec<u8>| {
            put!(
                out,
                object! { instance_id: instance_id, counter_id: id, dimensions: array(positions.map(position)) }
            )
        })
    };
    put!(
        out,
        object! {
            agent_id: handle(device),
            id: handle(id),
            is_constant: u8::from(counter.is_constant),
            is_derived: u8::from(counter.expression.is_some()),
            name: Json(&counter.name),
            description: Json(&counter.description),
            block: Json(counter.block.as_deref().unwrap_or("")),
            expression: Json(counter.expression.as_deref().unwrap_or("")),
            dimensions: array(counter.dimensions.iter().map(counter_dimension)),
            dims: array(counter.dimensions.iter().map(counter_dimension)),
            instances: array((0..count.min(MAX_INSTANCES)).map(instance)),
        }
    );
}
