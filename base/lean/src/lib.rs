//! Helpers for roctx, register and the bridge, which sit in programs that never asked to be profiled.
//!
//! Nothing here panics, formats or uses Rust's allocator: any of those would make a library twenty
//! times larger.

pub mod fork;
pub mod hook;
pub mod library;
mod loader;
pub mod objects;
pub mod offers;
pub mod owner_lock;
pub mod text;
pub mod thread_word;
mod wait;

// The loom models compile `offers` and `turn` with an `atomic`, `wait` and `thread_id` of their own.
use core::sync::atomic;

fn thread_id() -> u32 {
    // SAFETY: no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}
