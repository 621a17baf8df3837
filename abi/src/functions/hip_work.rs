//! What HIP's functions give a GPU to do, told from their names and arguments so that the functions
//! of a new release are covered too.

use super::Function;

/// In the place of a `hipError_t` that HIP did not tell its tracer. No release uses the value.
pub const RESULT_UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HipWork {
    /// One kernel, one for each of several devices, or a graph.
    Launch,
    Copy,
    Fill,
}

/// The work of the functions whose names begin so. The first match counts.
const PREFIXES: [(&str, Option<HipWork>); 11] = [
    ("hipLaunchHostFunc", None),
    ("hipLaunch", Some(HipWork::Launch)),
    ("hipExtLaunch", Some(HipWork::Launch)),
    ("hipDrvLaunch", Some(HipWork::Launch)),
    ("hipModuleLaunch", Some(HipWork::Launch)),
    ("hipExtModuleLaunch", Some(HipWork::Launch)),
    ("hipHccModuleLaunch", Some(HipWork::Launch)),
    ("hipGraphLaunch", Some(HipWork::Launch)),
    ("hipMemcpy", Some(HipWork::Copy)),
    ("hipDrvMemcpy", Some(HipWork::Copy)),
    ("hipMemset", Some(HipWork::Fill)),
];

pub const fn work(function: &Function) -> Option<HipWork> {
    let mut index = 0;
    while index < PREFIXES.len() {
        let (prefix, work) = PREFIXES[index];
        if starts_with(function.name().to_bytes(), prefix.as_bytes()) {
            return work;
        }
        index += 1;
    }
    None
}

/// Whether the function's default stream is the thread's own. `-fgpu-default-stream=per-thread`
/// makes a program call these.
pub const fn defaults_to_thread_stream(function: &Function) -> bool {
    matches!(function.name().to_bytes(), [.., b'_', b's', b'p', b't'])
}

const fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    match (text, prefix) {
        (_, []) => true,
        ([first, text @ ..], [wanted, prefix @ ..]) => {
            *first == *wanted && starts_with(text, prefix)
        }
        ([], _) => false,
    }
}
