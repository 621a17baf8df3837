//! Users' bytes as text.

use std::borrow::Cow;

/// Invalid UTF-8 becomes U+FFFD, and so do zero bytes, which some formats cannot hold.
#[inline]
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes);
    match bytes.contains(&0) {
        true => text.replace('\0', "\u{fffd}").into(),
        false => text,
    }
}

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
#[inline]
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.len() > limit {
        true => format!("{}…", &text[..text.floor_char_boundary(limit)]).into(),
        false => text.into(),
    }
}
