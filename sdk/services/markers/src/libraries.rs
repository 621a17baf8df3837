//! The roctx libraries in the process: whose ranges nest together, and which has a tracer.
//!
//! AMD's libroctx64 never reaches the SDK, so a tool that wants the markers of both libraries
//! subscribes to the SDK and also makes itself libroctx64's tracer, as Proton does. Ours does reach
//! the SDK, which therefore leaves out the callbacks that lie in the tracer's library.

use rocscope_abi::bridge::TracerCallback;
use rocscope_lean::library::AtomicFn;
use rocscope_lean::objects;
use rocscope_lean::roctx::RoctxState;
use rocscope_sdk_core::{Audience, RegisteredTable};
use rocscope_sync::{Registry, warn_once};
use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// There are two roctx libraries, and a process may have AMD's copies beside ours. Each has tables
/// of its own, and so needs wrappers of its own.
pub const MAX_LIBRARIES: usize = 4;

static TABLES: Registry<&'static RegisteredTable, MAX_LIBRARIES> = Registry::new();

static NO_TRACER: Tracer = AtomicFn::none();
/// Where each library keeps its tracer.
static TRACERS: [AtomicPtr<Tracer>; MAX_LIBRARIES] =
    [const { AtomicPtr::new((&raw const NO_TRACER).cast_mut()) }; _];
static SERIES: [AtomicU64; MAX_LIBRARIES] = [const { AtomicU64::new(OURS) }; _];

type Tracer = AtomicFn<TracerCallback>;

/// One stack of ranges on each thread, with one series of range ids. All of our libraries share one,
/// and each of AMD's has its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series(u64);

/// No correlation id has the top bit, and the lower half is left for a depth.
const OURS: u64 = 1 << 63;

impl Series {
    /// Names the open range at `depth` among all of a thread's.
    #[inline(always)]
    pub fn key(self, depth: c_int) -> u64 {
        self.0 | u64::from(depth.cast_unsigned())
    }
}

pub fn add(table: &'static RegisteredTable) {
    let core = table.pointers.first().map_or(0, |core| core.0.addr());
    let ours = objects::find(|object| {
        object.contains(core).then_some(())?;
        // SAFETY: a library that has registered is relocated.
        unsafe { RoctxState::of(object) }
    });
    let add = |library: usize| {
        if let Some((tracer, series)) = TRACERS.get(library).zip(SERIES.get(library)) {
            match ours {
                Some(state) => tracer.store(ptr::from_ref(&state.tracer).cast_mut(), Relaxed),
                None => series.store(OURS | (library as u64 + 1) << 32, Relaxed),
            }
        }
        table
    };
    let is_same = |known: &&RegisteredTable| ptr::eq(*known, table);
    if TABLES.find_or_add(is_same, add).is_none() {
        warn_once!(
            "there are more than {MAX_LIBRARIES} roctx libraries: the later ones are not traced"
        );
    }
}

pub fn tables() -> impl Iterator<Item = &'static RegisteredTable> {
    TABLES.iter().copied()
}

#[inline(always)]
pub fn series(library: usize) -> Series {
    Series(
        SERIES
            .get(library)
            .map_or(OURS, |series| series.load(Relaxed)),
    )
}

#[inline(always)]
fn tracer_address(library: usize) -> usize {
    // SAFETY: each place is a static, here or in a library that is never unloaded.
    let tracer = TRACERS
        .get(library)
        .and_then(|place| unsafe { &*place.load(Relaxed) }.get());
    tracer.map_or(0, |tracer| tracer as usize)
}

#[inline(always)]
pub fn has_tracer(library: usize) -> bool {
    tracer_address(library) != 0
}

/// Those in `audience` that the library's tracer doesn't tell.
#[inline(always)]
pub fn without_tracer(audience: Audience, library: usize) -> Audience {
    match tracer_address(library) {
        0 => audience,
        tracer => audience.without_library_of(tracer),
    }
}
