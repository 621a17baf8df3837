//! What the `rocscope` command and the recorders of one run share.
//!
//! A session is a private folder on a local file system. It holds one recording for each process,
//! and the file `control`: a [`Control`] block that all of them map, followed by the [`Plan`].
//! Unlike the recording format, none of this is a promise: both sides come from one build.

#![deny(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod control;
mod cupti;
mod nvidia;
mod plan;
mod problem;
mod rank;
mod recordings;
mod session;
mod shared;

pub use control::{Command, Control, Member, Phase};
pub use cupti::cupti_places;
pub use plan::{
    Counted, CounterPlan, Period, Plan, SamplingPlan, SlowRange, Subject, ThreadTracePlan,
    TraceKind, TraceKinds, Trigger,
};
pub use problem::RecorderProblem;
pub use rank::Rank;
pub use recordings::Watcher;
pub use rocscope_abi::interpose::SESSION_VARIABLE;
pub use session::{CONTROL_FILE, Session};
pub use shared::{MAILBOX_NAME, Mailbox, Shared, SharedFutex, map_shared, unmap_shared};

/// A link in the session's folder, to the comgr library that a sampled process had loaded.
pub const COMGR_LINK: &str = "comgr";
