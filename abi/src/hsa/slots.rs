//! Where the functions that we call or wrap stand in ROCr's tables, and their signatures.

use super::*;
use core::ffi::{c_char, c_void};
use core::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotTable {
    Core,
    AmdExt,
}

/// The place of a function of type `F`.
#[derive(Clone, Copy)]
pub struct Slot<F> {
    pub table: SlotTable,
    pub offset: usize,
    signature: PhantomData<F>,
}

macro_rules! slots {
    ($table:ident: $($offset:literal $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
        pub type $name = unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?;
        pub const $name: Slot<$name> =
            Slot { table: SlotTable::$table, offset: $offset, signature: PhantomData };
    )*};
}

type Status = hsa_status_t;
type Queue = *const hsa_queue_t;
type Data = *mut c_void;

pub type hsa_symbol_visitor_t = unsafe extern "C-unwind" fn(
    hsa_executable_t,
    hsa_agent_t,
    hsa_executable_symbol_t,
    Data,
) -> Status;
/// Returns whether it wants to be called again.
pub type hsa_amd_signal_handler = unsafe extern "C-unwind" fn(i64, Data) -> bool;
pub type hsa_amd_queue_intercept_packet_writer =
    unsafe extern "C-unwind" fn(*const aql_packet_t, u64);
/// Gets the packets, their number, the first one's index, its data and the writer.
pub type hsa_amd_queue_intercept_handler = unsafe extern "C-unwind" fn(
    *const aql_packet_t,
    u64,
    u64,
    Data,
    hsa_amd_queue_intercept_packet_writer,
);

slots! { Core:
    24 hsa_shut_down() -> Status;
    32 hsa_system_get_info(u32, Data) -> Status;
    56 hsa_iterate_agents(hsa_visitor_t<hsa_agent_t>, Data) -> Status;
    64 hsa_agent_get_info(hsa_agent_t, u32, Data) -> Status;
    72 hsa_queue_create(hsa_agent_t, u32, u32, hsa_queue_error_callback_t, Data, u32, u32,
        *mut Queue) -> Status;
    88 hsa_queue_destroy(Queue) -> Status;
    136 hsa_queue_store_write_index_relaxed(Queue, u64);
    144 hsa_queue_store_write_index_screlease(Queue, u64);
    152 hsa_queue_cas_write_index_scacq_screl(Queue, u64, u64) -> u64;
    160 hsa_queue_cas_write_index_scacquire(Queue, u64, u64) -> u64;
    168 hsa_queue_cas_write_index_relaxed(Queue, u64, u64) -> u64;
    176 hsa_queue_cas_write_index_screlease(Queue, u64, u64) -> u64;
    184 hsa_queue_add_write_index_scacq_screl(Queue, u64) -> u64;
    192 hsa_queue_add_write_index_scacquire(Queue, u64) -> u64;
    200 hsa_queue_add_write_index_relaxed(Queue, u64) -> u64;
    208 hsa_queue_add_write_index_screlease(Queue, u64) -> u64;
    232 hsa_agent_iterate_regions(hsa_agent_t, hsa_visitor_t<hsa_region_t>, Data) -> Status;
    280 hsa_memory_allocate(hsa_region_t, usize, *mut u64) -> Status;
    288 hsa_memory_free(u64) -> Status;
    320 hsa_signal_destroy(hsa_signal_t) -> Status;
    344 hsa_signal_store_relaxed(hsa_signal_t, i64);
    352 hsa_signal_store_screlease(hsa_signal_t, i64);
    552 hsa_signal_subtract_screlease(hsa_signal_t, i64);
    688 hsa_executable_destroy(hsa_executable_t) -> Status;
    704 hsa_executable_freeze(hsa_executable_t, *const c_char) -> Status;
    712 hsa_executable_get_info(hsa_executable_t, u32, Data) -> Status;
    760 hsa_executable_symbol_get_info(hsa_executable_symbol_t, u32, Data) -> Status;
    800 hsa_system_get_major_extension_table(u16, u16, usize, Data) -> Status;
    832 hsa_signal_silent_store_relaxed(hsa_signal_t, i64);
    840 hsa_signal_silent_store_screlease(hsa_signal_t, i64);
    1000 hsa_executable_iterate_agent_symbols(hsa_executable_t, hsa_agent_t,
        hsa_symbol_visitor_t, Data) -> Status;
}

slots! { AmdExt:
    32 hsa_amd_profiling_set_profiler_enabled(Queue, i32) -> Status;
    40 hsa_amd_profiling_async_copy_enable(bool) -> Status;
    56 hsa_amd_profiling_get_async_copy_time(hsa_signal_t, *mut hsa_amd_profiling_time_t)
        -> Status;
    64 hsa_amd_profiling_convert_tick_to_system_domain(hsa_agent_t, u64, *mut u64) -> Status;
    72 hsa_amd_signal_async_handler(hsa_signal_t, u32, i64, hsa_amd_signal_handler, Data)
        -> Status;
    112 hsa_amd_agent_iterate_memory_pools(hsa_agent_t, hsa_visitor_t<hsa_amd_memory_pool_t>,
        Data) -> Status;
    120 hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t, usize, u32, *mut u64) -> Status;
    128 hsa_amd_memory_pool_free(u64) -> Status;
    136 hsa_amd_memory_async_copy(u64, hsa_agent_t, u64, hsa_agent_t, usize, u32,
        *const hsa_signal_t, hsa_signal_t) -> Status;
    144 hsa_amd_memory_async_copy_on_engine(u64, hsa_agent_t, u64, hsa_agent_t, usize, u32,
        *const hsa_signal_t, hsa_signal_t, u32, bool) -> Status;
    280 hsa_amd_signal_create(i64, u32, *const hsa_agent_t, u64, *mut hsa_signal_t) -> Status;
    312 hsa_amd_queue_intercept_create(hsa_agent_t, u32, u32, hsa_queue_error_callback_t, Data,
        u32, u32, *mut Queue) -> Status;
    320 hsa_amd_queue_intercept_register(Queue, hsa_amd_queue_intercept_handler, Data) -> Status;
    336 hsa_amd_memory_async_copy_rect(*const hsa_pitched_ptr_t, *const hsa_dim3_t,
        *const hsa_pitched_ptr_t, *const hsa_dim3_t, *const hsa_dim3_t, hsa_agent_t, u32, u32,
        *const hsa_signal_t, hsa_signal_t) -> Status;
    472 hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t, usize, u32, u64, *mut u64) -> Status;
    480 hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t) -> Status;
    560 hsa_amd_queue_get_info(Queue, u32, Data) -> Status;
    640 hsa_amd_memory_async_batch_copy(*const hsa_amd_memory_copy_op_t, u32, u32,
        *const hsa_signal_t) -> Status;
    704 hsa_amd_queue_create(hsa_agent_t, *mut hsa_amd_queue_create_desc_t, u32) -> Status;
}
