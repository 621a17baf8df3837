//! The tables that runtimes have offered, kept for whoever comes later.

use core::cell::UnsafeCell;
use core::ffi::{c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr;

use rocscope_abi::register::ReceiveTables;

use crate::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use crate::text::{self, Text};

/// One runtime's tables, borrowed from it or from a store.
#[derive(Clone, Copy)]
pub struct Offer {
    pub name: *const c_char,
    pub version: u64,
    pub instance: u64,
    pub tables: *mut *mut c_void,
    pub count: u64,
}

impl Offer {
    /// # Safety
    /// The offer is valid.
    pub unsafe fn give_to(&self, receiver: ReceiveTables) -> c_int {
        // SAFETY: the caller's promise.
        unsafe {
            receiver(
                self.name,
                self.version,
                self.instance,
                self.tables,
                self.count,
            )
        }
    }
}

/// An offer that stays valid for good.
pub struct Stored {
    name: Text<32>,
    version: u64,
    instance: u64,
    count: u64,
    /// Enough for every runtime so far, so storing needs no allocation.
    few_tables: [*mut c_void; 4],
    many_tables: *mut *mut c_void,
    /// For the store's owner to use.
    pub delivered: AtomicBool,
}

impl Stored {
    pub fn name(&self) -> &[u8] {
        self.name.bytes()
    }

    pub fn offer(&self) -> Offer {
        let few = self.many_tables.is_null();
        Offer {
            name: self.name.as_ptr(),
            version: self.version,
            instance: self.instance,
            tables: if few {
                self.few_tables.as_ptr().cast_mut()
            } else {
                self.many_tables
            },
            count: self.count,
        }
    }

    pub fn first_table(&self) -> *mut c_void {
        // SAFETY: only offers with tables are stored.
        unsafe { *self.offer().tables }
    }

    pub fn give_to(&self, receiver: ReceiveTables) -> c_int {
        // SAFETY: a stored offer stays valid.
        unsafe { self.offer().give_to(receiver) }
    }

    /// # Safety
    /// `offer` is valid and not empty.
    pub unsafe fn has_tables_of(&self, offer: &Offer) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            text::from_c(offer.name) == Some(self.name()) && *offer.tables == self.first_table()
        }
    }
}

struct Slot {
    filled: AtomicBool,
    stored: UnsafeCell<MaybeUninit<Stored>>,
}

/// A list that only grows, without a lock.
pub struct Offers {
    claimed: AtomicUsize,
    /// More than register's names times its instances.
    slots: [Slot; 96],
}

// SAFETY: a slot is written once, by the thread that claimed it, and read only after that.
unsafe impl Sync for Offers {}

impl Offers {
    pub const fn empty() -> Self {
        Self {
            claimed: AtomicUsize::new(0),
            slots: [const {
                Slot {
                    filled: AtomicBool::new(false),
                    stored: UnsafeCell::new(MaybeUninit::zeroed()),
                }
            }; _],
        }
    }

    /// `None` if there is no room.
    ///
    /// # Safety
    /// `offer` is valid and not empty, and its tables last as long as the process.
    pub unsafe fn store(&self, offer: &Offer) -> Option<&Stored> {
        let slot = self.slots.get(self.claimed.fetch_add(1, SeqCst))?;
        let count = offer.count as usize;
        let mut few_tables = [ptr::null_mut(); _];
        let mut many_tables = ptr::null_mut();
        // SAFETY: the copy has room for `count` pointers, and no other thread has this slot.
        let stored = unsafe {
            let name = Text::of(&[text::from_c(offer.name)?]);
            let copy = if count <= few_tables.len() {
                few_tables.as_mut_ptr()
            } else {
                many_tables = ptr::NonNull::new(libc::calloc(count, size_of::<usize>()))?
                    .as_ptr()
                    .cast();
                many_tables
            };
            ptr::copy_nonoverlapping(offer.tables, copy, count);
            (*slot.stored.get()).write(Stored {
                name,
                version: offer.version,
                instance: offer.instance,
                count: offer.count,
                few_tables,
                many_tables,
                delivered: AtomicBool::new(false),
            })
        };
        slot.filled.store(true, SeqCst);
        Some(stored)
    }

    /// In order of arrival, those that arrive meanwhile included.
    pub fn iter(&self) -> impl Iterator<Item = &Stored> {
        let filled = self.slots.iter().filter(|slot| slot.filled.load(SeqCst));
        // SAFETY: a filled slot never changes.
        filled.map(|slot| unsafe { (*slot.stored.get()).assume_init_ref() })
    }
}
