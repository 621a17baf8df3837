//! The arguments of roctx's functions, with the names and spellings that AMD's SDK gives them.

use crate::Payload;
use rocscope_sdk_core::FormattedArgument;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ops::ControlFlow;

#[derive(Clone, Copy)]
enum Type {
    Text,
    Word,
    Int,
    WordPointer,
    AgentPointer,
    StreamPointer,
}

/// Each argument takes one word of the payload.
fn signature(function: &CStr) -> &'static [(&'static CStr, Type)] {
    match function.to_bytes() {
        b"roctxRangePop" => &[],
        b"roctxRangeStop" => &[(c"id", Type::Word)],
        b"roctxGetThreadId" => &[(c"tid", Type::WordPointer)],
        b"roctxProfilerPause" | b"roctxProfilerResume" => &[(c"tid", Type::Word)],
        b"roctxNameOsThread" => &[(c"name", Type::Text)],
        b"roctxNameHsaAgent" => &[(c"name", Type::Text), (c"agent", Type::AgentPointer)],
        b"roctxNameHipDevice" => &[(c"name", Type::Text), (c"device_id", Type::Int)],
        b"roctxNameHipStream" => &[(c"name", Type::Text), (c"stream", Type::StreamPointer)],
        _ => &[(c"message", Type::Text)],
    }
}

/// # Safety
/// `payload` belongs to a call of `function` that is under way.
pub unsafe fn walk(
    function: &CStr,
    payload: *const Payload,
    dereference: bool,
    visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
) {
    let first = payload
        .wrapping_byte_add(std::mem::offset_of!(Payload, args))
        .cast::<*const c_void>();
    for (index, &(name, kind)) in signature(function).iter().enumerate() {
        let address = first.wrapping_add(index);
        let (type_name, indirections) = match kind {
            Type::Text => (c"PKc", 1),
            Type::Word => (c"m", 0),
            Type::Int => (c"i", 0),
            Type::WordPointer => (c"Pm", 1),
            Type::AgentPointer => (c"PK11hsa_agent_s", 1),
            Type::StreamPointer => (c"PK12ihipStream_t", 1),
        };
        // SAFETY: the caller's promise; payloads start out zeroed, so the whole word is initialised.
        let (text, dereferenced) = unsafe { spell(kind, address, dereference) };
        let argument = FormattedArgument {
            address: address.cast(),
            name,
            type_name,
            text: &text,
            indirections,
            dereferences: dereferenced.into(),
        };
        if visit(argument).is_break() {
            return;
        }
    }
}

/// # Safety
/// `address` holds a whole word, which is a valid argument of this type.
unsafe fn spell(kind: Type, address: *const *const c_void, dereference: bool) -> (CString, bool) {
    // SAFETY: the caller's promise.
    let (text, dereferenced) = unsafe {
        let value = address.read();
        match kind {
            Type::Word => (value.addr().to_string(), false),
            Type::Int => (address.cast::<c_int>().read().to_string(), false),
            _ if value.is_null() => ("(null)".to_owned(), false),
            Type::Text => return (CStr::from_ptr(value.cast::<c_char>()).to_owned(), false),
            Type::WordPointer if dereference => (value.cast::<u64>().read().to_string(), true),
            Type::AgentPointer if dereference => {
                (format!("handle={}", value.cast::<u64>().read()), true)
            }
            _ => (format!("{value:p}"), false),
        }
    };
    (CString::new(text).unwrap_or_default(), dereferenced)
}
