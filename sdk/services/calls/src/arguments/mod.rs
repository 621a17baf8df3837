//! Showing a call's arguments to a tool one by one.

mod strings;

use std::ffi::CStr;
use std::ops::ControlFlow;

use rocscope_abi::functions::Function;
use rocscope_abi_text::Printer;
use rocscope_sdk_core::FormattedArgument;

pub use strings::keep_strings;

/// # Safety
/// `values` is `function`'s member of its union, and its pointers can be followed
/// `max_dereferences` deep.
pub unsafe fn walk(
    function: &Function,
    values: *const u8,
    max_dereferences: i32,
    visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
) {
    let mut text = Vec::with_capacity(64);
    let _ = function.arguments().try_for_each(|argument| {
        text.clear();
        let address = values.wrapping_add(argument.offset);
        // SAFETY: the caller's promise.
        let dereferences =
            unsafe { Printer(&mut text).argument(argument.c_type, address, max_dereferences) };
        text.push(0);
        visit(FormattedArgument {
            address: address.cast(),
            name: argument.name,
            type_name: argument.c_type.mangled(),
            text: CStr::from_bytes_until_nul(&text).unwrap_or_default(),
            indirections: argument.c_type.indirection(),
            dereferences,
        })
    });
}
