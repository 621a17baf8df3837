//! Safe access to the SDK.

pub mod arguments;
pub mod contexts;
pub mod counters;
pub mod names;
pub mod pc_sampling;
pub mod queues;
pub mod sink;
pub mod thread_trace;
