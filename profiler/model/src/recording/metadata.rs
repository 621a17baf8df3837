//! A recording's tables.

use std::io;

use rocscope_abi::sdk::*;
use rocscope_format::{self as format, Record, Recording, Section};

use super::{devices, owned, program_counters, split_at_zeros};
use crate::{CodeObject, HostFunction, Kernel, KernelLayout, Layer, Storage, Tables};

const LAYERS: [(rocprofiler_buffer_tracing_kind_t, Layer); 17] = [
    (ROCPROFILER_BUFFER_TRACING_HSA_CORE_API, Layer::Driver),
    (ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API, Layer::Driver),
    (ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API, Layer::Driver),
    (
        ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API,
        Layer::Driver,
    ),
    (ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API, Layer::Runtime),
    (ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API, Layer::Runtime),
    (
        ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT,
        Layer::Runtime,
    ),
    (
        ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT,
        Layer::Runtime,
    ),
    (ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, Layer::Markers),
    (
        ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API,
        Layer::Markers,
    ),
    (
        ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API,
        Layer::Markers,
    ),
    (ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API, Layer::Markers),
    (ROCPROFILER_BUFFER_TRACING_RCCL_API, Layer::Collectives),
    (ROCPROFILER_BUFFER_TRACING_ROCDECODE_API, Layer::VideoDecode),
    (
        ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT,
        Layer::VideoDecode,
    ),
    (ROCPROFILER_BUFFER_TRACING_ROCJPEG_API, Layer::ImageDecode),
    (ROCPROFILER_BUFFER_TRACING_OMPT, Layer::OpenMp),
];

/// More kinds than any SDK has. It keeps a damaged number from sizing a table.
const MAX_KINDS: u32 = 1024;

/// The layer of each of the SDK's kinds and the names of its operations, by their numbers.
#[derive(Default)]
pub struct Operations(Vec<(Layer, Vec<String>)>);

impl Operations {
    fn kind(&mut self, kind: u32) -> &mut (Layer, Vec<String>) {
        self.0
            .resize_with(self.0.len().max(kind as usize + 1), Default::default);
        &mut self.0[kind as usize]
    }

    #[inline]
    pub fn layer(&self, kind: u32) -> Layer {
        self.0.get(kind as usize).map_or(Layer::Other, |it| it.0)
    }

    #[inline]
    pub fn name(&self, kind: u32, operation: u32) -> &str {
        let name = self
            .0
            .get(kind as usize)
            .and_then(|it| it.1.get(operation as usize));
        name.map_or("unknown", String::as_str)
    }
}

pub fn read(recording: &Recording) -> io::Result<(Tables, Operations)> {
    let (mut tables, mut operations) = (Tables::default(), Operations::default());
    for (kind, layer) in LAYERS {
        operations.kind(kind as u32).0 = layer;
    }
    operations.kind(format::Call::CUDA_RUNTIME).0 = Layer::Runtime;
    operations.kind(format::Call::CUDA_DRIVER).0 = Layer::Driver;
    recording.for_each(Section::Metadata, |record| match record {
        Record::Process(it) => {
            let variable = |entry: String| {
                entry
                    .split_once('=')
                    .map(|(name, value)| (name.into(), value.into()))
            };
            tables.environment = split_at_zeros(it.environment)
                .filter_map(variable)
                .collect();
        }
        Record::Thread(it) => drop(tables.thread_names.insert(it.thread, owned(it.name))),
        Record::KindNames(it) if it.kind < MAX_KINDS => {
            operations.kind(it.kind).1 = split_at_zeros(it.operations).collect();
        }
        Record::Agent(it) => tables.devices.push(devices::device(&it)),
        Record::CodeObject(it) => drop(tables.code_objects.insert(it.id, code_object(&it))),
        Record::KernelSymbol(it) => drop(tables.kernels.insert(it.id, kernel(&it))),
        Record::HostFunction(it) => drop(tables.host_functions.insert(it.id, host_function(&it))),
        Record::ThreadStream(it) => super::thread_traces::describe(&mut tables, &it),
        Record::Counter(it) => {
            let devices = &mut tables
                .counters
                .entry(it.id)
                .or_insert_with(|| counter(&it))
                .devices;
            if !devices.contains(&it.agent) {
                devices.push(it.agent);
            }
        }
        Record::Sampling(it) => tables.sampling.push(program_counters::interval(&it)),
        Record::Instruction(it) => {
            let instruction = program_counters::instruction(&it);
            (tables.instructions).insert((it.code_object, it.offset), instruction);
        }
        Record::KindNames(_)
        | Record::PcSample(_)
        | Record::ClockPair(_)
        | Record::CodeObjectImage(_)
        | Record::ThreadStreamPiece(_)
        | Record::Module(_)
        | Record::Stack(_)
        | Record::Symbol(_)
        | Record::CallSite(_)
        | Record::Range(_)
        | Record::Call(_)
        | Record::Dispatch(_)
        | Record::MemoryCopy(_)
        | Record::StreamTransfer(_)
        | Record::Allocation(_)
        | Record::Scratch(_)
        | Record::Barrier(_)
        | Record::Overhead(_)
        | Record::Window(_)
        | Record::GraphLaunch(_)
        | Record::CodeLoad(_)
        | Record::DriverEvent(_) => {}
    })?;
    tables.devices.sort_by_key(|device| device.node);
    tables.devices.dedup_by_key(|device| device.node);
    Ok((tables, operations))
}

fn code_object(it: &format::CodeObject) -> CodeObject {
    let storage = match rocprofiler_code_object_storage_type_t::from_raw(it.storage_type) {
        Some(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE) => Some(Storage::File),
        Some(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY) => Some(Storage::Memory {
            address: it.memory_base,
            bytes: it.memory_size,
        }),
        _ => None,
    };
    CodeObject {
        id: it.id,
        device: it.agent,
        uri: owned(it.uri),
        load_base: it.load_base,
        load_size: it.load_size,
        load_delta: it.load_delta,
        storage,
    }
}

fn counter(it: &format::Counter) -> crate::Counter {
    let given = |text: &[u8]| (!text.is_empty()).then(|| owned(text));
    let mut dimensions: Vec<_> = it.sizes().map(|(name, size)| (name.into(), size)).collect();
    // Outputs list every instance, so a damaged size must not count.
    let instances = dimensions
        .iter()
        .try_fold(1_u16, |all, it| all.checked_mul(it.1.try_into().ok()?));
    if instances.is_none_or(|count| count == 0) {
        dimensions.clear();
    }
    crate::Counter {
        name: owned(it.name),
        description: owned(it.description),
        devices: Vec::new(),
        block: given(it.block),
        expression: given(it.expression),
        is_constant: it.is_constant,
        is_ratio: false,
        dimensions,
    }
}

fn kernel(it: &format::KernelSymbol) -> Kernel {
    let mut kernel = Kernel::new(it.id, owned(it.name));
    kernel.code_object = it.code_object;
    kernel.vector_registers = Some(it.arch_vgpr_count);
    kernel.accumulation_registers = Some(it.accum_vgpr_count);
    kernel.scalar_registers = Some(it.sgpr_count);
    kernel.shared_memory = Some(it.group_segment_size);
    kernel.private_memory = Some(it.private_segment_size);
    kernel.layout = Some(KernelLayout {
        descriptor: it.kernel_object,
        entry_offset: it.entry_offset,
        address: it.address,
        argument_bytes: it.kernarg_segment_size,
        argument_alignment: it.kernarg_segment_alignment,
    });
    kernel
}

fn host_function(it: &format::HostFunction) -> HostFunction {
    HostFunction {
        id: it.id,
        kernel: it.kernel,
        code_object: it.code_object,
        address: it.address,
        modules: it.modules,
        symbol: owned(it.name),
        thread_limit: it.thread_limit,
        thread_ids: it.thread_ids,
        block_ids: it.block_ids,
        block_dims: it.block_dims,
        grid_dims: it.grid_dims,
        workgroup_size: it.workgroup_size,
    }
}
