//! A recording's thread traces, which are stored in pieces.

use std::collections::BTreeMap;
use std::io;

use rocscope_format::{self as format, Record, Recording, Section, TraceEnd};

use super::split_at_zeros;
use crate::{EngineStreams, StreamVisitor, Tables};

pub fn describe(tables: &mut Tables, it: &format::ThreadStream) {
    let trace = tables.thread_traces.entry(it.dispatch).or_default();
    (trace.device, trace.compute_unit) = (it.agent, it.compute_unit);
    trace.counters = split_at_zeros(it.counters).collect();
    trace.filled_its_buffer = it.end == TraceEnd::BufferFull;
    trace.had_memory_error = it.end == TraceEnd::MemoryError;
    trace.sizes.insert(it.engine, it.bytes);
}

/// A dispatch is visited as soon as it is whole. Of a stream with a gap, what comes before that is kept.
pub fn read(recording: &Recording, tables: &Tables, visit: StreamVisitor) -> io::Result<()> {
    let (mut begun, mut buffer) = (BTreeMap::<u64, EngineStreams>::new(), Vec::new());
    for chunk in recording.chunks(Section::Events) {
        for record in recording.load(chunk, &mut buffer)? {
            let Record::ThreadStreamPiece(piece) = record else {
                continue;
            };
            let Some(trace) = tables.thread_traces.get(&piece.dispatch) else {
                continue;
            };
            let streams = begun.entry(piece.dispatch).or_default();
            let stream = streams.entry(piece.engine).or_default();
            if piece.offset == stream.len() as u64 {
                stream.extend_from_slice(piece.bytes);
            }
            let sizes = streams
                .iter()
                .map(|(engine, it)| (*engine, it.len() as u64));
            if sizes.eq(trace.sizes.iter().map(|(&engine, &size)| (engine, size))) {
                visit(
                    piece.dispatch,
                    begun.remove(&piece.dispatch).unwrap_or_default(),
                )?;
            }
        }
    }
    (begun.into_iter()).try_for_each(|(dispatch, streams)| visit(dispatch, streams))
}
