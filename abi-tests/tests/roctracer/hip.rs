//! The HIP domains, checked against what the virtual GPU really did.

use std::collections::BTreeSet;

use rocscope_abi_tests::{Client, Output, Run, Runtime, Scratch, runtimes};
use rocscope_vgpu_log::Log;

/// A line of the logger's: its kind, a correlation id, a name and the rest.
struct Row<'a> {
    id: u64,
    name: &'a str,
    numbers: Vec<u64>,
    last_word: &'a str,
}

fn rows<'a>(output: &'a Output, kind: &str, name: &str) -> Vec<Row<'a>> {
    let row = |line: &'a str| {
        let words: Vec<_> = line.strip_prefix(kind)?.split_whitespace().collect();
        let numbers = words[2..].iter().flat_map(|word| word.parse()).collect();
        Some(Row {
            id: words[0].parse().unwrap(),
            name: words[1],
            numbers,
            last_word: words[words.len() - 1],
        })
    };
    output
        .stdout
        .lines()
        .filter_map(row)
        .filter(|row| row.name == name)
        .collect()
}

fn only<'a, 'b>(rows: &'a [Row<'b>], id: u64) -> &'a Row<'b> {
    let matches: Vec<_> = rows.iter().filter(|row| row.id == id).collect();
    assert_eq!(matches.len(), 1, "rows of call {id}");
    matches[0]
}

#[track_caller]
fn assert_close(row: &Row, start: u64, end: u64) {
    assert!(
        row.numbers[0].abs_diff(start) < 1000 && row.numbers[1].abs_diff(end) < 1000,
        "{:?}, not {start} to {end}",
        row.numbers
    );
}

/// Runs the logger, and checks every row that it prints.
fn check_logger(runtime: &Runtime, prepare: impl FnOnce(Run) -> Run) -> (Output, Log) {
    let logger = Client::program("roctracer/logger.hip")
        .link("roctracer64")
        .link_rocm("hsa-runtime64");
    let logs = Scratch::new();
    let run = Run::new(logger.link_flag("-rdynamic").build()).on(runtime);
    let output = prepare(run)
        .env("ROCSCOPE_VGPU_GPUS", "2")
        .env("ROCSCOPE_VGPU_LOG", &logs)
        .succeed();
    output.assert_no_warning();
    let log = Log::read_dir(&logs).unwrap().remove(0);
    check_launches(&output, &log);
    check_copies(&output, &log);
    assert!(rows(&output, "call", "hipSetDevice").is_empty());
    assert!(output.stdout.contains("code 0 file://"), "{output}");
    (output, log)
}

fn check_launches(output: &Output, log: &Log) {
    let launches = rows(output, "call", "hipLaunchKernel");
    let (kernels, external_ids) = (
        rows(output, "work", "KernelExecution"),
        rows(output, "external", "id"),
    );
    let logged = log.kernels_named("measured");
    assert_eq!(
        (launches.len(), logged.len(), kernels.len()),
        (40, 40, 41),
        "{output}"
    );
    let mut streams = BTreeSet::new();
    for launch in &launches {
        let [
            entered,
            _,
            is_measured,
            blocks_x,
            blocks_y,
            threads,
            shared_bytes,
            stream,
        ] = launch.numbers[..]
        else {
            panic!("{output}");
        };
        assert_eq!((is_measured, shared_bytes), (1, 128));
        assert_eq!(only(&external_ids, launch.id).numbers, [blocks_x]);

        let grid = [(blocks_x * threads) as u32, blocks_y as u32, 1];
        let logged = logged.iter().find(|kernel| kernel.grid == grid).unwrap();
        let kernel = only(&kernels, launch.id);
        assert_eq!(
            (kernel.last_word, kernel.numbers[2]),
            (&*logged.name, u64::from(logged.gpu) + 1)
        );
        assert_eq!(u64::from(logged.workgroup[0]), threads);
        assert_close(kernel, logged.start, logged.end);
        assert!(entered < logged.start + 1000);
        streams.insert((logged.gpu, stream, kernel.numbers[3]));
    }
    assert_eq!(streams.len(), 2);

    let left_for_exit = log.kernels_named("early")[1];
    assert_close(only(&kernels, 0), left_for_exit.start, left_for_exit.end);
}

fn check_copies(output: &Output, log: &Log) {
    let (calls, allocations) = (
        rows(output, "call", "hipMemcpyAsync"),
        rows(output, "call", "hipMalloc"),
    );
    let copies = rows(output, "work", "CopyHostToDevice");
    assert_eq!((calls.len(), copies.len()), (2, 2), "{output}");
    for call in &calls {
        let [_, _, source, destination, bytes, kind, _] = call.numbers[..] else {
            panic!("{output}");
        };
        assert_eq!(kind, 1);
        assert!(
            allocations
                .iter()
                .any(|row| row.numbers[2..] == [destination, bytes])
        );
        let logged = log
            .copies
            .iter()
            .find(|copy| {
                (copy.source, copy.destination, copy.bytes) == (source, destination, bytes)
            })
            .unwrap();
        assert_close(only(&copies, call.id), logged.start, logged.end);
    }
}

#[test]
fn a_logger_like_kinetos_agrees_with_the_gpu() {
    for runtime in runtimes() {
        check_logger(runtime, |run| run);
    }
}

#[test]
fn a_roctracer_tool_and_an_sdk_tool_both_get_everything() {
    let tool = Client::library("roctracer/sdk_tool.c")
        .link("rocprofiler-sdk")
        .build();
    let (output, log) = check_logger(&runtimes()[0], |run| run.tool(tool));
    let (launches, dispatches) = (
        rows(&output, "sdk", "launch"),
        rows(&output, "sdk", "dispatch"),
    );
    assert_eq!(dispatches.len(), log.kernels.len());
    assert_eq!(launches.len(), 2 + 40 + 240);
    for launch in &launches {
        only(&dispatches, launch.id);
    }
}

#[test]
fn hip_and_roctracer_may_be_opened_in_either_order() {
    let launcher = Client::library("roctracer/launcher.hip").build();
    let run = Run::new(Client::program("roctracer/opener.c").build())
        .on(&runtimes()[0])
        .arg(launcher);
    let traced = "opened_late from call 3\nflushed\n";
    assert_eq!(run.clone().arg("roctracer-first").succeed().stdout, traced);

    let late = run.arg("hip-first").succeed().stdout;
    // A ROCr with register keeps its table for latecomers, and then there is nothing to say.
    let remedy =
        "HSA started before roctracer was loaded: link or preload libroctracer64 to trace it\n";
    let expected = if runtimes()[0].name == "system" {
        late.replace(remedy, "")
    } else {
        late.strip_prefix(remedy).expect(&late).to_owned()
    };
    assert_eq!(expected, traced);
}
