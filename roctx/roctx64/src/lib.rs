//! `libroctx64`. It needs no other library of ours, and uses register where that is installed.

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

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use rocscope_abi::bridge::TracerCallback;
use rocscope_abi::register::{self, RegisterTables};
use rocscope_lean::library::{self, AtomicFn, Library};
use rocscope_lean::text::Path;
use rocscope_roctx_core::{Registration, STATE};

const MAJOR: u32 = 4;
const MINOR: u32 = 1;

rocscope_roctx_core::export_marks_and_ranges!(identity);

#[unsafe(no_mangle)]
extern "C" fn roctx_version_major() -> u32 {
    MAJOR
}

#[unsafe(no_mangle)]
extern "C" fn roctx_version_minor() -> u32 {
    MINOR
}

#[unsafe(no_mangle)]
extern "C" fn roctxRegisterTracerCallback(tracer: Option<TracerCallback>) {
    STATE.tracer.set(tracer);
}

fn identity() -> Registration {
    extern "C-unwind" fn import() -> u32 {
        10000 * MAJOR + 100 * MINOR
    }
    Registration {
        register: find_register(),
        import,
    }
}

fn find_register() -> Option<RegisterTables> {
    static REGISTER: AtomicFn<RegisterTables> = AtomicFn::none();
    static SEARCHED: AtomicBool = AtomicBool::new(false);
    let symbol = c"rocprofiler_register_library_api_table";
    let find = || {
        Library::defining(symbol).or_else(|| {
            if SEARCHED.load(Acquire) {
                None
            } else {
                open_register()
            }
        })
    };
    // SAFETY: register's ABI.
    let found = unsafe { REGISTER.get_or_find(symbol, find) };
    SEARCHED.store(true, Release);
    found
}

fn open_register() -> Option<Library> {
    let file = register::SONAME.to_bytes();
    let library = Library::open_allowing_forks(&library::beside_this(file), 0)
        .or_else(|| Library::open_allowing_forks(&Path::of(&[file]), 0));
    library::last_error();
    library
}

ctor::declarative::ctor! {
    /// Opening register on the first marker would take the loader's lock, and hang a constructor that
    /// waits for a thread which makes one. Here the lock is already held.
    #[ctor(unsafe)]
    fn open_register_early() {
        find_register();
    }
}
