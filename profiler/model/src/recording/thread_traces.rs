//! A recording's thread traces, which are stored in pieces.

use std::collections::BTreeMap;
use std::{io, ptr};

use rocscope_format::{
    self as format, Chunk, Record, Recording, Records, Section, ThreadStreamPiece, TraceEnd,
};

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

/// Visits dispatches in the order of launch, whichever threads recorded them. Of a stream with a gap,
/// what comes before that is kept.
pub fn read(recording: &Recording, visit: StreamVisitor) -> io::Result<()> {
    let (mut chunks_of, mut buffer) = (BTreeMap::<u64, Vec<&Chunk>>::new(), Vec::new());
    for chunk in recording.chunks(Section::Events) {
        for piece in pieces(recording.load(chunk, &mut buffer)?) {
            let chunks = chunks_of.entry(piece.dispatch).or_default();
            if chunks.last().is_none_or(|&last| !ptr::eq(last, chunk)) {
                chunks.push(chunk);
            }
        }
    }
    for (dispatch, chunks) in chunks_of {
        let mut streams = EngineStreams::new();
        for chunk in chunks {
            let all = pieces(recording.load(chunk, &mut buffer)?);
            for piece in all.filter(|it| it.dispatch == dispatch) {
                let stream = streams.entry(piece.engine).or_default();
                if piece.offset == stream.len() as u64 {
                    stream.extend_from_slice(piece.bytes);
                }
            }
        }
        visit(dispatch, streams)?;
    }
    Ok(())
}

fn pieces(records: Records<'_>) -> impl Iterator<Item = ThreadStreamPiece<'_>> {
    records.filter_map(|record| {
        let Record::ThreadStreamPiece(piece) = record else {
            return None;
        };
        Some(piece)
    })
}
