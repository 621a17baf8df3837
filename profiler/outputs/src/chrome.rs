//! A Chrome trace with the categories, arguments and flows of PyTorch's Kineto, so that the tools
//! made for its traces read it.

use std::io;

use rocscope_model::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::levels::{Levels, Point};
use crate::support::files::Files;
use crate::support::text::{Json, Put, Real, Separator, With, array, object, put};
use crate::timeline::{Owner, Pids, Track, flow, loss_notice};

const FILE: &str = "trace.json";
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

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let mut file = files.text(FILE)?;
    let first = trace.identities().next();
    let (rank, size) = first.map_or((0, 1), |it| {
        (it.rank.unwrap_or(0), it.world_size.unwrap_or(1))
    });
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
        let mut levels = Levels::new(trace, files.scratch_folder());
        process.timeline(|event| {
            if let Event::Activity(it) | Event::Excluded(it) = event
                && it.kind() == Kind::Allocation
            {
                levels.add(it)?;
            }
            match event {
                Event::Activity(activity) => events.put_activity(&mut file.buffer, activity),
                Event::Sample(sample) => events.put_sample(&mut file.buffer, sample),
                Event::Excluded(_) => {}
            }
            file.end_record(CLOSING)
        })?;
        levels.drain(|point| {
            events.put_memory(&mut file.buffer, point);
            file.end_record(CLOSING)
        })?;
        if let Some(loss) = loss_notice(&process) {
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
            Some(place) => (self.gpu(out, place.device), place.number()),
        };
        if self.rows.insert(row) {
            let name = place.map_or_else(|| self.process.thread_label(thread), |it| it.label());
            self.put_name(out, "thread_name", row, &name);
        }
        row
    }

    fn device(&self, id: u64) -> Option<u64> {
        self.process
            .tables
            .device(id)
            .map(|device| device.type_index)
    }

    fn gpu(&mut self, out: &mut Vec<u8>, device: u64) -> u32 {
        if let Some(&pid) = self.gpus.get(&device) {
            return pid;
        }
        let pid = self.pids.claim(self.device(device).unwrap_or(0) as u32);
        self.gpus.insert(device, pid);
        let name = format!(
            "{}: {}",
            self.process.identity.label(),
            self.process.device_title(device)
        );
        self.put_name(out, "process_name", (pid, 0), &name);
        pid
    }

    #[inline]
    fn put_activity(&mut self, out: &mut Vec<u8>, activity: &Activity) {
        let row = self.row(out, activity.thread, self.process.place(activity));
        let (category, name) = kineto_names(activity);
        let Activity {
            start,
            end,
            correlation,
            ..
        } = *activity;
        let phase = match Track::of(self.process, activity).owner {
            _ if activity.kind() == Kind::Mark => "i",
            // These need not nest, so they are asynchronous events.
            Owner::Process => "b",
            Owner::Thread(_) | Owner::Gpu(_) => "X",
        };
        // Driver events have no id, and overlap.
        let id = if correlation == 0 {
            start
        } else {
            self.process.unique(correlation)
        };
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
        let is_joined = matches!(activity.detail, Detail::Call(_) | Detail::Wait(_))
            || activity.work().is_some();
        put!(
            out,
            ",\"args\":{\"",
            if is_joined {
                "correlation"
            } else {
                "External id"
            },
            "\":",
            activity.origin()
        );
        if let Some(place) = self.process.place(activity) {
            if let Some(device) = self.device(place.device) {
                put!(out, ",\"device\":", device);
            }
            // They also take whatever has a `stream` for work that keeps the GPU busy.
            if activity.work().is_some() {
                put!(out, ",\"stream\":", place.number());
            }
        }
        self.process.fields(activity, |field, value| {
            put!(out, ",\"", field.name(), "\":");
            match value {
                Value::Number(number) => put!(out, number),
                Value::Signed(number) => put!(out, number),
                Value::Address(address) => put!(out, format_args!("\"{address:#x}\"")),
                Value::Dimensions(size) => put!(out, array(size)),
                Value::Text(text) => put!(out, Json(text)),
                Value::True => put!(out, "true"),
            }
        });
        if let Detail::Kernel(_, dispatch) = activity.detail {
            for CounterValue { counter, value } in
                self.process.tables.counter_totals(dispatch.counters)
            {
                put!(
                    out,
                    ",",
                    Json(self.process.tables.counter_name(counter)),
                    ":",
                    Real(value)
                );
            }
        }
        if let Some(stack) = self.process.tables.stacks.get(&activity.stack) {
            put!(out, ",\"Call stack\":", Json(&stack.to_string()));
        }
        put!(out, "}}");
    }

    fn put_memory(&mut self, out: &mut Vec<u8>, point: Point) {
        if self
            .process
            .tables
            .device(point.device)
            .is_some_and(|it| it.is_gpu)
        {
            let row = (self.gpu(out, point.device), 0);
            put!(
                out,
                self.head("C", "memory", "Memory in use", row, point.time)
            );
            put!(out, ",\"args\":", object! { bytes: point.bytes }, "}");
        }
    }

    fn put_sample(&mut self, out: &mut Vec<u8>, sample: &Sample) {
        let values = match sample.reading {
            Reading::Counters(values) => values,
            Reading::ProgramCounter(_) => return,
        };
        let row = (self.gpu(out, sample.device), 0);
        for CounterValue { counter, value } in self.process.tables.counter_totals(values) {
            let name = self.process.tables.counter_name(counter);
            put!(out, self.head("C", "counter", name, row, sample.time));
            put!(out, ",\"args\":", object! { value: Real(value) }, "}");
        }
    }
}

/// An activity's category and name. Analysers know copies and fills by their names.
#[inline]
fn kineto_names<'a>(activity: &Activity<'a>) -> (&'static str, &'a str) {
    let kind = activity.kind();
    let name = if matches!(kind, Kind::Copy | Kind::CopyKernel) {
        match activity.transfer().and_then(|transfer| transfer.direction) {
            Some(Direction::HostToDevice) => "Memcpy HtoD (Host -> Device)",
            Some(Direction::DeviceToHost) => "Memcpy DtoH (Device -> Host)",
            Some(Direction::DeviceToDevice) => "Memcpy DtoD (Device -> Device)",
            Some(Direction::HostToHost) => "Memcpy HtoH (Host -> Host)",
            None => "Memcpy Unknown",
        }
    } else if matches!(kind, Kind::Fill | Kind::FillKernel) {
        "Memset (Device)"
    } else {
        activity.name
    };
    (kind.info().chrome, name)
}
