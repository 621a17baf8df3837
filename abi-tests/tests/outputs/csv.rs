//! CSV files, statistics and the summary, and the options that name and choose kernels.

use std::path::{Path, PathBuf};

use rocscope_format::{Call, Range, RangeKind, Role};
use rocscope_outputs::*;
use serde_json::{Value, json};

use crate::recording::{GEMM, MARKER_CONTROL, Writer, at, call, process, range};
use crate::{Converted, column, containing, only, sample};

#[test]
fn traces_have_rocprofv3s_columns() {
    let out = Converted::new(sample::training, &only(Format::Csv));
    let head = |name| {
        out.text(name)
            .lines()
            .take(2)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let api = r#""Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp""#;
    for (name, headings, row) in [
        (
            "hip_api_trace.csv",
            api,
            r#""HIP_RUNTIME_API_EXT","hipLaunchKernel",1000,1000,3,5000120000,5000130000"#,
        ),
        (
            "hsa_api_trace.csv",
            api,
            r#""HSA_CORE_API","hsa_signal_store_screlease",1000,1000,4,5000122000,5000124000"#,
        ),
        (
            "marker_api_trace.csv",
            api,
            r#""MARKER_CORE_RANGE_API","begin",1000,1000,21,5000050000,5000050000"#,
        ),
        (
            "kernel_trace.csv",
            r#""Kind","Agent_Id","Queue_Id","Stream_Id","Thread_Id","Dispatch_Id","Kernel_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp","LDS_Block_Size","Scratch_Size","VGPR_Count","Accum_VGPR_Count","SGPR_Count","Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z""#,
            r#""KERNEL_DISPATCH","Agent 1",9,1,1000,1,1,"void blas::gemm<float, 4u>(float*, int)",3,5000150000,5000350000,1024,16,32,8,48,256,1,1,1024,2,1"#,
        ),
        (
            "memory_copy_trace.csv",
            r#""Kind","Direction","Stream_Id","Source_Agent_Id","Destination_Agent_Id","Correlation_Id","Start_Timestamp","End_Timestamp""#,
            r#""MEMORY_COPY","MEMORY_COPY_HOST_TO_DEVICE",2,"Agent 0","Agent 1",8,5000440000,5000540000"#,
        ),
        (
            "memory_allocation_trace.csv",
            r#""Kind","Operation","Agent_Id","Allocation_Size","Address","Correlation_Id","Start_Timestamp","End_Timestamp""#,
            r#""MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 1",4096,"0x0000000000beef00",20,5000010000,5000015000"#,
        ),
        (
            "scratch_memory_trace.csv",
            r#""Kind","Operation","Agent_Id","Queue_Id","Thread_Id","Alloc_Flags","Start_Timestamp","End_Timestamp","Allocation_Size""#,
            r#""SCRATCH_MEMORY","SCRATCH_MEMORY_ALLOC","Agent 1",9,1001,1,5000010000,5000015000,8192"#,
        ),
    ] {
        assert_eq!(head(name), format!("{headings}\n{row}"));
    }
    let agents = out.read("csv", "agent_info.csv");
    assert_eq!(agents[1].as_object().unwrap().len(), 53);
    assert_eq!(column(&agents, "Node_Id"), json!([0, 3]));
    assert_eq!(column(&agents, "Agent_Type"), json!(["CPU", "GPU"]));
    assert_eq!(column(&agents, "Wave_Front_Size"), json!([64, 64]));
    assert_eq!(column(&agents, "Name"), json!(["EPYC", "gfx942"]));
    assert_eq!(out.outcome.files.len(), 8);
    assert_eq!((out.outcome.activities, out.outcome.unfinished), (23, 0));
}

/// The durations of a run for which rocprofv3 7.0 printed the figures below.
fn tiny(folder: &Path) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process());
    for (text, durations) in [
        ("compute", &[1105548, 1094872, 1088643][..]),
        ("step", &[1110205, 1098637, 1092618]),
        ("whole_job", &[3334691]),
    ] {
        for &duration in durations {
            it.event(Range {
                duration,
                ..range(1, text.as_bytes(), [0, 0])
            });
        }
    }
    for (operation, duration, mark) in [(0, 851, "end"), (1, 1362, "begin")] {
        it.event(Call {
            kind: MARKER_CONTROL,
            operation,
            duration,
            ..call(1, Role::Other, 0, [0, 0])
        });
        it.event(Range {
            kind: RangeKind::Mark,
            ..range(1, mark.as_bytes(), [0, 0])
        });
    }
    it.kill()
}

#[test]
fn statistics_and_summary_are_rocprofv3s() {
    let summary = SummaryOptions {
        overall: true,
        file: Some("summary".into()),
        ..SummaryOptions::default()
    };
    let out = Converted::new(
        tiny,
        &Options {
            stats: true,
            summary,
            ..only(Format::Csv)
        },
    );
    assert_eq!(
        out.text("marker_api_stats.csv"),
        r#""Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"
"whole_job",1,3334691,3334691.000000,33.59,3334691,3334691,0.00000000e+00
"step",3,3301460,1100486.666667,33.26,1092618,1110205,8938.209683
"compute",3,3289063,1096354.333333,33.13,1088643,1105548,8549.429240
"roctxProfilerResume",1,1362,1362.000000,0.0137,1362,1362,0.00000000e+00
"roctxProfilerPause",1,851,851.000000,8.572e-03,851,851,0.00000000e+00
"begin",1,0,0.00000000e+00,0.000e+00,0,0,0.00000000e+00
"end",1,0,0.00000000e+00,0.000e+00,0,0,0.00000000e+00
"#
    );
    assert!(
        out.text("domain_stats.csv").ends_with(
            "\n\"MARKER_API\",11,9927427,902493.363636,100.00,0,3334691,969547.668302\n"
        )
    );
    assert!(out.text("summary.txt").starts_with(
        "
ROCPROFV3 SUMMARY:

|                   NAME                   |    DOMAIN    |      CALLS      | DURATION (nsec) | AVERAGE (nsec)  | PERCENT (INC) |   MIN (nsec)    |   MAX (nsec)    |     STDDEV      |
|------------------------------------------|--------------|-----------------|-----------------|-----------------|---------------|-----------------|-----------------|-----------------|
| whole_job                                | MARKER_API   |               1 |         3334691 |       3.335e+06 |     33.590688 |         3334691 |         3334691 |       0.000e+00 |
| step                                     | MARKER_API   |               3 |         3301460 |       1.100e+06 |     33.255948 |         1092618 |         1110205 |       8.938e+03 |
"
    ));
    assert_eq!(out.outcome.summary, "");
    assert!(!out.path("agent_info.csv").exists());
}

#[test]
fn summaries_come_by_domain_then_group_then_overall() {
    let groups = vec![
        containing(&["KERNEL_DISPATCH", "MEMORY_COPY"]),
        containing(&["RCCL"]),
    ];
    let summary = SummaryOptions {
        overall: true,
        per_domain: true,
        groups,
        unit: TimeUnit::Milliseconds,
        file: None,
    };
    let out = Converted::new(
        sample::training,
        &Options {
            summary,
            ..Options::default()
        },
    );
    let text = &out.outcome.summary;
    let titles: Vec<_> = text
        .lines()
        .filter_map(|it| it.strip_prefix("    ROCPROFV3 "))
        .collect();
    assert_eq!(
        titles[..titles.len() - 1]
            .join(" ")
            .replace(" SUMMARY:", ","),
        "HSA_API, HIP_API, MARKER_API, KERNEL_DISPATCH, MEMORY_COPY, SCRATCH_MEMORY, MEMORY_ALLOCATION, \
         KERNEL_DISPATCH + MEMORY_COPY,"
    );
    assert_eq!(titles.last(), Some(&"SUMMARY:"));
    let gemm = text.lines().find(|line| line.contains(GEMM)).unwrap();
    let cells: Vec<_> = gemm.split('|').map(str::trim).collect();
    assert_eq!(
        cells[3..9],
        ["2", "0.4", "2.000e-01", "88.888889", "0.2", "0.2"]
    );
    assert!(out.outcome.files.is_empty());
}

fn kernels(key: &str, options: Options) -> Value {
    let options = Options {
        formats: vec![Format::Csv],
        ..options
    };
    column(
        &Converted::new(sample::training, &options).read("csv", "kernel_trace.csv"),
        key,
    )
}

#[test]
fn kernels_are_named_as_asked() {
    let gemm = |kernel_names| {
        kernels(
            "Kernel_Name",
            Options {
                kernel_names,
                ..Options::default()
            },
        )[0]
        .clone()
    };
    assert_eq!(gemm(KernelNames::Demangled), GEMM);
    assert_eq!(gemm(KernelNames::Truncated), "gemm");
    assert_eq!(gemm(KernelNames::Mangled), "_ZN4blas4gemmIfLj4EEEvPT_i.kd");
    assert_eq!(
        kernels(
            "Kernel_Name",
            Options {
                rename_kernels: true,
                ..Options::default()
            }
        ),
        json!(["forward", "forward", GEMM, "__amd_rocclr_fillBufferAligned"])
    );
}

#[test]
fn agents_are_numbered_as_asked() {
    let gpu = |agent_index| {
        kernels(
            "Agent_Id",
            Options {
                agent_index,
                ..Options::default()
            },
        )[0]
        .clone()
    };
    assert_eq!(gpu(DeviceNumbering::Absolute), "Agent 3");
    assert_eq!(gpu(DeviceNumbering::TypeRelative), "GPU 0");
}

#[test]
fn filters_choose_kernels_by_name_and_by_order_of_launch() {
    let kept = |include: &'static [&str], exclude: &'static [&str], iterations| {
        let [include, exclude] =
            [include, exclude].map(|it| (!it.is_empty()).then(|| containing(it)));
        let kernel_filter = KernelFilter {
            include,
            exclude,
            iterations,
        };
        kernels(
            "Dispatch_Id",
            Options {
                kernel_filter,
                ..Options::default()
            },
        )
    };
    assert_eq!(kept(&["blas::", "relu"], &[], vec![]), json!([1, 2, 3]));
    assert_eq!(kept(&["e"], &["gemm", "__amd"], vec![]), json!([2]));
    // The second gemm is recorded before the first.
    assert_eq!(kept(&["gemm"], &[], vec![1..=1]), json!([1]));
    assert_eq!(kept(&[], &[], vec![2..=u64::MAX]), json!([3]));
}

#[test]
fn what_had_not_ended_is_kept_listed_and_left_out_of_the_statistics() {
    let summary = SummaryOptions {
        overall: true,
        ..SummaryOptions::default()
    };
    let out = Converted::new(
        sample::hung,
        &Options {
            stats: true,
            summary,
            ..only(Format::Csv)
        },
    );
    let unfinished = out.read("csv", "unfinished.csv");
    assert_eq!(
        column(&unfinished, "Function"),
        json!(["epoch", "stuck step", GEMM, "hipDeviceSynchronize"])
    );
    assert_eq!(
        column(&unfinished, "Start_Timestamp"),
        json!([100, 120, 200, 210].map(at))
    );
    assert_eq!(
        column(&unfinished, "End_Timestamp"),
        json!([900; 4].map(at))
    );
    let ranges = out.read("csv", "marker_api_trace.csv");
    assert_eq!(
        column(&ranges, "Function"),
        json!(["heartbeat", "epoch", "stuck step"])
    );
    assert_eq!(
        column(&out.read("csv", "kernel_stats.csv"), "Name"),
        json!(["relu"])
    );
    let (_, listed) = out
        .outcome
        .summary
        .split_once("BEGUN AND NOT ENDED")
        .unwrap();
    assert!(
        listed.contains(&format!(
            "0.000700 s  {GEMM}  [train, GPU 0 (gfx942), Stream 1]"
        )),
        "{listed}"
    );
    assert_eq!(out.outcome.unfinished, 4);
}

#[test]
fn formulas_are_guarded_unless_that_is_switched_off() {
    let texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "a=b"];
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process());
        texts
            .iter()
            .for_each(|text| it.event(range(1, text.as_bytes(), [0, 1])));
        it.kill()
    };
    let cells = |raw_csv| {
        let out = Converted::new(
            record,
            &Options {
                raw_csv,
                stats: true,
                ..only(Format::Csv)
            },
        );
        assert_eq!(
            out.text("marker_api_stats.csv").contains("\"'=1+1\""),
            !raw_csv
        );
        column(&out.read("csv", "marker_api_trace.csv"), "Function")
    };
    assert_eq!(
        cells(false),
        json!(["'=1+1", "'+1", "'-1", "'@SUM(A1)", "'\t=1", "'\r=1", "a=b"])
    );
    assert_eq!(cells(true), json!(texts));
}
