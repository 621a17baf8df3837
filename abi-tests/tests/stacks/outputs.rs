//! Recorded stacks of Python and C++, in every output that has them.

use std::fs;

use rocscope_abi_tests::*;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_output_and_the_findings_have_the_python_line() {
    let library = optimised(Client::library("stacks/sites.hip")).build();
    let (folder, script) = (Scratch::new(), source("stacks/leaks.py"));
    let run = traced(&runtimes()[0], &folder, "-f rocpd pftrace chrome html");
    run.arg("/usr/bin/python3")
        .args([&script, &library])
        .succeed();
    let (file, line) = (script.to_str().unwrap(), |name| site("leaks.py", name));
    let launch = format!("step ({file}:{})", line("launch"));
    let read = |reader: &str, name: &str, arguments: &[&str]| -> Value {
        let run = Run::new(python())
            .arg(source("outputs/read.py"))
            .arg(reader);
        let output = run.arg(folder.join(name)).args(arguments).succeed();
        serde_json::from_str(&output.stdout).unwrap()
    };
    let has_launch = |stack: &Value| stack.as_str().unwrap().lines().any(|it| it == launch);

    let queries = [
        "SELECT DISTINCT line_info FROM regions WHERE name = 'hipMalloc'",
        "SELECT DISTINCT frame.value ->> 'line' FROM rocpd_kernel_dispatch AS kernel \
         JOIN rocpd_event AS event ON event.id = kernel.event_id, json_each(call_stack, '$.frames') AS frame \
         WHERE frame.value ->> 'function' = 'step'",
    ];
    let rows = read("sql", "x_results.db", &queries);
    let place = json!({"function": "step", "file": file, "line": line("allocation")});
    let line_info: Value = serde_json::from_str(rows[0][0][0].as_str().unwrap()).unwrap();
    assert_eq!((line_info, &rows[1]), (place, &json!([[line("launch")]])));

    let kernels = |events: &Value| -> Vec<Value> {
        let events = events.as_array().unwrap().iter();
        let kernels: Vec<_> = events
            .filter(|it| it["name"] == "work()")
            .cloned()
            .collect();
        assert_eq!(kernels.len(), 20);
        kernels
    };
    for kernel in kernels(&read("perfetto", "x_results.pftrace", &[])) {
        assert!(has_launch(&kernel["stack"]), "{kernel}");
    }
    for kernel in kernels(&read("json", "x_trace.json", &[])["traceEvents"]) {
        assert!(has_launch(&kernel["args"]["Call stack"]), "{kernel}");
    }

    let folded = fs::read_to_string(folder.join("x_stacks.folded")).unwrap();
    let frames = folded.lines().find(|it| it.contains(";work() ")).unwrap();
    let frames: Vec<_> = frames.rsplit_once(' ').unwrap().0.split(';').collect();
    assert!(frames.contains(&launch.as_str()), "{folded}");

    let page = Run::new(python()).env("PYTHONPATH", source("outputs"));
    let page = page
        .arg(source("stacks/page.py"))
        .arg(folder.join("x_report.html"));
    let page: Value = serde_json::from_str(&page.succeed().stdout).unwrap();
    let mut stack: Vec<_> = frames.iter().rev().skip(1).copied().collect();
    assert_eq!(page["details"], json!(stack));
    stack.push("All GPU work");
    stack.reverse();
    stack.push("work");
    assert_eq!(page["flame"], json!(stack));

    let allocated = format!("allocated at {file}:{}.", line("allocation"));
    assert!(
        page["findings"].as_str().unwrap().contains(&allocated),
        "{page}"
    );
    let output = rocscope(&folder, "analyze x_recording.rocscope").succeed();
    let words: Vec<_> = output.stdout.split_whitespace().collect();
    assert!(words.join(" ").contains(&allocated), "{output}");
}
