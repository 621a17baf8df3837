//! A row as SQLite stores it: the length of its header, a type for each value, and then the values.

use rusqlite::types::{ToSql, ToSqlOutput, ValueRef};

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    /// SQLite reads its bits as signed.
    Integer(u64),
    Real(f64),
    Text(&'a str),
}

impl From<u64> for Value<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number)
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match *self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(number as i64),
            Self::Real(number) => ValueRef::Real(number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
        }))
    }
}

const NULL: u8 = 0;
const REAL: u8 = 7;
/// The types of 0 and of 1, which have no bytes.
const ZERO: u8 = 8;
const EMPTY_TEXT: u64 = 13;

/// The type and the width of an integer, by how many bytes it needs.
const INTEGERS: [(u8, usize); 8] = [
    (1, 1),
    (2, 2),
    (3, 3),
    (4, 4),
    (5, 6),
    (5, 6),
    (6, 8),
    (6, 8),
];

#[inline]
fn integer_type(number: u64) -> (u8, usize) {
    let magnitude = number ^ (number as i64 >> 63) as u64;
    match number {
        0 | 1 => (ZERO + number as u8, 0),
        _ => INTEGERS[(u64::BITS - magnitude.leading_zeros()) as usize / 8],
    }
}

/// For numbers below 2⁵⁶.
#[inline]
pub fn varint_len(number: u64) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

/// Seven bits to a byte, the highest first. `out` has [`varint_len`] bytes.
#[inline]
pub fn put_varint(out: &mut [u8], mut number: u64) {
    let mut more = 0;
    for byte in out.iter_mut().rev() {
        *byte = more | number as u8 & 0x7f;
        (number, more) = (number >> 7, 0x80);
    }
}

#[inline]
pub fn encode<'a>(out: &mut Vec<u8>, values: impl Iterator<Item = Value<'a>> + Clone) {
    let start = out.len();
    out.push(0);
    for value in values.clone() {
        match value {
            Value::Integer(number) => out.push(integer_type(number).0),
            Value::Real(number) if !number.is_nan() => out.push(REAL),
            Value::Null | Value::Real(_) => out.push(NULL),
            Value::Text(text) => {
                let (kind, at) = (EMPTY_TEXT + 2 * text.len() as u64, out.len());
                out.extend([0; 8]);
                out.truncate(at + varint_len(kind));
                put_varint(&mut out[at..], kind);
            }
        }
    }
    let header = i8::try_from(out.len() - start).expect("a table has few columns");
    out[start] = header as u8;
    for value in values {
        match value {
            // Copying all eight is quicker than copying some.
            Value::Integer(number) => {
                let (width, at) = (integer_type(number).1, out.len());
                out.extend(number.wrapping_shl(64 - 8 * width as u32).to_be_bytes());
                out.truncate(at + width);
            }
            Value::Real(number) if !number.is_nan() => out.extend(number.to_be_bytes()),
            Value::Null | Value::Real(_) => {}
            Value::Text(text) => out.extend_from_slice(text.as_bytes()),
        }
    }
}
