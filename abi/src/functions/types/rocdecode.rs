//! rocDecode's types.

use super::*;

c_type! { typedef RocdecBitstreamReader = *mut void }
c_type! { typedef rocDecDecoderHandle = *mut void }
c_type! { typedef RocdecVideoParser = *mut void }

c_type! { enum rocDecDecodeStatus "20rocDecodeStatus_enum" { 0 "Invalid", 1 "InProgress", 2 "Success", 8 "Error", 9 "Error_Concealed", 10 "Displaying" } }
c_type! { enum rocDecStatus "17rocDecStatus_enum" { -1 "DEVICE_INVALID", -2 "CONTEXT_INVALID", -3 "RUNTIME_ERROR", -4 "OUTOF_MEMORY", -5 "INVALID_PARAMETER", -6 "NOT_IMPLEMENTED", -7 "NOT_INITIALIZED", -8 "NOT_SUPPORTED", 0 "SUCCESS" } }
c_type! { enum rocDecVideoChromaFormat "28rocDecVideoChromaFormat_enum" { 0 "Monochrome", 1 "420", 2 "422", 3 "444" } }
c_type! { enum rocDecVideoCodec "21rocDecVideoCodec_enum" { 0 "MPEG1", 1 "MPEG2", 2 "MPEG4", 3 "AVC", 4 "HEVC", 5 "AV1", 6 "VP8", 7 "VP9", 8 "JPEG", 9 "NumCodecs", 1230591318 "YUV420", 1498820914 "YV12", 1314271538 "NV12", 1498765654 "YUYV", 1431918169 "UYVY" } }

c_type! { struct RocdecDecodeCaps "17_RocdecDecodeCaps" [u32; 17] { device_id: uchar as 0, codec_type: rocDecVideoCodec as 4, chroma_format: rocDecVideoChromaFormat as 8, bit_depth_minus_8: uint as 12, is_supported: uchar as 28, num_decoders: uchar as 29, output_format_mask: ushort as 30, max_width: uint as 32, max_height: uint as 36, min_width: ushort as 40, min_height: ushort as 42 } }
c_type! { struct RocdecDecodeStatus "19_RocdecDecodeStatus" [u64; 24] { decode_status: rocDecDecodeStatus as 0 } }
c_type! { struct RocDecoderCreateInfo "21_RocDecoderCreateInfo" [u32; 22] { device_id: uchar as 0, width: uint as 4, height: uint as 8, num_decode_surfaces: uint as 12, codec_type: rocDecVideoCodec as 16, chroma_format: rocDecVideoChromaFormat as 20, bit_depth_minus_8: uint as 24, intra_decode_only: uint as 28, max_width: uint as 32, max_height: uint as 36, target_width: uint as 52, target_height: uint as 56, num_output_surfaces: uint as 60 } }
c_type! { struct RocdecParserParams "19_RocdecParserParams" [u64; 16] { codec_type: rocDecVideoCodec as 0, max_num_decode_surfaces: uint as 4, clock_rate: uint as 8, error_threshold: uint as 12, max_display_delay: uint as 16, user_data: *const void as 40, ext_video_info: *const void as 120 } }
c_type! { struct RocdecPicParams "16_RocdecPicParams" [u64; 295] { pic_width: int as 0, pic_height: int as 4, curr_pic_idx: int as 8, field_pic_flag: int as 12, bottom_field_flag: int as 16, second_field: int as 20, bitstream_data_len: uint as 24, bitstream_data: *const void as 32, num_slices: uint as 40, ref_pic_flag: int as 44, intra_pic_flag: int as 48 } }
c_type! { struct RocdecProcParams "17_RocdecProcParams" [u64; 14] { progressive_frame: int as 0, top_field_first: int as 4, raw_input_dptr: ulong as 16, raw_input_pitch: uint as 24, raw_input_format: uint as 28, raw_output_dptr: ulong as 32, raw_output_pitch: uint as 40, raw_output_format: uint as 44 } }
c_type! { struct RocdecReconfigureDecoderInfo "29_RocdecReconfigureDecoderInfo" [u32; 32] { width: uint as 0, height: uint as 4, target_width: uint as 8, target_height: uint as 12, num_decode_surfaces: uint as 16 } }
c_type! { struct RocdecSourceDataPacket "23_RocdecSourceDataPacket" [u64; 3] { flags: uint as 0, payload_size: uint as 4, payload: *const void as 8, pts: ulong as 16 } }
