//! The machine's CPUs and GPUs, as the kernel driver lists them.

mod products;
mod topology;
mod visibility;

use once_cell::race::OnceBox;
use rocscope_abi::sdk::*;
use std::ffi::{CString, c_char};
use std::{fs, io};

pub type Agent = rocprofiler_agent_v0_t;

const NODES: &str = "/sys/class/kfd/kfd/topology/nodes";

struct List(Vec<&'static Agent>);

// SAFETY: an agent's pointers lead to data that is never changed or freed.
unsafe impl Send for List {}
// SAFETY: as above.
unsafe impl Sync for List {}

impl List {
    fn new(agents: Vec<Agent>) -> Box<Self> {
        Box::new(Self(agents.leak().iter().collect()))
    }
}

fn read(path: &str) -> io::Result<Vec<u8>> {
    fs::read(format!("{NODES}/{path}"))
}

/// The runtime skips a GPU whose device a container lacks or is refused, and so must we.
fn has_render_node(minor: u32) -> bool {
    let device = fs::File::options()
        .read(true)
        .write(true)
        .open(format!("/dev/dri/renderD{minor}"));
    !device.is_err_and(|error| matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EPERM)))
}

/// The agents without their names, memory banks, caches and links. A large machine has thousands
/// of files for those, which only a tool that asks should pay for.
pub(crate) fn outlines() -> &'static [&'static Agent] {
    static OUTLINES: OnceBox<List> = OnceBox::new();
    &OUTLINES
        .get_or_init(|| List::new(topology::nodes(&read, has_render_node)))
        .0
}

/// Empty on a machine without the driver.
pub fn agents() -> &'static [&'static Agent] {
    static AGENTS: OnceBox<List> = OnceBox::new();
    let all = || List::new(outlines().iter().map(|outline| complete(outline)).collect());
    &AGENTS.get_or_init(all).0
}

/// By the id that the driver's events carry.
pub fn agent_by_gpu_id(gpu_id: u64) -> Option<&'static Agent> {
    find(|agent| gpu_id != 0 && agent.gpu_id == gpu_id)
}

/// By the number of its folder in the topology.
pub fn agent_by_node(node_id: u32) -> Option<&'static Agent> {
    find(|agent| agent.node_id == node_id)
}

fn find(wanted: impl Fn(&Agent) -> bool) -> Option<&'static Agent> {
    agents().iter().copied().find(|agent| wanted(agent))
}

pub(crate) fn is_gpu(agent: &Agent) -> bool {
    agent.r#type == ROCPROFILER_AGENT_TYPE_GPU
}

fn complete(outline: &Agent) -> Agent {
    fn keep<T>(items: Vec<T>) -> (*const T, u32) {
        match items.leak() {
            [] => (std::ptr::null(), 0),
            items => (items.as_ptr(), items.len() as u32),
        }
    }

    let mut agent = *outline;
    let parts = topology::parts(outline, &read);
    (agent.mem_banks, agent.mem_banks_count) = keep(parts.mem_banks);
    (agent.caches, agent.caches_count) = keep(parts.caches);
    (agent.io_links, agent.io_links_count) = keep(parts.io_links);
    agent.model_name = keep_text(&parts.model_name);

    let (product, name, vendor) = if is_gpu(outline) {
        let name = topology::architecture(outline.gfx_target_version);
        (products::gpu(outline.drm_render_minor), name, c"AMD")
    } else {
        let product = products::cpu(outline.cpu_core_id_base);
        let name = product.name.clone();
        (product, name, c"CPU")
    };
    agent.name = keep_text(&name);
    agent.vendor_name = vendor.as_ptr();
    agent.product_name = keep_text(&product.name);
    agent.family_id = product.family;
    agent.runtime_visibility = visibility::of(outline);
    agent
}

fn keep_text(text: &str) -> *const c_char {
    CString::new(text).unwrap_or_default().into_raw()
}
