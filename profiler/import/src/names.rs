//! The names of a process's events, and what a function's name says about it.

use std::io;
use std::rc::Rc;

use rocscope_model::{Role, text};
use rustc_hash::FxHashMap;

use crate::invalid;

/// The limit on a process's distinct names, each counted with the memory that finds it.
const MAX_BYTES: usize = 512 << 20;
const BYTES_PER_ENTRY: usize = 64;

/// Numbers each distinct name. The empty one is 0.
pub struct Names {
    numbers: FxHashMap<Rc<str>, u32>,
    pub list: Vec<Rc<str>>,
    bytes: usize,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            numbers: FxHashMap::from_iter([("".into(), 0)]),
            list: vec!["".into()],
            bytes: 0,
        }
    }
}

impl Names {
    pub fn number(&mut self, name: &str) -> io::Result<u32> {
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        }
        self.bytes += name.len() + BYTES_PER_ENTRY;
        if self.bytes > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(invalid(format!("its names take more than {limit} MiB")));
        }
        let (number, name) = (self.list.len() as u32, Rc::<str>::from(name));
        self.list.push(match name.contains('\0') {
            true => text(name.as_bytes()).into(),
            false => name.clone(),
        });
        self.numbers.insert(name, number);
        Ok(number)
    }
}

/// How the names of HIP's and CUDA's functions go on after the library's prefix.
const ROLES: [(&str, Role); 15] = [
    ("LaunchHostFunc", Role::Other),
    ("Launch", Role::Launch),
    ("ExtLaunch", Role::Launch),
    ("ModuleLaunch", Role::Launch),
    ("ExtModuleLaunch", Role::Launch),
    ("HccModuleLaunch", Role::Launch),
    ("GraphLaunch", Role::Launch),
    ("Memcpy", Role::Copy),
    ("Memset", Role::Fill),
    ("DeviceSynchronize", Role::WaitDevice),
    ("CtxSynchronize", Role::WaitDevice),
    ("StreamSynchronize", Role::WaitStream),
    ("EventSynchronize", Role::WaitEvent),
    ("StreamWaitEvent", Role::StreamWaitsForEvent),
    ("EventRecord", Role::RecordEvent),
];

pub fn role(function: &str) -> Role {
    let mut prefixes = ["hipDrv", "hip", "cuda", "cu"].into_iter();
    let rest = prefixes.find_map(|prefix| function.strip_prefix(prefix));
    let found = ROLES
        .iter()
        .find(|it| rest.is_some_and(|rest| rest.starts_with(it.0)));
    found.map_or(Role::Other, |it| it.1)
}
