//! The rocpd database, and the library that serves its schema.

use std::fs;

use rocscope_abi_tests::{Client, Run, Scratch, source};
use rocscope_outputs::{Format, Options};
use serde_json::json;

use crate::recording::{GEMM, at};
use crate::{Converted, items, only, read, sample};

/// Every table and view with its columns, in the form of `rocpd_columns.tsv`.
const COLUMNS: &str =
    "SELECT replace(m.name, (SELECT value FROM rocpd_metadata WHERE tag = 'uuid'), '{{uuid}}')
    || char(9) || (SELECT lower(group_concat(name, ' ')) FROM pragma_table_info(m.name))
    FROM sqlite_master m WHERE type = 'table' OR type = 'view' AND name NOT LIKE 'rocpd%'";

#[test]
fn tables_and_views_have_amds_columns() {
    let [found] = Converted::new(sample::training, &only(Format::Rocpd)).query([COLUMNS]);
    let expected = fs::read_to_string(source("outputs/rocpd_columns.tsv")).unwrap();
    let mut found: Vec<_> = items(&found).map(|row| row[0].as_str().unwrap()).collect();
    let mut expected: Vec<_> = expected.lines().collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn views_answer_queries() {
    let out = Converted::new(
        sample::training,
        &Options {
            rename_kernels: true,
            ..only(Format::Rocpd)
        },
    );
    let cases = [
        ("PRAGMA foreign_key_check", json!([])),
        ("SELECT value FROM rocpd_metadata WHERE tag = 'schema_version'", json!([["3"]])),
        ("SELECT hostname, pid, ppid, command FROM processes", json!([["node0", 1000, 999, "/bin/train --steps one"]])),
        ("SELECT environment FROM rocpd_info_process", json!([["{}"]])),
        ("SELECT tid, name FROM threads ORDER BY tid", json!([[1000, "trainer"], [1001, null]])),
        (
            "SELECT name, json_extract(extdata, '$.message'), duration, stack_id, parent_stack_id
             FROM regions WHERE category = 'MARKER_CORE_RANGE_API' ORDER BY start",
            json!([
                ["roctxThreadRangeA", "step", 900_000, 1, 0],
                ["roctxThreadRangeA", "forward", 290_000, 2, 1],
                ["roctxProcessRangeA", "load", 800_000, 22, 0],
            ]),
        ),
        ("SELECT timestamp, tid, json_extract(extdata, '$.message') FROM samples", json!([[at(50), 1000, "begin"]])),
        ("SELECT count(*) FROM regions_and_samples", json!([[14]])),
        (
            "SELECT k.name, k.region, r.name, k.agent_abs_index, k.stream, k.queue, k.grid_x, k.vgpr_count
             FROM kernels k JOIN regions r USING (stack_id) WHERE dispatch_id = 1",
            json!([[GEMM, "forward", "hipLaunchKernel", 3, "Stream 1", "Queue 9", 1024, 32]]),
        ),
        (
            "SELECT name, size, src_agent_type, dst_device, stream_name FROM memory_copies",
            json!([["MEMORY_COPY_HOST_TO_DEVICE", 4096, "CPU", "gfx942", "Stream 2"]]),
        ),
        (
            "SELECT type, level, address, size FROM memory_allocations",
            json!([["ALLOC", "REAL", 0xbeef00, 4096], ["ALLOC", "SCRATCH", null, 8192]]),
        ),
        ("SELECT operation, alloc_flags, queue_id FROM scratch_memory", json!([["ALLOC", "1", 9]])),
        ("SELECT uri, agent_abs_index, storage_type FROM code_objects", json!([["file:///bin/train", 3, 1]])),
        ("SELECT truncated_kernel_name FROM kernel_symbols WHERE kernel_id = 1", json!([["gemm"]])),
        (
            "SELECT name, total_calls, total_duration, average, round(percentage, 1) FROM top_kernels LIMIT 1",
            json!([[GEMM, 2, 400.0, 200.0, 88.9]]),
        ),
        ("SELECT name, total_duration FROM top LIMIT 1", json!([["roctxThreadRangeA", 1190.0]])),
        ("SELECT agent_id, type, GpuTime, WallTime FROM busy", json!([[3, "GPU", 550_000, 600_000]])),
    ];
    for (found, (query, expected)) in out
        .query(cases.each_ref().map(|it| it.0))
        .iter()
        .zip(&cases)
    {
        assert_eq!(found, expected, "{query}");
    }
}

#[test]
fn what_had_not_ended_is_flagged() {
    let [kernels, regions] = Converted::new(sample::hung, &only(Format::Rocpd)).query([
        "SELECT name FROM kernels JOIN rocpd_event USING (stack_id) WHERE json_extract(extdata, '$.unfinished')",
        "SELECT stack_id FROM regions WHERE json_extract(extdata, '$.unfinished') ORDER BY 1",
    ]);
    assert_eq!(
        (kernels, regions),
        (json!([[GEMM]]), json!([[1], [2], [5]]))
    );
}

#[test]
fn the_library_serves_a_schema_that_sqlite_accepts() {
    let client = Client::program("outputs/schema.c")
        .link("rocprofiler-sdk-rocpd")
        .build();
    let folder = Scratch::new();
    fs::write(
        folder.join("marker_views.sql"),
        "-- {{guid}} from the hint\n",
    )
    .unwrap();
    fs::create_dir(folder.join("data_views.sql")).unwrap();
    let sql = Run::new(client).arg(&folder).succeed().stdout;
    fs::write(folder.join("schema.sql"), sql).unwrap();

    let script =
        "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(open(sys.argv[2]).read())";
    let database = folder.join("made.db");
    Run::new("python3")
        .args(["-c", script])
        .arg(&database)
        .arg(folder.join("schema.sql"))
        .succeed();
    let queries = [
        "SELECT value FROM rocpd_metadata_ab_cd",
        "SELECT count(*) FROM top",
    ];
    assert_eq!(
        read("sql", &database, &queries),
        json!([[["3"], ["_ab_cd"], ["it's"]], [[0]]])
    );
}
