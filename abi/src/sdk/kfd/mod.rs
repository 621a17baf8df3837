//! The kernel driver's events.

mod kfd_id;
mod records;

pub use kfd_id::*;
pub use records::*;
