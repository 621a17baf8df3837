//! Rust signatures for the functions of ROCr's tables that we call or wrap. Their places come from
//! the lists in [`crate::functions`], against which the signatures are checked.

use super::*;
use crate::functions::{Function, hsa_amd_ext, hsa_core};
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

impl<F> Slot<F> {
    /// Refuses to compile unless `function` takes arguments of these sizes.
    const fn new(table: SlotTable, function: &Function, sizes: &[usize]) -> Self {
        assert!(function.types.len() == sizes.len());
        let mut position = 0;
        while position < sizes.len() {
            assert!(function.types[position].size as usize == sizes[position]);
            position += 1;
        }
        Self {
            table,
            offset: size_of::<ApiTableVersion>() + function.id as usize * size_of::<usize>(),
            signature: PhantomData,
        }
    }
}

macro_rules! slots {
    ($table:ident in $list:ident: $($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
        pub type $name = unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?;
        pub const $name: Slot<$name> = Slot::new(
            SlotTable::$table,
            &$list::TABLE.functions[$list::$name as usize],
            &[$(size_of::<$argument>()),*],
        );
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

slots! { Core in hsa_core:
    hsa_init() -> Status;
    hsa_shut_down() -> Status;
    hsa_system_get_info(u32, Data) -> Status;
    hsa_iterate_agents(hsa_visitor_t<hsa_agent_t>, Data) -> Status;
    hsa_agent_get_info(hsa_agent_t, u32, Data) -> Status;
    hsa_queue_create(hsa_agent_t, u32, u32, hsa_queue_error_callback_t, Data, u32, u32,
        *mut Queue) -> Status;
    hsa_queue_destroy(Queue) -> Status;
    hsa_queue_inactivate(Queue) -> Status;
    hsa_queue_load_read_index_scacquire(Queue) -> u64;
    hsa_queue_load_read_index_relaxed(Queue) -> u64;
    hsa_queue_load_write_index_scacquire(Queue) -> u64;
    hsa_queue_load_write_index_relaxed(Queue) -> u64;
    hsa_queue_store_write_index_relaxed(Queue, u64);
    hsa_queue_store_write_index_screlease(Queue, u64);
    hsa_queue_cas_write_index_scacq_screl(Queue, u64, u64) -> u64;
    hsa_queue_cas_write_index_scacquire(Queue, u64, u64) -> u64;
    hsa_queue_cas_write_index_relaxed(Queue, u64, u64) -> u64;
    hsa_queue_cas_write_index_screlease(Queue, u64, u64) -> u64;
    hsa_queue_add_write_index_scacq_screl(Queue, u64) -> u64;
    hsa_queue_add_write_index_scacquire(Queue, u64) -> u64;
    hsa_queue_add_write_index_relaxed(Queue, u64) -> u64;
    hsa_queue_add_write_index_screlease(Queue, u64) -> u64;
    hsa_agent_iterate_regions(hsa_agent_t, hsa_visitor_t<hsa_region_t>, Data) -> Status;
    hsa_memory_allocate(hsa_region_t, usize, *mut u64) -> Status;
    hsa_memory_free(u64) -> Status;
    hsa_memory_copy(*mut u8, *const u8, usize) -> Status;
    hsa_region_get_info(hsa_region_t, u32, Data) -> Status;
    hsa_signal_create(i64, u32, *const hsa_agent_t, *mut hsa_signal_t) -> Status;
    hsa_signal_load_relaxed(hsa_signal_t) -> i64;
    hsa_signal_load_scacquire(hsa_signal_t) -> i64;
    hsa_signal_wait_relaxed(hsa_signal_t, u32, i64, u64, u32) -> i64;
    hsa_signal_wait_scacquire(hsa_signal_t, u32, i64, u64, u32) -> i64;
    hsa_signal_group_wait_any_scacquire(hsa_signal_group_t, Data, Data, u32, Data, Data) -> Status;
    hsa_signal_group_wait_any_relaxed(hsa_signal_group_t, Data, Data, u32, Data, Data) -> Status;
    hsa_signal_destroy(hsa_signal_t) -> Status;
    hsa_signal_store_relaxed(hsa_signal_t, i64);
    hsa_signal_store_screlease(hsa_signal_t, i64);
    hsa_signal_subtract_screlease(hsa_signal_t, i64);
    hsa_executable_destroy(hsa_executable_t) -> Status;
    hsa_executable_freeze(hsa_executable_t, *const c_char) -> Status;
    hsa_executable_get_info(hsa_executable_t, u32, Data) -> Status;
    hsa_executable_symbol_get_info(hsa_executable_symbol_t, u32, Data) -> Status;
    hsa_system_get_major_extension_table(u16, u16, usize, Data) -> Status;
    hsa_signal_silent_store_relaxed(hsa_signal_t, i64);
    hsa_signal_silent_store_screlease(hsa_signal_t, i64);
    hsa_executable_iterate_agent_symbols(hsa_executable_t, hsa_agent_t,
        hsa_symbol_visitor_t, Data) -> Status;
}

slots! { AmdExt in hsa_amd_ext:
    hsa_amd_profiling_set_profiler_enabled(Queue, i32) -> Status;
    hsa_amd_profiling_async_copy_enable(bool) -> Status;
    hsa_amd_profiling_get_async_copy_time(hsa_signal_t, *mut hsa_amd_profiling_time_t)
        -> Status;
    hsa_amd_profiling_convert_tick_to_system_domain(hsa_agent_t, u64, *mut u64) -> Status;
    hsa_amd_signal_async_handler(hsa_signal_t, u32, i64, Option<hsa_amd_signal_handler>, Data)
        -> Status;
    hsa_amd_async_function(unsafe extern "C-unwind" fn(Data), Data) -> Status;
    hsa_amd_signal_wait_any(u32, Data, Data, Data, u64, u32, Data) -> u32;
    hsa_amd_signal_wait_all(u32, Data, Data, Data, u64, u32, Data) -> u32;
    hsa_amd_queue_cu_set_mask(Queue, u32, Data) -> Status;
    hsa_amd_queue_cu_get_mask(Queue, u32, Data) -> Status;
    hsa_amd_queue_set_priority(Queue, u32) -> Status;
    hsa_amd_pointer_info(u64, *mut hsa_amd_pointer_info_t, Data, Data, Data) -> Status;
    hsa_amd_agent_iterate_memory_pools(hsa_agent_t, hsa_visitor_t<hsa_amd_memory_pool_t>,
        Data) -> Status;
    hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t, usize, u32, *mut u64) -> Status;
    hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t, u32, Data) -> Status;
    hsa_amd_agents_allow_access(u32, *const hsa_agent_t, *const u32, u64) -> Status;
    hsa_amd_memory_pool_free(u64) -> Status;
    hsa_amd_memory_async_copy(u64, hsa_agent_t, u64, hsa_agent_t, usize, u32,
        *const hsa_signal_t, hsa_signal_t) -> Status;
    hsa_amd_memory_async_copy_on_engine(u64, hsa_agent_t, u64, hsa_agent_t, usize, u32,
        *const hsa_signal_t, hsa_signal_t, u32, bool) -> Status;
    hsa_amd_signal_create(i64, u32, *const hsa_agent_t, u64, *mut hsa_signal_t) -> Status;
    hsa_amd_memory_async_copy_rect(*const hsa_pitched_ptr_t, *const hsa_dim3_t,
        *const hsa_pitched_ptr_t, *const hsa_dim3_t, *const hsa_dim3_t, hsa_agent_t, u32, u32,
        *const hsa_signal_t, hsa_signal_t) -> Status;
    hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t, usize, u32, u64, *mut u64) -> Status;
    hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t) -> Status;
    hsa_amd_queue_get_info(Queue, u32, Data) -> Status;
    hsa_amd_memory_async_batch_copy(*const hsa_amd_memory_copy_op_t, u32, u32,
        *const hsa_signal_t) -> Status;
    hsa_amd_queue_create(hsa_agent_t, *mut hsa_amd_queue_create_desc_t, u32) -> Status;
}
