//! What a default run costs a real program: `llama-bench`, as it generates tokens.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rocscope_abi_tests::{Llama, Run};
use serde_json::Value;

const TOKENS_IN_A_REPEAT: u64 = 128;

/// The nanoseconds for each of `tokens`, by the program's own clock.
pub fn time_per_token(rocscope: Option<&Path>, tokens: u64, folder: &Path) -> Result<f64> {
    let llama = Llama::new(folder);
    let launcher = match rocscope {
        Some(rocscope) => Run::new(rocscope).arg("-d").arg(folder).arg("--"),
        None => Run::new("env"),
    };
    let repeats = tokens.div_ceil(TOKENS_IN_A_REPEAT);
    let options = format!("-p 0 -n {TOKENS_IN_A_REPEAT} -r {repeats} -o jsonl");
    let output = (llama.bench(launcher.on(&llama.installation.runtime)))
        .args(options.split(' '))
        .env("ROCSCOPE_VGPU_KERNELS", "*mul_mat*=1ns,*=0ns")
        .timeout(Duration::from_secs(30 * 60))
        .output();
    // `rocscope` fails if it has lost a record, and its summary names the longest kernels.
    ensure!(output.status.success(), "the program failed\n{output}");
    let has_kernels = [&output.stdout, &output.stderr]
        .iter()
        .any(|it| it.contains("mul_mat"));
    ensure!(
        has_kernels == rocscope.is_some(),
        "nothing was traced\n{output}"
    );
    let mean = |line| serde_json::from_str::<Value>(line).ok()?["avg_ns"].as_f64();
    let mean = output
        .stdout
        .lines()
        .find_map(mean)
        .context("there is no result")?;
    Ok(mean / TOKENS_IN_A_REPEAT as f64)
}
