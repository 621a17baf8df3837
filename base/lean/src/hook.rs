//! Wrapping an entry of a runtime's table. Only a library that links the bridge can use this.

use core::ffi::c_void;
use core::mem::transmute_copy;
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering::Acquire};

use rocscope_abi::bridge::{HookOrder, rocscope_bridge_unwrap, rocscope_bridge_wrap};

/// One wrapper's place among those of one entry. `F` is the entry's function pointer type.
#[repr(transparent)]
pub struct Hook<F> {
    next: AtomicPtr<c_void>,
    signature: core::marker::PhantomData<fn() -> F>,
}

impl<F: Copy> Default for Hook<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Copy> Hook<F> {
    pub const fn new() -> Self {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        Self {
            next: AtomicPtr::new(ptr::null_mut()),
            signature: core::marker::PhantomData,
        }
    }

    /// Has `entry` lead to `wrapper`. Doing so twice has no effect. False if the entry is empty, or
    /// memory has run out.
    ///
    /// # Safety
    /// `entry` lies in a table that lasts as long as the process, and has the wrapper's signature.
    pub unsafe fn install(
        &'static self,
        entry: *mut *mut c_void,
        layer: HookOrder,
        wrapper: F,
    ) -> bool {
        // SAFETY: the caller's promise, and `new` has checked the size.
        unsafe { rocscope_bridge_wrap(entry, transmute_copy(&wrapper), &self.next, layer) }
    }

    /// Takes `wrapper` out again. Calls under way still find [`Self::next`].
    ///
    /// # Safety
    /// As for [`Self::install`].
    pub unsafe fn remove(&self, entry: *mut *mut c_void, wrapper: F) {
        // SAFETY: the caller's promise, and `new` has checked the size.
        unsafe { rocscope_bridge_unwrap(entry, transmute_copy(&wrapper)) }
    }

    pub fn was_installed(&self) -> bool {
        !self.next.load(Acquire).is_null()
    }

    /// What the wrapper must call. It changes as other wrappers come and go, so ask on each call.
    ///
    /// # Safety
    /// The hook has been installed, as it has whenever its wrapper runs.
    #[inline(always)]
    pub unsafe fn next(&self) -> F {
        // SAFETY: the bridge stored a function of type `F` before it published the wrapper.
        unsafe { transmute_copy(&self.next.load(Acquire)) }
    }
}
