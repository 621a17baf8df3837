use super::*;
use crate::PerThread;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

struct Writer(QueueWriter<Self>);

impl PerThread for Writer {
    crate::per_thread!(Writer);

    fn new(slot: ThreadSlot) -> Self {
        // SAFETY: the slot is this pool's.
        Self(unsafe { QueueWriter::new(slot) })
    }
}

fn slot() -> &'static QueueWriter<Writer> {
    &Writer::current().unwrap().0
}

#[derive(Default)]
struct Reader {
    requested: AtomicBool,
    notifier: Notifier,
    present: bool,
}

impl Consumer for Reader {
    fn request_drain(&self) {
        self.requested.store(true, SeqCst);
        self.notifier.notify_all();
    }

    fn may_be_awaited(&self) -> bool {
        self.present
    }
}

fn queue(capacity: usize, watermark: usize, lossless: bool) -> RecordQueue<Writer> {
    RecordQueue::new(Limits {
        capacity,
        watermark,
        lossless,
    })
    .unwrap()
}

fn take_words(queue: &RecordQueue<Writer>) -> Vec<u64> {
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
    let interrupted = queue
        .lanes
        .lane(slot().index(), Class::Ordinary)
        .acquire()
        .unwrap();
    queue.push(slot(), 2u64, &reader);
    let interrupted_again = queue
        .lanes
        .lane(slot().index(), Class::Interrupting)
        .acquire()
        .unwrap();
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

/// Each record is its writer and number, its length in words, and then that many words of filling.
fn write_numbered(queue: &RecordQueue<Writer>, reader: &Reader, writer: usize, lengths: &[usize]) {
    for (number, &length) in lengths.iter().enumerate() {
        let head = [writer, number, length].map(|word| word as u64);
        queue.push_with_tail(slot(), head, &vec![number as u64; length], reader);
    }
}

/// The numbers that arrived from each writer, in order.
fn numbers_by_writer(mut words: &[u64], writers: usize) -> Vec<Vec<u64>> {
    let mut numbers = vec![Vec::new(); writers];
    while let &[writer, number, length, ref rest @ ..] = words {
        let (filling, later) = rest.split_at(length as usize);
        assert!(filling.iter().all(|&word| word == number));
        numbers[writer as usize].push(number);
        words = later;
    }
    assert!(words.is_empty());
    numbers
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn records_in_equal_records_out_plus_drops_in_each_threads_order(
        capacity in 1..200_000usize,
        watermark in 0..250_000usize,
        lossless: bool,
        writers in vec(vec(prop_oneof![30 => 0..40usize, 1 => 0..12_000usize], 0..300), 1..5),
    ) {
        let (queue, reader) = (queue(capacity, watermark, lossless), Reader { present: true, ..Reader::default() });
        let writing = AtomicUsize::new(writers.len());
        let mut words = Vec::new();
        std::thread::scope(|threads| {
            for (writer, lengths) in writers.iter().enumerate() {
                let (queue, reader, writing) = (&queue, &reader, &writing);
                threads.spawn(move || {
                    write_numbered(queue, reader, writer, lengths);
                    writing.fetch_sub(1, SeqCst);
                    reader.request_drain();
                });
            }
            while writing.load(SeqCst) > 0 {
                reader.notifier.wait(|| reader.requested.swap(false, SeqCst));
                words.extend(take_words(&queue));
            }
        });
        words.extend(take_words(&queue));

        let arrived = numbers_by_writer(&words, writers.len());
        prop_assert!(arrived.iter().all(|numbers| numbers.is_sorted_by(|earlier, later| earlier < later)));
        let total = |lists: &mut dyn Iterator<Item = usize>| lists.sum::<usize>() as u64;
        prop_assert_eq!(total(&mut arrived.iter().map(Vec::len)) + queue.dropped(), total(&mut writers.iter().map(Vec::len)));
        prop_assert!(!lossless || queue.dropped() == 0);
    }
}
