//! What `/proc` says about other processes.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{fs, io};

fn read(pid: u32, file: &str) -> io::Result<Vec<u8>> {
    fs::read(format!("/proc/{pid}/{file}"))
}

pub fn hostname() -> Vec<u8> {
    let name = fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
    name.trim_ascii().into()
}

pub fn name(pid: u32) -> String {
    let name = read(pid, "comm").unwrap_or_default();
    String::from_utf8_lossy(name.trim_ascii())
        .escape_debug()
        .to_string()
}

/// Whether its effective user is another than ours.
pub fn is_other_users(pid: u32) -> bool {
    fs::metadata(format!("/proc/{pid}"))
        .is_ok_and(|process| process.uid() != crate::sys::own_ids().0)
}

pub fn executable(pid: u32) -> PathBuf {
    format!("/proc/{pid}/exe").into()
}

/// The variables that a process was started with, unless it has overwritten them with a title.
#[derive(PartialEq)]
pub struct Environment(Vec<u8>);

impl Environment {
    pub fn of(pid: u32) -> io::Result<Self> {
        read(pid, "environ").map(Self)
    }

    pub fn get(&self, name: &[u8]) -> Option<OsString> {
        let mut entries = self.0.split(|&byte| byte == 0);
        let value = entries.find_map(|entry| entry.strip_prefix(name)?.strip_prefix(b"="))?;
        Some(OsStr::from_bytes(value).into())
    }
}

pub fn mapped_files(pid: u32) -> BTreeSet<PathBuf> {
    let path = |line: &[u8]| {
        let start = line.iter().position(|&byte| byte == b'/')?;
        Some(OsStr::from_bytes(&line[start..]).into())
    };
    let maps = read(pid, "maps").unwrap_or_default();
    maps.split(|&byte| byte == b'\n').filter_map(path).collect()
}

fn parent(pid: u32) -> Option<u32> {
    let stat = read(pid, "stat").ok()?;
    // The name, in brackets, may hold anything.
    let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    after_name.split_whitespace().nth(1)?.parse().ok()
}

pub fn all() -> BTreeSet<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

/// A process and its descendants. Each process of the host is looked at once, when it is new.
pub struct Family {
    members: BTreeSet<u32>,
    seen: BTreeSet<u32>,
}

impl Family {
    /// `strangers` are known not to descend from `root`.
    pub fn new(root: u32, strangers: BTreeSet<u32>) -> Self {
        Self {
            members: [root].into(),
            seen: strangers,
        }
    }

    pub fn present_members(&mut self) -> &BTreeSet<u32> {
        let present = all();
        let new = present.difference(&self.seen);
        let mut new: Vec<_> = new.filter_map(|&pid| Some((pid, parent(pid)?))).collect();
        loop {
            let children = new.extract_if(.., |(_, parent)| self.members.contains(parent));
            let children: Vec<_> = children.map(|(pid, _)| pid).collect();
            if children.is_empty() {
                break;
            }
            self.members.extend(children);
        }
        self.members.retain(|pid| present.contains(pid));
        self.seen = present;
        &self.members
    }
}
