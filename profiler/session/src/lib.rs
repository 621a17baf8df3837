//! What the `rocscope` command and the recorders of one run share.
//!
//! A session is a private folder on a local file system. It holds one recording for each process,
//! and the file `control`: a [`Control`] block that all of them map, followed by the [`Plan`].
//! Unlike the recording format, none of this is a promise: both sides come from one build.

mod control;
mod plan;
mod rank;
mod shared;

use std::ffi::CStr;

pub use control::{CONTROL_FILE, Command, Control, Member, Phase, Session};
pub use plan::{Counted, Period, Plan, SlowRange, Subject, TraceKind, TraceKinds, Trigger};
pub use rank::Rank;
pub use shared::{MAILBOX_NAME, Mailbox, Shared, Signal, map_shared};

/// Names the session's folder to the traced program and its children.
pub const SESSION_VARIABLE: &CStr = c"ROCSCOPE_SESSION";
