//! The command's share in tracing NVIDIA's GPUs: two variables name `librocscope-cuda`, and options
//! that need AMD's are refused early.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::launch::VIRTUAL_GPU;
use crate::options::Settings;
use crate::{executable, plan, say};

pub const NVIDIA_DEVICE: &str = "/dev/nvidiactl";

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

/// Where this cannot tell, a process refuses them itself when it starts CUDA.
pub fn refuse_amd_options(settings: &Settings, program: &[OsString]) -> Result<()> {
    let plan = plan::plan(settings)?;
    let mut refused = settings.options_that_trace(plan.amd_only_kinds());
    refused.extend(plan.amd_only_features());
    if refused.is_empty() || has_amd_gpu(settings) {
        return Ok(());
    }
    let cause = match program.first().map(Path::new) {
        Some(name) if links_only_cuda(name) => format!("{} uses CUDA", name.display()),
        _ if Path::new(NVIDIA_DEVICE).exists() => "this machine has only NVIDIA's".into(),
        _ => return Ok(()),
    };
    let verb = if refused.len() == 1 { "needs" } else { "need" };
    bail!("{} {verb} an AMD GPU, and {cause}", refused.join(", "))
}

fn has_amd_gpu(settings: &Settings) -> bool {
    let inherited = env::var("LD_PRELOAD").unwrap_or_default();
    let given = settings.preload.iter().map(|it| it.0.as_str());
    let mut preloaded = given.chain(inherited.split([':', ' ']));
    Path::new("/dev/kfd").exists()
        || settings.virtual_gpu.is_on()
        || preloaded.any(|it| Path::new(it).file_name() == Path::new(VIRTUAL_GPU).file_name())
}

fn links_only_cuda(program: &Path) -> bool {
    let path = executable::locate(program);
    let libraries = path
        .map(|path| executable::libraries(&path))
        .unwrap_or_default();
    let links = |stem| executable::has_library(&libraries, stem);
    (links("libcudart.so") || links("libcuda.so"))
        && !(links("libamdhip64.so") || links("libhsa-runtime64.so"))
}
