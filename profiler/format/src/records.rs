//! Every record type. Tags and field order are the format: add at the end, and change nothing.
//! Tags 25, 126 and 127, and those from 128 on, are taken by steps, which are shorter spellings of events.
//!
//! Times are `CLOCK_BOOTTIME` nanoseconds of the recording host. `kind` and `operation` are the SDK's
//! buffer tracing numbers, named by [`KindNames`]. Agents are SDK handles, described by [`Agent`].
//! Texts are bytes as the program gave them, not necessarily UTF-8. An id of 0 means none.

use crate::wire::{self, Body, Encode, Field, integer_field};

macro_rules! records {
    ($($(#[$doc:meta])* $tag:literal => $name:ident $(<$life:lifetime>)? {
        $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
    })*) => {
        /// One record of any type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Record<'a> {
            $($name($name $(<$life>)?),)*
        }

        impl<'a> Record<'a> {
            /// [`Decoder::read`](crate::decoder::Decoder::read), for a record that stands by itself.
            #[inline(always)]
            pub(crate) fn read(&mut self, tag: u8, mut body: Body<'a>) -> Option<bool> {
                match tag {
                    0 => return None,
                    $($tag => *self = Self::$name($name { $($field: body.field()?,)* }),)*
                    _ => return Some(false),
                }
                body.finish().map(|()| true)
            }
        }

        impl Encode for Record<'_> {
            fn max_len(&self) -> usize {
                match self {
                    $(Self::$name(record) => record.max_len(),)*
                }
            }

            fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
                match self {
                    $(Self::$name(record) => record.encode_untagged(out),)*
                }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $name $(<$life>)? {
                $($(#[$field_doc])* pub $field: $type,)*
            }

            impl $(<$life>)? $name $(<$life>)? {
                pub(crate) const TAG: u8 = $tag;

                #[inline(always)]
                fn max_body(&self) -> usize {
                    0 $(+ Field::max_len(self.$field))*
                }
            }

            impl $(<$life>)? Encode for $name $(<$life>)? {
                #[inline(always)]
                fn max_len(&self) -> usize {
                    wire::max_record_len(self.max_body())
                }

                #[inline(always)]
                fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
                    let len = wire::put_record(out, self.max_body(), #[inline(always)] |out, at| {
                        $(let at = self.$field.put(out, at);)*
                        at
                    });
                    (Self::TAG, len)
                }
            }
        )*
    };
}

/// Enumerations in records. A value from a later version reads as the first variant.
macro_rules! enumerations {
    ($($(#[$doc:meta])* $name:ident {
        $(#[$first_doc:meta])* $first:ident = 0,
        $($(#[$variant_doc:meta])* $variant:ident = $value:literal,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            $(#[$first_doc])*
            #[default]
            $first = 0,
            $($(#[$variant_doc])* $variant = $value,)*
        }

        integer_field!($name, |value| value as u64, |value| Some(match value {
            $($value => Self::$variant,)*
            _ => Self::$first,
        }));
    )*};
}

enumerations! {
    RangeKind {
        /// `roctxRangePush` and `roctxRangePop`.
        Thread = 0,
        /// `roctxRangeStart` and `roctxRangeStop`, which need not nest.
        Process = 1,
        /// `roctxMark`, whose duration is 0.
        Mark = 2,
    }

    /// What a call does, and so which of its `stream`, `event` and `bytes` mean something.
    Role {
        Other = 0,
        /// Launches kernels or a graph on `stream`.
        Launch = 1,
        /// Copies `bytes` on `stream`.
        Copy = 2,
        /// Fills `bytes` on `stream`.
        Fill = 3,
        /// Waits for the whole device.
        WaitDevice = 4,
        /// Waits for `stream`.
        WaitStream = 5,
        /// Waits for `event`.
        WaitEvent = 6,
        /// Makes `stream` wait for `event`.
        StreamWaitsForEvent = 7,
        /// Puts `event` after the work now on `stream`.
        RecordEvent = 8,
    }

    OverheadKind {
        Other = 0,
        /// Creating the recording and describing the process.
        Start = 1,
        /// Writing a full chunk out.
        Flush = 2,
        /// Saving a code object's image.
        SaveCodeObject = 3,
        /// CUPTI's own work.
        Cupti = 4,
        /// CUDA's driver compiled or loaded code.
        LoadCode = 5,
        /// CUDA's driver waited for room in a GPU's queue.
        QueueFull = 6,
    }

    /// Whether a dispatch's thread trace may lack its end.
    TraceEnd {
        Whole = 0,
        BufferFull = 1,
        MemoryError = 2,
    }

    /// Why a capture window ended.
    WindowEnd {
        /// Its trigger ended it.
        Complete = 0,
        SizeLimit = 1,
        /// It was stopped, or the program ended, before its trigger would have ended it.
        Aborted = 2,
    }
}

records! {
    /// Metadata: the process image that made this file.
    1 => Process<'a> {
        pid: u32,
        parent_pid: u32,
        group_id: u32,
        session_id: u32,
        /// When the process was forked, to 10 ms. In an attachment, or after an earlier recording of
        /// the same process, when this one began.
        start: u64,
        hostname: &'a [u8],
        machine_id: &'a [u8],
        /// See [`Process::rank`].
        rank: u32,
        /// The number of ranks; 0 if there are none, or the launcher does not say.
        world_size: u32,
        /// `SLURM_JOB_ID`.
        job: &'a [u8],
        working_directory: &'a [u8],
        /// The arguments, each followed by a zero byte.
        command: &'a [u8],
        /// `NAME=value` entries, each followed by a zero byte. Empty unless the user asked for it.
        environment: &'a [u8],
        system_name: &'a [u8],
        system_release: &'a [u8],
        system_version: &'a [u8],
        hardware_name: &'a [u8],
        /// A launcher gave it a rank, which matters where that is 0 and the number of ranks unknown.
        has_rank: bool,
        /// The same in all recordings of one run of `rocscope`.
        run: u64,
    }

    /// Metadata: both clocks at one moment, by which recordings of different hosts are aligned.
    2 => ClockPair {
        boottime: u64,
        realtime: u64,
    }

    /// Metadata: a thread's name. A later record replaces an earlier one.
    3 => Thread<'a> {
        thread: u32,
        name: &'a [u8],
    }

    /// Metadata: the SDK's names for one buffer tracing kind and its operations.
    4 => KindNames<'a> {
        kind: u32,
        kind_name: &'a [u8],
        /// The names of operations 0, 1 and so on, each followed by a zero byte.
        operations: &'a [u8],
    }

    /// Metadata: a CPU or a GPU.
    5 => Agent<'a> {
        id: u64,
        /// The bytes of its `rocprofiler_agent_v0_t`, whose pointers mean nothing.
        properties: &'a [u8],
        name: &'a [u8],
        vendor_name: &'a [u8],
        product_name: &'a [u8],
        model_name: &'a [u8],
        /// The bytes of its arrays `mem_banks`, `caches` and `io_links`.
        memory_banks: &'a [u8],
        caches: &'a [u8],
        links: &'a [u8],
    }

    /// Metadata: a code object was loaded.
    6 => CodeObject<'a> {
        id: u64,
        agent: u64,
        uri: &'a [u8],
        load_base: u64,
        load_size: u64,
        load_delta: i64,
        storage_type: u32,
        memory_base: u64,
        memory_size: u64,
    }

    /// Metadata: one piece of a code object's ELF image. Pieces come in order.
    7 => CodeObjectImage<'a> {
        code_object: u64,
        offset: u64,
        bytes: &'a [u8],
    }

    /// Metadata: a kernel of a loaded code object.
    8 => KernelSymbol<'a> {
        id: u64,
        code_object: u64,
        /// Mangled, and ending in `.kd`.
        name: &'a [u8],
        kernel_object: u64,
        kernarg_segment_size: u32,
        kernarg_segment_alignment: u32,
        group_segment_size: u32,
        private_segment_size: u32,
        sgpr_count: u32,
        arch_vgpr_count: u32,
        accum_vgpr_count: u32,
        entry_offset: i64,
        address: u64,
    }

    /// Metadata: what the program passed to `__hipRegisterFunction` for a kernel.
    9 => HostFunction<'a> {
        id: u64,
        kernel: u64,
        code_object: u64,
        /// The address by which the program launches the kernel.
        address: u64,
        modules: u64,
        /// The kernel's mangled name.
        name: &'a [u8],
        thread_limit: u32,
        thread_ids: [u32; 3],
        block_ids: [u32; 3],
        block_dims: [u32; 3],
        grid_dims: [u32; 3],
        workgroup_size: u64,
    }

    /// Metadata: a hardware counter that is collected on a GPU. GPUs that are alike share its id.
    10 => Counter<'a> {
        id: u64,
        agent: u64,
        name: &'a [u8],
        description: &'a [u8],
        /// At most one of these two is not empty.
        block: &'a [u8],
        expression: &'a [u8],
        is_constant: bool,
        /// `NAME=size` for each, between spaces. The first varies fastest among the values.
        dimensions: &'a [u8],
    }

    /// Metadata: the program counters of this GPU are sampled. `method` and `unit` are the SDK's numbers.
    11 => Sampling {
        agent: u64,
        method: u32,
        unit: u32,
        interval: u64,
    }

    /// Metadata: what is at an address of a code object's file that was sampled.
    12 => Instruction<'a> {
        code_object: u64,
        offset: u64,
        /// Empty if there was no disassembler.
        text: &'a [u8],
        /// Empty if the code has no line there.
        file: &'a [u8],
        line: u32,
    }

    /// Event: where one wave was.
    13 => PcSample {
        agent: u64,
        /// Outside any code object it is 0, and `offset` is the address.
        code_object: u64,
        offset: u64,
        dispatch: u64,
        call: u64,
        /// A bit for each of 64 lanes that was not active.
        idle_lanes: u64,
        workgroup: [u32; 3],
        wave: u32,
        /// The bits of a `rocprofiler_pc_sampling_hw_id_v0_t`.
        hardware: u64,
        time: u64,
        /// The rest is known only then.
        is_stochastic: bool,
        issued: bool,
        instruction_type: u32,
        /// The bits of a `rocprofiler_pc_sampling_snapshot_v0_t`.
        snapshot: u32,
        waves: u32,
    }

    /// Metadata: what one shader engine traced of a dispatch. Its pieces follow among the events.
    15 => ThreadStream<'a> {
        dispatch: u64,
        agent: u64,
        engine: u32,
        bytes: u64,
        /// The same for all of a dispatch's streams, as are the fields below.
        end: TraceEnd,
        compute_unit: u32,
        /// The names of the counters that are sampled into it, each followed by a zero byte.
        counters: &'a [u8],
    }

    /// Event: a range or a mark.
    16 => Range<'a> {
        kind: RangeKind,
        /// The thread that began it.
        thread: u32,
        /// Its correlation id.
        id: u64,
        /// The innermost thread range that was open on its thread when it began.
        parent: u64,
        text: &'a [u8],
        start: u64,
        duration: u64,
    }

    /// Event: a call of HIP, HSA, RCCL, rocDecode or rocJPEG, one of roctx's that is no range or mark,
    /// or an event of OpenMP.
    17 => Call<'a> {
        kind: u32,
        operation: u32,
        thread: u32,
        /// Its correlation id.
        id: u64,
        /// The correlation id of the traced call that it ran inside.
        ancestor: u64,
        /// The innermost thread range that it ran inside.
        range: u64,
        role: Role,
        stream: u64,
        /// The `hipEvent_t`.
        event: u64,
        bytes: u64,
        start: u64,
        duration: u64,
        /// For HIP, RCCL and rocDecode: the function's member of the SDK's union of arguments.
        arguments: &'a [u8],
        /// What its `const char*` arguments pointed to, each ended by a zero byte.
        strings: &'a [u8],
        /// The first bytes of its result, at least one. Empty while it is open, or if it is not known.
        result: &'a [u8],
        /// The external id that the program had pushed, through CUPTI.
        external: u64,
    }

    /// Event: a kernel. While it is open, `start` and `duration` are 0.
    18 => Dispatch<'a> {
        id: u64,
        kernel: u64,
        /// The thread that launched it.
        thread: u32,
        /// The correlation id of the call that launched it.
        call: u64,
        /// The innermost thread range around that call.
        range: u64,
        agent: u64,
        queue: u64,
        stream: u64,
        /// In work-items.
        grid: [u32; 3],
        workgroup: [u32; 3],
        private_segment_size: u32,
        group_segment_size: u32,
        /// The text of `range` or of a later mark, if the user asked to name kernels after them.
        label: &'a [u8],
        /// When it was put on the queue.
        enqueued: u64,
        start: u64,
        duration: u64,
        /// The HIP call that asked for it, which differs from `call` if HSA calls are traced too.
        launch: u64,
        /// The executable graph whose launch it is part of, and its place in that launch, from 0.
        graph: u64,
        graph_node: u64,
        /// For a kernel by which HIP copies or fills: how much it writes, or 0 if that is not known.
        bytes: u64,
        /// For one that copies: the `operation` that a [`MemoryCopy`] would have, or 0.
        direction: u32,
        source_agent: u64,
        destination_agent: u64,
        /// The RCCL call whose work it does: the first on its stream, if a group had several.
        collective: u64,
        /// The values of hardware counters: see [`Dispatch::counter_values`].
        counters: &'a [u8],
    }

    /// Event: a copy by a DMA engine. While it is open, `start` and `duration` are 0.
    19 => MemoryCopy {
        operation: u32,
        thread: u32,
        call: u64,
        range: u64,
        stream: u64,
        source_agent: u64,
        destination_agent: u64,
        source_address: u64,
        destination_address: u64,
        bytes: u64,
        enqueued: u64,
        start: u64,
        duration: u64,
        /// The HIP call that asked for it, which differs from `call` if HSA calls are traced too.
        launch: u64,
        /// The executable graph whose launch it is part of, and its place in that launch, from 0.
        graph: u64,
        graph_node: u64,
    }

    /// Event: memory was allocated or freed. A free's `agent` and `bytes` are 0 if they are not known.
    20 => Allocation {
        operation: u32,
        thread: u32,
        call: u64,
        stream: u64,
        agent: u64,
        address: u64,
        bytes: u64,
        start: u64,
        duration: u64,
    }

    /// Event: a queue's scratch memory was allocated, freed or reclaimed.
    21 => Scratch {
        operation: u32,
        thread: u32,
        call: u64,
        agent: u64,
        queue: u64,
        flags: u32,
        bytes: u64,
        start: u64,
        duration: u64,
    }

    /// Event: a barrier packet held its queue. `stream` and `enqueued` are 0 where they are not known.
    22 => Barrier {
        thread: u32,
        call: u64,
        agent: u64,
        queue: u64,
        stream: u64,
        enqueued: u64,
        start: u64,
        duration: u64,
    }

    /// Event: time that the recorder took from a thread of the program.
    23 => Overhead {
        kind: OverheadKind,
        thread: u32,
        start: u64,
        duration: u64,
    }

    /// Event: a capture window, counted from 1. A recording of a whole run has none.
    24 => Window {
        number: u32,
        end: WindowEnd,
        start: u64,
        duration: u64,
    }

    /// Event: the launch of an executable graph. Its times are the call's.
    26 => GraphLaunch {
        thread: u32,
        call: u64,
        range: u64,
        stream: u64,
        graph: u64,
        /// Where its kernels ran, and how many it had.
        agent: u64,
        dispatches: u64,
        start: u64,
        duration: u64,
    }

    /// Event: the kernel driver moved or unmapped pages, served a fault, evicted queues or dropped events.
    27 => DriverEvent {
        kind: u32,
        operation: u32,
        /// For a migration, the destination.
        agent: u64,
        source_agent: u64,
        prefetch_agent: u64,
        preferred_agent: u64,
        address: u64,
        bytes: u64,
        /// A migration's result: 0, or the driver's error code.
        error: i64,
        /// How many events were dropped.
        count: u64,
        start: u64,
        duration: u64,
    }

    /// Event: a code object was loaded. It lasts from the start of the call that needed it, or from that
    /// call's previous load, because a runtime finds and unpacks the code before it tells anyone.
    28 => CodeLoad {
        thread: u32,
        range: u64,
        code_object: u64,
        start: u64,
        duration: u64,
    }

    /// Event: a piece of a [`ThreadStream`]. Pieces come in order.
    29 => ThreadStreamPiece<'a> {
        dispatch: u64,
        engine: u32,
        offset: u64,
        bytes: &'a [u8],
    }

    /// Event: a copy or a fill on one of CUDA's streams.
    32 => StreamTransfer {
        is_fill: bool,
        /// The `operation` that a [`MemoryCopy`] would have.
        direction: u32,
        thread: u32,
        call: u64,
        range: u64,
        /// The GPU that has the stream, which for a copy between two may be either.
        agent: u64,
        stream: u64,
        source_agent: u64,
        destination_agent: u64,
        bytes: u64,
        graph: u64,
        graph_node: u64,
        enqueued: u64,
        start: u64,
        duration: u64,
    }

    /// Metadata: a program or library that a call stack passes through.
    40 => Module<'a> {
        id: u32,
        path: &'a [u8],
        build_id: &'a [u8],
        /// Without a build id, these tell whether a file is still the same. 0 if it already was not.
        size: u64,
        /// In nanoseconds of real time.
        modified: u64,
    }

    /// Metadata: a distinct call stack.
    41 => Stack<'a> {
        id: u32,
        /// See [`Stack::addresses`].
        frames: &'a [u8],
        /// There were more frames outside these.
        is_cut: bool,
    }

    /// Metadata: the source at a [`FrameAddress`](crate::FrameAddress). Where functions were inlined,
    /// an address has several, the innermost first.
    42 => Symbol<'a> {
        module: u32,
        offset: u64,
        /// Demangled. It and `file` are empty if they are not known.
        function: &'a [u8],
        file: &'a [u8],
        line: u32,
    }

    /// Event: the stack from which a call was made, and so all that it caused.
    43 => CallSite {
        stack: u32,
        /// The correlation id.
        call: u64,
        /// Instead of `call`, for a kernel whose call has no such record.
        dispatch: u64,
    }
}

impl Call<'_> {
    /// Kinds that the SDK doesn't have. Their operations are CUPTI's, and a `stream` of 0 is not known.
    pub const CUDA_RUNTIME: u32 = 256;
    pub const CUDA_DRIVER: u32 = 257;
}

impl Process<'_> {
    /// `None` outside a parallel job.
    pub fn rank(&self) -> Option<u32> {
        (self.has_rank || self.rank > 0 || self.world_size > 0).then_some(self.rank)
    }
}

/// Tells that an open record and an ended one are the same event.
pub(crate) type EventKey = (u8, u64, u64);

impl Record<'_> {
    /// The latest time that it mentions, or 0.
    pub fn latest_time(&self) -> u64 {
        match *self {
            Self::Process(Process { start, .. }) => start,
            Self::ClockPair(ClockPair { boottime, .. }) => boottime,
            Self::PcSample(PcSample { time, .. }) => time,
            Self::Thread(_)
            | Self::Sampling(_)
            | Self::Instruction(_)
            | Self::KindNames(_)
            | Self::Agent(_)
            | Self::CodeObject(_)
            | Self::CodeObjectImage(_)
            | Self::ThreadStream(_)
            | Self::ThreadStreamPiece(_)
            | Self::KernelSymbol(_)
            | Self::Counter(_)
            | Self::Module(_)
            | Self::Stack(_)
            | Self::Symbol(_)
            | Self::CallSite(_)
            | Self::HostFunction(_) => 0,
            Self::Dispatch(Dispatch {
                enqueued,
                start,
                duration,
                ..
            })
            | Self::MemoryCopy(MemoryCopy {
                enqueued,
                start,
                duration,
                ..
            })
            | Self::StreamTransfer(StreamTransfer {
                enqueued,
                start,
                duration,
                ..
            })
            | Self::Barrier(Barrier {
                enqueued,
                start,
                duration,
                ..
            }) => enqueued.max(start.saturating_add(duration)),
            Self::Range(Range {
                start, duration, ..
            })
            | Self::Call(Call {
                start, duration, ..
            })
            | Self::Allocation(Allocation {
                start, duration, ..
            })
            | Self::Scratch(Scratch {
                start, duration, ..
            })
            | Self::Overhead(Overhead {
                start, duration, ..
            })
            | Self::Window(Window {
                start, duration, ..
            })
            | Self::GraphLaunch(GraphLaunch {
                start, duration, ..
            })
            | Self::CodeLoad(CodeLoad {
                start, duration, ..
            })
            | Self::DriverEvent(DriverEvent {
                start, duration, ..
            }) => start.saturating_add(duration),
        }
    }

    /// `None` for a record that is never open.
    pub(crate) fn key(&self) -> Option<EventKey> {
        match self {
            Self::Range(range) => Some((Range::TAG, range.id, range.start)),
            Self::Call(call) => Some((Call::TAG, call.id, call.start)),
            Self::Dispatch(dispatch) => Some((Dispatch::TAG, dispatch.id, dispatch.enqueued)),
            Self::MemoryCopy(copy) => Some((MemoryCopy::TAG, copy.call, copy.enqueued)),
            Self::Process(_)
            | Self::ClockPair(_)
            | Self::Sampling(_)
            | Self::Instruction(_)
            | Self::PcSample(_)
            | Self::Thread(_)
            | Self::KindNames(_)
            | Self::Agent(_)
            | Self::CodeObject(_)
            | Self::CodeObjectImage(_)
            | Self::ThreadStream(_)
            | Self::ThreadStreamPiece(_)
            | Self::KernelSymbol(_)
            | Self::Counter(_)
            | Self::HostFunction(_)
            | Self::Module(_)
            | Self::Stack(_)
            | Self::Symbol(_)
            | Self::CallSite(_)
            | Self::Allocation(_)
            | Self::Scratch(_)
            | Self::StreamTransfer(_)
            | Self::Barrier(_)
            | Self::Overhead(_)
            | Self::Window(_)
            | Self::GraphLaunch(_)
            | Self::CodeLoad(_)
            | Self::DriverEvent(_) => None,
        }
    }
}
