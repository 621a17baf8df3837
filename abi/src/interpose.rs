//! What `librocscope-interpose` offers to the SDK.

use core::cell::Cell;
use core::ffi::CStr;

/// The name of its [`PerThreadCall`].
pub const PER_THREAD_CALL: &CStr = c"rocscope_interpose_per_thread_call";

/// Gives the id of the `_spt` function of HIP that this thread is in, or 0.
pub type PerThreadCall = extern "C" fn() -> &'static Cell<u32>;
