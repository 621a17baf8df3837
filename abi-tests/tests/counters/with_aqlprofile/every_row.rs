//! Every row of the table, in a tool's records and in each output of the command.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rocscope_abi_tests::{Run, Scratch, aqlprofile_runtimes};
use serde_json::{Value, json};

use super::command::{command, csv};
use super::sdk::{assert_equal, readings};
use crate::oracle::{Instances, Oracle, is_close, rows};
use crate::{PROGRAM, only_log, run};

/// By grid and counter, the value of each instance.
type Values = BTreeMap<(u32, String), Vec<f64>>;

/// Returns the counters of each pass.
fn check_records(architecture: &str) -> Vec<Vec<&'static str>> {
    let logs = Scratch::new();
    let output = run(&aqlprofile_runtimes()[0], "all", &[architecture], &logs).succeed();
    let (log, mut left, mut passes) = (only_log(&logs), rows(architecture), Vec::new());
    for ((_, tag), counters) in readings(&output.stdout, 1) {
        let oracle = Oracle::new(&log, architecture, |it| it.grid[0] == 3 * tag);
        let check = |(name, found): (&&str, &Instances)| {
            let name = left.remove_entry(*name)?.0;
            assert_equal(&oracle, name, found);
            Some(name)
        };
        passes.push(counters.iter().filter_map(check).collect());
    }
    assert_eq!(left, BTreeMap::new());
    passes
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap().iter()
}

/// As [`Instances`] has it.
fn place(instance: &Value) -> [u32; 4] {
    let mut place = [0; 4];
    for dimension in items(&instance["dimensions"]) {
        let at = match dimension["dimension_name"].as_str().unwrap() {
            "DIMENSION_XCC" => 0,
            "DIMENSION_SHADER_ENGINE" => 1,
            "DIMENSION_SHADER_ARRAY" => 2,
            _ => 3,
        };
        place[at] += dimension["index"].as_u64().unwrap() as u32;
    }
    place
}

/// Also returns the places of each counter's instances.
fn read_json(folder: &Path) -> (Values, BTreeMap<String, Vec<[u32; 4]>>) {
    let json: Value =
        serde_json::from_slice(&fs::read(folder.join("x_results.json")).unwrap()).unwrap();
    let (process, mut values) = (&json["rocprofiler-sdk-tool"][0], Values::new());
    let name = |counter: &Value| counter["name"].as_str().unwrap().to_owned();
    let names: BTreeMap<_, _> = (items(&process["counters"]))
        .map(|it| (it["id"]["handle"].as_u64(), name(it)))
        .collect();
    for dispatch in items(&process["callback_records"]["counter_collection"]) {
        let grid = dispatch["dispatch_data"]["dispatch_info"]["grid_size"]["x"].as_u64();
        for record in items(&dispatch["records"]) {
            let name = names[&record["counter_id"]["handle"].as_u64()].clone();
            let instances = values.entry((grid.unwrap() as u32, name)).or_default();
            instances.push(record["value"].as_f64().unwrap());
        }
    }
    let places = |it: &Value| (name(it), items(&it["instances"]).map(place).collect());
    (values, items(&process["counters"]).map(places).collect())
}

fn read_rocpd(folder: &Path) -> Values {
    let script = "import sqlite3
for row in sqlite3.connect('x_results.db').execute('''
    SELECT grid_size_x, name, value FROM rocpd_pmc_event e JOIN rocpd_info_pmc p ON p.id = pmc_id
    JOIN rocpd_kernel_dispatch USING (event_id) ORDER BY e.id'''): print(*row)";
    let run = Run::new("python3").current_dir(folder).args(["-c", script]);
    let mut values = Values::new();
    for line in run.succeed().stdout.lines() {
        let words: Vec<_> = line.split(' ').collect();
        let key = (words[0].parse().unwrap(), words[1].into());
        values
            .entry(key)
            .or_default()
            .push(words[2].parse().unwrap());
    }
    values
}

fn every_row_equals_the_log(architecture: &str) {
    let (passes, folder) = (check_records(architecture), Scratch::new());
    let jobs = json!({"jobs": [{"pmc_groups": passes}]});
    fs::write(folder.join("in.json"), jobs.to_string()).unwrap();
    (command(
        "rocscope",
        &folder,
        "-i in.json -d . -o x -f csv json rocpd --",
    )
    .arg(&*PROGRAM))
    .env("ROCSCOPE_VGPU_ARCH", architecture)
    .env("MODE", "launch")
    .env("LAUNCHES", passes.len().to_string())
    .succeed();
    let log = only_log(&folder);
    let (sums, (values, places)) = (csv(&folder, "x"), read_json(&folder));
    let (in_rocpd, mut left) = (read_rocpd(&folder), rows(architecture));
    assert!(sums.keys().eq(values.keys()) && in_rocpd.keys().eq(values.keys()));
    let mut oracles = BTreeMap::new();
    for (key @ (grid, name), in_json) in &values {
        let new = || Oracle::new(&log, architecture, |it| it.grid[0] == *grid);
        let oracle = oracles.entry(grid).or_insert_with(new);
        for values in [in_json, &in_rocpd[key]] {
            assert_eq!(values.len(), places[name].len(), "{name}");
            let found: Instances = places[name].iter().copied().zip(values.clone()).collect();
            assert_equal(oracle, name, &found);
        }
        // CSV has six decimals, and below 1 it has nine digits.
        let (found, sum) = (sums[key], oracle.value(name).values().sum::<f64>());
        let rounding = if sum < 1.0 { 1e-8 * sum.abs() } else { 1e-6 };
        assert!(
            is_close(found, sum) || (found - sum).abs() <= rounding,
            "{name}: {found} {sum}"
        );
        left.remove(name.as_str());
    }
    assert_eq!(left, BTreeMap::new());
}

#[test]
fn every_row_equals_the_log_on_gfx90a() {
    every_row_equals_the_log("gfx90a");
}

#[test]
fn every_row_equals_the_log_on_gfx942() {
    every_row_equals_the_log("gfx942");
}

#[test]
fn every_row_equals_the_log_on_gfx1100() {
    every_row_equals_the_log("gfx1100");
}
