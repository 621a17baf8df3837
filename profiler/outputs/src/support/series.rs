//! The times and ids of successive events, which differ only in their last digits and are most of a text output.

use std::cell::Cell;

use super::text::{Put, With};

/// The two digits of each number below 100, the first in the lower byte.
const PAIRS: [u16; 100] = {
    let (mut pairs, mut number) = ([0; 100], 0);
    while number < 100 {
        pairs[number as usize] = u16::from_le_bytes([b'0' + number / 10, b'0' + number % 10]);
        number += 1;
    }
    pairs
};

/// The series of one output.
#[derive(Default)]
pub struct EventNumbers {
    pub times: Series<6>,
    pub correlations: Series<4>,
    pub threads: Series<2>,
}

/// Keeps the text of the latest number without its `LAST` digits, of which there are 2, 4, 6 or 8.
#[derive(Default)]
pub struct Series<const LAST: u32> {
    leading: Cell<u64>,
    text: Cell<[u8; 24]>,
    length: Cell<usize>,
}

impl<const LAST: u32> Series<LAST> {
    #[inline(always)]
    pub fn of(&self, number: impl Into<u64>) -> impl Put {
        With(
            #[inline(always)]
            move |out: &mut Vec<u8>| self.put(out, number.into()),
        )
    }

    #[inline(always)]
    fn put(&self, out: &mut Vec<u8>, number: u64) {
        let (leading, last) = (number / 10u64.pow(LAST), (number % 10u64.pow(LAST)) as u32);
        if leading == 0 {
            return number.put(out);
        }
        if leading != self.leading.get() {
            self.remember(leading);
        }
        let pair = |place| u64::from(PAIRS[(last / 100u32.pow(place) % 100) as usize]);
        let digits = (0..LAST / 2).fold(0, |digits, place| digits << 16 | pair(place));
        put_start(out, self.text.get(), self.length.get());
        put_start(out, digits.to_le_bytes(), LAST as usize);
    }

    #[inline(never)]
    fn remember(&self, leading: u64) {
        let (mut buffer, mut text) = (itoa::Buffer::new(), [0; _]);
        let digits = buffer.format(leading).as_bytes();
        text[..digits.len()].copy_from_slice(digits);
        self.leading.set(leading);
        self.text.set(text);
        self.length.set(digits.len());
    }
}

/// A copy of a fixed size needs no call.
#[inline(always)]
fn put_start<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::text::to_string;

    #[test]
    fn a_number_is_spelled_the_same_whatever_came_before() {
        let edges = (0..20).map(|digits| 10u64.pow(digits));
        let scattered = (1..5000u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (it % 64));
        let numbers = EventNumbers::default();
        for near in edges.chain(scattered).chain([u64::MAX]) {
            for number in [near, near.saturating_sub(1), near.saturating_add(1), near] {
                assert_eq!(to_string(numbers.times.of(number)), number.to_string());
                assert_eq!(
                    to_string(numbers.correlations.of(number)),
                    number.to_string()
                );
                assert_eq!(to_string(numbers.threads.of(number)), number.to_string());
            }
        }
    }
}
