//! The names that rocprofv3's writers use and its readers look for.

use std::collections::BTreeSet;
use std::fs;

use rocscope_abi_tests::{Client, Run, Scratch, prefix, runtimes, source};
use rocscope_outputs::Format;
use serde_json::{Value, json};

use crate::recording::{GEMM, at};
use crate::{Converted, column, having, items, only, otf2, read, sample};

/// A real run on the virtual GPU, whose files start with `run_`. The runtimes use register, as AMD's do.
fn run(program: &str, options: &str) -> Scratch {
    let (program, folder) = (
        Client::program(program)
            .link("rocprofiler-sdk-roctx")
            .build(),
        Scratch::new(),
    );
    let run = Run::new(prefix().join("bin/rocprofv3"))
        .on(&runtimes()[0].with_register_adapter(true))
        .current_dir(&*folder);
    run.args(options.split(' '))
        .args(["-d", ".", "-o", "run", "--"])
        .arg(program)
        .arg("1")
        .succeed();
    folder
}

fn process(folder: &Scratch) -> Value {
    read("json", &folder.join("run_results.json"), &[])["rocprofiler-sdk-tool"][0].take()
}

/// Every key as the path of its object, a tab and its name. Arrays add nothing to a path.
fn keys(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    if let Some(array) = value.as_array() {
        array.iter().for_each(|item| keys(item, path, found));
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        found.insert(format!("{path}\t{key}"));
        keys(
            value,
            format!("{path}.{key}").trim_start_matches('.'),
            found,
        );
    }
}

/// `json_keys.tsv` has the keys of a file that rocprofv3 wrote, and those that its serialisers give other records.
#[test]
fn json_has_every_key_and_the_timelines_have_as_many_events_in_each_category() {
    let folder = run("outputs/train.hip", "--sys-trace -f json pftrace otf2");
    let (data, mut found) = (process(&folder), BTreeSet::new());
    keys(&data, ".", &mut found);
    let table = fs::read_to_string(source("outputs/json_keys.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split_once('\t').unwrap());
    let expected =
        rows.flat_map(|(path, keys)| keys.split(' ').map(move |key| format!("{path}\t{key}")));
    assert_eq!(
        expected
            .filter(|key| !found.contains(key))
            .collect::<Vec<_>>(),
        [""; 0]
    );
    let settings = "hsa_core_api_trace json_output csv_output summary_unit kernel_filter_include";
    let config = |key| data["metadata"]["config"][key].to_string();
    assert_eq!(
        Vec::from_iter(settings.split(' ').map(config)).join(" "),
        r#"true true false "nsec" ".*""#
    );
    let launched = &having(
        &data["host_functions"],
        "truncated_host_function_name",
        "adam",
    )[0];
    let kernel = &data["kernel_symbols"][launched["kernel_id"].as_u64().unwrap() as usize];
    assert_eq!(kernel["formatted_kernel_name"], "nn::adam(float*)");
    for (agent, list) in items(&data["agents"])
        .flat_map(|it| ["mem_banks", "caches", "io_links"].map(|list| (it, list)))
    {
        assert_eq!(agent[&format!("{list}_count")], items(&agent[list]).count());
    }

    let (slices, lines) = (
        read("perfetto", &folder.join("run_results.pftrace"), &[]),
        otf2::print(&folder.join("run_results.otf2")),
    );
    for category in [
        "hip_api",
        "hsa_api",
        "marker_api",
        "kernel_dispatch",
        "memory_copy",
        "memory_allocation",
    ] {
        let has_it = |line: &&String| {
            line.contains("ATTRIBUTES: (\"category\"")
                && line.contains(&format!("STRING; \"{category}\""))
        };
        let records = items(&data["buffer_records"][category]).count();
        assert!(records > 0, "{category}");
        assert_eq!(
            [
                items(&having(&slices, "category", category)).count(),
                lines.iter().filter(has_it).count()
            ],
            [records; 2],
            "{category}"
        );
    }
}

#[test]
fn marks_rename_kernels_and_every_marker_has_its_row() {
    let folder = run(
        "outputs/marks.hip",
        "--kernel-trace --marker-trace --kernel-rename -f csv json pftrace otf2",
    );
    let kernels = read("csv", &folder.join("run_kernel_trace.csv"), &[]);
    assert_eq!(
        column(&kernels, "Kernel_Name"),
        json!(["work", "phase", "range"])
    );
    let data = process(&folder);
    let ids = column(
        &column(&data["buffer_records"]["kernel_dispatch"], "correlation_id"),
        "external",
    );
    let name = |id: &Value| {
        having(
            &data["strings"]["correlation_id"]["external"],
            "key",
            id.clone(),
        )[0]["value"]
            .clone()
    };
    assert_eq!(
        items(&ids).map(name).collect::<Value>(),
        json!([null, "phase", "range"])
    );

    let names = json!([
        "roctxGetThreadId",
        "phase",
        "range",
        "roctxProfilerPause",
        "roctxProfilerResume"
    ]);
    let markers = read("csv", &folder.join("run_marker_api_trace.csv"), &[]);
    assert_eq!(column(&markers, "Function"), names);
    let [core, control] = ["MARKER_CORE_RANGE_API", "MARKER_CONTROL_API"];
    assert_eq!(
        column(&markers, "Domain"),
        json!([core, core, core, control, control])
    );
    assert_eq!(
        column(&data["buffer_records"]["marker_api"], "operation"),
        json!([3, 0, 1, 0, 1])
    );
    let slices = read("perfetto", &folder.join("run_results.pftrace"), &[]);
    assert_eq!(
        column(&having(&slices, "category", "marker_api"), "name"),
        names
    );
    // rocprofv3's OTF2 has no marks.
    let lines = otf2::print(&folder.join("run_results.otf2"));
    assert_eq!(
        lines
            .iter()
            .filter(|line| line.contains("STRING; \"marker_api\""))
            .count(),
        4
    );
}

#[test]
fn perfetto_has_rocprofv3s_arguments_and_tracks() {
    let out = Converted::new(sample::training, &only(Format::Perfetto));
    let slices = out.read("perfetto", "results.pftrace");
    for expected in [
        json!({"name": "forward", "category": "marker_api", "begin_ns": at(110), "end_ns": at(400), "delta_ns": 290_000,
            "tid": 1000, "kind": 32, "operation": 1, "corr_id": 2, "ancestor_id": 1}),
        json!({"name": "hsa_signal_store_screlease", "category": "hsa_api", "kind": 1, "corr_id": 4, "ancestor_id": 3}),
        json!({"name": "hipEventRecord", "category": "hip_api", "kind": 21, "stream_ID": 1, "tid": 1001,
            "track": "1000/1001 THREAD 1 (1001)"}),
        json!({"name": GEMM, "category": "kernel_dispatch", "begin_ns": at(150), "end_ns": at(350), "delta_ns": 200_000,
            "kind": 11, "agent": "Agent-1", "agent_type": "GPU", "corr_id": 3, "queue": 8, "tid": 1000, "kernel_id": 1,
            "Scratch_Size": 16, "LDS_Block_Size": 640, "VGPR_Count": 32, "Accum_VGPR_Count": 8, "SGPR_Count": 48,
            "workgroup_size": 256, "grid_size": 2048, "stream_ID": 1, "track": "train 1000 > STREAM [\" 1 \"] "}),
        json!({"name": "MEMORY_COPY_HOST_TO_DEVICE", "category": "memory_copy", "delta_ns": 100_000, "kind": 10,
            "operation": 2, "src_agent": "Agent-0", "dst_agent": "Agent-1", "copy_bytes": 4096, "corr_id": 8,
            "tid": 1000, "stream_ID": 2}),
    ] {
        let slice = &having(
            &having(&slices, "name", expected["name"].clone()),
            "category",
            expected["category"].clone(),
        )[0];
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&slice[key], value, "{key} of {slice}");
        }
    }
    // Readers take whatever has an agent for a kernel.
    assert_eq!(
        having(&slices, "agent", "Agent-1"),
        having(&slices, "category", "kernel_dispatch")
    );
    assert_eq!(
        out.read("counters", "results.pftrace"),
        json!({
            "COPY BYTES to Agent [1] (GPU)": [[at(440), 4096], [at(540), 0]],
            "ALLOCATE BYTES on Agent [1] (GPU)": [[at(10), 4096]],
            "SCRATCH MEMORY on Agent [1] (GPU)": [[at(10), 8192]],
        })
    );
}

#[test]
fn otf2_has_rocprofv3s_locations_and_groups() {
    let lines =
        otf2::print(&Converted::new(sample::training, &only(Format::Otf2)).path("results.otf2"));
    for (location, kind, group) in [
        ("Thread 1001", "CPU_THREAD", "/bin/train"),
        (
            "Thread 1000, Compute on GPU Agent-1, Queue 8",
            "ACCELERATOR_STREAM",
            "gfx942",
        ),
        (
            "Thread 1000, Copy to GPU Agent-1",
            "ACCELERATOR_STREAM",
            "gfx942",
        ),
        (
            "Thread 1000, Memory Operation at GPU Agent-1",
            "ACCELERATOR_STREAM",
            "gfx942",
        ),
    ] {
        let parts = [
            format!("Name: \"{location}\""),
            format!("Type: {kind}"),
            format!("Group: \"{group}\""),
        ];
        assert!(
            lines.iter().any(|line| line.starts_with("LOCATION ")
                && parts.iter().all(|part| line.contains(part))),
            "{location}"
        );
    }
}
