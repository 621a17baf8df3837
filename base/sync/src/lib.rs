//! Building blocks for code that runs inside another program.
//!
//! Nothing here panics, waits without a bound, or leaves a lock held in a forked child. Each shared
//! library that links this crate gets its own copy of every static.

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

pub mod clock;
pub mod delivery;
pub mod env;
pub mod exit;
pub mod fork;
pub mod memory;
pub mod panic;
pub mod queue;
pub mod scoped;
pub mod short;
pub mod shutdown;
pub mod sys;
pub mod thread;
pub mod warning;

mod lock;
mod per_thread;
mod registry;
mod slots;
mod spin;
mod stable_array;

// `dev/loom` compiles some of these files with its own `atomic`, `sys` and `Lock`.
use std::sync::atomic;

pub use lock::{Lock, LockGuard, locking_is_safe};
pub use panic::contain;
pub use per_thread::{MAX_THREADS, PerThread, ThreadPool, ThreadSlot};
pub use registry::Registry;
pub use rocscope_lean::Notifier;
#[doc(hidden)]
pub use rocscope_lean::thread_word;
pub use spin::{SpinGuard, SpinLock};
pub use stable_array::StableArray;
