//! Settings from the environment, all of which a privileged process ignores.

use core::ffi::{CStr, c_char};
use core::time::Duration;

use crate::text;

/// A variable's value, which may be empty.
pub fn raw(name: &CStr) -> Option<&'static CStr> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: `name` is a C string, and glibc never frees the strings of the environment.
    unsafe {
        let value = secure_getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value))
    }
}

/// A variable that is set and not empty.
pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    raw(name)
        .map(CStr::to_bytes)
        .filter(|value| !value.is_empty())
}

pub fn number(name: &CStr) -> Option<u64> {
    raw(name)?.to_str().ok()?.trim_ascii().parse().ok()
}

/// How long one of the program's threads waits for a tool or the GPU before it carries on.
pub fn wait_limit() -> Duration {
    Duration::from_millis(number(c"ROCSCOPE_WAIT_LIMIT_MS").unwrap_or(30_000))
}

/// A variable that turns something on or off.
pub fn flag(name: &CStr) -> Option<bool> {
    parse_switch(variable(name)?)
}

/// As in AMD's libraries, whatever doesn't say off is on. `None` if there is no text.
pub fn parse_switch(value: &[u8]) -> Option<bool> {
    switch_word(value).or((!value.trim_ascii().is_empty()).then_some(true))
}

/// For a command, which can refuse: `None` unless the text is a number or a word for on or off.
pub fn switch_word(value: &[u8]) -> Option<bool> {
    let value = value.trim_ascii();
    if text::is_one_of(value, &["on", "true", "yes", "y", "t"]) {
        Some(true)
    } else if text::is_one_of(value, &["off", "false", "no", "n", "f"]) {
        Some(false)
    } else {
        let is_number = !value.is_empty() && value.iter().all(u8::is_ascii_digit);
        is_number.then(|| value.iter().any(|digit| *digit != b'0'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_is_on_unless_it_says_off() {
        for (values, expected) in [
            (
                &["0", "00", " 0\r\n", "OFF", "False", "no", "N", "f"][..],
                Some(false),
            ),
            (&["1", "10", "-1", "on", "Yes", "enabled"], Some(true)),
            (&["", " \t"], None),
        ] {
            for value in values {
                assert_eq!(parse_switch(value.as_bytes()), expected, "{value:?}");
            }
        }
        let words = ["Yes ", "2", "off", "enabled", ""].map(|word| switch_word(word.as_bytes()));
        assert_eq!(words, [Some(true), Some(true), Some(false), None, None]);
    }
}
