//! Scratch memory and the kernel driver's events, through the SDK on the virtual GPU.

use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Output, Run, Runtime, Scratch, runtimes};
use rocscope_vgpu_log::Log;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("driver/program.cpp")
        .link("rocprofiler-sdk")
        .link_rocm("hsa-runtime64")
        .build()
});

fn on(runtime: &Runtime, mode: &str) -> Run {
    Run::new(&*PROGRAM)
        .on(runtime)
        .arg(mode)
        .env("ROCSCOPE_VGPU_GPUS", "2")
}

fn run(mode: &str) -> Run {
    on(&runtimes()[0], mode)
}

fn raise(lines: &[&str]) -> Output {
    let mut process = run("events").spawn();
    lines.iter().for_each(|line| process.write_line(line));
    let output = process.wait();
    assert!(output.status.success(), "{output}");
    output
}

#[test]
fn each_event_and_each_pair_becomes_a_record() {
    let output = raise(&[
        "7 100 -42 @7f0000123(9c42) W",
        "5 110 -42 @7f0000100(200) 0->9c42 ffffffff:9c41 1",
        "6 120 -42 @7f0000100(200) 0->9c42 1 -12",
        "8 130 -42 @7f0000123(9c42) M",
        "9 200 -42 9c42 1",
        "a 210 -42 9c42 R",
        "a 220 -42 9c42 0",
        "b 300 -42 @10(2) 9c42 2",
        "e 400 -42 17",
    ]);
    let expected = "\
        EVENT_PAGE_FAULT_START_WRITE_FAULT 100 42 node2 0x7f0000123000\n\
        EVENT_PAGE_MIGRATE_PAGEFAULT_GPU 110 42 0x7f0000100000 0x7f0000300000 node0 node2 none node1 0\n\
        EVENT_PAGE_MIGRATE_END 120 42 0x7f0000100000 0x7f0000300000 node0 node2 none none -12\n\
        PAGE_MIGRATE_PAGEFAULT_GPU 110 120 42 0x7f0000100000 0x7f0000300000 node0 node2 none node1 -12\n\
        EVENT_PAGE_FAULT_END_PAGE_MIGRATED 130 42 node2 0x7f0000123000\n\
        PAGE_FAULT_WRITE_FAULT_MIGRATED 100 130 42 node2 0x7f0000123000\n\
        EVENT_QUEUE_EVICT_USERPTR 200 42 node2\n\
        EVENT_QUEUE_RESTORE_RESCHEDULED 210 42 node2\n\
        EVENT_QUEUE_RESTORE 220 42 node2\n\
        QUEUE_EVICT_USERPTR 200 220 42 node2\n\
        EVENT_UNMAP_FROM_GPU_UNMAP_FROM_CPU 300 42 node2 0x10000 0x12000\n\
        EVENT_DROPPED_EVENTS 400 42 17\n";
    let expected: String = expected
        .lines()
        .map(|line| format!("ROCPROFILER_KFD_{line}\n"))
        .collect();
    assert_eq!((output.stdout, output.stderr), (expected, String::new()));
}

#[test]
fn an_unreadable_event_is_counted_and_named_once() {
    let output = raise(&[
        "b 1 -42 @10(2) 9c42 99",
        &format!("b {}", "9".repeat(400)),
        "e 2 -42 1",
    ]);
    assert_eq!(
        output.stdout,
        "ROCPROFILER_KFD_EVENT_DROPPED_EVENTS 2 42 1\ndropped 2\n"
    );
    assert_eq!(
        output.stderr.matches("can't be read").count(),
        1,
        "{output}"
    );
    assert!(output.stderr.contains("b 1 -42 @10(2) 9c42 99"), "{output}");
}

#[test]
fn pairs_need_no_event_kind_and_obey_their_filter() {
    assert_eq!(
        run("pairs-only").succeed().stdout,
        "ROCPROFILER_KFD_QUEUE_EVICT_TTM 3 4 7 node1\n"
    );
}

#[test]
fn one_flush_after_a_stop_delivers_what_came_before_it() {
    let round = |round| format!("ROCPROFILER_KFD_EVENT_DROPPED_EVENTS {round} 7 1\nflushed\n");
    assert_eq!(
        run("rounds").succeed().stdout,
        (0..200).map(round).collect::<String>()
    );
}

#[test]
fn a_forked_child_gets_its_own_events_only() {
    let expected = ["2 8", "1 7", "3 7"]
        .map(|event| format!("ROCPROFILER_KFD_EVENT_DROPPED_EVENTS {event} 1\n"));
    assert_eq!(run("family").succeed().stdout, expected.concat());
}

#[test]
fn a_machine_without_a_gpu_is_quiet() {
    let output = Run::new(&*PROGRAM)
        .library_path(&runtimes()[0].lib)
        .arg("start")
        .succeed();
    assert_eq!(output.stdout + &output.stderr, "");
}

#[test]
fn scratch_memory_is_reported_as_rocr_hands_it_out() {
    for runtime in runtimes() {
        let logs = Scratch::new();
        let output = on(runtime, "scratch")
            .env("ROCSCOPE_VGPU_LOG", &logs)
            .succeed();
        let kernels = Log::read_dir(&logs).unwrap().remove(0).kernels;
        assert_eq!(kernels.len(), 4);
        // ROCr reports the freeing of an area that it kept only from ROCm 7.
        let reported = output
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("SCRATCH_MEMORY_"));
        let words = reported.map(|line| line.split(' ').collect::<Vec<_>>());
        let lines: Vec<_> = words
            .filter(|words| words[0] == "ALLOC" || words[4] == "1")
            .collect();
        assert!(
            lines
                .iter()
                .all(|words| words[2..4] == ["node2", &kernels[0].queue.to_string()]),
            "{output}"
        );

        let of = |phase| lines.iter().filter(move |words| words[1] == phase);
        let column = |phase, index: usize| of(phase).map(|words| words[index]).collect::<Vec<_>>();
        for phase in ["enter", "exit"] {
            assert_eq!(column(phase, 0), ["ALLOC", "ALLOC", "FREE", "ALLOC"]);
        }
        // The packet's index. For the exit, ROCr 6 reads it again when the queue has moved on.
        assert_eq!(column("enter", 7), ["0", "2", "0", "3"]);
        // Whether the area is for one use.
        assert_eq!(column("exit", 4), ["0", "1", "1", "0"]);
        // 64 bytes for each lane of 32 waves on 104 compute units.
        assert_eq!(lines[1][6], (64 * 64 * 32 * 104).to_string());
        assert_eq!(of("record").count(), 4);
        for (exit, record) in of("exit").zip(of("record")) {
            assert_eq!(
                (record[0], &record[2..7], record[7]),
                (exit[0], &exit[2..7], "1")
            );
            assert_eq!(record[5], "0", "the correlation id, outside any call");
        }
    }
}
