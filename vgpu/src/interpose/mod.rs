//! The exported functions. Whatever doesn't concern the driver goes on to the real ones.

mod device;
mod drm;
mod folders;
mod paths;
#[cfg(target_arch = "x86_64")]
mod ring_reads;
mod signals;

use crate::Errno;
use crate::sys::set_errno;

/// The definition that ours hides, as a function with the signature given.
macro_rules! next {
    ($name:ident: fn($($parameter:tt)*) -> $result:ty) => {{
        use std::sync::atomic::{AtomicPtr, Ordering};
        static ADDRESS: AtomicPtr<libc::c_void> = AtomicPtr::new(std::ptr::null_mut());
        let mut address = ADDRESS.load(Ordering::Relaxed);
        if address.is_null() {
            address = libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
            ADDRESS.store(address, Ordering::Relaxed);
        }
        type Function = unsafe extern "C-unwind" fn($($parameter)*) -> $result;
        std::mem::transmute::<*mut libc::c_void, Function>(address)
    }};
}
use next;

/// Exports a body under each of several names.
macro_rules! export {
    ($(fn [$($name:ident),+] $parameters:tt -> $result:ty $body:block)*) => {$($(
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name $parameters -> $result {
            // SAFETY: the arguments are valid for libc's function of this name, and are passed on.
            unsafe { $body }
        }
    )+)*};
}
use export;

/// A result in C's manner: on an error, `failure` and `errno`.
fn or_errno<T>(result: Result<T, Errno>, failure: T) -> T {
    result.unwrap_or_else(|errno| {
        set_errno(errno);
        failure
    })
}
