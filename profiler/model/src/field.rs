//! What there is to say about an activity beyond its name and times, for readers that list facts.

use crate::{Activity, Detail, DriverAction, Process, State, Transfer, Wait};

macro_rules! fields {
    ($($field:ident $name:literal,)*) => {
        /// A fact that an activity may have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $($field,)*
        }

        impl Field {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$field),*];

            /// Kineto's name for it, where that has one.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$field => $name,)*
                }
            }
        }
    };
}

fields! {
    Stream "hip stream",
    Bytes "bytes",
    Grid "grid",
    Block "block",
    Registers "registers per thread",
    SharedMemory "shared memory",
    PrivateMemory "scratch",
    Queue "queue",
    Dispatch "dispatch",
    Direction "direction",
    From "from",
    To "to",
    On "on",
    Address "address",
    Error "error",
    Count "count",
    Graph "graph id",
    GraphNode "graph node id",
    Dispatches "dispatches",
    Busy "busy ns",
    WaitsFor "waits for",
    WaitOnStream "wait_on_stream",
    WaitOnRecord "wait_on_cuda_event_record_corr_id",
    LaunchDelay "launch delay ns",
    Unfinished "unfinished",
    State "state",
    QueuedFor "queued ns",
    Communicator "communicator",
    External "External id",
    Collective "collective correlation",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Number(u64),
    Signed(i64),
    Address(u64),
    Dimensions([u32; 3]),
    Text(&'a str),
    True,
}

impl Process<'_> {
    /// Gives `visit` each field that is known of `activity`.
    #[inline]
    pub fn fields(&self, activity: &Activity, mut visit: impl FnMut(Field, Value)) {
        let mut known =
            |field, value: Option<Value>| value.into_iter().for_each(|it| visit(field, it));
        let number = |number: Option<u64>| number.map(Value::Number);
        let size = |size: Option<u32>| number(size.map(u64::from));
        let device = |id| self.device_label(id).map(Value::Text);
        let transfer = |it: &Transfer| {
            [
                (
                    Field::Direction,
                    it.direction.map(|it| Value::Text(it.name())),
                ),
                (Field::Bytes, number(it.bytes)),
                (Field::From, device(it.source)),
                (Field::To, device(it.destination)),
            ]
        };
        match activity.detail {
            Detail::Call(it) => {
                known(Field::Stream, number(it.stream));
                known(Field::Bytes, number(it.bytes));
                known(Field::Communicator, it.communicator.map(Value::Address));
                known(Field::External, number(it.external));
            }
            Detail::Kernel(work, it) => {
                let blocks = it.grid.zip(it.workgroup).map(|(grid, workgroup)| {
                    [0, 1, 2].map(|axis| grid[axis].div_ceil(workgroup[axis].max(1)))
                });
                known(Field::Grid, blocks.map(Value::Dimensions));
                known(Field::Block, it.workgroup.map(Value::Dimensions));
                known(Field::Registers, size(it.kernel.vector_registers));
                known(Field::SharedMemory, size(it.shared_memory));
                known(Field::PrivateMemory, size(it.private_memory));
                known(Field::Queue, number(work.place.queue));
                known(Field::Dispatch, number(Some(it.id)));
                for (field, value) in it.transfer.into_iter().flat_map(transfer) {
                    known(field, value);
                }
            }
            Detail::Copy(_, it) | Detail::Fill(_, it) => {
                for (field, value) in transfer(it) {
                    known(field, value);
                }
            }
            Detail::GraphLaunch(it) => {
                known(Field::Graph, number(Some(it.graph)));
                known(Field::Dispatches, number(Some(it.dispatches)));
                known(Field::Stream, number(it.stream));
                known(Field::On, device(it.device));
            }
            Detail::Allocation(it) => {
                known(Field::Bytes, number(it.bytes));
                known(Field::Address, it.address.map(Value::Address));
                known(Field::On, device(it.device));
            }
            Detail::DriverEvent(it) => {
                known(Field::Bytes, number(it.bytes));
                known(Field::Address, it.address.map(Value::Address));
                match it.action {
                    DriverAction::Migration { source, error, .. } => {
                        known(Field::From, device(source));
                        known(Field::To, device(it.device));
                        known(Field::Error, (error != 0).then_some(Value::Signed(error)));
                    }
                    DriverAction::PageFault | DriverAction::Eviction | DriverAction::Unmapping => {
                        known(Field::On, device(it.device));
                    }
                    DriverAction::Loss(count) => known(Field::Count, number(Some(count))),
                }
            }
            Detail::Projection(it) => known(Field::Busy, number(Some(it.busy))),
            Detail::Wait(&wait) => {
                known(Field::WaitsFor, Some(Value::Text(&wait.describe())));
                if let Wait::Event { waiter, record } = wait {
                    known(Field::Stream, number(waiter));
                    known(Field::WaitOnStream, number(record.and_then(|it| it.stream)));
                    known(Field::WaitOnRecord, number(record.map(|it| it.call)));
                }
            }
            Detail::Range(_) | Detail::Barrier(_) | Detail::Overhead | Detail::Window => {}
        }
        if let Some(work) = activity.work() {
            known(Field::Graph, number(work.graph.map(|it| it.graph)));
            known(Field::GraphNode, number(work.graph.map(|it| it.node)));
            known(Field::Collective, number(work.collective));
            match activity.state {
                State::Finished => known(Field::LaunchDelay, number(work.queued_for)),
                State::Queued => known(Field::QueuedFor, number(work.queued_for)),
                State::Running => {}
            }
        }
        if !activity.is_finished() {
            known(Field::Unfinished, Some(Value::True));
            known(Field::State, Some(Value::Text(activity.state.name())));
        }
    }
}
