//! What rocprofv3 traces only after ROCm 7.0: HIP graphs, the driver's events and OpenMP. And the facts
//! that a recording may lack: a free's size, and what a kernel of HIP's copied.

use std::path::{Path, PathBuf};

use rocscope_abi::sdk::*;
use rocscope_format::*;
use rocscope_outputs::{Format, Options};
use serde_json::json;

use crate::recording::{CPU, GPU, PID, Writer, at, call, dispatch, process};
use crate::{Converted, column, every_format, having, otf2};

const MIGRATION: &str = "ROCPROFILER_KFD_PAGE_MIGRATE_PREFETCH";
const LAUNCH: &str = "HIP_GRAPH_OPERATION_EXEC_LAUNCH";
const REGION: &str = "omp_thread_begin";

fn later(folder: &Path) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    let [kfd, ompt] = [
        ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE,
        ROCPROFILER_BUFFER_TRACING_OMPT,
    ]
    .map(|it| it as u32);
    for (kind, name) in [(kfd, MIGRATION), (ompt, REGION)] {
        it.metadata(KindNames {
            kind,
            operations: name.as_bytes(),
            ..KindNames::default()
        });
    }
    it.event(Call {
        kind: ompt,
        ..call(1, Role::Other, 0, [10, 20])
    });
    it.event(dispatch(1, 2, 2, [21, 22, 23]));
    let (thread, duration) = (PID, 5000);
    it.event(GraphLaunch {
        thread,
        call: 3,
        stream: 1,
        graph: 7,
        agent: GPU,
        dispatches: 2,
        start: at(30),
        duration,
        range: 0,
    });
    for node in 0..2 {
        it.event(Dispatch {
            graph: 7,
            graph_node: node,
            ..dispatch(2 + node, 2, 3, [31, 40 + node, 41 + node])
        });
    }
    it.event(DriverEvent {
        kind: kfd,
        agent: GPU,
        source_agent: CPU,
        address: 0x1000,
        bytes: 8192,
        start: at(50),
        duration,
        ..DriverEvent::default()
    });
    it.kill()
}

#[test]
fn graphs_driver_events_and_openmp_reach_every_output() {
    let out = Converted::new(
        later,
        &Options {
            stats: true,
            ..every_format()
        },
    );
    let cells = |file, keys: &[&str]| {
        json!(
            keys.iter()
                .map(|key| out.read("csv", file)[0][key].clone())
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(
        cells("ompt_trace.csv", &["Domain", "Function"]),
        json!(["OMPT", REGION])
    );
    assert_eq!(
        cells(
            "hip_graph_trace.csv",
            &["Domain", "Graph_Exec_Id", "Kernel_Dispatch_Count"]
        ),
        json!(["HIP_GRAPH", 7, 2])
    );
    assert_eq!(
        cells("kfd_trace.csv", &["Kind", "Source_Agent_Id", "Size"]),
        json!(["KFD_PAGE_MIGRATE", "Agent 0", 8192])
    );
    assert_eq!(
        cells("kfd_stats.csv", &["Name", "TotalDurationNs"]),
        json!([MIGRATION, 5000])
    );

    let data = out.json();
    let records = &data["buffer_records"];
    for (key, name) in [("ompt", REGION), ("hip_graph", LAUNCH), ("kfd", MIGRATION)] {
        let [kind, operation] =
            ["kind", "operation"].map(|it| records[key][0][it].as_u64().unwrap() as usize);
        assert_eq!(
            data["strings"]["buffer_records"][kind]["operations"][operation],
            name
        );
    }
    let migration = ["start_address", "end_address", "src_agent", "dst_agent"]
        .map(|key| &records["kfd"][0][key]["handle"]);
    assert_eq!(json!(migration), json!([0x1000, 0x3000, CPU, GPU]));

    let rows = out.query([
        "SELECT category, name FROM regions ORDER BY start",
        "SELECT value FROM region_args WHERE name IN ('graph id', 'bytes')",
    ]);
    assert_eq!(
        json!(rows),
        json!([
            [
                ["OMPT", REGION],
                ["HIP_GRAPH", LAUNCH],
                ["KFD_PAGE_MIGRATE", MIGRATION]
            ],
            [["7"], ["8192"]]
        ])
    );

    let (slices, events) = (
        out.read("perfetto", "results.pftrace"),
        out.read("json", "trace.json"),
    );
    let (lines, page) = (
        otf2::print(&out.path("results.otf2")),
        out.text("report.html"),
    );
    for (name, category) in [
        (REGION, "openmp"),
        (LAUNCH, "hip_graph"),
        (MIGRATION, "kfd_events"),
    ] {
        assert_eq!(
            column(&having(&slices, "name", name), "category"),
            json!([category])
        );
        assert_ne!(having(&events["traceEvents"], "name", name), json!([]));
        assert!(
            lines
                .iter()
                .any(|line| line.starts_with("ENTER") && line.contains(name))
                && page.contains(name)
        );
    }
}

#[test]
fn a_graphs_kernels_carry_their_graph_and_node() {
    let out = Converted::new(later, &every_format());
    let kernels = out.read("csv", "kernel_trace.csv");
    assert_eq!(
        json!(["Graph_Exec_Id", "Graph_Node_Id"].map(|key| column(&kernels, key))),
        json!([["", 7, 7], ["", 0, 1]])
    );
    let expected = json!([[null, 7, 7], [null, 0, 1]]);
    let records = &out.json()["buffer_records"]["kernel_dispatch"];
    assert_eq!(
        json!(
            ["graph_exec_id", "graph_node_id"].map(|key| column(&column(records, key), "handle"))
        ),
        expected
    );
    let query = |key| {
        format!("SELECT json_extract(extdata, '$.{key}') FROM rocpd_kernel_dispatch ORDER BY start")
    };
    let rows = out.query([&query("graph_exec_id"), &query("graph_node_id")]);
    assert_eq!(json!(rows), json!([[[null], [7], [7]], [[null], [0], [1]]]));
    let slices = having(&out.read("perfetto", "results.pftrace"), "name", "relu");
    let events = column(
        &having(
            &out.read("json", "trace.json")["traceEvents"],
            "name",
            "relu",
        ),
        "args",
    );
    for arguments in [slices, events] {
        assert_eq!(
            json!(["graph id", "graph node id"].map(|key| column(&arguments, key))),
            expected
        );
    }
}

#[test]
fn a_frees_size_and_a_copying_kernels_direction_are_shown_only_if_known() {
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process()).with_gpu();
        it.metadata(KernelSymbol {
            id: 4,
            code_object: 1,
            name: b"__amd_rocclr_copyBuffer.kd",
            ..KernelSymbol::default()
        });
        for (id, agent, bytes, direction) in [
            (1, GPU, 64, ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST as u32),
            (2, 0, 0, 0),
        ] {
            let operation = ROCPROFILER_MEMORY_ALLOCATION_FREE as u32;
            it.event(Allocation {
                operation,
                agent,
                address: 0x100,
                bytes,
                start: at(id),
                ..Allocation::default()
            });
            it.event(Dispatch {
                bytes,
                direction,
                ..dispatch(id, 4, id, [id, id, id + 1])
            });
        }
        it.kill()
    };
    let formats = vec![
        Format::Csv,
        Format::Json,
        Format::Rocpd,
        Format::Perfetto,
        Format::Chrome,
    ];
    let (out, sizes) = (
        Converted::new(
            record,
            &Options {
                formats,
                ..Options::default()
            },
        ),
        json!([64, null]),
    );
    assert_eq!(
        column(
            &out.read("csv", "memory_allocation_trace.csv"),
            "Allocation_Size"
        ),
        json!([64, ""])
    );
    let records = &out.json()["buffer_records"];
    assert_eq!(
        column(&records["memory_allocation"], "allocation_size"),
        sizes
    );
    assert_eq!(column(&records["kernel_dispatch"], "bytes"), sizes);
    assert_eq!(
        out.query(["SELECT size, agent_type FROM memory_allocations ORDER BY start"]),
        [json!([[64, "GPU"], [null, null]])]
    );
    let slices = out.read("perfetto", "results.pftrace");
    assert_eq!(
        column(&having(&slices, "category", "memory_allocation"), "bytes"),
        sizes
    );
    assert_eq!(
        column(&having(&slices, "category", "kernel_dispatch"), "direction"),
        json!(["device to host", null])
    );
    let copies = having(
        &out.read("json", "trace.json")["traceEvents"],
        "cat",
        "gpu_memcpy",
    );
    assert_eq!(
        column(&copies, "name"),
        json!(["Memcpy DtoH (Device -> Host)", "Memcpy Unknown"])
    );
    assert_eq!(column(&column(&copies, "args"), "bytes"), sizes);
}
