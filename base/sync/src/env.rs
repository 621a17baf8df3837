//! Settings from the environment, all of which a privileged process ignores.

use rocscope_lean::env::raw;
use std::ffi::{CStr, CString};
use std::time::Duration;

pub use rocscope_lean::env::{flag, parse_switch, switch_word};

/// Whether the process runs setuid or otherwise under secure execution.
pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn var(name: &CStr) -> Option<CString> {
    raw(name).map(CStr::to_owned)
}

pub fn number(name: &CStr) -> Option<u64> {
    raw(name)?.to_str().ok()?.trim().parse().ok()
}

/// How long one of the program's threads waits for a tool or the GPU before it carries on.
pub fn wait_limit() -> Duration {
    Duration::from_millis(number(c"ROCSCOPE_WAIT_LIMIT_MS").unwrap_or(30_000))
}
