//! OTF2 archives, as `otf2-print` reads them.

use std::path::Path;

use rocscope_abi_tests::Run;
use rocscope_format::{Range, RangeKind};
use rocscope_outputs::{Destination, Format};

use crate::recording::{GEMM, Writer, at, process, range};
use crate::{Converted, convert, only, sample};

/// The definitions and events, with single spaces. Any complaint fails the test.
pub fn print(anchor: &Path) -> Vec<String> {
    let output = Run::new("otf2-print")
        .args(["-Werror", "--show-all"])
        .arg(anchor)
        .succeed();
    assert_eq!(output.stderr, "");
    let squeeze = |line: &str| {
        line.split(' ')
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    output.stdout.lines().map(squeeze).collect()
}

/// The events of the location called `name`, each as its kind, time and region.
fn events(lines: &[String], name: &str) -> Vec<String> {
    let defines = |line: &&String| {
        line.starts_with("LOCATION ") && line.contains(&format!(" Name: \"{name}\""))
    };
    let location = lines
        .iter()
        .find(defines)
        .unwrap()
        .split(' ')
        .nth(1)
        .unwrap();
    let event = |line: &String| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [kind @ ("ENTER" | "LEAVE"), id, time, rest] if id == location => {
            Some(format!("{kind} {time} {}", rest.split('"').nth(1)?))
        }
        _ => None,
    };
    lines.iter().filter_map(event).collect()
}

#[test]
fn locations_have_their_events_nested_and_in_order() {
    let out = Converted::new(sample::training, &only(Format::Otf2));
    let lines = print(&out.path("results.otf2"));
    let expected = |events: &[(&str, u64, &str)]| -> Vec<_> {
        events
            .iter()
            .map(|(kind, time, name)| format!("{kind} {} {name}", at(*time)))
            .collect()
    };
    assert_eq!(
        events(&lines, "Thread 1000 (trainer)")[..8],
        expected(&[
            ("ENTER", 50, "begin"),
            ("LEAVE", 50, "begin"),
            ("ENTER", 100, "step"),
            ("ENTER", 110, "forward"),
            ("ENTER", 120, "hipLaunchKernel"),
            ("ENTER", 122, "hsa_signal_store_screlease"),
            ("LEAVE", 124, "hsa_signal_store_screlease"),
            ("LEAVE", 130, "hipLaunchKernel"),
        ])
    );
    assert_eq!(
        events(&lines, "Thread 1000, Compute on GPU Agent-1, Queue 8")[..4],
        expected(&[
            ("ENTER", 360, "relu"),
            ("LEAVE", 400, "relu"),
            ("ENTER", 520, GEMM),
            ("LEAVE", 720, GEMM)
        ])
    );
    let has = |parts: [&str; 2]| {
        lines
            .iter()
            .any(|line| parts.iter().all(|part| line.contains(part)))
    };
    assert!(has(["Name: \"gfx942\"", "Type: ACCELERATOR"]));
}

#[test]
fn an_earlier_archive_is_replaced() {
    let out = Converted::new(sample::training, &only(Format::Otf2));
    let hung = sample::hung(&out.folder.join("out"));
    let outcome = convert(
        &hung,
        &Destination::Prefix(out.folder.join("out/run")),
        &only(Format::Otf2),
        &mut |_| (),
    );
    assert!(outcome.problems.is_empty(), "{outcome:?}");
    let lines = print(&out.path("results.otf2"));
    assert!(
        lines
            .iter()
            .any(|line| line.contains(GEMM) && line.contains("kernel, unfinished"))
    );
    assert!(!lines.iter().any(|line| line.contains("forward")));
}

#[test]
fn the_files_are_bounded_however_many_events_overlap() {
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process());
        for id in 0..3000 {
            it.event(Range {
                kind: RangeKind::Process,
                ..range(id + 1, b"request", [id, id + 5000])
            });
        }
        it.kill()
    };
    let out = Converted::new(record, &only(Format::Otf2));
    assert_eq!(
        std::fs::read_dir(out.path("results")).unwrap().count(),
        2 * 65
    );
    let lines = print(&out.path("results.otf2"));
    assert_eq!(
        lines
            .iter()
            .filter(|line| line.starts_with("ENTER"))
            .count(),
        3000
    );
    let has_duration =
        |line: &&String| line.contains("\"duration\"") && line.contains("UINT64; 5000000)");
    assert_eq!(lines.iter().filter(has_duration).count(), 3000 - 64);
}

#[test]
fn the_files_are_bounded_however_many_threads_come_and_go() {
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process());
        for id in 1..=1500 {
            it.event(Range {
                thread: id as u32,
                ..range(id, b"task", [id, id + 2])
            });
        }
        it.kill()
    };
    let out = Converted::new(record, &only(Format::Otf2));
    assert_eq!(
        std::fs::read_dir(out.path("results")).unwrap().count(),
        2 * (1024 + 2)
    );
    let definitions = Run::new("otf2-print")
        .arg("-G")
        .arg(out.path("results.otf2"))
        .succeed()
        .stdout;
    let events = definitions
        .lines()
        .filter_map(|line| line.split_once("# Events: ")?.1.split(',').next());
    assert_eq!(
        events
            .map(|count| count.parse::<u64>().unwrap())
            .sum::<u64>(),
        2 * 1500
    );
}
