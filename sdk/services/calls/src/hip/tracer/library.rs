//! What the tracer needs from the HIP library that calls it.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;

use once_cell::race::OnceBox;
use rocscope_lean::{library::Library, objects};

type Symbol = Option<NonNull<c_void>>;
type ApiName = extern "C-unwind" fn(id: u32) -> *const c_char;
type GetAttribute =
    extern "C-unwind" fn(answer: Option<&mut c_int>, attribute: u32, device: c_int) -> u32;
type TakeResult = extern "C-unwind" fn() -> u32;

pub struct HipLibrary {
    /// As HIP would tell register: 10000 * major + 100 * minor. 0 if unknown.
    pub version: u64,
    pub some_address: usize,
    pub get_attribute: Option<GetAttribute>,
    pub take_latest_result: Option<TakeResult>,
    api_name: ApiName,
}

impl HipLibrary {
    #[inline]
    pub fn loaded() -> Option<&'static Self> {
        static HIP: OnceBox<Option<HipLibrary>> = OnceBox::new();
        HIP.get_or_init(|| Box::new(Self::find())).as_ref()
    }

    fn find() -> Option<Self> {
        let library = Library::defining(c"hipRegisterTracerCallback")?;
        let api_name = library.address(c"hipApiName")?;
        // SAFETY: these are the functions' signatures.
        unsafe {
            Some(Self {
                version: version_of_file_with(api_name).unwrap_or(0),
                some_address: api_name.addr().get(),
                get_attribute: transmute::<Symbol, Option<GetAttribute>>(
                    library.address(c"hipDeviceGetAttribute"),
                ),
                take_latest_result: transmute::<Symbol, Option<TakeResult>>(
                    library.address(c"hipExtGetLastError"),
                ),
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
