//! Settings from the environment, all of which a privileged process ignores.

use rocscope_lean::env::raw;
use std::ffi::{CStr, CString};

pub use rocscope_lean::env::{flag, number, parse_switch, switch_word, wait_limit};

/// Whether the process runs setuid or otherwise under secure execution.
pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn var(name: &CStr) -> Option<CString> {
    raw(name).map(CStr::to_owned)
}
