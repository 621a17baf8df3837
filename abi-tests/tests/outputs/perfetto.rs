//! Perfetto traces, and what the model derives for timelines: projections, waits and flows.

use std::path::Path;

use rocscope_format::{Range, RangeKind};
use rocscope_outputs::{Format, Options};
use serde_json::{Value, json};

use crate::recording::{GEMM, START, Writer, process, range};
use crate::{Converted, column, having, items, only, sample};

fn stream(number: u64) -> String {
    format!("train 1000 > STREAM [\" {number} \"]")
}

/// Each slice's track, name and microseconds.
fn outline(slices: &Value) -> Vec<String> {
    let time = |value: &Value| (value.as_u64().unwrap() - START) / 1000;
    let line = |it: &Value| {
        let [track, name] = ["track", "name"].map(|key| it[key].as_str().unwrap());
        format!(
            "{track} | {name} {}-{}",
            time(&it["start"]),
            time(&it["end"])
        )
    };
    items(slices).map(line).collect()
}

#[test]
fn slices_are_on_their_tracks_with_flows_and_projections() {
    let slices = Converted::new(sample::training, &only(Format::Perfetto))
        .read("perfetto", "results.pftrace");
    let of = |category| having(&slices, "category", category);
    let markers = |operation: u64| having(&of("marker_api"), "operation", operation);
    let [first, second] = [1, 2].map(stream);
    assert_eq!(
        outline(&markers(1)),
        [
            "1000/1000 trainer | step 100-1000",
            "1000/1000 trainer | forward 110-400"
        ]
    );
    assert_eq!(
        outline(&of("hsa_api")),
        ["1000/1000 trainer | hsa_signal_store_screlease 122-124"]
    );
    assert_eq!(
        outline(&markers(2)),
        ["train 1000 > Process: ranges | load 300-1100"]
    );
    assert_eq!(
        outline(&of("kernel_dispatch"))[3..],
        [format!("{first}  | __amd_rocclr_fillBufferAligned 740-750")]
    );
    assert_eq!(
        outline(&of("memory_copy")),
        [format!("{second}  | MEMORY_COPY_HOST_TO_DEVICE 440-540")]
    );
    assert_eq!(
        outline(&of("barrier")),
        [format!("{second} barriers | Barrier 413-418")]
    );
    assert_eq!(column(&markers(0), "name"), json!(["begin"]));
    assert_eq!(
        column(&of("overhead"), "name"),
        json!(["Starting the recorder"])
    );

    assert_eq!(
        outline(&of("projection")),
        [
            format!("{first} ranges | step 150-750"),
            format!("{first} ranges | forward 150-400"),
            format!("{second} ranges | step 440-540"),
        ]
    );
    assert_eq!(
        column(&of("projection"), "busy ns"),
        json!([450_000, 240_000, 100_000])
    );

    let linked = |flow: u64| column(&having(&slices, "flows", json!([flow])), "name");
    assert_eq!(linked(3), json!(["hipLaunchKernel", GEMM]));
    assert_eq!(
        linked(8),
        json!(["hipMemcpyAsync", "MEMORY_COPY_HOST_TO_DEVICE"])
    );
    assert_eq!(linked(6), json!(["hipEventRecord", "Stream Wait Event"]));
    assert_eq!(
        column(&of("wait"), "waits for"),
        json!(["an event on stream 1", "stream 1"])
    );
    assert_eq!(
        column(&of("kernel_dispatch"), "launch delay ns"),
        json!([25_000, 215_000, 15_000, 8000])
    );
}

#[test]
fn work_can_be_grouped_by_queue() {
    let out = Converted::new(
        sample::training,
        &Options {
            group_by_queue: true,
            ..only(Format::Perfetto)
        },
    );
    let slices = out.read("perfetto", "results.pftrace");
    let track = |category| having(&slices, "category", category)[0]["track"].clone();
    assert_eq!(
        track("kernel_dispatch"),
        "train 1000 > COMPUTE Agent [1] QUEUE [8] GPU"
    );
    assert_eq!(
        track("memory_copy"),
        "train 1000 > COPY to AGENT [1] THREAD [0] (GPU)"
    );
}

#[test]
fn ranges_that_overlap_keep_their_own_ends() {
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process());
        for id in 0..200 {
            it.event(Range {
                kind: RangeKind::Process,
                ..range(id + 1, b"request", [id, id + 100])
            });
        }
        it.kill()
    };
    let slices =
        Converted::new(record, &only(Format::Perfetto)).read("perfetto", "results.pftrace");
    let expected =
        (0..200).map(|id| format!("train 1000 > Process: ranges | request {id}-{}", id + 100));
    assert_eq!(outline(&slices), expected.collect::<Vec<_>>());
}

#[test]
fn what_had_not_ended_is_flagged_and_projected() {
    let slices =
        Converted::new(sample::hung, &only(Format::Perfetto)).read("perfetto", "results.pftrace");
    assert_eq!(
        column(&having(&slices, "unfinished", true), "name"),
        json!([
            "epoch",
            "stuck step",
            GEMM,
            "hipDeviceSynchronize",
            "Context Sync"
        ])
    );
    assert_eq!(
        outline(&having(&slices, "category", "projection")),
        ["epoch", "stuck step"].map(|name| format!("{} ranges | {name} 140-190", stream(1)))
    );
}
