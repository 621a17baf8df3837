//! `libroctracer64`, AMD's older tracing interface.
//!
//! Tools fill in `subscriptions`. `hip`, `hsa` and `markers` hook into a runtime only while somebody
//! subscribes to it, and send what they see to a callback or a `pool`.

#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing
)]

mod call;
mod control;
mod domain;
mod error;
mod exports;
mod hip;
mod hsa;
mod lifetime;
mod markers;
mod names;
mod pool;
mod subscriptions;
mod thread;
