//! The ranges that one thread has pushed and not popped.

use std::cell::Cell;

use crate::store::OpenCell;

/// The innermost is on top. Above each range, and at the bottom, there may be one mark.
#[derive(Default)]
pub struct RangeStack(Cell<Option<OpenCell>>);

impl RangeStack {
    /// Leaves the cells open, and untouched.
    pub fn forget(&self) {
        self.0.set(None);
    }

    #[inline(always)]
    pub fn with_top<T>(&self, look: impl FnOnce(Option<&OpenCell>) -> T) -> T {
        let top = self.0.take();
        let result = look(top.as_ref());
        self.0.set(top);
        result
    }

    /// The id of the innermost range, or 0.
    #[inline(always)]
    pub fn innermost(&self) -> u64 {
        self.with_top(|top| top.map_or(0, |top| top.notes().id))
    }

    #[inline(always)]
    pub fn push(&self, mut cell: OpenCell) {
        *cell.link() = self.0.take();
        self.0.set(Some(cell));
    }

    #[inline(always)]
    pub fn pop_if(&self, is_wanted: impl FnOnce(&OpenCell) -> bool) -> Option<OpenCell> {
        let mut top = self.0.take()?;
        if !is_wanted(&top) {
            self.0.set(Some(top));
            return None;
        }
        self.0.set(top.link().take());
        Some(top)
    }

    /// Takes out the mark above range `id`, or else that range. It may be missing, if it began while
    /// nobody listened.
    pub fn remove(&self, id: u64) -> Option<OpenCell> {
        let mut top = self.0.take();
        let removed = unlink(&mut top, id);
        self.0.set(top);
        removed
    }
}

fn unlink(mut link: &mut Option<OpenCell>, id: u64) -> Option<OpenCell> {
    while link.as_ref()?.notes().id != id {
        link = link.as_mut()?.link();
    }
    let mut found = link.take()?;
    *link = found.link().take();
    Some(found)
}
