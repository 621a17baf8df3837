//! A call's arguments and result, copied as bytes. `rocscope` makes them into text.

use std::ffi::c_char;
use std::slice;

use rocscope_abi::functions::{Function, FunctionList};
use rocscope_format::Call;
use rocscope_format::layout::BLOCK;

/// All strings of a call together, so that its record fits the smallest chunk.
const MAX_STRING_BYTES: usize = BLOCK / 2;

/// The start of a `rocprofiler_callback_tracing_*_api_data_t` whose union of arguments is an `A`.
#[repr(C)]
pub struct Payload<A> {
    size: u64,
    pub arguments: A,
    result: [u8; 8],
}

/// What is needed of a function on each call.
#[derive(Clone, Copy)]
pub struct Layout {
    function: &'static Function,
    argument_bytes: usize,
    result_bytes: usize,
    has_strings: bool,
}

impl Layout {
    pub fn of_all(table: &FunctionList) -> Vec<Self> {
        table.operations().iter().map(Self::of).collect()
    }

    pub fn of(function: &'static Function) -> Self {
        Self {
            function,
            argument_bytes: function.offset(function.types.len()),
            // A function without a result gets a zero byte, to tell it from one that hasn't returned.
            result_bytes: usize::from(function.result.size).clamp(1, 8),
            has_strings: function.types.iter().any(|it| it.is_input_string()),
        }
    }

    /// Shows `keep` the call with its arguments, and with its result if it `has_returned`.
    #[inline(always)]
    pub fn complete<A, T>(
        &self,
        call: Call,
        payload: &Payload<A>,
        has_returned: bool,
        keep: impl FnOnce(&Call) -> T,
    ) -> T {
        let (start, len) = (&raw const payload.arguments, self.argument_bytes);
        // SAFETY: the SDK zeroes the union before it fills it.
        let arguments = unsafe { slice::from_raw_parts(start.cast(), len.min(size_of::<A>())) };
        let call = Call {
            arguments,
            result: &payload.result[..if has_returned { self.result_bytes } else { 0 }],
            ..call
        };
        if self.has_strings {
            self.with_strings(call, keep)
        } else {
            keep(&call)
        }
    }

    #[cold]
    #[inline(never)]
    fn with_strings<T>(&self, call: Call, keep: impl FnOnce(&Call) -> T) -> T {
        let (mut strings, mut used) = ([0; MAX_STRING_BYTES], 0);
        let arguments = self.function.arguments();
        for argument in arguments.filter(|argument| argument.c_type.is_input_string()) {
            let address = call
                .arguments
                .get(argument.offset..)
                .and_then(<[u8]>::first_chunk);
            let address = address.map_or(0, |bytes| usize::from_ne_bytes(*bytes));
            // SAFETY: the program passed NULL or a C string, and its call isn't over.
            let text = unsafe { crate::c_text(address as *const c_char) };
            let Some(room) = MAX_STRING_BYTES.checked_sub(used + 1) else {
                break;
            };
            let text = &text[..text.len().min(room)];
            strings[used..][..text.len()].copy_from_slice(text);
            used += text.len() + 1;
        }
        keep(&Call {
            strings: &strings[..used],
            ..call
        })
    }
}
