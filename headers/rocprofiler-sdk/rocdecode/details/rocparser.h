// The types of rocDecode's parser that traced calls carry.

#pragma once

#include <rocprofiler-sdk/rocdecode/details/rocdecode.h>

typedef void *RocdecVideoParser;
typedef uint64_t RocdecTimeStamp;

typedef struct {
    rocDecVideoCodec codec;
    struct {
        uint32_t numerator;
        uint32_t denominator;
    } frame_rate;
    uint8_t progressive_sequence;
    uint8_t bit_depth_luma_minus8;
    uint8_t bit_depth_chroma_minus8;
    uint8_t min_num_decode_surfaces;
    uint32_t coded_width;
    uint32_t coded_height;
    struct {
        int left;
        int top;
        int right;
        int bottom;
    } display_area;
    rocDecVideoChromaFormat chroma_format;
    uint32_t bitrate;
    struct {
        int x;
        int y;
    } display_aspect_ratio;
    struct {
        uint8_t video_format : 3;
        uint8_t video_full_range_flag : 1;
        uint8_t reserved_zero_bits : 4;
        uint8_t color_primaries;
        uint8_t transfer_characteristics;
        uint8_t matrix_coefficients;
    } video_signal_description;
    uint32_t seqhdr_data_length;
} RocdecVideoFormat;

typedef struct {
    RocdecVideoFormat format;
    uint32_t max_width;
    uint32_t max_height;
    uint8_t raw_seqhdr_data[1024];
} RocdecVideoFormatEx;

typedef enum {
    ROCDEC_PKT_ENDOFSTREAM = 1,
    ROCDEC_PKT_TIMESTAMP = 2,
    ROCDEC_PKT_DISCONTINUITY = 4,
    ROCDEC_PKT_ENDOFPICTURE = 8,
    ROCDEC_PKT_NOTIFY_EOS = 16,
} RocdecVideoPacketFlags;

typedef struct _RocdecSourceDataPacket {
    uint32_t flags;
    uint32_t payload_size;
    const uint8_t *payload;
    RocdecTimeStamp pts;
} RocdecSourceDataPacket;

typedef struct _RocdecParserDispInfo {
    int picture_index;
    int progressive_frame;
    int top_field_first;
    int repeat_first_field;
    RocdecTimeStamp pts;
} RocdecParserDispInfo;

typedef struct _RocdecOperatingPointInfo {
    rocDecVideoCodec codec;
    union {
        struct {
            uint8_t operating_points_cnt;
            uint8_t reserved24_bits[3];
            uint16_t operating_points_idc[32];
        } av1;
        uint8_t codec_reserved[1024];
    };
} RocdecOperatingPointInfo;

typedef struct _RocdecSeiMessage {
    uint8_t sei_message_type;
    uint8_t reserved[3];
    uint32_t sei_message_size;
} RocdecSeiMessage;

typedef struct _RocdecSeiMessageInfo {
    void *sei_data;
    RocdecSeiMessage *sei_message;
    uint32_t sei_message_count;
    uint32_t picIdx;
} RocdecSeiMessageInfo;

typedef int (*PFNVIDSEQUENCECALLBACK)(void *user_data, RocdecVideoFormat *format);
typedef int (*PFNVIDDECODECALLBACK)(void *user_data, RocdecPicParams *picture);
typedef int (*PFNVIDDISPLAYCALLBACK)(void *user_data, RocdecParserDispInfo *display);
typedef int (*PFNVIDSEIMSGCALLBACK)(void *user_data, RocdecSeiMessageInfo *messages);

typedef struct _RocdecParserParams {
    rocDecVideoCodec codec_type;
    uint32_t max_num_decode_surfaces;
    uint32_t clock_rate;
    uint32_t error_threshold;
    uint32_t max_display_delay;
    uint32_t annex_b : 1;
    uint32_t reserved : 31;
    uint32_t reserved_1[4];
    void *user_data;
    PFNVIDSEQUENCECALLBACK pfn_sequence_callback;
    PFNVIDDECODECALLBACK pfn_decode_picture;
    PFNVIDDISPLAYCALLBACK pfn_display_picture;
    PFNVIDSEIMSGCALLBACK pfn_get_sei_msg;
    void *reserved_2[5];
    RocdecVideoFormatEx *ext_video_info;
} RocdecParserParams;
