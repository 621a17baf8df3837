//! Keeps a marker from reaching one tool by two ways.
//!
//! AMD's libroctx64 never reaches the SDK, so a tool that wants the markers of both libraries
//! subscribes to the SDK and also makes itself libroctx64's tracer, as Proton does. Ours does reach
//! the SDK, which therefore leaves out the callbacks that lie in the tracer's library.

use crate::hooks::MAX_LIBRARIES;
use rocscope_abi::roctx::roctxCoreApiTable_t;
use rocscope_lean::objects;
use rocscope_sdk_core::{Audience, Data};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

static NO_TRACER: AtomicUsize = AtomicUsize::new(0);

/// Where each library keeps its tracer.
static PLACES: [AtomicPtr<AtomicUsize>; MAX_LIBRARIES] =
    [const { AtomicPtr::new((&raw const NO_TRACER).cast_mut()) }; MAX_LIBRARIES];

pub fn has_tracer(core_table: Data) -> bool {
    objects::any(|object| {
        object.contains(core_table.0.addr()) && object.defines(b"roctxRegisterTracerCallback")
    })
}

/// The only library that registers and has a tracer is our libroctx64, where it follows the table.
pub fn follow(library: usize, core_table: Data) {
    let after_table = core_table.0.cast::<roctxCoreApiTable_t>().wrapping_add(1);
    if let Some(place) = PLACES.get(library) {
        place.store(after_table.cast(), Relaxed);
    }
}

#[inline(always)]
fn address(library: usize) -> usize {
    // SAFETY: each place is a static, here or in a library that is never unloaded.
    let tracer = |place: &AtomicPtr<AtomicUsize>| unsafe { &*place.load(Relaxed) }.load(Relaxed);
    PLACES.get(library).map_or(0, tracer)
}

#[inline(always)]
pub fn is_set(library: usize) -> bool {
    address(library) != 0
}

/// Those in `audience` that the library's tracer doesn't tell.
#[inline(always)]
pub fn untold(audience: Audience, library: usize) -> Audience {
    match address(library) {
        0 => audience,
        tracer => audience.without_library_of(tracer),
    }
}
