//! What a ROCr can do. Its exports say so before it has started, and before it is loaded.

use rocscope_lean::objects;

use crate::{Method, SamplingRefusal};

/// How its file's name begins.
pub const RUNTIME_LIBRARY: &str = "libhsa-runtime64";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuntimeSupport {
    None,
    /// It crashes in the first flush of a stochastic session. It also clears four times the buffer
    /// that it has allocated, which is harmless only at the start of one of its blocks of 2 MiB.
    Rocm6,
    Full,
}

impl RuntimeSupport {
    /// `defines` says whether that ROCr exports a symbol.
    pub fn of(defines: impl Fn(&str) -> bool) -> Self {
        if !defines("hsa_ven_amd_pcs_create_from_id") {
            Self::None
        } else if !defines("hsa_amd_portable_export_dmabuf_v2") {
            Self::Rocm6
        } else {
            Self::Full
        }
    }

    /// That of this process's ROCr. One that has yet to be loaded may have it all.
    pub fn loaded() -> Self {
        let found = objects::find(|object| {
            let is_runtime = object.name().starts_with(RUNTIME_LIBRARY.as_bytes());
            is_runtime.then(|| Self::of(|name| object.defines(name.as_bytes())))
        });
        found.unwrap_or(Self::Full)
    }

    pub fn check(self, method: Method) -> Result<(), SamplingRefusal> {
        let has_no_blocks =
            || std::env::var_os("HSA_DISABLE_FRAGMENT_ALLOCATOR").is_some_and(|it| it == "1");
        match (self, method) {
            (Self::None, _) => Err(SamplingRefusal::OldRuntime(Method::HostTrap)),
            (Self::Rocm6, Method::Stochastic) => Err(SamplingRefusal::OldRuntime(method)),
            (Self::Rocm6, _) if has_no_blocks() => Err(SamplingRefusal::RuntimeOverruns),
            _ => Ok(()),
        }
    }

    /// How many samples a GPU can store between two fetches.
    pub fn capacity(self) -> usize {
        match self {
            Self::Full => 1 << 16,
            Self::None | Self::Rocm6 => 4000,
        }
    }
}
