//! The arguments of slices: rocprofv3's, and then the model's fields.

use rocscope_model::{
    Activity, Argument, CounterValue, Detail, Dispatch, Field, Layer, Process, Value, Work,
};

use super::proto::{Message, annotation, event};
use crate::rocprofv3::numbering::{self, queue_number, volume};
use crate::support::text::{With, put};

macro_rules! keys {
    ($($key:ident $name:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Key {
            $($key,)*
        }

        const KEYS: &[&str] = &[$($name),*];
    };
}

keys! {
    Begin "begin_ns",
    End "end_ns",
    Delta "delta_ns",
    Thread "tid",
    Kind "kind",
    Operation "operation",
    Correlation "corr_id",
    Ancestor "ancestor_id",
    Stream "stream_ID",
    Source "src_agent",
    Destination "dst_agent",
    CopyBytes "copy_bytes",
    Agent "agent",
    AgentType "agent_type",
    Queue "queue",
    Kernel "kernel_id",
    Scratch "Scratch_Size",
    Lds "LDS_Block_Size",
    Vgprs "VGPR_Count",
    AccumVgprs "Accum_VGPR_Count",
    Sgprs "SGPR_Count",
    Workgroup "workgroup_size",
    Grid "grid_size",
    Stack "stack",
}

impl Key {
    fn iid(self) -> u64 {
        self as u64 + 1
    }
}

/// `None` for a field that one of rocprofv3's arguments gives.
#[inline]
fn field_iid(field: Field) -> Option<u64> {
    let is_given = matches!(
        field,
        Field::Registers | Field::SharedMemory | Field::PrivateMemory | Field::Queue
    );
    (!is_given).then_some((KEYS.len() + field as usize) as u64 + 1)
}

/// The names to intern, with their ids.
pub fn names() -> impl Iterator<Item = (u64, &'static str)> {
    let fields = Field::ALL
        .into_iter()
        .filter_map(|field| Some((field_iid(field)?, field.name())));
    (1..).zip(KEYS.iter().copied()).chain(fields)
}

#[inline(always)]
fn put(event: &mut Message, name: u64, value: Value) {
    if let Value::Number(number) = value {
        return event.pair(
            event::DEBUG_ANNOTATIONS,
            (annotation::NAME_IID, name),
            (annotation::UINT, number),
        );
    }
    event.message(event::DEBUG_ANNOTATIONS, |it| {
        it.number(annotation::NAME_IID, name);
        match value {
            Value::Number(number) => it.number(annotation::UINT, number),
            Value::Signed(number) => it.number(annotation::INT, number as u64),
            Value::Address(address) => it.text(annotation::STRING, format_args!("{address:#x}")),
            Value::Dimensions([x, y, z]) => it.text(
                annotation::STRING,
                With(|out: &mut _| put!(out, "[", x, ", ", y, ", ", z, "]")),
            ),
            Value::Text(text) => it.text(annotation::STRING, text),
            Value::True => it.number(annotation::BOOL, 1),
        };
    });
}

#[inline(always)]
fn put_number(event: &mut Message, key: Key, number: Option<u64>) {
    if let Some(number) = number {
        put(event, key.iid(), Value::Number(number));
    }
}

pub struct Annotator<'p> {
    process: &'p Process<'p>,
    /// Each device's id, its label such as `Agent-1`, and its type.
    agents: Vec<(u64, String, &'static str)>,
}

impl<'p> Annotator<'p> {
    pub fn new(process: &'p Process<'p>) -> Self {
        let agents = process.tables.devices.iter().map(|device| {
            let (noun, number) = device.numbered(process.view.device_numbering);
            (device.id, format!("{noun}-{number}"), device.type_name())
        });
        Self {
            process,
            agents: agents.collect(),
        }
    }

    /// `stack` is the id of an interned string.
    #[inline(always)]
    pub fn annotate(&self, event: &mut Message, activity: &Activity, stack: Option<u64>) {
        put_number(event, Key::Correlation, Some(activity.correlation));
        if activity.domain().is_some() {
            self.put_rocprofv3s(event, activity);
        }
        self.process.fields(activity, |field, value| {
            if let Some(name) = field_iid(field) {
                put(event, name, value);
            }
        });
        if let Some(stack) = stack {
            event.message(event::DEBUG_ANNOTATIONS, |it| {
                it.number(annotation::NAME_IID, Key::Stack.iid())
                    .number(annotation::STRING_IID, stack);
            });
        }
    }

    #[inline(always)]
    fn put_rocprofv3s(&self, event: &mut Message, activity: &Activity) {
        let (kind, operation) = numbering::operation(activity);
        put_number(event, Key::Begin, Some(activity.start));
        put_number(event, Key::End, Some(activity.end));
        put_number(event, Key::Delta, Some(activity.duration()));
        put_number(event, Key::Thread, Some(activity.thread.into()));
        put_number(event, Key::Kind, Some(kind as u64));
        put_number(event, Key::Operation, operation.map(u64::from));
        match activity.detail {
            Detail::Range(_) => put_number(event, Key::Ancestor, Some(activity.parent())),
            Detail::Call(call) => {
                put_number(event, Key::Ancestor, Some(call.parent));
                // rocprofv3 gives the null stream to a call that has none.
                put_number(
                    event,
                    Key::Stream,
                    (call.layer == Layer::Runtime).then(|| call.stream.unwrap_or(0)),
                );
                if let Some(arguments) = call.arguments.filter(|_| call.layer == Layer::VideoDecode)
                {
                    let written = arguments.each(&mut |Argument { name, value, .. }| {
                        event.message(event::DEBUG_ANNOTATIONS, |it| {
                            it.text(annotation::NAME, name)
                                .text(annotation::STRING, value);
                        });
                        Ok(())
                    });
                    written.expect("a buffer takes everything");
                }
            }
            Detail::Kernel(work, dispatch) => self.put_dispatch(event, work, dispatch),
            Detail::Copy(work, transfer) | Detail::Fill(work, transfer) => {
                self.put_agent(event, Key::Source, transfer.source);
                self.put_agent(event, Key::Destination, transfer.destination);
                put_number(event, Key::CopyBytes, transfer.bytes);
                put_number(event, Key::Stream, work.place.stream);
            }
            // rocprofv3 has no slices for these. With an `agent`, its readers would take them for kernels.
            Detail::GraphLaunch(_)
            | Detail::Allocation(_)
            | Detail::Barrier(_)
            | Detail::DriverEvent(_)
            | Detail::Overhead
            | Detail::Window
            | Detail::Projection(_)
            | Detail::Wait(_) => {}
        }
    }

    /// Returns the device's type.
    fn put_agent(&self, event: &mut Message, key: Key, device: u64) -> Option<&'static str> {
        let (_, label, type_name) = self.agents.iter().find(|agent| agent.0 == device)?;
        put(event, key.iid(), Value::Text(label));
        Some(type_name)
    }

    fn put_dispatch(&self, event: &mut Message, work: &Work, it: &Dispatch) {
        if let Some(type_name) = self.put_agent(event, Key::Agent, work.place.device) {
            put(event, Key::AgentType.iid(), Value::Text(type_name));
        }
        let wide = |number: Option<u32>| number.map(u64::from);
        for (key, number) in [
            (Key::Queue, work.place.queue.map(queue_number)),
            (Key::Kernel, Some(it.kernel.id)),
            (Key::Scratch, wide(it.private_memory)),
            (Key::Lds, wide(it.shared_memory)),
            (Key::Vgprs, wide(it.kernel.vector_registers)),
            (Key::AccumVgprs, wide(it.kernel.accumulation_registers)),
            (Key::Sgprs, wide(it.kernel.scalar_registers)),
            (Key::Workgroup, it.workgroup.map(volume)),
            (Key::Grid, it.grid.map(volume)),
            (Key::Stream, work.place.stream),
        ] {
            put_number(event, key, number);
        }
        for CounterValue { counter, value } in self.process.tables.counter_totals(it.counters) {
            event.message(event::DEBUG_ANNOTATIONS, |it| {
                it.text(annotation::NAME, self.process.tables.counter_name(counter))
                    .double(annotation::DOUBLE, value);
            });
        }
    }
}
