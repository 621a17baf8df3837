//! rocJPEG's `RocJpegDispatchTable`.

functions! {
    table RocJpeg, arguments rocprofiler_rocjpeg_api_args_t;

    0 rocJpegStreamCreate(jpeg_stream_handle: *mut RocJpegStreamHandle) -> RocJpegStatus;
    1 rocJpegStreamParse(data: *const uchar, length: size_t, jpeg_stream_handle: RocJpegStreamHandle) -> RocJpegStatus;
    2 rocJpegStreamDestroy(jpeg_stream_handle: RocJpegStreamHandle) -> RocJpegStatus;
    3 rocJpegCreate(backend: RocJpegBackend, device_id: int, handle: *mut RocJpegHandle) -> RocJpegStatus;
    4 rocJpegDestroy(handle: RocJpegHandle) -> RocJpegStatus;
    5 rocJpegGetImageInfo(handle: RocJpegHandle, jpeg_stream_handle: RocJpegStreamHandle, num_components: *mut uint8_t, subsampling: *mut RocJpegChromaSubsampling, widths: *mut uint32_t, heights: *mut uint32_t) -> RocJpegStatus;
    6 rocJpegDecode(handle: RocJpegHandle, jpeg_stream_handle: RocJpegStreamHandle, decode_params: *const RocJpegDecodeParams, destination: *mut RocJpegImage) -> RocJpegStatus;
    7 rocJpegDecodeBatched(handle: RocJpegHandle, jpeg_stream_handles: *mut RocJpegStreamHandle, batch_size: int, decode_params: *const RocJpegDecodeParams, destinations: *mut RocJpegImage) -> RocJpegStatus;
    8 rocJpegGetErrorName(rocjpeg_status: RocJpegStatus) -> *const c_char;
}
