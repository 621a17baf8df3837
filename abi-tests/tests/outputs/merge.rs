//! Several ranks on one timeline, and parts of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Run, Scratch, prefix};
use rocscope_format::{ClockPair, Dispatch, Process, Range};
use rocscope_outputs::{Destination, Format, Input, Options, Selection};
use serde_json::json;

use crate::recording::{START, Writer, at, dispatch, process, range};
use crate::{Converted, column, convert, having, items, only, otf2, read, sample};

const HOUR: u64 = 3_600_000_000_000;

/// Four ranks with one pid, on two hosts, whose steps begin at the same real time. The first host
/// booted an hour after the second, and rank 2 is the slowest.
fn ranks(folder: &Path) -> Vec<PathBuf> {
    let record = |rank: u32| {
        let (hostname, uptime) = if rank < 2 {
            (b"node0", 0)
        } else {
            (b"node1", HOUR)
        };
        let process = Process {
            rank,
            world_size: 4,
            hostname,
            start: START + uptime,
            ..process()
        };
        let mut it = Writer::new(folder, process).with_gpu();
        // The second rank of each host read its two clocks 40 ns apart.
        it.metadata(ClockPair {
            boottime: START + uptime,
            realtime: 1000 * HOUR + 40 * u64::from(rank % 2),
        });
        let length = [100, 110, 190, 120][rank as usize];
        it.event(Range {
            start: at(100) + uptime,
            ..range(1, b"step", [0, length])
        });
        it.event(Dispatch {
            start: at(150) + uptime,
            enqueued: 0,
            ..dispatch(1, 2, 2, [0, 0, 10])
        });
        it.kill()
    };
    [3, 1, 0, 2].into_iter().flat_map(record).collect()
}

#[test]
fn hosts_share_one_clock_and_ranks_stay_apart() {
    let out = Converted::new(
        ranks,
        &Options {
            formats: Format::ALL.into(),
            ..Options::default()
        },
    );
    let starts = json!([at(100) + HOUR; 4].to_vec());

    let ranges = out.read("csv", "marker_api_trace.csv");
    assert_eq!(column(&ranges, "Rank"), json!([0, 1, 2, 3]));
    assert_eq!(column(&ranges, "Start_Timestamp"), starts);

    let processes = &out.read("json", "results.json")["rocprofiler-sdk-tool"];
    let first_ranges = items(processes)
        .map(|it| it["buffer_records"]["marker_api"][0].clone())
        .collect();
    assert_eq!(column(&first_ranges, "start_timestamp"), starts);

    let [broken, hosts, regions, kernels] = out.query([
        "PRAGMA foreign_key_check",
        "SELECT hostname, count(*) FROM processes GROUP BY 1",
        "SELECT count(*), count(DISTINCT start) FROM regions",
        "SELECT total_calls FROM top_kernels",
    ]);
    assert_eq!(
        json!([broken, hosts, regions, kernels]),
        json!([[], [["node0", 2], ["node1", 2]], [[4, 1]], [[4]]])
    );

    let distinct = |values: serde_json::Value| {
        items(&values)
            .map(ToString::to_string)
            .collect::<BTreeSet<_>>()
            .len()
    };
    let slices = out.read("perfetto", "results.pftrace");
    assert_eq!(column(&having(&slices, "name", "step"), "start"), starts);
    assert_eq!(distinct(column(&slices, "track")), 8);
    assert_eq!(
        distinct(column(&having(&slices, "name", "relu"), "flows")),
        4
    );
    let events = having(&out.read("json", "trace.json")["traceEvents"], "ph", "X");
    assert_eq!(distinct(column(&events, "pid")), 8);

    let lines = otf2::print(&out.path("results.otf2"));
    let entry = format!(" {} Region: \"step\"", starts[0]);
    assert_eq!(
        lines
            .iter()
            .filter(|line| line.starts_with("ENTER") && line.contains(&entry))
            .count(),
        4
    );

    // Rank 2's step is the longest, but its GPU has no more work than the others.
    let page = out.read("page", "report.html");
    assert_eq!(column(&page["ranks"], "Compute"), json!(vec!["10.0 µs"; 4]));
    assert_eq!(
        column(&page["ranks"], "Rank"),
        json!(["rank 0", "rank 1", "rank 2", "rank 3"])
    );
}

#[test]
fn ranks_can_be_chosen_without_moving_the_clock() {
    let selection = Selection {
        ranks: vec![0..=1, 7..=9],
        ..Selection::default()
    };
    let ranges = Converted::new(
        ranks,
        &Options {
            selection,
            ..only(Format::Csv)
        },
    )
    .read("csv", "marker_api_trace.csv");
    assert_eq!(column(&ranges, "Rank"), json!([0, 1]));
    assert_eq!(ranges[0]["Start_Timestamp"], at(100) + HOUR);
}

#[test]
fn a_span_of_time_keeps_whatever_overlaps_it() {
    let selection = Selection {
        from: Some(690_000),
        to: Some(735_000),
        ..Selection::default()
    };
    let out = Converted::new(
        sample::training,
        &Options {
            selection,
            ..only(Format::Perfetto)
        },
    );
    let slices = out.read("perfetto", "results.pftrace");
    assert_eq!(
        column(&slices, "category"),
        json!([
            "marker_api",
            "projection",
            "marker_api",
            "kernel_dispatch",
            "hip_api"
        ])
    );
    assert_eq!(slices[1]["start"], at(150));
    assert_eq!(out.outcome.activities, 4);
}

#[test]
fn parts_of_a_run_count_from_the_origin_of_the_whole() {
    let folder = Scratch::new();
    // The second process starts 500 later, on a host that booted an hour before.
    let record = |rank: u32, uptime: u64, delay: u64| {
        let start = at(delay) + uptime;
        let mut it = Writer::new(
            &folder,
            Process {
                rank,
                start,
                hostname: &[rank as u8 + b'a'],
                ..process()
            },
        );
        it.metadata(ClockPair {
            boottime: uptime,
            realtime: 1000 * HOUR,
        });
        for (name, time) in [(&b"early"[..], 600), (b"late", 900)] {
            it.event(Range {
                start: at(time) + uptime,
                ..range(1, name, [0, 10])
            });
        }
        it.kill()
    };
    let recordings = [record(0, 0, 0), record(1, HOUR, 500)];
    let origin = Input::recordings(&recordings.concat()).origin();
    let options = Options {
        selection: Selection {
            from: Some(800_000),
            origin,
            ..Selection::default()
        },
        ..only(Format::Csv)
    };
    for part in recordings {
        let ranges = Converted::new(|_| part, &options).read("csv", "marker_api_trace.csv");
        assert_eq!(column(&ranges, "Function"), json!(["late"]));
    }
}

#[test]
fn progress_rises_steadily_to_its_total() {
    let folder = Scratch::new();
    let options = Options {
        formats: vec![Format::Csv, Format::Json],
        stats: true,
        ..Options::default()
    };
    let mut reports = Vec::new();
    convert(
        &sample::steps(&folder, 5000),
        &Destination::Prefix(folder.join("run")),
        &options,
        &mut |it| reports.push(it),
    );
    let last = reports.last().unwrap();
    assert_eq!(last.done, last.total);
    assert!(reports.iter().all(|it| it.total == last.total));
    assert!(
        reports
            .windows(2)
            .all(|pair| (pair[0].done..pair[0].done + last.total / 8).contains(&pair[1].done))
    );
}

#[test]
fn the_command_merges_more_ranks_than_it_may_open_files() {
    let folder = Scratch::new();
    for rank in 0..200 {
        let mut it = Writer::new(
            &folder,
            Process {
                rank,
                pid: 1000 + rank,
                world_size: 200,
                ..process()
            },
        );
        it.event(range(1, b"step", [0, 10]));
        it.kill();
    }
    Run::new("prlimit")
        .arg("--nofile=20")
        .arg(prefix().join("bin/rocscope"))
        .args([
            "merge", "--rank", "50-199", "-o", "all", "-f", "csv", "json", "rocpd", "pftrace",
            "chrome", "html", "otf2",
        ])
        .current_dir(&folder)
        .succeed();
    let ranges = read("csv", &folder.join("all_marker_api_trace.csv"), &[]);
    assert_eq!(
        column(&ranges, "Rank"),
        json!((50..200).collect::<Vec<_>>())
    );
}
