//! `version-2.rocscope` has what that version adds, and must stay readable. Never write it again.

use rocscope_format::*;

/// The first and the last two are steps. The second is a plain range, which steps pass over.
#[rustfmt::skip]
const RANGES: [Range; 4] = [
    Range { kind: RangeKind::Thread, thread: 700, id: 9, parent: 6, text: b"inner \xff", start: 1 << 50, duration: 40 },
    Range { kind: RangeKind::Mark, thread: 700, id: 10, parent: 6, text: b"mark", start: (1 << 50) + 50, duration: 0 },
    Range { kind: RangeKind::Thread, thread: 700, id: 6, parent: 0, text: b"outer", start: (1 << 50) - 900, duration: 1000 },
    Range { kind: RangeKind::Thread, thread: 801, id: 11, parent: 2, text: &[b'x'; 200], start: 1 << 49, duration: 3 },
];

#[test]
fn a_recording_of_version_2_reads_as_it_was_written() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-2.rocscope");
    let recording = Recording::open(path).unwrap();
    let mut expected = RANGES.into_iter().map(Record::Range);
    let check = |record: Record<'_>| assert_eq!(Some(record), expected.next());
    recording.for_each(Section::Events, check).unwrap();
    assert_eq!(expected.next(), None);
    assert_eq!(recording.damage(), []);
}
