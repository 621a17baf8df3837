//! Copies of string arguments, for records that are read after the call has returned.

use std::collections::BTreeSet;
use std::ffi::CStr;

use rocscope_sync::{Lock, contain, memory, warn_once};

/// Records never say when they are done with a string, so copies are kept for good, up to this.
const MAX_BYTES: usize = 16 << 20;

/// What a copy costs beyond its text: the allocator's share and the set's.
const OVERHEAD_BYTES: usize = 48;

static KEPT: Lock<Kept> = Lock::new(Kept::with_room(MAX_BYTES));

struct Kept {
    strings: BTreeSet<&'static CStr>,
    room: usize,
}

/// A copy that lasts as long as the process, or a placeholder once there is no more room.
pub fn lasting_copy(string: &CStr) -> &'static CStr {
    let copy = contain(|| KEPT.lock().copy_of(string)).flatten();
    copy.unwrap_or_else(not_kept)
}

fn not_kept() -> &'static CStr {
    warn_once!(
        "out of memory, or over 16 MiB of different string arguments: records say \"(not kept)\" for the rest"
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
        let room = self
            .room
            .checked_sub(string.count_bytes() + OVERHEAD_BYTES)?;
        let mut bytes = Vec::new();
        if memory::is_short() || bytes.try_reserve_exact(string.count_bytes() + 1).is_err() {
            return None;
        }
        bytes.extend_from_slice(string.to_bytes_with_nul());
        let copy = CStr::from_bytes_with_nul(bytes.leak()).ok()?;
        self.room = room;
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
