//! Thread traces: what each shader engine wrote while a dispatch ran.

use std::collections::BTreeMap;
use std::io;

use crate::{Detail, Device, Process};

/// What a dispatch's trace has. Its streams may be large, so only a pass gives them.
#[derive(Clone, Debug, Default)]
pub struct ThreadTrace {
    pub device: u64,
    /// The one whose instructions were traced.
    pub compute_unit: u32,
    /// The names of those that were sampled into the streams.
    pub counters: Vec<String>,
    pub filled_its_buffer: bool,
    pub had_memory_error: bool,
    /// The bytes of each engine's stream.
    pub sizes: BTreeMap<u32, u64>,
}

/// By shader engine.
pub type EngineStreams = BTreeMap<u32, Vec<u8>>;

/// Takes a dispatch's id and its streams.
pub type StreamVisitor<'a> = &'a mut dyn FnMut(u64, EngineStreams) -> io::Result<()>;

#[derive(Clone)]
pub struct TracedDispatch<'a> {
    pub id: u64,
    pub name: String,
    pub code_object: u64,
    pub device: &'a Device,
    pub workgroups: [u32; 3],
    pub trace: &'a ThreadTrace,
    /// Of a damaged source, as far as each could be read.
    pub streams: EngineStreams,
}

impl TracedDispatch<'_> {
    /// Why the streams may lack waves, beside what their own bytes show.
    pub fn shortfall(&self) -> Option<&'static str> {
        let size = |engine| self.streams.get(engine).map(|it| it.len() as u64);
        if (self.trace.sizes.iter()).any(|(engine, &whole)| size(engine) != Some(whole)) {
            Some("the recording lacks a part of it")
        } else if self.trace.had_memory_error {
            Some("the GPU had a memory error as it wrote it")
        } else if self.trace.filled_its_buffer {
            Some("it filled its buffer, so its end is missing; raise --att-buffer-size")
        } else {
            None
        }
    }
}

impl Process<'_> {
    /// Visits the traced dispatches in the view, one at a time. This takes two passes, if there are any.
    pub fn thread_traces(
        &self,
        mut visit: impl FnMut(&TracedDispatch) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.tables.thread_traces.is_empty() {
            return Ok(());
        }
        let mut in_view = BTreeMap::new();
        self.activities(|activity| {
            if let Detail::Kernel(_, dispatch) = activity.detail
                && let Some(trace) = self.tables.thread_traces.get(&dispatch.id)
                && let Some(device) = self.tables.device(trace.device)
            {
                let [grid, group] =
                    [dispatch.grid, dispatch.workgroup].map(Option::unwrap_or_default);
                let traced = TracedDispatch {
                    id: dispatch.id,
                    name: activity.name.into(),
                    code_object: dispatch.kernel.code_object,
                    device,
                    workgroups: [0, 1, 2].map(|axis| grid[axis].div_ceil(group[axis].max(1))),
                    trace,
                    streams: EngineStreams::new(),
                };
                in_view.insert(dispatch.id, traced);
            }
            Ok(())
        })?;
        self.thread_streams(&mut |id, streams| match in_view.remove(&id) {
            Some(traced) => visit(&TracedDispatch { streams, ..traced }),
            None => Ok(()),
        })?;
        in_view.values().try_for_each(visit)
    }
}
