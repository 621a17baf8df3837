//! The recorded arguments and result of a call.

use std::ffi::CStr;
use std::io;

use rocscope_abi::functions::{Function, hip_compiler, hip_runtime, rccl, rocdecode};
use rocscope_abi::sdk::*;
use rocscope_abi_text::Printer;
use rocscope_format::Call;

use crate::{Argument, Arguments, text};

fn function(call: &Call) -> Option<&'static Function> {
    let table = match rocprofiler_buffer_tracing_kind_t::from_raw(call.kind) {
        Some(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API) => &hip_runtime::TABLE,
        Some(ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API) => &hip_compiler::TABLE,
        Some(ROCPROFILER_BUFFER_TRACING_ROCDECODE_API) => &rocdecode::TABLE,
        Some(ROCPROFILER_BUFFER_TRACING_RCCL_API) => &rccl::TABLE,
        _ => return None,
    };
    table.operations().get(call.operation as usize)
}

/// Each argument has the text that the SDK would give it.
impl Arguments for Call<'_> {
    fn each(&self, visit: &mut dyn FnMut(Argument) -> io::Result<()>) -> io::Result<()> {
        let mut strings = self.strings.split(|&byte| byte == 0);
        let mut value = Vec::new();
        for argument in function(self).into_iter().flat_map(Function::arguments) {
            let end = argument.offset + usize::from(argument.c_type.size);
            let Some(bytes) = self.arguments.get(argument.offset..end) else {
                break;
            };
            let string = (argument.c_type.is_input_string()).then(|| strings.next());
            value.clear();
            match string.flatten() {
                Some(string) if bytes.iter().any(|&byte| byte != 0) => value.extend(string),
                _ => Printer(&mut value).copied_argument(argument.c_type, bytes),
            }
            visit(Argument {
                name: &argument.name.to_string_lossy(),
                type_name: argument.c_type,
                mangled_type: argument.c_type.mangled().to_str().ok(),
                value: &text(&value),
            })?;
        }
        Ok(())
    }
}

/// `None` if the call never returned, or its result is not known.
#[inline]
pub fn result(call: &Call) -> Option<u64> {
    little_endian(call.result)
}

/// What the arguments of an RCCL call say.
pub struct Collective {
    pub uses_stream: bool,
    pub communicator: Option<u64>,
    pub bytes: Option<u64>,
}

impl Collective {
    pub fn of(call: &Call) -> Self {
        /// By `ncclDataType_t`.
        const ELEMENT_SIZES: [u64; 12] = [1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1];
        let value = |names: &[&CStr]| {
            let argument = names
                .iter()
                .find_map(|name| function(call)?.argument(name))?;
            // `ncclCommCount` has a `count` to fill, and `ncclCommInitRankConfig` a `comm`.
            if argument.c_type.name.is_empty() {
                return None;
            }
            let bytes = call.arguments.get(argument.offset..)?;
            little_endian(bytes.get(..argument.c_type.size.into())?)
        };
        let bytes = || {
            let size = ELEMENT_SIZES.get(value(&[c"datatype", c"dataType"])? as usize)?;
            value(&[c"count", c"sendcount", c"recvcount"])?.checked_mul(*size)
        };
        Self {
            uses_stream: value(&[c"stream"]).is_some(),
            communicator: value(&[c"comm"]),
            bytes: bytes(),
        }
    }
}

fn little_endian(bytes: &[u8]) -> Option<u64> {
    let bytes = bytes.iter().rev().map(|&byte| u64::from(byte));
    bytes.reduce(|number, byte| number << 8 | byte)
}
