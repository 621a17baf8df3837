//! Types from other projects' headers that SDK structs hold. In C, most of the driver's are unions
//! of a word and its bit-fields.

pub type HsaCacheType = u32;
pub type HSA_CAPABILITY = u32;
pub type HSA_ENGINE_ID = u32;
pub type HSA_ENGINE_VERSION = u32;
pub type HSA_HEAPTYPE = u32;
pub type HSA_IOLINKTYPE = u32;
pub type HSA_LINKPROPERTY = u32;
pub type HSA_MEMORYPROPERTY = u32;

pub type roctx_range_id_t = u64;
pub type roctx_thread_id_t = u64;
pub type hsa_agent_s = core::ffi::c_void;
pub type ihipStream_t = core::ffi::c_void;
