//! What to record for each kind of event. A handler that gives `None` had nothing to do.

#![forbid(unsafe_code)]

pub mod calls;
pub mod code_objects;
pub mod gpu;
pub mod hip;

pub use rocscope_recorder_core::{event, ranges};
