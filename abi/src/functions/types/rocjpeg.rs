//! rocJPEG's types.

use super::*;

c_type! { typedef RocJpegHandle = *mut void }
c_type! { typedef RocJpegStreamHandle = *mut void }

c_type! { enum RocJpegBackend "14RocJpegBackend" }
c_type! { enum RocJpegChromaSubsampling "24RocJpegChromaSubsampling" }
c_type! { enum RocJpegStatus "13RocJpegStatus" }

c_type! { struct RocJpegDecodeParams "19RocJpegDecodeParams" [u32; 5] { output_format: int as 0, crop_rectangle: elided as 4, target_dimension: elided as 12 } }
c_type! { struct RocJpegImage "12RocJpegImage" [u64; 6] { channel: [*const void; 4] as 0, pitch: [uint; 4] as 32 } }
