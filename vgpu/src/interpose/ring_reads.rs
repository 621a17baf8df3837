//! Finds the loads that a function makes from the compute queues' rings.
//!
//! The rings are made inaccessible. An access then faults, and is let through for one instruction
//! by means of the processor's trap flag.

use std::ffi::{c_int, c_long, c_void};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::{mem, ptr, slice};

use libc::{PROT_NONE, PROT_READ, PROT_WRITE, SIGSEGV, SIGTRAP, siginfo_t, ucontext_t};

use super::or_errno;
use crate::driver::Device;
use crate::lock;

const TRAP_FLAG: i64 = 1 << 8;
/// In a page fault's error code.
const WAS_WRITE: i64 = 1 << 1;

static WATCH: AtomicPtr<Watch> = AtomicPtr::new(ptr::null_mut());

struct Watch<'a> {
    rings: &'a [Range<usize>],
    addresses: &'a [AtomicUsize],
    count: AtomicUsize,
}

impl Watch<'_> {
    fn protect(&self, protection: c_int) {
        for ring in self.rings {
            // SAFETY: a ring has its pages to itself.
            unsafe { libc::mprotect(ring.start as *mut c_void, ring.len(), protection) };
        }
    }
}

extern "C" fn on_signal(signal: c_int, details: &siginfo_t, context: &mut ucontext_t) {
    // SAFETY: the watch lives for as long as this handler is installed.
    let watch = unsafe { &*WATCH.load(Ordering::Acquire) };
    let registers = &mut context.uc_mcontext.gregs;
    if signal == SIGTRAP {
        registers[libc::REG_EFL as usize] &= !TRAP_FLAG;
        return watch.protect(PROT_NONE);
    }
    // SAFETY: a SIGSEGV comes with an address.
    let address = unsafe { details.si_addr() }.addr();
    if !watch.rings.iter().any(|ring| ring.contains(&address)) {
        // SAFETY: this is the program's own fault, which happens again and ends it.
        unsafe { libc::signal(SIGSEGV, libc::SIG_DFL) };
        return;
    }
    if registers[libc::REG_ERR as usize] & WAS_WRITE == 0 {
        let position = watch.count.fetch_add(1, Ordering::Relaxed);
        if let Some(place) = watch.addresses.get(position) {
            place.store(address, Ordering::Relaxed);
        }
    }
    registers[libc::REG_EFL as usize] |= TRAP_FLAG;
    watch.protect(PROT_READ | PROT_WRITE);
}

/// Returns the number of loads, and keeps the addresses of as many as fit.
fn watch(rings: &[Range<usize>], addresses: &[AtomicUsize], action: impl FnOnce()) -> usize {
    let watch = Watch {
        rings,
        addresses,
        count: AtomicUsize::new(0),
    };
    WATCH.store(ptr::from_ref(&watch).cast_mut().cast(), Ordering::Release);
    // SAFETY: all zeros are a valid action, and the handler has the signature for SA_SIGINFO.
    let previous = [SIGSEGV, SIGTRAP].map(|signal| unsafe {
        let [mut ours, mut previous]: [libc::sigaction; 2] = mem::zeroed();
        ours.sa_sigaction = on_signal as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(signal, &ours, &mut previous);
        (signal, previous)
    });
    watch.protect(PROT_NONE);
    action();
    watch.protect(PROT_READ | PROT_WRITE);
    for (signal, previous) in previous {
        // SAFETY: the action is the one that the signal had.
        unsafe { libc::sigaction(signal, &previous, ptr::null_mut()) };
    }
    watch.count.load(Ordering::Relaxed)
}

/// # Safety
/// `launch` may be called with `data`, and `addresses` is null or has room for `capacity` words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocscope_vgpu_ring_reads(
    launch: Option<unsafe extern "C" fn(*mut c_void)>,
    data: *mut c_void,
    addresses: *mut usize,
    capacity: usize,
) -> c_long {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let addresses = match addresses.is_null() {
        true => &[],
        // SAFETY: the caller's promise.
        false => unsafe { slice::from_raw_parts(addresses.cast(), capacity) },
    };
    let count = || {
        let launch = launch.ok_or(libc::EINVAL)?;
        let processor = Device::current().ok_or(libc::ENODEV)?.processor();
        let _alone = lock(&ONE_AT_A_TIME);
        // SAFETY: the caller's promise.
        let launch = || unsafe { launch(data) };
        Ok(processor.while_halted(|rings| watch(rings, addresses, launch)) as c_long)
    };
    or_errno(count(), -1)
}
