//! A real run on the virtual GPU, whose log says what the outputs must hold.

use rocscope_abi_tests::{Client, Run, Scratch, prefix, runtimes};
use rocscope_vgpu_log::Log;
use serde_json::{Value, json};

use crate::{column, having, items, otf2, read};

#[test]
fn every_output_agrees_with_the_gpus_log() {
    let program = Client::program("outputs/train.hip")
        .link("rocprofiler-sdk-roctx")
        .build();
    let folder = Scratch::new();
    Run::new(prefix().join("bin/rocscope"))
        .on(&runtimes()[0])
        .env("ROCSCOPE_VGPU_LOG", &folder)
        .args([
            "--sys-trace",
            "-f",
            "csv",
            "json",
            "rocpd",
            "pftrace",
            "chrome",
            "otf2",
            "-o",
            "run",
            "-d",
        ])
        .arg(&folder)
        .arg("--")
        .arg(program)
        .arg("2")
        .succeed();
    let log = Log::read_dir(&folder)
        .unwrap()
        .into_iter()
        .find(|log| !log.kernels.is_empty())
        .unwrap();
    let mut names: Vec<_> = log
        .kernels
        .iter()
        .map(|it| json!([it.name.clone() + ".kd", it.duration()]))
        .collect();
    let file = |name: &str| folder.join(format!("run_{name}"));
    let count = |array: &Value| items(array).count();

    let rows = read(
        "sql",
        &file("results.db"),
        &[
            "SELECT s.kernel_name, k.duration FROM kernels k JOIN kernel_symbols s ON s.id = k.kernel_id",
            "SELECT count(*) FROM kernels k JOIN regions doorbell USING (stack_id)
             JOIN regions r ON r.stack_id = doorbell.parent_stack_id WHERE r.name = 'hipLaunchKernel'",
            "PRAGMA foreign_key_check",
        ],
    );
    let mut stored: Vec<_> = items(&rows[0]).cloned().collect();
    stored.sort_by_key(Value::to_string);
    names.sort_by_key(Value::to_string);
    assert_eq!(stored, names);
    assert_eq!((&rows[1], &rows[2]), (&json!([[26]]), &json!([])));

    let kernels = read("csv", &file("kernel_trace.csv"), &[]);
    assert_eq!(count(&kernels), log.kernels.len());
    assert_eq!(
        count(&having(
            &kernels,
            "Kernel_Name",
            "void nn::gemm<float, 128u>(float*)"
        )),
        4
    );
    let data = &read("json", &file("results.json"), &[])["rocprofiler-sdk-tool"][0];
    assert_eq!(
        count(&data["buffer_records"]["kernel_dispatch"]),
        log.kernels.len()
    );
    assert_eq!(
        column(&data["buffer_records"]["memory_copy"], "bytes"),
        json!([1 << 20, 1 << 20])
    );
    let events = &read("json", &file("trace.json"), &[])["traceEvents"];
    assert_eq!(count(&having(events, "cat", "kernel")), 26);
    assert_eq!(count(&having(events, "cat", "gpu_memset")), 2);
    let entries = otf2::print(&file("results.otf2"));
    assert_eq!(
        entries
            .iter()
            .filter(|it| it.starts_with("ENTER") && it.contains("nn::attention"))
            .count(),
        8
    );

    // The optimizer's range covers its kernel and its fill, and the compute stream waits for the copy's.
    let slices = read("perfetto", &file("results.pftrace"), &[]);
    let of = |category| having(&slices, "category", category);
    let optimizer = having(&of("projection"), "name", "optimizer");
    assert_eq!(
        column(&optimizer, "start"),
        column(&having(&slices, "name", "nn::adam(float*)"), "start")
    );
    let is_fill = |it: &Value| it["name"].as_str().unwrap().contains("fillBuffer");
    let (fills, launched): (Vec<_>, Vec<_>) =
        items(&of("kernel_dispatch")).cloned().partition(is_fill);
    assert_eq!(column(&optimizer, "end"), column(&fills.into(), "end"));
    let flows = |slices: Value| column(&slices, "flows");
    assert_eq!(
        flows(launched.into()),
        flows(having(&slices, "name", "hipLaunchKernel"))
    );
    let stream = |name| column(&having(&slices, "name", name), "hip stream");
    let waited = column(
        &having(&slices, "name", "Stream Wait Event"),
        "wait_on_stream",
    );
    assert_eq!(waited, stream("hipMemcpyAsync"));
    assert_eq!(stream("Stream Wait Event"), stream("hipMemsetAsync"));
    assert_ne!(waited, stream("hipMemsetAsync"));
}
