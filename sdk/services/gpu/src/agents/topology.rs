//! Turns the files of the driver's topology into agents. No input makes it fail.

use rocscope_abi::sdk::*;
use std::io;

/// Gives the contents of a path under the topology's `nodes` folder.
pub type Files<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// Not 0, which is the null id, and not small, so that nobody mistakes an id for a position.
const FIRST_ID: u64 = 0x100;
const MAX_NODES: u32 = 4096;

/// Lines of a name and a decimal number.
struct Properties(String);

impl Properties {
    fn read(files: Files, path: &str) -> io::Result<Self> {
        Ok(Self(String::from_utf8_lossy(&files(path)?).into_owned()))
    }

    /// 0 for a value that is missing, malformed or too large.
    fn get<T: TryFrom<u64> + Default>(&self, name: &str) -> T {
        let mut values = self.0.lines();
        let value = values.find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        let number = value.and_then(|value| value.trim().parse::<u64>().ok());
        number.and_then(|n| n.try_into().ok()).unwrap_or_default()
    }
}

/// Builds a structure whose listed fields come from the properties of the same names.
macro_rules! from_properties {
    ($properties:ident, $type:ident { $($same:ident)* } { $($field:ident: $value:expr,)* }) => {{
        let mut result = $type::default();
        $(result.$same = $properties.get(stringify!($same));)*
        $(result.$field = $value;)*
        result
    }};
}

/// Every node that this process may use, without its [`Parts`]. `has_render_node` is asked about
/// each GPU's minor number.
pub fn nodes(files: Files, has_render_node: impl Fn(u32) -> bool) -> Vec<rocprofiler_agent_v0_t> {
    let mut agents: Vec<rocprofiler_agent_v0_t> = Vec::new();
    for node_id in 0..MAX_NODES {
        let properties = match Properties::read(files, &format!("{node_id}/properties")) {
            Ok(properties) if !properties.0.is_empty() => properties,
            Err(error) if error.kind() == io::ErrorKind::NotFound => break,
            // A container is refused the GPUs that it wasn't given.
            _ => continue,
        };
        let mut agent = node(&properties);
        if agent.r#type == ROCPROFILER_AGENT_TYPE_GPU && !has_render_node(agent.drm_render_minor) {
            continue;
        }
        let gpu_id = text(files, &format!("{node_id}/gpu_id"));
        let alike = agents.iter().filter(|other| other.r#type == agent.r#type);
        agent.logical_node_type_id = alike.count() as i32;
        agent.logical_node_id = agents.len() as i32;
        agent.id.handle = FIRST_ID + agents.len() as u64;
        agent.node_id = node_id;
        agent.gpu_id = gpu_id.parse().unwrap_or(0);
        agents.push(agent);
    }
    agents
}

fn node(properties: &Properties) -> rocprofiler_agent_v0_t {
    let mut agent = from_properties!(properties, rocprofiler_agent_v0_t {
        cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base
        simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size
        array_count simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu
        gfx_target_version vendor_id device_id location_id domain drm_render_minor hive_id
        num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
        max_engine_clk_ccompute max_engine_clk_fcompute local_mem_size capability
    } {
        size: size_of::<rocprofiler_agent_v0_t>() as u64,
        num_xcc: properties.get::<u32>("num_xcc").max(1),
        // Both versions are the lowest bit-field of their word.
        fw_version: properties.get::<u32>("fw_version") & 0x3ff,
        sdma_fw_version: properties.get::<u32>("sdma_fw_version") & 0x3ff,
    });
    let ratio = |whole: u32, part| whole.checked_div(part).unwrap_or(0);
    let compute_units = ratio(agent.simd_count, agent.simd_per_cu);
    agent.max_waves_per_cu = agent.simd_per_cu.saturating_mul(agent.max_waves_per_simd);
    agent.num_shader_banks = ratio(agent.array_count, agent.simd_arrays_per_engine);
    agent.cu_per_engine = ratio(compute_units, agent.num_shader_banks);

    if agent.cpu_cores_count > 0 {
        agent.r#type = ROCPROFILER_AGENT_TYPE_CPU;
        agent.cu_count = agent.cpu_cores_count;
    } else if agent.simd_count > 0 {
        agent.r#type = ROCPROFILER_AGENT_TYPE_GPU;
        agent.cu_count = compute_units;
        let unique_id = properties.get::<u64>("unique_id");
        agent.uuid.bytes = u128::from(unique_id).to_le_bytes();
        // The driver doesn't list these limits: they are ROCr's, and the same for every GPU.
        agent.workgroup_max_size = 1024;
        agent.workgroup_max_dim = rocprofiler_dim3_t {
            x: 1024,
            y: 1024,
            z: 1024,
        };
        agent.grid_max_size = u32::MAX;
        agent.grid_max_dim = rocprofiler_dim3_t {
            x: i32::MAX as u32,
            y: 65535,
            z: 65535,
        };
    }
    agent
}

/// What an agent points to.
pub struct Parts {
    pub model_name: String,
    pub mem_banks: Vec<rocprofiler_agent_mem_bank_t>,
    pub caches: Vec<rocprofiler_agent_cache_t>,
    pub io_links: Vec<rocprofiler_agent_io_link_t>,
}

/// A list ends early where a file is missing.
pub fn parts(agent: &rocprofiler_agent_v0_t, files: Files) -> Parts {
    let node = agent.node_id;
    let folder = |name: &'static str, count| {
        (0..count).map_while(move |index| {
            Properties::read(files, &format!("{node}/{name}/{index}/properties")).ok()
        })
    };
    let bank = |bank: Properties| {
        from_properties!(bank, rocprofiler_agent_mem_bank_t {
            heap_type flags width mem_clk_max size_in_bytes
        } {})
    };
    let cache = |cache: Properties| {
        from_properties!(cache, rocprofiler_agent_cache_t {
            processor_id_low size level cache_line_size cache_lines_per_tag association latency
        } { r#type: cache.get("type"), })
    };
    let link = |link: Properties| {
        from_properties!(link, rocprofiler_agent_io_link_t {
            version_major version_minor node_from node_to weight min_latency max_latency
            min_bandwidth max_bandwidth recommended_transfer_size flags
        } { r#type: link.get("type"), })
    };
    Parts {
        model_name: text(files, &format!("{node}/name")),
        mem_banks: folder("mem_banks", agent.mem_banks_count)
            .map(bank)
            .collect(),
        caches: folder("caches", agent.caches_count).map(cache).collect(),
        io_links: folder("io_links", agent.io_links_count).map(link).collect(),
    }
}

fn text(files: Files, path: &str) -> String {
    String::from_utf8_lossy(&files(path).unwrap_or_default())
        .trim()
        .to_owned()
}

/// 90010 is "gfx90a".
pub fn architecture(version: u32) -> String {
    format!(
        "gfx{}{}{:x}",
        version / 10000 % 100,
        version / 100 % 100,
        version % 100
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    type Folder = BTreeMap<&'static str, Vec<u8>>;

    /// A CPU, a GPU that the container may not use, and one that it may.
    fn machine() -> Folder {
        let gpu = "simd_count 416\nsimd_per_cu 4\narray_count 8\nsimd_arrays_per_engine 1\n\
                   gfx_target_version 90010\nmax_waves_per_simd 8\nunique_id 18446744073709551615\n\
                   caches_count 2\nmem_banks_count 1\nfw_version 1102\nvendor_id 70000\n";
        let files = [
            ("0/properties", "cpu_cores_count 64\nsimd_count 0\n"),
            ("1/properties", "refused"),
            ("2/properties", gpu),
            ("2/gpu_id", "53001\n"),
            ("2/name", "aldebaran\n"),
            ("2/caches/0/properties", "level 1\nsize 16\ntype 9\n"),
            ("2/mem_banks/0/properties", "size_in_bytes 68702699520\n"),
        ];
        files.map(|(path, text)| (path, text.into())).into()
    }

    fn parse(folder: &Folder) -> Vec<(rocprofiler_agent_v0_t, Parts)> {
        let files = |path: &str| match folder.get(path) {
            Some(text) if text == b"refused" => Err(io::ErrorKind::PermissionDenied.into()),
            text => text.cloned().ok_or(io::ErrorKind::NotFound.into()),
        };
        let with_parts = |agent| (agent, parts(&agent, &files));
        nodes(&files, |minor| minor != 129)
            .into_iter()
            .map(with_parts)
            .collect()
    }

    #[test]
    fn a_refused_gpu_leaves_no_gap_in_the_ids() {
        let [(cpu, _), (gpu, parts)] = &parse(&machine())[..] else {
            panic!("two agents");
        };
        assert_eq!((cpu.r#type, cpu.cu_count), (ROCPROFILER_AGENT_TYPE_CPU, 64));
        assert_eq!(gpu.id.handle, cpu.id.handle + 1);
        assert_eq!(
            (gpu.node_id, gpu.logical_node_id, gpu.logical_node_type_id),
            (2, 1, 0)
        );
        assert_eq!(
            (gpu.cu_count, gpu.cu_per_engine, gpu.max_waves_per_cu),
            (104, 13, 32)
        );
        assert_eq!((gpu.gpu_id, gpu.fw_version, gpu.vendor_id), (53001, 78, 0));
        assert_eq!(u128::from_le_bytes(gpu.uuid.bytes), u64::MAX.into());
        assert_eq!(architecture(gpu.gfx_target_version), "gfx90a");
        assert_eq!(parts.model_name, "aldebaran");
        assert_eq!((parts.caches.len(), parts.caches[0].r#type), (1, 9));
        assert_eq!(parts.mem_banks[0].size_in_bytes, 68702699520);
    }

    #[test]
    fn a_gpu_without_its_render_node_is_left_out() {
        let mut folder = machine();
        folder.insert(
            "1/properties",
            b"simd_count 4\ndrm_render_minor 129\n".into(),
        );
        let agents = parse(&folder);
        let numbers = agents
            .iter()
            .map(|(it, _)| (it.node_id, it.logical_node_id));
        assert_eq!(numbers.collect::<Vec<_>>(), [(0, 0), (2, 1)]);
    }

    #[test]
    fn a_machine_without_the_driver_has_no_agents() {
        assert!(parse(&Folder::new()).is_empty());
    }

    #[test]
    fn damaged_files_still_give_consistent_agents() {
        let pieces: [&[u8]; 8] = [
            b"0",
            b"4294967295",
            b"99999999999999999999",
            b"-1",
            b" ",
            b"\n",
            b"\xff\0",
            b"",
        ];
        let mut seed = 0x5eed_u64;
        let mut random = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        for _ in 0..3000 {
            let mut folder = machine();
            for text in folder.values_mut() {
                for _ in 0..random(6) {
                    let start = random(text.len() + 1);
                    let end = text.len().min(start + random(8));
                    text.splice(start..end, pieces[random(pieces.len())].iter().copied());
                }
            }
            for (position, (agent, parts)) in parse(&folder).iter().enumerate() {
                assert_eq!(agent.id.handle, FIRST_ID + position as u64);
                assert!(agent.logical_node_type_id <= agent.logical_node_id && agent.num_xcc > 0);
                assert!(parts.caches.len() <= agent.caches_count.min(1) as usize);
            }
        }
    }
}
