//! `librocprofiler-sdk`: one module for each header, all re-exported here.
//!
//! `rocscope-codegen` makes the C headers from these files, doc comments included. Where C says
//! something that Rust can't, three conventions apply:
//! - A `c` code block in a doc comment replaces the declaration. An empty one removes it.
//! - A type with a CamelCase name has no name in C and is written in place, and a field called
//!   `anonymous` has no name either.
//! - A constant that follows an enum and has its type becomes one more enumerator of that enum.

#[macro_use]
mod enum_macros;
mod foreign;

mod agent;
mod attach;
mod buffer;
mod buffer_tracing;
mod callback_tracing;
mod context;
mod counters;
mod external_correlation;
mod fwd;
mod hsa;
mod intercept_table;
mod internal_threading;
mod kfd;
mod marker;
mod ompt;
mod pc_sampling;
mod registration;
mod rocprofiler;
mod thread_trace;

use foreign::*;

pub use agent::*;
pub use attach::*;
pub use buffer::*;
pub use buffer_tracing::*;
pub use callback_tracing::*;
pub use context::*;
pub use counters::*;
pub use external_correlation::*;
pub use fwd::*;
pub use hsa::*;
pub use intercept_table::*;
pub use internal_threading::*;
pub use kfd::*;
pub use marker::*;
pub use ompt::*;
pub use pc_sampling::*;
pub use registration::*;
pub use rocprofiler::*;
pub use thread_trace::*;
