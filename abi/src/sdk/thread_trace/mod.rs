//! Instruction-level traces of GPU waves.

mod agent;
mod decoder;
mod decoder_types;
mod dispatch;
mod parameters;

pub use agent::*;
pub use decoder::*;
pub use decoder_types::*;
pub use dispatch::*;
pub use parameters::*;
