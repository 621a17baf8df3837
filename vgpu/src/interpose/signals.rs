//! ROCr's functions that ring a doorbell.
//!
//! To the driver a doorbell is a plain store, which the GPU's thread finds only when it next polls.
//! Looking as soon as these functions return gives the time of the store.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::driver::Device;

type Store = unsafe extern "C-unwind" fn(signal: u64, value: i64);

/// ROCr's own definition of `name`, kept in `cache`.
fn real(name: &CStr, cache: &AtomicPtr<c_void>) -> Store {
    let mut address = cache.load(Ordering::Relaxed);
    if address.is_null() {
        // SAFETY: the names are C strings.
        unsafe {
            address = libc::dlsym(libc::RTLD_NEXT, name.as_ptr());
            // That misses a runtime which was loaded with RTLD_LOCAL, as Python does.
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
            let runtime = libc::dlopen(c"libhsa-runtime64.so.1".as_ptr(), flags);
            if address.is_null() && !runtime.is_null() {
                address = libc::dlsym(runtime, name.as_ptr());
            }
        }
        cache.store(address, Ordering::Relaxed);
    }
    // SAFETY: the address is null, or that of a function with this signature.
    let store = unsafe { std::mem::transmute::<*mut c_void, Option<Store>>(address) };
    store.unwrap_or_else(|| {
        crate::warn(format_args!(
            "{name:?} is called without libhsa-runtime64.so.1"
        ));
        std::process::abort()
    })
}

macro_rules! export_store {
    ($name:ident, $text:literal) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name(signal: u64, value: i64) {
            static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
            // SAFETY: the arguments are valid for ROCr's function of this name.
            unsafe { real($text, &REAL)(signal, value) };
            if let Some(device) = Device::current() {
                crate::sys::keeping_errno(|| device.processor().check_doorbells());
            }
        }
    };
}

export_store!(hsa_signal_store_relaxed, c"hsa_signal_store_relaxed");
export_store!(hsa_signal_store_screlease, c"hsa_signal_store_screlease");
