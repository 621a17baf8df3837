//! Copies of string arguments, for records that are read after the call has returned.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};

use rocscope_abi::functions::Function;
use rocscope_sync::{Lock, warn_once};

/// Records never say when they are done with a string, so copies are kept for good, up to this.
const MAX_BYTES: usize = 16 << 20;

/// What a copy costs beyond its text: the allocator's share and the set's.
const OVERHEAD_BYTES: usize = 48;

static KEPT: Lock<Kept> = Lock::new(Kept::with_room(MAX_BYTES));

struct Kept {
    strings: BTreeSet<&'static CStr>,
    room: usize,
}

/// Points each string among the arguments to a lasting copy.
///
/// # Safety
/// `values` is `function`'s member of its union, and its strings are null or valid.
#[inline(never)]
pub unsafe fn keep_strings(function: &Function, values: *mut u8) {
    for (index, c_type) in function.types.iter().enumerate() {
        if !c_type.is_string() {
            continue;
        }
        // SAFETY: the caller's promise.
        let string = unsafe { &mut *values.add(function.offset(index)).cast::<*const c_char>() };
        if !string.is_null() {
            // SAFETY: as above.
            let copy = KEPT.lock().copy_of(unsafe { CStr::from_ptr(*string) });
            *string = copy.unwrap_or_else(not_kept).as_ptr();
        }
    }
}

fn not_kept() -> &'static CStr {
    warn_once!(
        "over 16 MiB of different string arguments: records say \"(not kept)\" for the rest"
    );
    c"(not kept)"
}

impl Kept {
    const fn with_room(room: usize) -> Self {
        Self {
            strings: BTreeSet::new(),
            room,
        }
    }

    fn copy_of(&mut self, string: &CStr) -> Option<&'static CStr> {
        if let Some(&copy) = self.strings.get(string) {
            return Some(copy);
        }
        self.room = self
            .room
            .checked_sub(string.count_bytes() + OVERHEAD_BYTES)?;
        let copy = Box::leak(Box::from(string));
        self.strings.insert(copy);
        Some(copy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_copied_once_and_only_while_there_is_room() {
        let mut kept = Kept::with_room(OVERHEAD_BYTES + 10);
        let first = kept.copy_of(c"kernel").unwrap();
        assert_eq!(first, c"kernel");
        assert_eq!(kept.copy_of(c"another"), None);
        assert_eq!(kept.copy_of(c"kernel").unwrap().as_ptr(), first.as_ptr());
    }
}
