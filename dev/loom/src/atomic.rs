//! Loom's atomics, in a form that can stand in a static or in zeroed memory.
//!
//! Each execution starts with a pool of loom's words, all zero. An atomic takes one at its first use,
//! and stores its value there exclusive-or its initial one.

use loom::sync::atomic::fence;
pub use std::sync::atomic::Ordering;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{self as real};

const POOL_WORDS: u64 = 100;

loom::lazy_static! {
    static ref POOL: Vec<loom::sync::atomic::AtomicU64> = (0..POOL_WORDS).map(|_| Default::default()).collect();
}

/// Words are numbered across executions, so that a number below `FIRST_WORD` is out of date.
static FIRST_WORD: real::AtomicU64 = real::AtomicU64::new(0);
static NEXT_WORD: real::AtomicU64 = real::AtomicU64::new(0);

pub(crate) fn begin_execution() {
    let first = FIRST_WORD.load(Relaxed) + POOL.len() as u64;
    FIRST_WORD.store(first, Relaxed);
    NEXT_WORD.store(first, Relaxed);
}

/// Only `ShutdownGate` pairs one with another thread, through the kernel, which makes it a real fence.
/// Elsewhere it orders against signal handlers, and must not help the model.
#[track_caller]
pub fn compiler_fence(order: Ordering) {
    if std::panic::Location::caller()
        .file()
        .ends_with("shutdown.rs")
    {
        fence(order);
    }
}

pub trait Word: Copy {
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

macro_rules! words {
    ($($name:ident: $type:ty, $from_word:expr;)+) => {$(
        pub type $name = Atomic<$type>;
        impl Word for $type {
            fn to_word(self) -> u64 {
                self as u64
            }
            fn from_word(word: u64) -> Self {
                $from_word(word)
            }
        }
    )+};
}

words! {
    AtomicBool: bool, |word| word != 0;
    AtomicU32: u32, |word| word as u32;
    AtomicU64: u64, |word| word;
    AtomicUsize: usize, |word| word as usize;
}

pub type AtomicPtr<T> = Atomic<*mut T>;

impl<T> Word for *mut T {
    fn to_word(self) -> u64 {
        self as u64
    }

    fn from_word(word: u64) -> Self {
        word as Self
    }
}

#[derive(Default)]
pub struct Atomic<T> {
    initial: T,
    number: real::AtomicU64,
}

// SAFETY: like the real ones. `initial` is only read.
unsafe impl<T> Sync for Atomic<T> {}
// SAFETY: as above.
unsafe impl<T> Send for Atomic<T> {}

impl<T: Word> Atomic<T> {
    pub const fn new(initial: T) -> Self {
        Self {
            initial,
            number: real::AtomicU64::new(0),
        }
    }

    /// Loom takes `SeqCst` accesses for `AcqRel`, and only fences for the real thing.
    fn access<R>(
        &self,
        order: Ordering,
        access: impl FnOnce(&loom::sync::atomic::AtomicU64, u64) -> R,
    ) -> R {
        let first = FIRST_WORD.load(Relaxed);
        if self.number.load(Relaxed) < first {
            self.number.store(NEXT_WORD.fetch_add(1, Relaxed), Relaxed);
        }
        if order == SeqCst {
            fence(SeqCst);
        }
        access(
            &POOL[(self.number.load(Relaxed) - first) as usize],
            self.initial.to_word(),
        )
    }

    pub fn load(&self, order: Ordering) -> T {
        self.access(order, |word, initial| {
            T::from_word(word.load(order) ^ initial)
        })
    }

    pub fn store(&self, value: T, order: Ordering) {
        self.access(order, |word, initial| {
            word.store(value.to_word() ^ initial, order)
        });
    }

    pub fn swap(&self, value: T, order: Ordering) -> T {
        self.access(order, |word, initial| {
            T::from_word(word.swap(value.to_word() ^ initial, order) ^ initial)
        })
    }

    pub fn compare_exchange(
        &self,
        old: T,
        new: T,
        order: Ordering,
        on_failure: Ordering,
    ) -> Result<T, T> {
        self.access(order, |word, initial| {
            let (old, new) = (old.to_word() ^ initial, new.to_word() ^ initial);
            let value = |found| T::from_word(found ^ initial);
            let result = word.compare_exchange(old, new, order, on_failure);
            result.map(value).map_err(value)
        })
    }

    pub fn fetch_update(
        &self,
        order: Ordering,
        on_failure: Ordering,
        mut update: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        let mut old = self.load(on_failure);
        loop {
            match self.compare_exchange(old, update(old).ok_or(old)?, order, on_failure) {
                Ok(old) => return Ok(old),
                Err(found) => old = found,
            }
        }
    }

    /// Arithmetic is for atomics that start at zero, as all of ours do.
    fn change(
        &self,
        order: Ordering,
        change: impl FnOnce(&loom::sync::atomic::AtomicU64) -> u64,
    ) -> T {
        assert_eq!(self.initial.to_word(), 0);
        T::from_word(self.access(order, |word, _| change(word)))
    }

    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        self.change(order, |word| word.fetch_add(value.to_word(), order))
    }

    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        self.change(order, |word| word.fetch_sub(value.to_word(), order))
    }

    pub fn fetch_or(&self, value: T, order: Ordering) -> T {
        self.change(order, |word| word.fetch_or(value.to_word(), order))
    }
}
