//! Ids and the records that all services share.

use core::ffi::{c_char, c_void};

use crate::sdk::*;

/// Nanoseconds of `CLOCK_BOOTTIME`.
pub type rocprofiler_timestamp_t = u64;

/// A thread's id, as `gettid` gives it.
pub type rocprofiler_thread_id_t = u64;

/// A value of the operation enum that belongs to a tracing kind.
pub type rocprofiler_tracing_operation_t = i32;

/// Names a kernel symbol of one loaded code object.
pub type rocprofiler_kernel_id_t = u64;

/// Numbers the process's kernel dispatches, from 1.
pub type rocprofiler_dispatch_id_t = u64;

/// A counter together with its position in each dimension.
pub type rocprofiler_counter_instance_id_t = u64;

/// Names one dimension of a counter, such as the shader engine.
pub type rocprofiler_counter_dimension_id_t = u64;

/// Eight bytes that belong to the tool.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rocprofiler_user_data_t {
    pub value: u64,
    pub ptr: *mut c_void,
}

/// An address on the host or on a device.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rocprofiler_address_t {
    pub handle: u64,
    pub value: u64,
    pub ptr: *const c_void,
}

/// The traits that a union of eight-byte members can't derive.
macro_rules! word_traits {
    ($($name:ident),*) => {$(
        impl $name {
            pub const fn new(value: u64) -> Self {
                Self { value }
            }

            pub const fn get(self) -> u64 {
                // SAFETY: every member is eight initialised bytes.
                unsafe { self.value }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(0)
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, "{:#x}", self.get())
            }
        }

        // SAFETY: the pointer member is only carried, never followed.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}
    )*};
}
word_traits!(rocprofiler_user_data_t, rocprofiler_address_t);

/// A device's unique id.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_uuid_t {
    pub bytes: [u8; 16],
}

/// A version number in parts.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_version_triplet_t {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

/// Names a context. Zero is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_context_id_t {
    pub handle: u64,
}

/// Names an HSA queue. Zero is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_queue_id_t {
    pub handle: u64,
}

/// Names a HIP stream. Zero is the default stream.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_stream_id_t {
    pub handle: u64,
}

/// Names a buffer. Zero is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_buffer_id_t {
    pub handle: u64,
}

/// Names a CPU or a GPU. Zero is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_agent_id_t {
    pub handle: u64,
}

/// Names a hardware or derived counter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_counter_id_t {
    pub handle: u64,
}

/// Names a set of counters that are collected together.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_counter_config_id_t {
    pub handle: u64,
}

/// Names an instantiated HIP graph. Zero is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_graph_exec_id_t {
    pub handle: u64,
}

/// Names a node of an instantiated HIP graph.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_graph_node_id_t {
    pub handle: u64,
}

/// The `internal` id of a record that no call caused.
/// ```c
/// #define ROCPROFILER_CORRELATION_ID_INTERNAL_NONE ROCPROFILER_UINT64_C(0)
/// ```
pub const ROCPROFILER_CORRELATION_ID_INTERNAL_NONE: u64 = 0;
/// The `ancestor` of an outermost call.
/// ```c
/// #define ROCPROFILER_CORRELATION_ID_ANCESTOR_NONE ROCPROFILER_UINT64_C(0)
/// ```
pub const ROCPROFILER_CORRELATION_ID_ANCESTOR_NONE: u64 = 0;

/// Ties together the records of one API call.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_correlation_id_t {
    /// Unique in the process, counted from 1.
    pub internal: u64,
    /// What the tool pushed, or supplied on request.
    pub external: rocprofiler_user_data_t,
    /// The `internal` id of the traced call inside which this one was made.
    pub ancestor: u64,
}

/// Ties asynchronous work to the API call that started it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_async_correlation_id_t {
    pub internal: u64,
    pub external: rocprofiler_user_data_t,
}

/// An extent or a position in three dimensions.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_dim3_t {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

/// What a tracing callback receives.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_record_t {
    pub context_id: rocprofiler_context_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    pub kind: rocprofiler_callback_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub phase: rocprofiler_callback_phase_t,
    /// The kind's `rocprofiler_callback_tracing_*_data_t`, valid until the callback returns.
    pub payload: *mut c_void,
}

/// Says what a buffered record is and where it lies.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_record_header_t {
    /// A `rocprofiler_buffer_category_t`, and a kind within that category. `hash` is both at once.
    /// ```c
    /// union {
    ///     struct {
    ///         uint32_t category;
    ///         uint32_t kind;
    ///     };
    ///     uint64_t hash;
    /// };
    /// ```
    pub category: u32,
    /// ```c
    /// ```
    pub kind: u32,
    /// The record, valid until the buffer's callback returns.
    pub payload: *mut c_void,
}

/// Which kernel ran where, and in what shape. Always 128 bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct rocprofiler_kernel_dispatch_info_t {
    /// Bytes in use, which leaves out the padding.
    pub size: u64,
    pub agent_id: rocprofiler_agent_id_t,
    pub queue_id: rocprofiler_queue_id_t,
    pub kernel_id: rocprofiler_kernel_id_t,
    pub dispatch_id: rocprofiler_dispatch_id_t,
    /// Scratch bytes for each work-item.
    pub private_segment_size: u32,
    /// LDS bytes for each workgroup.
    pub group_segment_size: u32,
    pub workgroup_size: rocprofiler_dim3_t,
    /// In work-items, not in workgroups.
    pub grid_size: rocprofiler_dim3_t,
    pub reserved_padding: [u8; 56],
}

impl Default for rocprofiler_kernel_dispatch_info_t {
    fn default() -> Self {
        // SAFETY: every field is made of integers.
        unsafe { core::mem::zeroed() }
    }
}

/// One dimension of a counter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_counter_record_dimension_info_t {
    pub name: *const c_char,
    /// How many positions the dimension has.
    pub instance_size: usize,
    pub id: rocprofiler_counter_dimension_id_t,
}

/// One value of one counter instance.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_counter_record_t {
    pub id: rocprofiler_counter_instance_id_t,
    pub counter_value: f64,
    /// Zero if the value belongs to no dispatch.
    pub dispatch_id: rocprofiler_dispatch_id_t,
    pub user_data: rocprofiler_user_data_t,
    pub agent_id: rocprofiler_agent_id_t,
}
