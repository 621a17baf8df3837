//! The one stack of ranges and the one series of ids that all roctx libraries in a process share.

use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU64};

use rocscope_lean::library::AtomicFn;
use rocscope_lean::objects;
use rocscope_lean::roctx::RoctxState;

rocscope_lean::thread_word!(mod depth: c_int);

extern "C" fn own_depth() -> &'static Cell<c_int> {
    depth::of_this_thread()
}

pub static STATE: RoctxState = RoctxState {
    depth: own_depth,
    next_range_id: AtomicU64::new(1),
    tracer: AtomicFn::none(),
};

rocscope_lean::publish_roctx_state!(STATE);

static FIRST: AtomicPtr<RoctxState> = AtomicPtr::new((&raw const STATE).cast_mut());

/// The state of the library that was loaded first, which counts for all.
#[inline(always)]
pub fn shared() -> &'static RoctxState {
    // SAFETY: it is a static of a library that is never unloaded.
    unsafe { &*FIRST.load(Relaxed) }
}

/// The thread's depth, where that takes no call. Only the first library ever finds it this way.
#[inline(always)]
pub fn depth_if_near() -> Option<&'static Cell<c_int>> {
    depth::if_near()
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn find_first_library() {
        // SAFETY: the walk ends at this library at the latest, and those before it are relocated.
        if let Some(first) = objects::find(|object| unsafe { RoctxState::of(object) }) {
            FIRST.store(core::ptr::from_ref(first).cast_mut(), Relaxed);
        }
    }
}
