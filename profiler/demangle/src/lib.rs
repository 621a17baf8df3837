//! C++ names, spelled as rocprofv3 spells them.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

type Demangle =
    unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;

/// The C++ library's demangler, which every ROCm install has. Others spell literals and lambdas
/// differently, and so would break users' patterns.
static DEMANGLER: LazyLock<Option<(Demangle, Library)>> = LazyLock::new(|| {
    // SAFETY: the C++ library may be loaded at any time, the signature is the Itanium ABI's, and the
    // library is kept with the function.
    unsafe {
        let library = Library::new("libstdc++.so.6").ok()?;
        let function = *library.get::<Demangle>(b"__cxa_demangle\0").ok()?;
        Some((function, library))
    }
});

/// The readable form of a mangled symbol or type. `None` if it is neither, or the host has no
/// `libstdc++.so.6`.
pub fn demangle(name: &str) -> Option<String> {
    let (demangle, _) = DEMANGLER.as_ref()?;
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string. Without a buffer, the result is NULL or a C string from malloc.
    unsafe {
        let text = demangle(name.as_ptr(), null_mut(), null_mut(), &mut 0);
        let demangled = (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into());
        libc::free(text.cast());
        demangled
    }
}
