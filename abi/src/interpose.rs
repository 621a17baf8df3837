//! What `librocscope-interpose` offers to the SDK, and leaves for the command.

use core::cell::Cell;
use core::ffi::CStr;

/// The name of its [`PerThreadCall`].
pub const PER_THREAD_CALL: &CStr = c"rocscope_interpose_per_thread_call";

/// Gives the id of the `_spt` function of HIP that this thread is in, or 0.
pub type PerThreadCall = extern "C" fn() -> &'static Cell<u32>;

/// Names the session's folder to the traced program and its children.
pub const SESSION_VARIABLE: &CStr = c"ROCSCOPE_SESSION";
pub const TOOLS_VARIABLE: &CStr = c"ROCP_TOOL_LIBRARIES";

/// How the name begins of a link, in the session's folder, to a program that was started without
/// those variables.
pub const UNTRACED_CLEARED: &str = "cleared.";
/// The same for a setuid or setgid program that was started with them.
pub const UNTRACED_PRIVILEGED: &str = "privileged.";
