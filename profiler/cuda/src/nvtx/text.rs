//! The ways in which NVTX passes text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::io::Write;
use std::mem::offset_of;
use std::{ptr, slice};

use libc::wchar_t;
use rocscope_recorder_core::sys::c_text;
use rocscope_sync::Lock;

use crate::layout::*;

/// A registered string, or a domain's name. NULL is the default domain.
pub type Handle = Option<&'static Interned>;

pub struct Interned(Box<[u8]>);

/// Equal texts get one handle: NVTX asks that of domains, and it keeps memory flat.
pub fn intern(text: &[u8]) -> Handle {
    static ALL: Lock<BTreeMap<&'static [u8], &'static Interned>> = Lock::new(BTreeMap::new());
    let mut all = ALL.lock_unless_nested()?;
    all.get(text).copied().or_else(|| {
        let interned: &Interned = Box::leak(Box::new(Interned(text.into())));
        all.insert(&interned.0, interned);
        Some(interned)
    })
}

#[inline(always)]
pub fn address(handle: Handle) -> usize {
    handle.map_or(0, |it| ptr::from_ref(it).addr())
}

/// Gives `work` the text as `domain:text`.
#[inline(always)]
pub fn in_domain<T>(domain: Handle, text: &[u8], work: impl FnOnce(&[u8]) -> T) -> T {
    let (mut short, long);
    let text = match domain {
        None => text,
        Some(Interned(name)) => {
            let parts: [&[u8]; 3] = [name, b":", text];
            short = [0; 128];
            let mut out = short.as_mut_slice();
            if parts.iter().all(|part| out.write_all(part).is_ok()) {
                short.split_at(name.len() + 1 + text.len()).0
            } else {
                long = parts.concat();
                long.as_slice()
            }
        }
    };
    work(text)
}

#[repr(C)]
pub struct Attributes {
    _before: [u8; NVTX_MESSAGE_TYPE],
    message_type: u32,
    message: *const c_void,
}

const _: () = assert!(offset_of!(Attributes, message) == NVTX_MESSAGE);

pub trait Message: Copy {
    /// # Safety
    /// It is NULL, or what NVTX specifies, and lives for `'a`.
    unsafe fn text<'a>(self) -> Cow<'a, [u8]>;
}

impl Message for *const c_char {
    #[inline(always)]
    unsafe fn text<'a>(self) -> Cow<'a, [u8]> {
        // SAFETY: the caller's promise.
        unsafe { c_text(self) }.into()
    }
}

impl Message for *const wchar_t {
    unsafe fn text<'a>(self) -> Cow<'a, [u8]> {
        if self.is_null() {
            return Cow::default();
        }
        // SAFETY: the caller's promise.
        let wide = unsafe { slice::from_raw_parts(self.cast::<u32>(), libc::wcslen(self)) };
        let character = |&it| char::from_u32(it).unwrap_or(char::REPLACEMENT_CHARACTER);
        let text: String = wide.iter().map(character).collect();
        text.into_bytes().into()
    }
}

impl Message for *const Attributes {
    #[inline(always)]
    unsafe fn text<'a>(self) -> Cow<'a, [u8]> {
        // SAFETY: the caller's promise. A registered string is a handle of ours.
        unsafe {
            match self.as_ref().map(|it| (it.message_type, it.message)) {
                Some((NVTX_ASCII, text)) => text.cast::<c_char>().text(),
                Some((NVTX_WIDE, text)) => text.cast::<wchar_t>().text(),
                Some((NVTX_REGISTERED, handle)) => (handle.cast::<Interned>().as_ref())
                    .map_or(Cow::default(), |it| Cow::Borrowed(&*it.0)),
                _ => Cow::default(),
            }
        }
    }
}
