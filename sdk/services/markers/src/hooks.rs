//! Putting wrappers into the tables of each roctx library, once a tool wants their operations.

use crate::{calls, ranges, tracers};
use rocscope_abi::bridge::{Layer, rocscope_bridge_wrap};
use rocscope_sdk_core::{Audience, Domain, Operation, RegisteredTable};
use rocscope_sync::{Registry, warn_once};
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Acquire};

/// There are two roctx libraries, and a process may have AMD's copies beside ours. Each has its own
/// depths and range ids, so each needs wrappers of its own.
pub const MAX_LIBRARIES: usize = 4;

static LIBRARIES: Registry<&'static RegisteredTable, MAX_LIBRARIES> = Registry::new();

/// What one wrapper calls, for each library.
pub struct Next([AtomicPtr<c_void>; MAX_LIBRARIES]);

impl Next {
    pub const fn new() -> Self {
        Self([const { AtomicPtr::new(std::ptr::null_mut()) }; MAX_LIBRARIES])
    }

    /// # Safety
    /// `F` is the type of the table entry, and the library's wrapper has been installed.
    #[inline(always)]
    pub unsafe fn get<F, const LIBRARY: usize>(&self) -> F {
        #[expect(clippy::indexing_slicing, reason = "checked when it is compiled")]
        let address = self.0[LIBRARY].load(Acquire);
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&address) }
    }
}

/// The wrappers of one table entry.
pub struct Hook {
    pub domain: Domain,
    pub operation: Operation,
    /// Core, control or name.
    pub table: usize,
    pub offset: usize,
    pub next: &'static Next,
    pub wrappers: [*const (); MAX_LIBRARIES],
}

/// Defines a module with a [`Hook`] for a table entry. Each library's wrapper runs the body, in which
/// `$next` is the function beneath it and `$library` its number.
macro_rules! hook {
    (
        mod $module:ident: $table:literal $table_type:ident.$entry:ident, $domain:ident, $operation:expr;
        fn($($argument:ident: $type:ty),*) -> $result:ty, |$next:ident, $library:ident| $body:expr
    ) => {
        pub mod $module {
            use super::*;

            type Entry = unsafe extern "C-unwind" fn($($type),*) -> $result;
            const DOMAIN: Domain = Domain::$domain;
            const OPERATION: Operation = $operation as Operation;
            static NEXT: $crate::hooks::Next = $crate::hooks::Next::new();

            unsafe extern "C-unwind" fn wrapper<const LIBRARY: usize>($($argument: $type),*) -> $result {
                // SAFETY: the bridge sets `NEXT` before it installs the wrapper.
                let entry = unsafe { NEXT.get::<Entry, LIBRARY>() };
                run($($argument,)* entry, LIBRARY)
            }

            #[inline(always)]
            fn run($($argument: $type,)* entry: Entry, $library: usize) -> $result {
                // SAFETY: the program's own arguments go to the function that it called.
                let $next = move || unsafe { entry($($argument),*) };
                $body
            }

            pub const HOOK: $crate::hooks::Hook = $crate::hooks::Hook {
                domain: DOMAIN,
                operation: OPERATION,
                table: $table,
                offset: std::mem::offset_of!(rocscope_abi::roctx::$table_type, $entry),
                next: &NEXT,
                wrappers: [wrapper::<0> as _, wrapper::<1> as _, wrapper::<2> as _, wrapper::<3> as _],
            };
        }
    };
}
pub(crate) use hook;

pub fn add_library(table: &'static RegisteredTable) {
    let core = table.pointers.first().copied();
    let core_with_tracer = core.filter(|&core| tracers::has_tracer(core));
    let add = |library| {
        core_with_tracer.inspect(|&core| tracers::follow(library, core));
        table
    };
    if LIBRARIES.add(add).is_none() {
        warn_once!(
            "there are more than {MAX_LIBRARIES} roctx libraries: the later ones are not traced"
        );
    }
}

/// Wrappers stay, since a range that is open when its context stops must still end.
pub fn install_wanted() {
    // Ranges come last, and so enclose the calls that begin and end them.
    let hooks = calls::HOOKS.iter().chain(ranges::HOOKS);
    for hook in hooks.filter(|hook| !Audience::of(hook.domain, hook.operation).is_empty()) {
        for ((library, next), wrapper) in LIBRARIES.iter().zip(&hook.next.0).zip(hook.wrappers) {
            let Some(table) = library
                .pointers
                .get(hook.table)
                .filter(|_| next.load(Acquire).is_null())
            else {
                continue;
            };
            // SAFETY: a table begins with its size, and lasts as long as the process.
            unsafe {
                if hook.offset + size_of::<usize>() <= table.0.cast::<usize>().read() {
                    rocscope_bridge_wrap(
                        table.0.byte_add(hook.offset).cast(),
                        wrapper.cast_mut().cast(),
                        next,
                        Layer::SdkCalls,
                    );
                }
            }
        }
    }
}
