//! The names of CUDA's functions, and what each does.

use rocscope_format::{Call, KindNames, Role};
use rocscope_recorder_core::output::Output;
use rocscope_recorder_core::stacks;

use crate::layout::*;

/// More than any release has in one domain.
const MAX_FUNCTIONS: u32 = 2048;

/// Gives the name of a domain's function, which is empty if there is none with that number.
pub type FunctionNames<'a> = &'a dyn Fn(u32, u32) -> &'static [u8];

/// The domains and numbers of the functions that give a GPU work, may wait for one, or allocate.
pub fn with_stacks(names: FunctionNames) -> Vec<(u32, u32)> {
    let all = |domain| (0..MAX_FUNCTIONS).map(move |function| (domain, function));
    let has_stack = |&(domain, function): &(u32, u32)| {
        let name = names(domain, function);
        let frees = name.starts_with(b"cudaFree") || name.starts_with(b"cuMemFree");
        role(name) != Role::Other || frees || stacks::allocates(name)
    };
    let functions = all(RUNTIME_DOMAIN).chain(all(DRIVER_DOMAIN));
    functions.filter(has_stack).collect()
}

/// The roles of one domain's functions, by their numbers.
pub struct Functions(Vec<Role>);

impl Functions {
    /// Also puts their names in the recording.
    pub fn describe(names: FunctionNames, domain: u32, output: &Output) -> Self {
        let (kind, kind_name) = match domain {
            RUNTIME_DOMAIN => (Call::CUDA_RUNTIME, "CUDA_RUNTIME_API"),
            _ => (Call::CUDA_DRIVER, "CUDA_DRIVER_API"),
        };
        let name = |function| without_release(names(domain, function));
        let mut names: Vec<_> = (0..MAX_FUNCTIONS).map(name).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let mut operations = Vec::new();
        for &name in &names {
            operations.extend_from_slice(if name.is_empty() { b"unknown" } else { name });
            operations.push(0);
        }
        output.describe(&KindNames {
            kind,
            kind_name: kind_name.as_bytes(),
            operations: &operations,
        });
        Self(names.into_iter().map(role).collect())
    }

    #[inline]
    pub fn role(&self, function: u32) -> Role {
        self.0.get(function as usize).copied().unwrap_or_default()
    }
}

/// CUPTI adds the release that brought a function, as in `cudaLaunchKernel_v7000`. The `_v2` of
/// `cuMemAlloc_v2` is part of its name.
fn without_release(name: &[u8]) -> &[u8] {
    let digits = name
        .iter()
        .rev()
        .take_while(|it| it.is_ascii_digit())
        .count();
    let stem = name.split_at(name.len() - digits).0.strip_suffix(b"_v");
    stem.filter(|_| digits >= 4).unwrap_or(name)
}

fn role(name: &[u8]) -> Role {
    const BEGINNINGS: [(&str, Role); 12] = [
        ("LaunchHostFunc", Role::Other),
        ("Launch", Role::Launch),
        ("GraphLaunch", Role::Launch),
        ("Memcpy", Role::Copy),
        ("Memset", Role::Fill),
        ("DeviceSynchronize", Role::WaitDevice),
        ("ThreadSynchronize", Role::WaitDevice),
        ("CtxSynchronize", Role::WaitDevice),
        ("StreamSynchronize", Role::WaitStream),
        ("EventSynchronize", Role::WaitEvent),
        ("StreamWaitEvent", Role::StreamWaitsForEvent),
        ("EventRecord", Role::RecordEvent),
    ];
    let name = (name.strip_prefix(b"cuda").or(name.strip_prefix(b"cu"))).unwrap_or_default();
    let found = BEGINNINGS
        .iter()
        .find(|it| name.starts_with(it.0.as_bytes()));
    found.map_or(Role::Other, |it| it.1)
}
