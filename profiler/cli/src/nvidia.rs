//! The command's share in tracing NVIDIA's GPUs: two variables name `librocscope-cuda`.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::say;

pub const LIBRARY: &str = "rocscope/librocscope-cuda.so";

/// Each variable, with what is traced through it. It names one library, and is no list.
pub const VARIABLES: [(&str, &str); 2] = [
    ("NVTX_INJECTION64_PATH", "NVTX"),
    ("CUDA_INJECTION64_PATH", "CUDA"),
];

/// The library of another tool, if `variable` names one.
pub fn other_tool(variable: &str, ours: &Path) -> Option<OsString> {
    let is_other =
        |value: &OsString| !value.is_empty() && Path::new(value).file_name() != ours.file_name();
    env::var_os(variable).filter(is_other)
}

pub fn inject(command: &mut Command, ours: &Path) {
    for (variable, subject) in VARIABLES {
        match other_tool(variable, ours) {
            Some(tool) => say!(
                "{subject} is not traced: {variable} already names {}",
                tool.display()
            ),
            None => _ = command.env(variable, ours),
        }
    }
}
