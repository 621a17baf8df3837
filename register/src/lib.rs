//! `librocprofiler-register`: keeps each runtime's tables, and hands them to the SDK if there is a tool.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod attachment;
mod libraries;
mod missed_fork;
mod registry;
mod sdk;
mod settings;

use core::ffi::{CStr, c_char, c_void};

use rocscope_abi::bridge::REPLAY_NAME;
use rocscope_abi::register::*;
use rocscope_lean::library::{self, Library};
use rocscope_lean::{exports_deferring_to_leader, text};

use crate::registry::{Replay, Request};

/// AMD's words, which programs print and tests compare.
const ERROR_STRINGS: [&CStr; ROCP_REG_ERROR_CODE_END as usize] = [
    c"Success",
    c"rocprofiler-register found no tools",
    c"rocprofiler-register deadlocked",
    c"Library passed an invalid number of API tables",
    c"Library's API is not supported",
    c"Invalid API address (secure mode enabled)",
    c"Unspecified rocprofiler-register error",
    c"Too many instances of the same library API were registered",
    c"rocprofiler-register API function was provided an invalid argument",
    c"rocprofiler-register attach was invoked, but the attachment library was never loaded.",
];

fn error_string(code: u32) -> &'static CStr {
    ERROR_STRINGS
        .get(code as usize)
        .unwrap_or(&c"rocprofiler_register_unknown_error")
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_register_error_string(code: u32) -> *const c_char {
    error_string(code).as_ptr()
}

fn leader() -> Option<Library> {
    library::earlier_copy(b"librocprofiler-register")
}

exports_deferring_to_leader! {
    fn rocprofiler_register_library_api_table(
        name: *const c_char,
        import: rocprofiler_register_import_func_t,
        version: u32,
        tables: *mut *mut c_void,
        count: u64,
        id: *mut rocprofiler_register_library_indentifier_t,
    ) -> u32 {
        // SAFETY: each pointer is null or what the header asks for.
        let (name, id) = unsafe { (text::from_c(name), id.as_mut()) };
        let code = match (name, id) {
            (Some(name), _) if count == 0 && name == REPLAY_NAME.to_bytes() => registry::replay_to_bridge(),
            _ if count == 0 => ROCP_REG_BAD_API_TABLE_LENGTH,
            (Some(name), Some(id)) if !tables.is_null() => {
                let request = Request { name, import, version, tables, count };
                // SAFETY: the runtime gives `count` tables that it keeps for good.
                let code = unsafe { registry::register(&request, id) };
                let (version, outcome) = (text::decimal(version.into()), error_string(code as u32));
                settings::inform(&[name, b" ", version.bytes(), b" registers: ", outcome.to_bytes()]);
                code
            }
            _ => ROCP_REG_INVALID_ARGUMENT,
        };
        code as u32
    }

    fn rocprofiler_register_iterate_registration_info(
        callback: rocprofiler_register_registration_info_cb_t,
        data: *mut c_void,
    ) -> u32 {
        let Some(callback) = callback else {
            return ROCP_REG_INVALID_ARGUMENT as u32;
        };
        for offer in registry::offers() {
            let mut info = rocprofiler_register_registration_info_t {
                size: size_of::<rocprofiler_register_registration_info_t>(),
                common_name: offer.name,
                lib_version: offer.version as u32,
                api_table_length: offer.count,
            };
            // SAFETY: the caller's own function and data.
            if unsafe { callback(&mut info, data) } != 0 {
                break;
            }
        }
        ROCP_REG_SUCCESS as u32
    }

    fn rocprofiler_register_invoke_nonpropagated_registrations() -> u32 {
        registry::replay_to_sdk(Replay::Undelivered) as u32
    }

    fn rocprofiler_register_invoke_all_registrations() -> u32 {
        registry::replay_to_sdk(Replay::All) as u32
    }

    fn rocprofiler_register_attach(environment: *const c_char, tool: *const c_char) -> u32 {
        // SAFETY: each pointer is null or what the ABI asks for.
        unsafe { attachment::attach(environment, tool) }.err().unwrap_or(ROCP_REG_SUCCESS) as u32
    }

    fn rocprofiler_register_detach() -> u32 {
        attachment::detach().err().unwrap_or(ROCP_REG_SUCCESS) as u32
    }
}
