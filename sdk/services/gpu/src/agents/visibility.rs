//! Which runtimes will use a GPU, going by the variables that hide devices from them.

use super::{Agent, is_gpu};
use rocscope_abi::sdk::rocprofiler_agent_runtime_visiblity_t as Visibility;
use rocscope_sync::env;

const HIP_AND_ITS_USERS: u32 = Visibility::HIP | Visibility::RCCL | Visibility::ROCDECODE;

pub fn of(agent: &Agent) -> Visibility {
    if !is_gpu(agent) {
        return Visibility {
            bits: Visibility::HSA | HIP_AND_ITS_USERS,
        };
    }
    let list = |name| Some(env::var(name)?.to_string_lossy().into_owned());
    // An empty list hides every GPU from ROCr, but none from HIP.
    let for_hip = [
        c"HIP_VISIBLE_DEVICES",
        c"CUDA_VISIBLE_DEVICES",
        c"GPU_DEVICE_ORDINAL",
    ]
    .into_iter()
    .find_map(|name| list(name).filter(|list| !list.is_empty()));
    let uuid = u128::from_le_bytes(agent.uuid.bytes);
    let ordinal = agent.logical_node_type_id as usize;
    let in_hsa = place(list(c"ROCR_VISIBLE_DEVICES").as_deref(), ordinal, uuid);
    let in_hip = in_hsa.and_then(|ordinal| place(for_hip.as_deref(), ordinal, uuid));
    Visibility {
        bits: in_hsa.map_or(0, |_| Visibility::HSA) | in_hip.map_or(0, |_| HIP_AND_ITS_USERS),
    }
}

/// The number that a list of ordinals and UUIDs gives a GPU. The list ends at a malformed item.
fn place(list: Option<&str>, ordinal: usize, uuid: u128) -> Option<usize> {
    let Some(list) = list else {
        return Some(ordinal);
    };
    let is_this_gpu = |item: &str| match item.to_ascii_lowercase().strip_prefix("gpu-") {
        Some("") => None,
        Some(start) => Some(format!("{uuid:016x}").starts_with(start)),
        None => Some(item.parse::<usize>().ok()? == ordinal),
    };
    let mut items = list.split(',').map(str::trim).map_while(is_this_gpu);
    items.position(|found| found)
}

#[cfg(test)]
mod tests {
    use super::place;

    #[test]
    fn a_list_renumbers_and_hides() {
        let uuid = 0x00ab_cdef_0000_0001;
        assert_eq!(place(None, 2, uuid), Some(2));
        assert_eq!(place(Some("3, 2"), 2, uuid), Some(1));
        assert_eq!(place(Some("0,GPU-00ABCD"), 2, uuid), Some(1));
        for hiding in ["", "0,1", "-1,2", "GPU-,2", "GPU-abcdef"] {
            assert_eq!(place(Some(hiding), 2, uuid), None, "{hiding}");
        }
    }
}
