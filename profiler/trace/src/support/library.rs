//! Functions of shared libraries that are used only if they are installed.

use std::ffi::CStr;

/// Finds `name` in the first of `libraries` that can be loaded, and keeps that loaded.
///
/// # Safety
/// `F` is the type of a pointer to that function.
pub unsafe fn function<F: Copy>(libraries: &[&CStr], name: &CStr) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: all names are C strings, and the caller vouches for the type.
    unsafe {
        let mut handles = libraries
            .iter()
            .map(|it| libc::dlopen(it.as_ptr(), libc::RTLD_LAZY));
        let address = libc::dlsym(handles.find(|handle| !handle.is_null())?, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}
