//! What the tracer needs from the HIP library that calls it.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;

use once_cell::race::OnceBox;
use rocscope_lean::{library::Library, objects};
use rocscope_sync::env;

type ApiName = extern "C-unwind" fn(id: u32) -> *const c_char;
type Peek = extern "C-unwind" fn() -> u32;

pub struct Hip {
    /// As HIP would tell register: 10000 * major + 100 * minor. 0 if unknown.
    pub version: u64,
    /// `hipPeekAtLastError`, where that gives the result of the thread's latest call. From HIP 7
    /// on it gives the latest failure, however old.
    pub peek_at_result: Option<Peek>,
    api_name: ApiName,
}

impl Hip {
    #[inline]
    pub fn loaded() -> Option<&'static Self> {
        static HIP: OnceBox<Option<Hip>> = OnceBox::new();
        HIP.get_or_init(|| Box::new(Self::find())).as_ref()
    }

    fn find() -> Option<Self> {
        let library = Library::defining(c"hipRegisterTracerCallback")?;
        let api_name = library.address(c"hipApiName")?;
        let version = version_of_file_with(api_name).unwrap_or(0);
        let keeps_results =
            version / 10000 == 6 && env::number(c"DEBUG_HIP_7_PREVIEW").unwrap_or(0) == 0;
        let peek = library
            .address(c"hipPeekAtLastError")
            .filter(|_| keeps_results);
        // SAFETY: these are the functions' signatures.
        unsafe {
            Some(Self {
                version,
                peek_at_result: transmute::<Option<NonNull<c_void>>, Option<Peek>>(peek),
                api_name: transmute::<NonNull<c_void>, ApiName>(api_name),
            })
        }
    }

    /// The function that this HIP means by a tracer id. Releases differ in a few.
    pub fn function_name(&self, id: u32) -> Option<&'static CStr> {
        let name = NonNull::new((self.api_name)(id).cast_mut())?;
        // SAFETY: HIP returns a literal, and the library is never closed.
        Some(unsafe { CStr::from_ptr(name.as_ptr()) })
    }
}

/// Read from the file's name, since `hipRuntimeGetVersion` would clear the program's last error.
fn version_of_file_with(symbol: NonNull<c_void>) -> Option<u64> {
    let path = objects::find(|object| {
        object
            .contains(symbol.addr().get())
            .then(|| object.path().to_vec())
    })?;
    let file = std::fs::canonicalize(OsStr::from_bytes(&path)).ok()?;
    version_in(file.file_name()?.to_str()?)
}

fn version_in(file_name: &str) -> Option<u64> {
    let mut numbers = file_name.split_once(".so.")?.1.split('.');
    let mut next = || numbers.next()?.parse::<u16>().ok().map(u64::from);
    Some(10000 * next()? + 100 * next().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::version_in;

    #[test]
    fn versions_are_read_from_file_names() {
        assert_eq!(
            version_in("libamdhip64.so.6.3.42134-a9a80e791"),
            Some(60300)
        );
        assert_eq!(version_in("libamdhip64.so.7"), Some(70000));
        assert_eq!(version_in("libamdhip64.so"), None);
    }
}
