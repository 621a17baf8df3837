// The table of functions that rocJPEG registers.

#pragma once

#include <rocprofiler-sdk/rocjpeg/details/rocjpeg_headers.h>

#define ROCJPEG_RUNTIME_API_TABLE_MAJOR_VERSION 0
#define ROCJPEG_RUNTIME_API_TABLE_STEP_VERSION 0

typedef RocJpegStatus (*PfnRocJpegStreamCreate)(RocJpegStreamHandle *jpeg_stream_handle);
typedef RocJpegStatus (*PfnRocJpegStreamParse)(
    const unsigned char *data, size_t length, RocJpegStreamHandle jpeg_stream_handle);
typedef RocJpegStatus (*PfnRocJpegStreamDestroy)(RocJpegStreamHandle jpeg_stream_handle);
typedef RocJpegStatus (*PfnRocJpegCreate)(
    RocJpegBackend backend, int device_id, RocJpegHandle *handle);
typedef RocJpegStatus (*PfnRocJpegDestroy)(RocJpegHandle handle);
typedef RocJpegStatus (*PfnRocJpegGetImageInfo)(
    RocJpegHandle handle, RocJpegStreamHandle jpeg_stream_handle, uint8_t *num_components,
    RocJpegChromaSubsampling *subsampling, uint32_t *widths, uint32_t *heights);
typedef RocJpegStatus (*PfnRocJpegDecode)(
    RocJpegHandle handle, RocJpegStreamHandle jpeg_stream_handle,
    const RocJpegDecodeParams *decode_params, RocJpegImage *destination);
typedef RocJpegStatus (*PfnRocJpegDecodeBatched)(
    RocJpegHandle handle, RocJpegStreamHandle *jpeg_stream_handles, int batch_size,
    const RocJpegDecodeParams *decode_params, RocJpegImage *destinations);
typedef const char *(*PfnRocJpegGetErrorName)(RocJpegStatus rocjpeg_status);

typedef struct RocJpegDispatchTable {
    size_t size;
    PfnRocJpegStreamCreate pfn_rocjpeg_stream_create;
    PfnRocJpegStreamParse pfn_rocjpeg_stream_parse;
    PfnRocJpegStreamDestroy pfn_rocjpeg_stream_destroy;
    PfnRocJpegCreate pfn_rocjpeg_create;
    PfnRocJpegDestroy pfn_rocjpeg_destroy;
    PfnRocJpegGetImageInfo pfn_rocjpeg_get_image_info;
    PfnRocJpegDecode pfn_rocjpeg_decode;
    PfnRocJpegDecodeBatched pfn_rocjpeg_decode_batched;
    PfnRocJpegGetErrorName pfn_rocjpeg_get_error_name;
} RocJpegDispatchTable;
