//! Finds the program's libcupti, and calls it.

#![expect(unsafe_code)]

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{mem, ptr};

use rocscope_lean::library::{self, Library};
use rocscope_lean::objects;
use rocscope_lean::text::Path;
use rocscope_recorder_core::sys::c_text;
use rocscope_session::cupti_places;

use super::record::RawRecord;
use crate::layout::*;

pub type Subscriber = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);
pub type Requested = unsafe extern "C" fn(*mut *mut u8, *mut usize, *mut usize);
pub type Completed = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

fn find() -> Option<Library> {
    let open = |path: &PathBuf| {
        Library::open(&Path::of(&[path.as_os_str().as_bytes()]), 0).or_else(|| {
            // The program must not take the error for its own.
            library::last_error();
            None
        })
    };
    Library::loaded(|object| object.name().starts_with(b"libcupti")).or_else(|| {
        let runtime = objects::find(|object| {
            (object.name().starts_with(b"libcudart.so"))
                .then(|| PathBuf::from(OsStr::from_bytes(object.path())))
        });
        cupti_places(runtime.as_deref()).iter().find_map(open)
    })
}

macro_rules! functions {
    ($($field:ident = $symbol:literal($($argument:ty),*);)*) => {
        pub struct Cupti {
            $($field: unsafe extern "C" fn($($argument),*) -> u32,)*
        }

        impl Cupti {
            pub fn open() -> Result<Self, String> {
                let library = find()
                    .ok_or("no libcupti of CUDA 12 or 13 was found: add its folder to LD_LIBRARY_PATH")?;
                Ok(Self {$($field: {
                    let address = (library.address($symbol))
                        .ok_or_else(|| format!("libcupti lacks {}", $symbol.to_string_lossy()))?;
                    // SAFETY: this is the function's signature.
                    unsafe { mem::transmute::<*mut c_void, unsafe extern "C" fn($($argument),*) -> u32>(address.as_ptr()) }
                },)*})
            }
        }
    };
}

functions! {
    result_string = c"cuptiGetResultString"(u32, *mut *const c_char);
    callback_name = c"cuptiGetCallbackName"(u32, u32, *mut *const c_char);
    subscribe = c"cuptiSubscribe"(*mut *mut c_void, Subscriber, *mut c_void);
    enable_callback = c"cuptiEnableCallback"(u32, *mut c_void, u32, u32);
    set_thread_id_type = c"cuptiSetThreadIdType"(u32);
    register_clock = c"cuptiActivityRegisterTimestampCallback"(extern "C" fn() -> u64);
    register_buffers = c"cuptiActivityRegisterCallbacks"(Requested, Completed);
    enable = c"cuptiActivityEnable"(u32);
    flush = c"cuptiActivityFlushAll"(u32);
    dropped = c"cuptiActivityGetNumDroppedRecords"(*mut c_void, u32, *mut usize);
    next_record = c"cuptiActivityGetNextRecord"(*mut u8, usize, *mut *mut u8);
    push_external_id = c"cuptiActivityPushExternalCorrelationId"(u32, u64);
    pop_external_id = c"cuptiActivityPopExternalCorrelationId"(u32, *mut u64);
}

impl Cupti {
    fn check(&self, action: &str, result: u32) -> Result<(), String> {
        if result == 0 {
            return Ok(());
        }
        let mut text = ptr::null();
        // SAFETY: it gives a static string, or leaves NULL.
        let text = unsafe {
            (self.result_string)(result, &raw mut text);
            String::from_utf8_lossy(c_text(text))
        };
        Err(format!("CUPTI cannot {action}: error {result} {text}")
            .trim_end()
            .into())
    }

    /// `functions` are those that `callback` hears of, each with its domain.
    pub fn subscribe(&self, callback: Subscriber, functions: &[(u32, u32)]) -> Result<(), String> {
        let mut handle = ptr::null_mut();
        // SAFETY: the handle is valid for writing.
        match unsafe { (self.subscribe)(&raw mut handle, callback, ptr::null_mut()) } {
            HAS_SUBSCRIBER => {
                return Err("another profiler uses CUPTI, which serves only one".into());
            }
            result => self.check("start", result)?,
        }
        functions.iter().try_for_each(|&(domain, function)| {
            // SAFETY: the handle is CUPTI's.
            self.check("call back", unsafe {
                (self.enable_callback)(1, handle, domain, function)
            })
        })
    }

    /// Must come before [`Self::enable`].
    pub fn configure(
        &self,
        clock: extern "C" fn() -> u64,
        requested: Requested,
        completed: Completed,
    ) -> Result<(), String> {
        // SAFETY: the functions stay loaded.
        unsafe {
            self.check(
                "use the kernel's thread ids",
                (self.set_thread_id_type)(SYSTEM_THREAD_IDS),
            )?;
            self.check("use rocscope's clock", (self.register_clock)(clock))?;
            self.check(
                "take buffers",
                (self.register_buffers)(requested, completed),
            )
        }
    }

    pub fn enable(&self, kind: u32) -> Result<(), String> {
        // SAFETY: no memory is involved.
        self.check(&format!("record activities of kind {kind}"), unsafe {
            (self.enable)(kind)
        })
    }

    pub fn flush(&self, flags: u32) -> Result<(), String> {
        // SAFETY: no memory is involved.
        self.check("deliver its records", unsafe { (self.flush)(flags) })
    }

    /// How many records it has dropped since the last call.
    pub fn dropped(&self) -> u64 {
        let mut count = 0;
        // SAFETY: the count is valid for writing.
        unsafe { (self.dropped)(ptr::null_mut(), 0, &raw mut count) };
        count as u64
    }

    /// Empty if `domain` has no such function.
    pub fn function_name(&self, domain: u32, function: u32) -> &'static [u8] {
        let mut name = ptr::null();
        // SAFETY: it gives a static string.
        unsafe {
            match (self.callback_name)(domain, function, &raw mut name) {
                0 => c_text(name),
                _ => &[],
            }
        }
    }

    /// # Safety
    /// CUPTI has filled `len` bytes of `buffer`.
    #[inline]
    pub unsafe fn for_each_record(
        &self,
        buffer: *mut u8,
        len: usize,
        mut visit: impl FnMut(RawRecord),
    ) -> Result<(), String> {
        let mut record = ptr::null_mut();
        loop {
            // SAFETY: the caller's promise. CUPTI points to a record inside the buffer.
            unsafe {
                match (self.next_record)(buffer, len, &raw mut record) {
                    0 => visit(RawRecord::new(std::slice::from_raw_parts(
                        record,
                        buffer.addr() + len - record.addr(),
                    ))),
                    END_OF_BUFFER => return Ok(()),
                    result => return self.check("read the rest of a buffer", result),
                }
            }
        }
    }

    pub fn push_external_id(&self, id: u64) {
        // SAFETY: no memory is involved.
        unsafe { (self.push_external_id)(OUR_EXTERNAL_KIND, id) };
    }

    pub fn pop_external_id(&self) {
        let mut id = 0;
        // SAFETY: the id is valid for writing.
        unsafe { (self.pop_external_id)(OUR_EXTERNAL_KIND, &raw mut id) };
    }
}
