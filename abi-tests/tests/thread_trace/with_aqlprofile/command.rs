//! `--att` and `-f rgp`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rocscope_abi_tests::{Client, Run, Scratch, python, source};
use serde_json::{Value, json};

use super::sdk::{decoder, our_waves};
use crate::{assert_says, names, on_gpu, rocscope, tinygrad, traced};

fn rows(path: &Path) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// How many waves each dispatch has in `x_waves.csv`, in the order of launch.
fn wave_counts(folder: &Path) -> Vec<usize> {
    let mut counts = BTreeMap::<u64, usize>::new();
    for row in rows(&folder.join("x_waves.csv")) {
        *counts.entry(row[0].parse().unwrap()).or_default() += 1;
    }
    counts.into_values().collect()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The nth launch among the script's `steps` has n waves, and every engine is traced.
fn scripted(folder: &Path, options: &str, steps: &str) -> Run {
    let script = Client::program("profiler/script.hip")
        .link("rocprofiler-sdk-roctx")
        .build();
    let run = rocscope(
        folder,
        &format!("-o x --att --att-shader-engine-mask 0xff {options} --"),
    );
    on_gpu(
        run.arg(script).args(steps.split_whitespace()),
        "gfx90a",
        folder,
    )
}

#[test]
fn each_kernels_first_dispatch_gives_raw_files_and_a_list_of_waves() {
    let folder = Scratch::new();
    let output = traced(
        "gfx942",
        &folder,
        "--att --att-shader-engine-mask 0x5",
        "64 store 128 wait",
    )
    .succeed();
    assert_says(&output, 0, "need AMD's decoder");
    assert_says(&output, 0, "The GPU paused after each dispatch");
    assert_eq!(wave_counts(&folder), [4, 1]);
    let streams = names(&folder, ".att");
    let endings = streams
        .iter()
        .map(|it| it.split_once("_shader_engine_").unwrap().1);
    assert_eq!(
        endings.collect::<Vec<_>>(),
        ["0_1.att", "0_2.att", "2_1.att", "2_2.att"]
    );
    let listed = rows(&folder.join("x_waves.csv"))
        .into_iter()
        .filter(|it| it[..2] == ["1", "2"]);
    let listed: Value = listed
        .map(|it| {
            it[2..]
                .iter()
                .map(|it| it.parse::<u64>().unwrap())
                .collect::<Value>()
        })
        .collect();
    assert_eq!(
        listed,
        our_waves(&fs::read(folder.join(&streams[2])).unwrap())
    );
    let objects = names(&folder, ".out");
    let has_kernel = |name: &String| {
        fs::read(folder.join(name))
            .unwrap()
            .windows(10)
            .any(|it| it == b"_Z5storePi")
    };
    assert!(
        objects
            .iter()
            .all(|it| it.starts_with("x_gfx942_code_object_id_"))
            && objects.iter().any(has_kernel)
    );

    // The recording alone gives the same files, and a later run replaces them all.
    rocscope(&folder, "convert x_recording.rocscope -f att -d again -o x").succeed();
    for name in streams.iter().chain(&objects) {
        assert!(
            fs::read(folder.join(name)).unwrap()
                == fs::read(folder.join("again").join(name)).unwrap()
        );
    }
    traced("gfx942", &folder, "-f att", "store").succeed();
    assert_eq!(names(&folder, ".att").len(), 1);
}

#[test]
fn windows_and_filters_choose_the_dispatches() {
    let steps = "forward backward push:step forward backward pop forward backward sync";
    for (options, expected) in [
        ("--capture-after 2 --capture-dispatches 3", &[3, 4, 5][..]),
        ("--capture-range step", &[3, 4]),
        (
            "--kernel-iteration-range 2-3 --kernel-include-regex ^model::b.*d|none",
            &[4, 6],
        ),
        ("--kernel-exclude-regex backward --pmc SQ_WAVES", &[1]),
    ] {
        let folder = Scratch::new();
        scripted(&folder, options, steps).succeed();
        assert_eq!(wave_counts(&folder), expected, "{options}");
        // The GPU got three lists of commands for each, and none for the others.
        if !options.contains("exclude") {
            let log = rocscope_vgpu_log::Log::read_dir(&folder)
                .unwrap()
                .into_iter()
                .find(|it| !it.kernels.is_empty());
            let log = log.unwrap();
            let is_traced = |it: &&rocscope_vgpu_log::KernelRun| {
                (log.vendor_packets.iter())
                    .any(|packet| (packet.queue, packet.index) == (it.queue, it.index + 1))
            };
            let grids = log
                .kernels
                .iter()
                .filter(is_traced)
                .map(|it| it.grid[0] as usize);
            assert_eq!(grids.collect::<Vec<_>>(), expected, "{options}");
        }
    }
}

#[test]
fn a_window_that_is_cut_short_keeps_what_had_finished() {
    for (ending, status, waves) in [
        ("stuck raise:9", None, vec![2, 3]),
        ("busy:20", Some(0), vec![2, 3, 4]),
    ] {
        let folder = Scratch::new();
        let steps = format!("forward backward forward sync {ending}");
        let run = scripted(&folder, "--capture-after 1 --capture-dispatches 9", &steps);
        let output = run.output();
        assert_eq!(
            (output.status.code(), wave_counts(&folder)),
            (status, waves),
            "{output}"
        );
    }
}

#[test]
fn a_full_buffer_and_a_damaged_recording_are_named_and_still_give_waves() {
    let folder = Scratch::new();
    // Each wave's start and end, and then writes to a register that never repeat.
    let wave = |number: u64| {
        [0x0006_0000_0003]
            .into_iter()
            .chain((0..62).map(move |it| (number << 6 | it) << 32 | 2))
    };
    let tokens = [0x11].into_iter().chain((0..5000).flat_map(wave));
    let recorded = Scratch::new();
    fs::write(
        recorded.join("se00.att"),
        tokens.flat_map(u64::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    let run = traced(
        "gfx90a",
        &folder,
        "--att --att-buffer-size 2M -f raw",
        "1 wait",
    );
    let output = run.env("ROCSCOPE_VGPU_REPLAY", &*recorded).output();
    assert_says(
        &output,
        0,
        "dispatch 1: it filled its buffer, so its end is missing; raise --att-buffer-size",
    );
    assert_eq!(output.stderr.matches("filled").count(), 1, "{output}");
    let (whole, path) = (wave_counts(&folder)[0], folder.join("x_recording.rocscope"));
    let stream = fs::read(folder.join(&names(&folder, ".att")[0])).unwrap();
    let mut recording = fs::read(&path).unwrap();
    let second_piece = recording
        .windows(256)
        .rposition(|it| it == &stream[1 << 20..][..256]);
    recording[second_piece.unwrap()] ^= 1;
    fs::write(&path, recording).unwrap();
    let output = rocscope(&folder, "convert x_recording.rocscope -f att -d cut -o x").output();
    assert_says(&output, 1, "dispatch 1: the recording lacks a part of it");
    assert!((whole / 4..whole).contains(&wave_counts(&folder.join("cut"))[0]));
}

#[test]
fn what_these_gpus_cannot_trace_is_refused_before_the_run() {
    let folder = Scratch::new();
    for (gpus, options, text) in [
        ("gfx90a", "-f rgp", "only traces of RDNA GPUs"),
        ("gfx1100", "--att --att-target-cu 4", "from 0 to 3"),
        ("gfx90a", "--att --att-simd-select 0", "0 has no SIMD"),
        (
            "gfx90a",
            "--att --att-shader-engine-mask 0x100",
            "none of its 8 shader engines",
        ),
        ("gfx90a", "--att --att-gpu-index 1", "only 1 GPU(s)"),
        (
            "gfx90a",
            "--att --att-perfcounters TCC_HIT",
            "TCC_HIT is no event of its block SQ",
        ),
        (
            "gfx90a",
            "--att --att-library-path /nowhere",
            "/nowhere/librocprof-trace-decoder.so",
        ),
        (
            "gfx90a,gfx1100",
            "--att --att-activity 8",
            "GPU 1, a gfx1100: only gfx9 samples counters",
        ),
    ] {
        let run = rocscope(&folder, &format!("{options} -- touch ran"));
        assert_says(&on_gpu(run, gpus, &folder).output(), 1, text);
    }
    assert!(!folder.join("ran").exists());
}

#[test]
fn with_a_decoder_there_are_the_viewers_files_and_each_instructions_costs() {
    let folder = Scratch::new();
    let options = format!(
        "--att --att-gpu-index 0 --att-perfcounters sq_waves:0x3 SQ_INSTS_VALU --att-library-path {}",
        decoder().display()
    );
    let output = traced("gfx90a,gfx1100", &folder, &options, "store").succeed();
    assert_says(&output, 0, "dispatch 1: AMD's decoder says: data lost");
    let stats = names(&folder, "dispatch_1.csv").remove(0);
    let viewer = folder.join(stats.replace("stats_", "").replace(".csv", ""));
    let table = rows(&folder.join(stats));
    assert_eq!(
        [&table[0][2], &table[0][7]],
        ["; _Z5storePi", "store(int*)"]
    );
    assert_eq!(table[table.len() - 1][2], "s_endpgm");
    assert!(
        table
            .iter()
            .any(|it| it[2].starts_with("global_store_dword"))
    );
    let text = fs::read_to_string(source("thread_trace/tool.hip")).unwrap();
    let line = text
        .lines()
        .position(|it| it.contains("void store("))
        .unwrap()
        + 1;
    for (row, n) in table[1..].iter().zip(0..) {
        assert_eq!(
            row[3..7],
            [2, 2 * (n + 1), 2 * n, 2].map(|it| it.to_string())
        );
        assert!(row[7].ends_with(&format!("tool.hip:{line}")), "{row:?}");
    }

    let file = |name: &str| read_json(&viewer.join(name));
    let (index, wave, code) = (
        file("filenames.json"),
        file("se0_sm2_sl3_wv1.json"),
        file("code.json"),
    );
    let end = &wave["wave"]["end"];
    assert_eq!(
        index["wave_filenames"]["0"]["2"]["3"]["1"],
        json!(["se0_sm2_sl3_wv1.json", 100, end])
    );
    assert_eq!(
        (&index["gfxip"], &index["counter_names"]),
        (&json!(9), &json!(["SQ_WAVES", "SQ_INSTS_VALU"]))
    );
    assert_eq!(wave["wave"]["instructions"][1], json!([103, 2, 1, 2, 2]));
    assert_eq!(
        (&code["code"][2][0], &code["code"][2][2]),
        (&json!(table[2][2]), &json!(2))
    );
    let line_of = |start| table.iter().position(|it| it[2].starts_with(start));
    assert_eq!(
        wave["wave"]["waitcnt"][0],
        json!([line_of("s_waitcnt"), [[line_of("s_load"), 0]]])
    );
    let occupancy = file("occupancy.json");
    assert_eq!(
        (&occupancy["0"][0], &occupancy["dispatches"]["1"]),
        (&json!([100, 1, 2, 3, 1, 1]), &json!("_Z5storePi"))
    );
    assert_eq!(
        file("wstates3.json"),
        json!({"name": "wstates3.json", "time": [101, end], "state": [2, 0]})
    );
    assert_eq!(
        file("se0_perfcounter.json"),
        json!({"data": [[100, 4, 5, 6, 7, 1, 0]]})
    );
    assert!(
        file("snapshots.json")
            .to_string()
            .contains(r#""tool.hip":"source_0_tool.hip""#)
    );
    assert_eq!(
        fs::read_to_string(viewer.join("source_0_tool.hip")).unwrap(),
        text
    );
}

#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key}");
    }
}

#[test]
fn an_rgp_file_has_the_gpu_the_code_and_each_dispatchs_markers_and_waves() {
    let folder = Scratch::new();
    traced(
        "gfx1100",
        &folder,
        "-f rgp --kernel-iteration-range 1-2",
        "60 wait store wait 120 wait 180",
    )
    .succeed();
    let first_engine = names(&folder, ".att")
        .into_iter()
        .take(3)
        .map(|it| folder.join(it));
    let read = tinygrad([folder.join("x_gpu0.rgp")].into_iter().chain(first_engine));
    let header = json!({"magic_number": 0x5030_3042, "version_major": 1, "version_minor": 5, "chunk_offset": 56});
    assert_has(&read[0]["header"], header);
    let chunks = read[0]["chunks"].as_array().unwrap();
    let order = [
        &["cpu", "gpu", "api"][..],
        &["description", "stream"].repeat(6),
        &["code", "loads", "pipelines"],
    ];
    assert_eq!(
        chunks
            .iter()
            .map(|it| it["name"].as_str().unwrap())
            .collect::<Vec<_>>(),
        order.concat()
    );
    assert_has(
        &chunks[0],
        json!({"version": [0, 0], "cpu_timestamp_freq": 1_000_000_000}),
    );
    let masks = [vec![[255; 2]; 6], vec![[0; 2]; 26]].concat();
    assert_has(
        &chunks[1],
        json!({
            "version": [0, 5], "device_id": 0x744c, "gfxip_level": 12, "gpu_type": 2, "gpu_name": "rocscope virtual GPU",
            "trace_shader_core_clock": 2_300_000_000_u64, "max_shader_core_clock": 2_300_000_000_u64,
            "max_memory_clock": 1_600_000_000, "gpu_timestamp_frequency": 100_000_000, "vram_size": 24_u64 << 30,
            "shader_engines": 6, "compute_unit_per_shader_engine": 16, "simd_per_compute_unit": 2, "wavefronts_per_simd": 16,
            "vgprs_per_simd": 1536, "sgprs_per_simd": 2048, "minimum_vgpr_alloc": 4, "vgpr_alloc_granularity": 8,
            "minimum_sgpr_alloc": 128, "hardware_contexts": 8, "lds_size": 65536, "lds_granularity": 512,
            "prims_per_clock": 6.0, "memory_ops_per_clock": 16, "memory_chip_type": 19, "gl1_cache_size": 256 << 10, "cu_mask": masks,
        }),
    );
    assert_has(
        &chunks[2],
        json!({"version": [0, 2], "api_type": 5, "profiling_mode": 0, "instruction_trace_mode": 1}),
    );
    assert_eq!(
        chunks[2]["instruction_trace_data"]["shader_engine_filter"]["mask"],
        0x3f
    );

    let [code, loads, pipelines] = [15, 16, 17].map(|at| &chunks[at]);
    let (hash, base) = (
        &pipelines["records"][0]["api_pso_hash"],
        loads["records"][0]["base_address"].as_u64(),
    );
    assert_has(loads, json!({"version": [1, 0], "record_count": 1}));
    assert_has(
        &loads["records"][0],
        json!({"loader_event_type": 0, "code_object_hash": [hash, hash]}),
    );
    assert_eq!(
        pipelines["records"][0]["pipeline_hash"],
        json!([hash, hash])
    );
    let image: Vec<u8> = serde_json::from_value(code["records"][0].clone()).unwrap();
    assert!(
        names(&folder, ".out")
            .iter()
            .any(|it| image.starts_with(&fs::read(folder.join(it)).unwrap()))
    );
    assert!(read[1]["entries"][0].as_u64().unwrap() - base.unwrap() < 1 << 16);

    let sleep = "vgpu_sleep(unsigned long)";
    let markers = json!([
        [hash, sleep, 0, [60, 1, 1]],
        [hash, "store(int*)", 1, [1, 1, 1]],
        [hash, sleep, 2, [120, 1, 1]]
    ]);
    for (pair, engine) in chunks[3..15].chunks(2).zip(0..) {
        let versions = json!({"instrumentation_spec_version": 1, "instrumentation_api_version": 0, "compute_unit_index": 1});
        let description = json!({"version": [0, 2], "index": engine, "shader_engine_index": engine, "sqtt_version": 11, "v1": versions});
        assert_has(&pair[0], description);
        assert_has(
            &pair[1],
            json!({"version": [0, 0], "index": engine, "markers": markers}),
        );
    }
    let lives = |stream: &Value| {
        let waves: Vec<[u64; 6]> = serde_json::from_value(stream["waves"].clone()).unwrap();
        waves
            .into_iter()
            .map(|[a, b, c, d, start, end]| [a, b, c, d, end - start])
    };
    assert_eq!(lives(&chunks[4]).count(), 10 + 1 + 20);
    assert!(lives(&chunks[4]).eq(read[1..].iter().flat_map(lives)));
}

#[test]
fn the_report_shows_each_traced_dispatchs_occupancy() {
    let folder = Scratch::new();
    let options = "--att --att-shader-engine-mask 3 --att-buffer-size 256K --kernel-iteration-range 1-3 -f html";
    traced("gfx90a", &folder, options, "3328 wait 1664 wait 1000000").succeed();
    let script = Run::new(python()).arg(source("thread_trace/occupancy.py"));
    script
        .env("PYTHONPATH", source("outputs"))
        .arg(folder.join("x_report.html"))
        .succeed();
}
