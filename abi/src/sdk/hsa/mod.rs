//! Events of the HSA runtime that are not calls.

mod scratch_memory_args;
mod scratch_memory_id;

pub use scratch_memory_args::*;
pub use scratch_memory_id::*;
