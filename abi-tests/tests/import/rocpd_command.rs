//! `rocpd` and its other names.

use std::fs;

use rocscope_abi_tests::{Scratch, prefix};
use serde_json::{Value, json};

use crate::{column, command, database, listing, refused, write};

fn sample() -> Scratch {
    let folder = Scratch::new();
    database(&folder, "a.db", "");
    folder
}

fn text(folder: &Scratch, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn each_name_writes_amds_files_and_has_a_manual_page() {
    let folder = sample();
    let csv = [
        "agent_info",
        "counter_collection",
        "hip_api_trace",
        "kernel_trace",
        "marker_api_trace",
        "memory_allocation_trace",
        "memory_copy_trace",
    ]
    .map(|name| format!("out_{name}.csv"));
    let summaries = [
        "hip",
        "kernels",
        "markers",
        "memory_allocations",
        "memory_copies",
    ]
    .map(|name| format!("{name}_summary.csv"));
    let tuning = "--perfetto-backend inprocess --perfetto-buffer-fill-policy ring_buffer --perfetto-buffer-size 1 --perfetto-shmem-size-hint 1";
    let perfetto = ["out_results.pftrace".to_owned()];
    let otf2 = ["out_results", "out_results.def", "out_results.otf2"].map(String::from);
    for (line, files) in [
        ("rocpd convert --output-format CSV", &csv[..]),
        ("rocpd2csv", &csv),
        ("rocpd convert -f perfetto pftrace", &perfetto),
        (&format!("rocpd2pftrace {tuning}"), &perfetto),
        ("rocpd convert -f otf2", &otf2),
        ("rocpd2otf2", &otf2),
        ("rocpd summary --format csv", &summaries),
        ("rocpd2summary -f csv", &summaries),
    ] {
        command(&folder, line).args(["--input", "a.db"]).succeed();
        assert_eq!(listing(&folder.join("rocpd-output-data")), files, "{line}");
        fs::remove_dir_all(folder.join("rocpd-output-data")).unwrap();
    }
    for page in [
        "rocpd",
        "rocpd-query",
        "rocpd2csv",
        "rocpd2otf2",
        "rocpd2pftrace",
        "rocpd2summary",
    ] {
        assert!(
            prefix().join(format!("share/man/man1/{page}.1")).exists(),
            "{page}"
        );
    }
    assert!(
        command(&folder, "rocpd")
            .succeed()
            .stdout
            .contains("summary")
    );
    assert!(
        command(&folder, "rocpd -v")
            .succeed()
            .stdout
            .contains(env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn conversion_follows_its_options() {
    let folder = sample();
    database(&folder, "b.db", "");
    let run = command(
        &folder,
        "rocpd2csv -i a.db b.db ./a.db --kernel-rename --agent-index-value absolute",
    );
    run.env("ROCPD_OUTPUT_PATH", "here")
        .env("ROCPD_OUTPUT_NAME", "two")
        .succeed();
    let file = folder.join("here/two_kernel_trace.csv");
    assert!(text(&folder, "here/two_kernel_trace.csv").starts_with(r#""Guid","Kind","Agent_Id""#));
    assert_eq!(column(&file, "Guid"), ["a-db", "a-db", "b-db", "b-db"]);
    assert_eq!(
        column(&file, "Kernel_Name")[..2],
        ["'=step", "scale(float*)"]
    );
    assert_eq!(column(&file, "Agent_Id")[0], "Agent 4");
    let run = command(
        &folder,
        "rocpd2csv -i a.db -d ~/x -o y --agent-index-value type-relative",
    );
    run.env("HOME", &folder).succeed();
    assert_eq!(
        column(&folder.join("x/y_kernel_trace.csv"), "Agent_Id")[0],
        "GPU 0"
    );
    let trace = |option: &str| {
        command(&folder, &format!("rocpd2pftrace -i a.db -d .{option}")).succeed();
        fs::read(folder.join("out_results.pftrace")).unwrap()
    };
    assert!(trace("") != trace(" --group-by-queue"));
}

#[test]
fn a_window_means_the_same_to_every_command() {
    let folder = sample();
    let cases: [(&[&str], &[&str]); 6] = [
        (&["--start", "50%"], &["5200"]),
        (&["--end", "4000"], &["3500"]),
        (&["--start", "4000", "--end", "100%"], &["3500", "5200"]),
        (&["--start", "4000", "--inclusive", "False"], &["5200"]),
        (
            &["--start-marker", "half <way>", "--inclusive", "0"],
            &["5200"],
        ),
        (
            &["--start-marker", "=step", "--end-marker", "half <way>"],
            &["3500"],
        ),
    ];
    for (window, starts) in cases {
        let run = |line: &str| {
            command(&folder, line)
                .args(["-i", "a.db", "-d", "."])
                .args(window)
        };
        run("rocpd2csv").succeed();
        run("rocpd2summary -f csv").succeed();
        let query = command(&folder, "rocpd query -i a.db -d . --format csv --query");
        query
            .arg("SELECT start FROM kernels ORDER BY start")
            .args(window)
            .succeed();
        assert_eq!(
            column(&folder.join("out_kernel_trace.csv"), "Start_Timestamp"),
            starts,
            "{window:?}"
        );
        assert_eq!(
            column(&folder.join("out.csv"), "start"),
            starts,
            "{window:?}"
        );
        assert_eq!(
            column(&folder.join("kernels_summary.csv"), "Calls"),
            [starts.len().to_string()]
        );
    }
}

#[test]
fn summaries_have_true_figures() {
    let folder = sample();
    let hung = r#"UPDATE rocpd_info_process@ SET pid = 600;
        UPDATE rocpd_event@ SET extdata = '{"message": "", "unfinished": true, "state": "running"}' WHERE id = 6"#;
    database(&folder, "b.db", hung);
    let line = "rocpd summary -i a.db b.db -f json -d . -o s --domain-summary --summary-by-rank --region-categories MARKERS";
    command(&folder, line).succeed();
    let table = |name: &str| {
        serde_json::from_str::<Value>(&text(&folder, &format!("s_{name}.json"))).unwrap()
    };
    let kernels = &table("kernels_summary")[0];
    let figures =
        ["Calls", "DURATION (nsec)", "MIN (nsec)", "MAX (nsec)"].map(|key| kernels[key].clone());
    assert_eq!(figures, [3, 5000, 1000, 3000]);
    assert!(
        (kernels["STD_DEV"].as_f64().unwrap() - 1154.7005).abs() < 1e-3,
        "{kernels}"
    );
    let ranks = table("kernels_summary_by_rank");
    assert_eq!(
        [
            &ranks[1]["ProcessID"],
            &ranks[1]["Hostname"],
            &ranks[1]["Calls"]
        ],
        [&json!(600), &json!("node1"), &json!(1)]
    );
    assert_eq!(table("markers_summary")[0]["Name"], "=step");
    assert_eq!(table("domain_summary_by_rank")[0]["AVERAGE (nsec)"], 2000.0);
    assert_eq!(table("domain_summary")[0]["Name"], "KERNELS");
    assert!(!folder.join("s_hip_summary.json").exists());
    let shown = command(&folder, "rocpd summary -i a.db --region-categories NONE")
        .succeed()
        .stdout;
    assert!(
        shown.contains("KERNELS_SUMMARY:") && !shown.contains("MARKERS"),
        "{shown}"
    );
}

#[test]
fn queries_keep_text_as_text_in_every_format() {
    let folder = sample();
    write(
        &folder,
        "views.sql",
        "\u{feff}CREATE VIEW v AS SELECT name || ';<b>|' AS n, duration AS d FROM kernels ORDER BY d;",
    );
    let query = |format: &str| {
        let run = command(
            &folder,
            "rocpd query -i a.db --script views.sql --kernel-rename -d . -o q --format",
        );
        run.args([format, "--query", "SELECT * FROM v LIMIT 1"])
            .succeed()
            .stdout
    };
    assert_eq!(query("console"), "n              d\n=step;<b>|  1000\n");
    for (format, expected) in [
        ("csv", "n,d\n'=step;<b>|,1000\n"),
        ("json", r#"{"n": "=step;<b>|", "d": 1000}"#),
        ("md", r"| =step;\<b\>\| | 1000 |"),
        ("html", "<td>=step;&lt;b&gt;|</td>"),
        ("dashboard", "<!DOCTYPE html>"),
    ] {
        assert!(query(format).starts_with("Exported to: "));
        assert!(
            text(&folder, &format!("q.{format}")).contains(expected),
            "{format}"
        );
    }
}

#[test]
fn a_query_takes_more_databases_than_sqlite_can_attach() {
    let folder = Scratch::new();
    let paths: Vec<_> = (0..11)
        .map(|index| database(&folder, &format!("{index}.db"), ""))
        .collect();
    let run = command(&folder, "rocpd query -i").args(paths);
    let output = run
        .args(["--query", "SELECT total_calls AS n FROM top_kernels"])
        .succeed();
    assert_eq!(output.stdout, " n\n22\n");
}

#[test]
fn what_cannot_be_served_is_refused_with_its_cause() {
    let folder = sample();
    fs::copy(folder.join("a.db"), folder.join("copy.csv")).unwrap();
    write(&folder, "text.db", "text");
    let query = "rocpd query -i a.db --query VALUES(1)";
    for option in [
        "email-to",
        "email-from",
        "email-subject",
        "smtp-server",
        "smtp-port",
        "smtp-user",
        "smtp-password",
    ] {
        refused(
            command(&folder, &format!("{query} --{option} 1")),
            "sends no mail",
        );
    }
    for (line, cause) in [
        (&*format!("{query} --zip-attachments"), "sends no mail"),
        (&format!("{query} --inline-preview"), "sends no mail"),
        (&format!("{query} --template-path t"), "Jinja"),
        (&format!("{query} --format clipboard"), "wl-copy"),
        (
            &format!("{query} -i copy.csv"),
            "the same run as an earlier input",
        ),
        (
            "rocpd query -i copy.csv --query VALUES(1) --format csv -d . -o copy",
            "replace the input",
        ),
        ("rocpd query -i a.db --query nonsense", "syntax error"),
        ("rocpd summary -i a.db -f pdf", "no PDF writer"),
        (
            "rocpd2pftrace -i a.db --perfetto-backend system",
            "feeds no daemon",
        ),
        ("rocpd2csv -i a.db text.db", "text.db: not a rocpd database"),
        ("rocpd2summary -i absent.db", "absent.db: No such file"),
        (
            "rocpd2csv -i a.db --start 120%",
            "percentage from 0% to 100%",
        ),
        ("rocpd2csv -i a.db --start 60% --end 30%", "holds nothing"),
        (
            "rocpd2csv -i a.db --end-marker absent",
            "no mark or range is called",
        ),
    ] {
        refused(command(&folder, line), cause);
    }
    assert_eq!(listing(&folder), ["a.db", "copy.csv", "text.db"]);
}
