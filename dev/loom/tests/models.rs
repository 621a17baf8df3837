//! Loom reports any two accesses to a `Plain` value that the code under check has not ordered.

use rocscope_abi::bridge::HookOrder;
use rocscope_loom::atomic::Ordering::{Acquire, SeqCst};
use rocscope_loom::atomic::{AtomicBool, AtomicPtr};
use rocscope_loom::fork_gate::ForkGate;
use rocscope_loom::offers::{Offer, Offers};
use rocscope_loom::owner_lock::OwnerLock;
use rocscope_loom::queue::{Consumer, Limits, QueueWriter, RecordQueue};
use rocscope_loom::shutdown::{EnteredGates, ShutdownGate};
use rocscope_loom::slots::Slots;
use rocscope_loom::{Notifier, Registry, ThreadSlot, chains, check, gate_state, side_by_side};
use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

#[derive(Default)]
struct Plain(loom::cell::UnsafeCell<u64>);

// SAFETY: loom stops the model at any access that would race.
unsafe impl Sync for Plain {}

impl Plain {
    fn get(&self) -> u64 {
        // SAFETY: as above.
        self.0.with(|value| unsafe { *value })
    }

    fn set(&self, new: u64) {
        // SAFETY: as above.
        self.0.with_mut(|value| unsafe { *value = new });
    }
}

#[test]
fn a_notifier_loses_no_wake_up() {
    check(|| {
        side_by_side(
            (Notifier::new(), AtomicBool::new(false)),
            |(notifier, ready)| {
                ready.store(true, SeqCst);
                notifier.notify_all();
            },
            |(notifier, ready)| notifier.wait(|| ready.load(SeqCst)),
        );
    });
}

#[test]
fn nobody_is_inside_a_gate_that_was_closed_and_awaited() {
    check(|| {
        side_by_side(
            (
                ShutdownGate::new(3),
                EnteredGates::default(),
                Plain::default(),
            ),
            |(gate, thread, tool)| {
                for _ in 0..2 {
                    gate.enter(thread).inspect(|_| tool.set(1));
                }
            },
            |(gate, thread, tool)| {
                gate.close();
                assert!(gate.wait_until_empty(Duration::MAX, || std::iter::once(thread)));
                tool.set(2);
            },
        );
    });
}

#[test]
fn a_fork_never_copies_a_critical_section() {
    static GATE: ForkGate = ForkGate::new(gate_state, Duration::MAX);
    check(|| {
        side_by_side(
            Plain::default(),
            |guarded| {
                let _outer = GATE.enter();
                for step in 1..=2 {
                    let _inner = GATE.enter();
                    guarded.set(step);
                }
            },
            |guarded| {
                GATE.before_fork();
                assert_ne!(guarded.get(), 1);
                // Another library's fork handler comes in.
                drop(GATE.enter());
                GATE.after_fork_in_parent();
            },
        );
    });
}

#[test]
fn a_registry_shows_only_whole_values() {
    check(|| {
        side_by_side(
            (Registry::<usize, 2>::new(), Plain::default()),
            |(registry, contents)| {
                contents.set(7);
                registry.add(|index| index);
            },
            |(registry, contents)| registry.iter().for_each(|_| assert_eq!(contents.get(), 7)),
        );
    });
}

#[test]
fn an_owner_lock_has_one_holder_and_sees_re_entry() {
    fn count((lock, counter): &(OwnerLock, Plain)) {
        let nested = lock.run(|| {
            counter.set(counter.get() + 1);
            lock.run(|| ())
        });
        assert_eq!(nested, Some(None));
    }
    check(|| {
        let state = side_by_side(Default::default(), count, count);
        assert_eq!(state.1.get(), 2);
    });
}

#[test]
fn a_slot_has_one_owner_who_sees_what_the_last_left() {
    fn use_twice(slots: &Slots<Plain>) {
        for _ in 0..2 {
            let slot = slots.take(|_| Plain::default()).unwrap();
            slot.value.set(slot.value.get() + 1);
            slot.give_back();
        }
    }
    check(|| {
        let slots = side_by_side(Slots::empty(), use_twice, use_twice);
        assert_eq!(slots.in_use().count(), 0);
        let uses = |_| slots.take(|_| Plain::default()).unwrap().value.get();
        assert_eq!([(); 3].map(uses).iter().sum::<u64>(), 4);
    });
}

#[test]
fn a_call_reaches_the_runtime_while_wrappers_come_and_go() {
    const RUNTIME: *mut c_void = ptr::dangling_mut();
    static ENTRY: AtomicPtr<c_void> = AtomicPtr::new(RUNTIME);
    /// A wrapper's address is that of the place which says what it calls.
    static NEXT: [AtomicPtr<c_void>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; _];
    fn wrapper(index: usize) -> *mut c_void {
        ptr::from_ref(&NEXT[index]).cast_mut().cast()
    }
    check(|| {
        side_by_side(
            (),
            |()| {
                assert!(chains::wrap(
                    &ENTRY,
                    wrapper(0),
                    &NEXT[0],
                    HookOrder::SdkCalls
                ));
                assert!(chains::wrap(
                    &ENTRY,
                    wrapper(1),
                    &NEXT[1],
                    HookOrder::SdkWork
                ));
                chains::unwrap(&ENTRY, wrapper(0));
            },
            |()| {
                let mut function = ENTRY.load(Acquire);
                for (index, next) in NEXT.iter().enumerate() {
                    if function == wrapper(index) {
                        function = next.load(Acquire);
                    }
                }
                assert_eq!([function, chains::original(&ENTRY)], [RUNTIME; 2]);
            },
        );
        assert_eq!(ENTRY.load(Acquire), wrapper(1));
    });
}

/// The list is `Sync`, but holds pointers and so isn't `Send`.
struct Offered(Box<Offers>, [Plain; 2]);

// SAFETY: the pointers are only numbers here.
unsafe impl Send for Offered {}

impl Offered {
    /// Stores one offer, and reads whatever is there.
    fn store_and_read(&self, instance: u64) {
        self.1[instance as usize].set(7);
        let mut table = ptr::dangling_mut();
        let offer = Offer {
            name: c"hip".as_ptr(),
            version: 0,
            instance,
            tables: &raw mut table,
            count: 1,
        };
        // SAFETY: the offer is valid, and its table is never read.
        assert!(unsafe { self.0.store(&offer) }.is_some());
        let first = self.0.iter().next().unwrap();
        assert_eq!(self.1[first.offer().instance as usize].get(), 7);
    }
}

#[test]
fn offers_that_arrive_together_are_both_kept_whole() {
    check(|| {
        // SAFETY: all zeroes is an empty list. It is too large for the stack of a loom thread.
        let offered = Offered(
            unsafe { Box::new_zeroed().assume_init() },
            Default::default(),
        );
        let offered = side_by_side(
            offered,
            |list| list.store_and_read(0),
            |list| list.store_and_read(1),
        );
        assert_eq!(
            offered
                .0
                .iter()
                .take(2)
                .map(|stored| 1 << stored.offer().instance)
                .sum::<u32>(),
            3
        );
    });
}

fn writer(index: usize) -> QueueWriter<()> {
    // SAFETY: no two threads of a model use one index at once.
    unsafe { QueueWriter::new(ThreadSlot { index }) }
}

/// A record is the number of a `Plain` that its writer set just before, and stands for its bytes.
struct Traffic {
    queue: RecordQueue<()>,
    contents: [Plain; 4],
    requested: AtomicBool,
    notifier: Notifier,
    arrived: std::sync::Mutex<Vec<u64>>,
}

impl Consumer for Traffic {
    fn request_drain(&self) {
        self.requested.swap(true, SeqCst);
        self.notifier.notify_all();
    }

    fn may_be_awaited(&self) -> bool {
        true
    }
}

impl Traffic {
    fn new(records: usize, lossless: bool) -> Self {
        Self {
            queue: RecordQueue::new(Limits {
                capacity: 8 * records,
                watermark: 8 * records,
                lossless,
            })
            .unwrap(),
            contents: Default::default(),
            requested: AtomicBool::new(false),
            notifier: Notifier::new(),
            arrived: Default::default(),
        }
    }

    fn write(&self, index: usize, number: u64) {
        self.contents[number as usize].set(1);
        self.queue.push(&writer(index), number, self);
    }

    /// Returns all that has arrived so far.
    fn drain(&self) -> Vec<u64> {
        let batch = self.queue.take();
        // SAFETY: records are words, and the batch outlives the slices.
        let words = |run: *mut [u8]| unsafe {
            std::slice::from_raw_parts(run.cast::<u64>(), run.len() / 8)
        };
        let numbers: Vec<u64> = batch.runs().flat_map(words).copied().collect();
        assert!(
            numbers
                .iter()
                .all(|&number| self.contents[number as usize].get() == 1)
        );
        drop(batch);
        let mut arrived = self.arrived.lock().unwrap();
        arrived.extend(numbers);
        arrived.clone()
    }
}

#[test]
fn a_flush_during_writes_gets_whole_records_and_the_rest_later() {
    check(|| {
        let write = |traffic: &Traffic| (0..4).for_each(|number| traffic.write(0, number));
        let traffic = side_by_side(Traffic::new(3, false), write, |traffic| _ = traffic.drain());
        let arrived = traffic.drain();
        assert_eq!(arrived[..3], [0, 1, 2]);
        assert_eq!(arrived.len() as u64 + traffic.queue.dropped(), 4);
    });
}

#[test]
fn a_lossless_writer_and_its_consumer_never_wait_for_each_other() {
    check(|| {
        let write = |traffic: &Traffic| (0..2).for_each(|number| traffic.write(0, number));
        let traffic = side_by_side(Traffic::new(1, true), write, |traffic| {
            loop {
                traffic
                    .notifier
                    .wait(|| traffic.requested.swap(false, SeqCst));
                if traffic.drain().len() == 2 {
                    break;
                }
            }
        });
        assert_eq!(traffic.drain(), [0, 1]);
    });
}

#[test]
fn a_trailing_record_never_overtakes() {
    check(|| {
        let traffic = Traffic::new(100, true);
        // A lane's first record takes the lock; the ones after it are the interesting ones.
        traffic.write(0, 0);
        traffic.contents[3].set(1);
        traffic.queue.push_trailing(&writer(1), 0u64, &traffic);
        traffic.drain();
        let write = |traffic: &Traffic| {
            traffic.write(0, 1);
            traffic.queue.push_trailing(&writer(1), 3u64, traffic);
        };
        let traffic = side_by_side(traffic, write, |traffic| _ = traffic.drain());
        assert_eq!(traffic.drain(), [0, 0, 1, 3]);
    });
}
