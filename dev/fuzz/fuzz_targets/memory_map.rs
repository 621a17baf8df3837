//! The kernel's list of a process's mappings.
#![no_main]

#[path = "../../../profiler/unwind/src/module.rs"]
mod module;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&address, text)) = data.split_first() else {
        return;
    };
    let found = module::path_in_maps(text, address.into());
    assert!(found.is_none_or(|path| !path.contains(&b'\n')));

    // Any name comes back as it is, and the kernel escapes its line breaks.
    let mut name = [b"/", text].concat();
    name.retain(|&byte| byte != b'\n');
    let maps = [b"0-100 r-xp 00000000 08:01 17     ", &name[..], b"\n"].concat();
    assert_eq!(module::path_in_maps(&maps, address.into()), Some(&name[..]));
});
