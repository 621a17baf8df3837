//! A preloaded stand-in for the AMD kernel driver, on which the real HIP and ROCr runtimes run.
//!
//! `interpose` replaces the libc and libdrm functions by which a program reaches the driver.
//! `sysfs` answers for its files, and `driver` for its ioctls. `gpu` plays the hardware: one thread
//! that consumes the rings, with no access to memory that the driver hasn't given it.
#![deny(unsafe_code)]

mod clock;
mod driver;
mod durations;
mod gpu;
#[allow(unsafe_code)]
mod interpose;
mod machine;
mod models;
mod settings;
#[allow(unsafe_code)]
mod sys;
mod sysfs;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// An `errno` value.
type Errno = libc::c_int;

fn errno_of(error: std::io::Error) -> Errno {
    error.raw_os_error().unwrap_or(libc::EIO)
}

fn warn(message: impl std::fmt::Display) {
    let line = format!("rocscope-vgpu: {message}\n");
    let _ = std::io::stderr().write_all(line.as_bytes());
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
