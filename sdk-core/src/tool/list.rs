//! Lists of libraries in the environment.

use std::ffi::CString;

/// The entries of a list like `PATH`, without the empty ones.
pub fn entries(list: &[u8]) -> impl Iterator<Item = CString> {
    list.split(|&byte| byte == b':')
        .filter(|entry| !entry.is_empty())
        .filter_map(|entry| CString::new(entry).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_list_keeps_every_entry_but_the_empty_ones() {
        let split = |list: &[u8]| entries(list).collect::<Vec<_>>();
        assert_eq!(split(b"a:b"), [c"a", c"b"]);
        assert_eq!(split(b"::/x y/\xff.so:"), [c"/x y/\xff.so"]);
        assert!(split(b"").is_empty());
    }
}
