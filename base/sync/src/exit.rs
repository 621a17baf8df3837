//! Running code at `exit`, ahead of the static destructors of everything constructed so far.

use crate::thread;
use rocscope_lean::{loader, objects};
use std::cell::Cell;
use std::ffi::{c_int, c_void};

pub type Handler = extern "C-unwind" fn();

unsafe extern "C" {
    // Declared here because a tool may end the thread, which unwinds through the handler.
    safe fn atexit(handler: Handler) -> c_int;
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(frame: *mut c_void, data: *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// Has `handler` run at exit. It may run more than once, so it must remember that it has.
///
/// Handlers run newest first, but the loader's own, which runs every library's destructors, is only
/// added after the libraries' constructors. A handler added by one of those would come too late, so
/// it is added again when `exit` begins, which it does by destroying the main thread's locals.
pub fn before_destructors(handler: Handler) {
    struct AddAgain(Cell<Option<Handler>>);
    impl Drop for AddAgain {
        fn drop(&mut self) {
            self.0.get().map(|handler| atexit(handler));
        }
    }
    thread_local!(static ADD_AGAIN: AddAgain = const { AddAgain(Cell::new(None)) });

    atexit(handler);
    // A forked child must not unwind, which may need a lock that another thread of its parent held.
    if thread::is_main() && !loader::was_inherited() && !called_from_the_program() {
        let _ = ADD_AGAIN.try_with(|again| again.0.set(Some(handler)));
    }
}

/// Has `handler` run at exit after all later handlers. If a library's constructor is calling, that
/// is also after the destructors of the libraries that link this one.
pub fn in_order(handler: Handler) {
    atexit(handler);
}

/// Whether any frame of this thread belongs to the executable, and not just to the loader and libraries.
fn called_from_the_program() -> bool {
    unsafe extern "C" fn visit(frame: *mut c_void, found: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a live frame, and the flag that it was given.
        let (found, address) = unsafe { (&mut *found.cast::<bool>(), _Unwind_GetIP(frame)) };
        // The program is the first object.
        *found = objects::find(|program| Some(program.contains(address))) == Some(true);
        (*found).into()
    }

    let mut found = false;
    // SAFETY: the flag outlives the call.
    unsafe { _Unwind_Backtrace(visit, (&raw mut found).cast()) };
    found
}
