//! Copying, comparing and hashing short texts and records, for which a call would cost more than the bytes.

/// Copies `from` to the start of `to`, if it fits.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        if let (Some(to), Some(from)) = (to.first_chunk_mut::<N>(), from.first_chunk()) {
            *to = *from;
        }
        if let (Some(to), Some(from)) = (to.last_chunk_mut::<N>(), from.last_chunk()) {
            *to = *from;
        }
    }
    let Some(to) = to.get_mut(..from.len()) else {
        return;
    };
    match from.len() {
        8..=16 => both_ends::<8>(to, from),
        17..=32 => both_ends::<16>(to, from),
        33..=64 => both_ends::<32>(to, from),
        65..=128 => both_ends::<64>(to, from),
        4..8 => both_ends::<4>(to, from),
        2..4 => both_ends::<2>(to, from),
        ..2 => both_ends::<1>(to, from),
        _ => to.copy_from_slice(from),
    }
}

#[inline(always)]
pub fn equal(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn both_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk()
            && left.last_chunk::<N>() == right.last_chunk()
    }
    match left.len() {
        len if len != right.len() => false,
        16..=32 => both_ends::<16>(left, right),
        33..=64 => both_ends::<32>(left, right),
        8..16 => both_ends::<8>(left, right),
        _ => left == right,
    }
}

/// Good for finding a candidate in a table, in its low bits. It is no proof against chosen input.
#[inline(always)]
pub fn hash(bytes: &[u8]) -> u32 {
    const ODD: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f];
    let mix = |low: u64, high: u64| {
        let product = u128::from(low ^ ODD[0]) * u128::from(high ^ ODD[1]);
        product as u64 ^ (product >> 64) as u64
    };
    // No product waits for the one before.
    let add = |hash: u64, block: &[u8; 16]| {
        let block = u128::from_le_bytes(*block);
        hash.rotate_left(23) ^ mix(block as u64, (block >> 64) as u64)
    };
    let hash = match (
        bytes.split_last_chunk(),
        bytes.first_chunk().zip(bytes.last_chunk()),
    ) {
        (Some((rest, last)), _) => {
            // The last of these may overlap `last`.
            let blocks = bytes.as_chunks().0.iter().take(rest.len().div_ceil(16));
            blocks.fold(add(0, last), add)
        }
        (None, Some((&first, &last))) => mix(u64::from_le_bytes(first), u64::from_le_bytes(last)),
        (None, None) => 0,
    };
    (hash ^ hash >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_any_byte_is_noticed() {
        let bytes: Vec<u8> = (1..=200).collect();
        for text in (0..=bytes.len()).map(|len| &bytes[..len]) {
            assert!(equal(text, &bytes[..text.len()]) && !equal(text, &[text, &[0]].concat()));
            for at in 0..text.len() {
                let mut changed = text.to_vec();
                changed[at] ^= 1;
                assert!(!equal(text, &changed));
                assert!(
                    text.len() < 8 || hash(text) != hash(&changed),
                    "{at} of {}",
                    text.len()
                );
            }
        }
    }

    #[test]
    fn every_length_is_copied_and_nothing_after_it_changes() {
        let bytes: Vec<u8> = (1..=200).collect();
        for len in 0..=bytes.len() {
            let mut to = [0; 201];
            copy(&mut to, &bytes[..len]);
            assert_eq!(to[..len], bytes[..len]);
            assert!(to[len..].iter().all(|&byte| byte == 0));
        }
    }
}
