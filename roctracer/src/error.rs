//! Failures, and each thread's message about its last one.

use std::ffi::c_char;
use std::fmt::Arguments;
use std::io::Write;

use rocscope_abi::roctracer::*;
use rocscope_sync::PerThread;

use crate::thread::{MESSAGE_BYTES, Thread};

pub type Result<T = ()> = std::result::Result<T, roctracer_status_t>;

pub fn fail(status: roctracer_status_t, message: Arguments) -> roctracer_status_t {
    let mut text = [0; MESSAGE_BYTES];
    let [room @ .., _terminator] = &mut text;
    // A message that doesn't fit is cut.
    let _ = room.as_mut_slice().write_fmt(message);
    Thread::current().inspect(|thread| thread.last_error.set(text));
    status
}

pub fn invalid(message: Arguments) -> roctracer_status_t {
    fail(ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT, message)
}

pub fn out_of_memory() -> roctracer_status_t {
    fail(
        ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION,
        format_args!("out of memory"),
    )
}

pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| invalid(format_args!("the {name} is NULL")))
}

/// A copy from `malloc`, as AMD's gives: some tools free it, and others keep it.
pub fn last_message() -> *const c_char {
    let text = Thread::existing().map_or([0; _], |thread| thread.last_error.get());
    // SAFETY: the last byte of a message is always 0.
    unsafe { libc::strdup(text.as_ptr().cast()) }
}
