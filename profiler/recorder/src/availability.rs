//! Tells `rocscope` what was asked for and cannot be had in this process.

use rocscope_abi::sdk::rocprofiler_status_t;
use rocscope_lean::objects;
pub use rocscope_recorder_core::problem::report;
use rocscope_session::{Session, TraceKind, TraceKinds};

use crate::kinds;

/// The libraries that can be traced only through the tables that they offer to rocprofiler-register.
const NEED_REGISTER: [(TraceKind, &str, &str); 4] = [
    (TraceKind::HipCompiler, "libamdhip64", "hip_compiler"),
    (TraceKind::Rccl, "librccl", "rccl"),
    (TraceKind::RocDecode, "librocdecode", "rocdecode"),
    (TraceKind::RocJpeg, "librocjpeg", "rocjpeg"),
];

/// The SDK would not subscribe to something.
pub struct Refusal {
    /// The kinds that suffer from it.
    pub kinds: TraceKinds,
    pub status: rocprofiler_status_t,
}

fn report_kind(session: &Session, kind: TraceKind, cause: &str) {
    report(
        &session.folder,
        &format!("{} cannot be traced: {cause}", kinds::label(kind)),
    );
}

pub fn report_refusal(session: &Session, Refusal { kinds, status }: Refusal) {
    let plan = &session.plan;
    // Many machines lack these, and an option that merely implies them must work there.
    let matters = |&kind: &TraceKind| {
        plan.required.has(kind) || plan.domains.has(kind) && !kinds::FROM_THE_START.has(kind)
    };
    for kind in kinds::ALL
        .into_iter()
        .filter(|&kind| kinds.has(kind))
        .filter(matters)
    {
        report_kind(session, kind, &format!("the SDK answers {status:?}"));
    }
}

pub fn report_missing_hooks(session: &Session) {
    let required = session.plan.required;
    let is_defined = |symbol: &str| objects::any(|object| object.defines(symbol.as_bytes()));
    for (kind, library, table) in NEED_REGISTER {
        let lacks_register = |object: &objects::Object| {
            object.name().starts_with(library.as_bytes())
                && !object.needs(b"librocprofiler-register")
        };
        let is_interposed = kind == TraceKind::Rccl
            && objects::any(|object| object.name().starts_with(b"librocscope-interpose"));
        if required.has(kind)
            && !is_interposed
            && objects::any(lacks_register)
            && !is_defined(&format!("rocprofiler_register_import_{table}"))
        {
            report_kind(
                session,
                kind,
                &format!("its {library} was built without rocprofiler-register"),
            );
        }
    }
    if required.has(TraceKind::OpenMp)
        && is_defined("GOMP_parallel")
        && !is_defined("__kmpc_fork_call")
    {
        report_kind(
            session,
            TraceKind::OpenMp,
            "it uses GCC's libgomp, which has no OMPT; use LLVM's libomp",
        );
    }
}

pub fn report_too_late_to_attach(session: &Session) {
    let is_missed =
        |&kind: &TraceKind| session.plan.required.has(kind) && kinds::FROM_THE_START.has(kind);
    for kind in kinds::ALL.into_iter().filter(is_missed) {
        report_kind(
            session,
            kind,
            "that needs the program to start under rocscope",
        );
    }
}
