//! `cargo xtask soak`: the races and long runs at their full length, which is too long for CI.

use anyhow::Result;
use rocscope_abi_tests::host;
use rocscope_build::cargo;

use crate::build::Profile;
use crate::test::prepare;

pub fn soak(profile: Profile) -> Result<()> {
    prepare(profile, &["gpu".into(), "reliability".into()])?;
    let mut runs = cargo();
    runs.args([
        "test",
        "--package",
        "rocscope-abi-tests",
        "--test",
        "reliability",
    ]);
    runs.args(["--", "soak::", "--nocapture", "--test-threads=1"]);
    host::run(runs.env("ROCSCOPE_TEST_SOAK", "1"))?;

    let mut models = cargo();
    models.args(["test", "--package", "rocscope-loom"]);
    host::run(models.env("LOOM_MAX_PREEMPTIONS", "3"))
}
