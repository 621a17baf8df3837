//! An array that grows without moving its elements or calling `malloc`.

use crate::sys;
use std::cell::Cell;
use std::ptr::NonNull;

const FIRST_SEGMENT: usize = 16;
const SEGMENTS: usize = 17;

/// For one thread's state, which a signal handler or a tool's callback may reach while it is in use.
/// Its memory is never returned.
pub struct StableArray<T> {
    /// Each is twice as long as the one before.
    segments: [Cell<Option<NonNull<T>>>; SEGMENTS],
}

impl<T> Default for StableArray<T> {
    fn default() -> Self {
        Self {
            segments: Default::default(),
        }
    }
}

impl<T: Default> StableArray<T> {
    /// An element, made with `T::default` at first use. `None` past two million, or without memory.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&T> {
        let position = index.checked_add(FIRST_SEGMENT)?;
        let length = 1 << position.ilog2();
        let segment = self
            .segments
            .get((length / FIRST_SEGMENT).trailing_zeros() as usize)?;
        let start = segment.get().or_else(|| Self::fill(segment, length))?;
        // SAFETY: the segment holds `length` initialised elements, and `position` is below twice that.
        Some(unsafe { start.add(position - length).as_ref() })
    }

    #[cold]
    fn fill(segment: &Cell<Option<NonNull<T>>>, length: usize) -> Option<NonNull<T>> {
        let _no_handler_fills_it_too = sys::BlockedSignals::all();
        if segment.get().is_none() {
            let start = sys::map(length * size_of::<T>(), 0)?.cast::<T>();
            // SAFETY: the mapping is new, page-aligned and long enough.
            (0..length).for_each(|index| unsafe { start.add(index).write(T::default()) });
            segment.set(Some(start));
        }
        segment.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_are_distinct_and_stay_in_place() {
        let array = StableArray::<Cell<usize>>::default();
        let first = array.get(0).unwrap();
        (0..5_000).for_each(|index| array.get(index).unwrap().set(index + 1));
        assert!((0..5_000).all(|index| array.get(index).unwrap().get() == index + 1));
        assert_eq!(first.get(), 1);
        assert!(array.get(FIRST_SEGMENT << SEGMENTS).is_none());
    }
}
