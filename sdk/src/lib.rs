//! `librocprofiler-sdk`: each exported function checks its arguments and calls the engine.
//!
//! Enumerations arrive as integers, since C may pass any value. Pointers arrive as `Option<&T>`
//! wherever that has the same ABI, so that NULL is an error and never a crash.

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

mod agents;
mod arguments;
mod buffers;
mod contexts;
mod counters;
mod edge;
mod names;
mod ompt;
mod other_sdks;
mod pc_sampling;
mod registration;
mod status;
mod thread_trace;

use rocscope_sdk_core::Service;
use rocscope_sync::memory::WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve::new();

/// A table goes to these in order, so those that wrap it first are nearest to the runtime.
#[rustfmt::skip]
static SERVICES: &[&dyn Service] = &[
    &rocscope_gpu::SERVICE,
    &rocscope_pc_sampling::SERVICE,
    &rocscope_markers::SERVICE,
    &rocscope_calls::SERVICE,
    &rocscope_kfd::SERVICE,
    &rocscope_ompt::SERVICE,
    &rocscope_counters::SERVICE,
    &rocscope_thread_trace::SERVICE,
];

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn start() {
        rocscope_sync::panic::install_hook();
        if other_sdks::leader().is_none() {
            rocscope_sync::contain(|| {
                rocscope_sdk_core::start(SERVICES);
                rocscope_gpu::publish_queue_services();
                rocscope_thread_trace::publish_watch();
                registration::follow_runtimes();
            });
        }
    }
}
