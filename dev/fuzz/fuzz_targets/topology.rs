//! The driver's topology files, and the agents made from them.
#![no_main]

#[path = "../../../sdk/services/gpu/src/agents/topology.rs"]
mod topology;

use std::cell::RefCell;
use std::io::ErrorKind;

// Files are separated by a NUL, and are handed out in the order in which they are asked for.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let files = RefCell::new(data.split(|&byte| byte == 0));
    let read = |_: &str| match files.borrow_mut().next() {
        Some(b"!") => Err(ErrorKind::PermissionDenied.into()),
        Some(file) => Ok(file.to_vec()),
        None => Err(ErrorKind::NotFound.into()),
    };
    let agents = topology::nodes(&read, |minor| minor % 3 != 0);
    assert!(agents.is_sorted_by(|a, b| a.id.handle < b.id.handle && a.node_id < b.node_id));
    for agent in &agents {
        let parts = topology::parts(agent, &read);
        assert!(parts.caches.len() <= agent.caches_count as usize);
        assert!(topology::architecture(agent.gfx_target_version).starts_with("gfx"));
    }
});
