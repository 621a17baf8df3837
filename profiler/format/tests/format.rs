//! The format's promises: old files stay readable, and damaged ones give what they still hold.

mod support;

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rocscope_format::layout::{BLOCK, ChunkHeader};
use rocscope_format::*;
use support::*;

/// The bytes of a finished recording of ranges 1 to `count`.
fn finished(path: &Path, count: u64) -> Vec<u8> {
    let mut writer = FileWriter::create(path).unwrap();
    (1..=count).for_each(|id| writer.write(Section::Events, &range(id)).unwrap());
    writer.finish(Summary::default()).unwrap();
    fs::read(path).unwrap()
}

#[test]
fn texts_of_any_size_and_content_come_back() {
    let path = scratch("texts");
    let texts = [0, 1, 54, 55, 56, 127, 128, 70_000, 1 << 20].map(|len| vec![0xfe; len]);
    let mut writer = FileWriter::create(&path).unwrap();
    for text in &texts {
        writer
            .write(
                Section::Events,
                &Range {
                    text,
                    ..range(u64::MAX / 1000)
                },
            )
            .unwrap();
    }
    writer.finish(Summary::default()).unwrap();
    let mut expected = texts.iter();
    let check = |record: Record<'_>| {
        let text = expected.next().unwrap();
        assert_eq!(
            record,
            Record::Range(Range {
                text,
                ..range(u64::MAX / 1000)
            })
        );
    };
    Recording::open(path)
        .unwrap()
        .for_each(Section::Events, check)
        .unwrap();
    assert_eq!(expected.len(), 0);
}

#[test]
fn a_field_that_overruns_its_record_takes_nothing_from_the_next() {
    let record = range(1000).to_vec();
    // Cut inside the start, and inside the text.
    for cut in [2, 6] {
        let mut damaged = record[..record.len() - cut].to_vec();
        damaged[1] -= (cut as u8) << 1;
        let payload = [range(1).to_vec(), damaged, range(3).to_vec()].concat();
        let header = ChunkHeader::new(Section::Events, BLOCK, 0);
        let recording = assemble("overrun", &[(header, &payload)]);
        assert_eq!(range_ids(&recording, Section::Events), [1]);
        assert!(matches!(
            recording.damage()[..],
            [Damage::Unreadable { .. }]
        ));
    }
}

#[test]
fn additions_of_later_versions_are_passed_over() {
    let unknown_record = [200, 3 << 1 | 1, 1, 2, 3];
    let mut extra_field = range(1).to_vec();
    extra_field[1] += 1 << 1;
    extra_field.push(9 << 1 | 1);
    let missing_fields = [16, 3 << 1 | 1, 1, 7 << 1 | 1, 2 << 1 | 1];
    let payload = [&unknown_record[..], &extra_field, &missing_fields].concat();
    let header = ChunkHeader::new(Section::Events, BLOCK, 0);
    let unknown_section = ChunkHeader {
        section: 9,
        ..header
    };
    let recording = assemble("later", &[(unknown_section, b"?"), (header, &payload)]);
    assert_eq!(range_ids(&recording, Section::Events), [1, 2]);
    assert_eq!(recording.damage(), []);
}

#[test]
fn a_kill_at_any_step_repeats_nothing() {
    let payload = [range(1).to_vec(), range(2).to_vec()].concat();
    let live = ChunkHeader::new(Section::Events, BLOCK, 5);
    let torn = vec![0; payload.len()];
    let mut cells = [0; 3 * 64];
    for (cell, id) in [(0, 2), (2, 3)] {
        range(id).encode(&mut cells[cell * 64..]);
    }
    let open = ChunkHeader {
        cell_size: 64,
        ..ChunkHeader::new(Section::Open, BLOCK, 6)
    };
    let recording = assemble(
        "kill",
        &[
            (live.sealed(&payload), &torn),
            (live, &payload),
            (open, &cells),
        ],
    );
    assert_eq!(range_ids(&recording, Section::Events), [1, 2]);
    assert_eq!(range_ids(&recording, Section::Open), [3]);
    assert_eq!(recording.damage(), []);
}

#[test]
fn a_cut_file_gives_everything_before_the_cut() {
    let path = scratch("cut");
    let bytes = finished(&path, 20_000);
    fs::write(&path, &bytes[..200_000]).unwrap();
    let recording = Recording::open(&path).unwrap();
    let ids = range_ids(&recording, Section::Events);
    assert!(ids.len() > 195_000 / range(20_000).to_vec().len());
    assert!(ids.iter().copied().eq(1..=ids.len() as u64));
    let missing_bytes = bytes.len() as u64 - 200_000;
    assert_eq!(recording.damage(), [Damage::Cut { missing_bytes }]);
}

#[test]
fn other_files_and_newer_formats_are_named() {
    let path = scratch("other");
    let mut bytes = Summary::default().to_bytes();
    bytes[8] = 4;
    fs::write(&path, bytes).unwrap();
    assert!(matches!(
        Recording::open(&path),
        Err(OpenError::NewerVersion(4))
    ));
    for bytes in [&b""[..], &[b'x'; 3 * BLOCK]] {
        fs::write(&path, bytes).unwrap();
        assert!(matches!(
            Recording::open(&path),
            Err(OpenError::NotARecording)
        ));
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

#[test]
fn fuzzed_files_give_true_records_and_report_the_rest() {
    const COUNT: u64 = 9000;
    let path = scratch("fuzz");
    let original = finished(&path, COUNT);
    let mut harmed = 0;
    for seed in 0..150 {
        let (mut random, mut bytes) = (Random(seed), original.clone());
        // Half of the hits are on or near a header.
        let anywhere = random.below(bytes.len());
        let at = [
            anywhere,
            anywhere / BLOCK * BLOCK % (64 << 10) + random.below(80),
        ][random.below(2)];
        let end = (at + 1 + random.below(2 * BLOCK)).min(bytes.len());
        match random.below(4) {
            0 => bytes[at] ^= 1 << random.below(8),
            1 => bytes[at..end].fill(0),
            2 => bytes[at..end].fill_with(|| random.below(256) as u8),
            _ => bytes.truncate(at),
        }
        fs::write(&path, bytes).unwrap();
        let Ok(recording) = Recording::open(&path) else {
            continue;
        };
        let mut ids = Vec::new();
        let check = |record: Record<'_>| {
            let Record::Range(read) = record else {
                panic!("seed {seed}: {record:?}")
            };
            assert_eq!(read, range(read.id), "seed {seed}");
            ids.push(read.id);
        };
        recording.for_each(Section::Events, check).unwrap();
        assert!(
            ids.is_sorted_by(|earlier, later| earlier < later),
            "seed {seed}"
        );
        if ids.len() as u64 != COUNT {
            assert_ne!(recording.damage(), [], "seed {seed}");
            harmed += 1;
        }
    }
    assert!(harmed > 50);
}

#[test]
fn fuzzed_unsealed_chunks_never_panic() {
    let mut records = 0;
    for seed in 0..1000 {
        let mut random = Random(seed);
        // Small odd bytes are tags, lengths and one-byte fields, so that decoding gets far.
        let byte = |_| [random.below(256), random.below(48) | 1, random.below(25)][random.below(3)];
        let payload: Vec<u8> = (0..500).map(byte).map(|byte| byte as u8).collect();
        let cell_size = [0, 1, 32, u64::MAX][random.below(4)];
        let header = ChunkHeader {
            cell_size,
            ..ChunkHeader::new(Section::Events, BLOCK, 0)
        };
        let recording = assemble("noise", &[(header, &payload)]);
        recording
            .for_each(Section::Events, |_| records += 1)
            .unwrap();
    }
    assert!(records > 10);
}

/// All that a reader finds in a file.
fn contents(path: &Path) -> (Vec<(Section, Vec<u8>)>, Vec<Damage>) {
    let (recording, mut records) = (Recording::open(path).unwrap(), Vec::new());
    for section in Section::ALL {
        let keep = |record: Record<'_>| records.push((section, record.to_vec()));
        recording.for_each(section, keep).unwrap();
    }
    (records, recording.damage())
}

/// A process that was killed while it copied a chunk, just after range 2 had ended.
fn killed(name: &str) -> PathBuf {
    let payload = [range(1).to_vec(), range(2).to_vec()].concat();
    let live = |sequence| ChunkHeader::new(Section::Events, BLOCK, sequence);
    let mut cells = [0; 3 * 64];
    range(2).encode(&mut cells);
    range(3).encode(&mut cells[128..]);
    let open = ChunkHeader {
        cell_size: 64,
        ..ChunkHeader::new(Section::Open, BLOCK, 6)
    };
    let chunks: [(_, &[u8]); _] = [
        (live(4), &range(0).to_vec()),
        (live(5).sealed(&payload), &vec![7; payload.len()]),
        (live(5), &payload),
        (live(7), &[]),
        (open, &cells),
    ];
    assemble(name, &chunks).path().into()
}

#[test]
fn sealing_changes_no_record_and_gives_an_end_once() {
    for (end, expected) in [(9000, 9000), (1, 3000)] {
        let path = killed("sealing");
        let before = contents(&path);
        seal(&path, Ending::Died, end).unwrap();
        seal(&path, Ending::LastSeen, 20_000).unwrap();
        assert_eq!(contents(&path), before);
        let summary = Recording::open(&path).unwrap().summary();
        assert_eq!((summary.ending, summary.end), (Ending::Died, expected));
    }
}

#[test]
fn a_change_to_any_byte_of_a_sealed_file_is_named_and_invents_nothing() {
    let path = killed("flips");
    seal(&path, Ending::Died, 9000).unwrap();
    let ((records, damage), bytes) = (contents(&path), fs::read(&path).unwrap());
    assert_eq!((records.len(), damage), (4, vec![]));
    let file = fs::File::options().write(true).open(&path).unwrap();
    for (at, &byte) in bytes.iter().enumerate() {
        let bits = if at % BLOCK < 128 {
            0..8
        } else {
            at % 8..at % 8 + 1
        };
        for bit in bits {
            file.write_all_at(&[byte ^ 1 << bit], at as u64).unwrap();
            let (found, damage) = contents(&path);
            assert_ne!(damage, [], "bit {bit} of byte {at}");
            assert!(
                found.iter().all(|it| records.contains(it)),
                "bit {bit} of byte {at}"
            );
        }
        file.write_all_at(&[byte], at as u64).unwrap();
    }
}

#[test]
fn a_copy_of_a_copy_keeps_its_open_events() {
    let (path, first, second) = (killed("copied"), scratch("copy-1"), scratch("copy-2"));
    snapshot(&path, &first, 9000).unwrap();
    snapshot(&first, &second, 0).unwrap();
    assert_eq!(contents(&second), contents(&path));
    let summary = Recording::open(&second).unwrap().summary();
    assert_eq!((summary.ending, summary.end), (Ending::Ongoing, 9000));
}

#[test]
fn a_mirror_is_a_whole_recording_after_each_update() {
    let header = ChunkHeader::new(Section::Events, BLOCK, 3);
    let live = assemble("mirrored", &[(header, &range(9).to_vec())]);
    let (live, copy) = (live.path(), scratch("mirror"));
    let mut mirror = Mirror::create(live, &copy).unwrap();
    for now in [10_000, 20_000] {
        mirror.update(now).unwrap();
        assert_eq!(contents(&copy), contents(live));
        assert_eq!(Recording::open(&copy).unwrap().summary().end, now);
        fs::write(live, fs::read(killed("mirrored-later")).unwrap()).unwrap();
    }
    seal(live, Ending::Died, 25_000).unwrap();
    mirror.finish().unwrap();
    assert_eq!(contents(&copy), contents(live));
    assert_eq!(Recording::open(&copy).unwrap().summary().end, 25_000);
}

#[test]
fn recorded_spans_leave_out_pauses_and_what_was_overwritten() {
    let spans = |windows: &[(u64, u64)], (number, start, end), overwritten_until| {
        let path = scratch("spans");
        let mut writer = FileWriter::create(&path).unwrap();
        for &(start, duration) in windows {
            let window = Window {
                start,
                duration,
                ..Window::default()
            };
            writer.write(Section::Events, &window).unwrap();
        }
        let latest_window = LatestWindow { number, start, end };
        let summary = Summary {
            end: 100,
            latest_window,
            overwritten_until,
            ..Summary::default()
        };
        writer.finish(summary).unwrap();
        Recording::open(path).unwrap().recorded_spans().unwrap()
    };
    let two = [(10, 10), (30, 10)];
    assert_eq!(spans(&[], (0, 0, 0), 0), [(0, 100)]);
    assert_eq!(spans(&two, (0, 0, 0), 0), [(10, 20), (30, 40)]);
    assert_eq!(spans(&two, (2, 30, 40), 0), [(10, 20), (30, 40)]);
    assert_eq!(spans(&two, (3, 50, 0), 35), [(35, 40), (50, 100)]);
    assert_eq!(spans(&[], (1, 5, 0), 70), [(70, 100)]);
}

#[test]
fn each_loss_has_its_own_cause() {
    let mut summary = Summary {
        lost_events: 5,
        loss_errno: 28,
        ..Summary::default()
    };
    summary.lost_by_cause[LossCause::Driver.index().unwrap()] = 3;
    let lines: Vec<_> = summary.losses().map(|loss| loss.to_string()).collect();
    assert_eq!(lines.len(), 2);
    assert!(lines[0].starts_with("2 events were lost: No space left"));
    assert!(lines[1].starts_with("3 events were lost: the kernel driver"));
}
