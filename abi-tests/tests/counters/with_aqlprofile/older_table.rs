//! The script that gives `rocprof`'s table.

use std::fs;
use std::path::Path;

use rocscope_abi_tests::{Run, Scratch, prefix};

use super::command::{assert_fails, counted, csv};

fn convert(folder: &Path, arguments: &str) -> Run {
    Run::new(prefix().join("share/rocprofiler-sdk/convert-counters-collection-format.py"))
        .current_dir(folder)
        .args(arguments.split(' '))
}

fn two_passes() -> Scratch {
    let folder = Scratch::new();
    let passes = "pmc: SQ_WAVES\npmc: GRBM_COUNT SQ_WAVES\n";
    fs::write(folder.join("in.txt"), passes).unwrap();
    counted(&folder, "-f csv -i in.txt", "forward forward sync").succeed();
    folder
}

#[test]
fn passes_become_a_row_for_each_dispatch() {
    let folder = two_passes();
    let [first, second] = ["pmc_1/x", "pmc_2/x"].map(|it| csv(&folder, it));
    for (option, agent) in [("=no", "1"), ("", "Agent 1")] {
        let arguments = format!("-i . -o new/table.csv --retain-agent-prefix{option}");
        convert(&folder, &arguments).succeed();
        let mut table = ::csv::Reader::from_path(folder.join("new/table.csv")).unwrap();
        assert_eq!(
            Vec::from_iter(table.headers().unwrap()).join(" "),
            "Dispatch_Id Agent_Id Grid_Size Kernel_Name LDS_Block_Size Queue_Id SGPR_Count \
             Scratch_Size VGPR_Count Workgroup_Size GRBM_COUNT SQ_WAVES"
        );
        let rows: Vec<_> = table.records().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 2);
        for (row, grid) in rows.iter().zip(1..) {
            assert_eq!((&row[1], row[2].parse()), (agent, Ok(grid)));
            assert_eq!(row[10].parse(), Ok(second[&(grid, "GRBM_COUNT".into())]));
            assert_eq!(row[11].parse(), Ok(first[&(grid, "SQ_WAVES".into())]));
        }
    }
}

#[test]
fn what_would_give_a_wrong_table_is_refused() {
    let folder = two_passes();
    let refuses = |input: &str, cause| {
        let output = convert(&folder, &format!("-o table.csv -i {input}")).output();
        assert_fails(&output, cause);
        assert!(!folder.join("table.csv").exists());
    };
    refuses("pmc_1/x_agent_info.csv", "there is no column 'Dispatch_Id'");
    let whole = fs::read_to_string(folder.join("pmc_1/x_counter_collection.csv")).unwrap();
    fs::write(folder.join("cut.csv"), whole + "9,9").unwrap();
    refuses("cut.csv", "cut.csv:4: ");
    counted(&folder, "-f csv --pmc SQ_WAVES -d other", "forward sync").succeed();
    refuses("other", "no pmc_N or pass_N folder");
    let [from, to] = ["other/x", "pmc_1/y"].map(|it| format!("{it}_counter_collection.csv"));
    fs::rename(folder.join(from), folder.join(to)).unwrap();
    refuses(".", "several processes of one pass have dispatch 1");
}
