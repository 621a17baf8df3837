//! The SDK's functions, as a tool uses them.

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Client, Output, Scratch};
use rocscope_vgpu_log::{KernelRun, Log};
use serde_json::{Value, json};

use crate::{names, tinygrad, tool};

const SLEEP: &str = "_Z10vgpu_sleepm.kd";

/// The folder of a stand-in for AMD's decoder.
pub fn decoder() -> PathBuf {
    let library = Client::library("thread_trace/decoder.c").name("librocprof-trace-decoder.so");
    library.build().parent().unwrap().into()
}

fn kernels(folder: &Path) -> Vec<KernelRun> {
    let logs = Log::read_dir(folder).unwrap();
    logs.iter()
        .flat_map(|log| log.kernels_named("vgpu_sleep"))
        .cloned()
        .collect()
}

/// The numbers on each of the tool's lines that begin with `word`.
fn printed(output: &Output, word: &str) -> Vec<Vec<u64>> {
    let rests = output
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix(word));
    rests
        .map(|rest| {
            rest.split_whitespace()
                .map(|it| it.parse().unwrap())
                .collect()
        })
        .collect()
}

/// As `oracle.py` lists them.
pub fn our_waves(stream: &[u8]) -> Value {
    let mut waves = Vec::new();
    let read = rocscope_sqtt::read_waves(stream, |rocscope_sqtt::Wave { slot, start, end }| {
        waves.push(json!([
            slot.array, slot.unit, slot.simd, slot.slot, start, end
        ]));
    });
    assert_eq!(read, Ok(()));
    waves.into()
}

/// Each marker's code object as id, address and size, with its two flags.
fn markers(stream: &Value) -> Vec<(Vec<u64>, u64)> {
    let words: Vec<u64> = serde_json::from_value(stream["words"].clone()).unwrap();
    let marker = |it: &[u64]| match *it {
        [0x204, low, 0x304, high, 0x104, size, 0x404, 0, 4, last] => {
            Some((vec![last >> 2, high << 32 | low, size], last & 3))
        }
        _ => None,
    };
    let mut found: Vec<_> = words.windows(10).filter_map(marker).collect();
    found.sort();
    found
}

#[test]
fn each_chosen_dispatch_has_its_own_waves_and_the_loaded_code_in_each_engine() {
    // With the engines that there are, those that are traced, and the clock in MHz.
    let gpus = [
        ("gfx90a", 8, [0, 2], 1700),
        ("gfx942", 32, [1, 31], 2100),
        ("gfx1100", 6, [0, 5], 2300),
    ];
    let (mut files, mut expected, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for (architecture, engines, traced, clock) in gpus {
        let folder = Scratch::new();
        let mask = traced.iter().map(|it| 1_u64 << it).sum::<u64>();
        // The last is in flight when the program ends.
        let run = tool(
            "dispatch",
            architecture,
            &folder,
            "100 7 5000 101 wait stop 9 start 64",
        );
        let output = run.env("ENGINES", mask.to_string()).succeed();
        output.assert_no_warning();
        let mut runs = kernels(&folder);
        runs.retain(|it| ![7, 9].contains(&it.grid[0]));
        assert!(runs.len() == 4 && runs.windows(2).all(|it| !it[0].overlaps(&it[1])));
        assert_eq!(names(&folder, ".att").len(), 8);
        for (run, engine) in runs
            .iter()
            .flat_map(|run| traced.map(|engine| (run, engine)))
        {
            files.push(folder.join(format!("{}-{engine}.att", run.grid[0])));
            let objects: Vec<_> = printed(&output, "object")
                .into_iter()
                .map(|it| (it, 2))
                .collect();
            let waves = (run.grid[0] - engine).div_ceil(engines) as usize;
            expected.push((
                waves,
                run.duration() * clock / 1000,
                objects,
                printed(&output, SLEEP),
            ));
        }
        folders.push(folder);
    }
    let found = tinygrad(files.clone());
    for ((file, found), (count, cycles, objects, entry)) in files.iter().zip(found).zip(expected) {
        assert_eq!(
            our_waves(&fs::read(file).unwrap()),
            found["waves"],
            "{file:?}"
        );
        assert_eq!(
            (markers(&found), &found["entries"]),
            (objects, &json!(entry[0])),
            "{file:?}"
        );
        let waves: Vec<[u64; 6]> = serde_json::from_value(found["waves"].clone()).unwrap();
        let span = waves[waves.len() - 1][5] - waves[0][4];
        assert_eq!(waves.len(), count, "{file:?}");
        // A last round that is not full ends early.
        assert!(
            span <= cycles + 4 && span > cycles * 9 / 10,
            "{file:?}: {span} of {cycles}"
        );
    }
}

#[test]
fn a_replayed_stream_comes_out_byte_for_byte() {
    for (architecture, header) in [("gfx942", 8), ("gfx1100", 0)] {
        let folder = Scratch::new();
        let noise = |engine: u32| {
            (0..header + 32_000 * engine)
                .map(move |it| ((it + engine).wrapping_mul(0x9e37_79b1) >> 24) as u8)
        };
        let streams = [1, 4].map(|engine| (engine, noise(engine).collect::<Vec<_>>()));
        for (engine, stream) in &streams {
            fs::write(folder.join(format!("se0{engine}.att")), stream).unwrap();
        }
        let run = tool("dispatch", architecture, &folder, "3").env("ENGINES", "0x12");
        run.env("ROCSCOPE_VGPU_REPLAY", &*folder)
            .succeed()
            .assert_no_warning();
        for (engine, stream) in &streams {
            let delivered = fs::read(folder.join(format!("3-{engine}.att"))).unwrap();
            assert!(
                delivered[header as usize..] == stream[header as usize..],
                "{architecture} {engine}"
            );
        }
    }
}

#[test]
fn a_full_buffer_gives_its_data_and_says_so() {
    for architecture in ["gfx90a", "gfx1100"] {
        let folder = Scratch::new();
        let output = tool("dispatch", architecture, &folder, "1000000 wait 16").succeed();
        assert_eq!(
            output.stderr.matches("filled its buffer").count(),
            1,
            "{output}"
        );
        let (stream, mut waves) = (fs::read(folder.join("1000000-0.att")).unwrap(), 0);
        let _ = rocscope_sqtt::read_waves(&stream, |_| waves += 1);
        assert!(stream.len() >= 128 << 10 && waves > 10_000, "{waves}");
        let next = our_waves(&fs::read(folder.join("16-0.att")).unwrap());
        assert_eq!(next[1].as_array().map(Vec::len), Some(6));
    }
}

#[test]
fn a_device_trace_has_all_that_ran_and_each_load() {
    let (folder, again) = (Scratch::new(), Scratch::new());
    let output = tool("device", "gfx90a", &folder, "80 7 160 wait stop 800 wait").succeed();
    // This one is still running when the program ends.
    let restarted = tool(
        "device",
        "gfx1100",
        &again,
        "60 wait stop 600 wait start 120 wait",
    )
    .succeed();
    let found = tinygrad([folder.join("0-0.att"), again.join("0-0.att")]);
    let count = |stream: &Value| stream["waves"].as_array().unwrap().len();
    assert_eq!([count(&found[0]), count(&found[1])], [10 + 1 + 20, 10 + 20]);
    for (output, found, flags) in [
        (output, &found[0], &[0][..]),
        (restarted, &found[1], &[0, 2]),
    ] {
        output.assert_no_warning();
        let objects = printed(&output, "object");
        let expected = objects
            .iter()
            .flat_map(|it| flags.iter().map(|&flag| (it.clone(), flag)));
        assert_eq!(markers(found), expected.collect::<Vec<_>>());
    }
}

#[test]
fn untraced_dispatches_take_turns_only_on_request() {
    for (mode, barriers) in [("dispatch", false), ("serial", true)] {
        let folder = Scratch::new();
        tool(mode, "gfx90a", &folder, "7 7").succeed();
        let log = Log::read_dir(&folder).unwrap().remove(0);
        let waits_for_turn = |kernel: &KernelRun| {
            let before = |it: &&rocscope_vgpu_log::Barrier| {
                (it.queue, it.index + 1) == (kernel.queue, kernel.index)
            };
            log.barriers
                .iter()
                .filter(before)
                .any(|it| it.dependencies == 1)
        };
        assert_eq!(
            kernels(&folder)
                .iter()
                .map(waits_for_turn)
                .collect::<Vec<_>>(),
            [barriers; 2]
        );
    }
}

#[test]
fn a_tool_that_holds_up_completions_does_not_hang_the_gpu() {
    let folder = Scratch::new();
    tool("stalled", "gfx90a", &folder, "8 16 wait").succeed();
    let count = |file| {
        our_waves(&fs::read(folder.join(file)).unwrap())
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(["8-0.att", "16-0.att"].map(count), [1, 2]);
}

#[test]
fn the_decoder_gets_the_stream_and_the_instructions_of_loaded_code() {
    let folder = Scratch::new();
    let output = tool("decode", "gfx90a", &folder, "store wait stop")
        .env("DECODER", decoder())
        .succeed();
    let entry = printed(&output, "_Z5storePi.kd")[0][0];
    let expected = [
        vec![0, 0],
        vec![1, 2],
        vec![2, 1],
        vec![3, 2, entry, 1],
        vec![4, 1],
        vec![99, 1],
    ];
    assert_eq!(printed(&output, "records"), expected);
    assert!(output.stdout.ends_with("data lost\n"), "{output}");
}
