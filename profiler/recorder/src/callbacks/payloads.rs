//! The part of each record that a payload gives.

use rocscope_abi::sdk::*;
use rocscope_format::{
    Allocation, CodeObject, Dispatch, HostFunction, KernelSymbol, MemoryCopy, Record,
};

use crate::catalog::Key;
use crate::sys::c_text;

fn dimensions(size: rocprofiler_dim3_t) -> [u32; 3] {
    [size.x, size.y, size.z]
}

#[inline(always)]
pub fn describe_dispatch(info: &rocprofiler_kernel_dispatch_info_t) -> Dispatch<'static> {
    Dispatch {
        id: info.dispatch_id,
        kernel: info.kernel_id,
        agent: info.agent_id.handle,
        queue: info.queue_id.handle,
        grid: dimensions(info.grid_size),
        workgroup: dimensions(info.workgroup_size),
        private_segment_size: info.private_segment_size,
        group_segment_size: info.group_segment_size,
        ..Dispatch::default()
    }
}

pub fn describe_copy(copy: &rocprofiler_callback_tracing_memory_copy_data_t) -> MemoryCopy {
    MemoryCopy {
        source_agent: copy.src_agent_id.handle,
        destination_agent: copy.dst_agent_id.handle,
        source_address: copy.src_address.get(),
        destination_address: copy.dst_address.get(),
        bytes: copy.bytes,
        ..MemoryCopy::default()
    }
}

pub fn describe_allocation(
    allocation: &rocprofiler_callback_tracing_memory_allocation_data_t,
) -> Allocation {
    Allocation {
        agent: allocation.agent_id.handle,
        address: allocation.address.get(),
        bytes: allocation.allocation_size,
        ..Allocation::default()
    }
}

/// # Safety
/// The object's URI is NULL or a C string.
pub unsafe fn describe_object(
    object: &rocprofiler_callback_tracing_code_object_load_data_t,
) -> (Key, Record<'_>) {
    let in_memory = object.storage_type == ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY;
    let record = CodeObject {
        id: object.code_object_id,
        agent: object.agent_id.handle,
        // SAFETY: the caller's promise.
        uri: unsafe { c_text(object.uri) },
        load_base: object.load_base,
        load_size: object.load_size,
        load_delta: object.load_delta,
        storage_type: object.storage_type as u32,
        memory_base: if in_memory { object.memory_base } else { 0 },
        memory_size: if in_memory { object.memory_size } else { 0 },
    };
    (Key::Object(record.id), Record::CodeObject(record))
}

/// # Safety
/// The kernel's name is NULL or a C string.
pub unsafe fn describe_kernel(
    kernel: &rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t,
) -> (Key, Record<'_>) {
    let record = KernelSymbol {
        id: kernel.kernel_id,
        code_object: kernel.code_object_id,
        // SAFETY: the caller's promise.
        name: unsafe { c_text(kernel.kernel_name) },
        kernel_object: kernel.kernel_object,
        kernarg_segment_size: kernel.kernarg_segment_size,
        kernarg_segment_alignment: kernel.kernarg_segment_alignment,
        group_segment_size: kernel.group_segment_size,
        private_segment_size: kernel.private_segment_size,
        sgpr_count: kernel.sgpr_count,
        arch_vgpr_count: kernel.arch_vgpr_count,
        accum_vgpr_count: kernel.accum_vgpr_count,
        entry_offset: kernel.kernel_code_entry_byte_offset,
        address: kernel.kernel_address.get(),
    };
    (Key::Kernel(record.id), Record::KernelSymbol(record))
}

/// # Safety
/// The function's name is NULL or a C string.
pub unsafe fn describe_host_function(
    function: &rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t,
) -> (Key, Record<'_>) {
    let record = HostFunction {
        id: function.host_function_id,
        kernel: function.kernel_id,
        code_object: function.code_object_id,
        address: function.host_function.get(),
        modules: function.modules.get(),
        // SAFETY: the caller's promise.
        name: unsafe { c_text(function.device_function) },
        thread_limit: function.thread_limit,
        thread_ids: dimensions(function.thread_ids),
        block_ids: dimensions(function.block_ids),
        block_dims: dimensions(function.block_dims),
        grid_dims: dimensions(function.grid_dims),
        workgroup_size: function.workgroup_size,
    };
    (
        Key::HostFunction(record.id, record.kernel),
        Record::HostFunction(record),
    )
}
