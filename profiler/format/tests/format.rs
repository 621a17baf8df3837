//! The format's promises: old files stay readable, and damaged ones give what they still hold.

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_format::layout::{self, BLOCK, ChunkHeader};
use rocscope_format::*;

fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.{EXTENSION}"));
    fs::remove_file(&path).ok();
    path
}

fn range(id: u64) -> Range<'static> {
    Range {
        thread: 7,
        id,
        text: b"step",
        start: 1000 * id,
        ..Range::default()
    }
}

fn range_ids(recording: &Recording, section: Section) -> Vec<u64> {
    let mut ids = Vec::new();
    let visit = |record: Record<'_>| {
        if let Record::Range(range) = record {
            ids.push(range.id);
        }
    };
    recording.for_each(section, visit).unwrap();
    ids
}

/// The bytes of a finished recording of ranges 1 to `count`.
fn finished(path: &Path, count: u64) -> Vec<u8> {
    let mut writer = FileWriter::create(path).unwrap();
    (1..=count).for_each(|id| writer.write(Section::Events, &range(id)).unwrap());
    writer.finish(Summary::default()).unwrap();
    fs::read(path).unwrap()
}

fn assemble(name: &str, chunks: &[(ChunkHeader, &[u8])]) -> Recording {
    let mut bytes = layout::to_bytes(Summary::default().to_words()).to_vec();
    for (header, payload) in chunks {
        bytes.resize(bytes.len().next_multiple_of(BLOCK), 0);
        bytes.extend(layout::to_bytes(
            ChunkHeader {
                used: payload.len() as u64,
                ..*header
            }
            .to_words(),
        ));
        bytes.extend(*payload);
    }
    let path = scratch(name);
    fs::write(&path, bytes).unwrap();
    Recording::open(path).unwrap()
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
fn ending_an_open_record_equals_encoding_the_ended_one() {
    for (len, duration) in [(0, 0), (4, 200), (55, u64::MAX), (56, 1), (5000, 1 << 40)] {
        let text = &vec![b'x'; len];
        let open = Range { text, ..range(3) }.to_vec();
        let ended = Ended {
            open: Tagged::of(&open).unwrap(),
            duration,
        };
        assert_eq!(
            ended.to_vec(),
            Range {
                text,
                duration,
                ..range(3)
            }
            .to_vec()
        );
    }
}

#[test]
fn an_open_range_reads_and_ends_as_the_plain_one_or_is_refused() {
    let text = &vec![b'x'; 1 << 14];
    let widest = Range {
        thread: (1 << 28) - 1,
        id: (1 << 35) - 1,
        parent: (1 << 35) - 2,
        text: &text[1..],
        start: (1 << 56) - 1,
        ..range(0)
    };
    let short_ones = (0..200).map(|len| Range {
        text: &text[..len],
        ..range(len as u64)
    });
    for plain in short_ones.chain([widest]) {
        let bytes = OpenRange::new(plain).unwrap().to_vec();
        let open = Tagged::of(&bytes).unwrap();
        assert_eq!(open.decode(), Some(Record::Range(plain)));
        assert_eq!(OpenRange::text_in(open), Some(plain.text));
        let duration = u64::MAX;
        let ended = Ended { open, duration }.to_vec();
        assert_eq!(
            Tagged::of(&ended).unwrap().decode(),
            Some(Record::Range(Range { duration, ..plain }))
        );
    }
    let changes: [fn(&mut Range); 6] = [
        |it| it.thread += 1,
        |it| it.id += 1,
        |it| it.parent += 2,
        |it| it.start += 1,
        |it| it.duration = 1,
        |it| it.kind = RangeKind::Process,
    ];
    for change in changes {
        let mut unusual = widest;
        change(&mut unusual);
        assert!(OpenRange::new(unusual).is_none());
    }
    assert!(OpenRange::new(Range { text, ..widest }).is_none());
}

#[test]
fn steps_lead_to_any_range_and_start_afresh_in_each_chunk() {
    let text = &[b'x'; 200];
    let extremes = [0, 1, 127, 128, 1 << 35, 1 << 63, u64::MAX];
    let ranges: Vec<_> = (0..49)
        .map(|index| Range {
            kind: RangeKind::Thread,
            thread: extremes[index % 5] as u32 | 1,
            id: extremes[index / 7],
            parent: [0, 5, 1 << 40][index % 3],
            text: &text[..2 * index],
            start: extremes[index % 7],
            duration: extremes[index % 4],
        })
        .collect();
    let (mut payload, mut last) = (Vec::new(), LastStep::default());
    for &range in &ranges {
        let step = RangeStep::new(last, range);
        payload.extend(step.to_vec());
        last = step.reached();
    }
    let header = |sequence| ChunkHeader::new(Section::Events, BLOCK, sequence);
    let recording = assemble("steps", &[(header(0), &payload), (header(1), &payload)]);
    let copy = scratch("steps-copy");
    snapshot(recording.path(), &copy, 1).unwrap();
    for recording in [recording, Recording::open(copy).unwrap()] {
        let mut expected = ranges.iter().chain(&ranges).copied().map(Record::Range);
        let check = |record: Record<'_>| assert_eq!(Some(record), expected.next());
        recording.for_each(Section::Events, check).unwrap();
        assert_eq!((expected.next(), recording.damage()), (None, vec![]));
    }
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
    let mut bytes = finished(&path, 1);
    bytes[8] = 3;
    fs::write(&path, bytes).unwrap();
    assert!(matches!(
        Recording::open(&path),
        Err(OpenError::NewerVersion(3))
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
