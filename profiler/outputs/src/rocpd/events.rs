//! The rows of activities and samples. A fact that is not known is NULL.

use std::io;

use rocscope_demangle::demangle;
use rocscope_model::*;
use rusqlite::Result;

use super::Rows;
use super::database::{append, insert};
use crate::rocprofv3::numbering::{self, scratch_flags};
use crate::support::text::{Json, Put, array, members, object, pairs, put, to_string};

/// The category of counters that were sampled on a device.
const COUNTER_SAMPLE: &str = "COUNTER_COLLECTION";

impl Rows<'_, '_> {
    pub(super) fn add(&mut self, activity: &Activity) -> io::Result<()> {
        if activity.domain().is_none() {
            return Ok(());
        }
        self.add_rows(activity).map_err(io::Error::other)?;
        if let Detail::Call(&Call {
            arguments: Some(arguments),
            ..
        }) = activity.detail
        {
            self.add_arguments(arguments)?;
        }
        Ok(())
    }

    fn add_rows(&mut self, activity: &Activity) -> Result<()> {
        let (category, name) = self.names(activity)?;
        self.add_event(activity, category)?;
        let thread = self.thread(activity.thread)?;
        match activity.detail {
            Detail::Kernel(work, dispatch) => self.add_kernel(activity, thread, work, dispatch),
            Detail::Copy(work, transfer) | Detail::Fill(work, transfer) => {
                self.add_copy(activity, thread, name, work, transfer)
            }
            Detail::Allocation(allocation) => self.add_allocation(activity, thread, allocation),
            Detail::Range(RangeKind::Mark) => {
                self.add_moment(activity.thread, category, activity.start)
            }
            Detail::Range(_) | Detail::Call(_) => self.add_region(activity, thread, name),
            Detail::GraphLaunch(_) | Detail::DriverEvent(_) => {
                self.add_fields(activity)?;
                self.add_region(activity, thread, name)
            }
            // These have no domain, and so no rows.
            Detail::Barrier(_)
            | Detail::Overhead
            | Detail::Window
            | Detail::Projection(_)
            | Detail::Wait(_) => Ok(()),
        }
    }

    /// The strings of its kind and, unless that is the activity's own name, of its operation.
    fn names(&mut self, activity: &Activity) -> Result<(u64, Option<u64>)> {
        let (kind, operation) = numbering::classify(activity);
        if let Some(&names) = self.names.get(&(kind as u32, operation)) {
            return Ok(names);
        }
        let category = self.database.string(numbering::kind_name(activity))?;
        // Only regions and copies have a column for it.
        let is_named = !matches!(
            activity.detail,
            Detail::Range(RangeKind::Mark) | Detail::Kernel(..) | Detail::Allocation(_)
        );
        let name = (is_named && operation.is_some())
            .then(|| self.database.string(numbering::operation_name(activity)))
            .transpose()?;
        self.names
            .insert((kind as u32, operation), (category, name));
        Ok((category, name))
    }

    fn add_event(&mut self, activity: &Activity, category: u64) -> Result<()> {
        self.extdata.clear();
        let message = matches!(activity.detail, Detail::Range(_)).then_some(activity.name);
        let state = (!activity.is_finished()).then(|| Json(activity.state.name()));
        // AMD's reader wants a message in every object that is not empty.
        match message.or(state.map(|_| "")) {
            Some(message) => put!(
                &mut self.extdata,
                object! { message: Json(message), unfinished: state.map(|_| "true"), state: state }
            ),
            None => put!(&mut self.extdata, "{}"),
        }
        macro_rules! append_event {
            ($($column:ident: $value:expr),*) => {
                append!(self.database, event {
                    category_id: category,
                    stack_id: activity.correlation,
                    parent_stack_id: activity.work().map_or(activity.parent(), |_| activity.correlation),
                    correlation_id: 0u64,
                    extdata: str::from_utf8(&self.extdata).expect("only text was appended"),
                    $($column: $value),*
                })
            };
        }
        self.event = match self.process.tables.stacks.get(&activity.stack) {
            None => append_event!()?,
            Some(stack) => {
                let [frames, line] = self
                    .stacks
                    .entry(activity.stack)
                    .or_insert_with(|| describe_stack(stack));
                append_event!(call_stack: frames.as_str(), line_info: line.as_str())?
            }
        };
        Ok(())
    }

    fn add_region(&mut self, activity: &Activity, thread: u64, name: Option<u64>) -> Result<()> {
        let name = name.map_or_else(|| self.database.string(activity.name), Ok)?;
        append!(
            self.database,
            region {
                nid: self.node,
                pid: self.pid,
                tid: thread,
                start: activity.start,
                end: activity.end,
                name_id: name,
                event_id: self.event,
            }
        )
        .map(drop)
    }

    fn add_arguments(&mut self, arguments: &dyn Arguments) -> io::Result<()> {
        let mut positions = 0u64..;
        arguments.each(&mut |Argument {
                                 name,
                                 type_name,
                                 mangled_type,
                                 value,
                             }| {
            let key =
                mangled_type.map_or_else(|| type_name.to_string().into(), std::borrow::Cow::from);
            let c_type = match self.types.get(&*key) {
                Some(known) => known,
                None => self.types.entry(key.into_owned()).or_insert(
                    mangled_type
                        .and_then(demangle)
                        .unwrap_or_else(|| type_name.to_string()),
                ),
            };
            let appended = append!(self.database, arg {
                event_id: self.event,
                position: positions.next(),
                type: c_type.as_str(),
                name: name,
                value: value,
            });
            appended.map(drop).map_err(io::Error::other)
        })
    }

    /// What the schema has no columns for becomes arguments.
    fn add_fields(&mut self, activity: &Activity) -> Result<()> {
        let mut fields = Vec::new();
        self.process.fields(activity, |field, value| {
            let (c_type, value) = match value {
                Value::Number(number) => ("unsigned long", number.to_string()),
                Value::Signed(number) => ("long", number.to_string()),
                Value::Address(address) => ("void*", format!("{address:#x}")),
                Value::Dimensions(size) => ("dim3", format!("{size:?}")),
                Value::Text(text) => ("char const*", text.to_owned()),
                Value::True => ("bool", "true".to_owned()),
            };
            fields.push((field.name(), c_type, value));
        });
        (0u64..)
            .zip(fields)
            .try_for_each(|(position, (name, c_type, value))| {
                append!(self.database, arg {
                    event_id: self.event,
                    position: position,
                    type: c_type,
                    name: name,
                    value: value.as_str(),
                })
                .map(drop)
            })
    }

    /// Puts the latest event on the track of `thread` that has the string `name`.
    fn add_moment(&mut self, thread: u32, name: u64, time: u64) -> Result<()> {
        let next = self.process.unique(self.tracks.len() as u64 + 1);
        let track = *self.tracks.entry((thread, name)).or_insert(next);
        if track == next {
            let thread = self.thread(thread)?;
            insert!(
                self.database,
                track {
                    id: track,
                    nid: self.node,
                    pid: self.pid,
                    tid: thread,
                    name_id: name
                }
            )?;
        }
        append!(
            self.database,
            sample {
                track_id: track,
                timestamp: time,
                event_id: self.event
            }
        )
        .map(drop)
    }

    pub(super) fn add_sample(&mut self, sample: &Sample) -> Result<()> {
        let values = match sample.reading {
            Reading::Counters(values) => values,
            // Schema 3 has no table for these.
            Reading::ProgramCounter(_) => return Ok(()),
        };
        let category = self.database.string(COUNTER_SAMPLE)?;
        self.event = append!(
            self.database,
            event {
                category_id: category
            }
        )?;
        let device = self
            .database
            .string(self.process.device_label(sample.device).unwrap_or(""))?;
        self.add_moment(self.process.identity.pid, device, sample.time)?;
        self.add_counters(values)
    }

    fn add_counters(&mut self, values: &[CounterValue]) -> Result<()> {
        values.iter().try_for_each(|it| {
            append!(
                self.database,
                pmc_event {
                    event_id: self.event,
                    pmc_id: self.process.unique(it.counter),
                    value: it.value
                }
            )
            .map(drop)
        })
    }

    fn add_kernel(
        &mut self,
        activity: &Activity,
        thread: u64,
        work: &Work,
        it: &Dispatch,
    ) -> Result<()> {
        if !self.process.tables.kernels.contains_key(&it.kernel.id) {
            self.describe_kernel(it.kernel)?;
        }
        self.add_counters(it.counters)?;
        let region = self
            .database
            .string(self.process.new_name(it).unwrap_or(""))?;
        let (queue, stream) = (
            self.queue(work.place.queue.unwrap_or(0))?,
            self.stream(work.place.stream.unwrap_or(0))?,
        );
        self.describe_work(work, it.transfer);
        append!(
            self.database,
            kernel_dispatch {
                nid: self.node,
                pid: self.pid,
                tid: thread,
                agent_id: self.agent(work.place.device).unwrap_or(u64::MAX),
                kernel_id: self.process.unique(it.kernel.id),
                dispatch_id: it.id,
                queue_id: queue,
                stream_id: stream,
                start: activity.start,
                end: activity.end,
                private_segment_size: it.private_memory,
                group_segment_size: it.shared_memory,
                workgroup_size_x: it.workgroup.map(|size| size[0]),
                workgroup_size_y: it.workgroup.map(|size| size[1]),
                workgroup_size_z: it.workgroup.map(|size| size[2]),
                grid_size_x: it.grid.map(|size| size[0]),
                grid_size_y: it.grid.map(|size| size[1]),
                grid_size_z: it.grid.map(|size| size[2]),
                region_name_id: region,
                event_id: self.event,
                extdata: str::from_utf8(&self.extdata).expect("only text was appended"),
            }
        )
        .map(drop)
    }

    /// Sets `extdata` to what the schema has no columns for.
    fn describe_work(&mut self, work: &Work, transfer: Option<&Transfer>) {
        self.extdata.clear();
        let out = &mut self.extdata;
        members!(
            out,
            graph_exec_id: work.graph.map(|it| it.graph),
            graph_node_id: work.graph.map(|it| it.node),
            collective_correlation_id: work.collective,
            bytes: transfer.and_then(|it| it.bytes),
            direction: transfer.and_then(|it| it.direction).map(|it| Json(it.name())),
        );
        // The first member has no comma before it.
        match out.first_mut() {
            Some(comma) => *comma = b'{',
            None => out.push(b'{'),
        }
        out.push(b'}');
    }

    fn add_copy(
        &mut self,
        activity: &Activity,
        thread: u64,
        name: Option<u64>,
        work: &Work,
        it: &Transfer,
    ) -> Result<()> {
        let name = name.map_or_else(|| self.database.string(activity.name), Ok)?;
        let stream = work
            .place
            .stream
            .map(|stream| self.stream(stream))
            .transpose()?;
        self.describe_work(work, None);
        append!(
            self.database,
            memory_copy {
                nid: self.node,
                pid: self.pid,
                tid: thread,
                start: activity.start,
                end: activity.end,
                name_id: name,
                dst_agent_id: self.agent(it.destination),
                dst_address: it.destination_address,
                src_agent_id: self.agent(it.source),
                src_address: it.source_address,
                size: it.bytes,
                stream_id: stream,
                event_id: self.event,
                extdata: str::from_utf8(&self.extdata).expect("only text was appended"),
            }
        )
        .map(drop)
    }

    fn add_allocation(&mut self, activity: &Activity, thread: u64, it: &Allocation) -> Result<()> {
        let action = match it.action {
            MemoryAction::Allocate => "ALLOC",
            MemoryAction::Free => "FREE",
            MemoryAction::Reclaim => "RECLAIM",
        };
        let (level, queue) = match it.space {
            MemorySpace::Ordinary => ("REAL", 0),
            MemorySpace::Virtual => ("VIRTUAL", 0),
            MemorySpace::Scratch { queue, .. } => ("SCRATCH", queue),
        };
        let extdata = to_string(pairs(
            scratch_flags(it.space)
                .map(|it| it.to_string())
                .iter()
                .map(|it| ("flags", Json(it))),
        ));
        let (queue, stream) = (self.queue(queue)?, self.stream(it.stream.unwrap_or(0))?);
        append!(self.database, memory_allocate {
            nid: self.node,
            pid: self.pid,
            tid: thread,
            agent_id: self.agent(it.device),
            type: action,
            level: level,
            start: activity.start,
            end: activity.end,
            address: it.address,
            size: it.bytes,
            queue_id: queue,
            stream_id: stream,
            event_id: self.event,
            extdata: extdata.as_str(),
        })
        .map(drop)
    }
}

/// Its `call_stack` and `line_info`.
fn describe_stack(stack: &Stack) -> [String; 2] {
    fn frame(it: &Frame) -> impl Put {
        let text = |text: &Option<String>| text.as_deref().map(|text| to_string(Json(text)));
        let known = [
            ("function", text(&it.function)),
            ("file", text(&it.file)),
            ("line", it.line.map(|it| it.to_string())),
            ("module", text(&it.module)),
            ("offset", it.offset.map(|it| it.to_string())),
        ];
        crate::support::text::With(move |out: &mut Vec<u8>| {
            put!(
                out,
                pairs(
                    known
                        .iter()
                        .filter_map(|(key, value)| Some((key, value.as_deref()?)))
                )
            )
        })
    }
    let frames = object! { frames: array(stack.frames.iter().map(frame)), cut: stack.is_cut.then_some("true") };
    [
        to_string(frames),
        to_string(frame(stack.location().unwrap_or(&Frame::default()))),
    ]
}
