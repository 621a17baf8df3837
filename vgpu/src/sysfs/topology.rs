//! The text of the driver's topology files. Node 0 is the CPU, and GPU `n` is node `n + 1`.

use crate::models::{Family, MEMORY_CLOCK_MHZ, Model, VENDOR_ID};
use crate::sys::system_value;

pub const FIRST_RENDER_MINOR: u32 = 128;
/// The driver's id for GPU 0. The others follow it.
pub const FIRST_GPU_ID: u32 = 40001;

const PCIE: u64 = 2;
const XGMI: u64 = 11;
const SYSTEM_HEAP: u64 = 0;
const PUBLIC_VIDEO_HEAP: u64 = 1;
/// Doorbells of type 2, which take a packet's index, and firmware that reports queue errors.
const CAPABILITY: u64 = 2 << 12 | 1 << 29;

/// Every file, as its path below the `topology` folder and its text. An empty folder
/// ends in a slash.
pub fn files(gpus: &[&Model]) -> Vec<(String, String)> {
    let system = lines(&[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)]);
    let mut files = vec![
        ("generation_id".to_owned(), "1\n".to_owned()),
        ("system_properties".to_owned(), system),
    ];
    let nodes = gpus.len() as u64 + 1;
    for node in 0..nodes {
        let mut add = |path: &str, text| files.push((format!("nodes/{node}/{path}"), text));
        let gpu = node.checked_sub(1).map(|gpu| (gpu, gpus[gpu as usize]));
        add("properties", lines(&node_properties(gpu, gpus)));
        add("p2p_links/", String::new());
        if let Some((gpu, model)) = gpu {
            add("gpu_id", format!("{}\n", u64::from(FIRST_GPU_ID) + gpu));
            add("name", format!("{}\n", model.chip));
            add(
                "mem_banks/0/properties",
                bank(PUBLIC_VIDEO_HEAP, model.memory_bytes),
            );
            add("caches/0/properties", cache(gpu, 1, 16));
            add("caches/1/properties", cache(gpu, 2, 8192));
        } else {
            let bytes = system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE);
            add("gpu_id", "0\n".to_owned());
            add("name", "\n".to_owned());
            add("mem_banks/0/properties", bank(SYSTEM_HEAP, bytes));
        }
        for (number, peer) in (0..nodes).filter(|&peer| peer != node).enumerate() {
            add(
                &format!("io_links/{number}/properties"),
                link(node, peer, gpus),
            );
        }
    }
    files
}

fn node_properties(gpu: Option<(u64, &Model)>, gpus: &[&Model]) -> Vec<(&'static str, u64)> {
    let nodes = gpus.len() as u64 + 1;
    let in_hive = gpu.is_some_and(|(gpu, _)| (1..nodes).any(|peer| has_xgmi(gpu + 1, peer, gpus)));
    let of_gpu = |value| gpu.map_or(0, |_| value);
    let of_model = |value: fn(&Model) -> u64| gpu.map_or(0, |(_, model)| value(model));
    let number = gpu.map_or(0, |(number, _)| number);
    let of_cpu = |value| if gpu.is_none() { value } else { 0 };
    let mut properties = vec![
        (
            "cpu_cores_count",
            of_cpu(system_value(libc::_SC_NPROCESSORS_ONLN)),
        ),
        (
            "simd_count",
            of_model(|model| model.compute_units * model.simds_per_unit()),
        ),
        ("mem_banks_count", 1),
        ("caches_count", of_gpu(2)),
        ("io_links_count", nodes - 1),
        ("p2p_links_count", 0),
        ("cpu_core_id_base", 0),
        ("simd_id_base", of_gpu(first_simd(number))),
        (
            "max_waves_per_simd",
            of_model(|model| model.by_family(8, 16)),
        ),
        ("lds_size_in_kb", of_gpu(64)),
        ("gds_size_in_kb", 0),
        ("num_gws", of_gpu(64)),
        ("wave_front_size", of_model(|model| model.by_family(64, 32))),
        ("array_count", of_model(|model| model.shader_arrays)),
        ("simd_arrays_per_engine", of_model(Model::arrays_per_engine)),
        ("cu_per_simd_array", of_model(|model| model.units_per_array)),
        ("simd_per_cu", of_model(Model::simds_per_unit)),
        ("max_slots_scratch_cu", of_gpu(32)),
        ("gfx_target_version", of_model(|model| model.target_version)),
        ("vendor_id", of_gpu(VENDOR_ID)),
        ("device_id", of_model(|model| model.device_id)),
        ("location_id", of_gpu(pci_bus(number) << 8)),
        ("domain", 0),
        (
            "drm_render_minor",
            of_gpu(u64::from(FIRST_RENDER_MINOR) + number),
        ),
        ("hive_id", if in_hive { 0x7667_7075 } else { 0 }),
        ("num_sdma_engines", of_gpu(2)),
        (
            "num_sdma_xgmi_engines",
            of_model(|model| model.by_family(3, 0)),
        ),
        ("num_sdma_queues_per_engine", of_gpu(8)),
        ("num_cp_queues", of_gpu(24)),
        ("max_engine_clk_ccompute", 2000),
    ];
    if let Some((_, model)) = gpu {
        properties.extend([
            ("max_engine_clk_fcompute", model.clock_mhz),
            ("local_mem_size", 0),
            ("fw_version", model.firmware),
            ("capability", CAPABILITY),
            ("debug_prop", 0),
            ("sdma_fw_version", 8),
            ("unique_id", unique_id(number)),
            ("num_xcc", model.chiplets),
        ]);
    }
    properties
}

pub fn pci_bus(gpu: u64) -> u64 {
    0x10 + gpu
}

pub fn unique_id(gpu: u64) -> u64 {
    0x7667_7075_0000_0001 + gpu
}

fn first_simd(gpu: u64) -> u64 {
    0x8000_0000 + 0x1000 * (gpu + 1)
}

fn bank(heap: u64, bytes: u64) -> String {
    lines(&[
        ("heap_type", heap),
        ("size_in_bytes", bytes),
        ("flags", 0),
        ("width", if heap == SYSTEM_HEAP { 64 } else { 4096 }),
        ("mem_clk_max", MEMORY_CLOCK_MHZ),
    ])
}

fn cache(gpu: u64, level: u64, kilobytes: u64) -> String {
    const GPU_DATA_CACHE: u64 = 9;
    lines(&[
        ("processor_id_low", first_simd(gpu)),
        ("level", level),
        ("size", kilobytes),
        ("cache_line_size", 64 * level),
        ("cache_lines_per_tag", 0),
        ("association", 0),
        ("latency", 0),
        ("type", GPU_DATA_CACHE),
        ("sibling_map", 1),
    ])
}

fn has_xgmi(from: u64, to: u64, gpus: &[&Model]) -> bool {
    let is_accelerator = |node: u64| node != 0 && gpus[node as usize - 1].family == Family::Cdna;
    from != to && is_accelerator(from) && is_accelerator(to)
}

fn link(from: u64, to: u64, gpus: &[&Model]) -> String {
    let (kind, weight, megabytes_per_second) = match has_xgmi(from, to, gpus) {
        true => (XGMI, 15, 50_000),
        false if from == 0 || to == 0 => (PCIE, 20, 32_000),
        false => (PCIE, 40, 32_000),
    };
    lines(&[
        ("type", kind),
        ("version_major", 0),
        ("version_minor", 0),
        ("node_from", from),
        ("node_to", to),
        ("weight", weight),
        ("min_latency", 0),
        ("max_latency", 0),
        ("min_bandwidth", megabytes_per_second),
        ("max_bandwidth", megabytes_per_second),
        ("recommended_transfer_size", 0),
        ("flags", 1),
    ])
}

fn lines(properties: &[(&str, u64)]) -> String {
    properties
        .iter()
        .map(|(name, value)| format!("{name} {value}\n"))
        .collect()
}
