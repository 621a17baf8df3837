//! A Chrome trace with the categories, arguments and flows of PyTorch's Kineto, so that the tools
//! made for its traces read it.

use std::io;

use rocscope_abi::sdk::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::describe::{array, object};
use super::timeline::{Argument, Pids, arguments, flow};
use crate::model::{Activity, Category, Detail, Place, Process, Trace};
use crate::support::files::Files;
use crate::support::text::{Json, Put, Separator, With, put};

const CLOSING: &str = "\n]}\n";

/// Nanoseconds, written as microseconds.
#[derive(Clone, Copy)]
struct Micros(u64);

impl Put for Micros {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        let digit = |place| b'0' + (self.0 / place % 10) as u8;
        put!(out, self.0 / 1000);
        out.extend([b'.', digit(100), digit(10), digit(1)]);
    }
}

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    let mut file = files.text("trace.json")?;
    let first = trace.identities().next();
    let (rank, size) = first.map_or((0, 1), |it| (it.rank.unwrap_or(0), it.world_size.max(1)));
    // Analysers search for the rank as text, with the space.
    put!(
        &mut file.buffer,
        r#"{"schemaVersion":1,"displayTimeUnit":"ms","distributedInfo":{"rank": "#
    );
    put!(
        &mut file.buffer,
        rank,
        r#","world_size":"#,
        size,
        r#"},"traceEvents":["#
    );
    file.flush(CLOSING)?;
    let (mut pids, mut comma) = (Pids::default(), Separator::default());
    for process in trace.processes() {
        let pid = pids.claim(process.identity.pid);
        let (gpus, rows) = Default::default();
        let mut events = Events {
            process: &process,
            pid,
            pids: &mut pids,
            comma: &mut comma,
            gpus,
            rows,
        };
        events.put_name(
            &mut file.buffer,
            "process_name",
            (pid, 0),
            &process.identity.label(),
        );
        process.timeline(|activity| {
            events.put_activity(&mut file.buffer, activity);
            file.end_record(CLOSING)
        })?;
        if let Some(loss) = process.loss_notice() {
            let head = events.head(
                "i",
                "overhead",
                &loss,
                (pid, pid.into()),
                process.identity.end,
            );
            put!(&mut file.buffer, head, r#","s":"p"}"#);
        }
    }
    file.finish(CLOSING)
}

/// A viewer's process and thread. Each GPU is a process, and each of its streams a thread.
type Row = (u32, u64);

struct Events<'p> {
    process: &'p Process<'p>,
    pid: u32,
    pids: &'p mut Pids,
    comma: &'p mut Separator,
    gpus: FxHashMap<u64, u32>,
    rows: FxHashSet<Row>,
}

impl Events<'_> {
    /// An event's first members. The caller adds the rest, and the brace.
    #[inline(always)]
    fn head(
        &mut self,
        phase: &str,
        category: &str,
        name: &str,
        (pid, tid): Row,
        time: u64,
    ) -> impl Put {
        With(move |out: &mut Vec<u8>| {
            put!(
                out,
                &mut *self.comma,
                "\n{\"ph\":\"",
                phase,
                "\",\"cat\":\"",
                category,
                "\",\"name\":"
            );
            put!(
                out,
                Json(name),
                ",\"pid\":",
                pid,
                ",\"tid\":",
                tid,
                ",\"ts\":",
                Micros(time)
            );
        })
    }

    fn put_name(&mut self, out: &mut Vec<u8>, what: &str, row: Row, name: &str) {
        put!(
            out,
            self.head("M", "__metadata", what, row, 0),
            ",\"args\":",
            object! { name: Json(name) },
            "}"
        );
    }

    fn row(&mut self, out: &mut Vec<u8>, thread: u32, place: Option<Place>) -> Row {
        let row = match place {
            None => (self.pid, thread.into()),
            Some(place) => (self.gpu(out, place.agent), place.line.number()),
        };
        if self.rows.insert(row) {
            let name =
                place.map_or_else(|| self.process.thread_label(thread), |it| it.line.label());
            self.put_name(out, "thread_name", row, &name);
        }
        row
    }

    fn device(&self, agent: u64) -> u64 {
        self.process
            .agent(agent)
            .map_or(0, |agent| agent.type_index())
    }

    fn gpu(&mut self, out: &mut Vec<u8>, agent: u64) -> u32 {
        if let Some(&pid) = self.gpus.get(&agent) {
            return pid;
        }
        let pid = self.pids.claim(self.device(agent) as u32);
        self.gpus.insert(agent, pid);
        let name = format!(
            "{}: {}",
            self.process.identity.label(),
            self.process.device_label(agent)
        );
        self.put_name(out, "process_name", (pid, 0), &name);
        pid
    }

    #[inline]
    fn put_activity(&mut self, out: &mut Vec<u8>, activity: &Activity) {
        let row = self.row(out, activity.thread, activity.place);
        let (category, name) = kineto_names(activity);
        let Activity {
            start,
            end,
            correlation,
            ..
        } = *activity;
        let phase = match activity.category() {
            Category::Mark => "i",
            // These need not nest, so they are asynchronous events.
            Category::ProcessRange | Category::Window => "b",
            _ => "X",
        };
        let id = self.process.unique(correlation);
        put!(out, self.head(phase, category, name, row, start));
        match phase {
            "i" => put!(out, r#","s":"t""#),
            "b" => put!(out, ",\"id\":", id),
            _ => put!(out, ",\"dur\":", Micros(activity.duration())),
        }
        self.put_arguments(out, activity);
        if phase == "b" {
            put!(
                out,
                self.head("e", category, name, row, end),
                ",\"id\":",
                id,
                "}"
            );
        }
        if let Some(flow) = flow(self.process, activity) {
            let begins = matches!(activity.detail, Detail::Call(_));
            put!(
                out,
                self.head(if begins { "s" } else { "f" }, "ac2g", "ac2g", row, start)
            );
            put!(
                out,
                ",\"id\":",
                flow,
                if begins { "}" } else { r#","bp":"e"}"# }
            );
        }
    }

    #[inline]
    fn put_arguments(&self, out: &mut Vec<u8>, activity: &Activity) {
        // Analysers join everything that has one `correlation`, and expect only one call in it.
        let id = match activity.detail {
            Detail::Call(_) | Detail::Kernel(..) | Detail::Copy(_) | Detail::Wait(_) => {
                "correlation"
            }
            _ => "External id",
        };
        put!(out, ",\"args\":{\"", id, "\":", activity.origin());
        if let Some(Place { agent, line }) = activity.place {
            put!(out, ",\"device\":", self.device(agent));
            // They also take whatever has a `stream` for work that keeps the GPU busy.
            if activity.is_gpu_work() {
                put!(out, ",\"stream\":", line.number());
            }
        }
        arguments(self.process, activity, |key, value| {
            put!(out, ",\"", key, "\":");
            match value {
                Argument::Number(number) => put!(out, number),
                Argument::Dimensions(size) => put!(out, array(size)),
                Argument::Text(text) => put!(out, Json(text)),
                Argument::Flag => put!(out, "true"),
            }
        });
        put!(out, "}}");
    }
}

/// An activity's category and name. Analysers know copies and fills by their names.
#[inline]
fn kineto_names<'a>(activity: &Activity<'a>) -> (&'static str, &'a str) {
    let category = match activity.category() {
        Category::Copy => return ("gpu_memcpy", copy_name(activity)),
        Category::Fill => return ("gpu_memset", "Memset (Device)"),
        Category::Kernel => "kernel",
        Category::Range | Category::ProcessRange | Category::Mark => "user_annotation",
        Category::Projection => "gpu_user_annotation",
        Category::Runtime => "cuda_runtime",
        Category::Driver => "cuda_driver",
        Category::Wait => "cuda_sync",
        other => other.name(),
    };
    (category, activity.name)
}

fn copy_name(activity: &Activity) -> &'static str {
    let Detail::Copy(copy) = activity.detail else {
        // A kernel of HIP's, which doesn't say what it copies.
        return "Memcpy Unknown";
    };
    match rocprofiler_memory_copy_operation_t::from_raw(copy.operation) {
        Some(ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE) => "Memcpy HtoD (Host -> Device)",
        Some(ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST) => "Memcpy DtoH (Device -> Host)",
        Some(ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE) => "Memcpy DtoD (Device -> Device)",
        Some(ROCPROFILER_MEMORY_COPY_HOST_TO_HOST) => "Memcpy HtoH (Host -> Host)",
        _ => "Memcpy Unknown",
    }
}
