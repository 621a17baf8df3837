//! AMD's `librocprof-trace-decoder.so`, which finds each instruction of a thread trace and its times.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::indexing_slicing
    )
)]

use std::ffi::{CStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fmt, mem, ptr, slice};

use rocscope_abi::sdk::*;
use rocscope_lean::library::{self, Library};
use rocscope_lean::text;

pub const FILE: &str = "librocprof-trace-decoder.so";

const SUCCESS: u32 = 0;
const OUT_OF_RESOURCES: u32 = 2;
const INVALID_ARGUMENT: u32 = 3;
const INVALID_STREAM: u32 = 4;

/// An offset in the code object with the id `marker_id`, or if that is 0 a loaded address.
pub type CodeAddress = rocprofiler_thread_trace_decoder_pc_t;

type Data = *mut c_void;
type OnData = unsafe extern "C-unwind" fn(*mut *const u8, *mut u64, Data) -> u64;
type OnRecords = unsafe extern "C-unwind" fn(u32, Data, u64, Data) -> u32;
type OnInstruction =
    unsafe extern "C-unwind" fn(*mut u8, *mut u64, *mut u64, CodeAddress, Data) -> u32;
type Parse = unsafe extern "C-unwind" fn(OnData, OnRecords, OnInstruction, Data) -> u32;
type Explain = unsafe extern "C-unwind" fn(u32) -> *const c_char;

#[derive(Clone, Copy)]
pub struct TraceDecoder {
    parse: Parse,
    explain_notice: Explain,
    explain_status: Explain,
}

#[derive(Debug)]
pub enum LoadError {
    /// With the loader's words.
    Unloadable(String),
    LacksFunctions,
}

impl fmt::Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unloadable(cause) => out.write_str(cause),
            Self::LacksFunctions => write!(out, "{FILE} lacks the functions of ROCm 7.0"),
        }
    }
}

#[derive(Debug)]
pub struct DecodeError {
    /// As the SDK reports it.
    pub status: rocprofiler_status_t,
    pub text: String,
}

/// Some records of one type, which last as long as the call that gives them.
pub struct Batch {
    kind: u32,
    first: Data,
    count: u64,
}

pub struct DecodedWave<'a> {
    pub wave: &'a rocprofiler_thread_trace_decoder_wave_t,
    pub states: &'a [rocprofiler_thread_trace_decoder_wave_state_t],
    pub instructions: &'a [rocprofiler_thread_trace_decoder_inst_t],
}

pub enum Decoded<'a> {
    /// Such as 9.
    Generation(u64),
    Occupancy(&'a [rocprofiler_thread_trace_decoder_occupancy_t]),
    Counters(&'a [rocprofiler_thread_trace_decoder_perfevent_t]),
    Waves(Vec<DecodedWave<'a>>),
    /// For [`TraceDecoder::notice`].
    Notices(&'a [u32]),
    Other,
}

/// # Safety
/// `first` is null, or points to `count` items that outlive the result.
unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    match first.is_null() {
        true => &[],
        // SAFETY: the caller's promise.
        false => unsafe { slice::from_raw_parts(first, count) },
    }
}

impl Batch {
    /// The type, the first record and the count, as a tool gets them.
    pub fn raw(&self) -> (u32, Data, u64) {
        (self.kind, self.first, self.count)
    }

    pub fn decoded(&self) -> Decoded<'_> {
        let (first, count) = (self.first, self.count as usize);
        // SAFETY: the decoder gave that many records of that type, and a wave's lists with it.
        unsafe {
            match rocprofiler_thread_trace_decoder_record_type_t::from_raw(self.kind) {
                Some(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP) => {
                    Decoded::Generation(first as u64)
                }
                Some(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY) => {
                    Decoded::Occupancy(list(first.cast(), count))
                }
                Some(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT) => {
                    Decoded::Counters(list(first.cast(), count))
                }
                Some(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO) => {
                    Decoded::Notices(list(first.cast(), count))
                }
                Some(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) => {
                    let waves =
                        list::<rocprofiler_thread_trace_decoder_wave_t>(first.cast(), count);
                    let waves = waves.iter().map(|wave| DecodedWave {
                        wave,
                        states: list(wave.timeline_array, wave.timeline_size),
                        instructions: list(wave.instructions_array, wave.instructions_size),
                    });
                    Decoded::Waves(waves.collect())
                }
                _ => Decoded::Other,
            }
        }
    }
}

/// Who a stream is decoded for.
pub trait DecodeClient {
    fn receive(&mut self, batch: &Batch);

    /// Its text and its size in bytes.
    fn instruction(&mut self, address: CodeAddress) -> Option<(String, u64)>;
}

struct Decoding<'a> {
    /// Empty once the decoder has taken it.
    stream: &'a [u8],
    client: &'a mut dyn DecodeClient,
}

unsafe extern "C-unwind" fn give_stream(bytes: *mut *const u8, size: *mut u64, data: Data) -> u64 {
    // SAFETY: the decoder passes places for both, and the data from `decode`.
    unsafe {
        let stream = mem::take(&mut (*data.cast::<Decoding>()).stream);
        (*bytes, *size) = (stream.as_ptr(), stream.len() as u64);
        *size
    }
}

unsafe extern "C-unwind" fn take_records(kind: u32, first: Data, count: u64, data: Data) -> u32 {
    // SAFETY: this is the data from `decode`.
    unsafe { &mut *data.cast::<Decoding>() }
        .client
        .receive(&Batch { kind, first, count });
    SUCCESS
}

unsafe extern "C-unwind" fn give_instruction(
    place: *mut u8,
    size: *mut u64,
    room: *mut u64,
    address: CodeAddress,
    data: Data,
) -> u32 {
    // SAFETY: the decoder passes `room` bytes at `place`, two numbers, and the data from `decode`.
    unsafe {
        let Some((text, bytes)) = (*data.cast::<Decoding>()).client.instruction(address) else {
            return INVALID_ARGUMENT;
        };
        if room.replace(text.len() as u64) < text.len() as u64 {
            return OUT_OF_RESOURCES;
        }
        ptr::copy_nonoverlapping(text.as_ptr(), place, text.len());
        *size = bytes;
    }
    SUCCESS
}

impl TraceDecoder {
    /// With an empty `folder`, the loader searches as for any library. It stays loaded.
    pub fn open(folder: &Path) -> Result<Self, LoadError> {
        let path = text::Path::of(&[folder.join(FILE).as_os_str().as_bytes()]);
        let library = Library::open(&path, libc::RTLD_LOCAL).ok_or_else(|| {
            LoadError::Unloadable(String::from_utf8_lossy(library::last_error().bytes()).into())
        })?;
        let find =
            |name| (library.address(name).map(|it| it.as_ptr())).ok_or(LoadError::LacksFunctions);
        // SAFETY: each symbol has the type that `trace_decoder_api.h` gives it.
        unsafe {
            let explainer = |name| find(name).map(|it| mem::transmute::<Data, Explain>(it));
            Ok(Self {
                parse: mem::transmute::<Data, Parse>(find(c"rocprof_trace_decoder_parse_data")?),
                explain_notice: explainer(c"rocprof_trace_decoder_get_info_string")?,
                explain_status: explainer(c"rocprof_trace_decoder_get_status_string")?,
            })
        }
    }

    pub fn decode(self, stream: &[u8], client: &mut dyn DecodeClient) -> Result<(), DecodeError> {
        let mut decoding = Decoding { stream, client };
        let data = ptr::from_mut(&mut decoding).cast();
        // SAFETY: the callbacks get their data.
        let answer = unsafe { (self.parse)(give_stream, take_records, give_instruction, data) };
        let status = match answer {
            SUCCESS => return Ok(()),
            INVALID_ARGUMENT => ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT,
            INVALID_STREAM => ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED,
            _ => ROCPROFILER_STATUS_ERROR,
        };
        let text = explain(self.explain_status, answer).unwrap_or(c"unknown error");
        let text = text.to_string_lossy().into_owned();
        Err(DecodeError { status, text })
    }

    pub fn notice(self, notice: u32) -> Option<&'static CStr> {
        explain(self.explain_notice, notice)
    }
}

fn explain(function: Explain, number: u32) -> Option<&'static CStr> {
    // SAFETY: both functions give null or a static text, and the library is never closed.
    unsafe { function(number).as_ref().map(|text| CStr::from_ptr(text)) }
}
