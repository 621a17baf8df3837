//! A range's message, kept for its EXIT callbacks: the program's string is usually gone by then.

use rocscope_sync::{memory, short};
use std::ffi::{CStr, c_char};
use std::hint::cold_path;

/// Messages this short need no allocation, and so are safe in a signal handler.
const SHORT: usize = 96;

pub struct Message {
    /// With the NUL; 0 if there is no message.
    length: usize,
    short: [u8; SHORT],
    long: Vec<u8>,
}

impl Default for Message {
    fn default() -> Self {
        Self {
            length: 0,
            short: [0; SHORT],
            long: Vec::new(),
        }
    }
}

impl Message {
    #[inline(always)]
    pub fn set(&mut self, text: Option<&CStr>) {
        let text = text.map_or(&[][..], CStr::to_bytes_with_nul);
        self.length = text.len();
        match self.short.get_mut(..text.len()) {
            Some(place) => short::copy(place, text),
            None => self.set_long(text),
        }
    }

    #[cold]
    #[inline(never)]
    fn set_long(&mut self, text: &[u8]) {
        self.long.clear();
        if memory::try_reserve(&mut self.long, text.len()) {
            self.long.extend_from_slice(text);
        } else {
            self.length = 0;
        }
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *const c_char {
        match self.length {
            1..=SHORT => self.short.as_ptr().cast(),
            0 => {
                cold_path();
                std::ptr::null()
            }
            _ => {
                cold_path();
                self.long.as_ptr().cast()
            }
        }
    }
}
