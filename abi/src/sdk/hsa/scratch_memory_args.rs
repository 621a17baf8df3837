//! Details of scratch memory events.

use core::ffi::c_char;

/// Stands for no arguments, since C has no empty struct.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_scratch_memory_no_args {
    pub empty: c_char,
}

/// An event's details, in the member named after it. `dispatch_id` is the packet's index in its
/// queue.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rocprofiler_scratch_memory_args_t {
    pub alloc_start: ScratchAllocStart,
    pub alloc_end: ScratchAllocEnd,
    pub free_start: ScratchFreeStart,
    pub free_end: ScratchFreeEnd,
    pub async_reclaim_start: ScratchAsyncReclaimStart,
    pub async_reclaim_end: ScratchAsyncReclaimEnd,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScratchAllocStart {
    pub dispatch_id: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScratchAllocEnd {
    pub dispatch_id: u64,
    pub size: usize,
    pub num_slots: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScratchFreeStart {
    pub no_args: rocprofiler_scratch_memory_no_args,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScratchFreeEnd {
    pub no_args: rocprofiler_scratch_memory_no_args,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScratchAsyncReclaimStart {
    pub no_args: rocprofiler_scratch_memory_no_args,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScratchAsyncReclaimEnd {
    pub no_args: rocprofiler_scratch_memory_no_args,
}
