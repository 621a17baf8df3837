//! Before its first trace, aqlprofile asks ROCr for a table of its own functions, which it never uses, and
//! aborts without one. ROCr looks for those under a name that distributions ship only for developers.

use rocscope_abi::bridge::HookOrder;
use rocscope_abi::hsa::{HSA_STATUS_SUCCESS, hsa_status_t, slots};
use rocscope_gpu::HsaSession;
use rocscope_hsa::SlotHook;
use std::cell::Cell;
use std::ffi::c_void;

const AQLPROFILE: u16 = 0x202;

static GET_TABLE: SlotHook<slots::hsa_system_get_major_extension_table> =
    SlotHook::new(slots::hsa_system_get_major_extension_table);

thread_local! {
    static IS_IN_AQLPROFILE: Cell<bool> = const { Cell::new(false) };
}

/// Runs a call of aqlprofile's, during which that request succeeds without reaching ROCr.
pub fn without_asking_rocr<T>(session: &HsaSession, call: impl FnOnce() -> T) -> T {
    GET_TABLE.install(&session.tables, HookOrder::SdkWork, get_table);
    IS_IN_AQLPROFILE.set(true);
    let result = call();
    IS_IN_AQLPROFILE.set(false);
    result
}

unsafe extern "C-unwind" fn get_table(
    extension: u16,
    version: u16,
    size: usize,
    table: *mut c_void,
) -> hsa_status_t {
    if extension == AQLPROFILE && IS_IN_AQLPROFILE.get() {
        return HSA_STATUS_SUCCESS;
    }
    // SAFETY: the arguments are the caller's.
    unsafe { GET_TABLE.next()(extension, version, size, table) }
}
