//! `librocscope-cuda`: records a program on NVIDIA's GPUs. NVTX and CUDA's driver each load it through
//! an environment variable, and it needs nothing of NVIDIA's to build.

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

mod cupti;
mod entry;
mod layout;
mod nvtx;
mod options;
mod range_ids;
