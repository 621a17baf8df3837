//! Keeps short text that the next record will most likely have too.

use super::text::{Put, put, put_eight_digits};

/// The text of the latest key, if that has at most `N` bytes.
pub struct Memo<K, const N: usize> {
    key: Option<K>,
    text: [u8; N],
    len: usize,
}

impl<K, const N: usize> Default for Memo<K, N> {
    fn default() -> Self {
        Self {
            key: None,
            text: [0; N],
            len: 0,
        }
    }
}

impl<K: PartialEq + Copy, const N: usize> Memo<K, N> {
    /// Appends `text`, which must depend on `key` alone.
    #[inline(always)]
    pub fn put(&mut self, out: &mut Vec<u8>, key: K, text: impl Put) {
        let start = out.len();
        if self.key == Some(key) {
            // A copy of fixed size needs no call.
            out.extend_from_slice(&self.text);
            return out.truncate(start + self.len);
        }
        put!(out, text);
        if let Some(place) = self.text.get_mut(..out.len() - start) {
            place.copy_from_slice(&out[start..]);
            (self.key, self.len) = (Some(key), place.len());
        }
    }
}

/// Prints nanoseconds, of which all but the last eight digits change ten times a second.
#[derive(Default)]
pub struct Timestamps(Memo<u64, 16>);

impl Timestamps {
    #[inline(always)]
    pub fn put(&mut self, out: &mut Vec<u8>, time: u64) {
        match (time / 100_000_000, time % 100_000_000) {
            (0, low) => put!(out, low),
            (high, low) => {
                self.0.put(out, high, high);
                put_eight_digits(out, low);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_follows_its_key_even_when_it_is_too_long_to_keep() {
        let (mut memo, mut out) = (Memo::<u64, 2>::default(), Vec::new());
        for key in [12, 12, 345, 345, 12, 7, 7] {
            memo.put(&mut out, key, key);
        }
        assert_eq!(out, b"12123453451277");
    }

    #[test]
    fn timestamps_read_as_plain_numbers() {
        let mut timestamps = Timestamps::default();
        for time in [
            0,
            99_999_999,
            100_000_000,
            100_000_007,
            u64::MAX,
            u64::MAX - 1,
            5,
        ] {
            let mut out = Vec::new();
            timestamps.put(&mut out, time);
            assert_eq!(out, time.to_string().as_bytes());
        }
    }
}
