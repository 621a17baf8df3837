//! The services that our SDK adds to AMD's. Without them, each of these does nothing.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use rocscope_abi::bridge::rocscope_bridge_find;
use rocscope_abi::hsa::{
    ROCSCOPE_QUEUE_SERVICES, rocscope_queue_service_t, rocscope_queue_services_t,
    rocscope_queue_work_cb_t,
};

use crate::blit::{Blit, IMAGE_FORMAT_WORD, Transfer};

struct Queues {
    services: &'static rocscope_queue_services_t,
    /// The id of our service that times barriers.
    barriers: u32,
}

static QUEUES: OnceLock<Queues> = OnceLock::new();

/// From here on, work that the program has waited for is reported before the wait returns.
///
/// # Safety
/// `on_barrier` takes a barrier that has completed.
pub unsafe fn connect(
    on_barrier: rocscope_queue_work_cb_t,
    on_loss: extern "C" fn(cause: u32, count: u64),
) {
    let service = rocscope_queue_service_t {
        size: size_of::<rocscope_queue_service_t>() as u64,
        data: ptr::null_mut(),
        max_packets: 0,
        add_packets: None,
        dispatch_completed: None,
        barrier_completed: on_barrier,
    };
    // SAFETY: the bridge gives NULL or the static table of that name, and the caller's promise.
    unsafe {
        let table = rocscope_bridge_find(ROCSCOPE_QUEUE_SERVICES.as_ptr());
        if let Some(services) = table.cast::<rocscope_queue_services_t>().as_ref() {
            let barriers = (services.add_service)(&raw const service);
            (services.complete_before_waits)(on_loss as *const _, barriers);
            (services.watch_losses)(on_loss);
            QUEUES.get_or_init(|| Queues { services, barriers });
        }
    }
}

pub fn switch_barriers(on: bool) {
    QUEUES
        .get()
        .map(|it| (it.services.switch_service)(it.barriers, on));
}

pub fn serialize(on: bool) {
    QUEUES.get().map(|it| (it.services.serialize)(0, on));
}

/// Has the SDK report the GPU work that has finished.
pub fn settle() {
    QUEUES.get().map(|it| (it.services.settle)());
}

/// The agent that `address` belongs to, or 0 if that is not known.
pub fn memory_owner(address: u64) -> u64 {
    QUEUES
        .get()
        .map_or(0, |it| (it.services.memory_owner)(address))
}

/// The arguments of the dispatch that this thread's callback announces, or NULL.
pub fn announced_arguments() -> *const c_void {
    QUEUES
        .get()
        .map_or(ptr::null(), |it| (it.services.kernel_arguments)())
}

/// What a dispatch moves, if its kernel is one by which HIP copies or fills.
///
/// # Safety
/// `arguments` gives NULL, or those of a dispatch of `kernel` that the thread is submitting.
#[inline]
pub unsafe fn transfer_of(
    kernel: u64,
    arguments: impl FnOnce() -> *const c_void,
    is_host: impl Fn(u64) -> bool,
) -> Option<Transfer> {
    let (blit, arguments) = (Blit::of(kernel)?, arguments().cast::<u64>());
    let count = if arguments.is_null() { 0 } else { blit.words() };
    // SAFETY: this kernel has so many words of arguments, which the thread has just written.
    let word = |index| (index < count).then(|| unsafe { arguments.add(index).read_volatile() });
    let format_of = |image: u64| {
        // SAFETY: an image's handle is the address of its descriptor, here in the host's memory.
        is_host(memory_owner(image))
            .then(|| unsafe { (image as *const u64).add(IMAGE_FORMAT_WORD).read_volatile() })
    };
    blit.transfer(word, format_of)
}
