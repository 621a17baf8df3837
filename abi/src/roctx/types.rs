//! The values that markers take and return.

/// Names a range made by `roctxRangeStartA`. The first is 1.
pub type roctx_range_id_t = u64;
/// A kernel thread id, as `gettid` returns it.
pub type roctx_thread_id_t = u64;
