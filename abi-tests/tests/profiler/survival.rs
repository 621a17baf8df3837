//! Whatever was recorded survives, and whatever was not is reported.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use rocscope_abi_tests::*;
use rocscope_format::{Ending, RangeKind, Section};

use crate::support::*;

const RAW: &str = "--marker-trace -f raw -o x";

#[test]
fn every_way_of_ending_keeps_the_events_and_the_status() {
    let (code, signal) = (|code| (Some(code), None), |signal| (None, Some(signal)));
    let endings = [
        ("", code(0)),
        ("exit:7", code(7)),
        ("_exit:5", code(5)),
        ("raise:9", signal(9)),
        ("raise:11", signal(11)),
        ("raise:6", signal(6)),
    ];
    for (ending, expected) in endings {
        let folder = Scratch::new();
        let output = traced(
            &folder,
            RAW,
            &format!("start:job push:step ranges:5000 {ending}"),
        )
        .output();
        assert_eq!(
            (output.status.code(), output.status.signal()),
            expected,
            "{output}"
        );
        let kept = Kept::read(&folder, "x");
        assert_eq!(kept.ranges(Section::Events), numbers(0..5000));
        let mut open = kept.ranges(Section::Open);
        open.sort();
        assert_eq!(open, ["job", "step"]);
        let is_clean = kept.summary.end != 0 && kept.summary.ending == Ending::Clean;
        assert_eq!(is_clean, matches!(ending, "" | "exit:7"));

        assert_eq!(files(&folder), ["x_recording.rocscope"]);
    }
}

#[test]
fn a_kill_in_mid_stream_leaves_each_thread_an_unbroken_run() {
    let folder = Scratch::new();
    let mut run = traced(
        &folder,
        RAW,
        "threads:3 ranges:3000 pid ranges:100000000 end",
    )
    .spawn();
    let pid = (0..3).map(|_| number_in(&run.read_line())).last().unwrap();
    kill(pid, libc::SIGKILL);
    assert_eq!(run.wait().status.signal(), Some(libc::SIGKILL));
    let kept = Kept::read(&folder, "x");
    let mut threads = HashMap::<u32, Vec<String>>::new();
    for range in [
        pick!(kept, Section::Events, Range),
        pick!(kept, Section::Open, Range),
    ]
    .concat()
    {
        threads
            .entry(range.thread)
            .or_default()
            .push(String::from_utf8_lossy(range.text).into());
    }
    assert_eq!(threads.len(), 3);
    for texts in threads.values() {
        assert_eq!(
            *texts,
            [numbers(0..3000), numbers(0..texts.len() - 3000)].concat()
        );
    }
}

#[test]
fn ranges_know_their_kind_thread_and_parent() {
    let folder = Scratch::new();
    traced(
        &folder,
        RAW,
        "name:trainer push:outer start:job push:inner mark:here pop pop threads:1 stop end",
    )
    .succeed();
    let kept = Kept::read(&folder, "x");
    let [mark, inner, outer, job] = pick!(kept, Section::Events, Range)[..] else {
        panic!("{:?}", kept.ranges(Section::Events))
    };
    assert_eq!(
        [mark.kind, inner.kind, job.kind],
        [RangeKind::Mark, RangeKind::Thread, RangeKind::Process]
    );
    assert_eq!(
        [mark.parent, inner.parent, outer.parent],
        [inner.id, outer.id, 0]
    );
    assert!(
        outer.start < inner.start && inner.start + inner.duration < outer.start + outer.duration
    );
    assert_eq!(job.thread, outer.thread);
    let names = pick!(kept, Section::Metadata, Thread);
    assert_eq!(
        names
            .iter()
            .rfind(|thread| thread.thread == outer.thread)
            .unwrap()
            .name,
        b"trainer"
    );
}

#[test]
fn ranges_of_both_roctx_libraries_nest_in_one_stack() {
    let folder = Scratch::new();
    let steps = "mark:first new:outer new:early old:late new new:inside new old new:after new new new:last new";
    traced(&folder, RAW, steps).succeed();
    let kept = Kept::read(&folder, "x");
    let [_, late, inside, early, after, outer, last] = pick!(kept, Section::Events, Range)[..]
    else {
        panic!("{:?}", kept.ranges(Section::Events))
    };
    assert_eq!(
        [early, late, inside, after, last].map(|range| range.parent),
        [outer.id, early.id, early.id, outer.id, 0]
    );
}

#[test]
fn any_text_and_any_depth_is_kept() {
    let folder = Scratch::new();
    traced(
        &folder,
        RAW,
        "mark:first hostile repeat:20000 push:deep end repeat:19000 pop end",
    )
    .succeed();
    let kept = Kept::read(&folder, "x");
    let ranges = pick!(kept, Section::Events, Range);
    let texts: Vec<_> = ranges.iter().map(|range| range.text).take(4).collect();
    assert!(
        texts
            == [
                &b"first"[..],
                b"",
                b"\xff\xfe\"a\",\n'; DROP TABLE t;--<b>",
                &[b'x'; 1 << 20]
            ]
    );
    assert_eq!(
        (ranges.len(), kept.ranges(Section::Open).len()),
        (19_004, 1000)
    );
}

#[test]
fn messages_of_every_short_length_nest_and_fill_chunks_of_both_sizes() {
    const ROUNDS: usize = 200;
    let alphabet: String = ('a'..='z').cycle().take(140).collect();
    let texts: Vec<_> = (0..alphabet.len())
        .map(|start| &alphabet[start..])
        .chain([""])
        .collect();
    let pushes: String = texts.iter().map(|text| format!("push:{text} ")).collect();
    let steps = format!(
        "repeat:{ROUNDS} {pushes} repeat:{} pop end end",
        texts.len()
    );
    let folder = Scratch::new();
    traced(&folder, RAW, &steps).succeed();

    let kept = Kept::read(&folder, "x");
    let ranges = pick!(kept, Section::Events, Range);
    assert_eq!(ranges.len(), ROUNDS * texts.len());
    for round in ranges.chunks(texts.len()) {
        let found = round.iter().rev().map(|range| range.text);
        assert!(found.eq(texts.iter().map(|text| text.as_bytes())));
        for [inner, outer] in round.array_windows() {
            assert_eq!(inner.parent, outer.id);
            assert!(outer.start <= inner.start);
            assert!(inner.start + inner.duration <= outer.start + outer.duration);
        }
        assert!(round[round.len() - 1].duration > round[0].duration);
    }
    assert_eq!(kept.ranges(Section::Open), [""; 0]);
}

#[test]
fn ranges_in_a_signal_handler_corrupt_nothing() {
    let folder = Scratch::new();
    let output = traced(
        &folder,
        RAW,
        "mark:first interrupt:500 ranges:30000 interrupt:0 handled",
    )
    .succeed();
    let (handlers, own): (Vec<_>, Vec<_>) = Kept::read(&folder, "x")
        .ranges(Section::Events)
        .into_iter()
        .skip(1)
        .partition(|text| text == "handler");
    assert_eq!(own, numbers(0..30_000));
    assert!(!handlers.is_empty());
    assert_eq!(handlers.len(), number_in(&output.stdout) as usize);
}

#[test]
fn closing_every_descriptor_loses_nothing() {
    let folder = Scratch::new();
    traced(&folder, RAW, "mark:0 closeall ranges:10000").succeed();
    assert_eq!(
        Kept::read(&folder, "x").ranges(Section::Events)[1..],
        numbers(0..10_000)
    );
}

#[test]
fn memory_does_not_grow_with_the_events() {
    let folder = Scratch::new();
    // By the first peak, the thread has filled the larger chunk of a busy writer.
    let output = traced(
        &folder,
        RAW,
        "ranges:150000 peak ranges:150000 repeat:300 threads:1 push:a pop end end peak",
    )
    .succeed();
    let peaks: Vec<_> = output.stdout.lines().map(number_in).collect();
    assert!(peaks[1] - peaks[0] < 1024, "{peaks:?}");
}

#[test]
fn without_room_the_program_carries_on_and_every_loss_is_counted() {
    let folder = Scratch::new();
    let output = traced(&folder, RAW, "mark:0 limit:300000 ranges:30000 pid").output();
    assert_says(&output, 1, "were lost");
    assert!(output.stdout.starts_with("pid"), "{output}");
    let kept = Kept::read(&folder, "x");
    let ranges = kept.ranges(Section::Events);
    assert!(kept.summary.lost_events > 0);
    assert_eq!(ranges.len() as u64 + kept.summary.lost_events, 30_001);
    assert_eq!(ranges[1..5000], numbers(0..4999));

    // The room ends in the middle of a busy writer's chunk.
    let output = traced(&folder, RAW, "mark:0 limit:3300000 ranges:300000").output();
    assert_says(&output, 1, "were lost");
    let kept = Kept::read(&folder, "x");
    let ranges = kept.ranges(Section::Events);
    assert_eq!(ranges.len() as u64 + kept.summary.lost_events, 300_001);
    assert_eq!(ranges[1..80_000], numbers(0..79_999));

    assert_says(
        &traced(&folder, RAW, "limit:0 ranges:10").output(),
        1,
        "10 events were lost",
    );
    assert_says(
        &traced(&folder, RAW, "limit:0 ranges:10 exit:3").output(),
        3,
        "10 events were lost",
    );
}

#[test]
fn an_output_that_cannot_be_written_keeps_the_recordings() {
    let folder = Scratch::new();
    std::os::unix::fs::symlink("/dev/full", folder.join("x_marker_api_trace.csv")).unwrap();
    fs::create_dir(folder.join("x_results.json")).unwrap();
    assert_says(
        &traced(&folder, "--marker-trace -f csv json -o x", "ranges:3").output(),
        1,
        "rocscope convert",
    );
    rocscope(&folder, "convert -d elsewhere").succeed();
    assert_eq!(marker_rows(&folder, "elsewhere/x"), numbers(0..3));
}

#[test]
fn convert_recovers_a_run_whose_rocscope_was_killed() {
    for temporary in [None, Some(Scratch::new())] {
        let folder = Scratch::new();
        let mut run = traced(
            &folder,
            "--marker-trace -f csv -d out -o x",
            "ranges:3 wait mark:orphan hang",
        );
        if let Some(temporary) = &temporary {
            run = run.env("ROCPROF_TMPDIR", temporary);
        }
        let mut run = run.spawn();
        let pid = number_in(&run.read_line());
        let session = fs::read_dir(folder.join("out"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        assert_eq!(
            session.metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
        run.signal(libc::SIGKILL);
        run.write_line("");
        run.read_line();
        kill(pid, libc::SIGKILL);
        run.wait();

        // The kernel lets go of a dead process's locks a moment after it closes its pipes.
        wait_until(|| {
            !rocscope(&Scratch::new(), "convert")
                .arg(folder.join("out"))
                .succeed()
                .stderr
                .contains("still run")
        });
        assert_eq!(marker_rows(&folder, "out/x"), ["0", "1", "2", "orphan"]);
        assert_eq!(
            files(&folder),
            ["out/x_marker_api_trace.csv", "out/x_recording.rocscope"]
        );
        assert_eq!(
            folder
                .join("out/x_recording.rocscope")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
        temporary.inspect(|temporary| assert_eq!(files(temporary), [""; 0]));
    }
}

#[test]
fn a_cut_recording_gives_what_is_readable_and_says_so() {
    let folder = Scratch::new();
    traced(&folder, RAW, "ranges:20000").succeed();
    fs::File::options()
        .write(true)
        .open(folder.join("x_recording.rocscope"))
        .unwrap()
        .set_len(300_000)
        .unwrap();
    assert_says(
        &rocscope(&folder, "convert x_recording.rocscope -f csv").output(),
        1,
        "cut off",
    );
    assert_eq!(marker_rows(&folder, "x")[..5000], numbers(0..5000));

    fs::write(folder.join("notes.rocscope"), "hello").unwrap();
    assert_says(
        &rocscope(&folder, "convert notes.rocscope").output(),
        1,
        "not a rocscope recording",
    );
}

#[test]
fn a_process_starts_before_it_first_uses_roctx() {
    let folder = Scratch::new();
    traced(&folder, RAW, "sleep:100 mark:late").succeed();
    let kept = Kept::read(&folder, "x");
    let (process, mark) = (
        pick!(kept, Section::Metadata, Process)[0],
        pick!(kept, Section::Events, Range)[0],
    );
    assert!(process.start > 0 && mark.start - process.start >= 100_000_000);
}

#[test]
fn attaching_again_and_again_leaves_nothing_in_the_program() {
    let steps =
        "mark:ready pid repeat:100000000 push:outer start:job ranges:200 sleep:1 stop pop end";
    let mut run = (Run::new(script())
        .args(steps.split(' '))
        .env("ROCP_TOOL_ATTACH", "1"))
    .spawn();
    let pid = number_in(&run.read_line());
    let held_after_attaching = || {
        let options =
            format!("--attach {pid} --attach-duration-msec 30 --marker-trace -f raw -o x");
        // Until the program has had a turn, and so has the state that its thread keeps for good.
        wait_until(|| {
            let folder = Scratch::new();
            rocscope(&folder, &options).output();
            folder.join("x_recording.rocscope").exists()
        });
        let maps = || fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
        wait_until(|| !maps().contains(".rocscope-"));
        let count = |name| fs::read_dir(format!("/proc/{pid}/{name}")).unwrap().count();
        (count("task"), count("fd"), maps().lines().count())
    };
    let first = held_after_attaching();
    for _ in 0..3 {
        assert_eq!(held_after_attaching(), first);
    }
}
