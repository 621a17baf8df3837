//! `libroctracer64`, AMD's older tracing interface.
//!
//! Tools fill in `subscriptions`. `hip`, `hsa` and `markers` hook into a runtime only while somebody
//! subscribes to it, and send what they see to a callback or a `pool`. Each module uses only those
//! before it in the list below.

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

mod thread;

mod error;

mod domain;
mod pool;

mod subscriptions;

mod call;

mod hip;
mod hsa;
mod markers;

mod names;

mod control;

mod lifetime;

mod exports;

#[global_allocator]
static ALLOCATOR: rocscope_sync::memory::WithReserve = rocscope_sync::memory::WithReserve::new();
