//! A call's arguments and result, copied as bytes. `rocscope` makes them into text.

#![expect(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::slice;

use rocscope_abi::functions::hip_work::RESULT_UNKNOWN;
use rocscope_abi::functions::{Function, FunctionList};
use rocscope_format::Call;
use rocscope_format::layout::BLOCK;

use crate::sys::c_text;

/// All strings of a call together, so that its record fits the smallest chunk.
const MAX_STRING_BYTES: usize = BLOCK / 2;

/// The start of a `rocprofiler_callback_tracing_*_api_data_t` whose union of arguments is an `A`.
#[repr(C)]
struct Payload<A> {
    size: u64,
    arguments: A,
    result: [u8; 8],
}

/// What is needed of a function on each call.
#[derive(Clone, Copy)]
pub struct Signature {
    function: &'static Function,
    argument_bytes: u16,
    result_bytes: u8,
    returns_hip_error: bool,
    has_strings: bool,
}

impl Signature {
    pub fn of(function: &'static Function) -> Self {
        Self {
            function,
            argument_bytes: function.offset(function.types.len()) as u16,
            // A function without a result gets a zero byte, to tell it from one that hasn't returned.
            result_bytes: function.result.size.clamp(1, 8) as u8,
            returns_hip_error: function.result.name == "hipError_t",
            has_strings: function.types.iter().any(|it| it.is_input_string()),
        }
    }

    pub fn of_all(list: &FunctionList) -> Vec<Self> {
        list.operations().iter().map(Self::of).collect()
    }
}

/// What a call was given, and what it has returned. The default is that neither is known.
#[derive(Clone, Copy, Default)]
pub struct Arguments<'a> {
    bytes: &'a [u8],
    result: &'a [u8],
    /// The function, if it takes strings.
    with_strings: Option<&'static Function>,
}

impl Arguments<'_> {
    /// # Safety
    /// `payload` is that of a callback for this function, whose union of arguments is an `A`, and the
    /// callback outlasts the result.
    #[inline(always)]
    pub unsafe fn new<A>(
        signature: &Signature,
        payload: *const c_void,
        has_returned: bool,
    ) -> Self {
        let len = usize::from(signature.argument_bytes).min(size_of::<A>());
        // SAFETY: the caller's promise. The SDK zeroes the union before it fills it.
        let (bytes, result) = unsafe {
            let payload = &*payload.cast::<Payload<A>>();
            (
                slice::from_raw_parts((&raw const payload.arguments).cast(), len),
                &payload.result,
            )
        };
        let is_unknown = || {
            let [a, b, c, d, ..] = *result;
            u32::from_ne_bytes([a, b, c, d]) == RESULT_UNKNOWN && signature.returns_hip_error
        };
        let known = if has_returned && !is_unknown() {
            signature.result_bytes.into()
        } else {
            0
        };
        Self {
            bytes,
            result: result.get(..known).unwrap_or(result),
            with_strings: signature.has_strings.then_some(signature.function),
        }
    }

    /// Its first bytes, the lowest first. Empty if it is not known.
    pub fn result(&self) -> &[u8] {
        self.result
    }

    #[inline(always)]
    pub fn word_at(&self, offset: usize) -> Option<u64> {
        Some(u64::from_ne_bytes(
            *self.bytes.get(offset..)?.first_chunk()?,
        ))
    }

    /// Shows `keep` the call with these.
    #[inline(always)]
    pub fn complete<T>(&self, call: Call, keep: impl FnOnce(&Call) -> T) -> T {
        let call = || Call {
            arguments: self.bytes,
            result: self.result,
            ..call
        };
        // With a copy of everything for the other branch, the usual one keeps it in registers.
        match self.with_strings {
            Some(function) => { *self }.add_strings(function, call(), keep),
            None => keep(&call()),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_strings<T>(
        &self,
        function: &'static Function,
        call: Call,
        keep: impl FnOnce(&Call) -> T,
    ) -> T {
        let (mut strings, mut used) = ([0; MAX_STRING_BYTES], 0);
        for argument in function
            .arguments()
            .filter(|it| it.c_type.is_input_string())
        {
            let address = self.word_at(argument.offset).unwrap_or(0);
            // SAFETY: the program passed NULL or a C string, and its call isn't over.
            let text = unsafe { c_text(address as *const c_char) };
            let Some([room @ .., _zero]) = strings.get_mut(used..) else {
                break;
            };
            used += room.len().min(text.len()) + 1;
            room.iter_mut()
                .zip(text)
                .for_each(|(place, &byte)| *place = byte);
        }
        keep(&Call {
            strings: strings.get(..used).unwrap_or_default(),
            ..call
        })
    }
}
