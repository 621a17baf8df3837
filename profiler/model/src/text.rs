//! Users' bytes as text.

use std::borrow::Cow;

use rocscope_sync::short;

/// Invalid UTF-8 becomes U+FFFD, and so do zero bytes, which some formats cannot hold.
#[inline]
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if !short::any(bytes, |it| it == 0) => text.into(),
        _ => repair(bytes).into(),
    }
}

/// Spares [`text`] its checks for the very bytes that it has just had, as a chunk's ranges share theirs.
#[derive(Default)]
pub(crate) struct RecentTexts<'a>([&'a str; 32]);

impl<'a> RecentTexts<'a> {
    #[inline(always)]
    pub fn get(&mut self, bytes: &'a [u8]) -> Cow<'a, str> {
        let recent = &mut self.0[bytes.as_ptr().addr() / 8 % self.0.len()];
        if !std::ptr::eq(recent.as_bytes(), bytes) {
            match text(bytes) {
                Cow::Borrowed(text) => *recent = text,
                repaired => return repaired,
            }
        }
        Cow::Borrowed(recent)
    }
}

#[cold]
fn repair(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}")
}

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
#[inline]
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.len() > limit {
        true => format!("{}…", &text[..text.floor_char_boundary(limit)]).into(),
        false => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn a_zero_or_invalid_byte_is_replaced_wherever_it_is() {
        for length in 1..30 {
            for (at, bad) in (0..length).flat_map(|at| [(at, 0), (at, 0xff)]) {
                let (mut bytes, mut expected) = (vec![b'x'; length], "x".repeat(length));
                bytes[at] = bad;
                expected.replace_range(at..=at, "\u{fffd}");
                assert_eq!(text(&bytes), expected);
            }
        }
    }
}
