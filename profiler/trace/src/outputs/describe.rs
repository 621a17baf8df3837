//! Hosts, agents, code objects and kernels as rocprofv3's JSON objects, which rocpd stores too.

use std::hash::BuildHasher;

use rocscope_abi::sdk::*;
use rocscope_format as format;
use rustc_hash::FxBuildHasher;

use crate::Options;
use crate::model::{Agent, Identity, Kernel};
use crate::support::text::{Commas, Json, Put, With, put};

/// A JSON object from `key: value` pairs.
macro_rules! object {
    ($first:ident: $value:expr $(, $key:ident: $values:expr)* $(,)?) => {
        $crate::support::text::With(|out: &mut Vec<u8>| $crate::support::text::put!(
            out,
            concat!("{\"", stringify!($first), "\":"), $value,
            $(concat!(",\"", stringify!($key), "\":"), $values,)*
            "}",
        ))
    };
}
pub(super) use object;

pub fn array(items: impl IntoIterator<Item: Put>) -> impl Put {
    With(|out: &mut Vec<u8>| put!(out, "[", Commas(items), "]"))
}

pub fn handle(handle: u64) -> impl Put {
    With(move |out: &mut Vec<u8>| put!(out, object! { handle: handle }))
}

pub fn dimensions([x, y, z]: [u32; 3]) -> impl Put {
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

/// The agent's properties that are bit-fields: each field's name and width, from the lowest bit.
const BIT_FIELDS: [(&str, &[(&str, u32)]); 4] = [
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

pub fn agent(out: &mut Vec<u8>, agent: &Agent) {
    put!(
        out,
        "{\"id\":",
        handle(agent.id),
        ",\"type\":",
        agent.type_number()
    );
    for (name, mut value) in agent.properties() {
        put!(out, ",", Json(name), ":");
        let Some((_, fields)) = BIT_FIELDS.iter().find(|it| it.0 == name) else {
            put!(out, value);
            continue;
        };
        for (index, &(field, width)) in fields.iter().enumerate() {
            put!(
                out,
                if index == 0 { "{" } else { "," },
                Json(field),
                ":",
                value % (1 << width)
            );
            value >>= width;
        }
        put!(out, "}");
    }
    let [workgroup, grid] = agent.max_dimensions();
    let uuid = agent.uuid().iter().enumerate();
    let uuid =
        uuid.map(|(at, &byte)| With(move |out: &mut _| put!(out, "\"value", at, "\":", byte)));
    let rest = out.len();
    put!(
        out,
        object! {
            workgroup_max_dim: dimensions(workgroup),
            grid_max_dim: dimensions(grid),
            name: Json(&agent.name),
            vendor_name: Json(&agent.vendor_name),
            product_name: Json(&agent.product_name),
            model_name: Json(&agent.model_name),
            uuid: object! { bytes: With(|out: &mut _| put!(out, "{", Commas(uuid), "}")) },
            mem_banks: "[]",
            caches: "[]",
            io_links: "[]",
            gpu_index: if agent.is_gpu() { agent.type_index() as i64 } else { -1 },
        }
    );
    // Joins the two objects.
    out[rest] = b',';
}

pub fn code_object(out: &mut Vec<u8>, object: &format::CodeObject, uri: &str) {
    put!(
        out,
        object! {
            size: size_of::<rocprofiler_callback_tracing_code_object_load_data_t>(),
            code_object_id: object.id,
            agent_id: handle(object.agent),
            uri: Json(uri),
            load_base: object.load_base,
            load_size: object.load_size,
            load_delta: object.load_delta,
            storage_type: object.storage_type,
            memory_base: object.memory_base,
            memory_size: object.memory_size,
        }
    );
}

pub fn kernel(out: &mut Vec<u8>, kernel: &Kernel, options: &Options) {
    let symbol = &kernel.symbol;
    let [demangled, truncated] = kernel.readable_names();
    put!(
        out,
        object! {
            size: size_of::<rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t>(),
            kernel_id: symbol.id,
            code_object_id: symbol.code_object,
            kernel_name: Json(&kernel.mangled),
            kernel_object: symbol.kernel_object,
            kernarg_segment_size: symbol.kernarg_segment_size,
            kernarg_segment_alignment: symbol.kernarg_segment_alignment,
            group_segment_size: symbol.group_segment_size,
            private_segment_size: symbol.private_segment_size,
            sgpr_count: symbol.sgpr_count,
            arch_vgpr_count: symbol.arch_vgpr_count,
            accum_vgpr_count: symbol.accum_vgpr_count,
            kernel_code_entry_byte_offset: symbol.entry_offset,
            kernel_address: handle(symbol.address),
            formatted_kernel_name: Json(kernel.name(options)),
            demangled_kernel_name: Json(&demangled),
            truncated_kernel_name: Json(&truncated),
        }
    );
}

pub fn config(options: &Options) -> &str {
    options.config_json.as_deref().unwrap_or("{}")
}
