//! Two SDKs in one process, as when a Python wheel bundles its own.
//!
//! Register gives the tables to the one that was loaded first. A later copy of ours forwards every
//! call to that one, ours or AMD's, so all tools meet in one place.

use rocscope_lean::library::Library;
use rocscope_lean::objects::{self, Object};
use rocscope_sync::warn_once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn is_an_sdk(object: &Object) -> bool {
    object.defines(b"rocprofiler_set_api_table")
}

/// The first SDK in the process, unless it is this one.
#[inline]
pub fn leader() -> Option<Library> {
    static IS_FIRST: AtomicBool = AtomicBool::new(false);
    if IS_FIRST.load(Relaxed) {
        return None;
    }
    let mut passed_this = false;
    let first = Library::loaded(|object| {
        passed_this |= object.is_this_library();
        !passed_this && is_an_sdk(object)
    });
    IS_FIRST.store(first.is_none(), Relaxed);
    first
}

/// AMD's SDK can't forward to us, so tools that are bound to a later copy of it get nothing.
pub fn report_foreign_copy() {
    let path_of = |wanted: fn(&Object) -> bool| {
        objects::find(|object| {
            wanted(object).then(|| String::from_utf8_lossy(object.path()).into_owned())
        })
    };
    if let Some(foreign) =
        path_of(|object| is_an_sdk(object) && !object.needs(b"librocscope-bridge"))
    {
        let own = path_of(|object| object.is_this_library()).unwrap_or_default();
        warn_once!("two SDKs are loaded: {own} traces, and tools that use {foreign} get nothing");
    }
}
