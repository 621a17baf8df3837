//! A list that only grows, and so can be read without a lock.

use crate::atomic::{AtomicPtr, Ordering::Acquire, Ordering::Release};
use crate::{Lock, memory};
use std::marker::PhantomData;
use std::ptr;

/// Up to `N` values that live until the process ends, each at a fixed index.
pub struct Registry<T, const N: usize> {
    entries: [AtomicPtr<T>; N],
    adding: Lock<()>,
    shared: PhantomData<T>,
}

impl<T: Sync + 'static, const N: usize> Registry<T, N> {
    pub const fn new() -> Self {
        Self {
            entries: [const { AtomicPtr::new(ptr::null_mut()) }; N],
            adding: Lock::new(()),
            shared: PhantomData,
        }
    }

    /// Adds the value that `make` builds from its index. `None` if the list or memory is full.
    pub fn add(&self, make: impl FnOnce(usize) -> T) -> Option<&'static T> {
        self.find_or_add(|_| false, make).map(|(value, _)| value)
    }

    /// The first value that `matches`, or else a new one; and whether it is new.
    pub fn find_or_add(
        &self,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce(usize) -> T,
    ) -> Option<(&'static T, bool)> {
        let _adding = self.adding.lock();
        if let Some(found) = self.iter().find(|value| matches(value)) {
            return Some((found, false));
        }
        let index = self.iter().count();
        let entry = self.entries.get(index)?;
        let value: &'static T = Box::leak(memory::try_box(make(index))?);
        entry.store(ptr::from_ref(value).cast_mut(), Release);
        Some((value, true))
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&'static T> {
        // SAFETY: an entry is null, or a leaked value that is only ever shared.
        unsafe { self.entries.get(index)?.load(Acquire).as_ref() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> {
        (0..N).map_while(|index| self.get(index))
    }
}

impl<T: Sync + 'static, const N: usize> Default for Registry<T, N> {
    fn default() -> Self {
        Self::new()
    }
}
