//! `--pmc` and its relatives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rocscope_abi_tests::{Client, Output, Run, Scratch, aqlprofile_runtimes, prefix};
use rocscope_vgpu_log::{KernelRun, Log};

use super::sdk::definition;
use crate::only_log;
use crate::oracle::{Oracle, is_close};

pub fn command(name: &str, folder: &Path, arguments: &str) -> Run {
    (Run::new(prefix().join("bin").join(name)).current_dir(folder))
        .args(arguments.split_whitespace())
        .on(&aqlprofile_runtimes()[0])
        .env("ROCSCOPE_VGPU_ARCH", "gfx90a")
        .env("ROCSCOPE_VGPU_LOG", folder)
}

fn script() -> PathBuf {
    Client::program("profiler/script.hip")
        .link("rocprofiler-sdk-roctx")
        .build()
}

/// The nth launch among the script's `steps` has a grid of n.
pub fn counted(folder: &Path, options: &str, steps: &str) -> Run {
    let run = command("rocscope", folder, &format!("-o x {options} --"));
    run.arg(script()).args(steps.split_whitespace())
}

/// By grid and counter.
type Sums = BTreeMap<(u32, String), f64>;

#[track_caller]
pub fn csv(folder: &Path, prefix: &str) -> Sums {
    let path = folder.join(format!("{prefix}_counter_collection.csv"));
    let mut reader = csv::Reader::from_path(path).unwrap();
    let rows = reader
        .deserialize::<BTreeMap<String, String>>()
        .map(Result::unwrap);
    let entry = |row: BTreeMap<String, String>| {
        let key = (
            row["Grid_Size"].parse().unwrap(),
            row["Counter_Name"].clone(),
        );
        (key, row["Counter_Value"].parse().unwrap())
    };
    rows.map(entry).collect()
}

fn keys(sums: &Sums) -> String {
    let keys: Vec<_> = sums
        .keys()
        .map(|(grid, name)| format!("{grid}:{name}"))
        .collect();
    keys.join(" ")
}

/// Each value must be what one of the runs in `folder` logged.
#[track_caller]
fn assert_logged(folder: &Path, sums: &Sums) {
    let logs = Log::read_dir(folder).unwrap();
    for ((grid, name), &found) in sums {
        let expected = logs.iter().find_map(|log| {
            let oracle = Oracle::new(log, "gfx90a", |it| it.grid[0] == *grid);
            oracle
                .has_counted(name)
                .then(|| oracle.value(name).values().sum::<f64>())
        });
        let expected = expected.unwrap();
        assert!(
            is_close(found, expected) || (found - expected).abs() < 1e-6,
            "{grid} {name}: {found} {expected}"
        );
    }
}

#[track_caller]
pub fn assert_fails(output: &Output, text: &str) {
    assert!(
        output.status.code() == Some(1) && output.stderr.contains(text),
        "wanted {text:?}: {output}"
    );
}

#[test]
fn csv_json_and_rocpd_equal_the_log() {
    let folder = Scratch::new();
    fs::write(
        folder.join("own.yaml"),
        definition("TWICE", "2*reduce(SQ_WAVES,sum)"),
    )
    .unwrap();
    let options = "-E own.yaml --pmc SQ_WAVES TCC_HIT FETCH_SIZE TWICE -f csv json rocpd pftrace";
    counted(&folder, options, "forward stream:1 backward sync").succeed();
    let mut sums = csv(&folder, "x");
    assert_eq!(sums.len(), 8);
    assert_eq!(
        [1, 2].map(|grid| sums.remove(&(grid, "TWICE".into())).unwrap()),
        [2.0, 4.0]
    );
    assert_logged(&folder, &sums);

    let log = only_log(&folder);
    let hits = Oracle::new(&log, "gfx90a", |it| it.grid[0] == 2).value("TCC_HIT");
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join("x_results.json")).unwrap()).unwrap();
    let process = &json["rocprofiler-sdk-tool"][0];
    let list = |value: &serde_json::Value| value.as_array().unwrap().clone().into_iter();
    let counter = list(&process["counters"])
        .find(|it| it["name"] == "TCC_HIT")
        .unwrap();
    let dispatch = list(&process["callback_records"]["counter_collection"])
        .find(|it| it["dispatch_data"]["dispatch_info"]["grid_size"]["x"] == 2);
    let records =
        list(&dispatch.unwrap()["records"]).filter(|it| it["counter_id"] == counter["id"]);
    let values: Vec<_> = records.map(|it| it["value"].as_f64().unwrap()).collect();
    assert_eq!(values, hits.values().copied().collect::<Vec<_>>());

    let query = "import sqlite3; print(*sqlite3.connect('x_results.db').execute(\
        \"select value from counters_collection where counter_name = 'TCC_HIT' and grid_size = 2\").fetchone())";
    let printed = Run::new("python3")
        .current_dir(&folder)
        .args(["-c", query])
        .succeed()
        .stdout;
    assert_eq!(
        printed.trim().parse::<f64>().unwrap(),
        hits.values().sum::<f64>()
    );
    let perfetto = fs::read(folder.join("x_results.pftrace")).unwrap();
    assert!(perfetto.windows(7).any(|it| it == b"TCC_HIT"));
}

#[test]
fn counters_follow_windows_and_filters_and_survive_a_kill() {
    let folder = Scratch::new();
    let options =
        "--pmc SQ_WAVES GRBM_COUNT --capture-after 1 --kernel-exclude-regex backward -f csv";
    let output = counted(
        &folder,
        options,
        "forward forward backward forward sync raise:9",
    )
    .output();
    assert_eq!(
        std::os::unix::process::ExitStatusExt::signal(&output.status),
        Some(9),
        "{output}"
    );
    let sums = csv(&folder, "x");
    assert_eq!(
        keys(&sums),
        "2:GRBM_COUNT 2:SQ_WAVES 4:GRBM_COUNT 4:SQ_WAVES"
    );
    assert_logged(&folder, &sums);
}

#[test]
fn a_kernel_that_ends_during_exit_is_counted() {
    let folder = Scratch::new();
    let run = counted(&folder, "--pmc SQ_WAVES -f csv", "forward sync busy:20");
    run.env("MALLOC_PERTURB_", "165").succeed();
    assert_eq!(keys(&csv(&folder, "x")), "1:SQ_WAVES 2:SQ_WAVES");
}

/// TCC has four slots.
const FIVE_OF_TCC: &str = "TCC_HIT TCC_MISS TCC_READ TCC_WRITE TCC_REQ";

#[test]
fn counters_that_do_not_fit_are_joined_from_several_runs() {
    let folder = Scratch::new();
    let options = format!("--pmc {FIVE_OF_TCC} SQ_WAVES -f csv");
    let output = counted(&folder, &options, "pid forward backward sync").succeed();
    assert_eq!(output.stdout.matches("pid").count(), 2, "{output}");
    let sums = csv(&folder, "x");
    assert_eq!(sums.len(), 12);
    assert_logged(&folder, &sums);
}

#[test]
fn reruns_that_launch_other_kernels_are_reported_and_not_joined() {
    let folder = Scratch::new();
    let steps = "if mkdir once; then $0 forward forward sync; else $0 forward backward sync; fi";
    let run = command(
        "rocscope",
        &folder,
        &format!("-o x -f csv --pmc {FIVE_OF_TCC} -- sh -c"),
    );
    assert_fails(
        &run.arg(steps).arg(script()).output(),
        "2 such launch(es) that differ",
    );
    let sums = csv(&folder, "x");
    let count = |grid| sums.keys().filter(|it| it.0 == grid).count();
    assert_eq!([count(1), count(2)], [5, 1]);
}

#[test]
fn jobs_and_groups_come_from_the_command_line_and_from_files() {
    let folder = Scratch::new();
    let steps = "forward forward forward sync";
    let names = |prefix| {
        csv(&folder, prefix)
            .into_keys()
            .map(|it| it.1)
            .collect::<BTreeSet<_>>()
    };
    fs::write(
        folder.join("in.txt"),
        "\u{feff}pmc: SQ_WAVES # few\r\n#pmc: NO\r\npmc : GRBM_COUNT\r\n",
    )
    .unwrap();
    for (options, stem) in [
        ("-i in.txt", "pmc"),
        ("--pmc SQ_WAVES --pmc GRBM_COUNT", "pass"),
    ] {
        counted(&folder, &format!("-f csv {options}"), steps).succeed();
        let found = [1, 2].map(|number| names(format!("{stem}_{number}/x").leak() as &str));
        assert_eq!(
            found,
            ["SQ_WAVES", "GRBM_COUNT"].map(|it| [it.to_owned()].into())
        );
    }
    let groups =
        "jobs:\n- pmc_groups: [[SQ_WAVES], [GRBM_COUNT, TCC_HIT]]\n  pmc_group_interval: 2";
    fs::write(folder.join("in.yaml"), groups).unwrap();
    counted(&folder, "-f csv -d groups -i in.yaml", steps).succeed();
    assert_eq!(
        keys(&csv(&folder, "groups/x")),
        "1:SQ_WAVES 2:SQ_WAVES 3:GRBM_COUNT 3:TCC_HIT"
    );
}

#[test]
fn a_counter_for_a_missing_gpu_is_named_and_the_others_are_counted() {
    let folder = Scratch::new();
    let options = "--pmc SQ_WAVES GRBM_COUNT:device=9 -f csv json";
    let output = counted(&folder, options, "forward sync").succeed();
    assert!(output.stderr.contains("GRBM_COUNT:device=9 is not counted"));
    assert_eq!(Vec::from_iter(csv(&folder, "x").into_values()), [1.0]);
    let json = std::fs::read_to_string(folder.join("x_results.json")).unwrap();
    assert!(json.contains(r#""pmc":["SQ_WAVES"#), "a list within a list");
}

#[test]
fn counters_are_listed_from_an_input_file_and_before_a_run() {
    let folder = Scratch::new();
    let output = counted(
        &folder,
        "--list-avail --pmc SQ_WAVES -f csv",
        "forward sync",
    )
    .succeed();
    assert!(output.stdout.contains("GRBM_COUNT") && csv(&folder, "x").len() == 1);

    std::fs::write(
        folder.join("list.json"),
        r#"{"jobs": [{"list_avail": true}]}"#,
    )
    .unwrap();
    let list = rocscope_abi_tests::Run::new(rocscope_abi_tests::prefix().join("bin/rocprofv3"))
        .args(["--virtual-gpu", "-i", "list.json"])
        .library_path(&rocscope_abi_tests::aqlprofile_runtimes()[0].lib);
    assert!(
        list.current_dir(&folder)
            .succeed()
            .stdout
            .contains("GRBM_COUNT")
    );
}

#[test]
fn each_rank_counts_for_itself() {
    let folder = Scratch::new();
    for rank in ["0", "1"] {
        let run = counted(
            &folder,
            "--pmc SQ_WAVES:device=0 -f csv -d %rank%",
            "forward backward sync",
        );
        run.env("OMPI_COMM_WORLD_RANK", rank)
            .env("OMPI_COMM_WORLD_SIZE", "2")
            .succeed();
        assert_eq!(
            csv(&folder.join(rank), "x")
                .into_values()
                .collect::<Vec<_>>(),
            [1.0, 2.0]
        );
    }
}

#[test]
fn what_cannot_be_counted_is_refused_before_the_run() {
    let folder = Scratch::new();
    fs::write(folder.join("bad.yaml"), definition("A", "reduce(B")).unwrap();
    fs::write(
        folder.join("big.yaml"),
        format!("jobs:\n- pmc_groups: [[{FIVE_OF_TCC}]]"),
    )
    .unwrap();
    for (options, text) in [
        (
            "--pmc sq_wave",
            "no counter \"sq_wave\" on gfx90a; the nearest are SQ_WAVES, ",
        ),
        (
            "--pmc SQ_WAVES --pmc GL2C_HIT",
            "no counter \"GL2C_HIT\" on gfx90a",
        ),
        ("--pmc SQ_WAVES --flight-recorder 1M", "one at a time"),
        ("--pmc SQ_WAVES:device=1", "only 1 GPU"),
        ("--pmc A -E bad.yaml", "bad.yaml: line 6: A: expected `,`"),
        (
            "-i big.yaml",
            "group 1 of pmc_groups cannot be counted at once",
        ),
    ] {
        let output = counted(&folder, options, "pid").output();
        assert_fails(&output, text);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn counters_are_listed_as_by_rocprofv3() {
    let folder = Scratch::new();
    let waves = "Counter_Name        :\tSQ_WAVES\nDescription         :\tEvent 4 of the SQ block\n\
        Block               :\tSQ\nDimensions          :\tDIMENSION_SHADER_ENGINE[0:7]\tDIMENSION_INSTANCE[0:0]\n";
    let all = command("rocprofv3", &folder, "-L").succeed().stdout;
    assert!(all.contains(waves));
    assert_eq!(
        all.matches("Counter_Name").count(),
        crate::oracle::rows("gfx90a").len()
    );
    let avail = |arguments: &str| command("rocprofv3-avail", &folder, arguments);
    let said = |arguments| avail(arguments).succeed().stdout;
    assert_eq!(
        said("-d 0 info --pmc SQ_WAVES"),
        format!("GPU:0\nName:gfx90a\n{waves}\n\n")
    );
    let heading = format!("{:30}:\t0\n{:30}:\tgfx90a\n", "GPU", "Name");
    let (list, agent) = (said("list"), said("list --agent"));
    let names = list.strip_prefix(&heading).unwrap();
    assert!(names.starts_with(&format!("{:30}:\n\n", "PMC")));
    assert_eq!(
        names.split_whitespace().skip(2).count(),
        all.matches("Counter_Name").count()
    );
    assert!(agent.starts_with("GPU:0\n\ncpu_cores_count               :\t0\n"));
    for (key, value) in [
        (
            "runtime_visibility",
            "{'hsa': 1, 'hip': 1, 'rccl': 1, 'rocdecode': 1}",
        ),
        ("workgroup_max_dim", "{'x': 1024, 'y': 1024, 'z': 1024}"),
        ("name", "gfx90a"),
    ] {
        assert!(
            agent.contains(&format!("\n{key:30}:\t{value}\n")),
            "{agent}"
        );
    }
    assert_eq!(said("list --pmc --agent"), agent.clone() + &list);
    assert_eq!(said("info"), format!("{}\n{names}", agent.trim_end()));
    assert_eq!(
        said("pmc-check SQ_WAVES TCC_HIT:device=0"),
        "Following input counters can be collected together on GPU:0\tSQ_WAVES\tTCC_HIT\n"
    );
    assert_fails(
        &avail(&format!("pmc-check {FIVE_OF_TCC}")).output(),
        "they take 2 passes",
    );
}

#[test]
fn the_roofline_follows_from_the_logged_counters() {
    let folder = Scratch::new();
    let output = counted(&folder, "--roofline -f csv raw", "busy:2 sync").succeed();
    let sums = csv(&folder, "x");
    assert_logged(&folder, &sums);
    let sum = |name: &str| sums[&(1, name.into())];
    let flops = |width| {
        let of = |kind| sum(&format!("SQ_INSTS_VALU_{kind}_F{width}"));
        64.0 * (of("ADD") + of("MUL") + of("TRANS") + 2.0 * of("FMA")) + 512.0 * of("MFMA_MOPS")
    };
    let narrow = flops(16) + 512.0 * sum("SQ_INSTS_VALU_MFMA_MOPS_BF16");
    let (wide, bytes) = (
        flops(32) + flops(64),
        1024.0 * (sum("FETCH_SIZE") + sum("WRITE_SIZE")),
    );
    let (memory, compute) = (bytes / 1.6e12, narrow / 181.0e12 + wide / 45.3e12);

    let row = output
        .stderr
        .lines()
        .find(|it| it.contains("vgpu_sleep"))
        .expect(&output.stderr);
    let cells: Vec<_> = row.split_whitespace().rev().collect();
    assert_eq!(
        cells[1],
        if memory > compute {
            "memory"
        } else {
            "compute"
        }
    );
    let hit_rate = 100.0 * sum("TCC_HIT_sum") / (sum("TCC_HIT_sum") + sum("TCC_MISS_sum"));
    // The kernel sleeps for 2 ms.
    let expected = [
        (0, 100.0 * memory.max(compute) / 2e-3),
        (2, (narrow + wide) / 2e6),
        (3, bytes / 2e6),
        (4, hit_rate),
        (5, sum("OccupancyPercent")),
    ];
    for (cell, value) in expected {
        assert!(
            (cells[cell].parse::<f64>().unwrap() - value).abs() <= 0.05 * value.abs() + 0.05,
            "{value}: {row}"
        );
    }
    assert!(
        output.stderr.contains("1600 GB/s, and at 181043 GFLOP/s"),
        "{output}"
    );
    let analyzed = command("rocscope", &folder, "analyze").succeed().stdout;
    assert!(analyzed.contains(row), "{analyzed}");
}

#[test]
fn a_ratio_is_known_through_the_counters_that_it_names() {
    let folder = Scratch::new();
    let own = [
        ("RATE", "TCC_HIT/(TCC_HIT+TCC_MISS)"),
        ("PERCENT", "100*RATE"),
        ("PER_UNIT", "SQ_WAVES/CU_NUM"),
    ];
    let head = "rocprofiler-sdk:\n  counters:\n";
    let entries = own.map(|(name, text)| definition(name, text).replace(head, ""));
    fs::write(folder.join("own.yaml"), head.to_owned() + &entries.concat()).unwrap();
    let options = "-E own.yaml --pmc PERCENT PER_UNIT -f raw";
    counted(&folder, options, "forward sync").succeed();
    let json = command("rocscope", &folder, "analyze --json")
        .succeed()
        .stdout;
    let analysis: serde_json::Value = serde_json::from_str(&json).unwrap();
    let means = [0, 1].map(|at| {
        analysis["counters"][0]["counters"][at]["mean"]
            .as_f64()
            .unwrap()
    });
    let rates = Oracle::new(&only_log(&folder), "gfx90a", |it| it.grid[0] == 1).value(own[0].1);
    let percent = 100.0 * rates.values().sum::<f64>() / rates.len() as f64;
    assert!(
        is_close(means[0], percent) && is_close(means[1], 1.0 / 104.0),
        "{means:?}"
    );
}

#[test]
fn each_attachment_counts_what_it_asks_for() {
    let folder = Scratch::new();
    fs::write(folder.join("own.yaml"), definition("TWICE", "2*SQ_WAVES")).unwrap();
    let steps = ["forward sync wait"; 5].join(" ");
    let run = command("rocscope", &folder, "exec --").arg(script());
    let mut program = run
        .args(steps.split(' '))
        .env("ROCP_TOOL_ATTACH", "1")
        .spawn();
    program.read_line();
    let attach = format!("--attach {} -f csv", program.id());
    let rocscope = |options: &str| command("rocscope", &folder, &format!("{attach} {options}"));
    assert_fails(
        &rocscope(&format!("--pmc {FIVE_OF_TCC}")).output(),
        "take 2 passes",
    );
    for options in [
        "-o one -E own.yaml --pmc SQ_WAVES TCC_HIT",
        "-o two --kernel-trace",
        "-o three -E own.yaml --pmc TWICE",
    ] {
        let mut attached = rocscope(options).spawn();
        let status = command(
            "rocscope",
            &folder,
            &format!("ctl {} status", attached.id()),
        );
        let deadline = Instant::now() + Duration::from_secs(100);
        while !status.clone().output().stdout.contains("running") {
            assert!(Instant::now() < deadline, "it never attached");
        }
        program.write_line("");
        program.read_line();
        attached.write_line("");
        let output = attached.wait();
        assert!(output.status.success(), "{output}");
    }
    for _ in 0..2 {
        program.write_line("");
    }
    assert!(program.wait().status.success());
    let first = csv(&folder, "one");
    assert_eq!(keys(&first), "2:SQ_WAVES 2:TCC_HIT");
    assert_logged(&folder, &first);
    assert_eq!(csv(&folder, "three"), [((4, "TWICE".into()), 8.0)].into());
    let log = only_log(&folder);
    let is_counted = |it: &&KernelRun| {
        log.counts
            .iter()
            .any(|count| (count.queue, count.index) == (it.queue, it.index))
    };
    let counted: Vec<_> = log
        .kernels
        .iter()
        .filter(is_counted)
        .map(|it| it.grid[0])
        .collect();
    assert_eq!(counted, [2, 4]);
}
