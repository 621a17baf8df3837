//! Awkward text, damaged recordings and full disks.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rocscope_abi_tests::{Run, Scratch};
use rocscope_format::*;
use rocscope_outputs::{Destination, Format, Options, Problem, SummaryOptions};
use serde_json::{Value, json};

use crate::recording::{GPU, PID, Writer, call, dispatch, process, range};
use crate::{Converted, column, convert, having, items, only, otf2, read, sample};

fn everything() -> Options {
    let summary = SummaryOptions {
        overall: true,
        ..SummaryOptions::default()
    };
    Options {
        formats: Format::ALL.into(),
        stats: true,
        summary,
        ..Options::default()
    }
}

const NASTY: &str =
    "\"q\", 'q'\\\r\n\x1b[2J'); DROP TABLE x;-- </script><img src=x><!-- %s {{guid}} é🙂";

#[test]
fn any_text_stays_text_in_every_output() {
    let long = "long ".repeat(200_000);
    let messages: [&[u8]; 5] = [
        NASTY.as_bytes(),
        b"cut \xe2\x82 \xff",
        b"zero\0byte",
        b"",
        long.as_bytes(),
    ];
    let expected = json!([NASTY, "cut \u{fffd} \u{fffd}", "zero\u{fffd}byte", "", long]);
    let record = |folder: &Path| {
        let (name, command) = (messages[0], format!("{NASTY}\0"));
        let mut it = Writer::new(
            folder,
            Process {
                hostname: name,
                command: command.as_bytes(),
                ..process()
            },
        )
        .with_gpu();
        it.metadata(Thread { thread: PID, name });
        it.metadata(KernelSymbol {
            id: 4,
            code_object: 1,
            name,
            ..KernelSymbol::default()
        });
        for (id, message) in (1..).zip(messages) {
            it.event(range(id, message, [100 * id, 100 * id + 90 - id]));
        }
        it.event(Dispatch {
            range: 5,
            ..dispatch(1, 4, 9, [500, 510, 520])
        });
        it.kill()
    };
    let out = Converted::new(record, &everything());
    let same = |found: Value, output: &str| {
        assert!(found == expected, "{output}: {:.300}", found.to_string())
    };

    same(
        column(&out.read("csv", "marker_api_trace.csv"), "Function"),
        "CSV",
    );
    same(
        column(&out.read("csv", "marker_api_stats.csv"), "Name"),
        "statistics",
    );
    let data = &out.read("json", "results.json")["rocprofiler-sdk-tool"][0];
    same(column(&data["strings"]["marker_api"], "value"), "JSON");
    let [messages, others] = out.query([
        "SELECT json_extract(extdata, '$.message') FROM regions ORDER BY start",
        "SELECT k.name, t.name, hostname FROM kernels k JOIN threads t USING (tid)",
    ]);
    same(
        items(&messages).map(|row| row[0].clone()).collect(),
        "rocpd",
    );
    assert_eq!(others, json!([[NASTY, NASTY, NASTY]]));
    let slices = out.read("perfetto", "results.pftrace");
    same(
        column(&having(&slices, "category", "marker_api"), "name"),
        "Perfetto",
    );
    let events = &out.read("json", "trace.json")["traceEvents"];
    same(
        column(&having(events, "cat", "user_annotation"), "name"),
        "Chrome",
    );

    let page = out.read("page", "report.html");
    let mut shown = column(&page["ranges"], "Name");
    assert_eq!(shown[4], format!("{}…", &long[..2000]));
    shown[4] = long.clone().into();
    same(shown, "report");
    assert_eq!(
        (&page["work"][0]["Name"], &page["foreign"]),
        (&json!(NASTY), &json!(0))
    );

    assert!(
        otf2::print(&out.path("results.otf2"))
            .iter()
            .any(|line| line.contains("DROP TABLE x;-- </script>"))
    );
    let summary = &out.outcome.summary;
    assert!(summary.contains(r"\r\n\u{1b}[2J") && summary.len() < 20_000);
    assert!(
        summary.lines().skip(3).all(|line| line.is_empty()
            || line.starts_with("    | ")
            || line.starts_with("    |-"))
    );
}

#[test]
fn a_damaged_recording_gives_the_rest_and_says_what_is_missing() {
    let mut readable = 0;
    let record = |folder: &Path| {
        let mut paths = sample::steps(folder, 5000);
        let mut bytes = fs::read(&paths[0]).unwrap();
        bytes[80_000] ^= 1;
        bytes.truncate(bytes.len() - 3000);
        fs::write(&paths[0], bytes).unwrap();
        let count = |record: Record| readable += usize::from(matches!(record, Record::Range(_)));
        Recording::open(&paths[0])
            .unwrap()
            .for_each(Section::Events, count)
            .unwrap();
        fs::write(folder.join("notes.txt"), "not a recording").unwrap();
        paths.extend([folder.join("notes.txt"), folder.join("absent")]);
        paths
    };
    let out = Converted::with_problems(
        record,
        &Options {
            formats: vec![Format::Csv, Format::Report],
            ..Options::default()
        },
    );
    assert!((3000..5000).contains(&readable));
    assert_eq!(
        items(&out.read("csv", "marker_api_trace.csv")).count(),
        readable
    );
    let problems = out
        .outcome
        .problems
        .iter()
        .map(|it| format!("{it}\n"))
        .collect::<String>();
    for reason in [
        "notes.txt: not a rocscope recording",
        "absent: No such file",
        "are cut off",
        "are damaged",
    ] {
        assert!(problems.contains(reason), "{problems}");
    }
    assert!(out.text("report.html").contains("bytes are cut off"));
}

#[test]
fn losses_reach_the_caller_and_the_timelines() {
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process());
        it.event(range(1, b"kept", [0, 1]));
        it.finish(Summary {
            lost_events: 7,
            ..Default::default()
        })
    };
    let out = Converted::with_problems(record, &everything());
    assert!(matches!(
        out.outcome.problems[..],
        [Problem::Lost { records: 7, .. }]
    ));
    let notice = "7 events were lost while recording";
    assert_eq!(
        column(&out.read("perfetto", "results.pftrace"), "name"),
        json!(["kept", notice])
    );
    assert!(out.text("trace.json").contains(notice));
    assert!(out.text("report.html").contains("7 events were lost"));
}

/// Chunks have checksums, but the one that a killed process was writing has none.
#[test]
fn records_with_any_numbers_in_them_are_converted() {
    let state = Cell::new(1u64);
    let any = || {
        state.set(
            state
                .get()
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1),
        );
        let bits = state.get();
        [0, bits >> 61, GPU, u64::MAX, bits, bits >> 24][(bits >> 32) as usize % 6]
    };
    let small = || any() as u32;
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process()).with_gpu();
        for round in 0..300 {
            it.metadata(KernelSymbol {
                id: any(),
                code_object: any(),
                name: b"_Z",
                group_segment_size: small(),
                ..Default::default()
            });
            it.metadata(KindNames {
                kind: small(),
                ..Default::default()
            });
            it.metadata(Agent {
                id: any(),
                properties: &[0xff; 400][..round],
                ..Default::default()
            });
            it.metadata(ClockPair {
                boottime: any(),
                realtime: any(),
            });
            let role = [Role::Launch, Role::RecordEvent, Role::WaitEvent][round % 3];
            let [thread, operation] = [small(), small()];
            let events = [
                Record::Range(Range {
                    thread,
                    id: any(),
                    parent: any(),
                    start: any(),
                    duration: any(),
                    ..Default::default()
                }),
                Record::Call(Call {
                    kind: small(),
                    operation,
                    thread,
                    event: any(),
                    start: any(),
                    duration: any(),
                    ..call(any(), role, any(), [0; 2])
                }),
                Record::Dispatch(Dispatch {
                    range: any(),
                    agent: any(),
                    stream: any(),
                    workgroup: [small(); 3],
                    enqueued: any(),
                    start: any(),
                    duration: any(),
                    ..dispatch(any(), any(), any(), [0; 3])
                }),
                Record::MemoryCopy(MemoryCopy {
                    operation,
                    range: any(),
                    source_agent: any(),
                    start: any(),
                    duration: any(),
                    ..Default::default()
                }),
            ];
            for event in events {
                if round % 5 == 0 {
                    it.open(event)
                } else {
                    it.event(event)
                }
            }
        }
        it.kill()
    };
    let out = Converted::new(record, &everything());
    assert_eq!(out.outcome.activities, 1200);
    let [rows] =
        out.query(["SELECT (SELECT count(*) FROM rocpd_kernel_dispatch) - count(*) FROM kernels"]);
    assert_eq!(rows, json!([[0]]));
    for name in ["results.json", "trace.json"] {
        serde_json::from_str::<Value>(&out.text(name)).unwrap();
    }
    otf2::print(&out.path("results.otf2"));
}

#[test]
fn an_unusable_destination_is_named() {
    let folder = Scratch::new();
    let recordings = sample::training(&folder);
    let outcome = convert(
        &recordings,
        &Destination::Prefix(recordings[0].join("run")),
        &only(Format::Json),
        &mut |_| (),
    );
    assert!(
        outcome.problems[0].to_string().contains("run_results.json"),
        "{outcome:?}"
    );
    let outcome = convert(
        &recordings,
        &Destination::Stdout,
        &only(Format::Rocpd),
        &mut |_| (),
    );
    assert_eq!(
        outcome.problems[0].to_string(),
        "cannot write results.db: this format needs an output folder"
    );
    assert!(outcome.files.is_empty());
}

/// Writes fail part of the way, as on a full disk. The limit is the whole process's, so the test
/// starts itself again to convert.
#[test]
fn what_fitted_on_a_full_disk_is_valid() {
    const STEPS: usize = 20_000;
    if let Some(recording) = env::var_os("RECORDING").map(PathBuf::from) {
        let destination = Destination::Prefix(recording.with_file_name("run"));
        let options = Options {
            formats: vec![
                env::var("FORMAT")
                    .map(|it| Format::ALL[it.parse::<usize>().unwrap()])
                    .unwrap(),
            ],
            ..Options::default()
        };
        let outcome = convert(&[recording], &destination, &options, &mut |_| ());
        return outcome
            .problems
            .iter()
            .for_each(|problem| println!("{problem}"));
    }
    let folder = Scratch::new();
    let recording = &sample::steps(&folder, STEPS as u64)[0];
    let cut = |format: Format, limit: u32, name: &str| {
        let output = Run::new("sh")
            .args([
                "-c",
                r#"trap "" XFSZ; exec prlimit --fsize="$0" "$@""#,
                &limit.to_string(),
            ])
            .arg(env::current_exe().unwrap())
            .args(["--nocapture", "what_fitted_on_a_full_disk_is_valid"])
            .env("RECORDING", recording)
            .env("FORMAT", (format as usize).to_string())
            .succeed();
        let path = folder.join(format!("run_{name}"));
        assert!(
            output
                .stdout
                .contains(&format!("cannot write {}: ", path.display())),
            "{output:?}"
        );
        path
    };
    let some = |array: &Value| assert!((100..STEPS).contains(&items(array).count()));

    some(&read(
        "csv",
        &cut(Format::Csv, 500_000, "kernel_trace.csv"),
        &[],
    ));
    let data = |limit| {
        read("json", &cut(Format::Json, limit, "results.json"), &[])["rocprofiler-sdk-tool"][0]
            .take()
    };
    some(&data(400_000)["strings"]["marker_api"]);
    some(&data(2_000_000)["buffer_records"]["kernel_dispatch"]);
    some(&read("json", &cut(Format::Chrome, 300_000, "trace.json"), &[])["traceEvents"]);
    some(&read(
        "perfetto",
        &cut(Format::Perfetto, 300_000, "results.pftrace"),
        &[],
    ));
    let queries = ["SELECT id FROM kernels", "PRAGMA foreign_key_check"];
    let rows = read(
        "sql",
        &cut(Format::Rocpd, 7_000_000, "results.db"),
        &queries,
    );
    some(&rows[0]);
    assert_eq!(rows[1], json!([]));
    let page = read("page", &cut(Format::Report, 500_000, "report.html"), &[]);
    assert!(page["notices"][0].as_str().unwrap().contains("cut short"));
    assert!(page["inView"].as_u64() > Some(1000));

    // Where nothing valid fits, nothing is left.
    for (format, name) in [
        (Format::Otf2, "results.otf2"),
        (Format::Rocpd, "results.db"),
        (Format::Report, "report.html"),
    ] {
        assert!(!cut(format, 10_000, name).exists());
    }
}
