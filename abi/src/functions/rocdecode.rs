//! rocDecode's `RocDecodeDispatchTable`.

functions! {
    table RocDecode, arguments rocprofiler_rocdecode_api_args_t;

    0 rocDecCreateVideoParser(parser_handle: *mut RocdecVideoParser, params: *mut RocdecParserParams) -> rocDecStatus;
    1 rocDecParseVideoData(parser_handle: RocdecVideoParser, packet: *mut RocdecSourceDataPacket) -> rocDecStatus;
    2 rocDecDestroyVideoParser(parser_handle: RocdecVideoParser) -> rocDecStatus;
    3 rocDecCreateDecoder(decoder_handle: *mut rocDecDecoderHandle, decoder_create_info: *mut RocDecoderCreateInfo) -> rocDecStatus;
    4 rocDecDestroyDecoder(decoder_handle: rocDecDecoderHandle) -> rocDecStatus;
    5 rocDecGetDecoderCaps(decode_caps: *mut RocdecDecodeCaps) -> rocDecStatus;
    6 rocDecDecodeFrame(decoder_handle: rocDecDecoderHandle, pic_params: *mut RocdecPicParams) -> rocDecStatus;
    7 rocDecGetDecodeStatus(decoder_handle: rocDecDecoderHandle, pic_idx: int, decode_status: *mut RocdecDecodeStatus) -> rocDecStatus;
    8 rocDecReconfigureDecoder(decoder_handle: rocDecDecoderHandle, reconfig_params: *mut RocdecReconfigureDecoderInfo) -> rocDecStatus;
    9 rocDecGetVideoFrame(decoder_handle: rocDecDecoderHandle, pic_idx: int, dev_mem_ptr: *mut *mut void, horizontal_pitch: *mut uint32_t, vid_postproc_params: *mut RocdecProcParams) -> rocDecStatus;
    10 rocDecGetErrorName(rocdec_status: rocDecStatus) -> *const c_char;
    11 rocDecCreateBitstreamReader(bs_reader_handle: *mut RocdecBitstreamReader, input_file_path: *const c_char) -> rocDecStatus, since 1;
    12 rocDecGetBitstreamCodecType(bs_reader_handle: RocdecBitstreamReader, codec_type: *mut rocDecVideoCodec) -> rocDecStatus, since 1;
    13 rocDecGetBitstreamBitDepth(bs_reader_handle: RocdecBitstreamReader, bit_depth: *mut int) -> rocDecStatus, since 1;
    14 rocDecGetBitstreamPicData(bs_reader_handle: RocdecBitstreamReader, pic_data: *mut *mut uint8_t, pic_size: *mut int, pts: *mut int64_t) -> rocDecStatus, since 1;
    15 rocDecDestroyBitstreamReader(bs_reader_handle: RocdecBitstreamReader) -> rocDecStatus, since 1;
}
