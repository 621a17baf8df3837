//! What a plan means on NVIDIA's GPUs.

use rocscope_recorder_core::kinds;
use rocscope_session::TraceKind::*;
use rocscope_session::{Plan, Subject, TraceKinds, Trigger};

pub const FROM_CUPTI: TraceKinds = TraceKinds::of(&[HipRuntime, HsaCore, Kernels, Copies]);

/// OpenMP is the SDK's to record, whatever the GPU.
const AVAILABLE: TraceKinds = FROM_CUPTI.with(Markers).with(OpenMp);

/// CUPTI tells of a kernel only after it has run, which is too late for these triggers.
pub fn counts_dispatches(plan: &Plan) -> bool {
    matches!(&plan.trigger, Trigger::Counted(counted)
        if !matches!(counted.subject, Subject::Range(_)) || counted.dispatches != u64::MAX)
}

/// What the user asked for by name, and only AMD's GPUs have.
pub fn refused(plan: &Plan) -> impl Iterator<Item = String> {
    let options = [
        (plan.serialize_kernels, "--serialize-kernels"),
        (plan.save_code_objects, "--save-code-objects"),
        (plan.counters.is_some(), "--pmc"),
        (plan.label_kernels, "--kernel-rename"),
        (
            counts_dispatches(plan),
            "a capture window that counts dispatches",
        ),
    ];
    let options = (options.into_iter().filter(|option| option.0)).map(|(_, name)| name.to_owned());
    let required = plan.required;
    kinds::ALL
        .into_iter()
        .filter(move |&kind| required.has(kind) && !AVAILABLE.has(kind))
        .map(|kind| format!("tracing {}", kinds::label(kind)))
        .chain(options)
}
