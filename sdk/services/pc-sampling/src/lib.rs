//! Samples of running kernels' program counters. `docs/pc-sampling.md` explains how.
//!
//! `control` switches the GPUs, `collector` fetches their samples and delivers them, and
//! `dispatches` and `code` say what each belongs to.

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

mod code;
mod collector;
mod control;
mod dispatches;
mod listeners;
mod samples;

use control::SamplingRuntime;
use rocscope_abi::sdk::*;
use rocscope_counters::sharing::{self, Claim};
use rocscope_gpu::Agent;
use rocscope_sampling::{Choice, SamplingGpu, SamplingRefusal};
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sdk_core::context::{Context, Measurement};
use rocscope_sdk_core::{Domain, Finalizing, Operation, RegisteredTable, Result, Runtime, Service};
use std::ffi::CStr;
use std::sync::OnceLock;

pub static SERVICE: PcSampling = PcSampling;

pub struct PcSampling;

/// As in AMD's SDK, a process has one context that samples.
static CONTEXT: OnceLock<&'static Context> = OnceLock::new();

pub fn configurations(agent: &Agent) -> Result<Vec<rocprofiler_pc_sampling_configuration_t>> {
    let offers = SamplingGpu::of(agent).offers();
    let offers = offers.map_err(SamplingRefusal::status)?.into_iter();
    let usable = offers.filter(|it| SamplingRuntime::examine().check(it.method).is_ok());
    let usable: Vec<_> = usable.map(|it| it.for_tools()).collect();
    (!usable.is_empty())
        .then_some(usable)
        .ok_or(ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE)
}

pub fn configure(
    context: &'static Context,
    agent: &'static Agent,
    choice: Choice,
    buffer: &'static Buffer,
) -> Result {
    if context.is_measuring() && context.measurement::<Sampling>().is_none() {
        return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT);
    }
    let is_another = |first: &&Context| !std::ptr::eq(*first, context);
    if CONTEXT.get().is_some_and(is_another) {
        return Err(ROCPROFILER_STATUS_ERROR);
    }
    if control::agents().contains(&agent.id.handle) {
        return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
    }
    let session = SamplingRuntime::examine()
        .check(choice.method)
        .and_then(|_| SamplingGpu::of(agent).open(choice))
        .map_err(SamplingRefusal::status)?;
    // Only now, so that a tool that was refused can use its context for something else.
    let sampling = context.measure(|| Sampling { context });
    let sampling = sampling.ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT)?;
    if CONTEXT.set(context).is_ok() {
        listeners::subscribe(context)?;
    }
    control::add(agent, choice, buffer, session);
    control::attach();
    match context.is_started() {
        true => sampling.start(),
        false => Ok(()),
    }
}

struct Sampling {
    context: &'static Context,
}

impl Measurement for Sampling {
    fn start(&'static self) -> Result {
        // Counting switches clock gating, which can hang a GPU that is being sampled.
        let claims: Vec<_> = control::agents().into_iter().map(Claim::Device).collect();
        sharing::claim(self.context.id(), &claims)?;
        control::switch(true).map_err(|refusal| {
            self.stop();
            refusal.status()
        })
    }

    fn stop(&'static self) {
        let _ = control::switch(false);
        collector::settle();
        sharing::release(self.context.id());
    }

    /// A kernel that was launched before the start is sampled too.
    fn always_listens(&self) -> bool {
        true
    }
}

impl Service for PcSampling {
    fn domains(&self) -> &'static [Domain] {
        &[]
    }

    fn operation_name(&self, _: Domain, _: Operation) -> Option<&'static CStr> {
        None
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        if table.runtime == Runtime::Hsa && CONTEXT.get().is_some() {
            control::attach();
        }
    }

    fn settle(&self) {
        collector::settle();
    }

    fn finish(&self, leaving: Finalizing) {
        if CONTEXT.get().is_some_and(|&context| leaving.owns(context)) {
            let _ = control::switch(false);
            listeners::leave();
            collector::finish();
            control::close();
        }
    }

    fn forked(&self) {
        if CONTEXT.get().is_some() {
            control::forked();
            collector::forked();
            dispatches::forked();
            code::forked();
        }
    }
}
