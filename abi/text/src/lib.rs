//! Values as text, spelled as AMD's SDK spells them.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::io::Write;

use rocscope_abi::functions::{Shape, StructMember, Type};

/// Appends the text of one value after another.
pub struct Printer<'a>(pub &'a mut Vec<u8>);

impl Printer<'_> {
    /// Prints an argument, following at most `limit` pointers, and returns how many it followed.
    /// A string is printed as its text, and doesn't count.
    ///
    /// # Safety
    /// `value` points to a `c_type`, and each pointer that is followed is null or valid.
    pub unsafe fn argument(&mut self, mut c_type: &Type, mut value: *const u8, limit: i32) -> i32 {
        let mut followed = 0;
        while let Shape::Pointer { to, .. } = c_type.shape {
            // SAFETY: the caller's promise.
            let target = unsafe { value.cast::<*const u8>().read_unaligned() };
            match to.shape {
                Shape::Void | Shape::Opaque => break,
                _ if target.is_null() => self.text("(null)"),
                // SAFETY: the caller's promise.
                Shape::Char => unsafe { self.string(target.cast()) },
                Shape::Pointer { to, .. } if matches!(to.shape, Shape::Void) => break,
                _ if followed >= limit => break,
                _ => {
                    (c_type, value, followed) = (to, target, followed + 1);
                    continue;
                }
            }
            return followed;
        }
        // SAFETY: the caller's promise.
        self.value(c_type, unsafe {
            std::slice::from_raw_parts(value, c_type.size.into())
        });
        followed
    }

    /// Prints an argument of a call that is long over, so no pointer is followed.
    pub fn copied_argument(&mut self, c_type: &Type, bytes: &[u8]) {
        match c_type.shape {
            Shape::Pointer { to, .. }
                if unsigned(bytes) == 0 && !matches!(to.shape, Shape::Void | Shape::Opaque) =>
            {
                self.text("(null)")
            }
            _ => self.value(c_type, bytes),
        }
    }

    unsafe fn string(&mut self, text: *const c_char) {
        // SAFETY: the caller's promise.
        let text = unsafe { CStr::from_ptr(text) };
        self.0.extend_from_slice(text.to_bytes());
    }

    /// `bytes` starts with a `c_type`. No pointer is followed.
    fn value(&mut self, c_type: &Type, bytes: &[u8]) {
        let bytes = bytes.get(..c_type.size.into()).unwrap_or_default();
        match c_type.shape {
            Shape::Void | Shape::Opaque => {}
            Shape::Bool => self.text(unsigned(bytes) != 0),
            Shape::Char | Shape::Signed => self.text(signed(bytes)),
            Shape::Unsigned => self.text(unsigned(bytes)),
            Shape::Float => match f32::from_bits(unsigned(bytes) as u32) {
                number if number == 0.0 || (1e-4..1e16).contains(&number.abs()) => {
                    self.text(number)
                }
                number => self.text(format_args!("{number:e}")),
            },
            Shape::Enum { labels } => {
                let number = signed(bytes) as i32;
                match labels.iter().find(|(value, _)| *value == number) {
                    Some((_, label)) => self.text(label),
                    None => self.text(number),
                }
            }
            Shape::Pointer { .. } => match unsigned(bytes) {
                0 => self.text(0),
                address => self.text(format_args!("{address:#x}")),
            },
            Shape::Array { of } if matches!(of.shape, Shape::Char) => self.quoted(bytes),
            Shape::Array { of } => {
                let elements = bytes.chunks(usize::from(of.size).max(1));
                self.list(["[", "]"], elements, |this, bytes| this.value(of, bytes));
            }
            Shape::Record { fields, braces } => {
                let ends = if braces { ["{", "}"] } else { ["", ""] };
                self.list(ends, fields, |this, field| this.field(field, bytes));
            }
        }
    }

    fn field(&mut self, field: &StructMember, record: &[u8]) {
        self.text(format_args!("{}=", field.name));
        let bytes = record.get(field.offset.into()..).unwrap_or_default();
        self.value(field.c_type, bytes);
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        print: impl Fn(&mut Self, T),
    ) {
        self.text(open);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
        }
        self.text(close);
    }

    /// A character array, which need not hold a terminator.
    fn quoted(&mut self, characters: &[u8]) {
        self.0.push(b'"');
        for &byte in characters.iter().take_while(|&&byte| byte != 0) {
            match byte {
                b'\'' => self.0.push(byte),
                _ => self.0.extend(byte.escape_ascii()),
            }
        }
        self.0.push(b'"');
    }

    fn text(&mut self, text: impl Display) {
        // Writing to a vector can't fail.
        let _ = write!(self.0, "{text}");
    }
}

fn unsigned(bytes: &[u8]) -> u64 {
    let push = |number, &byte| number << 8 | u64::from(byte);
    bytes.iter().rev().fold(0, push)
}

fn signed(bytes: &[u8]) -> i64 {
    let unused = 64u32.saturating_sub(8 * bytes.len() as u32);
    (unsigned(bytes).wrapping_shl(unused) as i64).wrapping_shr(unused)
}
