//! Kernels, their names, and the binaries that hold them.

use std::cell::OnceCell;

use rocscope_demangle::demangle;

use crate::{KernelNames, View};

/// Runtimes do some copies and fills with kernels of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KernelRole {
    #[default]
    Compute,
    Copy,
    Fill,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub id: u64,
    pub code_object: u64,
    /// Mangled, unless the source has only the readable name.
    pub symbol: String,
    pub role: KernelRole,
    pub vector_registers: Option<u32>,
    pub accumulation_registers: Option<u32>,
    pub scalar_registers: Option<u32>,
    /// The bytes that it needs whatever the launch: for each workgroup, and for each work-item.
    pub shared_memory: Option<u32>,
    pub private_memory: Option<u32>,
    pub layout: Option<KernelLayout>,
    /// Libraries load thousands of kernels that never run, so these wait for their first use.
    name: OnceCell<String>,
    passes_patterns: OnceCell<bool>,
}

/// Where a loaded kernel and its arguments are.
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelLayout {
    pub descriptor: u64,
    /// From the descriptor to the first instruction, which is at `address`.
    pub entry_offset: i64,
    pub address: u64,
    pub argument_bytes: u32,
    pub argument_alignment: u32,
}

impl Kernel {
    /// A kernel of which nothing more is known. Its role follows from its symbol.
    pub fn new(id: u64, symbol: String) -> Self {
        let role = match symbol.strip_prefix("__amd_rocclr_") {
            Some(name) if name.starts_with("copy") => KernelRole::Copy,
            Some(name) if name.starts_with("fill") => KernelRole::Fill,
            _ => KernelRole::Compute,
        };
        Self {
            id,
            symbol,
            role,
            ..Self::default()
        }
    }

    /// Its name as `view` wants it. A kernel belongs to one trace, so the first view counts.
    #[inline]
    pub fn name(&self, view: &View) -> &str {
        self.name
            .get_or_init(|| view.kernel_names.apply(&self.symbol))
    }

    #[inline]
    pub(crate) fn passes_patterns(&self, view: &View) -> bool {
        *self.passes_patterns.get_or_init(|| {
            let (filter, name) = (&view.kernel_filter, self.name(view));
            filter.include.iter().all(|it| it.matches(name))
                && !filter.exclude.iter().any(|it| it.matches(name))
        })
    }
}

impl KernelNames {
    pub fn apply(self, symbol: &str) -> String {
        let demangled = || {
            let name = symbol.strip_suffix(".kd").unwrap_or(symbol);
            // The demangler would also read a plain `f` or `i` as the name of a type.
            let demangled = name.starts_with("_Z").then(|| demangle(name));
            demangled.flatten().unwrap_or_else(|| name.to_owned())
        };
        match self {
            Self::Mangled => symbol.to_owned(),
            Self::Demangled => demangled(),
            Self::Truncated => truncate(&demangled()).to_owned(),
        }
    }
}

/// The last word that is outside all brackets: `f` for `void a::f<int>(int) [clone .x]`.
fn truncate(name: &str) -> &str {
    let mut rest = name.trim_end();
    while let Some((open, close)) = [('(', ')'), ('<', '>'), ('[', ']')]
        .into_iter()
        .find(|pair| rest.ends_with(pair.1))
    {
        let mut depth = 0;
        let opening = rest.rfind(|c| {
            depth += i32::from(c == close) - i32::from(c == open);
            depth == 0
        });
        let Some(opening) = opening else { return name };
        rest = rest[..opening].trim_end();
    }
    rest.rsplit([' ', ':'])
        .next()
        .filter(|word| !word.is_empty())
        .unwrap_or(name)
}

/// A GPU binary that was loaded on a device.
#[derive(Clone, Debug, Default)]
pub struct CodeObject {
    pub id: u64,
    pub device: u64,
    pub uri: String,
    pub load_base: u64,
    pub load_size: u64,
    /// What is added to an address in the file to give the loaded one.
    pub load_delta: i64,
    pub storage: Option<Storage>,
}

/// What a code object was loaded from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    File,
    Memory { address: u64, bytes: u64 },
}

/// The function on the host by which a program launches a kernel, as its compiler registered it.
#[derive(Clone, Debug, Default)]
pub struct HostFunction {
    pub id: u64,
    pub kernel: u64,
    pub code_object: u64,
    pub address: u64,
    pub modules: u64,
    pub symbol: String,
    pub thread_limit: u32,
    pub thread_ids: [u32; 3],
    pub block_ids: [u32; 3],
    pub block_dims: [u32; 3],
    pub grid_dims: [u32; 3],
    pub workgroup_size: u64,
}

#[cfg(test)]
mod tests {
    use super::truncate;

    #[test]
    fn truncation_keeps_the_bare_name() {
        for (name, bare) in [
            ("plain", "plain"),
            ("void a::f<int, g<3> >(int (*)(int)) [clone .x]", "f"),
            ("(anonymous namespace)::run(float*)", "run"),
            ("unbalanced)", "unbalanced)"),
            ("()", "()"),
        ] {
            assert_eq!(truncate(name), bare);
        }
    }
}
