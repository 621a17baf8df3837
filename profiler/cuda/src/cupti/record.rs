//! Reads the fields of one of CUPTI's records.

#![expect(unsafe_code)]

use std::ptr;

use rocscope_recorder_core::sys::c_text;

use crate::layout::*;

/// From a record's start to the end of its buffer. What lies past that reads as 0.
#[derive(Clone, Copy)]
pub struct RawRecord<'a>(&'a [u8]);

impl<'a> RawRecord<'a> {
    /// # Safety
    /// The record's name, if its kind has one, is NULL or a C string that lives for `'a`.
    #[inline(always)]
    pub unsafe fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline(always)]
    pub fn bytes<const N: usize>(self, offset: usize) -> [u8; N] {
        let field = self.0.get(offset..).and_then(<[u8]>::first_chunk);
        field.copied().unwrap_or([0; N])
    }

    #[inline(always)]
    pub fn u32(self, offset: usize) -> u32 {
        u32::from_ne_bytes(self.bytes(offset))
    }

    #[inline(always)]
    pub fn u64(self, offset: usize) -> u64 {
        u64::from_ne_bytes(self.bytes(offset))
    }

    #[inline(always)]
    pub fn kind(self) -> u32 {
        self.u32(0)
    }

    /// The start and the duration. `None` for what a forced flush delivers before it has ended.
    #[inline(always)]
    pub fn times(self, start: usize, end: usize) -> Option<(u64, u64)> {
        let (start, end) = (self.u64(start), self.u64(end));
        (start != 0 && end != 0).then(|| (start, end.saturating_sub(start)))
    }

    /// A kernel's or a device's.
    #[inline]
    pub fn name(self) -> &'a [u8] {
        let address = match self.kind() {
            KERNEL => self.u64(KERNEL_NAME),
            DEVICE => self.u64(DEVICE_NAME),
            _ => 0,
        };
        // SAFETY: the promise made to `new`.
        unsafe { c_text(ptr::with_exposed_provenance(address as usize)) }
    }
}
