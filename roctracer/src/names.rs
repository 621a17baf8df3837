//! The names of operations, and their numbers.

use std::ffi::{CStr, c_char};

use rocscope_abi::functions::{Function, hip_compiler, hip_runtime};
use rocscope_abi::roctracer::*;
use rocscope_lean::library::{self, Library};

use crate::domain::{ActivityDomain, MAX_OPERATIONS, Selection};
use crate::error::{self, Result};
use crate::hsa;

const UNKNOWN: &CStr = c"unknown";

type Namer = library::AtomicFn<unsafe extern "C-unwind" fn(u32) -> *const c_char>;

/// One operation of a domain, if it exists.
pub fn select(domain: u32, operation: u32) -> Result<Selection> {
    let domain = ActivityDomain::from_id(domain)?;
    check(domain, operation)?;
    Ok(Selection {
        domain,
        operations: operation..operation + 1,
    })
}

fn check(domain: ActivityDomain, operation: u32) -> Result {
    let exists = domain.operations().contains(&operation)
        && (domain != ActivityDomain::HipApi
            || operation <= HIP_API_ID_LAST
            || hip_function(operation).is_some());
    exists.then_some(()).ok_or_else(|| {
        error::invalid(format_args!(
            "domain {} has no operation {operation}",
            domain as u32
        ))
    })
}

pub fn of(domain: ActivityDomain, operation: u32, kind: u32) -> Result<&'static CStr> {
    static COMMAND_NAME: Namer = Namer::none();
    let among = |names: &[&'static CStr]| {
        check(domain, operation)?;
        Ok(*names.get(operation as usize).unwrap_or(&UNKNOWN))
    };
    match domain {
        ActivityDomain::HsaApi => {
            Ok(with_id(hsa::functions(), operation).map_or(UNKNOWN, Function::name))
        }
        ActivityDomain::HipApi => Ok(hip_function(operation).unwrap_or(UNKNOWN)),
        ActivityDomain::HipOps => ask_hip(&COMMAND_NAME, c"hipGetCmdName", kind).ok_or_else(|| {
            error::fail(
                ROCTRACER_STATUS_ERROR,
                format_args!("HIP names its commands, and is not loaded"),
            )
        }),
        ActivityDomain::HsaOps => among(&[c"DISPATCH", c"COPY", c"BARRIER", c"PCSAMPLE"]),
        ActivityDomain::HsaEvt => among(&[
            c"ALLOCATE",
            c"DEVICE",
            c"MEMCOPY",
            c"SUBMIT",
            c"KSYMBOL",
            c"CODEOBJ",
        ]),
        ActivityDomain::ExtApi => Ok(c"EXT_API"),
        ActivityDomain::Roctx => Err(unnamed(domain)),
    }
}

pub fn operation(domain: ActivityDomain, name: &CStr) -> Result<u32> {
    let operation = match domain {
        ActivityDomain::HsaApi => hsa::functions()
            .find(|function| function.name() == name)
            .and_then(id),
        ActivityDomain::HipApi => {
            // Our own id first: an SDK tool may see each question to HIP.
            let likely = hip_functions()
                .find(|function| hip_name(function) == name)
                .and_then(id);
            likely
                .into_iter()
                .chain(1..MAX_OPERATIONS)
                .find(|&id| hip_function(id) == Some(name))
        }
        _ => return Err(unnamed(domain)),
    };
    operation.ok_or_else(|| {
        error::invalid(format_args!(
            "domain {} has no operation {name:?}",
            domain as u32
        ))
    })
}

/// HIP's releases number some functions differently, so the loaded one has the last word.
fn hip_function(operation: u32) -> Option<&'static CStr> {
    static API_NAME: Namer = Namer::none();
    ask_hip(&API_NAME, c"hipApiName", operation)
        .or_else(|| with_id(hip_functions(), operation).map(hip_name))
        .filter(|&name| name != UNKNOWN)
}

fn ask_hip(namer: &Namer, symbol: &CStr, number: u32) -> Option<&'static CStr> {
    // SAFETY: both of HIP's functions take any number, and give a static string.
    unsafe {
        let name = namer.get_or_find(symbol, || Library::defining(symbol))?(number);
        (!name.is_null()).then(|| CStr::from_ptr(name))
    }
}

fn hip_functions() -> impl Iterator<Item = &'static Function> {
    hip_runtime::TABLE
        .functions
        .iter()
        .chain(hip_compiler::TABLE.functions)
}

fn hip_name(function: &Function) -> &'static CStr {
    match function.name() {
        name if name == c"hipChooseDevice" => c"hipChooseDeviceR0600",
        name => name,
    }
}

fn id(function: &Function) -> Option<u32> {
    function.tracer.map(u32::from)
}

fn with_id(
    mut functions: impl Iterator<Item = &'static Function>,
    operation: u32,
) -> Option<&'static Function> {
    functions.find(|function| id(function) == Some(operation))
}

fn unnamed(domain: ActivityDomain) -> roctracer_status_t {
    error::fail(
        ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID,
        format_args!("invalid domain ID {} for this look-up", domain as u32),
    )
}
