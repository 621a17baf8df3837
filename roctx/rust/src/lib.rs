//! Marks and ranges that ROCm's profilers show beside a program's GPU work.
//!
//! ```
//! use rocscope_roctx::{Range, ThreadRange, mark};
//!
//! let request = Range::start("request");
//! {
//!     let _step = ThreadRange::push("step");
//!     mark("halfway");
//! }
//! std::thread::spawn(move || drop(request)).join().unwrap();
//! ```
//!
//! A roctx library, rocscope's or AMD's, is opened at the first call. Building needs none, and where
//! none is installed the calls do nothing.

#![deny(missing_docs)]

mod library;

use std::marker::PhantomData;

use library::Library;

/// Marks a moment.
pub fn mark(message: &str) {
    Library::get().inspect(|library| library.mark(message));
}

/// A range that nests within the others of its thread, and ends when dropped.
///
/// Dropping one closes the thread's innermost range, so drop them in reverse order, as scopes do.
/// It can't move to another thread; across an `await`, use a [`Range`].
///
/// ```compile_fail
/// let range = rocscope_roctx::ThreadRange::push("step");
/// std::thread::spawn(move || drop(range));
/// ```
#[must_use = "the range ends when this is dropped"]
#[derive(Debug)]
pub struct ThreadRange(PhantomData<*const ()>);

impl ThreadRange {
    /// Opens a range on this thread.
    pub fn push(message: &str) -> Self {
        Library::get().inspect(|library| library.push(message));
        Self(PhantomData)
    }
}

impl Drop for ThreadRange {
    fn drop(&mut self) {
        Library::get().inspect(|library| library.pop());
    }
}

/// A range that may overlap others, and ends when dropped, on any thread.
#[must_use = "the range ends when this is dropped"]
#[derive(Debug)]
pub struct Range(u64);

impl Range {
    /// Opens a range.
    pub fn start(message: &str) -> Self {
        Self(Library::get().map_or(0, |library| library.start(message)))
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        Library::get().inspect(|library| library.stop(self.0));
    }
}
