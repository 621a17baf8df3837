//! Writes recordings of made-up processes.

use std::mem::offset_of;
use std::path::{Path, PathBuf};

use rocscope_abi::sdk::*;
use rocscope_format::*;

pub const PID: u32 = 1000;
pub const CPU: u64 = 70;
pub const GPU: u64 = 71;
pub const START: u64 = 5_000_000_000;
pub const GEMM: &str = "void blas::gemm<float, 4u>(float*, int)";

pub const HIP: u32 = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API as u32;
pub const HSA: u32 = ROCPROFILER_BUFFER_TRACING_HSA_CORE_API as u32;
pub const MARKER_CONTROL: u32 = ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API as u32;

/// The time this many microseconds after the process started.
pub const fn at(microseconds: u64) -> u64 {
    START + 1000 * microseconds
}

pub fn process() -> Process<'static> {
    Process {
        pid: PID,
        parent_pid: 999,
        start: START,
        hostname: b"node0",
        machine_id: b"m0",
        command: b"/bin/train\0--steps\0one\0",
        ..Process::default()
    }
}

pub fn range(id: u64, text: &[u8], [from, to]: [u64; 2]) -> Range<'_> {
    Range {
        thread: PID,
        id,
        text,
        start: at(from),
        duration: 1000 * (to - from),
        ..Range::default()
    }
}

pub fn call(id: u64, role: Role, stream: u64, [from, to]: [u64; 2]) -> Call<'static> {
    let (kind, operation, start, duration) = (HIP, role as u32, at(from), 1000 * (to - from));
    Call {
        kind,
        operation,
        thread: PID,
        id,
        role,
        stream,
        start,
        duration,
        ..Call::default()
    }
}

/// A run on stream 1 of kernel 1 (`GEMM`), 2 (`relu`) or 3 (HIP's fill).
pub fn dispatch(
    id: u64,
    kernel: u64,
    call: u64,
    [enqueued, from, to]: [u64; 3],
) -> Dispatch<'static> {
    Dispatch {
        id,
        kernel,
        thread: PID,
        call,
        agent: GPU,
        queue: 9,
        stream: 1,
        grid: [1024, 2, 1],
        workgroup: [256, 1, 1],
        private_segment_size: 16,
        group_segment_size: 640,
        enqueued: at(enqueued),
        start: at(from),
        duration: 1000 * (to - from),
        ..Dispatch::default()
    }
}

pub struct Writer {
    file: FileWriter,
    path: PathBuf,
}

impl Writer {
    pub fn new(folder: &Path, process: Process) -> Self {
        let path = folder.join(format!("{}.{EXTENSION}", process.rank));
        let mut writer = Self {
            file: FileWriter::create(&path).unwrap(),
            path,
        };
        writer.metadata(process);
        // HIP's operations are in the order of `Role`.
        let kinds: [(u32, &str, &str); 8] = [
            (HSA, "HSA_CORE_API", "hsa_signal_store_screlease"),
            (
                HIP,
                "HIP_RUNTIME_API",
                "hipGetDevice hipLaunchKernel hipMemcpyAsync hipMemsetAsync \
                hipDeviceSynchronize hipStreamSynchronize hipEventSynchronize hipStreamWaitEvent hipEventRecord",
            ),
            (
                MARKER_CONTROL,
                "MARKER_CONTROL_API",
                "roctxProfilerPause roctxProfilerResume",
            ),
            (
                10,
                "MEMORY_COPY",
                "NONE MEMORY_COPY_HOST_TO_HOST MEMORY_COPY_HOST_TO_DEVICE",
            ),
            (
                11,
                "KERNEL_DISPATCH",
                "NONE KERNEL_DISPATCH_ENQUEUE KERNEL_DISPATCH_COMPLETE",
            ),
            (12, "SCRATCH_MEMORY", "NONE SCRATCH_MEMORY_ALLOC"),
            (16, "MEMORY_ALLOCATION", "NONE MEMORY_ALLOCATION_ALLOCATE"),
            (
                32,
                "MARKER_CORE_RANGE_API",
                "roctxMarkA roctxThreadRangeA roctxProcessRangeA",
            ),
        ];
        for (kind, name, operations) in kinds {
            let operations = operations.replace(' ', "\0") + "\0";
            writer.metadata(KindNames {
                kind,
                kind_name: name.as_bytes(),
                operations: operations.as_bytes(),
            });
        }
        writer
    }

    /// Adds a CPU, and a GPU with three kernels whose three kinds of index differ.
    pub fn with_gpu(mut self) -> Self {
        for (id, kind, node, logical, name) in [(GPU, 2, 3, 1, "gfx942"), (CPU, 1, 0, 0, "EPYC")] {
            let mut properties = [0; size_of::<rocprofiler_agent_v0_t>()];
            properties[offset_of!(rocprofiler_agent_v0_t, r#type)] = kind;
            properties[offset_of!(rocprofiler_agent_v0_t, node_id)] = node;
            properties[offset_of!(rocprofiler_agent_v0_t, logical_node_id)] = logical;
            properties[offset_of!(rocprofiler_agent_v0_t, wave_front_size)] = 64;
            properties[offset_of!(rocprofiler_agent_v0_t, fw_version) + 2] = 4;
            self.metadata(Agent {
                id,
                properties: &properties,
                name: name.as_bytes(),
                ..Agent::default()
            });
        }
        self.metadata(CodeObject {
            id: 1,
            agent: GPU,
            uri: b"file:///bin/train",
            storage_type: 1,
            ..CodeObject::default()
        });
        let names = [
            "_ZN4blas4gemmIfLj4EEEvPT_i.kd",
            "relu.kd",
            "__amd_rocclr_fillBufferAligned.kd",
        ];
        for (id, name) in (1..).zip(names) {
            self.metadata(KernelSymbol {
                id,
                code_object: 1,
                name: name.as_bytes(),
                group_segment_size: 600,
                arch_vgpr_count: 32,
                accum_vgpr_count: 8,
                sgpr_count: 48,
                ..KernelSymbol::default()
            });
        }
        self
    }

    pub fn metadata(&mut self, record: impl Encode) {
        self.file.write(Section::Metadata, &record).unwrap();
    }

    pub fn event(&mut self, record: impl Encode) {
        self.file.write(Section::Events, &record).unwrap();
    }

    pub fn open(&mut self, record: impl Encode) {
        self.file.write(Section::Open, &record).unwrap();
    }

    /// Leaves it as a killed process would, with no end time.
    pub fn kill(self) -> Vec<PathBuf> {
        self.finish(Summary::default())
    }

    pub fn finish(self, summary: Summary) -> Vec<PathBuf> {
        self.file.finish(summary).unwrap();
        vec![self.path]
    }
}
