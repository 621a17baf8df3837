//! How much of a plan NVIDIA's GPUs can serve. Whatever is not named here needs one of AMD's.

use crate::TraceKind::*;
use crate::plan::{FieldNames, Plan, Subject, TraceKinds, Trigger};

/// OpenMP is the SDK's to record, whatever the GPU.
const ON_ANY_GPU: TraceKinds = TraceKinds::of(&[
    Markers, HipRuntime, HsaCore, Kernels, Copies, CallStacks, OpenMp,
]);

/// What broad options such as `--sys-trace` bring along, where a process has it.
#[rustfmt::skip]
const OPTIONAL: TraceKinds = TraceKinds::of(&[
    HipCompiler, HipGraphs, HsaAmd, HsaImage, HsaFinalizer, Rccl, RocDecode, RocJpeg, Allocations, Scratch,
    KfdPageMigrations, KfdPageFaults, KfdQueues, KfdUnmaps, KfdDropped,
]);

#[rustfmt::skip]
const FIELDS_FOR_ANY_GPU: [&str; 14] = [
    "start", "run", "domains", "required", "openmp_operations", "ranks", "trigger", "excluded_ranges",
    "shares_windows", "window_bytes", "ring_bytes", "slow_range", "save_environment", "rank_variables",
];

impl Plan {
    /// CUPTI tells of a kernel only after it has run, which is too late for these triggers.
    pub fn counts_dispatches(&self) -> bool {
        matches!(&self.trigger, Trigger::Counted(counted)
            if !matches!(counted.subject, Subject::Range(_)) || counted.dispatches != u64::MAX)
    }

    pub fn amd_only_kinds(&self) -> TraceKinds {
        TraceKinds((self.required.0 | self.domains.0 & !OPTIONAL.0) & !ON_ANY_GPU.0)
    }

    /// What else it asks for that only AMD's GPUs have, in a user's words.
    pub fn amd_only_features(&self) -> Vec<String> {
        let name = |field: &str| match field {
            "counters" => "--pmc".into(),
            "label_kernels" => "--kernel-rename".into(),
            "pc_sampling" | "save_code_objects" | "serialize_kernels" => {
                format!("--{}", field.replace('_', "-"))
            }
            _ => field.replace('_', " "),
        };
        let trigger = "a capture window that counts dispatches";
        (self.fields_that_differ(&Self::default()).into_iter())
            .filter(|field| !FIELDS_FOR_ANY_GPU.contains(field))
            .map(name)
            .chain(self.counts_dispatches().then(|| trigger.into()))
            .collect()
    }
}
