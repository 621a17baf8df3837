//! The programs and libraries that frames lie in.

#![forbid(unsafe_code)]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use rocscope_lean::objects::Object;

/// What lies between a program's call and the recorder, by how the libraries' names begin.
const RUNTIMES: [&[u8]; 8] = [
    b"librocscope-",
    b"librocprofiler-",
    b"libroctracer64",
    b"libamdhip64",
    b"libhsa-runtime64",
    b"libcuda.",
    b"libcudart",
    b"libcupti",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Program,
    Runtime,
    /// Python itself, and not a program that has it linked in.
    Interpreter,
}

/// Says which file a module was loaded from, and how to tell later that it is still the same.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModuleFile {
    pub path: Vec<u8>,
    pub build_id: Vec<u8>,
    /// Only without a build id, and unless the file has been replaced since it was loaded.
    pub size: u64,
    pub modified_ns: u64,
}

pub struct LoadedModule {
    pub file: ModuleFile,
    pub bias: usize,
    pub owner: Owner,
}

impl LoadedModule {
    /// `address` is anywhere in `object`.
    pub fn new(object: &Object, address: usize, has_python: bool) -> Self {
        let mut file = ModuleFile {
            path: object.path().into(),
            build_id: object.build_id().unwrap_or_default().into(),
            ..ModuleFile::default()
        };
        // The loader knows neither the program's path nor what became of a file.
        if (file.build_id.is_empty() || !file.path.starts_with(b"/"))
            && let Some(path) = mapped_file(address)
        {
            if file.build_id.is_empty()
                && let Ok(status) = fs::metadata(OsStr::from_bytes(&path))
            {
                file.size = status.len();
                file.modified_ns = (status.mtime() as u64)
                    .wrapping_mul(1_000_000_000)
                    .wrapping_add(status.mtime_nsec() as u64);
            }
            file.path = path.strip_suffix(b" (deleted)").unwrap_or(&path).into();
        }
        let name = file.path.rsplit(|&byte| byte == b'/').next();
        let name = name.unwrap_or_default();
        let owner = if RUNTIMES.iter().any(|start| name.starts_with(start)) {
            Owner::Runtime
        } else if has_python && (name.starts_with(b"python") || name.starts_with(b"libpython")) {
            Owner::Interpreter
        } else {
            Owner::Program
        };
        Self {
            file,
            bias: object.bias(),
            owner,
        }
    }
}

fn mapped_file(address: usize) -> Option<Vec<u8>> {
    path_in_maps(&fs::read("/proc/thread-self/maps").ok()?, address).map(Vec::from)
}

/// What the kernel's list of mappings names at `address`.
pub fn path_in_maps(maps: &[u8], address: usize) -> Option<&[u8]> {
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let (start, end) = str::from_utf8(fields.next()?).ok()?.split_once('-')?;
        let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).ok());
        (start?..end?).contains(&address).then_some(())?;
        Some(fields.nth(4)?.trim_ascii_start())
    })
}
