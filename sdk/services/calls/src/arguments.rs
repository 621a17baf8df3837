//! Following the pointers among a call's arguments, to show them to a tool or to keep them.

use std::ffi::{CStr, c_char};
use std::ops::ControlFlow;

use rocscope_abi::functions::{Function, Target};
use rocscope_abi_text::Printer;
use rocscope_sdk_core::FormattedArgument;

use crate::{api, strings};

/// Points each string among the arguments to a lasting copy.
///
/// # Safety
/// `values` is the union with the arguments of a call of `target`, whose strings are null or valid.
#[inline(never)]
pub unsafe fn keep_strings<Arguments>(target: Target, values: &mut Arguments) {
    let values = std::ptr::from_mut(values).cast::<u8>();
    let arguments = api::function_of(target).into_iter().flat_map(|function| {
        let indexes = (0..)
            .zip(function.types)
            .filter(|(_, c_type)| c_type.is_string());
        indexes.map(|(index, _)| function.offset(index))
    });
    for offset in arguments {
        // SAFETY: the caller's promise.
        unsafe {
            let string = &mut *values.add(offset).cast::<*const c_char>();
            if !string.is_null() {
                *string = strings::lasting_copy(CStr::from_ptr(*string)).as_ptr();
            }
        }
    }
}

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
