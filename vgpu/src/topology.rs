//! The text of the driver's topology files. Node 0 is the CPU, and GPU `n` is node `n + 1`.

pub struct Model {
    pub architecture: &'static str,
    pub memory_bytes: u64,
    chip: &'static str,
    target_version: u64,
    device_id: u64,
    compute_units: u64,
    shader_arrays: u64,
    units_per_array: u64,
    chiplets: u64,
    clock_mhz: u64,
    /// On gfx942, versions from 177 reclaim scratch memory by a protocol that we don't speak.
    firmware: u64,
}

pub static MODELS: [Model; 2] = [
    Model {
        architecture: "gfx90a",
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
    },
    Model {
        architecture: "gfx942",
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
    },
];

pub const FIRST_RENDER_MINOR: u32 = 128;
/// The driver's id for GPU 0. The others follow it.
pub const FIRST_GPU_ID: u32 = 40001;

const PCIE: u64 = 2;
const XGMI: u64 = 11;
const SYSTEM_HEAP: u64 = 0;
const PUBLIC_VIDEO_HEAP: u64 = 1;
/// Doorbells of type 2, which take a packet's index, and firmware that reports queue errors.
const CAPABILITY: u64 = 2 << 12 | 1 << 29;

/// Every file, as its path below the `topology` folder and its text.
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
        add("properties", lines(&node_properties(gpu, nodes)));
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
            add(&format!("io_links/{number}/properties"), link(node, peer));
        }
    }
    files
}

fn node_properties(gpu: Option<(u64, &Model)>, nodes: u64) -> Vec<(&'static str, u64)> {
    let of_gpu = |value| gpu.map_or(0, |_| value);
    let of_model = |value: fn(&Model) -> u64| gpu.map_or(0, |(_, model)| value(model));
    let number = gpu.map_or(0, |(number, _)| number);
    let of_cpu = |value| if gpu.is_none() { value } else { 0 };
    let mut properties = vec![
        (
            "cpu_cores_count",
            of_cpu(system_value(libc::_SC_NPROCESSORS_ONLN)),
        ),
        ("simd_count", of_model(|model| model.compute_units * 4)),
        ("mem_banks_count", 1),
        ("caches_count", of_gpu(2)),
        ("io_links_count", nodes - 1),
        ("p2p_links_count", 0),
        ("cpu_core_id_base", 0),
        ("simd_id_base", of_gpu(first_simd(number))),
        ("max_waves_per_simd", of_gpu(8)),
        ("lds_size_in_kb", of_gpu(64)),
        ("gds_size_in_kb", 0),
        ("num_gws", of_gpu(64)),
        ("wave_front_size", of_gpu(64)),
        ("array_count", of_model(|model| model.shader_arrays)),
        ("simd_arrays_per_engine", of_gpu(1)),
        ("cu_per_simd_array", of_model(|model| model.units_per_array)),
        ("simd_per_cu", of_gpu(4)),
        ("max_slots_scratch_cu", of_gpu(32)),
        ("gfx_target_version", of_model(|model| model.target_version)),
        ("vendor_id", of_gpu(0x1002)),
        ("device_id", of_model(|model| model.device_id)),
        ("location_id", of_gpu((0x10 + number) << 8)),
        ("domain", 0),
        (
            "drm_render_minor",
            of_gpu(u64::from(FIRST_RENDER_MINOR) + number),
        ),
        ("hive_id", of_gpu(if nodes > 2 { 0x7667_7075 } else { 0 })),
        ("num_sdma_engines", of_gpu(2)),
        ("num_sdma_xgmi_engines", of_gpu(3)),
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
            ("unique_id", 0x7667_7075_0000_0001 + number),
            ("num_xcc", model.chiplets),
        ]);
    }
    properties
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
        ("mem_clk_max", 1600),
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

fn link(from: u64, to: u64) -> String {
    let (kind, weight, megabytes_per_second) = match from == 0 || to == 0 {
        true => (PCIE, 20, 32_000),
        false => (XGMI, 15, 50_000),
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

fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: sysconf takes any number.
    unsafe { libc::sysconf(name) }.max(1) as u64
}
