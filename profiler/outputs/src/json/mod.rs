//! rocprofv3's JSON: an object for each process, with an array of records for each domain.
//!
//! A first pass writes the ranges' texts and surveys the rest. Then each array that has records gets a
//! pass of its own.

mod records;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use rocscope_analysis::Durations;
use rocscope_model::{CodeObject, Detail, Event, HostFunction, Process, Trace, TraceDomain};

use crate::Options;
use crate::rocprofv3::describe;
use crate::statistics::{Statistics, rank};
use crate::support::files::Files;
use crate::support::output::Output;
use crate::support::row_sorter::RowSorter;
use crate::support::series::EventNumbers;
use crate::support::text::{Json, Real, Separator, With, array, members, object, put};
use survey::{RecordArray, Survey};

const FILE: &str = "results.json";

/// What ends the document from inside each part of it.
const IN_PROCESSES: &str = "]}\n";
const IN_PROCESS_ARRAY: &str = "]}]}\n";
const IN_NESTED_ARRAY: &str = "]}}]}\n";

/// The domains that rocprofv3 always has an array for, in its order. Others follow if they have records.
const ALWAYS: [TraceDomain; 10] = {
    use TraceDomain::*;
    [
        Kernel, Hip, Hsa, Marker, Rccl, Copy, Allocation, Scratch, RocDecode, RocJpeg,
    ]
};

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

pub fn write(trace: &Trace, options: &Options, files: &mut Files) -> io::Result<()> {
    let mut file = files.text(FILE)?;
    put!(&mut file.buffer, "{\"rocprofiler-sdk-tool\":[");
    file.flush(IN_PROCESSES)?;
    let mut comma = Separator::default();
    for process in trace.processes() {
        put!(&mut file.buffer, &mut comma);
        put_head(&mut file.buffer, &process, options);
        write_counters(&mut file, &process)?;
        let survey = write_strings(&mut file, &process)?;
        write_symbols(&mut file, &process)?;
        put_summary(&mut file.buffer, &survey.statistics);
        write_records(&mut file, &process, &survey, &files.scratch_folder())?;
        put!(&mut file.buffer, "}");
        file.end_record(IN_PROCESSES)?;
    }
    file.finish(IN_PROCESSES)
}

fn put_head(out: &mut Vec<u8>, process: &Process, options: &Options) {
    let identity = process.identity;
    let metadata = object! {
        node: With(|out: &mut _| describe::node(out, identity)),
        pid: identity.pid,
        init_time: identity.start,
        fini_time: identity.end,
        command: array(identity.command.iter().map(|word| Json(word))),
        config: With(|out: &mut _| describe::config(out, options.config(), identity)),
    };
    let agents = process
        .tables
        .devices
        .iter()
        .map(|it| With(|out: &mut _| describe::agent(out, it)));
    put!(
        out,
        "{\"metadata\":",
        metadata,
        ",\"agents\":",
        array(agents)
    );
}

fn write_counters(file: &mut Output, process: &Process) -> io::Result<()> {
    put!(&mut file.buffer, ",\"counters\":[");
    let mut comma = Separator::default();
    for (&id, counter) in &process.tables.counters {
        for &device in &counter.devices {
            put!(&mut file.buffer, &mut comma);
            describe::counter(&mut file.buffer, id, counter, device);
            file.end_record(IN_PROCESS_ARRAY)?;
        }
    }
    put!(&mut file.buffer, "]");
    Ok(())
}

fn write_strings(file: &mut Output, process: &Process) -> io::Result<Survey> {
    put!(&mut file.buffer, ",\"strings\":{\"marker_api\":[");
    let (mut survey, mut comma) = (Survey::default(), Separator::default());
    let numbers = EventNumbers::default();
    process.events(|event| {
        survey.add(process, event);
        if let Event::Activity(activity) = event
            && let Detail::Range(_) = activity.detail
        {
            put!(
                &mut file.buffer,
                &mut comma,
                object! { key: numbers.correlations.of(activity.correlation), value: Json(activity.name) }
            );
        }
        file.end_record(IN_NESTED_ARRAY)
    })?;
    put!(&mut file.buffer, "]");
    survey.put_strings(&mut file.buffer);
    let dimensions: BTreeSet<_> = process
        .tables
        .counters
        .values()
        .flat_map(|it| &it.dimensions)
        .collect();
    members!(
        &mut file.buffer,
        counters: object! { dimension_ids: array(dimensions.into_iter().map(describe::counter_dimension)) },
        att_filenames: "[]",
        code_object_snapshot_filenames: "[]",
    );
    put!(&mut file.buffer, "}");
    Ok(survey)
}

fn write_symbols(file: &mut Output, Process { tables, view, .. }: &Process) -> io::Result<()> {
    write_by_id(
        file,
        "code_objects",
        &tables.code_objects,
        CodeObject::default(),
        describe::code_object,
    )?;
    write_by_id(
        file,
        "kernel_symbols",
        &tables.kernels,
        describe::blank_kernel(),
        |out, it| describe::kernel(out, it, view),
    )?;
    write_by_id(
        file,
        "host_functions",
        &tables.host_functions,
        HostFunction::default(),
        |out, it| describe::host_function(out, it, view),
    )
}

/// Readers index these arrays by id, so blanks fill the gaps.
fn write_by_id<T>(
    file: &mut Output,
    key: &str,
    items: &BTreeMap<u64, T>,
    blank: T,
    describe: impl Fn(&mut Vec<u8>, &T),
) -> io::Result<()> {
    /// Only damage makes an id so much larger than the number of items.
    const MAX_BLANKS: u64 = 1 << 16;

    put!(&mut file.buffer, ",", Json(key), ":[");
    let mut comma = Separator::default();
    let limit = items.len() as u64 + MAX_BLANKS;
    let dense = 0..items.range(..limit).next_back().map_or(0, |(id, _)| id + 1);
    let dense = dense.map(|id| items.get(&id).unwrap_or(&blank));
    for item in dense.chain(items.range(limit..).map(|it| it.1)) {
        put!(&mut file.buffer, &mut comma);
        describe(&mut file.buffer, item);
        file.end_record(IN_PROCESS_ARRAY)?;
    }
    put!(&mut file.buffer, "]");
    Ok(())
}

fn put_summary(out: &mut Vec<u8>, statistics: &Statistics) {
    /// Leaves the object open.
    fn put_durations(out: &mut Vec<u8>, it: &Durations) {
        put!(out, "{\"count\":", it.count);
        members!(
            out,
            sum: it.sum,
            sqr: it.sum_of_squares,
            min: it.min,
            max: it.max,
            mean: Real(it.mean()),
            stddev: Real(it.deviation()),
            variance: Real(it.variance()),
        );
    }
    let mut comma = Separator::default();
    put!(out, ",\"summary\":[");
    for domain in statistics.domains() {
        let mut rows: Vec<_> = statistics.rows(domain).collect();
        put!(
            out,
            &mut comma,
            "{\"domain\":",
            Json(domain.info().name),
            ",\"stats\":"
        );
        put_durations(out, &rank(&mut rows));
        let operations = rows.iter().map(|row| {
            With(|out: &mut Vec<u8>| {
                put!(out, "{\"key\":", Json(row.name), ",\"value\":");
                put_durations(out, &row.durations);
                put!(out, "}}");
            })
        });
        put!(out, ",\"operations\":", array(operations), "}}");
    }
    put!(out, "]");
}

fn write_records(
    file: &mut Output,
    process: &Process,
    survey: &Survey,
    scratch: &Path,
) -> io::Result<()> {
    process.share_progress(survey.arrays_with_records());
    put!(
        &mut file.buffer,
        ",\"callback_records\":{\"counter_collection\":"
    );
    write_array(file, process, survey, RecordArray::Counters, scratch)?;
    put!(&mut file.buffer, "},\"buffer_records\":{");
    let others = TraceDomain::ALL
        .into_iter()
        .filter(|&it| !ALWAYS.contains(&it) && survey.has(RecordArray::Domain(it)));
    let domains = ALWAYS
        .into_iter()
        .chain(others)
        .map(|it| (it.info().json, RecordArray::Domain(it)));
    let samples = [
        ("pc_sample_host_trap", RecordArray::HostTrap),
        ("pc_sample_stochastic", RecordArray::Stochastic),
    ];
    let mut comma = Separator::default();
    for (key, array) in domains.chain(samples) {
        put!(&mut file.buffer, &mut comma, Json(key), ":");
        write_array(file, process, survey, array, scratch)?;
    }
    put!(&mut file.buffer, "}");
    Ok(())
}

fn write_array(
    file: &mut Output,
    process: &Process,
    survey: &Survey,
    array: RecordArray,
    scratch: &Path,
) -> io::Result<()> {
    put!(&mut file.buffer, "[");
    let mut comma = Separator::default();
    let mut sorter = survey
        .needs_sorting(array)
        .then(|| RowSorter::new(scratch.into()));
    if survey.has(array) {
        let numbers = EventNumbers::default();
        process.events(|event| {
            let Some(end) = array.takes(event) else {
                return Ok(());
            };
            let record =
                |out: &mut Vec<u8>| records::put(out, process, survey, &numbers, array, event);
            if let Some(sorter) = &mut sorter {
                return sorter.push(end, record);
            }
            put!(&mut file.buffer, &mut comma, With(record));
            file.end_record(IN_NESTED_ARRAY)
        })?;
    }
    if let Some(sorter) = sorter {
        sorter.drain(|record| {
            put!(&mut file.buffer, &mut comma);
            file.buffer.extend_from_slice(record);
            file.end_record(IN_NESTED_ARRAY)
        })?;
    }
    put!(&mut file.buffer, "]");
    Ok(())
}
