//! The `ROCPROFILER_REGISTER_*` variables. They are read at each use, since programs set them late.

use rocscope_lean::text::{self, Path};
use rocscope_lean::{env, warning};

pub fn enabled() -> bool {
    env::flag(c"ROCPROFILER_REGISTER_ENABLED").unwrap_or(true)
}

pub fn secure() -> bool {
    env::flag(c"ROCPROFILER_REGISTER_SECURE").unwrap_or(false)
}

pub fn sdk_library() -> Option<&'static [u8]> {
    env::variable(c"ROCPROFILER_REGISTER_LIBRARY")
}

pub fn ask_for_sdk() -> bool {
    env::flag(c"ROCPROFILER_REGISTER_FORCE_LOAD").unwrap_or_else(|| {
        sdk_library().is_some()
            || env::variable(c"ROCP_TOOL_LIBRARIES").is_some()
            || is_attachable()
    })
}

pub fn is_attachable() -> bool {
    env::flag(c"ROCP_TOOL_ATTACH") == Some(true)
}

fn log_level_is(levels: &[&str]) -> bool {
    env::variable(c"ROCPROFILER_REGISTER_LOG_LEVEL")
        .is_some_and(|level| text::is_one_of(level, levels))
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
    let file = env::variable(c"ROCPROFILER_REGISTER_LOG_DIR").map(|directory| {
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
            warning::write_line(file, parts);
            // SAFETY: opened above.
            unsafe { libc::close(file) };
        }
        _ => warning::warn(parts),
    }
}
