//! What the fields of bytes in [`Dispatch`] and [`Counter`] hold.

use crate::{Counter, Dispatch};

/// Appends one counter's values to the bytes of [`Dispatch::counters`].
pub fn put_counter(out: &mut Vec<u8>, id: u64, values: impl ExactSizeIterator<Item = f64>) {
    out.extend((id as u32).to_le_bytes());
    out.extend((values.len() as u32).to_le_bytes());
    values.for_each(|value| out.extend(value.to_le_bytes()));
}

impl Dispatch<'_> {
    /// Each instance's counter and value, as far as they are whole.
    pub fn counter_values(&self) -> impl Iterator<Item = (u64, f64)> {
        let mut words = self.counters.as_chunks().0.iter().copied();
        let (mut id, mut left) = (0, 0);
        std::iter::from_fn(move || {
            while left == 0 {
                let head = u64::from_le_bytes(words.next()?);
                (id, left) = (head & 0xffff_ffff, head >> 32);
            }
            left -= 1;
            Some((id, f64::from_le_bytes(words.next()?)))
        })
    }
}

impl Counter<'_> {
    /// Each dimension's name and size.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, u32)> {
        let words = str::from_utf8(self.dimensions)
            .unwrap_or_default()
            .split(' ');
        words.filter_map(|word| {
            let (name, size) = word.split_once('=')?;
            Some((name, size.parse().ok()?))
        })
    }
}
