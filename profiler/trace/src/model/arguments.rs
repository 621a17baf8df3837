//! The recorded arguments and result of a call.

use rocscope_abi::functions::{Argument, Function, hip_compiler, hip_runtime, rocdecode};
use rocscope_abi::sdk::*;
use rocscope_abi_text::Printer;
use rocscope_format::Call;

use crate::support::text::lossy;

fn function(call: &Call) -> Option<&'static Function> {
    let table = match rocprofiler_buffer_tracing_kind_t::from_raw(call.kind)? {
        ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API => &hip_runtime::TABLE,
        ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API => &hip_compiler::TABLE,
        ROCPROFILER_BUFFER_TRACING_ROCDECODE_API => &rocdecode::TABLE,
        _ => return None,
    };
    table.operations().get(call.operation as usize)
}

/// Shows `visit` each argument that was recorded, with the text that the SDK would give it.
pub fn each_argument<E>(
    call: &Call,
    mut visit: impl FnMut(Argument, &str) -> Result<(), E>,
) -> Result<(), E> {
    let mut strings = call.strings.split(|&byte| byte == 0);
    let mut text = Vec::new();
    for argument in function(call).into_iter().flat_map(Function::arguments) {
        let end = argument.offset + usize::from(argument.c_type.size);
        let Some(bytes) = call.arguments.get(argument.offset..end) else {
            break;
        };
        let string = (argument.c_type.is_input_string()).then(|| strings.next());
        text.clear();
        match string.flatten() {
            Some(string) if bytes.iter().any(|&byte| byte != 0) => text.extend(string),
            _ => Printer(&mut text).copied_argument(argument.c_type, bytes),
        }
        visit(argument, &lossy(&text))?;
    }
    Ok(())
}

/// `None` if the call never returned, or the recording has no results.
pub fn result(call: &Call) -> Option<u64> {
    let bytes = call.result.iter().rev().map(|&byte| u64::from(byte));
    bytes.reduce(|number, byte| number << 8 | byte)
}
