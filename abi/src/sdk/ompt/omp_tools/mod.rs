//! The OpenMP specification's tool interface, without its debugger part.

mod callbacks;
mod entry_points;
mod enums;
mod records;
mod values;

pub use callbacks::*;
pub use entry_points::*;
pub use enums::*;
pub use records::*;
pub use values::*;
