//! The functions that take NVTX's place in its tables.

#![expect(unsafe_code)]

mod markers;
mod text;

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::slice;

use libc::wchar_t;
use rocscope_format::LossCause;
use rocscope_recorder_core::recorder::count_lost;
use rocscope_sync::contain;

use crate::layout::*;
pub use markers::tell_cupti_of_open_ranges;
use text::{Attributes, Handle, Message, intern};

pub type ExportTable = unsafe extern "C" fn(id: u32) -> *const c_void;

/// Where NVTX keeps one function. It is NULL for a number that has none.
type Entry = *mut *const ();

#[repr(C)]
struct Callbacks {
    size: usize,
    module_table:
        unsafe extern "C" fn(module: u32, table: *mut *const Entry, len: *mut c_uint) -> c_int,
}

/// Entries that are left alone do nothing.
///
/// # Safety
/// `export_table` is NVTX's.
pub unsafe fn connect(export_table: ExportTable) -> Option<()> {
    macro_rules! numbered {
        ($($number:literal $function:expr,)*) => { &[$(($number, $function as *const ())),*] };
    }
    let core: &[(usize, *const ())] = numbered! {
        1 mark::<*const Attributes>, 2 mark::<*const c_char>, 3 mark::<*const wchar_t>,
        4 start::<*const Attributes>, 5 start::<*const c_char>, 6 start::<*const wchar_t>, 7 end,
        8 push::<*const Attributes>, 9 push::<*const c_char>, 10 push::<*const wchar_t>, 11 pop,
        14 name_thread::<*const c_char>, 15 name_thread::<*const wchar_t>,
    };
    let domains: &[(usize, *const ())] = numbered! {
        1 mark_in::<*const Attributes>, 2 start_in::<*const Attributes>, 3 end_in,
        4 push_in::<*const Attributes>, 5 pop_in,
        10 register::<*const c_char>, 11 register::<*const wchar_t>,
        12 create_domain::<*const c_char>, 13 create_domain::<*const wchar_t>,
    };
    // SAFETY: the caller's promise. Each function has the signature that its number stands for.
    unsafe {
        let callbacks = export_table(NVTX_CALLBACKS).cast::<Callbacks>().as_ref()?;
        (callbacks.size >= size_of::<Callbacks>()).then_some(())?;
        for (module, functions) in [(NVTX_CORE, core), (NVTX_DOMAINS, domains)] {
            let (mut table, mut len) = (std::ptr::null(), 0);
            if (callbacks.module_table)(module, &raw mut table, &raw mut len) == 0 {
                continue;
            }
            let table = slice::from_raw_parts(table, len as usize);
            for &(number, function) in functions {
                if let Some(entry) = table.get(number).filter(|entry| !entry.is_null()) {
                    entry.write(function);
                }
            }
        }
    }
    Some(())
}

#[inline(always)]
fn guarded<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    contain(work).unwrap_or_else(|| {
        count_lost(1, LossCause::Internal);
        None
    })
}

/// Gives `work` the message, after its domain's name if it has one.
///
/// # Safety
/// Here and below: the arguments are as NVTX specifies them.
#[inline(always)]
unsafe fn with_text<T>(
    domain: Handle,
    message: impl Message,
    work: impl FnOnce(&[u8]) -> Option<T>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    guarded(|| text::in_domain(domain, &unsafe { message.text() }, work))
}

unsafe extern "C" fn mark<M: Message>(message: M) {
    // SAFETY: the caller's promise.
    unsafe { mark_in(None, message) }
}

unsafe extern "C" fn mark_in<M: Message>(domain: Handle, message: M) {
    // SAFETY: the caller's promise.
    unsafe { with_text(domain, message, markers::mark) };
}

unsafe extern "C" fn start<M: Message>(message: M) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { start_in(None, message) }
}

unsafe extern "C" fn start_in<M: Message>(domain: Handle, message: M) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { with_text(domain, message, markers::start) }.unwrap_or(0)
}

extern "C" fn end(id: u64) {
    guarded(|| markers::end(id));
}

extern "C" fn end_in(_: Handle, id: u64) {
    end(id);
}

unsafe extern "C" fn push<M: Message>(message: M) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { push_in(None, message) }
}

#[inline]
unsafe extern "C" fn push_in<M: Message>(domain: Handle, message: M) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        with_text(domain, message, |text| {
            markers::push(text::address(domain), text)
        })
    }
    .unwrap_or(-1)
}

extern "C" fn pop() -> c_int {
    pop_in(None)
}

#[inline]
extern "C" fn pop_in(domain: Handle) -> c_int {
    guarded(|| markers::pop(text::address(domain))).unwrap_or(-1)
}

unsafe extern "C" fn name_thread<M: Message>(thread: u32, name: M) {
    // SAFETY: the caller's promise. Programs name themselves by the kernel's id, or by this one.
    unsafe {
        let is_own = thread == libc::pthread_self() as u32;
        with_text(None, name, |name| {
            markers::name_thread((!is_own).then_some(thread), name)
        });
    }
}

unsafe extern "C" fn register<M: Message>(_: Handle, text: M) -> Handle {
    // SAFETY: the caller's promise.
    unsafe { with_text(None, text, intern) }
}

unsafe extern "C" fn create_domain<M: Message>(name: M) -> Handle {
    // SAFETY: the caller's promise.
    unsafe {
        with_text(None, name, |name| {
            (!name.is_empty()).then(|| intern(name))?
        })
    }
}
