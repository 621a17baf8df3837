//! `version-3.rocscope` has what that version adds, and must stay readable. Never write it again.

use rocscope_format::*;

const T: u64 = 1 << 50;

#[test]
#[rustfmt::skip]
fn a_recording_of_version_3_reads_as_it_was_written() {
    let range = Range { kind: RangeKind::Thread, thread: 700, id: 9, parent: 6, text: b"step \xff", start: T, duration: 40 };
    // All but the mark are steps, and the last has the shape of the first.
    let ended = [
        Record::Range(range),
        Record::Call(Call {
            kind: 4, operation: 12, thread: 700, id: 10, ancestor: 6, range: 6, role: Role::Launch, stream: 3,
            start: T + 50, duration: 7, arguments: b"args", result: b"\0", ..Call::default()
        }),
        Record::Range(Range { kind: RangeKind::Mark, id: 11, text: b"mark", start: T + 60, duration: 0, ..range }),
        Record::Dispatch(Dispatch {
            id: 1, kernel: 5, thread: 700, call: 10, range: 6, agent: 2, queue: 1, stream: 3, grid: [64, 1, 1],
            workgroup: [32, 1, 1], enqueued: T + 55, start: T + 90, duration: 500, launch: 10, graph_node: 2,
            ..Dispatch::default()
        }),
        Record::Range(Range { thread: 801, id: 12, parent: 0, start: T - 900, duration: 3, ..range }),
    ];
    let open = [Record::Range(Range { id: 6, parent: 0, text: b"outer", start: T - 1000, duration: 0, ..range })];

    let recording = Recording::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-3.rocscope")).unwrap();
    for (section, records) in [(Section::Events, &ended[..]), (Section::Open, &open)] {
        let mut expected = records.iter().copied();
        recording.for_each(section, |record| assert_eq!(Some(record), expected.next())).unwrap();
        assert_eq!(expected.next(), None);
    }
    assert_eq!(recording.damage(), []);
}
