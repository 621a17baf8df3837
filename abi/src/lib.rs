//! Types, numbers and function lists of the ROCm profiling ABI. No logic lives here.

#![no_std]
// The C names are kept, so that one search finds a name in the headers, here and in AMD's manual.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub mod bridge;
pub mod functions;
pub mod hsa;
pub mod interpose;
pub mod register;
pub mod rocpd;
pub mod roctracer;
pub mod roctx;
pub mod sdk;
