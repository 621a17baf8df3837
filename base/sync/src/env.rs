//! Settings from the environment, all of which a privileged process ignores.

use std::ffi::{CStr, CString};
use std::time::Duration;

/// Whether the process runs setuid or otherwise under secure execution.
pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

fn read<T>(name: &CStr, parse: impl FnOnce(&CStr) -> Option<T>) -> Option<T> {
    if is_privileged() {
        return None;
    }
    // SAFETY: the name is a C string.
    let value = unsafe { libc::getenv(name.as_ptr()) };
    // SAFETY: `getenv` gives NULL or a C string, and the borrow ends with this call.
    (!value.is_null()).then(|| parse(unsafe { CStr::from_ptr(value) }))?
}

pub fn var(name: &CStr) -> Option<CString> {
    read(name, |value| Some(value.to_owned()))
}

pub fn number(name: &CStr) -> Option<u64> {
    read(name, |value| value.to_str().ok()?.trim().parse().ok())
}

/// A switch, spelled as a number or as yes, true, on and their opposites.
pub fn flag(name: &CStr) -> Option<bool> {
    read(name, |value| {
        let text = value.to_str().ok()?.trim();
        let is_one_of = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        if is_one_of(["y", "yes", "t", "true", "on"]) {
            Some(true)
        } else if is_one_of(["n", "no", "f", "false", "off"]) {
            Some(false)
        } else {
            text.parse::<i64>().ok().map(|number| number != 0)
        }
    })
}

/// How long one of the program's threads waits for a tool or the GPU before it carries on.
pub fn wait_limit() -> Duration {
    Duration::from_millis(number(c"ROCSCOPE_WAIT_LIMIT_MS").unwrap_or(30_000))
}
