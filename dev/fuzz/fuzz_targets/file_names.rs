//! The keys in `-d` and `-o`, with texts from a recording that nobody has vouched for.
#![no_main]

#[path = "../../../profiler/cli/src/output/names.rs"]
mod names;
#[path = "../../../profiler/cli/src/run_id.rs"]
mod run_id;
#[path = "../../../profiler/cli/src/sys.rs"]
mod sys;

use std::os::unix::ffi::OsStrExt;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut texts = data.split(|&byte| byte == b'\n').map(<[u8]>::to_vec);
    let mut next = || texts.next().unwrap_or_default();
    let template = names::expand_launch_keys(&String::from_utf8_lossy(&next()));
    let process = names::Identity {
        hostname: next(),
        job: next(),
        command: texts
            .map(|text| String::from_utf8_lossy(&text).into())
            .collect(),
        ..Default::default()
    };
    let path = names::expand(&template, &process);
    let path = path.as_os_str().as_bytes();
    assert!(path.starts_with(names::fixed_folder(&template).as_bytes()));
    // The recording's texts add no folder.
    let folders = |text: &[u8]| text.iter().filter(|&&byte| byte == b'/').count();
    assert_eq!(folders(path), folders(template.as_bytes()));
});
