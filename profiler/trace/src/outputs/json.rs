//! rocprofv3's JSON: an object for each process, with an array of records for each domain.
//!
//! A first pass writes the ranges' texts and gathers statistics. Then each domain that has records
//! gets a pass of its own.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;

use rocscope_abi::sdk::*;
use rocscope_format::{Call, CodeObject, KernelSymbol};

use super::describe::{self, array, dimensions, handle, object};
use super::statistics::{Durations, Statistics, rank};
use crate::model::{Activity, Detail, Domain, Kernel, Process, Trace, arguments};
use crate::support::files::Files;
use crate::support::memo::{Memo, Timestamps};
use crate::support::names::Names;
use crate::support::output::Output;
use crate::support::text::{Json, Put, Separator, With, put};

/// What ends the document from inside each part of it.
const IN_PROCESSES: &str = "]}\n";
const IN_PROCESS_ARRAY: &str = "]}]}\n";
const IN_NESTED_ARRAY: &str = "]}}]}\n";

const ARRAYS: [(&str, Domain); Domain::ALL.len()] = [
    ("kernel_dispatch", Domain::Kernel),
    ("hip_api", Domain::Hip),
    ("hsa_api", Domain::Hsa),
    ("marker_api", Domain::Marker),
    ("rccl_api", Domain::Rccl),
    ("memory_copy", Domain::Copy),
    ("memory_allocation", Domain::Allocation),
    ("scratch_memory", Domain::Scratch),
    ("rocdecode_api", Domain::RocDecode),
    ("rocjpeg_api", Domain::RocJpeg),
];

/// What the first pass finds.
#[derive(Default)]
struct Survey {
    statistics: Statistics,
    present: [bool; Domain::ALL.len()],
    /// The external correlation id that stands for each name that kernels were given.
    renames: Names<u64>,
}

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    let mut file = files.text("results.json")?;
    put!(&mut file.buffer, "{\"rocprofiler-sdk-tool\":[");
    file.flush(IN_PROCESSES)?;
    let mut comma = Separator::default();
    for process in trace.processes() {
        put!(&mut file.buffer, &mut comma, "{");
        put_head(&mut file.buffer, &process);
        let survey = write_strings(&mut file, &process)?;
        write_symbols(&mut file, &process)?;
        put_summary(&mut file.buffer, &survey.statistics);
        write_records(&mut file, &process, &survey)?;
        put!(&mut file.buffer, "}");
        file.end_record(IN_PROCESSES)?;
    }
    file.finish(IN_PROCESSES)
}

fn put_head(out: &mut Vec<u8>, process: &Process) {
    let identity = process.identity;
    let metadata = object! {
        node: With(|out: &mut _| describe::node(out, identity)),
        pid: identity.pid,
        init_time: identity.start,
        fini_time: identity.end,
        command: array(identity.command.iter().map(|word| Json(word))),
        config: describe::config(process.options),
    };
    let agents = process
        .agents
        .iter()
        .map(|it| With(|out: &mut _| describe::agent(out, it)));
    put!(
        out,
        "\"metadata\":",
        metadata,
        ",\"agents\":",
        array(agents),
        ",\"counters\":[]"
    );
}

fn write_strings(file: &mut Output, process: &Process) -> io::Result<Survey> {
    let kinds = process.kinds.iter().map(|kind| {
        object! {
            kind: Json(&kind.name),
            operations: array(kind.operations.iter().map(|name| Json(name))),
        }
    });
    put!(
        &mut file.buffer,
        ",\"strings\":{\"callback_records\":[],\"buffer_records\":",
        array(kinds)
    );
    put!(&mut file.buffer, ",\"marker_api\":[");
    let (mut survey, mut comma, mut renames) = (Survey::default(), Separator::default(), 0);
    process.activities(|activity| {
        let Some(domain) = activity.domain() else {
            return Ok(());
        };
        survey.statistics.add(process, activity);
        survey.present[domain as usize] = true;
        if let Some(name) = process.new_name(activity) {
            let next_id = |_: &str| {
                renames += 1;
                renames
            };
            survey.renames.update(name, next_id, |_| ());
        }
        if let Detail::Range(_) = activity.detail {
            let message = object! { key: activity.correlation, value: Json(activity.name) };
            put!(&mut file.buffer, &mut comma, message);
        }
        file.end_record(IN_NESTED_ARRAY)
    })?;
    let renames: BTreeMap<_, _> = survey
        .renames
        .iter()
        .map(|(name, &id)| (id, name))
        .collect();
    let renames = renames
        .iter()
        .map(|(id, name)| object! { key: *id, value: Json(name) });
    put!(
        &mut file.buffer,
        "],\"correlation_id\":",
        object! { external: array(renames) },
        r#","counters":{"dimension_ids":[]},"pc_sample_instructions":[],"pc_sample_comments":[]"#,
        r#","att_filenames":[],"code_object_snapshot_filenames":[]}"#,
    );
    Ok(survey)
}

fn write_symbols(file: &mut Output, process: &Process) -> io::Result<()> {
    write_by_id(
        file,
        "code_objects",
        &process.code_objects,
        |out, object| match object {
            Some(object) => describe::code_object(out, &object.record, &object.uri),
            None => describe::code_object(out, &CodeObject::default(), ""),
        },
    )?;
    let blank = Kernel::new(&KernelSymbol::default());
    write_by_id(file, "kernel_symbols", &process.kernels, |out, kernel| {
        describe::kernel(out, kernel.unwrap_or(&blank), process.options);
    })?;
    put!(&mut file.buffer, ",\"host_functions\":[]");
    Ok(())
}

/// Readers index these arrays by id, so blanks fill the gaps.
fn write_by_id<T>(
    file: &mut Output,
    key: &str,
    items: &BTreeMap<u64, T>,
    describe: impl Fn(&mut Vec<u8>, Option<&T>),
) -> io::Result<()> {
    /// Only damage makes an id so much larger than the number of items.
    const MAX_BLANKS: u64 = 1 << 16;

    put!(&mut file.buffer, ",", Json(key), ":[");
    let mut comma = Separator::default();
    let limit = items.len() as u64 + MAX_BLANKS;
    let dense = 0..items.range(..limit).next_back().map_or(0, |(id, _)| id + 1);
    for item in dense
        .map(|id| items.get(&id))
        .chain(items.range(limit..).map(|it| Some(it.1)))
    {
        put!(
            &mut file.buffer,
            &mut comma,
            With(|out: &mut _| describe(out, item))
        );
        file.end_record(IN_PROCESS_ARRAY)?;
    }
    put!(&mut file.buffer, "]");
    Ok(())
}

fn put_summary(out: &mut Vec<u8>, statistics: &Statistics) {
    fn put_durations(out: &mut Vec<u8>, it: &Durations) {
        put!(
            out,
            object! {
                count: it.count,
                sum: it.sum,
                sqr: format_args!("{}", it.sum_of_squares),
                min: it.min,
                max: it.max,
                mean: format_args!("{:?}", it.mean()),
                stddev: format_args!("{:?}", it.deviation()),
                variance: format_args!("{:?}", it.variance()),
            }
        );
    }
    let put_stats = |out: &mut Vec<u8>, domain| {
        let mut rows: Vec<_> = statistics.rows(domain).collect();
        put_durations(out, &rank(&mut rows));
        let operations = rows.iter().map(|row| {
            object! {
                key: Json(row.name),
                value: With(|out: &mut _| put_durations(out, &row.durations)),
            }
        });
        extend_object(out, "operations", array(operations));
    };
    let domains: Vec<Domain> = statistics.domains().collect();
    let domains = domains.iter().map(|domain| {
        object! {
            domain: Json(domain.name()),
            stats: With(|out: &mut _| put_stats(out, *domain)),
        }
    });
    put!(out, ",\"summary\":", array(domains));
}

/// Adds a member to the object that `out` ends with.
#[inline(always)]
fn extend_object(out: &mut Vec<u8>, key: &str, value: impl Put) {
    out.pop();
    put!(out, ",\"", key, "\":", value, "}");
}

fn write_records(file: &mut Output, process: &Process, survey: &Survey) -> io::Result<()> {
    put!(
        &mut file.buffer,
        r#","callback_records":{"counter_collection":[]},"buffer_records":{"#
    );
    let passes = survey.present.iter().filter(|&&present| present).count() as u64;
    for (key, domain) in ARRAYS {
        put!(&mut file.buffer, Json(key), ":[");
        if survey.present[domain as usize] {
            let (mut comma, mut common) = (Separator::default(), CommonPart::new(domain));
            process.one_of_several_passes(passes, |activity| {
                if activity.domain() == Some(domain) {
                    let renamed = process
                        .new_name(activity)
                        .and_then(|name| survey.renames.get(name));
                    put!(&mut file.buffer, &mut comma);
                    common.put(&mut file.buffer, activity, renamed.copied().unwrap_or(0));
                    put_details(&mut file.buffer, activity, domain);
                }
                file.end_record(IN_NESTED_ARRAY)
            })?;
        }
        put!(&mut file.buffer, "],");
    }
    put!(
        &mut file.buffer,
        r#""pc_sample_host_trap":[],"pc_sample_stochastic":[]}"#
    );
    Ok(())
}

fn put_arguments(out: &mut Vec<u8>, call: &Call) {
    let mut comma = Separator::default();
    put!(out, "[");
    let Ok(()) = arguments::each_argument::<Infallible>(call, |argument, value| {
        let [c_type, name] =
            [argument.c_type.mangled(), argument.name].map(|it| it.to_string_lossy());
        put!(
            out,
            &mut comma,
            object! { type: Json(&c_type), name: Json(&name), value: Json(value) }
        );
        Ok(())
    });
    put!(out, "]");
}

/// Writes the members that all records of a domain have. They are most of the file.
#[derive(Default)]
struct CommonPart {
    size: usize,
    head: Memo<(u32, u32), 80>,
    times: Timestamps,
    tail: Memo<u32, 32>,
}

impl CommonPart {
    fn new(domain: Domain) -> Self {
        let size = match domain {
            Domain::Kernel => size_of::<rocprofiler_buffer_tracing_kernel_dispatch_record_t>(),
            Domain::Copy => size_of::<rocprofiler_buffer_tracing_memory_copy_record_t>(),
            Domain::Allocation => {
                size_of::<rocprofiler_buffer_tracing_memory_allocation_record_t>()
            }
            Domain::Scratch => size_of::<rocprofiler_buffer_tracing_scratch_memory_record_t>(),
            // All calls have records of one shape.
            _ => size_of::<rocprofiler_buffer_tracing_marker_api_record_t>(),
        };
        Self {
            size,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn put(&mut self, out: &mut Vec<u8>, activity: &Activity, external: u64) {
        let (size, (kind, operation)) = (self.size, activity.operation());
        let head = With(|out: &mut _| {
            put!(out, r#"{"size":"#, size, r#","kind":"#, kind);
            put!(out, r#","operation":"#, operation);
            put!(out, r#","correlation_id":{"internal":"#);
        });
        self.head.put(out, (kind, operation), head);
        put!(out, activity.correlation, r#","external":"#, external);
        put!(out, r#","ancestor":"#, activity.ancestor());
        put!(out, r#"},"start_timestamp":"#);
        self.times.put(out, activity.start);
        put!(out, r#","end_timestamp":"#);
        self.times.put(out, activity.end);
        let tail = With(|out: &mut _| put!(out, r#","thread_id":"#, activity.thread, "}"));
        self.tail.put(out, activity.thread, tail);
    }
}

/// Adds the other members to the record that `out` ends with.
#[inline(always)]
fn put_details(out: &mut Vec<u8>, activity: &Activity, domain: Domain) {
    match activity.detail {
        Detail::Call(it) if matches!(domain, Domain::Hip | Domain::RocDecode) => {
            extend_object(out, "args", With(|out: &mut _| put_arguments(out, it)));
            if let Some(result) = arguments::result(it) {
                extend_object(out, "retval", object! { uint64_t_retval: result });
            }
            if domain == Domain::Hip {
                extend_object(out, "stream_id", handle(it.stream));
            }
        }
        Detail::Kernel(it, _) => {
            let info = object! {
                size: size_of::<rocprofiler_kernel_dispatch_info_t>(),
                agent_id: handle(it.agent),
                queue_id: handle(it.queue),
                kernel_id: it.kernel,
                dispatch_id: it.id,
                private_segment_size: it.private_segment_size,
                group_segment_size: it.group_segment_size,
                workgroup_size: dimensions(it.workgroup),
                grid_size: dimensions(it.grid),
            };
            extend_object(out, "dispatch_info", info);
            extend_object(out, "stream_id", handle(it.stream));
        }
        Detail::Copy(it) => {
            extend_object(out, "dst_agent_id", handle(it.destination_agent));
            extend_object(out, "src_agent_id", handle(it.source_agent));
            extend_object(out, "bytes", it.bytes);
            extend_object(out, "stream_id", handle(it.stream));
        }
        Detail::Allocation(it) => {
            extend_object(out, "agent_id", handle(it.agent));
            extend_object(out, "address", format_args!("\"{:#018x}\"", it.address));
            extend_object(out, "allocation_size", it.bytes);
            extend_object(out, "stream_id", handle(it.stream));
        }
        Detail::Scratch(it) => {
            extend_object(out, "agent_id", handle(it.agent));
            extend_object(out, "queue_id", handle(it.queue));
            extend_object(out, "flags", it.flags);
            extend_object(out, "allocation_size", it.bytes);
        }
        _ => {}
    }
    if activity.unfinished {
        extend_object(out, "unfinished", "true");
    }
}
