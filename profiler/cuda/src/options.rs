//! What a plan means on NVIDIA's GPUs.

use rocscope_recorder_core::kinds;
use rocscope_session::TraceKind::*;
use rocscope_session::{Plan, TraceKinds};

pub const FROM_CUPTI: TraceKinds = TraceKinds::of(&[HipRuntime, HsaCore, Kernels, Copies]);

/// What the user asked for, and only AMD's GPUs have.
pub fn refused(plan: &Plan) -> impl Iterator<Item = String> {
    let amd_only = plan.amd_only_kinds();
    kinds::ALL
        .into_iter()
        .filter(move |&kind| amd_only.has(kind))
        .map(|kind| format!("tracing {}", kinds::label(kind)))
        .chain(plan.amd_only_features())
}
