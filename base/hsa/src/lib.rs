//! The edge to the HSA runtime: its tables, signals, queues, loader and copy functions.
//!
//! Our own calls go to the functions beneath every wrapper, so no tool sees them.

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

pub mod commands;
pub mod copy;
pub mod loader;
pub mod packet;
pub mod sampling;

mod batch;
mod proxy;
mod relay;
mod ring;
mod runtime;
mod signal;
mod table;
mod timeline;

pub use proxy::ProxyQueue;
pub use relay::Relay;
pub use ring::Ring;
pub use runtime::{HsaRuntime, Interval};
pub use signal::Signal;
pub use table::{HsaTables, SlotHook};
pub use timeline::Timeline;
