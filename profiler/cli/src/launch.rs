//! Starts a program on rocscope's libraries.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, ensure};
use rocscope_abi::interpose::TOOLS_VARIABLE;
use rocscope_sampling::CONSENT_VARIABLE;
use rocscope_session::SESSION_VARIABLE;

use crate::options::Settings;
use crate::{masked, nvidia, pytorch, say, sys};

const RECORDER: &str = "rocscope/librocscope-recorder.so";
pub const VIRTUAL_GPU: &str = "rocscope/librocscope-vgpu.so";
/// Stands in front of the functions of runtimes that offer no table.
pub const INTERPOSER: &str = "rocscope/librocscope-interpose.so";
pub const SDK: &str = "librocprofiler-sdk.so.1";
pub const REGISTER: &str = "librocprofiler-register.so.0";
pub const ROCTRACER: &str = "libroctracer64.so.4";
/// The versioned one comes first: it serves unversioned references too, and the reverse would take
/// the program's markers away from a roctracer tool.
pub const ROCTX: [&str; 2] = ["libroctx64.so.4", "librocprofiler-sdk-roctx.so.1"];

/// The folder of the libraries that were installed with this command.
pub fn own_libraries() -> Result<PathBuf> {
    let folder =
        env::current_exe()?.with_file_name(option_env!("ROCSCOPE_LIBDIR").unwrap_or("../lib"));
    folder
        .canonicalize()
        .with_context(|| format!("rocscope's libraries are not in {}", folder.display()))
}

pub struct Launcher {
    command: Command,
    libraries: PathBuf,
    /// What goes before and after the `LD_PRELOAD` that we inherited.
    first: Vec<OsString>,
    last: Vec<OsString>,
}

fn join(lists: impl IntoIterator<Item = OsString>) -> OsString {
    lists
        .into_iter()
        .filter(|list| !list.is_empty())
        .collect::<Vec<_>>()
        .join(OsStr::new(":"))
}

fn inherited(name: impl AsRef<OsStr>) -> OsString {
    env::var_os(name).unwrap_or_default()
}

impl Launcher {
    /// The program as it is, but on the virtual GPU if that was asked for.
    pub fn new(settings: &Settings, program: &[OsString]) -> Result<Self> {
        let (name, arguments) = program
            .split_first()
            .context("no program to run: rocscope [OPTIONS] -- PROGRAM [ARGUMENTS]")?;
        let mut command = Command::new(name);
        command.args(arguments);
        let libraries = match settings
            .rocm_root
            .as_ref()
            .map(|root| Path::new(&root.0).join("lib"))
        {
            Some(folder) if folder.join(RECORDER).exists() => folder.canonicalize()?,
            other => {
                other.inspect(|folder| {
                    say!(
                        "--rocm-root is ignored: rocscope is not installed in {}",
                        folder.display()
                    )
                });
                own_libraries()?
            }
        };
        let first = settings
            .preload
            .iter()
            .map(|library| OsString::from(&library.0))
            .collect();
        let mut launcher = Self {
            command,
            libraries,
            first,
            last: Vec::new(),
        };
        if settings.virtual_gpu.is_on() {
            launcher.preload(VIRTUAL_GPU)?;
        }
        Ok(launcher)
    }

    /// Loaded first, our libraries also stand in for any others with their names that the program links.
    pub fn on_our_libraries(mut self, settings: &Settings) -> Result<Self> {
        let markers = ROCTX
            .into_iter()
            .filter(|_| !settings.suppress_marker_preload.is_on());
        self.preload(SDK)?;
        // Distributions package the others one by one.
        for library in [REGISTER, ROCTRACER, INTERPOSER].into_iter().chain(markers) {
            if self.libraries.join(library).exists() {
                self.preload(library)?;
            }
        }
        // The system's own folder is searched anyway, and must not get ahead of the user's.
        if !self.libraries.join("libc.so.6").exists() {
            self.command.env(
                "LD_LIBRARY_PATH",
                join([self.libraries.clone().into(), inherited("LD_LIBRARY_PATH")]),
            );
        }
        Ok(self)
    }

    pub fn record_into(&mut self, session: &Path, settings: &Settings) -> Result<()> {
        let recorder = self.installed(RECORDER)?;
        // A child that was forked while another thread held the loader's lock could not load it later.
        self.preload(RECORDER)?;
        self.command
            .env(OsStr::from_bytes(SESSION_VARIABLE.to_bytes()), session);
        let tools = OsStr::from_bytes(TOOLS_VARIABLE.to_bytes());
        self.command
            .env(tools, join([inherited(tools), recorder.clone().into()]));
        let cuda = self.installed(nvidia::LIBRARY)?;
        nvidia::inject(&mut self.command, &cuda);
        if settings.pytorch.is_on() {
            let hooks = pytorch::write_hooks(session)?;
            let folders = join([hooks.into(), inherited("PYTHONPATH")]);
            self.command.env("PYTHONPATH", folders);
        }
        if settings.samples() {
            self.command
                .env(OsStr::from_bytes(CONSENT_VARIABLE.to_bytes()), "1");
        }
        if settings.kokkos_trace.is_on() {
            self.command.env("KOKKOS_TOOLS_LIBS", recorder);
        }
        Ok(())
    }

    fn installed(&self, library: &str) -> Result<PathBuf> {
        let path = self.libraries.join(library);
        ensure!(path.exists(), "{} is not installed", path.display());
        ensure!(
            !path.as_os_str().as_bytes().contains(&b':'),
            "the loader cannot use {}, whose name has a colon",
            path.display()
        );
        Ok(path)
    }

    fn preload(&mut self, library: &str) -> Result<()> {
        let path = self.installed(library)?;
        let has_space = path.as_os_str().as_bytes().contains(&b' ');
        // LD_PRELOAD cannot hold a space, but LD_LIBRARY_PATH can.
        self.last.push(
            path.file_name()
                .filter(|_| has_space)
                .unwrap_or(path.as_os_str())
                .into(),
        );
        Ok(())
    }

    pub fn into_command(mut self) -> Command {
        if self
            .last
            .iter()
            .any(|library| Path::new(library).is_relative())
        {
            let folders = [
                self.libraries.join("rocscope").into(),
                self.libraries.into(),
                inherited("LD_LIBRARY_PATH"),
            ];
            self.command.env("LD_LIBRARY_PATH", join(folders));
        }
        let preload = join(
            self.first
                .into_iter()
                .chain([inherited("LD_PRELOAD")])
                .chain(self.last),
        );
        if !preload.is_empty() {
            self.command.env("LD_PRELOAD", preload);
        }
        self.command
    }
}

pub fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// The variables that we set, and the command line without its secrets.
pub fn describe(command: &Command) -> String {
    let variables = command
        .get_envs()
        .map(|(name, value)| format!("{}={:?}", name.display(), value.unwrap_or_default()));
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words = masked(words.map(OsStr::as_bytes)).into_iter();
    let words = words.map(|word| format!("{word:?}"));
    variables.chain(words).collect::<Vec<_>>().join(" ")
}

/// `rocscope exec`.
pub fn exec(settings: &Settings, program: &[OsString]) -> Result<ExitStatus> {
    let mut command = Launcher::new(settings, program)?
        .on_our_libraries(settings)?
        .into_command();
    sys::pass_on_inheritance(&mut command);
    Err(command.exec()).context(cannot_run(&command))
}
