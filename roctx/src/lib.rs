//! The marker implementation shared by both roctx libraries.
//!
//! Each export calls through a table, whose entries start out as the functions in `untraced`. The first
//! call offers the tables to register, and from then on tools may swap the entries at any time.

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

mod state;
mod tables;
pub mod untraced;

pub use state::STATE;
pub use tables::{CONTROL, CORE, NAME, REGISTERED, Registration, entry, register_tables};

/// Exports each function as a call through its table entry. `$identity` is a `fn() -> Identity`.
/// `= function` names the entry's first value, which is then reached without an indirect jump.
#[macro_export]
macro_rules! export_markers {
    ($identity:path; $($table:ident.$entry:ident => fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $(= $usual:path)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($argument: $type),*) $(-> $result)? {
            #[inline(always)]
            unsafe fn call($($argument: $type),*) $(-> $result)? {
                // SAFETY: the entry has the export's own signature and contract.
                unsafe {
                    let entry = $crate::entry(&raw mut (*$crate::$table.get()).$entry);
                    let call = |function: unsafe extern "C-unwind" fn($($type),*) -> _| function($($argument),*);
                    $(if entry.map_or(0, |function| function as usize) == $usual as *const () as usize {
                        return call($usual);
                    })?
                    entry.map(call).unwrap_or_default()
                }
            }
            // Apart, so that the usual path saves no registers.
            #[cold]
            #[inline(never)]
            unsafe extern "C-unwind" fn first_call($($argument: $type),*) $(-> $result)? {
                $crate::register_tables($identity);
                // SAFETY: the program's arguments, passed on.
                unsafe { call($($argument),*) }
            }
            // SAFETY: the program's arguments, passed on.
            unsafe {
                if $crate::REGISTERED.load(core::sync::atomic::Ordering::Acquire) {
                    call($($argument),*)
                } else {
                    first_call($($argument),*)
                }
            }
        }
    )*};
}

/// Exports the marks and ranges, which both libraries have.
#[macro_export]
macro_rules! export_marks_and_ranges {
    ($identity:path) => {
        $crate::export_markers! {
            $identity;
            CORE.roctxMarkA_fn => fn roctxMarkA(message: *const core::ffi::c_char) = $crate::untraced::mark;
            CORE.roctxRangePushA_fn => fn roctxRangePushA(message: *const core::ffi::c_char) -> core::ffi::c_int = $crate::untraced::push;
            CORE.roctxRangePop_fn => fn roctxRangePop() -> core::ffi::c_int = $crate::untraced::pop;
            CORE.roctxRangeStartA_fn => fn roctxRangeStartA(message: *const core::ffi::c_char) -> u64;
            CORE.roctxRangeStop_fn => fn roctxRangeStop(id: u64);
        }
    };
}
