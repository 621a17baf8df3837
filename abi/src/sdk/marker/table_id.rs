//! The tables that roctx registers.

c_enum! {
    /// The tables in the order of registration. The last is a view of the first.
    pub enum rocprofiler_marker_table_id_t {
        ROCPROFILER_MARKER_TABLE_ID_NONE = -1,
        ROCPROFILER_MARKER_TABLE_ID_RoctxCore = 0,
        ROCPROFILER_MARKER_TABLE_ID_RoctxControl = 1,
        ROCPROFILER_MARKER_TABLE_ID_RoctxName = 2,
        ROCPROFILER_MARKER_TABLE_ID_RoctxCoreRange = 3,
        ROCPROFILER_MARKER_TABLE_ID_LAST = 4,
    }
}
