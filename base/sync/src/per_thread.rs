//! State for each thread, which other threads can find and which outlives its thread.

use crate::slots::{Slot, Slots};
use crate::sys::BlockedSignals;
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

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

    fn pool() -> &'static ThreadPool<Self>;
    /// The thread's pointer. Unless `FAR`, only where finding it takes no call.
    #[doc(hidden)]
    fn own<const FAR: bool>() -> Option<&'static Cell<Option<&'static Self>>>;

    /// `None` when memory has run out, or past [`MAX_THREADS`].
    #[inline(always)]
    fn current() -> Option<&'static Self> {
        Self::near().or_else(|| Self::pool().find_or_claim())
    }

    /// This thread's state, if it has taken one.
    #[inline(always)]
    fn existing() -> Option<&'static Self> {
        Self::own::<true>()?.get()
    }

    /// [`Self::existing`], where finding it takes no call, for a path that should save no registers.
    #[inline(always)]
    fn near() -> Option<&'static Self> {
        Self::own::<false>()?.get()
    }
}

/// Declares the pool and the thread-local pointer, inside an `impl PerThread for $state`, and names
/// the field that other threads may read, if there is one.
#[macro_export]
macro_rules! per_thread {
    ($state:ident $(, $field:ident: $shared:ty)?) => {
        #[allow(unused_parens)]
        type Shared = ($($shared)?);

        #[inline(always)]
        fn shared(&self) -> &Self::Shared {
            &($(self.$field)?)
        }

        #[inline(always)]
        fn pool() -> &'static $crate::ThreadPool<Self> {
            static POOL: $crate::ThreadPool<$state> = $crate::ThreadPool::new();
            &POOL
        }

        #[inline(always)]
        fn own<const FAR: bool>() -> Option<&'static ::std::cell::Cell<Option<&'static Self>>> {
            mod word {
                $crate::thread_word!(pub mod $state: Option<&'static super::super::$state>);
            }
            match FAR {
                true => Some(word::$state::of_this_thread()),
                false => word::$state::if_near(),
            }
        }
    };
}

/// A small number that no other living thread of the same pool has.
pub struct ThreadSlot {
    pub(crate) index: usize,
    only_its_thread: PhantomData<*const ()>,
}

pub struct ThreadPool<T> {
    slots: Slots<T>,
    exit_key: AtomicU32,
}

const NO_KEY: libc::pthread_key_t = libc::pthread_key_t::MAX;

impl<T: PerThread> ThreadPool<T> {
    #[doc(hidden)]
    pub const fn new() -> Self {
        Self {
            slots: Slots::empty(),
            exit_key: AtomicU32::new(NO_KEY),
        }
    }

    /// The shared part of every living thread's state.
    pub fn shared(&self) -> impl Iterator<Item = &'static T::Shared> {
        self.slots.in_use().map(T::shared)
    }

    /// For a forked child. The other threads may have been in the middle of anything, so their
    /// states are set aside for good.
    pub fn forget_other_threads(&self) {
        // SAFETY: the state is one of this pool's, and a child has one thread.
        unsafe { self.slots.keep_only(T::existing()) };
    }

    #[cold]
    #[inline(never)]
    fn find_or_claim(&self) -> Option<&'static T> {
        T::existing().or_else(|| self.claim())
    }

    #[inline(never)]
    fn claim(&self) -> Option<&'static T> {
        let _no_handler_sees_half_a_state = BlockedSignals::all();
        if let Some(claimed_by_a_handler) = T::existing() {
            return Some(claimed_by_a_handler);
        }
        let slot = self.slots.take(|index| {
            T::new(ThreadSlot {
                index,
                only_its_thread: PhantomData,
            })
        })?;
        T::own::<true>()?.set(Some(&slot.value));
        if let Some(key) = self.exit_key() {
            // SAFETY: the key exists. If this fails, the slot is merely never reused.
            unsafe { libc::pthread_setspecific(key, ptr::from_ref(slot).cast()) };
        }
        slot.value.adopt();
        Some(&slot.value)
    }

    /// A pthread key's destructor runs after those of `thread_local` objects, and again if one of
    /// its kind makes another call.
    fn exit_key(&self) -> Option<libc::pthread_key_t> {
        unsafe extern "C" fn on_thread_exit<T: PerThread>(slot: *mut c_void) {
            // SAFETY: the key's value is the slot that `claim` stored.
            let slot: &'static Slot<T> = unsafe { &*slot.cast() };
            let _no_handler_sees_half_a_state = BlockedSignals::all();
            slot.value.release();
            T::own::<true>().inspect(|own| own.set(None));
            slot.give_back();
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
