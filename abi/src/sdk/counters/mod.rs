//! Hardware counters.

mod config;
mod definitions;
mod deprecated;
mod device;
mod dispatch;
mod info;
mod spm;

pub use config::*;
pub use definitions::*;
pub use deprecated::*;
pub use device::*;
pub use dispatch::*;
pub use info::*;
pub use spm::*;
