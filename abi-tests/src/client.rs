//! Compiles clients, and again only when a source, a header or a flag has changed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::provision::apt;
use crate::{
    hip_major, host, or_panic, prefix, repository, rocm_headers, runtimes, source, target,
};

/// A program or shared library made from `.c`, `.cpp` and `.hip` files, with warnings as errors.
///
/// Sources are relative to `abi-tests/tests/`, which is also on the include path.
#[derive(Clone, Debug, Hash)]
#[must_use]
pub struct Client {
    name: String,
    sources: Vec<PathBuf>,
    /// Found before any other headers.
    include: PathBuf,
    lib: PathBuf,
    uses_rocm_headers: bool,
    compile_flags: Vec<OsString>,
    link_flags: Vec<OsString>,
}

impl Client {
    /// An executable named after `file`. One with a `.hip` source is linked to HIP.
    pub fn program(file: impl AsRef<Path>) -> Self {
        let stem = file.as_ref().file_stem().expect("a file name");
        let client = Self {
            name: stem.to_string_lossy().into_owned(),
            sources: Vec::new(),
            include: prefix().join("include"),
            lib: prefix().join("lib"),
            uses_rocm_headers: false,
            compile_flags: Vec::new(),
            link_flags: Vec::new(),
        };
        client.source(file)
    }

    /// A shared library, such as a tool: `tool.c` gives `libtool.so`.
    pub fn library(file: impl AsRef<Path>) -> Self {
        let client = Self::program(file).link_flag("-shared");
        Self {
            name: format!("lib{}.so", client.name),
            ..client
        }
    }

    pub fn source(mut self, file: impl AsRef<Path>) -> Self {
        self.sources.push(source(&file));
        if language(file.as_ref()) == "hip" {
            self.link_rocm("amdhip64")
        } else {
            self
        }
    }

    /// Sets the file name of the result.
    pub fn name(self, name: &str) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Links `libNAME.so` from the prefix or the system, even if none of its symbols is used.
    pub fn link(self, name: &str) -> Self {
        self.link_flag(format!("-l{name}"))
    }

    /// Links one of the runtime's libraries (`amdhip64`, `hsa-runtime64`), with their headers.
    pub fn link_rocm(self, name: &str) -> Self {
        let library = runtimes()[0].lib.join(format!("lib{name}.so"));
        self.rocm_headers()
            .link_flag(library)
            .link_flag("-Wl,--allow-shlib-undefined")
    }

    /// Makes `<hip/...>` and `<hsa/...>` available. Without this, no ROCm is in sight.
    pub fn rocm_headers(self) -> Self {
        Self {
            uses_rocm_headers: true,
            ..self
        }
    }

    /// Compiles and links against another prefix than the one under test.
    pub fn against(self, prefix: &Path) -> Self {
        Self {
            include: prefix.join("include"),
            lib: prefix.join("lib"),
            ..self
        }
    }

    /// Adds a compiler flag, which overrides the defaults (`-O1`, C11 and C++17 with extensions).
    pub fn flag(mut self, flag: impl AsRef<OsStr>) -> Self {
        self.compile_flags.push(flag.as_ref().into());
        self
    }

    pub fn link_flag(mut self, flag: impl AsRef<OsStr>) -> Self {
        self.link_flags.push(flag.as_ref().into());
        self
    }

    /// Returns the path of the result. Tests may call this at the same time.
    #[track_caller]
    pub fn build(&self) -> PathBuf {
        or_panic(self.try_build())
    }

    pub fn try_build(&self) -> Result<PathBuf> {
        let compilers: Vec<_> = self
            .sources
            .iter()
            .map(|file| self.compiler(file))
            .collect::<Result<_>>()?;
        let key = hash((self, format!("{compilers:?}")));
        let folder = target()
            .join("clients")
            .join(format!("{}-{key:016x}", self.name));
        let (result, manifest) = (folder.join(&self.name), folder.join("inputs.txt"));
        let _lock = host::lock(&folder)?;
        let recorded = fs::read_to_string(&manifest).unwrap_or_default();
        let recorded_files = recorded
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.1));
        if result.exists() && !recorded.is_empty() && recorded == fingerprints(recorded_files) {
            return Ok(result);
        }

        host::clear(&folder)?;
        let is_plain_c = self.sources.iter().all(|file| language(file) == "c");
        let mut linker = Command::new(if is_plain_c { "gcc" } else { "g++" });
        let mut inputs = String::new();
        for (index, mut compiler) in compilers.into_iter().enumerate() {
            let object = folder.join(format!("{index}.o"));
            host::output(compiler.args(["-MMD", "-MT", "inputs", "-o"]).arg(&object))?;
            let rule = fs::read_to_string(object.with_extension("d"))?;
            inputs += &fingerprints(prerequisites(&rule));
            linker.arg(object);
        }
        linker
            .arg("-L")
            .arg(&self.lib)
            .args(["-Xlinker", "-rpath-link", "-Xlinker"]);
        linker
            .arg(&self.lib)
            .arg("-Wl,--no-as-needed")
            .args(&self.link_flags);
        host::output(
            linker
                .args(["-Wl,--as-needed", "-pthread", "-ldl", "-lm", "-o"])
                .arg(&result),
        )?;
        fs::write(manifest, inputs)?;
        Ok(result)
    }

    fn compiler(&self, file: &Path) -> Result<Command> {
        let (mut command, standard) = match language(file) {
            "c" => (Command::new("gcc"), "-std=gnu11"),
            "hip" => (hip_compiler()?, "-std=gnu++17"),
            _ => (Command::new("g++"), "-std=gnu++17"),
        };
        command.args([
            standard, "-O1", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Werror",
        ]);
        command
            .arg("-I")
            .arg(&self.include)
            .arg("-I")
            .arg(source(""));
        if self.uses_rocm_headers {
            command
                .args(["-D__HIP_PLATFORM_AMD__=1", "-isystem"])
                .arg(rocm_headers());
        }
        command.args(&self.compile_flags).arg("-c").arg(file);
        Ok(command)
    }
}

fn language(file: &Path) -> &str {
    file.extension().and_then(OsStr::to_str).unwrap_or_default()
}

fn hip_compiler() -> Result<Command> {
    let rocm = rocm_headers()
        .parent()
        .expect("headers are inside a prefix");
    let bundled = rocm.join("llvm/bin/clang++");
    let mut command = if bundled.exists() {
        Command::new(bundled)
    } else {
        apt::install(&["clang-19", "clang-tools-19", "lld-19", "llvm-19"])?;
        let mut command = Command::new("clang++-19");
        command.arg("-B/usr/lib/llvm-19/bin");
        command.arg(format!("--hip-version={}.0.0", hip_major()));
        command
    };
    command.args(["-x", "hip", "--offload-arch=gfx90a"]);
    command.args((!runtimes()[0].is_virtual).then_some("--offload-arch=native"));
    command.arg(format!("--rocm-path={}", rocm.display()));
    command
        .args(["-nogpulib", "-include"])
        .arg(repository().join("abi-tests/src/work_items.h"));
    Ok(command)
}

/// The files in a make rule, where a backslash escapes a space or continues the line.
fn prerequisites(rule: &str) -> Vec<String> {
    let rule = rule.replace("\\\n", " ").replace("\\ ", "\0");
    rule.split_whitespace()
        .skip(1)
        .map(|file| file.replace('\0', " "))
        .collect()
}

fn fingerprints(files: impl IntoIterator<Item: AsRef<str>>) -> String {
    let line = |file: &str| format!("{:016x} {file}\n", hash(fs::read(file).ok()));
    files.into_iter().map(|file| line(file.as_ref())).collect()
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
