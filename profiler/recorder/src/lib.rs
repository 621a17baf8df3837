//! The recorder: an ordinary SDK tool that appends what it hears to one file for each process.
//!
//! Each module uses only those after it here.
//!
//! | Module | Job |
//! |---|---|
//! | `attach` | Waits for `rocscope --attach` |
//! | `callbacks` | Subscribes, and turns the SDK's raw records into safe types |
//! | `handlers` | Make records of those |
//! | `recorder` | Begins and ends a process's part in a session |
//! | `capture`, `switches` | Decide what falls inside a window, and switch the contexts |
//! | `thread` | Each thread's chunks and open ranges |
//! | `output`, `description`, `catalog` | The recording and its metadata |
//! | `store` | Keeps records where they outlive the process |
//! | `sdk`, `sys` | Safe access to the SDK and the kernel |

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

mod attach;
mod availability;
mod blit;
mod callbacks;
mod capture;
mod catalog;
mod collectives;
mod description;
mod entry;
mod handlers;
mod kinds;
mod kokkos;
mod output;
mod range_stack;
mod recorder;
mod sdk;
mod store;
mod switches;
mod sys;
mod thread;
