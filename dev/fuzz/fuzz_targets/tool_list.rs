//! `ROCP_TOOL_LIBRARIES`, up to the path that the loader would get.
#![no_main]

#[path = "../../../sdk-core/src/tool/list.rs"]
mod list;

use rocscope_lean::text::{Path, split_path};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for entry in list::entries(data) {
        let entry = entry.as_bytes();
        assert!(!entry.is_empty() && !entry.contains(&b':'));
        let path = Path::of(&[entry]);
        // SAFETY: that a path ends in a NUL is what the sanitiser checks here.
        assert_eq!(
            unsafe { std::ffi::CStr::from_ptr(path.as_ptr()) }.to_bytes(),
            path.bytes()
        );
        assert!(entry.starts_with(path.bytes()));
        let (folder, name) = split_path(entry);
        assert_eq!([folder, name].concat(), entry);
    }
});
