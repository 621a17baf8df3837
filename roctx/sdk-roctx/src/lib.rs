//! `librocprofiler-sdk-roctx`.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

use core::ffi::{c_char, c_int, c_void};

use rocscope_abi::register::{
    rocprofiler_register_import_func_t, rocprofiler_register_library_indentifier_t,
};
use rocscope_abi::roctx::{hsa_agent_s, ihipStream_t, roctx_thread_id_t};
use rocscope_roctx_core::Registration;

/// 1.0.0, as the SDK.
const VERSION: u32 = 10000;

rocscope_roctx_core::export_marks_and_ranges!(identity);

rocscope_roctx_core::export_markers! {
    identity;
    CORE.roctxGetThreadId_fn => fn roctxGetThreadId(id: *mut roctx_thread_id_t) -> c_int;
    CONTROL.roctxProfilerPause_fn => fn roctxProfilerPause(id: roctx_thread_id_t) -> c_int;
    CONTROL.roctxProfilerResume_fn => fn roctxProfilerResume(id: roctx_thread_id_t) -> c_int;
    NAME.roctxNameOsThread_fn => fn roctxNameOsThread(name: *const c_char) -> c_int;
    NAME.roctxNameHsaAgent_fn => fn roctxNameHsaAgent(name: *const c_char, agent: *const hsa_agent_s) -> c_int;
    NAME.roctxNameHipDevice_fn => fn roctxNameHipDevice(name: *const c_char, device: c_int) -> c_int;
    NAME.roctxNameHipStream_fn => fn roctxNameHipStream(name: *const c_char, stream: *const ihipStream_t) -> c_int;
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_register_import_roctx() -> u32 {
    VERSION
}

fn identity() -> Registration {
    unsafe extern "C-unwind" {
        fn rocprofiler_register_library_api_table(
            name: *const c_char,
            import: rocprofiler_register_import_func_t,
            version: u32,
            tables: *mut *mut c_void,
            count: u64,
            id: *mut rocprofiler_register_library_indentifier_t,
        ) -> u32;
    }
    // Not the export, whose name another copy of this library may have taken.
    extern "C-unwind" fn import() -> u32 {
        VERSION
    }
    Registration {
        register: Some(rocprofiler_register_library_api_table),
        import,
    }
}
