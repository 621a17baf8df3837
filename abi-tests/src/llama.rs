//! llama.cpp's benchmark, with a tiny model.

use std::path::{Path, PathBuf};

use crate::provision::applications::{Installation, LLAMA_AND_ROCBLAS};
use crate::provision::python;
use crate::{Run, or_panic, source};

pub struct Llama {
    pub installation: Installation,
    model: PathBuf,
}

impl Llama {
    /// Downloads gigabytes on first use, and writes the model into `folder`.
    pub fn new(folder: &Path) -> Self {
        let model = folder.join("tiny.gguf");
        let python =
            python::environment("application-gguf", &[source("applications/tiny_model.txt")]);
        Run::new(or_panic(python).join("bin/python"))
            .arg(source("applications/tiny_model.py"))
            .arg(&model)
            .succeed();
        Self {
            installation: LLAMA_AND_ROCBLAS.install(),
            model,
        }
    }

    /// Adds `llama-bench` to a command that starts programs. Its options may follow.
    pub fn bench(&self, launcher: Run) -> Run {
        let Installation { root, runtime } = &self.installation;
        launcher
            .arg(root.join("usr/bin/llama-bench"))
            .args(["-t", "1", "-m"])
            .arg(&self.model)
            .library_path(runtime.lib.join("llama"))
            // ggml looks for its backends in the working folder.
            .current_dir(runtime.lib.join("ggml/backends0"))
    }
}
