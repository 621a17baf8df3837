// The table of functions that rocDecode registers.

#pragma once

#include <rocprofiler-sdk/rocdecode/details/rocdecode_headers.h>

#if ROCPROFILER_SDK_USE_SYSTEM_ROCDECODE > 0
#include <rocdecode/amd_detail/rocdecode_api_trace.h>
#else

#define ROCDECODE_RUNTIME_API_TABLE_MAJOR_VERSION 0
#define ROCDECODE_RUNTIME_API_TABLE_STEP_VERSION 1

typedef rocDecStatus (*PfnRocDecCreateVideoParser)(
    RocdecVideoParser *parser_handle, RocdecParserParams *params);
typedef rocDecStatus (*PfnRocDecParseVideoData)(
    RocdecVideoParser parser_handle, RocdecSourceDataPacket *packet);
typedef rocDecStatus (*PfnRocDecDestroyVideoParser)(RocdecVideoParser parser_handle);
typedef rocDecStatus (*PfnRocDecCreateDecoder)(
    rocDecDecoderHandle *decoder_handle, RocDecoderCreateInfo *decoder_create_info);
typedef rocDecStatus (*PfnRocDecDestroyDecoder)(rocDecDecoderHandle decoder_handle);
typedef rocDecStatus (*PfnRocDecGetDecoderCaps)(RocdecDecodeCaps *decode_caps);
typedef rocDecStatus (*PfnRocDecDecodeFrame)(
    rocDecDecoderHandle decoder_handle, RocdecPicParams *pic_params);
typedef rocDecStatus (*PfnRocDecGetDecodeStatus)(
    rocDecDecoderHandle decoder_handle, int pic_idx, RocdecDecodeStatus *decode_status);
typedef rocDecStatus (*PfnRocDecReconfigureDecoder)(
    rocDecDecoderHandle decoder_handle, RocdecReconfigureDecoderInfo *reconfig_params);
typedef rocDecStatus (*PfnRocDecGetVideoFrame)(
    rocDecDecoderHandle decoder_handle, int pic_idx, void *dev_mem_ptr[3],
    uint32_t *horizontal_pitch, RocdecProcParams *vid_postproc_params);
typedef const char *(*PfnRocDecGetErrorName)(rocDecStatus rocdec_status);
typedef rocDecStatus (*PfnRocDecCreateBitstreamReader)(
    RocdecBitstreamReader *bs_reader_handle, const char *input_file_path);
typedef rocDecStatus (*PfnRocDecGetBitstreamCodecType)(
    RocdecBitstreamReader bs_reader_handle, rocDecVideoCodec *codec_type);
typedef rocDecStatus (*PfnRocDecGetBitstreamBitDepth)(
    RocdecBitstreamReader bs_reader_handle, int *bit_depth);
typedef rocDecStatus (*PfnRocDecGetBitstreamPicData)(
    RocdecBitstreamReader bs_reader_handle, uint8_t **pic_data, int *pic_size, int64_t *pts);
typedef rocDecStatus (*PfnRocDecDestroyBitstreamReader)(RocdecBitstreamReader bs_reader_handle);

typedef struct RocDecodeDispatchTable {
    size_t size;
    PfnRocDecCreateVideoParser pfn_rocdec_create_video_parser;
    PfnRocDecParseVideoData pfn_rocdec_parse_video_data;
    PfnRocDecDestroyVideoParser pfn_rocdec_destroy_video_parser;
    PfnRocDecCreateDecoder pfn_rocdec_create_decoder;
    PfnRocDecDestroyDecoder pfn_rocdec_destroy_decoder;
    PfnRocDecGetDecoderCaps pfn_rocdec_get_gecoder_caps;
    PfnRocDecDecodeFrame pfn_rocdec_decode_frame;
    PfnRocDecGetDecodeStatus pfn_rocdec_get_decode_status;
    PfnRocDecReconfigureDecoder pfn_rocdec_reconfigure_decoder;
    PfnRocDecGetVideoFrame pfn_rocdec_get_video_frame;
    PfnRocDecGetErrorName pfn_rocdec_get_error_name;
    PfnRocDecCreateBitstreamReader pfn_rocdec_create_bitstream_reader;
    PfnRocDecGetBitstreamCodecType pfn_rocdec_get_bitstream_codec_type;
    PfnRocDecGetBitstreamBitDepth pfn_rocdec_get_bitstream_bit_depth;
    PfnRocDecGetBitstreamPicData pfn_rocdec_get_bitstream_pic_data;
    PfnRocDecDestroyBitstreamReader pfn_rocdec_destroy_bitstream_reader;
} RocDecodeDispatchTable;

#endif
