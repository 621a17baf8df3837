//! Allocation that reports failure instead of aborting.

use std::alloc::{Layout, alloc};
use std::ptr::NonNull;

/// `Box::new`, or `None` when memory has run out.
pub fn try_box<T>(value: T) -> Option<Box<T>> {
    let layout = Layout::new::<T>();
    if layout.size() == 0 {
        return Some(Box::new(value));
    }
    // SAFETY: the size isn't zero.
    let place = NonNull::new(unsafe { alloc(layout) })?.cast::<T>();
    // SAFETY: the memory comes from the global allocator, with the layout of `T`.
    unsafe {
        place.write(value);
        Some(Box::from_raw(place.as_ptr()))
    }
}

/// `Vec::push`, or the value back when memory has run out.
pub fn try_push<T>(list: &mut Vec<T>, value: T) -> Result<(), T> {
    if list.try_reserve(1).is_err() {
        return Err(value);
    }
    list.push(value);
    Ok(())
}
