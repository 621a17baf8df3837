use super::*;
use crate::PerThread;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

struct Writer(ThreadSlot);

impl PerThread for Writer {
    type Shared = ();
    crate::per_thread!(Writer);

    fn new(slot: ThreadSlot) -> Self {
        Self(slot)
    }

    fn shared(&self) -> &() {
        &()
    }
}

fn slot() -> &'static ThreadSlot {
    &Writer::current().unwrap().0
}

#[derive(Default)]
struct Reader {
    requested: AtomicBool,
    bell: Bell,
    present: bool,
}

impl Consumer for Reader {
    fn request_drain(&self) {
        self.requested.store(true, SeqCst);
        self.bell.ring();
    }

    fn may_be_awaited(&self) -> bool {
        self.present
    }
}

fn queue(capacity: usize, watermark: usize, lossless: bool) -> RecordQueue {
    RecordQueue::new(Limits {
        capacity,
        watermark,
        lossless,
    })
    .unwrap()
}

fn take_words(queue: &RecordQueue) -> Vec<u64> {
    let batch = queue.take();
    // SAFETY: the tests write whole words, and the batch outlives the slices.
    let words =
        |run: *mut [u8]| unsafe { std::slice::from_raw_parts(run.cast::<u64>(), run.len() / 8) };
    batch.runs().flat_map(words).copied().collect()
}

#[test]
fn the_record_that_reaches_the_watermark_calls_the_consumer() {
    for watermark in [0, 8, 100, 4096, 200_000] {
        let (queue, reader) = (queue(1 << 20, watermark, true), Reader::default());
        for _ in 0..3 {
            let mut written = 0;
            while !reader.requested.swap(false, SeqCst) {
                queue.push(slot(), 7u64, &reader);
                written += 1;
            }
            assert_eq!(
                written,
                watermark.div_ceil(8).max(1),
                "watermark {watermark}"
            );
            assert_eq!(take_words(&queue).len(), written);
        }
    }
}

#[test]
fn a_discarding_queue_keeps_the_oldest_and_counts_the_rest() {
    let (queue, reader) = (queue(80, usize::MAX, false), Reader::default());
    for round in 1..=3 {
        (0..25u64).for_each(|word| queue.push(slot(), word, &reader));
        assert_eq!(take_words(&queue), (0..10).collect::<Vec<_>>());
        assert_eq!(queue.dropped(), 15 * round);
    }
    assert!(!reader.requested.load(SeqCst));
}

#[test]
fn a_lossless_queue_without_a_consumer_overflows_and_then_counts() {
    let (queue, reader) = (queue(4096, 2048, true), Reader::default());
    let kept = (4096 + OVERFLOW_BYTES) / 4096;
    (0..kept + 5).for_each(|_| queue.push(slot(), [1u64; 512], &reader));
    assert_eq!(
        queue.take().runs().map(|run| run.len()).sum::<usize>(),
        kept * 4096
    );
    assert_eq!(queue.dropped(), 5);
}

#[test]
fn a_record_may_be_larger_than_a_chunk_and_the_queue() {
    let (queue, reader) = (queue(4096, 4096, false), Reader::default());
    queue.push_with_tail(slot(), 1u64, &[0xffu8; 800_000], &reader);
    let words = take_words(&queue);
    assert_eq!(
        (words.len(), words[0], words[100_000]),
        (100_001, 1, u64::MAX)
    );
}

#[test]
fn a_handler_that_interrupts_a_write_uses_another_lane() {
    let (queue, reader) = (queue(4096, 4096, true), Reader::default());
    queue.push(slot(), 1u64, &reader);
    let interrupted = queue.lanes.lane(slot(), Class::Ordinary).pen().unwrap();
    queue.push(slot(), 2u64, &reader);
    let interrupted_again = queue.lanes.lane(slot(), Class::Interrupting).pen().unwrap();
    queue.push(slot(), 3u64, &reader);
    drop((interrupted_again, interrupted));
    assert_eq!((take_words(&queue), queue.dropped()), (vec![1, 2], 1));
}

#[test]
fn trailing_records_follow_those_of_other_threads() {
    let (queue, reader) = (queue(4096, 4096, true), Reader::default());
    let own = slot();
    std::thread::scope(|threads| {
        threads
            .spawn(|| queue.push(slot(), 1u64, &reader))
            .join()
            .unwrap()
    });
    queue.push_trailing(own, 2u64, &reader);
    queue.push(own, 1u64, &reader);
    assert_eq!(take_words(&queue), [1, 1, 2]);
}
