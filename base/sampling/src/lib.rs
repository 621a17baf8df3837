//! The kernel driver's PC sampling, and the samples that GPUs store. The SDK and the command share
//! it, so that the command can say before a run why the SDK would refuse.

#![deny(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod choice;
mod driver;
mod refusal;
mod runtime;
mod sample;

pub use choice::{Choice, Method, Offer, Unit};
pub use driver::{DriverSession, SamplingGpu};
pub use refusal::SamplingRefusal;
pub use runtime::{RUNTIME_LIBRARY, RuntimeSupport};
pub use sample::{RawSample, SampleContext, SampleLayout, SampleRun};

/// Sampling can hang a GPU, so AMD's SDK does it only where the user has set this.
pub const CONSENT_VARIABLE: &std::ffi::CStr = c"ROCPROFILER_PC_SAMPLING_BETA_ENABLED";
