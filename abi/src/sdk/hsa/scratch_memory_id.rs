//! Flags of scratch memory records.

c_enum! {
    /// How the runtime means to use a scratch allocation.
    pub enum rocprofiler_scratch_alloc_flag_t {
        ROCPROFILER_SCRATCH_ALLOC_FLAG_NONE = 0,
        /// It is released after one dispatch.
        ROCPROFILER_SCRATCH_ALLOC_FLAG_USE_ONCE = 1,
        /// It is the queue's second, smaller allocation.
        ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT = 2,
    }
}
