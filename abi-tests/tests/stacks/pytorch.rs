//! `--pytorch`, on a CPU build of PyTorch whose scripts launch kernels through ctypes.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use rocscope_abi_tests::provision::pytorch::with_interpreter;
use rocscope_abi_tests::*;
use rocscope_model::{Detail, Input, Trace, View};

use crate::support::*;

const PYTHON: &str = "/usr/bin/python3";
const UNUSED: &str = "--pytorch added no ranges";

/// Each range, and each kernel as `kernel BLOCKS`, after the ranges around it: `step > backward`.
fn paths(folder: &Path) -> Vec<String> {
    let (view, mut paths) = (View::default(), Vec::new());
    let trace = Trace::new(Input::recordings(&recordings(folder)), &view);
    for process in trace.processes() {
        let (mut ranges, mut all) = (HashMap::new(), Vec::new());
        let read = process.activities(|it| {
            if let Detail::Kernel(_, kernel) = it.detail {
                all.push((format!("kernel {}", kernel.grid.unwrap()[0]), it.range));
            } else if let Detail::Range(_) = it.detail {
                assert!(it.is_finished(), "{} never ended", it.name);
                ranges.insert(it.correlation, (it.name.to_owned(), it.range));
                all.push((it.name.to_owned(), it.range));
            }
            Ok(())
        });
        read.unwrap();
        for (mut path, mut around) in all {
            while let Some((name, outer)) = ranges.get(&around) {
                (path, around) = (format!("{name} > {path}"), *outer);
            }
            paths.push(path);
        }
    }
    paths
}

#[track_caller]
fn assert_counts(paths: &[String], wanted: &[(usize, &str)]) {
    for &(count, path) in wanted {
        let found = paths.iter().filter(|&it| it == path).count();
        assert_eq!(found, count, "{path} in {paths:#?}");
    }
}

fn train(folder: &Path, options: &str) -> Run {
    let library = optimised(Client::library("stacks/sites.hip")).build();
    let run = traced(&runtimes()[0], folder, &format!("--pytorch {options}"));
    with_interpreter(run).args([source("stacks/train.py"), library])
}

#[test]
fn a_training_loop_has_its_ranges_and_lines_and_so_have_its_workers() {
    let folder = Scratch::new();
    let output = train(&folder, "").args(["fork", "spawn"]).succeed();
    assert!(!output.stderr.contains("--pytorch"), "{output}");
    let next_batch = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__";
    assert_counts(
        &paths(&folder),
        &[
            (4, "step > nn.Module: Model > nn.Module: Linear"),
            (4, "step > nn.Module: Model > kernel 1"),
            (4, "step > backward > kernel 2"),
            (4, "step > Optimizer.step#SGD.step > kernel 3"),
            (4, "step > kernel 4"),
            (6, next_batch),
            (2, "DataLoader.fetch > decode in ForkProcess-1"),
            (2, "DataLoader.fetch > decode in SpawnProcess-2"),
        ],
    );

    let stacks = Stacks::read(&folder);
    let files = stacks.each("kernel 1")[0].frames.iter();
    let files: Vec<_> = files
        .filter_map(|it| Some((it.file.as_deref()?, it.line?)))
        .collect();
    let own = files.iter().filter(|it| it.0.ends_with("stacks/train.py"));
    assert_eq!(
        own.map(|it| it.1).take(3).collect::<Vec<_>>(),
        ["1", "forward", "step"].map(|name| site("train.py", name))
    );
    assert!(!files.iter().any(|it| it.0 == "<rocscope>"), "{files:?}");
}

#[test]
fn its_ranges_open_capture_windows() {
    let folder = Scratch::new();
    let options = "--kernel-trace --capture-range backward --capture-occurrences 2";
    train(&folder, options).arg("fork").succeed();
    let mut kernels = paths(&folder);
    kernels.retain(|it| it.contains("kernel"));
    assert_eq!(kernels, ["step > backward > kernel 2"]);
}

#[test]
fn the_compiler_the_profiler_and_torchscript_work_as_without_it() {
    let features = |run: Run| {
        let steps = "compile_modules profile_steps transform end_out_of_order backward_on_a_device";
        let run = with_interpreter(run).arg(source("stacks/features.py"));
        run.args(steps.split(' ')).spawn()
    };
    let folder = Scratch::new();
    let plain = features(Run::new("env"));
    let hooked = features(rocscope(&folder, "--pytorch -o x -f raw --"));
    let (plain, hooked) = (plain.wait(), hooked.wait());
    assert!(plain.status.success(), "{plain}");
    assert!(hooked.status.success(), "{hooked}");
    assert_eq!(hooked.stdout, plain.stdout);
    assert!(plain.stdout.contains("'iteration'"), "{plain}");
    assert_counts(
        &paths(&folder),
        &[
            (6, "nn.Module: OptimizedModule > nn.Module: Own"),
            (2, "iteration"),
            (
                2,
                "iteration > nn.Module: Block > inside > nn.Module: Linear",
            ),
            (1, "ProfilerStep#0"),
            (1, "first > second"),
            (1, "second > in second"),
            (1, "nn.Module: Bilinear"),
            (1, "after all"),
            (2, "backward"),
            (2, "backward (autograd thread) > on the device"),
        ],
    );
}

#[test]
fn a_script_without_pytorch_keeps_its_own_sitecustomize_and_path() {
    let (folder, site) = (Scratch::new(), Scratch::new());
    fs::write(site.join("sitecustomize.py"), "print('mine')\nVALUE = 7\n").unwrap();
    let script =
        "import sys; print(sys.path, getattr(sys.modules.get('sitecustomize'), 'VALUE', 0))";
    for (path, value) in [(&*site, "7\n"), (Path::new(""), "0\n")] {
        let run = |run: Run| {
            run.env("PYTHONPATH", path)
                .args([PYTHON, "-c", script])
                .succeed()
        };
        let (plain, hooked) = (run(Run::new("env")), run(rocscope(&folder, "--pytorch --")));
        assert!(plain.stdout.ends_with(value), "{plain}");
        assert_eq!(hooked.stdout, plain.stdout);
        assert!(hooked.stderr.contains(UNUSED), "{hooked}");
        assert!(
            hooked.stderr.lines().all(|it| it.starts_with("rocscope: ")),
            "{hooked}"
        );
    }
}

#[test]
fn a_pytorch_that_cannot_be_hooked_gets_one_line() {
    let folder = Scratch::new();
    fs::write(folder.join("torch.py"), "").unwrap();
    let script = "import torch; print(type(torch.__loader__).__name__)";
    let output = rocscope(&folder, "--pytorch --")
        .args([PYTHON, "-c", script])
        .succeed();
    assert_eq!(output.stdout, "SourceFileLoader\n");
    assert_eq!(output.stderr.matches("--pytorch").count(), 1, "{output}");
    assert!(
        output.stderr.contains("cannot hook this PyTorch"),
        "{output}"
    );
}

/// The CPU build is made to look like one for CUDA, with the functions of NVIDIA's headers.
#[test]
fn a_build_for_cuda_marks_through_nvtx() {
    let nvtx = Cuda::V13.headers(Client::library("stacks/nvtx.c")).build();
    let folder = Scratch::new();
    let run = rocscope(&folder, "--pytorch -o x -f raw --");
    let run = with_interpreter(run).arg(source("stacks/as_if_cuda.py"));
    assert_eq!(run.arg(nvtx).succeed().stdout, "2 pushes\n");
    assert_counts(&paths(&folder), &[(1, "step > nn.Module: ReLU")]);
}
