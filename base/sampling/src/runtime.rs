//! Whether a ROCr can sample. Its exports say so before it has started, and before it is loaded.

use rocscope_lean::objects;

use crate::{Method, SamplingRefusal};

/// How its file's name begins.
pub const LIBRARY: &str = "libhsa-runtime64";

/// `defines` says whether that ROCr exports a symbol.
pub fn check(method: Method, defines: impl Fn(&str) -> bool) -> Result<(), SamplingRefusal> {
    if !defines("hsa_ven_amd_pcs_create_from_id") {
        return Err(SamplingRefusal::OldRuntime(Method::HostTrap));
    }
    // ROCm 7 added this. Earlier versions accept a stochastic session, and crash in its first flush.
    let is_able = method == Method::HostTrap || defines("hsa_amd_portable_export_dmabuf_v2");
    is_able
        .then_some(())
        .ok_or(SamplingRefusal::OldRuntime(method))
}

/// Checks this process's, if it has loaded one.
pub fn check_loaded(method: Method) -> Result<(), SamplingRefusal> {
    let checked = objects::find(|object| {
        let is_runtime = object.name().starts_with(LIBRARY.as_bytes());
        is_runtime.then(|| check(method, |name| object.defines(name.as_bytes())))
    });
    checked.unwrap_or(Ok(()))
}
