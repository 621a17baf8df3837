//! The foundation of every library. roctx, register and the bridge, which sit in programs that never
//! asked to be profiled, use nothing else.
//!
//! Nothing here panics, formats or uses Rust's allocator: any of those would make a library twenty
//! times larger.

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

pub mod env;
pub mod fork_gate;
pub mod hook;
pub mod library;
pub mod loader;
pub mod objects;
pub mod offers;
pub mod owner_lock;
pub mod roctx;
pub mod sys;
pub mod text;
pub mod thread_word;
pub mod warning;

mod notifier;
mod wait;

// `dev/loom` compiles some of these files with an `atomic`, `sys` and `wait` of its own.
use core::sync::atomic;

pub use notifier::Notifier;
