//! The ranges that one thread has pushed and not popped.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use crate::store::OpenCell;

/// The innermost is on top. Above each range, and at the bottom, there may be one mark.
///
/// A signal handler may push and pop between any two steps, and finds the open ranges when it does.
#[derive(Default)]
pub struct RangeStack(Cell<Option<OpenCell>>);

impl RangeStack {
    /// Leaves the cells open, and untouched.
    pub fn forget(&self) {
        self.0.set(None);
    }

    /// A second handle, which must not outlast the caller.
    #[inline(always)]
    fn top(&self) -> Option<OpenCell> {
        // SAFETY: no reference into the `Cell` exists, and dropping a handle does nothing.
        unsafe { self.0.as_ptr().read() }
    }

    #[inline(always)]
    pub fn with_top<T>(&self, look: impl FnOnce(Option<&OpenCell>) -> T) -> T {
        look(self.top().as_ref())
    }

    /// The id of the innermost range, or 0.
    #[inline(always)]
    pub fn innermost(&self) -> u64 {
        self.with_top(|top| top.map_or(0, |top| top.notes().id))
    }

    /// Its key, or 0.
    pub fn innermost_key(&self) -> u64 {
        self.with_top(|top| top.map_or(0, |top| top.notes().key))
    }

    #[inline(always)]
    pub fn push(&self, mut cell: OpenCell) {
        *cell.link() = self.top();
        compiler_fence(SeqCst);
        self.0.set(Some(cell));
    }

    #[inline(always)]
    pub fn pop_if(&self, is_wanted: impl FnOnce(&OpenCell) -> bool) -> Option<OpenCell> {
        let top = self.top().filter(is_wanted)?;
        self.0.set(top.rest());
        compiler_fence(SeqCst);
        Some(top)
    }

    /// Takes out the mark above the range with this key, or else that range. It may be missing, if it began while
    /// nobody listened.
    pub fn remove(&self, key: u64) -> Option<OpenCell> {
        let mut top = self.0.take();
        let removed = unlink(&mut top, key);
        self.0.set(top);
        removed
    }
}

fn unlink(mut link: &mut Option<OpenCell>, key: u64) -> Option<OpenCell> {
    while link.as_ref()?.notes().key != key {
        link = link.as_mut()?.link();
    }
    let mut found = link.take()?;
    *link = found.link().take();
    Some(found)
}
