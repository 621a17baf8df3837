//! The driver's files and folders, served from memory so that nothing is left on a disk.
//!
//! An open file is a memfd that holds its text. An open folder is a memfd that holds its path, and
//! whose offset counts the entries that have been listed, so it needs no bookkeeping of ours to be
//! duplicated, rewound, inherited or closed.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::machine::Machine;
use crate::topology::FIRST_RENDER_MINOR;
use crate::{Errno, errno_of};

pub const ROOTS: [&str; 2] = ["/sys/devices/virtual/kfd", "/sys/class/kfd"];
const FOLDER_MARK: &str = "rocscope-vgpu folder ";

/// Spares programs that never list the topology a system call for each relative path.
static ANY_FOLDER_OPENED: AtomicBool = AtomicBool::new(false);

enum Node {
    File(String),
    Folder(Vec<libc::dirent64>),
}

/// Nodes by their path below a root: empty for the root itself, else with a leading slash.
pub struct Tree(BTreeMap<String, Node>);

impl Tree {
    pub fn new(topology: Vec<(String, String)>) -> Tree {
        let mut tree = Tree(BTreeMap::new());
        for (path, text) in topology {
            tree.insert(&format!("/kfd/topology/{path}"), Node::File(text));
        }
        tree
    }

    fn insert(&mut self, path: &str, node: Node) {
        let kind = if matches!(node, Node::File(_)) {
            libc::DT_REG
        } else {
            libc::DT_DIR
        };
        self.0.insert(path.to_owned(), node);
        let Some((parent, name)) = path.rsplit_once('/') else {
            return;
        };
        if !self.0.contains_key(parent) {
            let dots = [".", ".."].map(|name| entry(name, libc::DT_DIR));
            self.insert(parent, Node::Folder(dots.into()));
        }
        if let Some(Node::Folder(entries)) = self.0.get_mut(parent) {
            entries.push(entry(name, kind));
        }
    }
}

fn entry(name: &str, kind: u8) -> libc::dirent64 {
    let mut d_name = [0; 256];
    for (place, byte) in d_name.iter_mut().zip(name.bytes()) {
        *place = byte as libc::c_char;
    }
    let d_reclen = size_of::<libc::dirent64>() as u16;
    libc::dirent64 {
        d_ino: 1,
        d_off: 0,
        d_reclen,
        d_type: kind,
        d_name,
    }
}

/// What a path of the driver's names.
pub enum Target {
    File(&'static str),
    Folder(&'static str),
    /// `/dev/kfd` or a render node.
    Device,
    Missing,
}

/// `None` if `path`, taken from the folder open as `base`, isn't the driver's.
pub fn resolve(base: c_int, path: &[u8]) -> Option<Target> {
    if !path.starts_with(b"/") {
        let folder = folder_open_as(base)?;
        return Some(find(&format!("{folder}/{}", String::from_utf8_lossy(path))));
    }
    let path = str::from_utf8(path).ok()?;
    let machine_with = |path| {
        Machine::get().filter(|machine| !machine.settings.missing.iter().any(|it| it == path))
    };
    if let Some(gpu) = gpu_of_device(path) {
        let machine = machine_with(path).filter(|it| (gpu as usize) < it.settings.gpus.len());
        return Some(machine.map_or(Target::Missing, |_| Target::Device));
    }
    let (root, below) =
        (ROOTS.into_iter()).find_map(|root| Some((root, path.strip_prefix(root)?)))?;
    (below.is_empty() || below.starts_with('/'))
        .then(|| machine_with(root).map_or(Target::Missing, |_| find(below)))
}

/// The GPU that has to be there for `path` to exist, if that is one of the driver's devices.
pub fn gpu_of_device(path: &str) -> Option<u32> {
    match path.strip_prefix("/dev/dri/renderD") {
        Some(minor) => minor.parse::<u32>().ok()?.checked_sub(FIRST_RENDER_MINOR),
        None => (path == "/dev/kfd").then_some(0),
    }
}

fn find(path: &str) -> Target {
    let mut plain = String::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => plain.truncate(plain.rfind('/').unwrap_or(0)),
            _ => plain.extend(["/", name]),
        }
    }
    match Machine::get().and_then(|machine| machine.sysfs.0.get_key_value(&plain)) {
        Some((_, Node::File(text))) => Target::File(text),
        Some((path, Node::Folder(_))) => Target::Folder(path),
        None => Target::Missing,
    }
}

pub fn memory_file(text: &str) -> Result<File, Errno> {
    // SAFETY: the name is a C string.
    let fd = unsafe { libc::memfd_create(c"rocscope-vgpu".as_ptr(), libc::MFD_CLOEXEC) };
    if fd < 0 {
        return Err(errno_of(std::io::Error::last_os_error()));
    }
    // SAFETY: the descriptor is new and nobody else's.
    let file = unsafe { File::from_raw_fd(fd) };
    file.write_all_at(text.as_bytes(), 0).map_err(errno_of)?;
    Ok(file)
}

pub fn open_folder(path: &str) -> Result<File, Errno> {
    ANY_FOLDER_OPENED.store(true, Ordering::Relaxed);
    memory_file(&format!("{FOLDER_MARK}{path}"))
}

/// The path of the folder that `fd` stands for, if it stands for one.
pub fn folder_open_as(fd: c_int) -> Option<String> {
    if fd < 0 || !ANY_FOLDER_OPENED.load(Ordering::Relaxed) {
        return None;
    }
    let mut text = [0u8; 128];
    let length = crate::interpose::keeping_errno(|| {
        // SAFETY: the buffer has the length given, and pread moves no descriptor's offset.
        unsafe { libc::pread(fd, text.as_mut_ptr().cast(), text.len(), 0) }
    });
    let text = str::from_utf8(text.get(..usize::try_from(length).ok()?)?).ok()?;
    text.strip_prefix(FOLDER_MARK).map(str::to_owned)
}

pub fn entries(folder: &str) -> &'static [libc::dirent64] {
    match Machine::get().and_then(|machine| machine.sysfs.0.get(folder)) {
        Some(Node::Folder(entries)) => entries,
        _ => &[],
    }
}
