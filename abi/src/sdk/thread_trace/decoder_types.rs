//! The records that the thread trace decoder produces.

c_enum! {
    /// Notices about the quality of a trace.
    pub enum rocprofiler_thread_trace_decoder_info_t {
        ROCPROFILER_THREAD_TRACE_DECODER_INFO_NONE = 0,
        ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST = 1,
        ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE = 2,
        ROCPROFILER_THREAD_TRACE_DECODER_INFO_LAST = 3,
    }
}

/// An address, and the code object that it is in.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_decoder_pc_t {
    pub addr: usize,
    pub marker_id: usize,
}

/// One sample of up to four counters.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_decoder_perfevent_t {
    pub time: i64,
    pub events0: u16,
    pub events1: u16,
    pub events2: u16,
    pub events3: u16,
    pub CU: u8,
    pub bank: u8,
}

/// A wave started or ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_decoder_occupancy_t {
    pub pc: rocprofiler_thread_trace_decoder_pc_t,
    pub time: u64,
    pub reserved: u8,
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
    /// ```c
    /// uint32_t start : 1;
    /// uint32_t _rsvd : 31;
    /// ```
    pub bits: u32,
}

c_enum! {
    /// What a wave is doing.
    pub enum rocprofiler_thread_trace_decoder_wstate_type_t {
        ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EMPTY = 0,
        ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_IDLE = 1,
        ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC = 2,
        ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT = 3,
        ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_STALL = 4,
        ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_LAST = 5,
    }
}

/// A stretch of cycles that a wave spent in one state.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_decoder_wave_state_t {
    pub r#type: i32,
    pub duration: i32,
}

c_enum! {
    /// The class of an instruction.
    pub enum rocprofiler_thread_trace_decoder_inst_category_t {
        ROCPROFILER_THREAD_TRACE_DECODER_INST_NONE = 0,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM = 1,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_SALU = 2,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM = 3,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT = 4,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS = 5,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU = 6,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP = 7,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT = 8,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_IMMED = 9,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_CONTEXT = 10,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE = 11,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_BVH = 12,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_LAST = 13,
    }
}

/// One executed instruction. Times are in cycles.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_decoder_inst_t {
    /// ```c
    /// uint32_t category : 8;
    /// uint32_t stall : 24;
    /// ```
    pub bits: u32,
    pub duration: i32,
    pub time: i64,
    pub pc: rocprofiler_thread_trace_decoder_pc_t,
}

/// The life of one wave.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_decoder_wave_t {
    pub cu: u8,
    pub simd: u8,
    pub wave_id: u8,
    pub contexts: u8,
    pub _rsvd1: u32,
    pub _rsvd2: u32,
    pub _rsvd3: u32,
    pub begin_time: i64,
    pub end_time: i64,
    pub timeline_size: usize,
    pub instructions_size: usize,
    pub timeline_array: *mut rocprofiler_thread_trace_decoder_wave_state_t,
    pub instructions_array: *mut rocprofiler_thread_trace_decoder_inst_t,
}

c_enum! {
    /// Which records a decoder callback receives.
    pub enum rocprofiler_thread_trace_decoder_record_type_t {
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP = 0,
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY = 1,
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT = 2,
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE = 3,
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO = 4,
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DEBUG = 5,
        ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST = 6,
    }
}
