//! What ended before something else began has the earlier row, however the recording holds them.

use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Run, Scratch, prefix};
use rocscope_format::{Dispatch, Range, ThreadStream, ThreadStreamPiece};
use rocscope_model::{Input, Trace, View};
use rocscope_outputs::{Format, Options};
use serde_json::json;

use crate::recording::{GPU, Writer, dispatch, process, range};
use crate::{Converted, column};

/// Two threads take turns at ranges and two queues at kernels. Each one's records are together.
fn interleaved(folder: &Path) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    for side in [1, 0] {
        for id in (1..=1000).filter(|id| id % 2 == side) {
            it.event(Range {
                thread: side as u32,
                ..range(id, b"turn", [10 * id, 10 * id + 5])
            });
            it.event(Dispatch {
                queue: side,
                ..dispatch(id, 2, id, [0, 10 * id, 10 * id + 5])
            });
        }
    }
    it.kill()
}

#[test]
fn rows_and_records_are_in_order_of_time_in_files_and_on_streams() {
    let out = Converted::new(
        interleaved,
        &Options {
            formats: vec![Format::Csv, Format::Json],
            ..Options::default()
        },
    );
    let (expected, data) = (json!((1..=1000).collect::<Vec<_>>()), out.json());
    for (file, key) in [
        ("kernel_trace.csv", "kernel_dispatch"),
        ("marker_api_trace.csv", "marker_api"),
    ] {
        assert_eq!(column(&out.read("csv", file), "Correlation_Id"), expected);
        assert_eq!(
            column(
                &column(&data["buffer_records"][key], "correlation_id"),
                "internal"
            ),
            expected
        );
    }
    assert_eq!(out.outcome.files.len(), 4);

    let run = Run::new(prefix().join("bin/rocscope")).args(["convert", "-d", "stdout"]);
    let files =
        ["marker_api_trace.csv", "kernel_trace.csv", "agent_info.csv"].map(|name| out.text(name));
    assert!(run.arg(out.folder.join("0.rocscope")).succeed().stdout == files.concat());
}

/// The thread that waits for a dispatch and the SDK's own both record them, each into its own chunks.
#[test]
fn thread_traces_come_in_the_order_of_launch() {
    let folder = Scratch::new();
    let mut it = Writer::new(&folder, process()).with_gpu();
    for id in [2, 3, 1] {
        it.event(dispatch(id, 2, id, [0, 10 * id, 10 * id + 5]));
        it.metadata(ThreadStream {
            dispatch: id,
            agent: GPU,
            bytes: 2,
            ..ThreadStream::default()
        });
        for offset in [0, 1] {
            it.event(ThreadStreamPiece {
                dispatch: id,
                engine: 0,
                offset,
                bytes: &[(10 * id + offset) as u8],
            });
        }
    }
    let view = View::default();
    let trace = Trace::new(Input::recordings(&it.kill()), &view);
    let mut streams = Vec::new();
    for process in trace.processes() {
        let read = process.thread_traces(|traced| {
            streams.push((traced.id, traced.streams[&0].clone()));
            Ok(())
        });
        read.unwrap();
    }
    assert_eq!(
        streams,
        [(1, vec![10, 11]), (2, vec![20, 21]), (3, vec![30, 31])]
    );
}
