//! Putting wrappers into the tables of each roctx library, once a tool wants their operations.

use crate::libraries::{self, MAX_LIBRARIES};
use rocscope_abi::bridge::HookOrder;
use rocscope_lean::hook::Hook;
use rocscope_sdk_core::{Audience, Domain, Operation};

/// One entry's hook in each library.
pub type Hooks = [Hook<*const ()>; MAX_LIBRARIES];

/// The wrappers of one table entry.
pub struct Wrappers {
    pub domain: Domain,
    pub operation: Operation,
    /// Core, control or name.
    pub table: usize,
    pub offset: usize,
    pub hooks: &'static Hooks,
    pub wrappers: [*const (); MAX_LIBRARIES],
}

/// Defines a module with the [`Wrappers`] for a table entry. Each library's wrapper runs the body, in which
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
            static HOOKS: $crate::hooks::Hooks = [const { rocscope_lean::hook::Hook::new() }; _];

            unsafe extern "C-unwind" fn wrapper<const LIBRARY: usize>($($argument: $type),*) -> $result {
                #[expect(clippy::indexing_slicing, reason = "checked when it is compiled")]
                let hook = &HOOKS[LIBRARY];
                // SAFETY: the wrapper runs, so its hook is installed, in an entry of this type.
                let entry = unsafe { std::mem::transmute::<*const (), Entry>(hook.next()) };
                run($($argument,)* entry, LIBRARY)
            }

            #[inline(always)]
            fn run($($argument: $type,)* entry: Entry, $library: usize) -> $result {
                // SAFETY: the program's own arguments go to the function that it called.
                let $next = move || unsafe { entry($($argument),*) };
                $body
            }

            pub const HOOK: $crate::hooks::Wrappers = $crate::hooks::Wrappers {
                domain: DOMAIN,
                operation: OPERATION,
                table: $table,
                offset: std::mem::offset_of!(rocscope_abi::roctx::$table_type, $entry),
                hooks: &HOOKS,
                wrappers: [wrapper::<0> as _, wrapper::<1> as _, wrapper::<2> as _, wrapper::<3> as _],
            };
        }
    };
}
pub(crate) use hook;

/// Wrappers stay, since a range that is open when its context stops must still end.
pub fn install_wanted<'a>(all: impl Iterator<Item = &'a Wrappers>) {
    for entry in all.filter(|entry| !Audience::of(entry.domain, entry.operation).is_empty()) {
        for ((library, hook), wrapper) in libraries::tables().zip(entry.hooks).zip(entry.wrappers) {
            let Some(table) = library
                .pointers
                .get(entry.table)
                .filter(|_| !hook.was_installed())
            else {
                continue;
            };
            // SAFETY: a table begins with its size, and lasts as long as the process.
            unsafe {
                if entry.offset + size_of::<usize>() <= table.0.cast::<usize>().read() {
                    hook.install(
                        table.0.byte_add(entry.offset).cast(),
                        HookOrder::SdkCalls,
                        wrapper,
                    );
                }
            }
        }
    }
}
