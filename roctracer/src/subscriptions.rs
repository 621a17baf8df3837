//! Who gets each operation. Reading takes no lock and writes nothing.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use rocscope_sync::{Lock, memory};

use crate::domain::{ActivityDomain, MAX_OPERATIONS, Selection};
use crate::pool::Pool;

pub struct Callback {
    pub function: unsafe extern "C-unwind" fn(u32, u32, *const c_void, *mut c_void),
    pub argument: usize,
}

impl Callback {
    /// A copy that lasts for good, since another thread may be about to call it at any time.
    pub fn intern(self) -> Option<&'static Self> {
        static ALL: Lock<Vec<&'static Callback>> = Lock::new(Vec::new());
        let mut all = ALL.lock();
        let same = |known: &&&Self| {
            known.function as usize == self.function as usize && known.argument == self.argument
        };
        if let Some(known) = all.iter().rfind(same) {
            return Some(known);
        }
        let new = &*Box::leak(memory::try_box(self)?);
        memory::try_push(&mut all, new).ok().map(|()| new)
    }

    /// `data` must have the type that tools expect in this domain.
    #[inline(always)]
    pub fn call<T>(&self, domain: ActivityDomain, operation: u32, data: *const T) {
        // SAFETY: the tool gave this function and argument for the domain.
        unsafe { (self.function)(domain as u32, operation, data.cast(), self.argument as _) }
    }
}

/// A `&'static T`, or none, for each operation of each domain.
pub struct SubscriberMap<T>([[AtomicPtr<T>; MAX_OPERATIONS as usize]; 8]);

pub static CALLBACKS: SubscriberMap<Callback> = SubscriberMap::new();
pub static POOLS: SubscriberMap<Pool> = SubscriberMap::new();
/// Between `roctracer_stop` and `roctracer_start`.
pub static STOPPED: AtomicBool = AtomicBool::new(false);

impl<T: 'static> SubscriberMap<T> {
    const fn new() -> Self {
        Self([const { [const { AtomicPtr::new(ptr::null_mut()) }; _] }; _])
    }

    #[inline(always)]
    fn slot(&self, domain: ActivityDomain, operation: u32) -> Option<&AtomicPtr<T>> {
        self.0.get(domain as usize)?.get(operation as usize)
    }

    /// Whether or not tracing is stopped.
    #[inline(always)]
    pub fn subscriber(&self, domain: ActivityDomain, operation: u32) -> Option<&'static T> {
        // SAFETY: `set` stores only static references.
        unsafe { self.slot(domain, operation)?.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub fn listener(&self, domain: ActivityDomain, operation: u32) -> Option<&'static T> {
        self.subscriber(domain, operation)
            .filter(|_| !STOPPED.load(Relaxed))
    }

    pub fn has_any(&self, domain: ActivityDomain) -> bool {
        domain
            .operations()
            .any(|operation| self.subscriber(domain, operation).is_some())
    }

    pub fn set(&self, selection: &Selection, subscriber: Option<&'static T>) {
        let address = subscriber.map_or(ptr::null(), ptr::from_ref).cast_mut();
        let slots = selection
            .operations
            .clone()
            .filter_map(|operation| self.slot(selection.domain, operation));
        slots.for_each(|slot| slot.store(address, SeqCst));
    }

    pub fn remove(&self, subscriber: &T) {
        let address = ptr::from_ref(subscriber).cast_mut();
        for slot in self
            .0
            .iter()
            .flatten()
            .filter(|slot| slot.load(Relaxed) == address)
        {
            let _ = slot.compare_exchange(address, ptr::null_mut(), SeqCst, Relaxed);
        }
    }
}

pub fn is_wanted(domain: ActivityDomain) -> bool {
    CALLBACKS.has_any(domain) || POOLS.has_any(domain)
}
