//! Makes users' bytes into text, and appends text and numbers to buffers faster than `write!` does.

use std::borrow::Cow;

/// Invalid UTF-8 and zero bytes, which some formats cannot hold, become U+FFFD.
#[inline]
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    if !any(bytes, |byte| byte == 0 || !byte.is_ascii()) {
        // SAFETY: ASCII is UTF-8.
        return unsafe { str::from_utf8_unchecked(bytes) }.into();
    }
    match String::from_utf8_lossy(bytes) {
        text if text.contains('\0') => text.replace('\0', "\u{fffd}").into(),
        text => text,
    }
}

pub fn owned(bytes: &[u8]) -> String {
    lossy(bytes).into_owned()
}

/// Never stops early, so that it compiles to vector instructions.
#[inline(always)]
pub fn any(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(false, |found, &byte| found | test(byte))
}

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.len() > limit {
        true => format!("{}…", &text[..text.floor_char_boundary(limit)]).into(),
        false => text.into(),
    }
}

pub trait Put {
    fn put(self, out: &mut Vec<u8>);
}

/// Appends each item to a `&mut Vec<u8>`.
macro_rules! put {
    ($out:expr, $($item:expr),+ $(,)?) => {{
        let out: &mut Vec<u8> = $out;
        $($crate::support::text::Put::put($item, out);)+
    }};
}
pub(crate) use put;

impl Put for &str {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Put for std::fmt::Arguments<'_> {
    fn put(self, out: &mut Vec<u8>) {
        std::io::Write::write_fmt(out, self).expect("a Vec takes everything");
    }
}

macro_rules! put_integers {
    ($($type:ty)*) => {$(
        impl Put for $type {
            #[inline]
            fn put(self, out: &mut Vec<u8>) {
                itoa::Buffer::new().format(self).put(out);
            }
        }
    )*};
}
put_integers!(u8 u32 u64 u128 usize i64);

/// The items, with commas between them.
pub struct Commas<I>(pub I);

impl<I: IntoIterator<Item: Put>> Put for Commas<I> {
    fn put(self, out: &mut Vec<u8>) {
        for (index, item) in self.0.into_iter().enumerate() {
            put!(out, if index == 0 { "" } else { "," }, item);
        }
    }
}

/// Whatever the function appends.
pub struct With<F>(pub F);

impl<F: FnOnce(&mut Vec<u8>)> Put for With<F> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        self.0(out);
    }
}

/// Nothing the first time, and a comma ever after.
#[derive(Default)]
pub struct Separator(bool);

impl Put for &mut Separator {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.0, true) {
            out.push(b',');
        }
    }
}

/// A JSON string. `<` is escaped too, so that it can stand in an HTML page.
pub struct Json<'a>(pub &'a str);

impl Put for Json<'_> {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        let special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == b'<');
        let bytes = self.0.as_bytes();
        out.push(b'"');
        if any(bytes, special) {
            for piece in bytes.split_inclusive(|&byte| special(byte)) {
                let (&last, plain) = piece.split_last().expect("no piece is empty");
                out.extend_from_slice(plain);
                match last {
                    b'"' | b'\\' => out.extend([b'\\', last]),
                    b'<' => put!(out, "\\u003c"),
                    ..b' ' => put!(out, format_args!("\\u{last:04x}")),
                    _ => out.push(last),
                }
            }
        } else {
            out.extend_from_slice(bytes);
        }
        out.push(b'"');
    }
}

/// Collects what `item` appends.
pub fn to_string(item: impl Put) -> String {
    let mut out = Vec::new();
    item.put(&mut out);
    String::from_utf8(out).expect("only text was appended")
}

/// Seven bits to a byte, the lowest first.
#[inline(always)]
pub fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
