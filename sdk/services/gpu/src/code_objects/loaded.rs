//! Where the code objects that have their ids are loaded now.

use rocscope_abi::sdk::*;
use rocscope_sync::Lock;
use std::collections::BTreeMap;

static LOADED: Lock<BTreeMap<u64, LoadedCode>> = Lock::new(BTreeMap::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoadedCode {
    pub id: u64,
    pub agent: rocprofiler_agent_id_t,
    /// Where address 0 of its file is.
    pub base: u64,
    pub size: u64,
}

impl LoadedCode {
    pub fn of(object: &rocprofiler_callback_tracing_code_object_load_data_t) -> Self {
        Self {
            id: object.code_object_id,
            agent: object.agent_id,
            base: object.load_delta as u64,
            size: object.load_size,
        }
    }
}

/// In the order of loading.
pub fn loaded_code(agent: rocprofiler_agent_id_t) -> Vec<LoadedCode> {
    let all = LOADED.lock();
    all.values()
        .copied()
        .filter(|it| it.agent == agent)
        .collect()
}

pub fn insert(code: LoadedCode) {
    LOADED.lock().insert(code.id, code);
}

pub fn remove(id: u64) {
    LOADED.lock().remove(&id);
}
