//! Thread trace. Streams are held to tinygrad's decoder, and to the virtual GPU's log.

mod with_aqlprofile;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Output, Run, Scratch, prefix, python, runtimes, source};
use serde_json::Value;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("thread_trace/tool.hip")
        .link("rocprofiler-sdk")
        .link_flag("-rdynamic")
        .flag("-gline-tables-only")
        .flag("--offload-arch=gfx942")
        .flag("--offload-arch=gfx1100")
        .build()
});

fn on_gpu(run: Run, architecture: &str, folder: &Path) -> Run {
    (run.on(&runtimes()[0]).current_dir(folder))
        .env("ROCSCOPE_VGPU_ARCH", architecture)
        .env("ROCSCOPE_VGPU_LOG", folder)
}

/// The program as its own tool.
fn tool(mode: &str, architecture: &str, folder: &Path, steps: &str) -> Run {
    let run = Run::new(&*PROGRAM).args(steps.split_whitespace());
    on_gpu(run, architecture, folder)
        .env("MODE", mode)
        .env("ENGINES", "1")
}

fn rocscope(folder: &Path, arguments: &str) -> Run {
    Run::new(prefix().join("bin/rocscope"))
        .current_dir(folder)
        .args(arguments.split_whitespace())
}

/// The program under the command.
fn traced(architecture: &str, folder: &Path, options: &str, steps: &str) -> Run {
    let run = rocscope(folder, &format!("-o x {options} --"));
    on_gpu(
        run.arg(&*PROGRAM).args(steps.split_whitespace()),
        architecture,
        folder,
    )
}

/// The files whose names end so, in order.
fn names(folder: &Path, ending: &str) -> Vec<String> {
    let names = fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|it| it.ends_with(ending)).collect();
    names.sort();
    names
}

/// What `oracle.py` reads in each.
fn tinygrad(files: impl IntoIterator<Item = PathBuf>) -> Vec<Value> {
    let run = Run::new(python())
        .arg(source("thread_trace/oracle.py"))
        .args(files);
    serde_json::from_str(&run.succeed().stdout).unwrap()
}

#[track_caller]
fn assert_says(output: &Output, code: i32, text: &str) {
    assert!(
        output.status.code() == Some(code) && output.stderr.contains(text),
        "wanted {text:?}: {output}"
    );
}

#[test]
fn without_a_usable_aqlprofile_a_tool_is_told_and_the_command_refuses() {
    let (folder, file) = (Scratch::new(), "libhsa-amd-aqlprofile64.so.1");
    fs::write(folder.join(file), "").unwrap();
    let path = std::env::join_paths([&*folder, &runtimes()[0].lib, &prefix().join("lib")]).unwrap();
    let output = tool("unavailable", "gfx90a", &folder, "3 wait")
        .env("LD_LIBRARY_PATH", &path)
        .succeed();
    assert_eq!(output.stderr.matches(file).count(), 1, "{output}");
    let output = traced("gfx90a", &folder, "--att", "3")
        .env("LD_LIBRARY_PATH", &path)
        .output();
    assert_says(&output, 1, "thread trace need aqlprofile of ROCm 7");
}

#[test]
fn what_no_gpu_could_trace_is_refused_with_its_remedy() {
    let folder = Scratch::new();
    for (options, text) in [
        ("--att-simd-select 0x10", "at most 0xF"),
        ("--att-buffer-size 0x1000", "from 256K to 2G"),
        ("--att-buffer-size 3G", "from 256K to 2G"),
        ("--flight-recorder 1M", "use a capture window"),
        ("-d stdout", "name a folder"),
        ("--att-consecutive-kernels 3", "--capture-dispatches"),
        ("--att-no-detail", "--att-no-detail; leave that out"),
        ("--kernel-trace false", "--att needs --kernel-trace"),
        ("--att-activity 8 --pmc SQ_WAVES", "a run of its own"),
        (
            "--att-activity 8 --att-perfcounters SQ_WAVES",
            "contradicts",
        ),
        ("--att-perfcounter-ctrl 8", "needs --att-perfcounters"),
        (
            "--att-perfcounters SQ_WAVES --att-perfcounter-ctrl 33",
            "at most 32",
        ),
        ("--att-perfcounters A,B,C,D,E,F,G,H,I", "at most 8"),
        ("--att-perfcounters SQ_WAVES:0x10", "from 0x1 to 0xF"),
    ] {
        let output = rocscope(&folder, &format!("--att {options} -- touch ran")).output();
        assert_says(&output, 1, text);
    }
    assert_eq!(names(&folder, ""), [""; 0]);
}
