//! What our roctx libraries show to each other and to the SDK.
//!
//! Their exports are AMD's and can't grow, so each has an ELF note that points to its [`RoctxState`].

use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::AtomicU64;

use rocscope_abi::bridge::TracerCallback;

use crate::library::AtomicFn;
use crate::objects::Object;

/// The note's type. A new layout of [`RoctxState`] needs a new one.
#[doc(hidden)]
pub const NOTE_TYPE: u32 = 1;

#[repr(C)]
pub struct RoctxState {
    /// The number of ranges that the calling thread has open.
    pub depth: extern "C" fn() -> &'static Cell<c_int>,
    pub next_range_id: AtomicU64,
    /// Set by this library's `roctxRegisterTracerCallback`.
    pub tracer: AtomicFn<TracerCallback>,
}

impl RoctxState {
    /// `None` unless the object is a roctx library of ours.
    ///
    /// # Safety
    /// The object has been relocated.
    pub unsafe fn of(object: &Object) -> Option<&'static Self> {
        let distance = object.note(b"rocscope\0", NOTE_TYPE)?.first_chunk()?;
        let state = distance
            .as_ptr()
            .addr()
            .wrapping_add_signed(i32::from_ne_bytes(*distance) as isize);
        // SAFETY: `publish_roctx_state` made the note, in a library that is never unloaded.
        unsafe { (state as *const Self).as_ref() }
    }
}

/// Writes the note for a static [`RoctxState`].
#[macro_export]
macro_rules! publish_roctx_state {
    ($state:path) => {
        const _: &$crate::roctx::RoctxState = &$state;
        ::core::arch::global_asm!(
            ".pushsection .note.rocscope, \"a\", %note",
            ".balign 4",
            ".long 9, 4, {kind}",
            ".asciz \"rocscope\"",
            ".balign 4",
            ".long {state} - .",
            ".popsection",
            kind = const $crate::roctx::NOTE_TYPE,
            state = sym $state,
        );
    };
}
