//! However a process ends, its recording ends then and is under checksums.

use std::fs;
use std::path::Path;

use rocscope_abi_tests::*;
use rocscope_format::{Ending, Recording, Section};

use crate::support::*;

const RAW: &str = "--marker-trace -f raw -o x";
const HANG_NS: u64 = 200_000_000;

/// The start of the one range that was open, and the end of its recording.
fn hang_in(recording: &Path) -> Option<(u64, u64)> {
    let (recording, mut start) = (Recording::open(recording).ok()?, None);
    (recording.for_each(Section::Open, |record| start = Some(record.latest_time()))).ok()?;
    Some((start?, recording.summary().end)).filter(|&(_, end)| end != 0)
}

/// The same for the one recording below `folder` that has both.
fn hang_below(folder: &Path) -> Option<(u64, u64)> {
    let names = files(folder)
        .into_iter()
        .filter(|name| name.ends_with(".rocscope"));
    names
        .into_iter()
        .find_map(|name| hang_in(&folder.join(name)))
}

#[test]
fn what_was_open_ends_when_the_program_dies() {
    for ending in ["raise:9", "raise:11", "_exit:0"] {
        let folder = Scratch::new();
        traced(&folder, RAW, &format!("push:hang sleep:250 {ending}")).output();
        let (start, end) = hang_below(&folder).unwrap();
        assert!(end - start >= HANG_NS, "{ending}: {}", end - start);
        assert_ne!(Kept::read(&folder, "x").summary.ending, Ending::Clean);
    }
}

#[test]
fn a_grandchild_ends_at_its_own_death_and_an_image_at_its_exec() {
    for steps in [
        "fork push:hang sleep:250 raise:9 end",
        "push:hang sleep:250 exec",
    ] {
        let (folder, temporary) = (Scratch::new(), Scratch::new());
        let run = traced(&folder, RAW, &format!("{steps} wait mark:later"));
        let mut run = run.env("ROCPROF_TMPDIR", &temporary).spawn();
        run.read_line();
        wait_until(|| hang_below(&temporary).is_some());
        run.write_line("");
        assert!(run.wait().status.success());

        let (start, end) = hang_below(&folder).unwrap();
        let mut later = 0;
        for name in files(&folder) {
            let note = |record: rocscope_format::Record| later = later.max(record.latest_time());
            (Recording::open(folder.join(name))
                .unwrap()
                .for_each(Section::Events, note))
            .unwrap();
        }
        assert!(
            end - start >= HANG_NS && end < later,
            "{steps}: {start} {end} {later}"
        );
    }
}

#[test]
fn with_rocscope_killed_first_a_hang_lasts_as_long_as_it_was_watched() {
    let folder = Scratch::new();
    let mut run = traced(&folder, RAW, "push:hang sleep:600 hang").spawn();
    let pid = number_in(&run.read_line());
    run.signal(libc::SIGKILL);
    kill(pid, libc::SIGKILL);
    run.wait();
    let uptime = fs::read_to_string("/proc/uptime").unwrap();
    let hundredths: u64 = uptime
        .split(' ')
        .next()
        .unwrap()
        .replace('.', "")
        .parse()
        .unwrap();
    let killed = (hundredths + 1) * 10_000_000;
    wait_until(|| {
        !rocscope(&folder, "convert")
            .output()
            .stderr
            .contains("still run")
    });
    let (start, end) = hang_in(&folder.join("x_recording.rocscope")).unwrap();
    assert!(
        end - start >= HANG_NS && end <= killed,
        "{start} {end} {killed}"
    );
    assert_eq!(Kept::read(&folder, "x").summary.ending, Ending::LastSeen);
}

#[test]
fn damage_anywhere_in_a_kept_recording_is_named() {
    let folder = Scratch::new();
    traced(&folder, RAW, "push:open ranges:100 mark:needle").succeed();
    let bytes = fs::read(folder.join("x_recording.rocscope")).unwrap();
    let last = |text: &[u8]| {
        bytes
            .windows(text.len())
            .rposition(|it| it == text)
            .unwrap()
    };
    // The header's end, metadata, an event, an open event, and padding.
    for at in [
        24,
        last(b"MARKER"),
        last(b"needle"),
        last(b"open"),
        bytes.len() - 1,
    ] {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        fs::write(folder.join("bad.rocscope"), damaged).unwrap();
        let output = rocscope(&folder, "convert bad.rocscope -d stdout").output();
        assert_says(&output, 1, "damaged");
    }
}

#[test]
fn a_program_without_leaks_passes_the_leak_checker() {
    let program = Client::program("profiler/script.c")
        .name("sanitized")
        .link("rocprofiler-sdk-roctx");
    let program = program
        .flag("-fsanitize=address")
        .link_flag("-fsanitize=address")
        .build();
    let runtime =
        host::output(std::process::Command::new("cc").arg("-print-file-name=libasan.so")).unwrap();
    let folder = Scratch::new();
    let run = rocscope(&folder, RAW)
        .args(["--preload", runtime.trim(), "--"])
        .arg(program);
    let output = run
        .args(["mark:parent", "fork", "mark:child", "end"])
        .succeed();
    assert!(!output.stderr.contains("Sanitizer"), "{output}");
    assert_eq!(Kept::read(&folder, "x").ranges(Section::Events), ["parent"]);
}
