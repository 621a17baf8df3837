//! Copying short texts and records, for which a call of `memcpy` would cost more than the bytes.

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

#[cfg(test)]
mod tests {
    use super::*;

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
