//! The short spellings of events give back exactly the events.

mod support;

use rocscope_format::layout::{BLOCK, ChunkHeader};
use rocscope_format::*;
use support::*;

/// Ranges, calls and dispatches with all sizes of numbers, whose shapes come again and again.
fn repeating_events() -> Vec<Record<'static>> {
    let extremes = [0, 1, 127, 128, 1 << 35, 1 << 63, u64::MAX];
    let event = |index: usize| {
        let text = &[b'x'; 200][..index % 8 * 28];
        let [id, range, start, duration] = [7, 3, 1, 11].map(|pace| extremes[index / pace % 7]);
        let thread = extremes[index % 5] as u32 | 1;
        match index / 2 % 3 {
            0 => Record::Range(Range {
                kind: RangeKind::Thread,
                thread,
                id,
                parent: range,
                text,
                start,
                duration,
            }),
            1 => Record::Call(Call {
                kind: 4,
                thread,
                id,
                range,
                ancestor: id ^ 5,
                start,
                duration,
                arguments: text,
                result: b"\0",
                ..Call::default()
            }),
            _ => Record::Dispatch(Dispatch {
                thread,
                id,
                call: id ^ 1,
                range,
                launch: id ^ 2,
                collective: id ^ 3,
                graph_node: id ^ 4,
                enqueued: start ^ 6,
                start,
                duration,
                label: text,
                grid: [1, 2, 3],
                ..Dispatch::default()
            }),
        }
    };
    (0..300).map(event).collect()
}

/// Adds the event as a step, by way of a cell if `is_opened`, and returns what that cell holds.
fn add_step<const N: usize>(
    event: impl Repeating<N>,
    is_opened: bool,
    writer: &mut StepWriter,
    place: (&mut [u8], usize, &mut [[u8; 4]]),
) -> (usize, Vec<u8>) {
    let step = event.step().unwrap();
    let (cell, numbers) = (OpenStep(step).to_vec(), step.numbers());
    let open = Tagged::of(&cell).unwrap();
    let ended = EndedStep::<N>::new(open, step.shape_hash(), numbers[4], numbers[5]).unwrap();
    let used = match is_opened {
        true => writer.write(place, ended),
        false => writer.write(place, step),
    };
    (used.unwrap(), cell)
}

/// The events as steps, every other one by way of a cell.
fn steps(events: &[Record], mut index: Vec<[u8; 4]>) -> Vec<u8> {
    let (mut payload, mut used, mut writer) = (vec![0; 60_000], 0, StepWriter::default());
    for (position, &event) in events.iter().enumerate() {
        let (place, is_opened) = ((&mut payload[..], used, &mut index[..]), position % 2 == 0);
        let cell;
        (used, cell) = match event {
            Record::Range(it) => add_step(it, is_opened, &mut writer, place),
            Record::Call(it) => add_step(it, is_opened, &mut writer, place),
            Record::Dispatch(it) => add_step(it, is_opened, &mut writer, place),
            _ => unreachable!(),
        };
        assert_eq!(Tagged::of(&cell).unwrap().decode(), Some(event));
    }
    payload[..used].to_vec()
}

#[test]
fn a_plain_record_is_not_taken_for_an_open_step() {
    let text = &[b'x'; 100];
    let plain = Range { text, ..range(1) }.to_vec();
    assert!(EndedStep::<6>::new(Tagged::of(&plain).unwrap(), 0, 0, 0).is_none());
}

/// Whether the event has a shape. If so, that reads back as the event.
fn has_shape<const N: usize>(event: impl Repeating<N>) -> bool {
    let Some(step) = event.step() else {
        return false;
    };
    let records = [OpenStep(step).to_vec(), event.to_vec()];
    let [open, plain] = records
        .each_ref()
        .map(|it| Tagged::of(it).unwrap().decode());
    assert!(plain.is_some());
    assert_eq!(open, plain);
    true
}

#[test]
fn every_value_of_every_field_is_either_kept_by_a_shape_or_left_to_a_plain_record() {
    macro_rules! try_fields {
        ($type:ident: $($field:ident $([$axis:literal])?),*) => {$(
            let fits = |value: u64| {
                let mut event = $type::default();
                event.$field$([$axis])? = value as _;
                has_shape(event)
            };
            let values = (0..64).flat_map(|bit| [1 << bit, u64::MAX >> bit]);
            assert!(values.filter(|&value| fits(value)).count() >= 14, stringify!($field));
        )*};
    }
    try_fields!(Range: thread, id, parent, start, duration);
    try_fields!(Call: kind, operation, thread, id, ancestor, range, stream, event, bytes, start, duration);
    try_fields!(Dispatch: id, kernel, thread, call, range, agent, queue, stream, grid[0], grid[1], grid[2],
        workgroup[0], workgroup[1], workgroup[2], private_segment_size, group_segment_size, enqueued, start,
        duration, launch, graph, graph_node, bytes, direction, source_agent, destination_agent, collective);

    let (call, dispatch, bytes) = (Call::default(), Dispatch::default(), [0xab; 20_000]);
    for text in (0..10).chain(16_300..16_400).map(|len| &bytes[..len]) {
        let (is_short, is_empty) = (text.len() < 10, text.is_empty());
        assert!(has_shape(Range { text, ..range(1) }) || !is_short);
        assert!(
            has_shape(Call {
                arguments: text,
                ..call
            }) || !is_short
        );
        assert!(
            has_shape(Dispatch {
                label: text,
                ..dispatch
            }) || !is_short
        );
        assert_eq!(
            has_shape(Call {
                result: text,
                ..call
            }),
            [0, 1, 4].contains(&text.len())
        );
        assert_eq!(
            has_shape(Call {
                strings: text,
                ..call
            }),
            is_empty
        );
        assert_eq!(
            has_shape(Dispatch {
                counters: text,
                ..dispatch
            }),
            is_empty
        );
    }
    assert!(!has_shape(Call {
        external: 1,
        ..call
    }));
}

#[test]
fn steps_lead_to_any_event_and_start_afresh_in_each_chunk_whatever_the_index_holds() {
    let events = repeating_events();
    let stale = (0..64_u32)
        .map(|entry| (entry * 37).to_ne_bytes())
        .collect();
    let payloads = [vec![[0; 4]; 256], vec![[0xff; 4]], stale].map(|index| steps(&events, index));
    let chunks = Vec::from_iter((0..).zip(&payloads).map(|(sequence, payload)| {
        let capacity = ChunkHeader::capacity_for(payload.len());
        (
            ChunkHeader::new(Section::Events, capacity, sequence),
            &payload[..],
        )
    }));
    let recording = assemble("steps", &chunks);
    let copy = scratch("steps-copy");
    snapshot(recording.path(), &copy, 1).unwrap();
    for recording in [recording, Recording::open(copy).unwrap()] {
        let mut expected = events.repeat(3).into_iter();
        let check = |record: Record<'_>| assert_eq!(Some(record), expected.next());
        recording.for_each(Section::Events, check).unwrap();
        assert_eq!((expected.next(), recording.damage()), (None, vec![]));
    }
}

#[test]
fn a_repeated_range_takes_twelve_bytes_however_long_its_text() {
    let names = Vec::from_iter((0..64).map(|number| format!("{number:.<100}")));
    let event = |id| {
        Record::Range(Range {
            text: names[id as usize % 64].as_bytes(),
            start: id,
            ..range(id)
        })
    };
    let bytes = |count| {
        steps(
            &Vec::from_iter((0..count).map(event)),
            vec![[0; 4]; 1 << 16],
        )
        .len()
    };
    assert_eq!(bytes(128) - bytes(64), 64 * 12);
}

#[test]
fn a_step_without_a_shape_is_damage() {
    // Its shape is a plain record, itself, and beyond the end.
    for place in [0, range(1).to_vec().len() as u8, 127] {
        let payload = [range(1).to_vec(), vec![127, 1 << 1 | 1, place << 1 | 1]].concat();
        let recording = assemble(
            "shapeless",
            &[(ChunkHeader::new(Section::Events, BLOCK, 0), &payload)],
        );
        assert_eq!(range_ids(&recording, Section::Events), [1]);
        assert!(matches!(
            recording.damage()[..],
            [Damage::Unreadable { .. }]
        ));
    }
}

fn recording_of(name: &str, payload: &[u8]) -> Recording {
    let header = ChunkHeader::new(Section::Events, ChunkHeader::capacity_for(payload.len()), 0);
    assemble(name, &[(header, payload)])
}

fn samples_in(recording: &Recording) -> Vec<PcSample> {
    let mut samples = Vec::new();
    let add = |record: Record<'_>| {
        if let Record::PcSample(sample) = record {
            samples.push(sample);
        }
    };
    recording.for_each(Section::Events, add).unwrap();
    samples
}

#[test]
fn samples_come_back_whatever_each_shares_with_the_one_before() {
    let extremes = [0, 1, 127, 128, 1 << 21, 1 << 49, u64::MAX];
    let sample = |index: usize| {
        let value = |pace: usize| extremes[index / pace % 7];
        let is_stochastic = index / 23 % 2 == 1;
        let state = |pace| value(pace) as u32 * u32::from(is_stochastic);
        PcSample {
            agent: value(37),
            code_object: value(31),
            dispatch: value(29),
            call: value(19),
            offset: value(1),
            idle_lanes: value(2),
            hardware: value(3),
            time: value(5),
            workgroup: [1, 4, 6].map(|pace| value(pace) as u32),
            wave: value(8) as u32,
            is_stochastic,
            issued: state(1) != 0,
            instruction_type: state(2),
            snapshot: state(3),
            waves: state(4),
        }
    };
    let all = Vec::from_iter((0..1000).map(sample));
    let is_wanted = |it: &PcSample| it.time != 127;
    let (mut left, mut found) = (&all[..], Vec::new());
    while !left.is_empty() {
        let mut payload = [0; 1000];
        let used = write_samples(&mut payload, 0, &mut left, |&it| Some(it).filter(is_wanted));
        let recording = recording_of("samples", &payload[..used]);
        found.extend(samples_in(&recording));
        assert_eq!(recording.damage(), []);
    }
    assert_eq!(found, Vec::from_iter(all.into_iter().filter(is_wanted)));
}

#[test]
fn a_sample_step_has_the_documented_bytes_and_is_damage_after_any_other_record() {
    let first = PcSample {
        agent: 2,
        code_object: 3,
        dispatch: 4,
        call: 5,
        time: 0x1000,
        ..PcSample::default()
    };
    let second = PcSample {
        offset: 8,
        time: 0x1001,
        hardware: 1,
        wave: 2,
        workgroup: [3, 4, 5],
        ..first
    };
    let step = [
        126,
        18 << 1 | 1,
        0x44,
        0,
        0,
        0x0c,
        0,
        0,
        0xc0,
        0,
        0,
        0,
        0,
        0,
        0,
        5,
        1,
        7,
        9,
        11,
    ];
    let mut payload = [0; 1000];
    let used = write_samples(&mut payload, 0, &mut &[first, second][..], |&it| Some(it));
    assert_eq!(payload[..used], [&first.to_vec(), &step[..]].concat());
    assert_eq!(
        samples_in(&recording_of("sample-step", &payload[..used])),
        [first, second]
    );

    let payload = [&first.to_vec(), &range(1).to_vec(), &step[..]].concat();
    let recording = recording_of("stray-sample-step", &payload);
    assert_eq!(samples_in(&recording), [first]);
    assert!(matches!(
        recording.damage()[..],
        [Damage::Unreadable { .. }]
    ));
}
