//! Kernels, their names, and which of their dispatches are wanted.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;
use std::sync::OnceLock;

use rocscope_format as format;

use crate::support::library::function;
use crate::support::text::owned;
use crate::{KernelFilter, KernelNames, Options};

/// HIP does some copies and all fills with kernels of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelRole {
    Compute,
    Copy,
    Fill,
}

pub struct Kernel {
    /// Without its name, which is `mangled`.
    pub symbol: format::KernelSymbol<'static>,
    pub mangled: String,
    pub role: KernelRole,
    /// Libraries load thousands of kernels that never run, so these wait for their first use.
    name: OnceCell<String>,
    passes_patterns: OnceCell<bool>,
    /// The ids of its first dispatches, as many as the filter tells apart.
    pub(super) first_dispatches: Vec<u64>,
}

impl Kernel {
    pub fn new(symbol: &format::KernelSymbol) -> Self {
        let role = match symbol.name.strip_prefix(b"__amd_rocclr_") {
            Some(name) if name.starts_with(b"copy") => KernelRole::Copy,
            Some(name) if name.starts_with(b"fill") => KernelRole::Fill,
            _ => KernelRole::Compute,
        };
        Self {
            symbol: format::KernelSymbol {
                name: &[],
                ..*symbol
            },
            mangled: owned(symbol.name),
            role,
            name: OnceCell::new(),
            passes_patterns: OnceCell::new(),
            first_dispatches: Vec::new(),
        }
    }

    /// Stands in for a kernel whose symbol is not in the recording.
    pub(super) fn unknown() -> Self {
        Self::new(&format::KernelSymbol {
            name: b"unknown_kernel",
            ..Default::default()
        })
    }

    pub fn name(&self, options: &Options) -> &str {
        self.name.get_or_init(|| match options.kernel_names {
            KernelNames::Mangled => self.mangled.clone(),
            KernelNames::Demangled => self.demangled(),
            KernelNames::Truncated => truncate(&self.demangled()).to_owned(),
        })
    }

    /// The demangled name and the truncated one.
    pub fn readable_names(&self) -> [String; 2] {
        let demangled = self.demangled();
        let truncated = truncate(&demangled).to_owned();
        [demangled, truncated]
    }

    fn demangled(&self) -> String {
        let name = self.mangled.strip_suffix(".kd").unwrap_or(&self.mangled);
        // The demangler would also read a plain `f` or `i` as the name of a type.
        let demangled = name.starts_with("_Z").then(|| demangle(name));
        demangled.flatten().unwrap_or_else(|| name.to_owned())
    }

    pub(super) fn is_wanted(&self, dispatch: u64, options: &Options) -> bool {
        let KernelFilter {
            include,
            exclude,
            iterations,
        } = &options.kernel_filter;
        let passes_patterns = self.passes_patterns.get_or_init(|| {
            include.iter().all(|it| it.is_match(self.name(options)))
                && !exclude.iter().any(|it| it.is_match(self.name(options)))
        });
        let iteration = || self.first_dispatches.partition_point(|&id| id < dispatch) as u64 + 1;
        *passes_patterns
            && (iterations.is_empty() || iterations.iter().any(|it| it.contains(&iteration())))
    }
}

/// Finds a kernel's first dispatches. They are recorded as they end, but counted as they were launched.
pub(super) struct FirstDispatches {
    pub ids: BTreeSet<u64>,
    limit: u64,
}

impl FirstDispatches {
    pub fn new(filter: &KernelFilter) -> Self {
        let bounds = filter
            .iterations
            .iter()
            .flat_map(|it| [*it.start(), *it.end()]);
        let limit = bounds.filter(|&bound| bound != u64::MAX).max().unwrap_or(0);
        Self {
            ids: BTreeSet::new(),
            limit,
        }
    }

    pub fn add(&mut self, dispatch: u64) {
        self.ids.insert(dispatch);
        if self.ids.len() as u64 > self.limit {
            self.ids.pop_last();
        }
    }
}

/// Uses the C++ library's demangler, which every ROCm install has: others spell literals and lambdas
/// differently from rocprofv3, and so would break users' patterns.
pub fn demangle(name: &str) -> Option<String> {
    type Demangle =
        unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;
    static DEMANGLE: OnceLock<Option<Demangle>> = OnceLock::new();

    let demangle = (*DEMANGLE.get_or_init(|| {
        // SAFETY: this is the function's signature in the Itanium C++ ABI.
        unsafe { function(&[c"libstdc++.so.6"], c"__cxa_demangle") }
    }))?;
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string. Without a buffer, the result is NULL or a C string from malloc.
    unsafe {
        let text = demangle(name.as_ptr(), null_mut(), null_mut(), &mut 0);
        let demangled = (!text.is_null()).then(|| owned(CStr::from_ptr(text).to_bytes()));
        libc::free(text.cast());
        demangled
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
