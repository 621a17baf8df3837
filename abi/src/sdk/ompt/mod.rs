//! OpenMP events.

mod api_args;
mod api_id;
mod omp_tools;
mod tool;

pub use api_args::*;
pub use api_id::*;
pub use omp_tools::*;
pub use tool::*;
