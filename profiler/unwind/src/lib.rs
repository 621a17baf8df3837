//! Takes the calling thread's stack without frame pointers, and weaves CPython's frames into it.
//!
//! The way from each return address to its caller is worked out from `.eh_frame` once. A stack that
//! has been seen before costs a few loads for each frame, and neither allocates nor makes a system call.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod machine;
mod module;
mod python;
mod rule;
mod unwinder;

pub use module::ModuleFile;
pub use python::SourceLine;
pub use unwinder::{MAX_DEPTH, StackFrame, Unwinder};
