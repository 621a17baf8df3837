//! Running out of memory without aborting the program.

use std::alloc::{GlobalAlloc, Layout, System, alloc};
use std::cell::UnsafeCell;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};

const RESERVE_BYTES: usize = 32 << 20;
/// So that one list which doubles can't take the whole reserve.
const LARGEST_LOAN: usize = RESERVE_BYTES / 4;
const RESERVE_ALIGN: usize = 128;

static REFUSED: AtomicBool = AtomicBool::new(false);

/// Starts to fetch the cache lines of a place that will soon be read. The address may be anything.
#[inline(always)]
pub fn prefetch<T>(place: *const T) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: it only hints.
        unsafe { _mm_prefetch(place.wrapping_byte_add(line).cast(), _MM_HINT_T0) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}

/// Starts to fetch the cache lines of a place that will soon be written. The address may be anything.
#[inline(always)]
pub fn prefetch_for_writing<T>(place: *const T) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<T>()).step_by(64) {
        // SAFETY: it only hints. Memory that isn't cached, such as a device's, is left alone.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) place.wrapping_byte_add(line), options(nostack, preserves_flags, readonly))
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}

/// Whether the system has refused memory and still does. Nothing new should be taken on meanwhile.
pub fn is_short() -> bool {
    const PROBE: Layout = Layout::new::<[u8; 64 << 10]>();
    if !REFUSED.load(Relaxed) {
        return false;
    }
    // SAFETY: the size isn't zero, and the block goes straight back.
    let refused = unsafe {
        let block = std::hint::black_box(System.alloc(PROBE));
        NonNull::new(block)
            .map(|block| System.dealloc(block.as_ptr(), PROBE))
            .is_none()
    };
    REFUSED.store(refused, Relaxed);
    refused
}

/// The system's allocator, with a reserve for requests that it refuses.
///
/// Rust aborts when a `Vec` or a map can't grow. The reserve sees the work under way to its end, while
/// [`is_short`] keeps more from starting. It costs no memory until it is used.
#[repr(C, align(128))]
pub struct WithReserve {
    reserve: UnsafeCell<[u8; RESERVE_BYTES]>,
    /// The number of live blocks in the upper half, and the bytes handed out in the lower.
    used: AtomicU64,
}

// SAFETY: `used` gives each caller a part of the reserve to itself.
unsafe impl Sync for WithReserve {}

impl WithReserve {
    const ONE_BLOCK: u64 = 1 << 32;

    #[expect(
        clippy::new_without_default,
        reason = "it only makes sense as a static"
    )]
    pub const fn new() -> Self {
        Self {
            reserve: UnsafeCell::new([0; RESERVE_BYTES]),
            used: AtomicU64::new(0),
        }
    }

    #[cold]
    fn borrow(&self, layout: Layout) -> *mut u8 {
        REFUSED.store(true, Relaxed);
        if layout.size() > LARGEST_LOAN || layout.align() > RESERVE_ALIGN {
            return ptr::null_mut();
        }
        let bytes = layout.size().next_multiple_of(RESERVE_ALIGN) as u64;
        let take = |used| {
            (used % Self::ONE_BLOCK + bytes <= RESERVE_BYTES as u64)
                .then_some(used + Self::ONE_BLOCK + bytes)
        };
        match self.used.fetch_update(AcqRel, Acquire, take) {
            Ok(used) => self
                .reserve
                .get()
                .cast::<u8>()
                .wrapping_add((used % Self::ONE_BLOCK) as usize),
            Err(_) => ptr::null_mut(),
        }
    }

    /// Space comes back when its block was the newest, or the last.
    #[cold]
    fn give_back(&self, offset: usize, layout: Layout) {
        let bytes = layout.size().next_multiple_of(RESERVE_ALIGN) as u64;
        let _ = self.used.fetch_update(AcqRel, Acquire, |used| {
            Some(match used - Self::ONE_BLOCK {
                left if left < Self::ONE_BLOCK => 0,
                left if left % Self::ONE_BLOCK == offset as u64 + bytes => left - bytes,
                left => left,
            })
        });
    }
}

// LeakSanitizer fails a program for blocks that it can't reach. It doesn't look inside our mappings,
// and a forked child abandons blocks on purpose, so it is told that none of ours is a leak.
std::arch::global_asm!(
    ".weak __lsan_ignore_object",
    ".pushsection .data.rel.ro.rocscope_leak_check_ignore, \"aw\"",
    ".globl rocscope_leak_check_ignore",
    ".hidden rocscope_leak_check_ignore",
    ".balign 8",
    "rocscope_leak_check_ignore: .quad __lsan_ignore_object",
    ".popsection",
);

unsafe extern "C" {
    static rocscope_leak_check_ignore: Option<unsafe extern "C" fn(*const u8)>;
}

// SAFETY: a block comes from the system or is an unshared, aligned part of the reserve, and goes back there.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() {
            return self.borrow(layout);
        }
        // SAFETY: the linker has filled in the word, with the sanitizer's function or null.
        if let Some(ignore) = unsafe { rocscope_leak_check_ignore } {
            // SAFETY: the block is the system's.
            unsafe { ignore(block) };
        }
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match block.addr().wrapping_sub(self.reserve.get().addr()) {
            offset @ ..RESERVE_BYTES => self.give_back(offset, layout),
            // SAFETY: the caller's promise.
            _ => unsafe { System.dealloc(block, layout) },
        }
    }
}

/// `Box::new`, or `None` when memory has run out.
pub fn try_box<T>(value: T) -> Option<Box<T>> {
    let layout = Layout::new::<T>();
    if layout.size() == 0 {
        return Some(Box::new(value));
    }
    if is_short() {
        return None;
    }
    // SAFETY: the size isn't zero.
    let place = NonNull::new(unsafe { alloc(layout) })?.cast::<T>();
    // SAFETY: the memory comes from the global allocator, with the layout of `T`.
    unsafe {
        place.write(value);
        Some(Box::from_raw(place.as_ptr()))
    }
}

/// Makes room for `more` elements. False when memory has run out: unlike `Vec::try_reserve`, it then
/// leaves the reserve to allocations that can't fail.
#[inline]
pub fn try_reserve<T>(list: &mut Vec<T>, more: usize) -> bool {
    list.capacity() - list.len() >= more || (!is_short() && list.try_reserve(more).is_ok())
}

/// `Vec::push`, or the value back when memory has run out.
pub fn try_push<T>(list: &mut Vec<T>, value: T) -> Result<(), T> {
    if !try_reserve(list, 1) {
        return Err(value);
    }
    list.push(value);
    Ok(())
}
