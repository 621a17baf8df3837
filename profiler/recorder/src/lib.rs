//! The recorder: an ordinary SDK tool that appends what it hears to one file for each process.
//!
//! Each module uses only those after it here.
//!
//! | Module | Job |
//! |---|---|
//! | `attach` | Waits for `rocscope --attach` |
//! | `callbacks` | Subscribes, and turns the SDK's raw records into safe types |
//! | `handlers` | Make records of those |
//! | `counters` | Has dispatches counted |
//! | `pc_sampling` | Has program counters sampled |
//! | `thread_trace` | Has dispatches traced |
//! | `source`, `switches` | Serve `rocscope-recorder-core`, which stores the records, and switch the contexts |
//! | `sdk` | Safe access to the SDK |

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
mod counters;
mod entry;
mod handlers;
mod kokkos;
mod pc_sampling;
mod sdk;
mod source;
mod switches;
mod thread_trace;

use rocscope_recorder_core::{capture, catalog, kinds, recorder, store, sys, thread};
