//! `librocprofiler-sdk`: each exported function checks its arguments and calls the engine.
//!
//! Enumerations arrive as integers, since C may pass any value. Pointers arrive as `Option<&T>`
//! wherever that has the same ABI, so that NULL is an error and never a crash.

#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing
)]

mod agents;
mod arguments;
mod buffers;
mod contexts;
mod copies;
mod edge;
mod names;
mod ompt;
mod registration;
mod status;
mod unimplemented;

use rocscope_sdk_core::Service;
use rocscope_sync::memory::WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve::new();

/// A table goes to these in order, so those that wrap it first are nearest to the runtime.
#[rustfmt::skip]
static SERVICES: &[&dyn Service] = &[
    &rocscope_gpu::SERVICE,
    &rocscope_markers::SERVICE,
    &rocscope_calls::SERVICE,
    &rocscope_kfd::SERVICE,
    &rocscope_ompt::SERVICE,
];

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn start() {
        if copies::leader().is_none() {
            rocscope_sdk_core::start(SERVICES);
            rocscope_gpu::publish_queue_services();
            registration::follow_runtimes();
        }
    }
}
