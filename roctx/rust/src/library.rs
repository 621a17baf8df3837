//! The roctx library's functions.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute_copy;
use std::sync::OnceLock;

/// AMD's SDK sees only the first.
const NAMES: [&CStr; 2] = [c"librocprofiler-sdk-roctx.so.1", c"libroctx64.so.4"];

pub struct Library {
    mark: unsafe extern "C-unwind" fn(*const c_char),
    push: unsafe extern "C-unwind" fn(*const c_char) -> c_int,
    pop: extern "C-unwind" fn() -> c_int,
    start: unsafe extern "C-unwind" fn(*const c_char) -> u64,
    stop: extern "C-unwind" fn(u64),
}

impl Library {
    pub fn get() -> Option<&'static Self> {
        static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
        // One that is loaded comes first, so that ranges nest with those of the program's other code.
        let find = || {
            [libc::RTLD_NOLOAD, 0]
                .into_iter()
                .find_map(|flags| NAMES.iter().find_map(|name| Self::open(name, flags)))
        };
        // Not inside the lock: a library constructor that makes a marker holds the loader's.
        LIBRARY
            .get()
            .unwrap_or_else(|| {
                let found = find();
                LIBRARY.get_or_init(|| found)
            })
            .as_ref()
    }

    fn open(name: &CStr, flags: c_int) -> Option<Self> {
        unsafe fn function<F>(library: *mut c_void, name: &CStr) -> Option<F> {
            // SAFETY: the library is open, and `F` is the function's pointer type.
            unsafe { transmute_copy(&libc::dlsym(library, name.as_ptr())) }
        }
        // SAFETY: the fields have the types that roctx.h gives. The library is never closed.
        unsafe {
            let library =
                std::ptr::NonNull::new(libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | flags))?
                    .as_ptr();
            Some(Self {
                mark: function(library, c"roctxMarkA")?,
                push: function(library, c"roctxRangePushA")?,
                pop: function(library, c"roctxRangePop")?,
                start: function(library, c"roctxRangeStartA")?,
                stop: function(library, c"roctxRangeStop")?,
            })
        }
    }

    pub fn mark(&self, message: &str) {
        call(self.mark, message);
    }

    pub fn push(&self, message: &str) {
        call(self.push, message);
    }

    pub fn pop(&self) {
        (self.pop)();
    }

    pub fn start(&self, message: &str) -> u64 {
        call(self.start, message)
    }

    pub fn stop(&self, id: u64) {
        (self.stop)(id);
    }
}

/// Allocates only for a long message, or one with a NUL, which is written as `\0`.
fn call<R>(function: unsafe extern "C-unwind" fn(*const c_char) -> R, message: &str) -> R {
    let (mut short, long) = ([0; 128], &mut String::new());
    let text = if message.len() < short.len() && !message.contains('\0') {
        short[..message.len()].copy_from_slice(message.as_bytes());
        short.as_ptr()
    } else {
        *long = message.replace('\0', "\\0") + "\0";
        long.as_ptr()
    };
    // SAFETY: the text ends with a NUL, and roctx reads it only during the call.
    unsafe { function(text.cast()) }
}
