//! The subcommands that need no running job.

use std::fs;

use rocscope_abi_tests::*;

use crate::support::*;

#[test]
fn a_kept_recording_becomes_other_formats_and_a_report() {
    let folder = Scratch::new();
    traced(
        &folder,
        "--marker-trace -d out -o x",
        "push:early pop sleep:300 push:late pop",
    )
    .succeed();
    rocscope(&folder, "convert -f csv pftrace out").succeed();
    assert_eq!(marker_rows(&folder, "out/x"), ["early", "late"]);
    assert!(folder.join("out/x_results.pftrace").exists());

    let ends = column(&folder.join("out/x_marker_api_trace.csv"), "End_Timestamp");
    let start = pick!(
        Kept::read(&folder, "out/x"),
        rocscope_format::Section::Metadata,
        Process
    )[0]
    .start;
    let middle = ends[0].parse::<u64>().unwrap() - start + 150_000_000;
    rocscope(
        &folder,
        &format!("convert out -f csv -o head --to {middle}ns"),
    )
    .succeed();
    rocscope(
        &folder,
        &format!("convert out -f csv -o tail --from {middle}ns"),
    )
    .succeed();
    assert_eq!(
        [marker_rows(&folder, "head"), marker_rows(&folder, "tail")],
        [["early"], ["late"]]
    );

    for (arguments, page) in [
        ("report", "out/x_report.html"),
        ("report out -o page.html", "page.html"),
    ] {
        assert_says(&rocscope(&folder, arguments).output(), 0, page);
        assert!(
            fs::read_to_string(folder.join(page))
                .unwrap()
                .contains("early")
        );
    }
    assert_says(
        &rocscope(&Scratch::new(), "report").output(),
        1,
        "no recordings",
    );
}

#[test]
fn exec_runs_a_program_on_our_libraries_without_tracing_it() {
    let folder = Scratch::new();
    let program = Client::program("profiler/old_roctx.c")
        .link("roctx64")
        .build();
    let theirs = debian_roctx();
    let run =
        |arguments| rocscope(&folder, arguments).env("LD_LIBRARY_PATH", theirs.parent().unwrap());
    let loaded = run("exec -- ldd").arg(&program).succeed().stdout;
    let ours = prefix()
        .join("lib")
        .canonicalize()
        .unwrap()
        .join("libroctx64.so.4");
    assert!(
        loaded.contains(ours.to_str().unwrap())
            && !loaded.contains(theirs.parent().unwrap().to_str().unwrap()),
        "{loaded}"
    );
    assert_eq!(
        run("exec --")
            .arg(script())
            .args(["mark:a", "exit:6"])
            .output()
            .status
            .code(),
        Some(6)
    );
    assert_eq!(files(&folder), [""; 0]);
    assert!(
        run("doctor")
            .arg(program)
            .succeed()
            .stdout
            .contains("takes its place")
    );
}

#[test]
fn doctor_names_each_runtime_and_its_route() {
    let folder = Scratch::new();
    for runtime in runtimes() {
        for run in [
            rocscope(&folder, "doctor --").arg(gpu_script()),
            rocscope(&folder, "doctor"),
        ] {
            let output = run.library_path(&runtime.lib).succeed();
            for library in ["libamdhip64.so", "libhsa-runtime64.so"] {
                let mut lines = output
                    .stdout
                    .lines()
                    .skip_while(|line| !line.contains(library));
                assert!(
                    lines
                        .next()
                        .is_some_and(|line| line.contains(runtime.lib.to_str().unwrap())),
                    "{output}"
                );
                assert!(lines.next().unwrap().contains("traced through"), "{output}");
            }
        }
    }
}

#[test]
fn doctor_says_what_to_do_where_tracing_cannot_work() {
    let folder = Scratch::new();
    let impostor = |name| {
        Client::library("profiler/old_roctx.c")
            .link("roctx64")
            .name(name)
            .link_flag(format!("-Wl,-soname,{name}"))
            .build()
    };
    let cases = [
        ("librocjpeg.so.1", "use a build with rocprofiler-register"),
        ("libroctx64-1a2b3c4d.so.4", "replace it with a link"),
    ];
    for (name, remedy) in cases {
        let library = impostor(name);
        let program = Client::program("profiler/old_roctx.c")
            .link("roctx64")
            .link_flag("-Wl,--no-as-needed")
            .link_flag(&library)
            .build();
        let missing = rocscope(&folder, "doctor").arg(&program).output();
        assert!(
            missing.stdout.contains("add its folder to LD_LIBRARY_PATH"),
            "{missing}"
        );
        let output = rocscope(&folder, "doctor")
            .arg(program)
            .library_path(library.parent().unwrap())
            .output();
        assert!(
            output.status.code() == Some(1) && output.stdout.contains(remedy),
            "{output}"
        );
    }
}

#[test]
fn manual_pages_and_completions_cover_the_options() {
    let folder = Scratch::new();
    let pages = rocscope(&folder, "manual").succeed().stdout;
    assert!(
        ["rocscope", "rocprofv3", "rocscope-convert", "rocscope-ctl"]
            .iter()
            .all(|page| pages.lines().any(|line| line == *page)),
        "{pages}"
    );
    for page in pages.lines() {
        assert!(
            rocscope(&folder, "manual")
                .arg(page)
                .succeed()
                .stdout
                .contains(&format!(".TH {page} 1")),
            "{page}"
        );
    }
    assert!(
        rocscope(&folder, "manual rocscope")
            .succeed()
            .stdout
            .contains(r"\-\-flight\-recorder")
    );
    fs::write(
        folder.join("completions"),
        rocscope(&folder, "completions bash rocprofv3")
            .succeed()
            .stdout,
    )
    .unwrap();
    let complete = ". ./completions; COMP_WORDS=(rocprofv3 --kernel-tr); COMP_CWORD=1; _rocprofv3 rocprofv3 --kernel-tr rocprofv3; echo $COMPREPLY";
    assert_eq!(
        Run::new("bash")
            .current_dir(&folder)
            .args(["-c", complete])
            .succeed()
            .stdout,
        "--kernel-trace\n"
    );
    for shell in ["zsh", "fish"] {
        assert!(
            rocscope(&folder, "completions")
                .arg(shell)
                .succeed()
                .stdout
                .contains("kernel-trace")
        );
    }
}
