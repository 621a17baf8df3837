//! What a forked child inherits of glibc's dynamic loader.
//!
//! `fork` frees all of the loader's locks but the one on the list of libraries. If another thread was
//! walking that list, the child would hang in its first marker. So the child frees that lock too, and
//! keeps away from a loader that was in the middle of a change.

use core::ops::Range;
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr};

use crate::{objects, thread_id};

const RT_CONSISTENT: i32 = 0;
const RT_DELETE: i32 = 2;

/// The start of glibc's `pthread_mutex_t` on 64-bit processors, which static initialisers have fixed.
#[repr(C, align(8))]
struct Mutex {
    word: AtomicI32,
    depth: AtomicI32,
    owner: AtomicI32,
    users: AtomicI32,
    kind: AtomicI32,
}

/// The start of `r_debug`, through which the loader tells debuggers what it is doing.
#[repr(C)]
struct Rendezvous {
    version: i32,
    first_library: usize,
    breakpoint: usize,
    state: AtomicI32,
}

static LIST_LOCK: AtomicPtr<Mutex> = AtomicPtr::new(ptr::null_mut());
static RENDEZVOUS: AtomicPtr<Rendezvous> = AtomicPtr::new(ptr::null_mut());
static MID_CHANGE: AtomicBool = AtomicBool::new(false);
static LIST_BROKEN: AtomicBool = AtomicBool::new(false);

/// False where `dlopen` might abort the program.
pub fn may_open() -> bool {
    !MID_CHANGE.load(Relaxed)
}

/// False where the list may hold a library that is no longer mapped.
pub fn may_walk() -> bool {
    !LIST_BROKEN.load(Relaxed)
}

/// Finds what [`mend_in_child`] needs. With another C library it finds nothing, and nothing is mended.
pub(crate) fn locate() {
    let rendezvous = objects::find(|object| object.rendezvous());
    let lock = objects::find(|object| list_lock_within(object.extent_of(b"_rtld_global")?));
    RENDEZVOUS.store(rendezvous.unwrap_or(0) as *mut _, Relaxed);
    LIST_LOCK.store(lock.unwrap_or(0) as *mut _, Relaxed);
}

/// The layout of the loader's data is private, so the lock is known by what it does: during a walk it is
/// the recursive mutex that this thread owns, and that a second walk takes once more.
fn list_lock_within(data: Range<usize>) -> Option<usize> {
    let own_id = thread_id().cast_signed();
    let mut address = data.start.checked_next_multiple_of(align_of::<Mutex>())?;
    while data.end.saturating_sub(address) >= size_of::<Mutex>() {
        // SAFETY: the place is aligned, and inside an object that stays mapped.
        let mutex = unsafe { &*(address as *const Mutex) };
        let depth = mutex.depth.load(Relaxed);
        if mutex.owner.load(Relaxed) == own_id
            && mutex.kind.load(Relaxed) == libc::PTHREAD_MUTEX_RECURSIVE
            && objects::find(|_| Some(mutex.depth.load(Relaxed))) == depth.checked_add(1)
        {
            return Some(address);
        }
        address = address.wrapping_add(align_of::<Mutex>());
    }
    None
}

/// Runs while the child has one thread.
pub(crate) fn mend_in_child() {
    // SAFETY: each is null, or points into the loader's data.
    let (lock, rendezvous) = unsafe {
        (
            LIST_LOCK.load(Relaxed).as_ref(),
            RENDEZVOUS.load(Relaxed).as_ref(),
        )
    };
    let Some(state) = rendezvous.map(|rendezvous| rendezvous.state.load(Relaxed)) else {
        return;
    };
    let held = lock.filter(|lock| lock.word.load(Relaxed) != 0);
    MID_CHANGE.store(state != RT_CONSISTENT, Relaxed);
    LIST_BROKEN.store(state == RT_DELETE && held.is_some(), Relaxed);
    if let Some(lock) = held.filter(|_| may_walk()) {
        for field in [&lock.word, &lock.depth, &lock.owner, &lock.users] {
            field.store(0, Relaxed);
        }
    }
}
