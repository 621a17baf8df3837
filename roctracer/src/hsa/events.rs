//! HSA_EVT: allocations, access to them, blocking copies and code objects.

use std::ffi::c_void;
use std::slice;

use rocscope_abi::functions::{FunctionList, TableId, Target, hsa_amd_ext, hsa_core};
use rocscope_abi::hsa::*;
use rocscope_abi::roctracer::*;
use rocscope_hsa::loader::{Loader, ObjectStorage};

use super::tables::{original, runtime};
use crate::domain::ActivityDomain::HsaEvt;
use crate::subscriptions::CALLBACKS;

// Regions and pools number these two alike.
const INFO_SEGMENT: u32 = 0;
const INFO_GLOBAL_FLAGS: u32 = 1;
const HSA_AGENT_INFO_DEVICE: u32 = 17;
const HSA_DEVICE_TYPE_GPU: u32 = 1;
const HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS: u32 = 0;
const HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT: u32 = 1;

/// A function that gives rise to events.
#[derive(Clone, Copy)]
pub enum Source {
    RegionAllocate,
    PoolAllocate,
    PoolFree,
    AssignAgent,
    AllowAccess,
    Copy,
    Freeze,
    Destroy,
}

// The unsafe functions here take the program's arguments, one to a word.
impl Source {
    pub fn of(target: Target) -> Option<Self> {
        Some(match (target.table, u32::from(target.id)) {
            (TableId::HsaCore, hsa_core::hsa_memory_allocate) => Self::RegionAllocate,
            (TableId::HsaCore, hsa_core::hsa_memory_assign_agent) => Self::AssignAgent,
            (TableId::HsaCore, hsa_core::hsa_memory_copy) => Self::Copy,
            (TableId::HsaCore, hsa_core::hsa_executable_freeze) => Self::Freeze,
            (TableId::HsaCore, hsa_core::hsa_executable_destroy) => Self::Destroy,
            (TableId::HsaAmdExt, hsa_amd_ext::hsa_amd_memory_pool_allocate) => Self::PoolAllocate,
            (TableId::HsaAmdExt, hsa_amd_ext::hsa_amd_memory_pool_free) => Self::PoolFree,
            (TableId::HsaAmdExt, hsa_amd_ext::hsa_amd_agents_allow_access) => Self::AllowAccess,
            _ => return None,
        })
    }

    pub unsafe fn before(self, &[first, ..]: &[u64; 11]) {
        match self {
            Self::PoolFree => report(HSA_EVT_ID_ALLOCATE, || {
                Some(hsa_evt_data_t {
                    allocate: HsaAllocation {
                        ptr: first,
                        ..Default::default()
                    },
                })
            }),
            // SAFETY: the program's executable, which is not yet destroyed.
            Self::Destroy if first != 0 => unsafe { report_code_objects(first, true) },
            _ => {}
        }
    }

    pub unsafe fn after_success(self, &[first, second, third, fourth, ..]: &[u64; 11]) {
        // SAFETY: the runtime has accepted these arguments.
        unsafe {
            match self {
                Self::RegionAllocate => report_allocation(
                    *(third as *const u64),
                    second,
                    first,
                    &hsa_core::TABLE,
                    hsa_core::hsa_region_get_info,
                ),
                Self::PoolAllocate if second != 0 => {
                    let address = *(fourth as *const u64);
                    report_allocation(
                        address,
                        second,
                        first,
                        &hsa_amd_ext::TABLE,
                        hsa_amd_ext::hsa_amd_memory_pool_get_info,
                    );
                    report_default_access(address, first);
                }
                Self::AssignAgent => report_access(first, hsa_agent_t { handle: second }),
                Self::AllowAccess => {
                    let agents =
                        slice::from_raw_parts(second as *const hsa_agent_t, first as u32 as usize);
                    agents
                        .iter()
                        .for_each(|&agent| report_access(fourth, agent));
                }
                Self::Copy => report(HSA_EVT_ID_MEMCOPY, || {
                    Some(hsa_evt_data_t {
                        memcopy: HsaMemoryCopy {
                            dst: first,
                            src: second,
                            size: third,
                        },
                    })
                }),
                Self::Freeze => report_code_objects(first, false),
                _ => {}
            }
        }
    }
}

fn is_wanted(event: u32) -> bool {
    CALLBACKS.listener(HsaEvt, event).is_some()
}

fn report(event: u32, describe: impl FnOnce() -> Option<hsa_evt_data_t>) {
    if let Some(callback) = CALLBACKS.listener(HsaEvt, event)
        && let Some(data) = describe()
    {
        callback.call(HsaEvt, event, &data);
    }
}

/// A 32-bit attribute, from one of the functions that take a handle and an attribute.
fn info(list: &FunctionList, getter: u32, handle: u64, attribute: u32) -> Option<u32> {
    let mut value = 0u32;
    // SAFETY: the callers name such functions and attributes, with handles that the runtime accepted.
    let status = unsafe {
        original::<unsafe extern "C-unwind" fn(u64, u32, *mut c_void) -> hsa_status_t>(
            list, getter,
        )?(handle, attribute, (&raw mut value).cast())
    };
    (status == HSA_STATUS_SUCCESS).then_some(value)
}

fn report_allocation(ptr: u64, size: u64, region: u64, list: &FunctionList, getter: u32) {
    report(HSA_EVT_ID_ALLOCATE, || {
        let [segment, global_flag] = [INFO_SEGMENT, INFO_GLOBAL_FLAGS]
            .map(|attribute| info(list, getter, region, attribute).unwrap_or(0));
        Some(hsa_evt_data_t {
            allocate: HsaAllocation {
                ptr,
                size,
                segment,
                global_flag,
                is_code: 0,
            },
        })
    });
}

fn report_default_access(ptr: u64, pool: u64) {
    type GetInfo = unsafe extern "C-unwind" fn(hsa_agent_t, u64, u32, *mut u32) -> hsa_status_t;
    let agents = runtime()
        .filter(|_| is_wanted(HSA_EVT_ID_DEVICE))
        .map(|runtime| runtime.agents());
    for agent in agents.unwrap_or_default() {
        let mut access = 0;
        // SAFETY: the function's signature, and a 32-bit attribute.
        unsafe {
            let get_info = original::<GetInfo>(
                &hsa_amd_ext::TABLE,
                hsa_amd_ext::hsa_amd_agent_memory_pool_get_info,
            );
            get_info.map(|get_info| {
                get_info(
                    agent,
                    pool,
                    HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
                    &mut access,
                )
            });
        }
        if access == HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT {
            report_access(ptr, agent);
        }
    }
}

/// A GPU's id is its node. Other agents count from 0 within their type.
fn report_access(ptr: u64, agent: hsa_agent_t) {
    let type_of = |agent: &hsa_agent_t| {
        info(
            &hsa_core::TABLE,
            hsa_core::hsa_agent_get_info,
            agent.handle,
            HSA_AGENT_INFO_DEVICE,
        )
    };
    report(HSA_EVT_ID_DEVICE, || {
        let (runtime, type_) = (runtime()?, type_of(&agent)?);
        let id = match type_ {
            HSA_DEVICE_TYPE_GPU => runtime.node(agent)?,
            _ => runtime
                .agents()
                .iter()
                .filter(|other| type_of(other) == Some(type_))
                .position(|&other| other == agent)? as u32,
        };
        Some(hsa_evt_data_t {
            device: HsaDeviceAccess {
                type_,
                id,
                agent,
                ptr,
            },
        })
    });
}

/// # Safety
/// `executable` is live.
unsafe fn report_code_objects(executable: u64, unload: bool) {
    let Some(loader) = runtime()
        .filter(|_| is_wanted(HSA_EVT_ID_CODEOBJ))
        .and_then(Loader::new)
    else {
        return;
    };
    let executable = hsa_executable_t { handle: executable };
    // One that was never frozen was never reported.
    if unload && !loader.frozen_executables().contains(&executable) {
        return;
    }
    // SAFETY: the executable is live and frozen.
    for object in unsafe { loader.code_objects(executable) } {
        let (storage_type, storage_file, memory_base, memory_size) = match object.storage {
            ObjectStorage::File { descriptor } => (
                HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_FILE,
                descriptor,
                0,
                0,
            ),
            ObjectStorage::Memory { base, size } => (
                HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY,
                -1,
                base,
                size,
            ),
        };
        let codeobj = HsaCodeObject {
            storage_type,
            storage_file,
            memory_base,
            memory_size,
            load_base: object.load_base,
            load_size: object.load_size,
            load_delta: object.load_delta,
            uri_length: object.uri.count_bytes() as u32,
            uri: object.uri.as_ptr(),
            unload: unload.into(),
        };
        report(HSA_EVT_ID_CODEOBJ, || Some(hsa_evt_data_t { codeobj }));
    }
}
