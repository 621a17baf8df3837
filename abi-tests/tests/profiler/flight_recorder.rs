//! The newest events in a fixed space, and what had begun and not ended.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rocscope_abi_tests::*;
use rocscope_format::{Recording, Role, Section};

use crate::support::*;

const FLIGHT: &str = "--marker-trace --flight-recorder 128K -f raw -o x";

#[test]
fn a_ring_that_has_wrapped_many_times_ends_with_the_last_events_before_a_kill() {
    let folder = Scratch::new();
    let output = traced(
        &folder,
        FLIGHT,
        "start:job push:epoch hostile ranges:80000 raise:9",
    )
    .output();
    assert_eq!(output.status.signal(), Some(libc::SIGKILL));
    let kept = Kept::read(&folder, "x");
    let ranges = kept.ranges(Section::Events);
    // Each takes 22 to 29 bytes, since no two have one name.
    assert!((4200..6000).contains(&ranges.len()), "{}", ranges.len());
    assert_eq!(ranges, numbers(80_000 - ranges.len()..80_000));
    let mut open = kept.ranges(Section::Open);
    open.sort();
    assert_eq!(open, ["epoch", "job"]);
    assert!(
        folder
            .join("x_recording.rocscope")
            .metadata()
            .unwrap()
            .len()
            < (128 + 64) << 10
    );
}

#[test]
fn dumps_of_a_busy_program_are_whole_and_replace_nothing() {
    let folder = Scratch::new();
    let mut run = traced(
        &folder,
        FLIGHT,
        "push:epoch ranges:10000 pid ranges:1000000000",
    )
    .spawn();
    run.read_line();
    for prefix in ["x", "x_dump2", "x_dump3"] {
        rocscope(&folder, &format!("ctl {} dump", run.id())).succeed();
        let kept = Kept::read(&folder, prefix);
        let numbers: Vec<u64> = kept
            .ranges(Section::Events)
            .iter()
            .map(|text| text.parse().unwrap())
            .collect();
        assert!(numbers.len() > 3000 && kept.ranges(Section::Open).contains(&"epoch".into()));
        // Each earlier dump may have left a gap, and the program's count starts twice.
        assert!(
            numbers
                .windows(2)
                .filter(|pair| pair[0] + 1 != pair[1])
                .count()
                <= 4
        );
    }
    run.signal(libc::SIGTERM);
    run.wait();
    assert_eq!(files(&folder).len(), 4);
}

#[test]
fn a_slow_range_causes_a_dump_whether_or_not_it_ends() {
    let folder = Scratch::new();
    let options = format!("{FLIGHT} --dump-on-range my:step:20ms");
    traced(
        &folder,
        &options,
        "mark:before push:my:step sleep:25 pop ranges:10000",
    )
    .succeed();
    let kept = Kept::read(&folder, "x");
    assert_eq!(kept.ranges(Section::Events)[0], "before");
    assert!(
        [kept.ranges(Section::Events), kept.ranges(Section::Open)]
            .concat()
            .contains(&"my:step".into())
    );
    assert!(folder.join("x_dump2_recording.rocscope").exists());

    let folder = Scratch::new();
    let mut run = traced(&folder, &options, "push:my:step hang").spawn();
    run.read_line();
    wait_until(|| folder.join("x_recording.rocscope").exists());
    assert_eq!(Kept::read(&folder, "x").ranges(Section::Open), ["my:step"]);

    let output = traced(
        &Scratch::new(),
        &format!("{FLIGHT} --dump-on-range step:1h"),
        "push:step pop",
    )
    .output();
    assert_says(&output, 0, "--dump-on-range never fired");
}

#[test]
fn a_dump_of_a_stuck_queue_names_its_kernel() {
    let folder = Scratch::new();
    let options = "--flight-recorder 64K -f csv raw -o x";
    let mut run = traced_on(
        &runtimes()[0],
        &folder,
        options,
        "push:allreduce stuck ranges:10000 pid sync",
    )
    .spawn();
    let pid = number_in(&run.read_line());
    rocscope(&folder, &format!("ctl {pid} dump")).succeed();
    let unfinished = fs::read_to_string(folder.join("x_unfinished.csv")).unwrap();
    assert!(
        unfinished.contains("vgpu_wait_for_ever") && unfinished.contains("allreduce"),
        "{unfinished}"
    );

    let dumps = std::cell::Cell::new(1);
    wait_until(|| {
        rocscope(&folder, &format!("ctl {pid} dump")).succeed();
        dumps.update(|count| count + 1);
        let kept = Kept::read(&folder, &format!("x_dump{}", dumps.get()));
        pick!(kept, Section::Open, Call)
            .iter()
            .any(|call| call.role == Role::WaitDevice)
    });
}

#[test]
fn the_recorded_time_begins_where_the_ring_has_overwritten_nothing() {
    let folder = Scratch::new();
    traced(&folder, FLIGHT, "push:epoch ranges:40000 pop").succeed();
    let spans = (Recording::open(folder.join("x_recording.rocscope"))
        .unwrap()
        .recorded_spans())
    .unwrap();
    let kept = Kept::read(&folder, "x");
    let ranges = pick!(kept, Section::Events, Range);
    let (&[(start, end)], [oldest, next, .., epoch]) = (&spans[..], &ranges[..]) else {
        panic!("{spans:?}")
    };
    assert!(epoch.start < start && epoch.start + epoch.duration <= end);
    // The oldest range is the one that did not fit into the last chunk that was overwritten.
    assert!(
        (oldest.start..=next.start).contains(&start),
        "{spans:?} {oldest:?}"
    );
}
