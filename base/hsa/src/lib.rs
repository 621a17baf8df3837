//! The edge to the HSA runtime: its tables, signals, queues, loader and copy functions.
//!
//! Our own calls go to the functions beneath every wrapper, so no tool sees them.

pub mod copy;
pub mod loader;
pub mod packet;

mod batch;
mod relay;
mod ring;
mod runtime;
mod signal;
mod table;
mod timeline;

pub use relay::Relay;
pub use ring::Ring;
pub use runtime::{Interval, Runtime};
pub use signal::Signal;
pub use table::{Hook, Tables};
pub use timeline::Timeline;
