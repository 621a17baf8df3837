//! The driver's files and folders, served from memory so that nothing is left on a disk.
//!
//! An open file is a memfd that holds its text. An open folder is a memfd that holds its path, and
//! whose offset counts the entries that have been listed, so it needs no bookkeeping of ours to be
//! duplicated, rewound, inherited or closed.

mod drm;
mod topology;

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};

pub use topology::FIRST_GPU_ID;

use crate::machine::Machine;
use crate::settings::Settings;
use crate::{Errno, sys};
use topology::FIRST_RENDER_MINOR;

const KFD_DEVICE: &str = "/sys/devices/virtual/kfd";
const KFD_CLASS: &str = "/sys/class/kfd";
const DRM_CLASS: &str = "/sys/class/drm";
/// The folders that hide the machine's own.
pub const ROOTS: [&str; 3] = [KFD_DEVICE, KFD_CLASS, DRM_CLASS];
const FOLDER_MARK: &str = "rocscope-vgpu folder ";

/// Spares programs that never list the topology a system call for each relative path.
static ANY_FOLDER_OPENED: AtomicBool = AtomicBool::new(false);

enum Node {
    File(String),
    Folder(Vec<libc::dirent64>),
}

#[derive(Default)]
pub struct Tree {
    nodes: BTreeMap<String, Node>,
    /// Folders that are links in the real sysfs, with their targets.
    links: BTreeMap<String, String>,
}

impl Tree {
    pub fn new(settings: &Settings) -> Tree {
        let mut tree = Tree::default();
        let gpus = &settings.gpus;
        for root in ROOTS.into_iter().filter(|root| !settings.is_missing(root)) {
            tree.nodes.insert(root.to_owned(), Node::empty_folder());
            if root == DRM_CLASS {
                tree.add_files(root, drm::files(gpus));
                let links = drm::links(gpus).map(|(name, to)| (format!("{root}/{name}"), to));
                tree.links.extend(links);
            } else {
                tree.add_files(&format!("{root}/kfd/topology"), topology::files(gpus));
            }
        }
        tree
    }

    fn add_files(&mut self, folder: &str, files: Vec<(String, String)>) {
        for (path, text) in files {
            match path.strip_suffix('/') {
                Some(path) => self.insert(&format!("{folder}/{path}"), Node::empty_folder()),
                None => self.insert(&format!("{folder}/{path}"), Node::File(text)),
            }
        }
    }

    fn insert(&mut self, path: &str, node: Node) {
        let kind = match node {
            Node::File(_) => libc::DT_REG,
            Node::Folder(_) => libc::DT_DIR,
        };
        self.nodes.insert(path.to_owned(), node);
        let Some((parent, name)) = path.rsplit_once('/') else {
            return;
        };
        if !self.nodes.contains_key(parent) {
            self.insert(parent, Node::empty_folder());
        }
        if let Some(Node::Folder(entries)) = self.nodes.get_mut(parent) {
            entries.push(entry(name, kind));
        }
    }
}

impl Node {
    fn empty_folder() -> Node {
        Node::Folder([".", ".."].map(|name| entry(name, libc::DT_DIR)).into())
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
#[derive(Clone, Copy)]
pub enum Target {
    File(&'static str),
    Folder(&'static str),
    /// `/dev/kfd` or a render node.
    Device {
        gpu: u32,
    },
    Missing,
}

/// `None` if `path`, taken from the folder open as `base`, isn't the driver's.
pub fn resolve(base: c_int, path: &[u8]) -> Option<Target> {
    if !path.starts_with(b"/") {
        let folder = folder_open_as(base)?;
        return Some(find(&format!("{folder}/{}", String::from_utf8_lossy(path))));
    }
    let path = str::from_utf8(path).ok()?;
    if let Some(gpu) = gpu_of_device(path) {
        let has_it = |it: &Settings| (gpu as usize) < it.gpus.len() && !it.is_missing(path);
        let machine = Machine::get().filter(|machine| has_it(&machine.settings));
        return Some(machine.map_or(Target::Missing, |_| Target::Device { gpu }));
    }
    let below = ROOTS.iter().find_map(|root| path.strip_prefix(root))?;
    (below.is_empty() || below.starts_with('/')).then(|| find(path))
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
    match Machine::get().and_then(|machine| machine.sysfs.nodes.get_key_value(&plain)) {
        Some((_, Node::File(text))) => Target::File(text),
        Some((path, Node::Folder(_))) => Target::Folder(path),
        None => Target::Missing,
    }
}

pub fn link_target(folder: &str) -> Option<&'static str> {
    Machine::get()?.sysfs.links.get(folder).map(String::as_str)
}

pub fn open_folder(path: &str) -> Result<File, Errno> {
    ANY_FOLDER_OPENED.store(true, Ordering::Relaxed);
    sys::memory_file(&format!("{FOLDER_MARK}{path}"))
}

/// The path of the folder that `fd` stands for, if it stands for one.
pub fn folder_open_as(fd: c_int) -> Option<String> {
    if fd < 0 || !ANY_FOLDER_OPENED.load(Ordering::Relaxed) {
        return None;
    }
    let mut buffer = [0; 128];
    let text = str::from_utf8(sys::read_start(fd, &mut buffer)?).ok()?;
    text.strip_prefix(FOLDER_MARK).map(str::to_owned)
}

pub fn entries(folder: &str) -> &'static [libc::dirent64] {
    match Machine::get().and_then(|machine| machine.sysfs.nodes.get(folder)) {
        Some(Node::Folder(entries)) => entries,
        _ => &[],
    }
}
