// The types of rocDecode's decoder that traced calls carry.

#pragma once

#include <rocprofiler-sdk/rocdecode/details/codec_params.h>

#include <stddef.h>
#include <stdint.h>

#define ROCDECODE_MAJOR_VERSION 0
#define ROCDECODE_MINOR_VERSION 10
#define ROCDECODE_MICRO_VERSION 0

typedef void *rocDecDecoderHandle;
typedef void *RocdecBitstreamReader;

typedef enum rocDecStatus_enum {
    ROCDEC_DEVICE_INVALID = -1,
    ROCDEC_CONTEXT_INVALID = -2,
    ROCDEC_RUNTIME_ERROR = -3,
    ROCDEC_OUTOF_MEMORY = -4,
    ROCDEC_INVALID_PARAMETER = -5,
    ROCDEC_NOT_IMPLEMENTED = -6,
    ROCDEC_NOT_INITIALIZED = -7,
    ROCDEC_NOT_SUPPORTED = -8,
    ROCDEC_SUCCESS = 0,
} rocDecStatus;

typedef enum rocDecVideoCodec_enum {
    rocDecVideoCodec_MPEG1 = 0,
    rocDecVideoCodec_MPEG2 = 1,
    rocDecVideoCodec_MPEG4 = 2,
    rocDecVideoCodec_AVC = 3,
    rocDecVideoCodec_HEVC = 4,
    rocDecVideoCodec_AV1 = 5,
    rocDecVideoCodec_VP8 = 6,
    rocDecVideoCodec_VP9 = 7,
    rocDecVideoCodec_JPEG = 8,
    rocDecVideoCodec_NumCodecs = 9,
    rocDecVideoCodec_YUV420 = 0x49595556,
    rocDecVideoCodec_YV12 = 0x59563132,
    rocDecVideoCodec_NV12 = 0x4e563132,
    rocDecVideoCodec_YUYV = 0x59555956,
    rocDecVideoCodec_UYVY = 0x55595659,
} rocDecVideoCodec;

typedef enum rocDecVideoSurfaceFormat_enum {
    rocDecVideoSurfaceFormat_NV12 = 0,
    rocDecVideoSurfaceFormat_P016 = 1,
    rocDecVideoSurfaceFormat_YUV444 = 2,
    rocDecVideoSurfaceFormat_YUV444_16Bit = 3,
    rocDecVideoSurfaceFormat_YUV420 = 4,
    rocDecVideoSurfaceFormat_YUV420_16Bit = 5,
} rocDecVideoSurfaceFormat;

typedef enum rocDecVideoChromaFormat_enum {
    rocDecVideoChromaFormat_Monochrome = 0,
    rocDecVideoChromaFormat_420 = 1,
    rocDecVideoChromaFormat_422 = 2,
    rocDecVideoChromaFormat_444 = 3,
} rocDecVideoChromaFormat;

typedef enum rocDecodeStatus_enum {
    rocDecodeStatus_Invalid = 0,
    rocDecodeStatus_InProgress = 1,
    rocDecodeStatus_Success = 2,
    rocDecodeStatus_Error = 8,
    rocDecodeStatus_Error_Concealed = 9,
    rocDecodeStatus_Displaying = 10,
} rocDecDecodeStatus;

typedef struct _RocdecDecodeCaps {
    uint8_t device_id;
    rocDecVideoCodec codec_type;
    rocDecVideoChromaFormat chroma_format;
    uint32_t bit_depth_minus_8;
    uint32_t reserved_1[3];
    uint8_t is_supported;
    uint8_t num_decoders;
    uint16_t output_format_mask;
    uint32_t max_width;
    uint32_t max_height;
    uint16_t min_width;
    uint16_t min_height;
    uint32_t reserved_2[6];
} RocdecDecodeCaps;

typedef struct _RocDecoderCreateInfo {
    uint8_t device_id;
    uint32_t width;
    uint32_t height;
    uint32_t num_decode_surfaces;
    rocDecVideoCodec codec_type;
    rocDecVideoChromaFormat chroma_format;
    uint32_t bit_depth_minus_8;
    uint32_t intra_decode_only;
    uint32_t max_width;
    uint32_t max_height;
    struct {
        int16_t left;
        int16_t top;
        int16_t right;
        int16_t bottom;
    } display_rect;
    rocDecVideoSurfaceFormat output_format;
    uint32_t target_width;
    uint32_t target_height;
    uint32_t num_output_surfaces;
    struct {
        int16_t left;
        int16_t top;
        int16_t right;
        int16_t bottom;
    } target_rect;
    uint32_t reserved_2[4];
} RocDecoderCreateInfo;

typedef struct _RocdecDecodeStatus {
    rocDecDecodeStatus decode_status;
    uint32_t reserved[31];
    void *p_reserved[8];
} RocdecDecodeStatus;

typedef struct _RocdecReconfigureDecoderInfo {
    uint32_t width;
    uint32_t height;
    uint32_t target_width;
    uint32_t target_height;
    uint32_t num_decode_surfaces;
    uint32_t reserved_1[12];
    struct {
        int16_t left;
        int16_t top;
        int16_t right;
        int16_t bottom;
    } display_rect;
    struct {
        int16_t left;
        int16_t top;
        int16_t right;
        int16_t bottom;
    } target_rect;
    uint32_t reserved_2[11];
} RocdecReconfigureDecoderInfo;

typedef struct _RocdecPicParams {
    int pic_width;
    int pic_height;
    int curr_pic_idx;
    int field_pic_flag;
    int bottom_field_flag;
    int second_field;
    uint32_t bitstream_data_len;
    const uint8_t *bitstream_data;
    uint32_t num_slices;
    int ref_pic_flag;
    int intra_pic_flag;
    uint32_t reserved[30];
    union {
        RocdecMpeg2PicParams mpeg2;
        RocdecAvcPicParams avc;
        RocdecHevcPicParams hevc;
        RocdecVc1PicParams vc1;
        RocdecJPEGPicParams jpeg;
        RocdecVp9PicParams vp9;
        RocdecAv1PicParams av1;
        uint32_t codec_reserved[256];
    } pic_params;
    union {
        RocdecAvcSliceParams *avc;
        RocdecHevcSliceParams *hevc;
        RocdecVp9SliceParams *vp9;
        RocdecAv1SliceParams *av1;
    } slice_params;
    union {
        RocdecAvcIQMatrix avc;
        RocdecHevcIQMatrix hevc;
    } iq_matrix;
} RocdecPicParams;

typedef struct _RocdecProcParams {
    int progressive_frame;
    int top_field_first;
    uint32_t reserved_flags[2];
    uint64_t raw_input_dptr;
    uint32_t raw_input_pitch;
    uint32_t raw_input_format;
    uint64_t raw_output_dptr;
    uint32_t raw_output_pitch;
    uint32_t raw_output_format;
    uint32_t reserved[16];
} RocdecProcParams;
