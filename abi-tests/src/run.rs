//! Describes one run of a client.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::{Output, Process, Runtime, Scratch, library, prefix, register_adapter, virtual_gpu};

/// A program with a clean environment, a time limit and an empty working folder.
///
/// It finds the libraries of the prefix under test through `LD_LIBRARY_PATH`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    program: OsString,
    arguments: Vec<OsString>,
    environment: BTreeMap<OsString, OsString>,
    folder: Option<PathBuf>,
    timeout: Duration,
}

impl Run {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let run = Self {
            program: program.as_ref().into(),
            arguments: Vec::new(),
            environment: BTreeMap::new(),
            folder: None,
            timeout: Duration::from_secs(120),
        };
        run.env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("LANG", "C.UTF-8")
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .library_path(prefix().join("lib"))
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().into());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment
            .insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.environment.remove(OsStr::new(name));
        self
    }

    /// Adds a folder to the end of `LD_LIBRARY_PATH`.
    pub fn library_path(self, folder: impl AsRef<OsStr>) -> Self {
        self.append("LD_LIBRARY_PATH", folder)
    }

    /// Adds a library to the end of `LD_PRELOAD`.
    pub fn preload(self, library: impl AsRef<OsStr>) -> Self {
        self.append("LD_PRELOAD", library)
    }

    /// Names an SDK tool in `ROCP_TOOL_LIBRARIES`, and loads nothing.
    pub fn named_tool(self, tool: impl AsRef<OsStr>) -> Self {
        self.append("ROCP_TOOL_LIBRARIES", tool)
    }

    /// Names an SDK tool and preloads the SDK, as runtimes built without register require.
    pub fn tool(self, tool: impl AsRef<OsStr>) -> Self {
        self.named_tool(tool)
            .preload(library("librocprofiler-sdk.so.1"))
    }

    /// Uses `runtime`'s HIP and ROCr, over the virtual GPU. Child processes inherit both.
    pub fn on(self, runtime: &Runtime) -> Self {
        let mut run = self.library_path(&runtime.lib);
        if runtime.has_register_adapter() {
            run = run.preload(register_adapter());
        }
        if runtime.is_virtual {
            run.preload(virtual_gpu())
        } else {
            run
        }
    }

    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.folder = Some(folder.as_ref().into());
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Starts the program, to talk to it or signal it.
    pub fn spawn(&self) -> Process {
        let scratch = Scratch::new();
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .current_dir(self.folder.as_deref().unwrap_or(&scratch));
        command
            .env_clear()
            .env("HOME", &scratch)
            .envs(&self.environment);
        Process::spawn(command, self.timeout, scratch)
    }

    /// Runs the program to its end, whatever its status.
    #[track_caller]
    pub fn output(&self) -> Output {
        self.spawn().wait()
    }

    /// Runs the program, which must exit with status 0.
    #[track_caller]
    pub fn succeed(&self) -> Output {
        let output = self.output();
        assert!(output.status.success(), "{output}");
        output
    }

    fn append(mut self, name: &str, item: impl AsRef<OsStr>) -> Self {
        let list = self.environment.entry(name.into()).or_default();
        if !list.is_empty() {
            list.push(":");
        }
        list.push(item);
        self
    }
}
