//! The calling thread's registers and stack memory.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

#[derive(Clone, Copy, Default)]
pub struct Registers {
    /// A return address, so the instruction in question ends just before it.
    pub pc: usize,
    pub sp: usize,
    pub bp: usize,
}

impl Registers {
    /// They are of use until the calling function returns.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn here() -> Self {
        let (pc, sp, bp);
        // SAFETY: it only reads registers.
        unsafe {
            std::arch::asm!(
                "lea rax, [rip]",
                "mov rcx, rsp",
                "mov rdx, rbp",
                out("rax") pc,
                out("rcx") sp,
                out("rdx") bp,
                options(nomem, preserves_flags),
            );
        }
        Self { pc, sp, bp }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn here() -> Self {
        Self::default()
    }
}

/// The addresses of the calling thread's own stack, or none.
pub fn thread_stack() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start.addr()..start.addr() + size
}

/// Reads words at addresses that unwind tables name, and that need not be mapped.
pub struct StackMemory {
    /// Where a word that is certainly mapped may start.
    in_use: Range<usize>,
}

impl StackMemory {
    /// # Safety
    /// `stack` is the calling thread's, and `sp` is a live frame's.
    pub unsafe fn new(stack: &Range<usize>, sp: usize) -> Self {
        let end = stack.end.saturating_sub(size_of::<usize>() - 1);
        Self {
            in_use: if stack.contains(&sp) { sp..end } else { 0..0 },
        }
    }

    /// The words at `low` and `high`, if those are in that order and in the part that is in use.
    #[inline(always)]
    pub fn read_both(&self, low: usize, high: usize) -> Option<[usize; 2]> {
        (self.in_use.start <= low && low <= high && high < self.in_use.end).then(|| {
            // SAFETY: both lie between the stack pointer and the stack's end.
            [low, high].map(|address| unsafe { (address as *const usize).read_unaligned() })
        })
    }

    #[inline(always)]
    pub fn read(&self, address: usize) -> Option<usize> {
        if !self.in_use.contains(&address) {
            return read_through_kernel(address);
        }
        // SAFETY: it lies between the stack pointer and the stack's end.
        Some(unsafe { (address as *const usize).read_unaligned() })
    }
}

/// For the stacks of coroutines and signal handlers, whose bounds nobody tells us.
#[cold]
fn read_through_kernel(address: usize) -> Option<usize> {
    let mut word = 0usize;
    let [to, from] = [&raw mut word, address as *mut usize].map(|place| libc::iovec {
        iov_base: place.cast(),
        iov_len: size_of::<usize>(),
    });
    // SAFETY: the kernel checks the source, and the destination is `word`.
    let count =
        unsafe { libc::process_vm_readv(libc::gettid(), &raw const to, 1, &raw const from, 1, 0) };
    (count == size_of::<usize>() as isize).then_some(word)
}
