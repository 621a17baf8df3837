//! The part of HSA and of AMD's extensions to it that tracing needs.
//!
//! Enumerations are plain integers here, because their values come from the runtime.

mod copy;
mod losses;
mod packet;
mod services;
pub mod slots;
mod types;

pub use copy::*;
pub use losses::*;
pub use packet::*;
pub use services::*;
pub use types::*;

/// The name under which the bridge finds [`rocscope_queue_services_t`].
pub const ROCSCOPE_QUEUE_SERVICES: &core::ffi::CStr = c"queue_services";
