use super::*;

/// Tokens, each with its length in nibbles.
fn pack(tokens: &[(u64, usize)]) -> Vec<u8> {
    let nibbles = |&(token, count): &(u64, usize)| {
        (0..count).map(move |at| token.checked_shr(4 * at as u32).unwrap_or(0) as u8 & 0xf)
    };
    let nibbles: Vec<_> = tokens.iter().flat_map(nibbles).collect();
    let byte = |pair: &[u8]| pair[0] | pair.get(1).unwrap_or(&0) << 4;
    nibbles.chunks(2).map(byte).collect()
}

type Seen = ([u8; 4], Option<u64>, Option<u64>);

fn read(stream: &[u8]) -> (Vec<Seen>, Result<(), Flaw>) {
    let mut seen = Vec::new();
    let result = read_waves(stream, |Wave { slot, start, end }| {
        seen.push(([slot.array, slot.unit, slot.simd, slot.slot], start, end));
    });
    (seen, result)
}

const GFX9_HEADER: (u64, usize) = (0x010f_8011, 16);
/// Array 1, unit 5, slot 7 and SIMD 2.
const GFX9_PLACE: u64 = 1 << 5 | 5 << 6 | 7 << 10 | 2 << 14;

fn gfx9() -> Vec<u8> {
    pack(&[
        GFX9_HEADER,
        (0x2ff0, 4),
        (50_000 << 16 | 1, 16),
        (0x30, 4),
        (GFX9_PLACE | 0x13, 8),
        (0x1a, 4),
        (0x2ff0, 4),
        (GFX9_PLACE | 0x16, 4),
        (60_001 << 16 | 1, 16),
        (0x03, 8),
        (0x46, 4),
    ])
}

#[test]
fn gfx9_counts_every_tokens_step_and_takes_an_absolute_time_from_its_overflow_on() {
    let expected = vec![
        ([1, 5, 2, 7], Some(1016 + 12 + 4), Some(1016 + 10_000 + 4)),
        ([0, 1, 0, 0], None, Some(11_020)),
        ([0, 0, 0, 0], Some(11_020), None),
    ];
    assert_eq!(read(&gfx9()), (expected, Ok(())));
}

fn gfx11() -> Vec<u8> {
    pack(&[
        (0x191, 16),
        (0b011 | 2 << 3, 3),
        (0x1234 << 32 | 0xc342_0409 | 3 << 4, 16),
        (100 << 12 | 1, 12),
        (999 << 12 | 1 << 9 | 1, 12),
        (0b01100 | 1 << 5 | 1 << 7 | 3 << 8 | 2 << 10 | 15 << 13, 8),
        (0x21 | 1 << 8 | u64::MAX << 16, 16),
        (0x5678 << 32 | 0xc343_0209 | 1 << 4, 16),
        (0x58, 2),
        (0, 21),
        (0b10101 | 2 << 5 | 1 << 8 | 3 << 9 | 2 << 11 | 15 << 15, 5),
    ])
}

#[test]
fn each_rdna_generation_has_its_own_times_and_places() {
    let wave = |place, start, end| (vec![(place, Some(start), Some(end))], Ok(()));
    assert_eq!(read(&gfx11()), wave([1, 2, 3, 15], 106, 119));
    let gfx10 = [
        (0x111, 16),
        (70 << 16 | 1 << 14 | 1, 16),
        (999 << 16 | 2 << 14 | 1, 16),
        (0b11100 | 19 << 13, 12),
        (0b10101 | 1 << 5 | 19 << 15, 5),
    ];
    assert_eq!(read(&pack(&gfx10)), wave([0, 0, 0, 19], 70, 71));
    let gfx12 = [
        (0x211, 16),
        (70 << 12 | 1, 16),
        (999 << 12 | 1 << 7 | 1, 16),
        (0b11100 | 9 << 10 | 3 << 15, 10),
        (0xff, 2),
        (0b010 | 5 << 3, 5),
        (0x21 | u64::MAX << 16, 18),
        (0b10101 | 9 << 11 | 3 << 15, 5),
    ];
    assert_eq!(read(&pack(&gfx12)), wave([0, 9, 0, 3], 70, 75));
}

#[test]
fn a_flawed_stream_gives_what_is_readable_and_says_why() {
    let (gfx9, gfx11) = (gfx9(), gfx11());
    let started = vec![([1, 2, 3, 15], Some(106), None)];
    assert_eq!(read(&gfx11[..gfx11.len() - 1]), (started, Err(Flaw::Cut)));
    assert_eq!(read(&gfx11[..32]), (vec![], Ok(())));
    let (waves, result) = read(&gfx9[..gfx9.len() - 3]);
    assert_eq!((waves.len(), result), (1, Err(Flaw::Cut)));
    for (stream, rest, flaw) in [
        (&gfx9, (15 << 10 | 6, 4), Flaw::Damaged(gfx9.len())),
        (&gfx9, (2 << 13, 4), Flaw::TokensDropped),
        (&gfx11, (0x77, 2), Flaw::Damaged(gfx11.len())),
        (&gfx11, (1 << 8 | 1, 12), Flaw::TokensDropped),
    ] {
        let longer = [stream.clone(), pack(&[rest])].concat();
        assert_eq!(read(&longer), (read(stream).0, Err(flaw)));
    }
    for unknown in [&[][..], &gfx9[..7], &gfx11[..7], b"not a stream"] {
        assert_eq!(read(unknown), (vec![], Err(Flaw::UnknownFormat)));
    }
}

#[test]
fn new_markers_take_the_place_of_the_old_and_move_no_wave() {
    let markers = [vec![1, 2, 3], vec![4]];
    let edited = replace_user_data(&gfx11(), &markers).unwrap();
    assert_eq!(read(&edited), read(&gfx11()));
    let writes = (rdna::Tokens::new(&edited).unwrap())
        .filter(|it| it.kind == rdna::Kind::Register)
        .map(|it| bits(it.word, 0, 48));
    let expected = [
        0xc200_0439,
        0x1_c342_0409,
        0x2_c343_0409,
        0x3_c342_0409,
        0x4_c342_0409,
        0xc200_0219,
    ];
    assert_eq!(writes.collect::<Vec<_>>(), expected);
    for length in 8..gfx11().len() {
        let edited = replace_user_data(&gfx11()[..length], &markers).unwrap();
        assert_eq!(read(&edited), (read(&gfx11()[..length]).0, Ok(())));
    }
    assert_eq!(replace_user_data(&gfx9(), &markers), None);
}

#[test]
fn occupancy_adds_up_engines_from_their_first_waves() {
    let step = |cycles: u64| (cycles << 2, 4);
    let (start, end) = (
        |slot: u64| (slot << 10 | 3, 8),
        |slot: u64| (slot << 10 | 6, 4),
    );
    let first = [
        step(400),
        start(0),
        step(20),
        start(1),
        step(100),
        end(1),
        step(40),
        end(0),
    ];
    let second = [start(0), step(40), end(0)];
    let streams = [&first[..], &second].map(|it| pack(&[&[GFX9_HEADER], it].concat()));
    let occupancy = Occupancy::of(&[&streams[0], &streams[1]], 4);
    assert_eq!((occupancy.waves, occupancy.cycles), (3, 160));
    assert_eq!(occupancy.levels, [2.5, 2.0, 2.0, 1.0]);
    assert_eq!(occupancy.mean(), 300.0 / 160.0);
    assert_eq!(Occupancy::of(&[b""], 2).levels, [0.0; 2]);
}
