//! How fast PyTorch's traces are read: `cargo bench -p rocscope-import [-- TRACE]`.
//!
//! Without a trace, it makes one that is laid out as PyTorch's are. If `$PYTHON` has
//! HolisticTraceAnalysis, that loads the same file, for a ratio.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{self, Path};
use std::process::Command;
use std::time::Instant;

use rocscope_import::ImportFormat;
use rocscope_model::{Input, Trace, View};

const LAUNCHES: u64 = 200_000;
const TARGET_BYTES_PER_SECOND: f64 = 200e6;
const TARGET_RATIO: f64 = 10.0;
const LOAD_WITH_HTA: &str = "import sys, time
from hta.trace_analysis import TraceAnalysis
start = time.perf_counter()
TraceAnalysis(trace_files={0: sys.argv[1]}, trace_dir='/')
print(time.perf_counter() - start)";

fn generate(path: &Path) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    write!(
        out,
        r#"{{"schemaVersion": 1, "distributedInfo": {{"rank": 0}}, "traceEvents": ["#
    )?;
    let mut comma = "";
    // As in PyTorch's traces, all operators come before all calls and kernels.
    for is_gpu_part in [false, true] {
        for id in 1..=LAUNCHES {
            let mut event = |head: &str, offset: u64, rest: &str| {
                let (time, comma) = (
                    4_203_669_603_000 + 50 * id + offset,
                    std::mem::replace(&mut comma, ","),
                );
                write!(
                    out,
                    "{comma}\n  {{\n    {head},\n    \"ts\": {time}.125, {rest}\n  }}"
                )
            };
            let (host, gpu, variant) = (
                r#""pid": 4037, "tid": 4037"#,
                r#""pid": 0, "tid": 7"#,
                id % 97,
            );
            if !is_gpu_part {
                let head =
                    format!(r#""ph": "X", "cat": "cpu_op", "name": "aten::op{variant}", {host}"#);
                let rest = format!(
                    r#""dur": 30.5, "args": {{"External id": {id}, "Record function id": 0, "Input type": ["float", "float", "Scalar"], "Input Strides": [[512, 1], [512, 1], []], "Input Dims": [[64, 512], [64, 512], []], "Ev Idx": {id}}}"#
                );
                event(&head, 0, &rest)?;
                continue;
            }
            let head =
                format!(r#""ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {host}"#);
            event(
                &head,
                5,
                &format!(
                    r#""dur": 8.25, "args": {{"External id": {id}, "cbid": 211, "correlation": {id}}}"#
                ),
            )?;
            event(
                &format!(r#""ph": "s", "id": {id}, {host}"#),
                5,
                r#""cat": "ac2g", "name": "ac2g""#,
            )?;
            let head = format!(
                r#""ph": "X", "cat": "kernel", "name": "void at::native::vectorized_elementwise_kernel<{variant}, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul>)", {gpu}"#
            );
            let rest = format!(
                r#""dur": 21.376, "args": {{"External id": {id}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {id}, "registers per thread": 32, "shared memory": 0, "blocks per SM": 4.272727, "warps per SM": 17.09091, "grid": [564, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 27}}"#
            );
            event(&head, 20, &rest)?;
            event(
                &format!(r#""ph": "f", "id": {id}, {gpu}"#),
                20,
                r#""cat": "ac2g", "name": "ac2g", "bp": "e""#,
            )?;
        }
    }
    writeln!(out, "]}}")?;
    out.flush()
}

/// The seconds to import the file and make one pass, and the activities found.
fn measure(path: &Path) -> io::Result<(f64, u64)> {
    let (start, view) = (Instant::now(), View::default());
    let trace = Trace::new(Input::from_iter(ImportFormat::Kineto.open(path)?), &view);
    trace
        .processes()
        .try_for_each(|it| it.activities(|_| Ok(())))?;
    Ok((start.elapsed().as_secs_f64(), trace.counts().activities))
}

fn main() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let given = std::env::args().skip(1).find(|it| !it.starts_with("--"));
    let path = given
        .as_ref()
        .map_or(Ok(folder.path().join("trace.json")), path::absolute)?;
    if given.is_none() {
        generate(&path)?;
    }
    let runs = [measure(&path)?, measure(&path)?, measure(&path)?];
    let (seconds, activities) = runs
        .into_iter()
        .fold(runs[0], |best, run| if run < best { run } else { best });
    let bytes = fs::metadata(&path)?.len() as f64;
    println!(
        "{:.0} MB, {activities} activities: {seconds:.3} s, {:.0} MB/s of the file (target for plain JSON: {:.0})",
        bytes / 1e6,
        bytes / seconds / 1e6,
        TARGET_BYTES_PER_SECOND / 1e6
    );
    let Some(python) = std::env::var_os("PYTHON") else {
        println!("set PYTHON to compare with HolisticTraceAnalysis");
        return Ok(());
    };
    let output = Command::new(python)
        .args(["-c", LOAD_WITH_HTA])
        .arg(&path)
        .output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let theirs = printed.lines().last().and_then(|it| it.parse::<f64>().ok());
    let theirs = theirs.ok_or_else(|| io::Error::other(String::from_utf8_lossy(&output.stderr)))?;
    println!(
        "HolisticTraceAnalysis: {theirs:.3} s, {:.1} times as long (target: {TARGET_RATIO})",
        theirs / seconds
    );
    Ok(())
}
