//! What is missing from the outputs is said, with its cause.

use std::fs;

use rocscope_abi_tests::*;
use rocscope_format::{Recording, Section};

use crate::support::*;

const CSV: &str = "--marker-trace -f csv -o x";

#[test]
fn a_static_program_is_named_as_the_cause() {
    let program = Client::program("profiler/static.c")
        .link_flag("-static")
        .build();
    let output = rocscope(&Scratch::new(), "--").arg(program).output();
    assert_says(&output, 1, "statically linked");
}

#[test]
fn a_child_with_a_cleared_environment_is_named_and_one_that_uses_no_rocm_is_not() {
    let folder = Scratch::new();
    let job = "$0 mark:kept; env -i sleep 0.1; env -i LD_LIBRARY_PATH=$LD_LIBRARY_PATH $0 mark:lost wait >pid";
    let mut run = shell(
        &folder,
        &format!("$0 {CSV} --log-level error -- sh -c '{job}' $1 2>&1"),
    )
    .spawn();
    let line = run.read_line();
    assert!(
        line.contains("(script) cannot be traced") && line.contains("cleared environment"),
        "{line}"
    );
    run.write_line("");
    let output = run.wait();
    assert_eq!(
        (output.status.code(), output.stdout.lines().count()),
        (Some(1), 1),
        "{output}"
    );
    assert_eq!(marker_rows(&folder, "x"), ["kept"]);
}

#[test]
fn such_a_child_is_named_however_soon_it_ends_and_however_it_is_started() {
    let prelude = "import os, sys; found = {'LD_LIBRARY_PATH': os.environ['LD_LIBRARY_PATH']}; words = [sys.argv[1], 'mark:lost']; ";
    for start in [
        "os.execve(words[0], words, found)",
        "os.waitpid(os.posix_spawn(words[0], words, found), 0)",
        "os.environ['PATH'], name = os.path.split(words[0]); os.waitpid(os.posix_spawnp(name, words, found), 0)",
        "os.chdir(os.path.dirname(words[0])); os.execvp('env', ['env', '-u', 'ROCSCOPE_SESSION', './script'])",
    ] {
        let output = rocscope(&Scratch::new(), &format!("{CSV} --"))
            .arg(python())
            .args(["-S", "-c", &[prelude, start].concat()])
            .arg(script())
            .output();
        assert_says(
            &output,
            1,
            "cannot be traced: it was started with a cleared environment",
        );
        assert_eq!(
            output.stderr.matches("cannot be traced").count(),
            1,
            "{output}"
        );
    }
}

#[test]
fn an_empty_window_and_an_empty_attachment_say_so() {
    let folder = Scratch::new();
    let output = traced(&folder, "--kernel-trace --selected-regions", "resume pause").output();
    assert_says(&output, 0, "nothing was recorded while a window was open");
    let mut run = Run::new(script())
        .args(["mark:a", "wait"])
        .env("ROCP_TOOL_ATTACH", "1")
        .spawn();
    let options = format!(
        "--attach {} --attach-duration-msec 1",
        number_in(&run.read_line())
    );
    assert_says(
        &rocscope(&folder, &options).output(),
        0,
        "nothing was recorded while rocscope was attached",
    );
}

#[test]
fn a_list_of_ranks_that_the_job_lacks_is_refused() {
    let folder = Scratch::new();
    let run = traced(&folder, "--profile-mpi-ranks 4-7", "pid")
        .env("PMI_RANK", "0")
        .env("PMI_SIZE", "4");
    assert_says(&run.output(), 1, "none of the job's 4 ranks");
}

#[test]
fn a_format_whose_library_is_unusable_is_refused_before_the_run() {
    let folder = Scratch::new();
    for name in ["libopen-trace-format2.so.10", "libotf2.so.10"] {
        let impostor = Client::library("profiler/static.c").build();
        fs::copy(impostor, folder.join(name)).unwrap();
    }
    let output = traced(&folder, "-f otf2", "pid")
        .library_path(&folder)
        .output();
    assert_says(&output, 1, "-f otf2 cannot be written");
    assert_eq!(output.stdout, "");
}

#[test]
fn when_the_reader_leaves_we_end_quietly_and_leave_nothing() {
    let (folder, temporary) = (Scratch::new(), Scratch::new());
    let commands = "set -o pipefail; $0 --marker-trace -d stdout -- $1 ranges:20000 | head -n 1";
    let output = shell(&folder, commands)
        .env("ROCPROF_TMPDIR", &temporary)
        .succeed();
    assert_eq!(
        (output.stdout.lines().count(), output.stderr.as_str()),
        (1, "")
    );
    assert_eq!([all_files(&folder), all_files(&temporary)], [[""; 0]; 2]);
}

#[test]
fn a_killed_job_whose_temporary_folder_is_wiped_keeps_what_reached_the_output_folder() {
    let (folder, temporary) = (Scratch::new(), Scratch::new());
    let run = traced(
        &folder,
        &format!("{CSV} -d out"),
        "ranges:20000 push:open hang",
    );
    let mut run = run.env("ROCPROF_TMPDIR", &temporary).spawn();
    run.read_line();
    let copied_ranges = || {
        let names = files(&folder);
        let copy = Recording::open(folder.join(names.iter().find(|it| it.ends_with(".rocscope"))?))
            .ok()?;
        let mut count = 0;
        for section in [Section::Events, Section::Open] {
            copy.for_each(section, |record| {
                count += usize::from(matches!(record, rocscope_format::Record::Range(_)))
            })
            .ok()?;
        }
        // The time is the last thing that an update writes.
        (copy.summary().end > 0 && copy.damage().is_empty()).then_some(count)
    };
    wait_until(|| copied_ranges() == Some(20_001));
    run.signal_group(libc::SIGKILL);
    run.wait();
    for session in fs::read_dir(&temporary).unwrap() {
        fs::remove_dir_all(session.unwrap().path()).unwrap();
    }
    assert_says(
        &rocscope(&folder, "convert out").output(),
        1,
        "may lack the last seconds",
    );
    assert_eq!(
        marker_rows(&folder, "out/x"),
        [numbers(0..20_000), vec!["open".into()]].concat()
    );
    assert_eq!(
        files(&folder.join("out")),
        [
            "x_marker_api_trace.csv",
            "x_recording.rocscope",
            "x_unfinished.csv"
        ]
    );
}
