//! The part of HSA and of AMD's extensions to it that tracing needs.
//!
//! Enumerations are plain integers here, because their values come from the runtime.

mod copy;
mod packet;
mod services;
pub mod slots;
mod types;

pub use copy::*;
pub use packet::*;
pub use services::*;
pub use types::*;
