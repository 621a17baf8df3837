//! Stopping our own panics before they reach the program.
//!
//! `catch_unwind` aborts when a C++ exception or `pthread_exit` reaches it, so it can't surround a
//! call of a tool or a runtime. [`contain`] can: its frame has a personality routine that stops only
//! this library's panics, and `catch_unwind` sees nothing else.

use std::ffi::{c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static CONTAINED: AtomicU64 = AtomicU64::new(0);

/// Runs `work`. `None` if this library's code panicked in it. Any other unwinding passes through.
#[inline(always)]
pub fn contain<T, F: FnOnce() -> T>(work: F) -> Option<T> {
    struct Job<T, F>(ManuallyDrop<F>, MaybeUninit<T>);

    unsafe extern "C-unwind" fn run<T, F: FnOnce() -> T>(job: *mut c_void) -> *mut Exception {
        // SAFETY: `contain` passes its job, once.
        unsafe {
            let Job(work, result) = &mut *job.cast::<Job<T, F>>();
            result.write(ManuallyDrop::take(work)());
        }
        ptr::null_mut()
    }

    let mut job = Job(ManuallyDrop::new(work), MaybeUninit::uninit());
    // SAFETY: `run` gets the job that it expects, and has stored the result unless it panicked.
    unsafe {
        let panic = call_catching((&raw mut job).cast(), run::<T, F>);
        if panic.is_null() {
            return Some(job.1.assume_init());
        }
        dispose(panic);
    }
    None
}

/// How many panics this library has contained. Each may have cost a record.
pub fn contained() -> u64 {
    CONTAINED.load(Relaxed)
}

/// Replaces Rust's message for this library's panics by one warning. Call it when the library starts.
pub fn install_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("panic");
        let (file, line) = panic
            .location()
            .map_or(("", 0), |at| (at.file(), at.line()));
        crate::warn_once!(
            "internal error at {file}:{line} ({message}); the program goes on, but its trace may be incomplete"
        );
    }));
}

/// The unwinder's `_Unwind_Exception`.
#[repr(C)]
struct Exception([u8; 0]);

type Work = unsafe extern "C-unwind" fn(*mut c_void) -> *mut Exception;

unsafe extern "C-unwind" {
    fn _Unwind_RaiseException(exception: *mut Exception) -> c_int;
}

unsafe extern "C" {
    fn _Unwind_SetGR(frame: *mut c_void, register: c_int, value: *mut Exception);
}

/// Throws the panic again, straight into `catch_unwind`, which frees it and ends the panicking state.
///
/// # Safety
/// `panic` has just come from [`call_catching`].
#[cold]
#[inline(never)]
unsafe fn dispose(panic: *mut Exception) {
    CONTAINED.fetch_add(1, Relaxed);
    // SAFETY: the caller's promise.
    let _ = std::panic::catch_unwind(|| unsafe { _Unwind_RaiseException(panic) });
}

/// Makes the call in [`call_catching`] return the exception, if that is a panic of ours.
unsafe extern "C" fn personality(
    _version: c_int,
    actions: c_int,
    _class: u64,
    exception: *mut Exception,
    frame: *mut c_void,
) -> c_int {
    // From the Itanium C++ ABI.
    const SEARCH_PHASE: c_int = 1;
    const HANDLER_FRAME: c_int = 4;
    const HANDLER_FOUND: c_int = 6;
    const INSTALL_CONTEXT: c_int = 7;
    const CONTINUE_UNWIND: c_int = 8;
    const RESULT_REGISTER: c_int = 0;

    // Each library has its own copy of `std`, so a Rust tool's panic doesn't count as ours.
    if actions & SEARCH_PHASE != 0 && std::thread::panicking() {
        HANDLER_FOUND
    } else if actions & HANDLER_FRAME != 0 {
        // SAFETY: the unwinder passes a live frame, which resumes just after its call.
        unsafe { _Unwind_SetGR(frame, RESULT_REGISTER, exception) };
        INSTALL_CONTEXT
    } else {
        CONTINUE_UNWIND
    }
}

/// Returns `work(job)`, or the exception that [`personality`] stopped.
#[unsafe(naked)]
unsafe extern "C-unwind" fn call_catching(job: *mut c_void, work: Work) -> *mut Exception {
    // 0x1b: the routine's address is a signed 32-bit offset, so it must be a local label.
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_personality 0x1b, .Lrocscope_personality",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call rsi",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        ".Lrocscope_personality: jmp {}",
        sym personality,
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_personality 0x1b, .Lrocscope_personality",
        "stp x29, x30, [sp, -16]!",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "blr x1",
        "ldp x29, x30, [sp], 16",
        "ret",
        ".cfi_endproc",
        ".Lrocscope_personality: b {}",
        sym personality,
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Lock;
    use std::sync::mpsc;

    #[test]
    fn a_panic_is_counted_releases_locks_and_leaves_the_thread_as_it_was() {
        let lock = Lock::new(0);
        let before = contained();
        for round in 1..=3 {
            let outer = contain(|| {
                contain(|| {
                    let mut count = lock.lock();
                    *count += 1;
                    panic!("injected");
                })
            });
            assert_eq!(outer, Some(None::<()>));
            assert!(!std::thread::panicking());
            assert_eq!(contain(|| *lock.lock()), Some(round));
        }
        assert_eq!(contained() - before, 3);
    }

    #[test]
    fn pthread_exit_passes_through() {
        unsafe extern "C-unwind" {
            safe fn pthread_exit(result: usize) -> !;
        }
        let (sender, receiver) = mpsc::channel();
        crate::thread::spawn(c"exits", move || {
            contain(|| {
                sender.send("inside").unwrap();
                pthread_exit(0)
            });
            sender.send("after").unwrap();
        })
        .unwrap();
        assert_eq!(Vec::from_iter(receiver), ["inside"]);
    }
}
