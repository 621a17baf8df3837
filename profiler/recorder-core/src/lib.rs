//! Appends a process's events to its recording. Each library that hears events links a copy of this,
//! and gives it an [`EventSource`](source::EventSource).
//!
//! Each module uses only those after it here.
//!
//! | Module | Job |
//! |---|---|
//! | `ranges`, `stacks` | Make records of ranges and marks, and of call stacks |
//! | `recorder` | Begins and ends a process's part in a session |
//! | `capture` | Decides what falls inside a window |
//! | `thread` | Each thread's chunks and open ranges |
//! | `output`, `description`, `catalog` | The recording and its metadata |
//! | `store` | Keeps records where they outlive the process |
//! | `sys` | Safe access to the kernel |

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

pub mod capture;
pub mod catalog;
pub mod collectives;
pub mod description;
pub mod event;
pub mod kinds;
pub mod output;
pub mod problem;
pub mod range_stack;
pub mod ranges;
pub mod recorder;
pub mod source;
pub mod stacks;
pub mod store;
pub mod sys;
pub mod thread;
