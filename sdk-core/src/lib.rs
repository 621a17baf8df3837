//! The SDK's engine: tools, contexts, correlation and delivery. Of a runtime it knows only the name
//! and the kinds of its tables.
//!
//! A [`Service`] watches a runtime. For each thing that happens it asks for the [`Audience`], which
//! is one load, and if anybody listens it reports through a [`TracedCall`] or an [`TracedEvent`].
//!
//! Tools, contexts and buffers are only made while a tool initialises. Their number is therefore
//! small, so they are never freed, and the hot path reads them without a lock.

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
// The few places that touch a tool's code or raw records say so.
#![deny(unsafe_code)]

pub mod buffer;
pub mod context;
pub mod external;
pub mod internal_thread;
pub mod runtime;
pub mod service;
pub mod tool;

mod audience;
mod call;
mod correlation;
mod delivery;
mod domain;
mod event;
mod foreign;
mod ids;
mod lone_call;
mod process;
pub mod sink;
mod subscriber;
mod thread;

pub use audience::{Audience, MAX_OPERATIONS};
pub use call::{Nesting, TracedCall};
pub use correlation::{BareCallScope, IdHold, OpenRanges, Origin};
pub use delivery::Stamp;
pub use domain::Domain;
pub use event::TracedEvent;
pub use foreign::{Data, Foreign};
pub use lone_call::{LoneCall, LoneListener};
pub use process::{abandon_tools, start};
pub use runtime::{RegisteredTable, Runtime};
pub use service::{Finalizing, FormattedArgument, Service};
pub use thread::{now, thread_id};

/// A tracing operation, as the ABI numbers those of each domain.
pub type Operation = rocscope_abi::sdk::rocprofiler_tracing_operation_t;

/// The error is the status that the exported function returns.
pub type Result<T = ()> = std::result::Result<T, rocscope_abi::sdk::rocprofiler_status_t>;
