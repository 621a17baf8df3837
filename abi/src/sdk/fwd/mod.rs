//! Types that every part of the SDK uses.

mod kinds;
mod status;
mod values;

pub use kinds::*;
pub use status::*;
pub use values::*;
