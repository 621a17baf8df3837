//! State for each thread, which other threads can find and which outlives its thread.

use crate::sys::{self, BlockedSignals};
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::thread::LocalKey;

/// How many threads can hold state from one pool at the same time.
pub const MAX_THREADS: usize = 32_768;

/// State that a thread takes from a pool at its first event and gives back when it ends.
///
/// The next thread reuses it, so memory depends on how many threads live at once. It is never freed,
/// which makes calls from a dying thread safe. Declare the statics with [`per_thread!`](crate::per_thread!).
pub trait PerThread: Sized + 'static {
    /// What other threads may read, through [`ThreadPool::shared`].
    type Shared: Sync;

    /// Runs once for each slot, perhaps in a signal handler.
    fn new(slot: ThreadSlot) -> Self;
    fn shared(&self) -> &Self::Shared;
    /// A thread has taken this state.
    fn adopt(&'static self) {}
    /// Its thread is ending.
    fn release(&'static self) {}

    #[doc(hidden)]
    fn home() -> (
        &'static ThreadPool<Self>,
        &'static LocalKey<Cell<Option<&'static Self>>>,
    );

    /// `None` when memory has run out, or past [`MAX_THREADS`].
    #[inline(always)]
    fn current() -> Option<&'static Self> {
        Self::existing().or_else(|| Self::home().0.claim())
    }

    /// This thread's state, if it has taken one.
    #[inline(always)]
    fn existing() -> Option<&'static Self> {
        Self::home().1.get()
    }

    fn pool() -> &'static ThreadPool<Self> {
        Self::home().0
    }
}

/// Declares the pool and the thread-local pointer, inside an `impl PerThread for $state`.
#[macro_export]
macro_rules! per_thread {
    ($state:ty) => {
        #[inline(always)]
        fn home() -> (
            &'static $crate::ThreadPool<Self>,
            &'static ::std::thread::LocalKey<::std::cell::Cell<Option<&'static Self>>>,
        ) {
            static POOL: $crate::ThreadPool<$state> = $crate::ThreadPool::new();
            ::std::thread_local! {
                static CURRENT: ::std::cell::Cell<Option<&'static $state>> =
                    const { ::std::cell::Cell::new(None) };
            }
            (&POOL, &CURRENT)
        }
    };
}

/// A small number that no other living thread of the same pool has.
pub struct ThreadSlot {
    pub(crate) index: usize,
    only_its_thread: PhantomData<*const ()>,
}

#[repr(C)]
struct Entry<T> {
    state: T,
    in_use: AtomicBool,
    next: *const Entry<T>,
}

pub struct ThreadPool<T> {
    newest: AtomicPtr<Entry<T>>,
    slots: AtomicUsize,
    exit_key: AtomicU32,
}

const NO_KEY: libc::pthread_key_t = libc::pthread_key_t::MAX;

impl<T: PerThread> ThreadPool<T> {
    #[doc(hidden)]
    pub const fn new() -> Self {
        Self {
            newest: AtomicPtr::new(ptr::null_mut()),
            slots: AtomicUsize::new(0),
            exit_key: AtomicU32::new(NO_KEY),
        }
    }

    /// The shared part of every living thread's state.
    pub fn shared(&self) -> impl Iterator<Item = &'static T::Shared> {
        self.entries()
            .filter(|entry| entry.in_use.load(Acquire))
            .map(|entry| entry.state.shared())
    }

    /// For a forked child. The other threads may have been in the middle of anything, so their
    /// states are set aside for good.
    pub fn forget_other_threads(&self) {
        let own = T::existing().map_or(ptr::null_mut(), |state| {
            ptr::from_ref(state).cast::<Entry<T>>().cast_mut()
        });
        if !own.is_null() {
            // SAFETY: the state is its entry's first field, and a child has no other thread to read the link.
            unsafe { (&raw mut (*own).next).write(ptr::null()) };
        }
        self.newest.store(own, Release);
    }

    fn entries(&self) -> impl Iterator<Item = &'static Entry<T>> {
        // SAFETY: entries are complete before they are linked, and are never freed.
        let newest = unsafe { self.newest.load(Acquire).as_ref() };
        // SAFETY: as above.
        std::iter::successors(newest, |entry| unsafe { entry.next.as_ref() })
    }

    #[cold]
    #[inline(never)]
    fn claim(&self) -> Option<&'static T> {
        let _no_handler_sees_half_a_state = BlockedSignals::all();
        if let Some(claimed_by_a_handler) = T::existing() {
            return Some(claimed_by_a_handler);
        }
        let take =
            |entry: &&Entry<T>| !entry.in_use.load(Relaxed) && !entry.in_use.swap(true, Acquire);
        let entry = self.entries().find(take).or_else(|| self.grow())?;
        T::home().1.set(Some(&entry.state));
        if let Some(key) = self.exit_key() {
            // SAFETY: the key exists. If this fails, the entry is merely never reused.
            unsafe { libc::pthread_setspecific(key, ptr::from_ref(entry).cast()) };
        }
        entry.state.adopt();
        Some(&entry.state)
    }

    fn grow(&self) -> Option<&'static Entry<T>> {
        let next_slot = |slots| (slots < MAX_THREADS).then_some(slots + 1);
        let place = sys::map(size_of::<Entry<T>>(), 0)?;
        let Ok(index) = self.slots.fetch_update(Relaxed, Relaxed, next_slot) else {
            // SAFETY: mapped just above, and not shared.
            unsafe { sys::unmap(place, size_of::<Entry<T>>()) };
            return None;
        };
        let entry = place.cast::<Entry<T>>().as_ptr();
        let state = T::new(ThreadSlot {
            index,
            only_its_thread: PhantomData,
        });
        // SAFETY: the mapping is large enough, page-aligned, and ours alone until it is linked.
        unsafe {
            entry.write(Entry {
                state,
                in_use: AtomicBool::new(true),
                next: ptr::null(),
            });
            let _ = self.newest.fetch_update(AcqRel, Acquire, |newest| {
                (*entry).next = newest;
                Some(entry)
            });
            entry.as_ref()
        }
    }

    /// A pthread key's destructor runs after those of `thread_local` objects, and again if one of
    /// its kind makes another call.
    fn exit_key(&self) -> Option<libc::pthread_key_t> {
        unsafe extern "C" fn on_thread_exit<T: PerThread>(entry: *mut c_void) {
            // SAFETY: the key's value is the entry that `claim` stored.
            let entry: &'static Entry<T> = unsafe { &*entry.cast() };
            let _no_handler_sees_half_a_state = BlockedSignals::all();
            entry.state.release();
            T::home().1.set(None);
            entry.in_use.store(false, Release);
        }

        if self.exit_key.load(Acquire) == NO_KEY {
            let mut key = NO_KEY;
            // SAFETY: the key is deleted only if nobody else has seen it.
            unsafe {
                if libc::pthread_key_create(&raw mut key, Some(on_thread_exit::<T>)) == 0
                    && self
                        .exit_key
                        .compare_exchange(NO_KEY, key, AcqRel, Acquire)
                        .is_err()
                {
                    libc::pthread_key_delete(key);
                }
            }
        }
        Some(self.exit_key.load(Acquire)).filter(|&key| key != NO_KEY)
    }
}
