//! Decides whether there is a tool, and finds the SDK for it.

use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32};
use std::process;

use rocscope_abi::register::*;
use rocscope_lean::library::{self, AtomicFn, Library};
use rocscope_lean::objects;
use rocscope_lean::text::{self, Path, Text};

use crate::{missed_fork, settings};

const ENTRY: &CStr = c"rocprofiler_set_api_table";

static SDK: AtomicFn<ReceiveTables> = AtomicFn::none();

/// The process that is loading the SDK and starting its tools, or 0 before that and `STARTED` after.
static STARTING_IN: AtomicU32 = AtomicU32::new(0);
const STARTED: u32 = u32::MAX;

fn begin_start() {
    let _ = STARTING_IN.compare_exchange(0, process::id(), SeqCst, SeqCst);
}

/// Runs a call to the SDK, the first of which starts the tools.
pub fn call<T>(work: impl FnOnce() -> T) -> T {
    begin_start();
    let result = work();
    missed_fork::tools_started();
    STARTING_IN.store(STARTED, SeqCst);
    result
}

/// Whether this process was forked during that start, which may have left the SDK or the loader locked.
pub fn start_was_cut_short() -> bool {
    static WARNED: AtomicBool = AtomicBool::new(false);
    let cut_short = ![0, STARTED, process::id()].contains(&STARTING_IN.load(SeqCst));
    if cut_short && !WARNED.swap(true, Relaxed) {
        settings::warn(&[
            b"this process was forked while its tools were starting, and is not traced",
        ]);
    }
    cut_short
}

/// The SDK, if a tool needs it or it has been used before.
pub fn for_tools() -> Result<ReceiveTables, rocprofiler_register_error_code_t> {
    let wanted = SDK.get().is_some()
        || settings::ask_for_sdk()
        || objects::any(|object| object.defines(b"rocprofiler_configure"));
    if !wanted {
        return Err(ROCP_REG_NO_TOOLS);
    }
    // SAFETY: the SDK's ABI.
    already_loaded()
        .or_else(|| unsafe { SDK.get_or_find(ENTRY, load) })
        .ok_or(ROCP_REG_ROCPROFILER_ERROR)
}

/// An SDK that is in the process, wherever it came from. Later registrations go to it too.
pub fn already_loaded() -> Option<ReceiveTables> {
    // SAFETY: the SDK's ABI.
    unsafe { SDK.get_or_find(ENTRY, || Library::defining(ENTRY)) }
}

fn load() -> Option<Library> {
    begin_start();
    let mut first_error = None;
    let mut open = |path: Path| {
        // Global, because tools may leave the SDK's symbols for the loader to find.
        let library = Library::open_allowing_forks(&path, libc::RTLD_GLOBAL)
            .filter(|library| library.address(ENTRY).is_some());
        match library {
            Some(_) => settings::inform(&[b"loaded ", path.bytes()]),
            None => _ = first_error.get_or_insert(library::last_error()),
        }
        library
    };
    let chosen = settings::sdk_library();
    let files: &[&[u8]] = match chosen {
        Some(path) => &[text::split_path(path).1],
        None => &[b"librocprofiler-sdk.so.1", b"librocprofiler-sdk.so"],
    };
    let library = chosen
        .and_then(|path| open(Path::of(&[path])))
        .or_else(|| {
            files
                .iter()
                .find_map(|file| open(library::beside_this(file)))
        })
        .or_else(|| files.iter().find_map(|file| open(Path::of(&[file]))));

    if library.is_none() {
        STARTING_IN.store(0, SeqCst);
    }
    static WARNED: AtomicBool = AtomicBool::new(false);
    if library.is_none() && !WARNED.swap(true, Relaxed) {
        let reason = first_error.as_ref().map(Text::bytes).unwrap_or_default();
        settings::warn(&[
            b"no tool will run, because the SDK could not be loaded: ",
            reason,
        ]);
    }
    library
}
