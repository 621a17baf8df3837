//! `rocscope doctor`: which libraries a program would load, and whether they can be traced.
//!
//! It asks the dynamic loader and reads files. Nothing of the program runs.

use std::env;
use std::ffi::OsString;
use std::fmt::Write;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, stdout};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use crate::executable::{Obstacle, locate, why_untraceable};
use crate::launch::{self, INTERPOSER, REGISTER, ROCTRACER, ROCTX, SDK};
use crate::nvidia::NVIDIA_DEVICE;
use crate::{nvidia, print_to, status};

/// How a runtime offers itself where it was built without rocprofiler-register.
struct OlderHook {
    /// A text that the library holds if it has the hook.
    sign: &'static str,
    route: &'static str,
}

const RUNTIMES: [(&str, &str, Option<OlderHook>); 5] = [
    (
        "HIP",
        "libamdhip64.so",
        Some(OlderHook {
            sign: "hipRegisterTracerCallback",
            route: "its tracer callback",
        }),
    ),
    (
        "HSA",
        "libhsa-runtime64.so",
        Some(OlderHook {
            sign: "HSA_AMD_TOOL_PRIORITY",
            route: "its OnLoad hook",
        }),
    ),
    ("RCCL", "librccl.so", None),
    ("rocDecode", "librocdecode.so", None),
    ("rocJPEG", "librocjpeg.so", None),
];

/// What a program that links none of them, such as Python, may load later.
const LOADED_LATER: [&str; 5] = [
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so.5",
    "libamdhip64.so",
    "libhsa-runtime64.so.1",
];

/// A library by the name that was asked for, and where the loader found it.
struct Library {
    name: String,
    path: Option<PathBuf>,
}

#[derive(Default)]
struct Report {
    text: String,
    problems: usize,
}

impl Report {
    fn line(&mut self, topic: &str, text: impl std::fmt::Display) {
        writeln!(self.text, "{topic:<11}{text}").ok();
    }

    fn problem(&mut self, text: impl std::fmt::Display) {
        self.problems += 1;
        self.line("", format_args!("PROBLEM: {text}"));
    }
}

pub fn examine(program: &[OsString]) -> Result<ExitStatus> {
    let mut report = Report::default();
    let own = launch::own_libraries()?;
    report.line(
        "rocscope",
        format_args!(
            "{}, with its libraries in {}",
            env!("CARGO_PKG_VERSION"),
            own.display()
        ),
    );
    let mut libraries = match program.first() {
        Some(name) => examine_program(&mut report, &locate(Path::new(name))?)?,
        None => Vec::new(),
    };
    let links_cuda = examine_cuda(&mut report, &libraries, &own)?;
    let links_rocm = libraries.iter().any(|library| {
        RUNTIMES
            .iter()
            .any(|(_, stem, _)| library.name.starts_with(stem))
    });
    if !links_rocm && !links_cuda {
        if !program.is_empty() {
            report.line("", "links no ROCm runtime; to see what a Python package bundles, name its library instead");
        }
        let mut probe = Command::new(env::current_exe()?);
        probe
            .env("LD_TRACE_LOADED_OBJECTS", "1")
            .env("LD_PRELOAD", LOADED_LATER.join(":"));
        libraries.extend(listed(&mut probe)?);
    }
    if links_rocm || !links_cuda {
        examine_runtimes(&mut report, &libraries, &own);
    }
    examine_profiling_libraries(&mut report, &libraries, &own);
    match File::options().read(true).write(true).open("/dev/kfd") {
        Ok(_) => report.line("GPU", "/dev/kfd can be opened"),
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            report.line("GPU", "/dev/kfd");
            report.problem("you may not open it: join the group that owns it, usually `render`");
        }
        Err(_) if Path::new(NVIDIA_DEVICE).exists() => {
            report.line("GPU", format_args!("NVIDIA's, at {NVIDIA_DEVICE}"))
        }
        Err(_) if links_cuda => {
            report.line("GPU", format_args!("none, as there is no {NVIDIA_DEVICE}"))
        }
        Err(_) => report.line(
            "GPU",
            "none, as there is no /dev/kfd; --virtual-gpu runs a program without one",
        ),
    }
    print_to(stdout(), &report.text);
    Ok(status(report.problems == 0))
}

fn examine_program(report: &mut Report, path: &Path) -> Result<Vec<Library>> {
    report.line("Program", path.display());
    let mut first_line = Vec::new();
    BufReader::new(File::open(path)?.take(256)).read_until(b'\n', &mut first_line)?;
    if let Some(interpreter) = first_line.strip_prefix(b"#!") {
        report.line(
            "",
            format_args!(
                "is a script for {}",
                String::from_utf8_lossy(interpreter).trim()
            ),
        );
        return Ok(Vec::new());
    }
    let libraries = listed(Command::new("ldd").arg("--").arg(path)).context("cannot run ldd")?;
    // A shared library names no loader either, but has libraries of its own.
    match why_untraceable(path) {
        Some(Obstacle::Static) if !libraries.is_empty() => {}
        Some(obstacle) => report.problem(obstacle.explain()),
        None if libraries.is_empty() => report
            .problem("it is not a dynamically linked program, so no library can be added to it"),
        None => {}
    }
    let ours = [SDK, REGISTER, ROCTRACER, ROCTX[0], ROCTX[1]];
    for missing in libraries
        .iter()
        .filter(|library| library.path.is_none() && !ours.contains(&library.name.as_str()))
    {
        report.problem(format_args!(
            "{} is not found: add its folder to LD_LIBRARY_PATH",
            missing.name
        ));
    }
    Ok(libraries)
}

/// Where the loader finds the library whose name begins with `stem`, if the program links one.
pub fn linked_library(program: &[OsString], stem: &str) -> Option<PathBuf> {
    let path = locate(Path::new(program.first()?)).ok()?;
    let mut libraries = listed(Command::new("ldd").arg("--").arg(path))
        .ok()?
        .into_iter();
    libraries.find(|it| it.name.starts_with(stem))?.path
}

/// Reads the loader's lines, such as `libc.so.6 => /lib/libc.so.6 (0x7f00)`.
fn listed(command: &mut Command) -> Result<Vec<Library>> {
    let output = command.env("LC_ALL", "C").output()?;
    let library = |line: &str| {
        let line = line
            .trim()
            .rsplit_once(" (0x")
            .map_or(line.trim(), |(start, _)| start);
        let (name, path) = line
            .split_once(" => ")
            .or(line.starts_with('/').then_some((line, line)))?;
        Some(Library {
            name: name.rsplit('/').next()?.to_owned(),
            path: (path != "not found").then(|| path.into()),
        })
    };
    Ok(String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(library)
        .collect())
}

fn mentions(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}

/// Returns whether the program links CUDA. Says nothing if neither it nor the machine has any.
fn examine_cuda(report: &mut Report, libraries: &[Library], own: &Path) -> Result<bool> {
    let find = |libraries: &[Library], stem: &str| {
        (libraries
            .iter()
            .filter(|library| library.name.starts_with(stem)))
        .find_map(|library| library.path.clone())
    };
    let cuda = find(libraries, "libcudart.so").or_else(|| find(libraries, "libcuda.so"));
    if cuda.is_none() && !Path::new(NVIDIA_DEVICE).exists() {
        return Ok(false);
    }
    let ours = own.join(nvidia::LIBRARY);
    report.line(
        "CUDA",
        cuda.as_deref()
            .unwrap_or(Path::new(NVIDIA_DEVICE))
            .display(),
    );
    report.line(
        "",
        format_args!("traced through NVTX and CUPTI, by {}", ours.display()),
    );
    for (variable, subject) in nvidia::VARIABLES {
        if let Some(tool) = nvidia::other_tool(variable, &ours) {
            report.problem(format_args!(
                "{variable} gives {subject} to {}: unset it",
                tool.display()
            ));
        }
    }
    let mut probe = Command::new(env::current_exe()?);
    let places = rocscope_session::cupti_places(cuda.as_deref());
    probe
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .env("LD_PRELOAD", env::join_paths(places)?);
    let found = listed(&mut probe)?;
    match find(libraries, "libcupti").or_else(|| find(&found, "libcupti")) {
        Some(path) => report.line("CUPTI", path.display()),
        None if cuda.is_none() => {
            report.line("CUPTI", "not found, unless the program's wheels bring it")
        }
        None => {
            report.line("CUPTI", "not found");
            report
                .problem("only NVTX can be traced: add the folder of libcupti to LD_LIBRARY_PATH");
        }
    }
    Ok(cuda.is_some())
}

fn examine_runtimes(report: &mut Report, libraries: &[Library], own: &Path) {
    for (title, stem, hook) in &RUNTIMES {
        let Some(path) = libraries
            .iter()
            .filter(|library| library.name.starts_with(stem))
            .find_map(|library| library.path.as_ref())
        else {
            hook.as_ref().inspect(|_| report.line(title, "not found"));
            continue;
        };
        report.line(title, path.display());
        if mentions(path, "rocprofiler_register_library_api_table") {
            report.line("", "traced through rocprofiler-register");
        } else if let Some(hook) = hook.as_ref().filter(|hook| mentions(path, hook.sign)) {
            report.line(
                "",
                format_args!(
                    "built without rocprofiler-register; traced through {}",
                    hook.route
                ),
            );
            report.line("", "other tools reach it only under `rocscope exec`");
        } else if *title == "RCCL" && own.join(INTERPOSER).exists() {
            report.line("", "built without rocprofiler-register; traced through its symbols, unless the program uses dlsym");
        } else {
            report.problem("it offers no way to trace it: use a build with rocprofiler-register, from ROCm 6.2 on");
        }
    }
    if rocscope_sync::env::flag(c"ROCPROFILER_REGISTER_ENABLED") == Some(false) {
        report.problem("ROCPROFILER_REGISTER_ENABLED switches tracing off: unset it");
    }
}

fn examine_profiling_libraries(report: &mut Report, libraries: &[Library], own: &Path) {
    let kinds = [
        ("SDK", SDK),
        ("register", REGISTER),
        ("roctracer", ROCTRACER),
        ("roctx", ROCTX[0]),
        ("roctx", ROCTX[1]),
    ];
    for (title, soname) in kinds {
        let stem = soname.split_inclusive(".so").next().unwrap_or(soname);
        // Wheels give the libraries that they bundle names such as libroctx64-1a2b3c4d.so.4.
        let is_renamed = |name: &str| {
            let hash = name
                .strip_prefix(stem.trim_end_matches(".so"))
                .and_then(|rest| rest.strip_prefix('-')?.split_once('.'));
            hash.is_some_and(|(hash, _)| hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
        };
        let ours = own.join(soname).canonicalize().ok();
        for Library { name, path } in libraries
            .iter()
            .filter(|library| library.name.starts_with(stem) || is_renamed(&library.name))
        {
            let place = path.as_ref().map_or_else(
                || format!("{name}, not found"),
                |path| path.display().to_string(),
            );
            report.line(title, place);
            if ours.is_some() && path.as_ref().and_then(|path| path.canonicalize().ok()) == ours {
                report.line("", "is rocscope's");
            } else if name == soname && ours.is_some() {
                report.line(
                    "",
                    "rocscope's takes its place under `rocscope` and `rocscope exec`",
                );
            } else {
                report.problem(format_args!(
                    "rocscope's cannot take its place: replace it with a link to {}",
                    own.join(soname).display()
                ));
            }
        }
    }
}
