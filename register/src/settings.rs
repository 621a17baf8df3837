//! The `ROCPROFILER_REGISTER_*` variables. They are read at each use, since programs set them late.

use core::ffi::CStr;

use rocscope_lean::text::{self, Path};

pub fn enabled() -> bool {
    switch(c"ROCPROFILER_REGISTER_ENABLED").unwrap_or(true)
}

pub fn secure() -> bool {
    switch(c"ROCPROFILER_REGISTER_SECURE").unwrap_or(false)
}

pub fn sdk_library() -> Option<&'static [u8]> {
    text::variable(c"ROCPROFILER_REGISTER_LIBRARY")
}

pub fn ask_for_sdk() -> bool {
    switch(c"ROCPROFILER_REGISTER_FORCE_LOAD").unwrap_or_else(|| {
        sdk_library().is_some()
            || text::variable(c"ROCP_TOOL_LIBRARIES").is_some()
            || switch(c"ROCP_TOOL_ATTACH") == Some(true)
    })
}

fn switch(name: &CStr) -> Option<bool> {
    let value = text::variable(name)?;
    let off = value.iter().all(|digit| *digit == b'0')
        || is_one_of(value, &["off", "false", "no", "n", "f"]);
    Some(!off)
}

fn is_one_of(value: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

fn log_level_is(levels: &[&str]) -> bool {
    text::variable(c"ROCPROFILER_REGISTER_LOG_LEVEL").is_some_and(|level| is_one_of(level, levels))
}

pub fn inform(parts: &[&[u8]]) {
    if log_level_is(&["info", "trace", "3", "4"]) {
        log(parts);
    }
}

pub fn warn(parts: &[&[u8]]) {
    if !log_level_is(&["error", "fatal", "1", "0"]) {
        log(parts);
    }
}

fn log(parts: &[&[u8]]) {
    let file = text::variable(c"ROCPROFILER_REGISTER_LOG_DIR").map(|directory| {
        let process = text::decimal(std::process::id().into());
        let path = Path::of(&[
            directory,
            b"/rocprofiler-register.",
            process.bytes(),
            b".log",
        ]);
        let flags =
            libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND | libc::O_CLOEXEC | libc::O_NOFOLLOW;
        // SAFETY: `path` is a C string.
        unsafe { libc::open(path.as_ptr(), flags, 0o666) }
    });
    match file {
        Some(file @ 0..) => {
            text::write_line(file, parts);
            // SAFETY: opened above.
            unsafe { libc::close(file) };
        }
        _ => text::write_line(libc::STDERR_FILENO, parts),
    }
}
