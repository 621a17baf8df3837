//! Brings a tool into a process that was started ready for one. The SDK does the work.

use core::ffi::{CStr, c_char};

use rocscope_abi::register::*;
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_lean::text;

use crate::{registry, settings};

type Code = rocprofiler_register_error_code_t;
type Load = unsafe extern "C-unwind" fn(path: *const c_char) -> u32;
type Switch = unsafe extern "C-unwind" fn() -> u32;

const LOAD: &CStr = c"rocprofiler_load_attachment_tool";
/// Set while the tool starts, which tells it that it did not come with the program.
const MARKER: &CStr = c"ROCPROFILER_REGISTER_TOOL_ATTACHED";

/// # Safety
/// `environment` is null or as [`set_variables`] asks, and `tool` is null or a C string.
pub unsafe fn attach(environment: *const c_char, tool: *const c_char) -> Result<(), Code> {
    let sdk = ready_sdk()?;
    if tool.is_null() {
        return Err(ROCP_REG_INVALID_ARGUMENT);
    }
    // SAFETY: the caller's promise, and the SDK's ABI. `setenv` races with other threads' use of the
    // environment, as AMD's does.
    unsafe {
        let load = AtomicFn::<Load>::none().get_or_find(LOAD, || Some(sdk));
        let load = load.ok_or(ROCP_REG_NO_TOOLS)?;
        set_variables(environment);
        libc::setenv(MARKER.as_ptr(), c"1".as_ptr(), 1);
        let status = load(tool);
        libc::unsetenv(MARKER.as_ptr());
        check(status)?;
    }
    registry::replay_to_sdk(registry::Replay::Undelivered);
    switch(sdk, c"rocprofiler_attach")
}

pub fn detach() -> Result<(), Code> {
    switch(ready_sdk()?, c"rocprofiler_detach")
}

/// An SDK that came only now might have missed HSA's start, and so all of the GPU's work.
fn ready_sdk() -> Result<Library, Code> {
    let sdk = Library::defining(LOAD).filter(|_| settings::is_attachable());
    if sdk.is_none() {
        settings::warn(&[b"no tool can attach: start this process with ROCP_TOOL_ATTACH=1, and attach once it uses ROCm or roctx"]);
    }
    sdk.ok_or(ROCP_REG_ATTACHMENT_NOT_AVAILABLE)
}

fn switch(sdk: Library, name: &CStr) -> Result<(), Code> {
    // SAFETY: the SDK's ABI.
    unsafe {
        let function = AtomicFn::<Switch>::none().get_or_find(name, || Some(sdk));
        check(function.ok_or(ROCP_REG_NO_TOOLS)?())
    }
}

fn check(status: u32) -> Result<(), Code> {
    (status == 0)
        .then_some(())
        .ok_or(ROCP_REG_ROCPROFILER_ERROR)
}

/// # Safety
/// `list` is null, or a 32-bit count and then so many names and values, each a C string.
unsafe fn set_variables(list: *const c_char) {
    if list.is_null() {
        return;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let after = |text: *const c_char| text.add(text::from_c(text).map_or(0, <[u8]>::len) + 1);
        let mut name = list.add(size_of::<u32>());
        for _ in 0..list.cast::<u32>().read_unaligned() {
            let value = after(name);
            libc::setenv(name, value, 1);
            name = after(value);
        }
    }
}
