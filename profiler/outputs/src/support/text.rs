//! Appends text, numbers and JSON to buffers, without the cost of `write!`.

use rocscope_sync::short;

pub trait Put {
    fn put(self, out: &mut Vec<u8>);

    /// Whether it is a fact that is not known. [`object`] leaves out the member that it is the value of.
    #[inline(always)]
    fn is_absent(&self) -> bool {
        false
    }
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

/// Nothing for `None`.
impl<T: Put> Put for Option<T> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        if let Some(item) = self {
            item.put(out);
        }
    }

    #[inline(always)]
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

macro_rules! put_integers {
    ($($type:ty)*) => {$(
        impl Put for $type {
            #[inline(always)]
            fn put(self, out: &mut Vec<u8>) {
                // Many numbers are small, and a copy of fixed size needs no call.
                match self {
                    0..10 => out.push(b'0' + self as u8),
                    10..100 => out.extend_from_slice(&[b'0' + self as u8 / 10, b'0' + self as u8 % 10]),
                    _ => itoa::Buffer::new().format(self).put(out),
                }
            }
        }
    )*};
}
put_integers!(u8 u32 u64 u128 usize i64);

/// A JSON number, or `null` for what JSON has no number for.
#[derive(Clone, Copy)]
pub struct Real(pub f64);

impl Put for Real {
    fn put(self, out: &mut Vec<u8>) {
        match self.0.is_finite() {
            true => put!(out, format_args!("{:?}", self.0)),
            false => put!(out, "null"),
        }
    }
}

/// An address in quotes, as rocprofv3 writes it.
#[derive(Clone, Copy)]
pub struct Address(pub u64);

impl Put for Address {
    fn put(self, out: &mut Vec<u8>) {
        put!(out, format_args!("\"{:#018x}\"", self.0));
    }
}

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
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

impl Put for Json<'_> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        let is_special = |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == b'<');
        out.push(b'"');
        match short::any(self.0.as_bytes(), is_special) {
            true => put_escaped(out, self.0),
            false => self.0.put(out),
        }
        out.push(b'"');
    }
}

fn put_escaped(out: &mut Vec<u8>, text: &str) {
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'<' => put!(out, "\\u003c"),
            ..b' ' => put!(out, format_args!("\\u{byte:04x}")),
            _ => out.push(byte),
        }
    }
}

/// Collects what `item` appends.
pub fn to_string(item: impl Put) -> String {
    let mut out = Vec::new();
    item.put(&mut out);
    String::from_utf8(out).expect("only text was appended")
}

/// Adds `key: value` pairs to a JSON object that has members and is not closed.
macro_rules! members {
    ($out:expr, $($key:ident: $value:expr),* $(,)?) => {{
        let _out: &mut Vec<u8> = $out;
        $(match $value {
            value if $crate::support::text::Put::is_absent(&value) => {}
            value => $crate::support::text::put!(_out, concat!(",\"", stringify!($key), "\":"), value),
        })*
    }};
}
pub(crate) use members;

/// A JSON object from `key: value` pairs. The first value must not be absent.
macro_rules! object {
    ($first:ident: $value:expr $(, $key:ident: $values:expr)* $(,)?) => {
        $crate::support::text::With(|out: &mut Vec<u8>| {
            $crate::support::text::put!(out, concat!("{\"", stringify!($first), "\":"), $value);
            $crate::support::text::members!(out, $($key: $values),*);
            out.push(b'}');
        })
    };
}
pub(crate) use object;

pub fn array(items: impl IntoIterator<Item: Put>) -> impl Put {
    With(|out: &mut Vec<u8>| put!(out, "[", Commas(items), "]"))
}

/// A JSON object whose keys are not known in advance.
pub fn pairs<K: AsRef<str>>(items: impl IntoIterator<Item = (K, impl Put)>) -> impl Put {
    let member = |(key, value): (K, _)| {
        With(move |out: &mut Vec<u8>| put!(out, Json(key.as_ref()), ":", value))
    };
    With(move |out: &mut Vec<u8>| put!(out, "{", Commas(items.into_iter().map(member)), "}"))
}
