//! The SDK's kinds and operations, by which rocprofv3's formats name activities.
//!
//! They follow from an activity's detail and name, so every source has them. A function that the SDK has
//! no number for keeps its name, in the kind of its layer.

use std::ffi::CStr;
use std::sync::LazyLock;

use rocscope_abi::functions::*;
use rocscope_abi::sdk::*;
use rocscope_model::{
    Activity, Detail, Direction, DriverAction, Layer, MemoryAction, MemorySpace, RangeKind,
};
use rustc_hash::FxHashMap;

pub type BufferKind = rocprofiler_buffer_tracing_kind_t;

/// The SDK's names for one kind and its operations.
pub struct KindNames {
    pub name: &'static str,
    pub operations: Vec<String>,
}

fn without(prefix: &str, name: &'static CStr) -> &'static str {
    name.to_str().unwrap_or_default().trim_start_matches(prefix)
}

/// The names of an enum's operations from 0, without `_LAST`.
macro_rules! names {
    ($enum:ty, $prefix:literal) => {{
        let named = <$enum>::ALL
            .iter()
            .filter(|it| **it as i64 >= 0)
            .map(|it| without($prefix, it.name()));
        named
            .filter(|name| !name.ends_with("LAST"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    }};
}

/// `kind` is the name of a buffer kind or of a callback kind, which share their operations.
fn operations(kind: &str) -> Vec<String> {
    let functions = |list: &FunctionList| {
        list.operations()
            .iter()
            .map(|it| without("", it.name()).to_owned())
            .collect()
    };
    match kind {
        "HSA_CORE_API" => functions(&hsa_core::TABLE),
        "HSA_AMD_EXT_API" => functions(&hsa_amd_ext::TABLE),
        "HSA_IMAGE_EXT_API" => functions(&hsa_image_ext::TABLE),
        "HSA_FINALIZE_EXT_API" => functions(&hsa_finalize_ext::TABLE),
        "HIP_RUNTIME_API" | "HIP_RUNTIME_API_EXT" => functions(&hip_runtime::TABLE),
        "HIP_COMPILER_API" | "HIP_COMPILER_API_EXT" => functions(&hip_compiler::TABLE),
        "RCCL_API" => functions(&rccl::TABLE),
        "ROCDECODE_API" | "ROCDECODE_API_EXT" => functions(&rocdecode::TABLE),
        "ROCJPEG_API" => functions(&rocjpeg::TABLE),
        "MARKER_CORE_API" => names!(
            rocprofiler_marker_core_api_id_t,
            "ROCPROFILER_MARKER_CORE_API_ID_"
        ),
        "MARKER_CONTROL_API" => names!(
            rocprofiler_marker_control_api_id_t,
            "ROCPROFILER_MARKER_CONTROL_API_ID_"
        ),
        "MARKER_NAME_API" => names!(
            rocprofiler_marker_name_api_id_t,
            "ROCPROFILER_MARKER_NAME_API_ID_"
        ),
        "MARKER_CORE_RANGE_API" => names!(
            rocprofiler_marker_core_range_api_id_t,
            "ROCPROFILER_MARKER_CORE_RANGE_API_ID_"
        ),
        "OMPT" => names!(rocprofiler_ompt_operation_t, "ROCPROFILER_OMPT_ID_")
            .iter()
            .map(|it| format!("omp_{it}"))
            .collect(),
        "CODE_OBJECT" => names!(rocprofiler_code_object_operation_t, "ROCPROFILER_"),
        "KERNEL_DISPATCH" => names!(rocprofiler_kernel_dispatch_operation_t, "ROCPROFILER_"),
        "MEMORY_COPY" => names!(rocprofiler_memory_copy_operation_t, "ROCPROFILER_"),
        "MEMORY_ALLOCATION" => names!(rocprofiler_memory_allocation_operation_t, "ROCPROFILER_"),
        "SCRATCH_MEMORY" => names!(rocprofiler_scratch_memory_operation_t, "ROCPROFILER_"),
        "RUNTIME_INITIALIZATION" => names!(
            rocprofiler_runtime_initialization_operation_t,
            "ROCPROFILER_"
        ),
        "HIP_STREAM" => names!(rocprofiler_hip_stream_operation_t, "ROCPROFILER_"),
        "HIP_GRAPH" => names!(rocprofiler_hip_graph_operation_t, "ROCPROFILER_"),
        "KFD_EVENT_PAGE_MIGRATE" => names!(rocprofiler_kfd_event_page_migrate_operation_t, ""),
        "KFD_EVENT_PAGE_FAULT" => names!(rocprofiler_kfd_event_page_fault_operation_t, ""),
        "KFD_EVENT_QUEUE" => names!(rocprofiler_kfd_event_queue_operation_t, ""),
        "KFD_EVENT_UNMAP_FROM_GPU" => names!(rocprofiler_kfd_event_unmap_from_gpu_operation_t, ""),
        "KFD_EVENT_DROPPED_EVENTS" => names!(rocprofiler_kfd_event_dropped_events_operation_t, ""),
        "KFD_PAGE_MIGRATE" => names!(rocprofiler_kfd_page_migrate_operation_t, ""),
        "KFD_PAGE_FAULT" => names!(rocprofiler_kfd_page_fault_operation_t, ""),
        "KFD_QUEUE" => names!(rocprofiler_kfd_queue_operation_t, ""),
        _ => Vec::new(),
    }
}

fn kinds(names: impl Iterator<Item = &'static str>) -> Vec<KindNames> {
    let names = names.filter(|&name| name != "LAST");
    names
        .map(|name| KindNames {
            name,
            operations: operations(name),
        })
        .collect()
}

/// By their numbers.
pub fn callback_kinds() -> Vec<KindNames> {
    let all = rocprofiler_callback_tracing_kind_t::ALL.iter();
    kinds(all.map(|it| without("ROCPROFILER_CALLBACK_TRACING_", it.name())))
}

/// By their numbers.
pub static BUFFER_KINDS: LazyLock<Vec<KindNames>> = LazyLock::new(|| {
    kinds(
        BufferKind::ALL
            .iter()
            .map(|it| without("ROCPROFILER_BUFFER_TRACING_", it.name())),
    )
});

/// For each kind, its operations' numbers.
static NUMBERS: LazyLock<Vec<FxHashMap<&str, u32>>> = LazyLock::new(|| {
    let numbers = |kind: &'static KindNames| {
        kind.operations
            .iter()
            .map(String::as_str)
            .zip(0..)
            .collect()
    };
    BUFFER_KINDS.iter().map(numbers).collect()
});

/// rocprofv3 traces HIP and rocDecode through the kinds that end in `_EXT`, and scripts look for those.
#[inline]
fn call_kind(layer: Layer, name: &str) -> BufferKind {
    match layer {
        Layer::Runtime
            if name.starts_with("__hip")
                && NUMBERS[ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API as usize]
                    .contains_key(name) =>
        {
            ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT
        }
        Layer::Runtime => ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT,
        Layer::Driver if name.starts_with("hsa_amd_") => ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API,
        Layer::Driver if name.starts_with("hsa_ext_program_") => {
            ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API
        }
        Layer::Driver if name.starts_with("hsa_ext_") => {
            ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API
        }
        Layer::Driver => ROCPROFILER_BUFFER_TRACING_HSA_CORE_API,
        Layer::Markers if name.starts_with("roctxProfiler") => {
            ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API
        }
        Layer::Markers if name == "roctxGetThreadId" => {
            ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API
        }
        Layer::Markers => ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API,
        Layer::Collectives => ROCPROFILER_BUFFER_TRACING_RCCL_API,
        Layer::VideoDecode => ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT,
        Layer::ImageDecode => ROCPROFILER_BUFFER_TRACING_ROCJPEG_API,
        Layer::OpenMp => ROCPROFILER_BUFFER_TRACING_OMPT,
        Layer::Loader | Layer::Other => ROCPROFILER_BUFFER_TRACING_NONE,
    }
}

/// The SDK reports the driver's single events, and also pairs of them as spans.
fn driver_kind(action: DriverAction, name: &str) -> BufferKind {
    match (action, name.contains("KFD_EVENT_")) {
        (DriverAction::Migration { .. }, true) => ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE,
        (DriverAction::Migration { .. }, false) => ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE,
        (DriverAction::PageFault, true) => ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_FAULT,
        (DriverAction::PageFault, false) => ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT,
        (DriverAction::Eviction, true) => ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE,
        (DriverAction::Eviction, false) => ROCPROFILER_BUFFER_TRACING_KFD_QUEUE,
        (DriverAction::Unmapping, _) => ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU,
        (DriverAction::Loss(_), _) => ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS,
    }
}

/// An activity's kind, and its operation unless that is its name.
#[inline(always)]
pub fn classify(activity: &Activity) -> (BufferKind, Option<u32>) {
    let (kind, operation) = match activity.detail {
        Detail::Call(call) => return (call_kind(call.layer, activity.name), None),
        Detail::DriverEvent(event) => return (driver_kind(event.action, activity.name), None),
        Detail::Fill(..) => return (ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, None),
        Detail::Range(kind) => (
            ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API,
            match kind {
                RangeKind::Mark => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA,
                RangeKind::Thread => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA,
                RangeKind::Process => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA,
            } as u32,
        ),
        Detail::Kernel(..) => (
            ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH,
            ROCPROFILER_KERNEL_DISPATCH_COMPLETE as u32,
        ),
        Detail::Copy(_, transfer) => (
            ROCPROFILER_BUFFER_TRACING_MEMORY_COPY,
            match transfer.direction {
                None => ROCPROFILER_MEMORY_COPY_NONE,
                Some(Direction::HostToHost) => ROCPROFILER_MEMORY_COPY_HOST_TO_HOST,
                Some(Direction::HostToDevice) => ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE,
                Some(Direction::DeviceToHost) => ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST,
                Some(Direction::DeviceToDevice) => ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE,
            } as u32,
        ),
        Detail::Allocation(it) => allocation(it.space, it.action),
        Detail::GraphLaunch(_) => (
            ROCPROFILER_BUFFER_TRACING_HIP_GRAPH,
            ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_LAUNCH as u32,
        ),
        Detail::Barrier(_)
        | Detail::Overhead
        | Detail::Window
        | Detail::Projection(_)
        | Detail::Wait(_) => {
            return (ROCPROFILER_BUFFER_TRACING_NONE, None);
        }
    };
    (kind, Some(operation))
}

fn allocation(space: MemorySpace, action: MemoryAction) -> (BufferKind, u32) {
    let operation = match (space, action == MemoryAction::Allocate) {
        (MemorySpace::Ordinary, true) => ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE,
        (MemorySpace::Ordinary, false) => ROCPROFILER_MEMORY_ALLOCATION_FREE,
        (MemorySpace::Virtual, true) => ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE,
        (MemorySpace::Virtual, false) => ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE,
        (MemorySpace::Scratch { .. }, _) => {
            let operation = match action {
                MemoryAction::Allocate => ROCPROFILER_SCRATCH_MEMORY_ALLOC,
                MemoryAction::Free => ROCPROFILER_SCRATCH_MEMORY_FREE,
                MemoryAction::Reclaim => ROCPROFILER_SCRATCH_MEMORY_ASYNC_RECLAIM,
            };
            return (ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY, operation as u32);
        }
    };
    (
        ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION,
        operation as u32,
    )
}

/// An activity's kind, and its operation if the SDK has a number for that.
#[inline(always)]
pub fn operation(activity: &Activity) -> (BufferKind, Option<u32>) {
    match classify(activity) {
        (kind, None) => (kind, NUMBERS[kind as usize].get(activity.name).copied()),
        numbered => numbered,
    }
}

#[inline(always)]
pub fn kind_name(activity: &Activity) -> &'static str {
    BUFFER_KINDS[classify(activity).0 as usize].name
}

pub fn operation_name<'a>(activity: &Activity<'a>) -> &'a str {
    let (kind, operation) = classify(activity);
    operation.map_or(activity.name, |it| {
        &BUFFER_KINDS[kind as usize].operations[it as usize]
    })
}

pub fn scratch_flags(space: MemorySpace) -> Option<u32> {
    let MemorySpace::Scratch {
        use_once,
        alternate,
        ..
    } = space
    else {
        return None;
    };
    Some(
        u32::from(use_once) * ROCPROFILER_SCRATCH_ALLOC_FLAG_USE_ONCE as u32
            + u32::from(alternate) * ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT as u32,
    )
}

/// The number of work-items in a grid or a workgroup.
pub fn volume(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

/// rocprofv3's timelines count queues from 0, and its other formats from 1.
pub fn queue_number(queue: u64) -> u64 {
    queue.saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use rocscope_model::Call;

    use super::*;

    #[test]
    fn every_function_is_found_in_its_own_kind() {
        for (kind, layer) in [
            (ROCPROFILER_BUFFER_TRACING_HSA_CORE_API, Layer::Driver),
            (ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API, Layer::Driver),
            (ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API, Layer::Driver),
            (
                ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API,
                Layer::Driver,
            ),
            (
                ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT,
                Layer::Runtime,
            ),
            (
                ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT,
                Layer::Runtime,
            ),
            (
                ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API,
                Layer::Markers,
            ),
            (ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API, Layer::Markers),
            (ROCPROFILER_BUFFER_TRACING_RCCL_API, Layer::Collectives),
            (
                ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT,
                Layer::VideoDecode,
            ),
            (ROCPROFILER_BUFFER_TRACING_ROCJPEG_API, Layer::ImageDecode),
            (ROCPROFILER_BUFFER_TRACING_OMPT, Layer::OpenMp),
        ] {
            let (call, names) = (
                Call {
                    layer,
                    ..Call::default()
                },
                &BUFFER_KINDS[kind as usize].operations,
            );
            assert!(!names.is_empty());
            for (number, name) in (0..).zip(names) {
                assert_eq!(
                    operation(&Activity::new(name, 0, 0, Detail::Call(&call))),
                    (kind, Some(number)),
                    "{name}"
                );
            }
        }
    }
}
