//! Hardware counters as the SDK and the command both see them.
//!
//! [`Definitions`] and a GPU's [`Hardware`] make a [`Catalog`]. That compiles a choice of counters into
//! a [`Program`]: the events to count, and the arithmetic on them.

#![deny(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

pub mod aqlprofile;
pub mod expression;
pub mod passes;

mod catalog;
mod definitions;
mod hardware;
mod program;
mod shape;
mod yaml;

pub use catalog::{Catalog, Metric};
pub use definitions::{Definition, Definitions, Formula, MAX_DEFINITION_BYTES};
pub use hardware::{Block, Geometry, Hardware};
pub use program::{HardwareEvent, Program, Values};
pub use shape::{Dimension, InstanceShape};

/// The error is a sentence for the user.
pub type Result<T = ()> = std::result::Result<T, String>;

#[cfg(test)]
mod tests;
