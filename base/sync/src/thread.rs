//! Thread ids, and threads of our own.

use crate::memory;
use crate::sys::{self, BlockedSignals};
use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;
use std::{io, ptr};

/// The kernel's id of the calling thread. This is a system call: keep the result.
pub fn id() -> u64 {
    sys::thread_id().into()
}

pub fn is_main() -> bool {
    id() == u64::from(std::process::id())
}

/// Has every running thread of the process pass a memory fence, so that hot paths need none.
pub fn fence_all() {
    let membarrier = |command: c_int| {
        // SAFETY: the call takes no pointers.
        sys::keeping_errno(|| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 })
    };
    if !(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
        && membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED))
    {
        // Sandboxes may forbid the call. No processor keeps a store to itself for this long.
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A pause between two looks at something that can't notify us.
pub fn nap() {
    std::thread::sleep(Duration::from_micros(100));
}

unsafe extern "C" {
    // Declared here because a tool may end the thread with `pthread_exit`, which unwinds.
    fn pthread_create(
        thread: *mut libc::pthread_t,
        attributes: *const libc::pthread_attr_t,
        start: unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void,
        argument: *mut c_void,
    ) -> c_int;
}

/// Starts a detached thread that takes none of the program's signals. `name` has at most 15 bytes.
pub fn spawn<F: FnOnce() + Send + 'static>(name: &'static CStr, work: F) -> io::Result<()> {
    unsafe extern "C-unwind" fn start<F: FnOnce()>(job: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` passed the ownership of this box.
        let (name, work) = *unsafe { Box::from_raw(job.cast::<(&CStr, F)>()) };
        // SAFETY: the name is a C string.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
        crate::contain(work);
        ptr::null_mut()
    }

    let job = Box::into_raw(memory::try_box((name, work)).ok_or(io::ErrorKind::OutOfMemory)?);
    let mut thread = MaybeUninit::uninit();
    let _inherited_by_the_thread = BlockedSignals::all();
    // SAFETY: the new thread owns the job; if there is no new thread, we still do.
    sys::keeping_errno(|| unsafe {
        match pthread_create(thread.as_mut_ptr(), ptr::null(), start::<F>, job.cast()) {
            0 => {
                libc::pthread_detach(thread.assume_init());
                Ok(())
            }
            error => {
                drop(Box::from_raw(job));
                Err(io::Error::from_raw_os_error(error))
            }
        }
    })
}
