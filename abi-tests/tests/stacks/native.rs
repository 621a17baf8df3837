//! Stacks of C and C++ at `-O2`.

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::*;
use rocscope_model::Stack;

use crate::support::*;

fn program() -> PathBuf {
    optimised(Client::program("stacks/sites.hip")).build()
}

fn plugin(name: &str, room: u32) -> Client {
    optimised(Client::library("stacks/plugin.c"))
        .flag(format!("-DNAME={name}"))
        .flag(format!("-DROOM={room}"))
}

fn run(folder: &Path, options: &str, steps: &str) -> Run {
    let run = traced(&runtimes()[0], folder, options).arg(program());
    run.args(steps.split_whitespace())
}

#[track_caller]
fn assert_frame(stack: &Stack, index: usize, name: &str, site_name: &str) {
    let frame = &stack.frames[index];
    let is_in_file = frame
        .file
        .as_ref()
        .is_some_and(|it| it.ends_with("stacks/sites.hip"));
    assert!(is_in_file, "{stack}");
    let wanted = (name, Some(site("sites.hip", site_name)));
    assert_eq!((function(frame), frame.line), wanted, "{stack}");
}

#[test]
fn launches_copies_allocations_and_waits_have_their_lines() {
    for runtime in runtimes() {
        for options in [
            "-r",
            "-s",
            "--kernel-trace --memory-copy-trace --memory-allocation-trace",
        ] {
            let folder = Scratch::new();
            let run = traced(runtime, &folder, options).arg(program());
            run.args(["inlined", "thread", "graph", "memory"]).succeed();
            let stacks = Stacks::read(&folder);

            let inlined = stacks.of("kernel 1");
            assert_frame(inlined, 0, "model::inner()", "1");
            assert_frame(inlined, 1, "model::outer(int)", "outer");
            assert_frame(inlined, 2, "main", "main");
            assert_eq!(functions(inlined).last(), Some(&"_start"));
            assert_eq!(stacks.each("kernel 1").len(), 25);

            let threaded = stacks.of("kernel 2");
            assert_eq!(functions(threaded)[..2], ["launch", "in_thread"]);
            assert!(
                !functions(threaded).contains(&"main") && !threaded.is_cut,
                "{threaded}"
            );
            assert_eq!(stacks.each("kernel 3").len(), 2);
            assert_frame(stacks.of("kernel 3"), 0, "graph", "3");
            assert_frame(stacks.each("copy").last().unwrap(), 0, "memory", "copy");
            let allocation = stacks.of(&format!("allocation {}", 5 << 20));
            assert_frame(allocation, 0, "memory", "allocation");
            if options.len() == 2 {
                assert_frame(stacks.of("hipDeviceSynchronize"), 0, "finish", "wait");
            }
        }
    }
}

#[test]
fn work_that_a_thread_of_hips_submits_has_the_stack_of_its_call() {
    let folder = Scratch::new();
    run(&folder, "", "inlined")
        .env("AMD_DIRECT_DISPATCH", "0")
        .succeed();
    assert_frame(
        Stacks::read(&folder).of("kernel 1"),
        0,
        "model::inner()",
        "1",
    );
}

#[test]
fn threads_and_repetitions_share_one_stored_stack() {
    let count = |steps| {
        let folder = Scratch::new();
        run(&folder, "", steps).succeed();
        let stacks = Stacks::read(&folder);
        let launched = [stacks.of("kernel 1"), stacks.of("kernel 2")];
        stacks
            .distinct
            .iter()
            .filter(|it| launched.contains(it))
            .count()
    };
    assert_eq!(count("inlined thread thread inlined thread"), 2);
}

#[test]
fn a_deep_stack_is_cut_and_marked() {
    let folder = Scratch::new();
    run(&folder, "", "deep").succeed();
    let stacks = Stacks::read(&folder);
    let (whole, cut) = (stacks.of("kernel 4"), stacks.of("kernel 5"));
    let depth = |stack| {
        functions(stack)
            .iter()
            .filter(|&&it| it == "descend")
            .count()
    };
    assert_eq!((depth(whole), whole.is_cut), (201, false));
    assert_eq!(
        (function(&cut.frames[0]), depth(cut), cut.is_cut),
        ("launch", 255, true)
    );
    let folded = fs::read_to_string(folder.join("x_stacks.folded")).unwrap();
    assert_eq!(
        folded
            .lines()
            .filter(|it| it.starts_with("…;descend ("))
            .count(),
        1
    );
}

#[test]
fn stacks_lead_through_signal_handlers_and_coroutines() {
    let folder = Scratch::new();
    run(&folder, "", "other_stacks").succeed();
    let stacks = Stacks::read(&folder);
    let mut handler = functions(stacks.of("kernel 6"));
    handler.retain(|it| ["in_handler", "other_stacks", "main"].contains(it));
    assert_eq!(handler, ["in_handler", "other_stacks", "main"]);
    assert_eq!(
        functions(stacks.of("kernel 7"))[..2],
        ["launch", "in_coroutine"]
    );
}

#[test]
fn a_forked_child_has_stacks_of_its_own() {
    let folder = Scratch::new();
    run(&folder, "", "fork").succeed();
    let stacks = Stacks::read(&folder);
    assert_eq!(stacks.each("hipMalloc").len(), 2);
    for stack in stacks.each("hipMalloc") {
        assert_frame(stack, 0, "forking", "fork");
    }
}

#[test]
fn a_killed_program_has_the_line_of_its_stuck_kernel() {
    for options in ["", "--flight-recorder 1M"] {
        let folder = Scratch::new();
        assert!(!run(&folder, options, "die").output().status.success());
        assert_frame(Stacks::read(&folder).of("kernel 8"), 0, "die", "8");
    }
}

#[test]
fn the_dispatch_that_opens_a_window_has_its_stack() {
    let folder = Scratch::new();
    run(
        &folder,
        "--capture-kernel work --capture-occurrences 3",
        "inlined",
    )
    .succeed();
    let stacks = Stacks::read(&folder);
    assert_eq!(stacks.each("kernel 1").len(), 1);
    assert_frame(stacks.of("kernel 1"), 0, "model::inner()", "1");
}

#[test]
fn unloaded_libraries_keep_their_names_also_once_their_files_are_gone() {
    let folder = Scratch::new();
    for (name, room) in [("first", 1000), ("other", 2000)] {
        fs::copy(
            plugin(name, room).build(),
            folder.join(format!("{name}.so")),
        )
        .unwrap();
    }
    let output = run(&folder, "", "inlined ./first.so ./other.so").succeed();
    let addresses: Vec<_> = output.stdout.lines().collect();
    assert_eq!(
        addresses[0], addresses[1],
        "the second must take the first one's place"
    );
    for name in ["first.so", "other.so"] {
        fs::remove_file(folder.join(name)).unwrap();
    }

    let stacks = Stacks::read(&folder);
    for (label, name) in [("kernel 10", "first"), ("kernel 11", "other")] {
        let wanted = ["launch", "from_plugin", name, "enter", "plugin", "main"];
        assert_eq!(functions(stacks.of(label))[..6], wanted);
    }
    rocscope(
        &folder,
        "convert x_recording.rocscope -f folded -d later -o y",
    )
    .succeed();
    let read = |name| fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(read("later/y_stacks.folded"), read("x_stacks.folded"));
}

#[test]
fn a_changed_or_stripped_library_gives_addresses() {
    for flag in ["-Wl,--build-id", "-Wl,--build-id=none", "-s"] {
        let folder = Scratch::new();
        let build = |name| plugin(name, 1000).link_flag(flag).build();
        for name in ["changed.so", "kept.so"] {
            fs::copy(build("first"), folder.join(name)).unwrap();
        }
        let script =
            r#""$0" ./changed.so ./kept.so && cp "$1" changed.so && touch -d yesterday changed.so"#;
        let run = traced(&runtimes()[0], &folder, "").args(["sh", "-c", script]);
        let output = run.arg(program()).arg(build("other")).succeed();
        let stacks = Stacks::read(&folder);
        let (changed, kept) = (stacks.of("kernel 10"), stacks.of("kernel 11"));
        let name = if flag == "-s" { "?" } else { "first" };
        assert_eq!(functions(kept)[2..5], [name, "enter", "plugin"]);
        // Stripped, the two builds are the same file.
        if flag != "-s" {
            assert_eq!(functions(changed)[2..5], ["?", "?", "plugin"]);
            assert!(changed.frames[2].to_string().starts_with("changed.so+0x"));
            let notice = "changed.so\" is no longer the file that ran";
            assert!(output.stderr.contains(notice), "{output}");
        }
    }
}

#[test]
fn an_unknown_python_gives_native_frames_and_one_line() {
    let folder = Scratch::new();
    let library = plugin("first", 1000).flag("-DFUTURE_PYTHON").build();
    let output = run(&folder, "", "").args([&library, &library]).succeed();
    let notice = "only native frames: those of Python 3.99.0 cannot be read";
    assert_eq!(output.stderr.matches(notice).count(), 1, "{output}");
    assert_eq!(functions(Stacks::read(&folder).of("kernel 11"))[2], "first");
}

#[test]
fn folded_stacks_add_up_to_the_gpus_time() {
    let folder = Scratch::new();
    let options = "--call-stacks --kernel-trace -o x -f folded csv --";
    let run = rocscope(&folder, options).on(&runtimes()[0]).arg(program());
    run.args(["inlined", "thread"]).succeed();
    let mut rows = csv::Reader::from_path(folder.join("x_kernel_trace.csv")).unwrap();
    let titles = rows.headers().unwrap().clone();
    let time = |row: &csv::StringRecord, title| -> u64 {
        row[titles.iter().position(|it| it == title).unwrap()]
            .parse()
            .unwrap()
    };
    let rows = rows.records().map(Result::unwrap);
    let total: u64 = rows
        .map(|it| time(&it, "End_Timestamp") - time(&it, "Start_Timestamp"))
        .sum();

    let folded = fs::read_to_string(folder.join("x_stacks.folded")).unwrap();
    let lines: Vec<_> = folded
        .lines()
        .map(|it| it.rsplit_once(' ').unwrap())
        .collect();
    assert_eq!(
        lines
            .iter()
            .map(|it| it.1.parse::<u64>().unwrap())
            .sum::<u64>(),
        total
    );
    let ending = format!("sites.hip:{});work()", site("sites.hip", "1"));
    let is_inlined = |frames: &str| frames.starts_with("_start;") && frames.ends_with(&ending);
    assert!(lines.iter().any(|it| is_inlined(it.0)), "{folded}");
}

#[test]
fn findings_name_the_line() {
    let folder = Scratch::new();
    run(&folder, "-r", "leak").succeed();
    let output = rocscope(&folder, "analyze --json x_recording.rocscope").succeed();
    let analysis: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    let mut findings = analysis["findings"].as_array().unwrap().iter();
    let growth = findings
        .find(|it| it["kind"] == "memory_growth")
        .expect("no growth");
    let detail = growth["detail"].as_str().unwrap();
    let ending = format!("sites.hip:{}.", site("sites.hip", "leak"));
    assert!(
        detail.contains("allocated at") && detail.ends_with(&ending),
        "{detail}"
    );
}

#[test]
fn without_the_option_there_are_none() {
    let folder = Scratch::new();
    let run = rocscope(&folder, "-r -o x -f raw --").on(&runtimes()[0]);
    run.arg(program()).arg("inlined").succeed();
    let stacks = Stacks::read(&folder);
    assert!(stacks.all.len() > 20 && stacks.distinct.is_empty());
}
