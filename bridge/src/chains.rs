//! Lets several wrappers share a table entry, and come and go in any order while it is being called.

use core::ffi::c_void;
use core::ptr::{self, NonNull};

use rocscope_abi::bridge::HookOrder;

use crate::atomic::AtomicPtr;
use crate::atomic::Ordering::{Acquire, Release};
use crate::owner_lock::OwnerLock;

type Address = *mut c_void;
type Entry = &'static AtomicPtr<c_void>;

const LAYERS: [HookOrder; 4] = [
    HookOrder::SdkWork,
    HookOrder::RoctracerWork,
    HookOrder::SdkCalls,
    HookOrder::RoctracerCalls,
];

#[derive(Clone, Copy)]
struct Link {
    wrapper: Address,
    next: Entry,
    layer: HookOrder,
    /// A foreign wrapper above may hold this one's address, so it has to stay where it is.
    pinned: bool,
}

struct Chain {
    entry: Entry,
    original: Address,
    /// What the lowest movable wrapper calls: the original, or a foreign wrapper.
    base: Address,
    /// What was last put in the entry.
    top: Address,
    links: [Option<Link>; 6],
    same_bucket: *mut Chain,
}

static BUCKETS: [AtomicPtr<Chain>; 128] = [const { AtomicPtr::new(ptr::null_mut()) }; _];
static CHANGE: OwnerLock = OwnerLock::new();

pub fn wrap(entry: Entry, wrapper: Address, next: Entry, layer: HookOrder) -> bool {
    change(entry, |links| {
        if !links.iter().flatten().any(|link| link.wrapper == wrapper) {
            *links.iter_mut().find(|link| link.is_none())? = Some(Link {
                wrapper,
                next,
                layer,
                pinned: false,
            });
        }
        Some(())
    })
}

pub fn unwrap(entry: Entry, wrapper: Address) {
    if find(entry).is_some() {
        change(entry, |links| {
            let mut own = |link: &mut Link| link.wrapper == wrapper && !link.pinned;
            links
                .iter_mut()
                .find_map(|link| link.take_if(&mut own))
                .map(drop)
        });
    }
}

fn change(entry: Entry, edit: impl FnOnce(&mut [Option<Link>]) -> Option<()>) -> bool {
    let changed = CHANGE.run(|| {
        // SAFETY: the lock makes this the only reference.
        let chain = unsafe { find(entry).or_else(|| add(entry))?.as_mut() };
        chain.notice_outside_changes();
        let changed = edit(&mut chain.links);
        chain.connect();
        changed
    });
    changed.flatten().is_some()
}

pub fn original(entry: Entry) -> Address {
    // Read first: if this is already a wrapper of ours, its chain can be found.
    let current = entry.load(Acquire);
    // SAFETY: chains are never freed, and this field never changes.
    find(entry).map_or(current, |chain| unsafe { (*chain.as_ptr()).original })
}

fn bucket(entry: Entry) -> &'static AtomicPtr<Chain> {
    let [first, ..] = &BUCKETS;
    BUCKETS
        .get(ptr::from_ref(entry) as usize / size_of::<usize>() % BUCKETS.len())
        .unwrap_or(first)
}

fn find(entry: Entry) -> Option<NonNull<Chain>> {
    let mut chain = bucket(entry).load(Acquire);
    // SAFETY: chains are never freed, and these fields never change.
    unsafe {
        while !chain.is_null() && !ptr::eq((*chain).entry, entry) {
            chain = (*chain).same_bucket;
        }
    }
    NonNull::new(chain)
}

fn add(entry: Entry) -> Option<NonNull<Chain>> {
    let original = NonNull::new(entry.load(Acquire))?.as_ptr();
    let same_bucket = bucket(entry).load(Acquire);
    // SAFETY: the allocation is new, and large and aligned enough.
    let chain = unsafe {
        let chain = NonNull::new(libc::malloc(size_of::<Chain>()))?.cast();
        chain.write(Chain {
            entry,
            original,
            base: original,
            top: original,
            links: [None; _],
            same_bucket,
        });
        chain
    };
    bucket(entry).store(chain.as_ptr(), Release);
    Some(chain)
}

impl Chain {
    fn notice_outside_changes(&mut self) {
        let current = self.entry.load(Acquire);
        if current == self.top {
            return;
        }
        if current == self.original {
            // The runtime has reset its table.
            self.links = [None; _];
        } else {
            self.links
                .iter_mut()
                .flatten()
                .for_each(|link| link.pinned = true);
        }
        self.base = current;
    }

    /// Works upwards, so that a call in flight always finds its way down to the runtime.
    fn connect(&mut self) {
        let mut below = self.base;
        for layer in LAYERS {
            for link in self
                .links
                .iter()
                .flatten()
                .filter(|link| link.layer == layer && !link.pinned)
            {
                link.next.store(below, Release);
                below = link.wrapper;
            }
        }
        self.top = below;
        self.entry.store(below, Release);
    }
}
