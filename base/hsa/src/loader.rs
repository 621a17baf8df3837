//! What ROCr's loader knows about executables, their code objects and their kernels.

use crate::HsaRuntime;
use crate::runtime::{ask, collect, list};
use rocscope_abi::hsa::*;
use std::ffi::{CStr, CString, c_void};

pub enum ObjectStorage {
    File { descriptor: i32 },
    Memory { base: u64, size: u64 },
}

/// A code object on one agent.
pub struct LoadedObject {
    pub agent: hsa_agent_t,
    pub uri: CString,
    pub storage: ObjectStorage,
    pub load_base: u64,
    pub load_size: u64,
    pub load_delta: i64,
    /// In the order of their addresses.
    pub kernels: Vec<LoadedKernel>,
}

pub struct LoadedKernel {
    pub name: CString,
    pub object: u64,
    pub kernarg_segment_size: u32,
    pub kernarg_segment_alignment: u32,
    pub group_segment_size: u32,
    pub private_segment_size: u32,
    pub descriptor: Option<amd_kernel_descriptor_t>,
}

pub struct Loader<'a> {
    runtime: &'a HsaRuntime,
    table: hsa_ven_amd_loader_1_03_pfn_t,
}

/// A string that the runtime gives as a length, then as bytes that may lack their terminator.
fn text(length: u32, fill: impl FnOnce(*mut c_void) -> hsa_status_t) -> Option<CString> {
    let mut bytes = vec![0_u8; length as usize + 1];
    (fill(bytes.as_mut_ptr().cast()) == HSA_STATUS_SUCCESS)
        .then(|| CStr::from_bytes_until_nul(&bytes).ok().map(CStr::to_owned))?
}

impl<'a> Loader<'a> {
    pub fn new(runtime: &'a HsaRuntime) -> Option<Self> {
        let get_table = runtime.call.hsa_system_get_major_extension_table;
        let size = size_of::<hsa_ven_amd_loader_1_03_pfn_t>();
        // SAFETY: the runtime writes at most `size` bytes.
        let table = ask(|table| unsafe { get_table(HSA_EXTENSION_AMD_LOADER, 1, size, table) })?;
        Some(Self { runtime, table })
    }

    pub fn frozen_executables(&self) -> Vec<hsa_executable_t> {
        let Some(iterate) = self.table.iterate_executables else {
            return Vec::new();
        };
        let get_info = self.runtime.call.hsa_executable_get_info;
        // SAFETY: `collect` gets the list's data.
        let mut all = list(|data| unsafe { iterate(collect::<hsa_executable_t>, data) });
        all.retain(|&executable| {
            // SAFETY: the state is a 32-bit enumeration.
            ask(|state| unsafe { get_info(executable, HSA_EXECUTABLE_INFO_STATE, state) })
                == Some(HSA_EXECUTABLE_STATE_FROZEN)
        });
        all
    }

    /// # Safety
    /// `executable` is live and frozen.
    pub unsafe fn code_objects(&self, executable: hsa_executable_t) -> Vec<LoadedObject> {
        unsafe extern "C-unwind" fn visit(
            _: hsa_executable_t,
            object: hsa_loaded_code_object_t,
            data: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: the data is a list of these.
            unsafe { collect(object, data) }
        }

        let Some(iterate) = self.table.executable_iterate_loaded_code_objects else {
            return Vec::new();
        };
        // SAFETY: the executable is live, and `visit` gets the list's data.
        let objects = list(|data| unsafe { iterate(executable, visit, data) });
        let describe = |object| self.code_object(executable, object);
        objects.into_iter().filter_map(describe).collect()
    }

    fn code_object(
        &self,
        executable: hsa_executable_t,
        object: hsa_loaded_code_object_t,
    ) -> Option<LoadedObject> {
        let get_info = self.table.loaded_code_object_get_info?;
        // SAFETY: the object is live, and each field below has its attribute's type.
        let info = |attribute| move |value| unsafe { get_info(object, attribute, value) };
        let storage = match ask(info(
            HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE,
        ))? {
            HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_FILE => ObjectStorage::File {
                descriptor: ask(info(
                    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_FILE,
                ))?,
            },
            HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY => ObjectStorage::Memory {
                base: ask(info(
                    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE,
                ))?,
                size: ask(info(
                    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE,
                ))?,
            },
            _ => return None,
        };
        let uri_length = ask(info(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH))?;
        let mut object = LoadedObject {
            agent: ask(info(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT))?,
            uri: text(
                uri_length,
                info(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI),
            )?,
            storage,
            load_base: ask(info(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE))?,
            load_size: ask(info(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE))?,
            load_delta: ask(info(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA))?,
            kernels: Vec::new(),
        };
        object.kernels = self.kernels(executable, &object);
        Some(object)
    }

    fn kernels(&self, executable: hsa_executable_t, object: &LoadedObject) -> Vec<LoadedKernel> {
        unsafe extern "C-unwind" fn visit(
            _: hsa_executable_t,
            _: hsa_agent_t,
            symbol: hsa_executable_symbol_t,
            data: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: the data is a list of these.
            unsafe { collect(symbol, data) }
        }

        let iterate = self.runtime.call.hsa_executable_iterate_agent_symbols;
        // SAFETY: the executable is live, and `visit` gets the list's data.
        let symbols = list(|data| unsafe { iterate(executable, object.agent, visit, data) });
        // Device memory may be out of the host's reach, so the loader keeps a copy of the image.
        let host_base = self.table.query_host_address.and_then(|query| {
            // SAFETY: the result is an address.
            ask(|address| unsafe { query(object.load_base, address.cast()) })
        });
        let describe = |symbol| self.kernel(symbol, object, host_base);
        let mut kernels: Vec<_> = symbols.into_iter().filter_map(describe).collect();
        kernels.sort_unstable_by_key(|kernel| kernel.object);
        kernels
    }

    /// `None` for another kind of symbol, or a kernel of another of the executable's objects.
    fn kernel(
        &self,
        symbol: hsa_executable_symbol_t,
        within: &LoadedObject,
        host_base: Option<u64>,
    ) -> Option<LoadedKernel> {
        let get_info = self.runtime.call.hsa_executable_symbol_get_info;
        // SAFETY: the symbol is live, and each field below has its attribute's type.
        let info = |attribute| move |value| unsafe { get_info(symbol, attribute, value) };
        if ask(info(HSA_EXECUTABLE_SYMBOL_INFO_TYPE)) != Some(HSA_SYMBOL_KIND_KERNEL) {
            return None;
        }
        let object: u64 = ask(info(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT))?;
        let offset = object.checked_sub(within.load_base)?;
        if offset + size_of::<amd_kernel_descriptor_t>() as u64 > within.load_size {
            return None;
        }
        let name_length = ask(info(HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH))?;
        Some(LoadedKernel {
            name: text(name_length, info(HSA_EXECUTABLE_SYMBOL_INFO_NAME))?,
            object,
            kernarg_segment_size: ask(info(
                HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE,
            ))?,
            kernarg_segment_alignment: ask(info(
                HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT,
            ))?,
            group_segment_size: ask(info(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE))?,
            private_segment_size: ask(info(
                HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
            ))?,
            // SAFETY: the descriptor lies within the host's copy of the image.
            descriptor: host_base.map(|base| unsafe {
                ((base + offset) as *const amd_kernel_descriptor_t).read_unaligned()
            }),
        })
    }
}
