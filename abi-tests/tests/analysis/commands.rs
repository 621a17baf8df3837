//! What the commands print, and their statuses.

use std::fs;

use rocscope_abi_tests::*;

use crate::{json, record, rocscope};

#[test]
fn a_plain_run_prints_one_screen_and_a_command_that_works() {
    let folder = Scratch::new();
    let output = record(&folder, "-o out/x", "host").succeed();
    let lines: Vec<_> = output.stderr.lines().collect();
    assert!(
        lines.len() <= 45 && lines.iter().all(|line| line.chars().count() <= 100),
        "{output}"
    );
    for text in [
        " 1. The GPU waits for host work in `load batch`",
        "\nGPU work ",
        "\nRanges ",
        "\nHost calls ",
    ] {
        assert!(output.stderr.contains(text), "{text}: {output}");
    }
    let next = lines[lines.len() - 1]
        .split_once("next: rocscope ")
        .unwrap()
        .1;
    let analysis = rocscope(&folder, next.split_once("  ").unwrap().0)
        .succeed()
        .stdout;
    assert!(
        analysis.starts_with(lines[1]) && analysis.contains("\nLongest gaps"),
        "{analysis}"
    );
}

#[test]
fn rocprofv3s_summary_keeps_its_form_and_many_files_take_one_line() {
    let folder = Scratch::new();
    let output = record(&folder, "--summary --stats -f csv -o x", "none 1").succeed();
    assert!(output.stdout.contains("ROCPROFV3 SUMMARY:"), "{output}");
    // Debian's ROCr 7 has a line of its own at exit.
    let said = (output.stderr.lines()).filter(|line| !line.contains("SharedSignalPool"));
    assert!(
        matches!(said.collect::<Vec<_>>()[..], [only] if only.ends_with(" files: x_*")),
        "{output}"
    );
}

#[test]
fn diff_fails_on_a_regression_and_tells_that_from_an_error() {
    let folder = Scratch::new();
    for (name, fault) in [("a", "none 10"), ("b", "none 12")] {
        let options = format!("-f raw -d {name}");
        record(&folder, &options, fault).succeed();
    }
    let kernels = json(&folder, "diff a b")["kernels"].clone();
    let kernel = kernels
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["after"]["count"] == 8)
        .unwrap();
    assert!(
        (kernel["relative_change"].as_f64().unwrap() - 0.2).abs() < 0.001,
        "{kernel}"
    );
    assert_eq!(
        (&kernel["trend"], &kernel["exceeds_spread"]),
        (&"slower".into(), &true.into())
    );

    let slower = rocscope(&folder, "diff a b --fail-over 5% -o page.html").output();
    assert!(
        slower.status.code() == Some(1) && slower.stdout.contains("REGRESSION"),
        "{slower}"
    );
    assert!(
        fs::read_to_string(folder.join("page.html"))
            .unwrap()
            .contains("vgpu_sleep")
    );
    rocscope(&folder, "diff a a --fail-over 0%").succeed();
    fs::write(folder.join("junk.rocscope"), "junk").unwrap();
    for (arguments, code, text) in [
        ("diff a missing", 2, "cannot read missing"),
        ("diff a junk.rocscope", 2, "junk.rocscope"),
        ("diff a b --fail-over five", 2, "expected a percentage"),
        ("analyze a --from 1000s", 1, "no events"),
    ] {
        let output = rocscope(&folder, arguments).output();
        assert!(
            output.status.code() == Some(code) && output.stderr.contains(text),
            "{output}"
        );
    }
}
