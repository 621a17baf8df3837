//! Tools' handles for AMD's decoder, each with the code objects whose instructions it may ask for.

use rocscope_abi::sdk::*;
use rocscope_comgr::Disassembler;
use rocscope_sdk_core::Result;
use rocscope_sync::{Lock, contain, warn_once};
use rocscope_trace_decoder::{Batch, CodeAddress, DecodeClient, LoadError, TraceDecoder};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Id = rocprofiler_thread_trace_decoder_id_t;

/// The ABI's callback, which also gets the types of record that later decoders have.
pub type RecordCallback = unsafe extern "C-unwind" fn(u32, *mut c_void, u64, *mut c_void);

static DECODERS: Lock<BTreeMap<u64, Arc<ToolDecoder>>> = Lock::new(BTreeMap::new());
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);

pub struct ToolDecoder {
    library: TraceDecoder,
    /// By id, with where each is loaded.
    code: Lock<BTreeMap<u64, (Range<u64>, Disassembler)>>,
}

impl ToolDecoder {
    pub fn create(folder: &Path) -> Result<Id> {
        let library = TraceDecoder::open(folder).map_err(|error| match error {
            LoadError::Unloadable(_) => ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE,
            LoadError::LacksFunctions => ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI,
        })?;
        let (handle, code) = (
            NEXT_HANDLE.fetch_add(1, Relaxed),
            Lock::new(BTreeMap::new()),
        );
        DECODERS
            .lock()
            .insert(handle, Arc::new(Self { library, code }));
        Ok(Id { handle })
    }

    pub fn destroy(id: Id) {
        let _freed_outside_the_lock = DECODERS.lock().remove(&id.handle);
    }

    pub fn find(id: Id) -> Result<Arc<Self>> {
        (DECODERS.lock().get(&id.handle).cloned()).ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)
    }

    pub fn load(&self, id: u64, place: Range<u64>, image: &[u8]) -> Result {
        let disassembler = Disassembler::new(image.to_vec()).map_err(|cause| {
            warn_once!("a code object cannot be disassembled for a thread trace: {cause}");
            ROCPROFILER_STATUS_ERROR
        })?;
        self.code.lock().insert(id, (place, disassembler));
        Ok(())
    }

    pub fn unload(&self, id: u64) -> Result {
        (self.code.lock().remove(&id).map(drop)).ok_or(ROCPROFILER_STATUS_ERROR)
    }

    pub fn notice(&self, notice: u32) -> Option<&'static CStr> {
        self.library.notice(notice)
    }

    /// # Safety
    /// `callback` may be called with `data`.
    pub unsafe fn decode(
        &self,
        stream: &[u8],
        callback: RecordCallback,
        data: *mut c_void,
    ) -> Result {
        let mut client = ToolClient {
            decoder: self,
            callback,
            data,
        };
        self.library
            .decode(stream, &mut client)
            .map_err(|error| error.status)
    }
}

struct ToolClient<'a> {
    decoder: &'a ToolDecoder,
    callback: RecordCallback,
    data: *mut c_void,
}

impl DecodeClient for ToolClient<'_> {
    fn receive(&mut self, batch: &Batch) {
        let (kind, first, count) = batch.raw();
        // SAFETY: the promise made to `decode`.
        unsafe { (self.callback)(kind, first, count, self.data) };
    }

    fn instruction(&mut self, address: CodeAddress) -> Option<(String, u64)> {
        let find = || {
            let (mut code, at) = (self.decoder.code.lock(), address.addr as u64);
            match address.marker_id as u64 {
                0 => {
                    let (place, object) = code.values_mut().rfind(|it| it.0.contains(&at))?;
                    object.instruction(at - place.start)
                }
                id => code.get_mut(&id)?.1.instruction(at),
            }
        };
        contain(find)?.map(|it| (it.text, it.size))
    }
}
