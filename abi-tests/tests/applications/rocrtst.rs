//! ROCr's own tests, which use queues, signals and memory in every way that it allows.

use std::time::{Duration, Instant};

use rocscope_abi_tests::provision::applications::Packages;
use rocscope_abi_tests::provision::debian;
use rocscope_abi_tests::{Client, Output, Run, Scratch, prefix};

const ROCRTST: Packages = Packages {
    name: "rocrtst",
    suite: debian::ROCM7_SUITE,
    with_dependencies: &["libhsa-runtime64-1", "libhwloc15", "libnuma1"],
    alone: &["libhsa-runtime64-tests"],
};

/// An untraced test that takes longer counts as failed.
const LIMIT: Duration = Duration::from_secs(60);
/// A test that was too slow is timed again, since the machine may have been busy.
const ATTEMPTS: usize = 3;
/// This one fails one run in five even untraced, so it alone may fail so many times before it passes.
const UNSTEADY: &str = "rocrtstFunc.Concurrent_Init_Shutdown_Test";
const UNSTEADY_FAILURES: usize = 4;

/// The names in gtest's listing, where each suite is followed by its tests, indented.
fn enabled_tests(listing: &Output) -> Vec<String> {
    let (mut suite, mut names) = ("", Vec::new());
    for line in listing.stdout.lines() {
        match line.strip_prefix("  ") {
            Some(test) if test.starts_with("DISABLED") => {}
            Some(test) => names.push(format!("{suite}{test}")),
            None => suite = line,
        }
    }
    names
}

#[test]
fn each_of_rocrs_tests_that_passes_alone_passes_traced_in_twice_the_time() {
    let installation = ROCRTST.install();
    let folder = installation
        .root
        .join("usr/libexec/rocm/libhsa-runtime64-tests");
    let smi = Client::library("applications/amd_smi.c")
        .name("libamd_smi.so.26")
        .build();
    let within = |limit: Duration| {
        Run::new("timeout")
            .args(["--signal=KILL", &limit.as_secs().to_string()])
            .timeout(2 * limit)
            .on(&installation.runtime)
            .library_path(smi.parent().unwrap())
            .env("ROCRTST_KERNELS_PATH", &folder)
    };
    let program = folder.join("rocrtst64");
    // Gives the time, if the test passed.
    let time = |run: Run, name: &str| {
        let began = Instant::now();
        let output = run
            .arg(&program)
            .arg(format!("--gtest_filter={name}"))
            .output();
        let has_passed = output.stdout.contains("[  PASSED  ] 1 test.");
        (has_passed.then(|| began.elapsed()), output)
    };

    let (mut passed, mut too_slow) = (0, Vec::new());
    for name in enabled_tests(
        &within(LIMIT)
            .arg(&program)
            .arg("--gtest_list_tests")
            .succeed(),
    ) {
        let (mut ratios, mut failures) = (Vec::new(), 0);
        while ratios.len() < ATTEMPTS && ratios.iter().all(|&ratio| ratio > 2.0) {
            let (Some(alone), _) = time(within(LIMIT), &name) else {
                break;
            };
            let outputs = Scratch::new();
            let rocscope = within(10 * LIMIT)
                .arg(prefix().join("bin/rocscope"))
                .args([
                    "--kernel-trace",
                    "--memory-copy-trace",
                    "--memory-allocation-trace",
                ])
                .args(["--log-level", "warning", "-f", "raw", "-d"])
                .arg(&outputs)
                .arg("--");
            let (traced, output) = time(rocscope, &name);
            let Some(traced) = traced else {
                failures += 1;
                assert!(
                    name == UNSTEADY && failures <= UNSTEADY_FAILURES,
                    "{name} fails when traced: {output}"
                );
                continue;
            };
            // That test's packets are counted as lost, and rightly.
            assert_eq!(
                output.status.success(),
                !name.ends_with("InvalidPacket"),
                "{output}"
            );
            println!("{name}: {alone:.2?} alone, {traced:.2?} traced");
            ratios.push(traced.div_duration_f64(alone));
        }
        passed += usize::from(!ratios.is_empty());
        if !ratios.is_empty() && ratios.iter().all(|&ratio| ratio > 2.0) {
            too_slow.push((name, ratios));
        }
    }
    assert!(passed >= 25, "only {passed} pass untraced");
    assert!(too_slow.is_empty(), "{too_slow:.1?}");
}
