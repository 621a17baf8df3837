//! Strings without an allocator.

use core::ffi::{CStr, c_char};

/// A C string of fewer than `N` bytes. What does not fit is cut off.
pub struct Text<const N: usize> {
    bytes: [u8; N],
    length: usize,
}

pub type Path = Text<{ libc::PATH_MAX as usize }>;

impl<const N: usize> Text<N> {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut text = Self {
            bytes: [0; N],
            length: 0,
        };
        parts.iter().for_each(|part| text.push(part));
        text
    }

    pub fn push(&mut self, part: &[u8]) {
        for (place, byte) in self
            .bytes
            .iter_mut()
            .take(N - 1)
            .skip(self.length)
            .zip(part)
        {
            *place = *byte;
            self.length += 1;
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.bytes.as_ptr().cast()
    }
}

impl Path {
    /// With a final slash.
    pub fn working_directory() -> Option<Self> {
        let mut path = Self::of(&[]);
        // SAFETY: the buffer has that size.
        path.length = unsafe {
            from_c(libc::getcwd(
                path.bytes.as_mut_ptr().cast(),
                path.bytes.len(),
            ))
        }?
        .len();
        path.push(b"/");
        Some(path)
    }
}

pub fn decimal(number: u64) -> Text<21> {
    let mut text = Text::of(&[]);
    let mut unit = 10u64.pow(number.checked_ilog10().unwrap_or(0));
    while let Some(leading) = number.checked_div(unit) {
        text.push(&[b'0' + (leading % 10) as u8]);
        unit /= 10;
    }
    text
}

/// The directory, with its final slash, and the file name.
pub fn split_path(path: &[u8]) -> (&[u8], &[u8]) {
    let name = path
        .iter()
        .rposition(|byte| *byte == b'/')
        .map_or(0, |slash| slash + 1);
    path.split_at_checked(name).unwrap_or_default()
}

/// # Safety
/// `text` is null or a C string that outlives the result.
pub unsafe fn from_c<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Ignores ASCII case.
pub fn is_one_of(value: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_and_stays_terminated() {
        let text = Text::<6>::of(&[b"abc", b"defgh", b"i"]);
        assert_eq!(text.bytes(), b"abcde");
        assert_eq!(text.bytes.last(), Some(&0));
    }

    #[test]
    fn numbers_match_the_standard_library() {
        for number in [0, 9, 10, 60001, u64::MAX] {
            assert_eq!(decimal(number).bytes(), number.to_string().as_bytes());
        }
    }
}
