//! Strings without an allocator.

use core::ffi::{CStr, c_char, c_int};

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

/// A variable that is set and not empty. A privileged process has none.
pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: `name` is a C string, and glibc never frees the strings of the environment.
    unsafe { from_c(secure_getenv(name.as_ptr())) }.filter(|value| !value.is_empty())
}

/// Writes one line in one system call, so that lines of different threads do not mix.
pub fn write_line(file: c_int, parts: &[&[u8]]) {
    let mut line = Text::<1024>::of(&[b"rocscope: "]);
    parts.iter().for_each(|part| line.push(part));
    if let Some(end) = line.bytes.get_mut(line.length) {
        *end = b'\n';
    }
    // SAFETY: the line and its newline lie in the buffer. The raw call is not a cancellation point.
    unsafe { libc::syscall(libc::SYS_write, file, line.as_ptr(), line.length + 1) };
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
