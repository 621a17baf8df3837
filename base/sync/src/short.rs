//! Copying, comparing, searching and hashing short texts and records, for which a call would cost more than the bytes.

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
        4..8 => both_ends::<4>(left, right),
        0 => true,
        _ => left == right,
    }
}

/// Whether any byte `matches`. A search that does not stop early takes a block at a time.
#[inline(always)]
pub fn any(bytes: &[u8], matches: impl Fn(u8) -> bool) -> bool {
    let in_block = |block: &[u8; 8]| block.iter().fold(false, |found, &it| found | matches(it));
    match bytes.last_chunk() {
        Some(last) => {
            (bytes.as_chunks().0.iter()).fold(in_block(last), |found, it| found | in_block(it))
        }
        None => bytes.iter().any(|&it| matches(it)),
    }
}

const ODD: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f];

/// Depends on every byte, in some of its bits. It is no proof against chosen input.
#[inline(always)]
pub fn digest(bytes: &[u8]) -> u64 {
    #[inline(always)]
    fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
    }
    if let Some(([_, ..], last)) = bytes.split_last_chunk() {
        let (mut digest, mut unread) = (mix(0, last), bytes);
        // The last of these may overlap `last`.
        while let Some((block, later @ [_, ..])) = unread.split_first_chunk() {
            (digest, unread) = (mix(digest, block), later);
        }
        digest
    } else if let Some((first, last)) = ends(bytes) {
        u64::from_le_bytes(first).wrapping_add(u64::from_le_bytes(last).wrapping_mul(ODD[1] << 1))
    } else if let Some((first, last)) = ends(bytes) {
        u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
    } else {
        (bytes.iter()).fold(0, |digest, &byte| digest << 8 | u64::from(byte))
    }
}

/// Spreads a digest over the low bits, which then find a candidate in a table.
#[inline(always)]
pub fn hash(digest: u64) -> u32 {
    digest.wrapping_mul(ODD[0]).swap_bytes() as u32
}

#[inline(always)]
fn mix(digest: u64, block: &[u8; 16]) -> u64 {
    let block = u128::from_le_bytes(*block);
    let low = (digest ^ block as u64).wrapping_mul(ODD[1]);
    low.rotate_left(31).wrapping_add((block >> 64) as u64)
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
                let hashes = [text, &changed].map(|it| hash(digest(it)));
                assert_ne!(hashes[0], hashes[1], "{at} of {}", text.len());
            }
        }
    }

    #[test]
    fn a_byte_is_found_wherever_it_is() {
        let bytes: Vec<u8> = (0..30).collect();
        for (len, wanted) in (0..30).flat_map(|len| (0..30).map(move |it| (len, it))) {
            assert_eq!(
                any(&bytes[..len], |it| it == wanted),
                usize::from(wanted) < len
            );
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
