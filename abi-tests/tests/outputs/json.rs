//! rocprofv3's JSON.

use rocscope_outputs::{Format, Options};
use serde_json::{Value, json};

use crate::recording::{GEMM, GPU, at};
use crate::{Converted, column, having, items, only, sample};

fn process(out: &Converted) -> Value {
    out.read("json", "results.json")["rocprofiler-sdk-tool"][0].take()
}

#[test]
fn records_lead_to_their_names_as_in_rocprofv3() {
    let config_json = Some(r#"{"kernel_trace":true}"#.into());
    let data = process(&Converted::new(
        sample::training,
        &Options {
            config_json,
            ..only(Format::Json)
        },
    ));
    assert_eq!(
        data["metadata"]["command"],
        json!(["/bin/train", "--steps", "one"])
    );
    assert_eq!(data["metadata"]["node"]["hostname"], "node0");
    assert_eq!(data["metadata"]["fini_time"], at(1200));
    assert_eq!(data["metadata"]["config"]["kernel_trace"], true);

    let records = &data["buffer_records"];
    let lengths = records
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, array)| (key.clone(), items(array).count().into()));
    assert_eq!(
        Value::Object(lengths.collect()),
        json!({"kernel_dispatch": 4, "hip_api": 9, "hsa_api": 1, "marker_api": 4, "rccl_api": 0,
            "memory_copy": 1, "memory_allocation": 1, "scratch_memory": 1, "rocdecode_api": 0,
            "rocjpeg_api": 0, "pc_sample_host_trap": 0, "pc_sample_stochastic": 0})
    );
    assert_eq!(
        records["marker_api"][1],
        json!({"size": 64, "kind": 32, "operation": 1, "thread_id": 1000,
            "correlation_id": {"internal": 2, "external": 0, "ancestor": 1},
            "start_timestamp": at(110), "end_timestamp": at(400)})
    );
    assert_eq!(
        having(&data["strings"]["marker_api"], "key", 2)[0]["value"],
        "forward"
    );

    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let call = &records["hip_api"][0];
    let kind = &data["strings"]["buffer_records"][index(&call["kind"])];
    assert_eq!(
        kind["operations"][index(&call["operation"])],
        "hipLaunchKernel"
    );

    let dispatch = &records["kernel_dispatch"][0];
    assert_eq!(
        dispatch["correlation_id"]["internal"],
        call["correlation_id"]["internal"]
    );
    assert_eq!(
        dispatch["dispatch_info"]["grid_size"],
        json!({"x": 1024, "y": 2, "z": 1})
    );
    let symbol = &data["kernel_symbols"][index(&dispatch["dispatch_info"]["kernel_id"])];
    assert_eq!(symbol["formatted_kernel_name"], GEMM);
    assert_eq!(symbol["truncated_kernel_name"], "gemm");
    assert_eq!(
        data["code_objects"][index(&symbol["code_object_id"])]["uri"],
        "file:///bin/train"
    );

    let agent = &having(&data["agents"], "id", json!({"handle": GPU}))[0];
    assert_eq!(
        (&agent["name"], &agent["gpu_index"]),
        (&json!("gfx942"), &json!(0))
    );
    assert_eq!(
        agent["fw_version"],
        json!({"uCode": 0, "Major": 0, "Minor": 4, "Stepping": 0})
    );

    let stats = &having(&data["summary"], "domain", "KERNEL_DISPATCH")[0]["stats"];
    assert_eq!(
        (&stats["count"], &stats["sum"]),
        (&json!(4), &json!(450_000))
    );
    assert_eq!(
        having(&stats["operations"], "key", GEMM)[0]["value"]["mean"],
        200_000.0
    );
}

#[test]
fn renamed_kernels_point_to_their_names() {
    let data = process(&Converted::new(
        sample::training,
        &Options {
            rename_kernels: true,
            ..only(Format::Json)
        },
    ));
    assert_eq!(
        data["strings"]["correlation_id"]["external"],
        json!([{"key": 1, "value": "forward"}])
    );
    let ids = column(&data["buffer_records"]["kernel_dispatch"], "correlation_id");
    assert_eq!(column(&ids, "external"), json!([1, 1, 0, 0]));
}

#[test]
fn what_had_not_ended_is_flagged() {
    let data = process(&Converted::new(sample::hung, &only(Format::Json)));
    let flags = |domain| column(&data["buffer_records"][domain], "unfinished");
    assert_eq!(flags("marker_api"), json!([null, true, true]));
    assert_eq!(flags("kernel_dispatch"), json!([null, true]));
}
