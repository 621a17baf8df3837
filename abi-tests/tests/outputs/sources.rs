//! Every output of a source that is no recording, with counters, program counters and stacks.

use std::io;

use rocscope_model::*;
use rocscope_outputs::{Format, Options};
use serde_json::json;

use crate::{Converted, column, every_format, having, items, otf2};

const GPU: u64 = 5;
const SCRIPT: &str = "launch\nstep (train.py:88)\nlibfoo.so+0x1a0\n…";

fn tables() -> Tables {
    let counter = |name: &str, size| Counter {
        name: name.into(),
        devices: vec![GPU],
        block: Some("SQ".into()),
        dimensions: vec![("DIMENSION_SHADER_ENGINE".into(), size)],
        ..Counter::default()
    };
    let frames = vec![
        Frame {
            function: Some("launch".into()),
            ..Frame::default()
        },
        Frame {
            function: Some("step".into()),
            file: Some("train.py".into()),
            line: Some(88),
            ..Frame::default()
        },
        Frame {
            module: Some("libfoo.so".into()),
            offset: Some(0x1a0),
            ..Frame::default()
        },
    ];
    Tables {
        devices: vec![Device {
            id: GPU,
            is_gpu: true,
            vendor: "NVIDIA".into(),
            name: "sm_90".into(),
            ..Device::default()
        }],
        kernels: [(1, Kernel::new(1, "_Z4gemmPf".into()))].into(),
        counters: [(7, counter("WAVES", 2)), (8, counter("HITS", 1))].into(),
        stacks: [(
            3,
            Stack {
                frames,
                is_cut: true,
            },
        )]
        .into(),
        ..Tables::default()
    }
}

fn events(tables: &Tables, sink: &mut dyn Sink) -> io::Result<()> {
    let on_thread = |name, start, end, detail| Activity {
        thread: 9,
        correlation: 4,
        ..Activity::new(name, start, end, detail)
    };
    let call = Call {
        layer: Layer::Runtime,
        role: Role::Launch,
        ..Call::default()
    };
    sink.activity(Activity {
        stack: 3,
        ..on_thread("cudaLaunchKernel", 1000, 2000, Detail::Call(&call))
    })?;
    let work = Work {
        place: Place {
            device: GPU,
            stream: Some(7),
            queue: None,
        },
        ..Work::default()
    };
    let counters =
        [(7, 30.0), (7, 12.0), (8, 0.5)].map(|(counter, value)| CounterValue { counter, value });
    let dispatch = Dispatch {
        counters: &counters,
        ..Dispatch::new(1, &tables.kernels[&1])
    };
    sink.activity(on_thread("", 3000, 5000, Detail::Kernel(&work, &dispatch)))?;
    let fill = Transfer {
        destination: GPU,
        ..Transfer::default()
    };
    sink.activity(on_thread("Memset", 6000, 7000, Detail::Fill(&work, &fill)))?;

    let values = [CounterValue {
        counter: 8,
        value: 2.5,
    }];
    sink.sample(Sample {
        time: 8000,
        device: GPU,
        reading: Reading::Counters(&values),
    })?;
    let trapped = ProgramCounter {
        code_object: 1,
        offset: 0x40,
        instruction: Some("s_endpgm"),
        source_line: Some("gemm.hip:12"),
        dispatch: 1,
        correlation: 4,
        lanes: 0xff,
        hardware: BitFields {
            word: 2,
            layout: &[("simd_id", 0, 2)],
        },
        ..ProgramCounter::default()
    };
    let issue = Issue {
        instruction_type: "VALU",
        stall_reason: "WAITCNT",
        waves: 6,
        ..Issue::default()
    };
    let stochastic = ProgramCounter {
        offset: 0x48,
        instruction: None,
        issue: Some(issue),
        ..trapped
    };
    [(4000, &trapped), (4500, &stochastic)]
        .into_iter()
        .try_for_each(|(time, it)| {
            sink.sample(Sample {
                time,
                device: GPU,
                reading: Reading::ProgramCounter(it),
            })
        })
}

fn converted(options: &Options) -> Converted {
    let identity = Identity {
        pid: 9,
        command: vec!["app".into()],
        end: 9000,
        ..Identity::default()
    };
    Converted::of(InMemory::new(identity, tables(), events), options)
}

#[test]
fn another_vendors_activities_reach_every_output_and_what_is_not_known_is_absent() {
    let out = converted(&Options {
        stats: true,
        ..every_format()
    });
    assert_eq!((out.outcome.activities, out.outcome.samples), (3, 3));
    assert!(out.text("kernel_trace.csv").ends_with(
        "\n\"KERNEL_DISPATCH\",\"Agent 0\",,7,9,1,1,\"gemm(float*)\",4,3000,5000,,,,,,,,,,,\n"
    ));
    assert!(
        out.text("memory_copy_trace.csv")
            .ends_with("\n\"MEMORY_COPY\",\"Memset\",7,,\"Agent 0\",4,6000,7000\n")
    );
    assert_eq!(out.read("csv", "agent_info.csv")[0]["Cu_Count"], "");

    let data = out.json();
    let call = &data["buffer_records"]["hip_api"][0];
    let [kind, operation] = ["kind", "operation"].map(|key| call[key].as_u64().unwrap() as usize);
    assert_eq!(
        data["strings"]["buffer_records"][kind]["operations"][operation],
        "cudaLaunchKernel"
    );
    let absent = [
        call.get("retval"),
        data["buffer_records"]["kernel_dispatch"][0]["dispatch_info"].get("grid_size"),
        data["buffer_records"]["memory_copy"][0].get("bytes"),
        data["kernel_symbols"][1].get("arch_vgpr_count"),
        data["agents"][0].get("cu_count"),
    ];
    assert_eq!(
        (absent, &data["agents"][0]["vendor_name"]),
        ([None; 5], &json!("NVIDIA"))
    );

    let rows = out.query([
        "SELECT name, duration, grid_x, vgpr_count FROM kernels",
        "SELECT name, size FROM memory_copies",
        "SELECT name FROM regions",
        "PRAGMA foreign_key_check",
    ]);
    assert_eq!(
        json!(rows),
        json!([
            [["gemm(float*)", 2000, null, null]],
            [["Memset", null]],
            [["cudaLaunchKernel"]],
            []
        ])
    );

    let names = json!(["cudaLaunchKernel", "gemm(float*)", "Memset"]);
    let slices = out.read("perfetto", "results.pftrace");
    assert_eq!(column(&slices, "name"), names);
    assert_eq!(
        [slices[1].get("grid_size"), slices[1].get("launch delay ns")],
        [None; 2]
    );
    let events = having(&out.read("json", "trace.json")["traceEvents"], "ph", "X");
    assert_eq!(
        column(&events, "cat"),
        json!(["cuda_runtime", "kernel", "gpu_memset"])
    );
    let lines = otf2::print(&out.path("results.otf2"));
    assert_eq!(
        lines
            .iter()
            .filter(|line| line.starts_with("ENTER"))
            .count(),
        3
    );
    let page = out.read("page", "report.html");
    assert_eq!(
        (&page["figures"]["GPU busy"], &page["work"][0]["Mean delay"]),
        (&json!("75.0%"), &json!(""))
    );
}

#[test]
fn counters_reach_the_outputs_that_have_a_place_for_them() {
    let out = converted(&every_format());
    let rows = out.read("csv", "counter_collection.csv");
    let cells = ["Kernel_Name", "Counter_Name", "Counter_Value"].map(|key| column(&rows, key));
    assert_eq!(
        json!(cells),
        json!([
            ["gemm(float*)", "gemm(float*)"],
            ["WAVES", "HITS"],
            [42, 0.5]
        ])
    );
    assert!(
        out.text("counter_samples.csv")
            .ends_with("\n8000,\"Agent 0\",9,\"HITS\",2.500000\n")
    );

    let data = out.json();
    let record = &data["callback_records"]["counter_collection"][0];
    assert_eq!(
        column(&record["records"], "value"),
        json!([30.0, 12.0, 0.5])
    );
    assert_eq!(record["dispatch_data"]["dispatch_info"]["dispatch_id"], 1);
    let waves = &having(
        &data["counters"],
        "id",
        record["records"][0]["counter_id"].clone(),
    )[0];
    assert_eq!(waves["name"], "WAVES");
    assert_eq!(waves["dims"], waves["dimensions"]);
    assert_eq!(
        waves["instances"][1],
        json!({"instance_id": 7u64 << 48 | 1 << 12, "counter_id": 7,
            "dimensions": [{"dimension_name": "DIMENSION_SHADER_ENGINE", "index": 1}]})
    );

    let rows = out.query([
        "SELECT kernel_name, counter_name, value FROM counters_collection ORDER BY 3",
        "SELECT timestamp, s.name, value FROM samples s JOIN rocpd_pmc_event USING (event_id)",
    ]);
    assert_eq!(
        json!(rows),
        json!([
            [
                ["gemm(float*)", "HITS", 0.5],
                ["gemm(float*)", "WAVES", 42.0]
            ],
            [[8000, "Agent 0", 2.5]]
        ])
    );

    assert_eq!(out.read("perfetto", "results.pftrace")[1]["WAVES"], 42.0);
    assert_eq!(
        out.read("counters", "results.pftrace"),
        json!({"Agent [0] PMC WAVES": [[3000, 42.0], [5000, 0.0]], "Agent [0] PMC HITS": [[3000, 0.5], [5000, 0.0], [8000, 2.5]]})
    );
    let events = &out.read("json", "trace.json")["traceEvents"];
    assert_eq!(having(events, "cat", "kernel")[0]["args"]["WAVES"], 42.0);
    assert_eq!(
        column(&having(events, "ph", "C"), "args"),
        json!([{"value": 2.5}])
    );
}

#[test]
fn program_counters_reach_csv_and_json_and_obey_the_selection() {
    let options = Options {
        formats: vec![Format::Csv, Format::Json],
        ..Options::default()
    };
    let out = converted(&options);
    assert!(
        out.text("pc_sampling_host_trap.csv")
            .ends_with("\n4000,255,1,\"s_endpgm\",\"gemm.hip:12\",4\n")
    );
    assert_eq!(
        out.read("csv", "pc_sampling_stochastic.csv")[0]["Stall_Reason"],
        "WAITCNT"
    );
    let data = out.json();
    let [trapped, stochastic] =
        ["pc_sample_host_trap", "pc_sample_stochastic"].map(|key| &data["buffer_records"][key][0]);
    assert_eq!(
        trapped["record"]["pc"],
        json!({"code_object_id": 1, "code_object_offset": 64})
    );
    assert_eq!(
        (&trapped["inst_index"], &stochastic["inst_index"]),
        (&json!(0), &json!(-1))
    );
    assert_eq!(
        data["strings"]["pc_sample_comments"],
        json!(["gemm.hip:12"])
    );
    assert_eq!(stochastic["record"]["snapshot"]["stall_reason"], "WAITCNT");

    let selection = Selection {
        from: Some(4200),
        to: Some(4800),
        ..Selection::default()
    };
    assert_eq!(
        converted(&Options {
            selection,
            ..options
        })
        .outcome
        .samples,
        1
    );
}

#[test]
fn stacks_reach_rocpd_and_the_timelines() {
    let out = converted(&every_format());
    let [rows] = out.query([
        "SELECT json_extract(call_stack, '$.frames[2].module', '$.cut'), line_info FROM regions",
    ]);
    assert_eq!(
        rows,
        json!([[
            r#"["libfoo.so",true]"#,
            r#"{"function":"step","file":"train.py","line":88}"#
        ]])
    );
    assert_eq!(
        column(&out.read("perfetto", "results.pftrace"), "stack"),
        json!([SCRIPT, null, null])
    );
    let events = &out.read("json", "trace.json")["traceEvents"];
    assert_eq!(
        having(events, "cat", "cuda_runtime")[0]["args"]["Call stack"],
        SCRIPT
    );
}

#[test]
fn the_table_of_formats_names_every_file() {
    // The thread trace's tests have the only kind of source for the last.
    assert_eq!(Format::of_file("gpu12.rgp"), Some(Format::Rgp));
    for format in Format::ALL.into_iter().filter(|&it| it != Format::Rgp) {
        let out = converted(&Options {
            stats: true,
            ..crate::only(format)
        });
        let entries = std::fs::read_dir(out.folder.join("out")).unwrap();
        let names: serde_json::Value = entries
            .map(|it| it.unwrap().file_name().into_string().unwrap())
            .collect();
        assert_ne!(names, json!([]));
        for name in items(&names).map(|name| name.as_str().unwrap()) {
            assert_eq!(
                Format::of_file(name.strip_prefix("run_").unwrap()),
                Some(format),
                "{name}"
            );
        }
        assert_eq!(
            (Format::from_name(format.name()), format.check()),
            (Some(format), Ok(()))
        );
    }
    assert_eq!(Format::of_file("results/0.evt"), Some(Format::Otf2));
    assert_eq!(Format::of_file("notes.txt"), None);
}
