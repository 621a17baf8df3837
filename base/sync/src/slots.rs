//! A list of values that threads take and give back, without a lock. It never shrinks.

use crate::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use crate::{MAX_THREADS, sys};
use std::ptr;

#[repr(C)]
pub struct Slot<T> {
    pub value: T,
    in_use: AtomicBool,
    next: *const Slot<T>,
}

impl<T> Slot<T> {
    fn take(&self) -> bool {
        let in_use = &self.in_use;
        // Looking first leaves the owner's cache line alone.
        !in_use.load(Relaxed)
            && in_use
                .compare_exchange(false, true, Acquire, Relaxed)
                .is_ok()
    }

    pub fn give_back(&self) {
        self.in_use.store(false, Release);
    }
}

pub struct Slots<T> {
    newest: AtomicPtr<Slot<T>>,
    count: AtomicUsize,
}

impl<T: 'static> Slots<T> {
    pub const fn empty() -> Self {
        Self {
            newest: AtomicPtr::new(ptr::null_mut()),
            count: AtomicUsize::new(0),
        }
    }

    /// A free slot, or else a new one with the value that `make` builds from its index.
    pub fn take(&self, make: impl FnOnce(usize) -> T) -> Option<&'static Slot<T>> {
        let free = self.all().find(|slot| slot.take());
        free.or_else(|| self.grow(make))
    }

    pub fn in_use(&self) -> impl Iterator<Item = &'static T> {
        let taken = self.all().filter(|slot| slot.in_use.load(Acquire));
        taken.map(|slot| &slot.value)
    }

    /// Sets all other slots aside for good.
    ///
    /// # Safety
    /// `kept` is the value of one of these slots, and there is no other thread.
    pub unsafe fn keep_only(&self, kept: Option<&T>) {
        let kept = kept.map_or(ptr::null_mut(), |value| {
            ptr::from_ref(value).cast::<Slot<T>>().cast_mut()
        });
        if !kept.is_null() {
            // SAFETY: a value is its slot's first field, and nobody else reads the link.
            unsafe { (&raw mut (*kept).next).write(ptr::null()) };
        }
        self.newest.store(kept, Release);
    }

    fn all(&self) -> impl Iterator<Item = &'static Slot<T>> {
        // SAFETY: slots are complete before they are linked, and are never freed.
        let newest = unsafe { self.newest.load(Acquire).as_ref() };
        // SAFETY: as above.
        std::iter::successors(newest, |slot| unsafe { slot.next.as_ref() })
    }

    fn grow(&self, make: impl FnOnce(usize) -> T) -> Option<&'static Slot<T>> {
        let one_more = |count| (count < MAX_THREADS).then_some(count + 1);
        let place = sys::map(size_of::<Slot<T>>(), 0)?;
        let Ok(index) = self.count.fetch_update(Relaxed, Relaxed, one_more) else {
            // SAFETY: mapped just above, and not shared.
            unsafe { sys::unmap(place, size_of::<Slot<T>>()) };
            return None;
        };
        let slot = place.cast::<Slot<T>>().as_ptr();
        // SAFETY: the mapping is large enough, page-aligned, and ours alone until it is linked.
        unsafe {
            slot.write(Slot {
                value: make(index),
                in_use: AtomicBool::new(true),
                next: ptr::null(),
            });
            let _ = self.newest.fetch_update(AcqRel, Acquire, |newest| {
                (*slot).next = newest;
                Some(slot)
            });
            slot.as_ref()
        }
    }
}
