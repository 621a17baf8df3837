//! Where runtimes and tools come in.

use crate::edge::*;
use crate::other_sdks;
use rocscope_abi::bridge::{
    self, ABANDON_TOOLS_NAME, AbandonTools, HSA_UNLOAD_NAME, REPLAY_NAME, SET_SINK_NAME, SetSink,
};
use rocscope_abi::register::{ROCP_REG_BAD_API_TABLE_LENGTH, RegisterTables};
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_sdk_core::{Data, runtime, tool};
use rocscope_sync::{env, warn};
use std::cell::Cell;
use std::ffi::CStr;

// A program that defines `rocprofiler_configure` exports it only if a library that it links refers to it.
std::arch::global_asm!(
    ".weak rocprofiler_configure",
    ".pushsection .data.rel.ro.rocscope_wants_tools, \"awR\"",
    ".balign 8",
    ".quad rocprofiler_configure",
    ".popsection",
);

thread_local! {
    /// Set inside the constructor, when the library that links us may be a tool that isn't ready.
    static STARTING: Cell<bool> = const { Cell::new(false) };
}

pub fn follow_runtimes() {
    static ABANDON: AbandonTools = rocscope_sdk_core::abandon_tools;
    static SET_SINK: SetSink = rocscope_sdk_core::sink::set;
    // SAFETY: each is a static of the type that goes with its name.
    unsafe {
        bridge::rocscope_bridge_publish(ABANDON_TOOLS_NAME.as_ptr(), (&raw const ABANDON).cast());
        bridge::rocscope_bridge_publish(SET_SINK_NAME.as_ptr(), (&raw const SET_SINK).cast());
    }

    STARTING.set(true);
    // SAFETY: the subscriber has the bridge's signature, and this library is never unloaded.
    if !unsafe { bridge::rocscope_bridge_subscribe(receive_tables) } {
        warn!(
            "the bridge has too many subscribers: runtimes built without register are not traced"
        );
    }
    STARTING.set(false);
    if env::flag(c"ROCPROFILER_LIBRARY_CTOR") == Some(true) {
        start_tools();
    }
}

fn start_tools() {
    tool::discover();
    if tool::initialization_status() != 0 {
        other_sdks::report_foreign_copy();
    }
}

/// # Safety
/// `name` is NULL or a C string. `tables` is NULL or holds `count` tables, which last for good.
unsafe extern "C-unwind" fn receive_tables(
    name: *const c_char,
    version: u64,
    instance: u64,
    tables: *mut *mut c_void,
    count: u64,
) -> c_int {
    locking(|| {
        // SAFETY: the caller's promise.
        let (name, tables) = unsafe {
            (
                CStr::from_ptr(required(name.as_ref())?),
                list(tables.cast::<Data>(), count as usize)?,
            )
        };
        if name == HSA_UNLOAD_NAME {
            runtime::hsa_unloading();
            return Ok(());
        }
        if !STARTING.get() {
            start_tools();
        }
        runtime::table_arrived(name, version, instance, tables)
    }) as c_int
}

/// Our register gives the bridge every table. AMD's keeps them unless it knows of a tool, and the only
/// way to tell it of a forced one is the environment.
fn wake_foreign_register() {
    static REGISTER: AtomicFn<RegisterTables> = AtomicFn::none();
    static REPLAY: AtomicFn<unsafe extern "C-unwind" fn() -> u32> = AtomicFn::none();
    let entry = c"rocprofiler_register_library_api_table";
    let library = || Library::defining(entry);
    let (mut table, mut id) = (std::ptr::null_mut(), Default::default());
    // SAFETY: register's ABI. `setenv` races with other threads' use of the environment, as AMD's does.
    unsafe {
        let answer = REGISTER
            .get_or_find(entry, library)
            .map(|register| register(REPLAY_NAME.as_ptr(), None, 0, &mut table, 0, &mut id));
        if answer == Some(ROCP_REG_BAD_API_TABLE_LENGTH as u32) {
            libc::setenv(
                c"ROCPROFILER_REGISTER_FORCE_LOAD".as_ptr(),
                c"1".as_ptr(),
                1,
            );
            REPLAY
                .get_or_find(
                    c"rocprofiler_register_invoke_nonpropagated_registrations",
                    library,
                )
                .map(|replay| replay());
        }
    }
}

exports! {
    fn rocprofiler_set_api_table(name: *const c_char, version: u64, instance: u64, tables: *mut *mut c_void, count: u64) -> c_int {
        // SAFETY: register passes what a runtime gave it.
        unsafe {
            let outcome = receive_tables(name, version, instance, tables, count);
            if outcome == 0 {
                // With AMD's register, this is how roctracer gets to see them.
                bridge::rocscope_bridge_offer(name, version, instance, tables, count);
            }
            outcome
        }
    }

    fn rocprofiler_force_configure(configure: rocprofiler_configure_func_t) -> Status {
        locking(|| {
            // SAFETY: the tool vouches for its function.
            tool::force_configure(unsafe { Foreign::new(configure, std::ptr::null_mut()) })?;
            other_sdks::report_foreign_copy();
            wake_foreign_register();
            Ok(())
        })
    }

    fn rocprofiler_load_attachment_tool(path: *const c_char) -> Status {
        // SAFETY: it is NULL or a C string.
        locking(|| tool::attachment::load(unsafe { CStr::from_ptr(required(path.as_ref())?) }))
    }

    fn rocprofiler_attach() -> Status {
        locking(tool::attachment::attach)
    }

    fn rocprofiler_detach() -> Status {
        locking(tool::attachment::detach)
    }

    fn rocprofiler_is_initialized(answer: Out<'_, c_int>) -> Status {
        status(|| give(answer, tool::initialization_status()))
    }

    fn rocprofiler_is_finalized(answer: Out<'_, c_int>) -> Status {
        status(|| give(answer, tool::finalization_status()))
    }

    fn rocprofiler_at_intercept_table_registration(callback: rocprofiler_intercept_library_cb_t, kinds: c_int, data: *mut c_void) -> Status {
        // SAFETY: the tool vouches for its function.
        locking(|| runtime::watch_tables(kinds, unsafe { Foreign::new(callback, data) }))
    }

    fn rocprofiler_iterate_runtime_registration_info(callback: rocprofiler_runtime_registration_info_cb_t, data: *mut c_void) -> Status {
        status(|| {
            let callback = required(callback)?;
            runtime::tables().any(|table| {
                let mut info = rocprofiler_runtime_registration_info_t {
                    size: size_of::<rocprofiler_runtime_registration_info_t>(),
                    common_name: table.name().as_ptr(),
                    lib_version: table.version as u32,
                    api_table_length: table.pointers.len() as u64,
                };
                // SAFETY: the tool vouches for its function.
                unsafe { callback(&raw mut info, data) != 0 }
            });
            Ok(())
        })
    }

    fn rocprofiler_get_version(major: Out<'_, u32>, minor: Out<'_, u32>, patch: Out<'_, u32>) -> Status {
        offer(major, tool::VERSION.major);
        offer(minor, tool::VERSION.minor);
        offer(patch, tool::VERSION.patch);
        ROCPROFILER_STATUS_SUCCESS
    }

    fn rocprofiler_get_version_triplet(version: Out<'_, rocprofiler_version_triplet_t>) -> Status {
        status(|| give(version, tool::VERSION))
    }

    fn rocprofiler_get_timestamp(time: Out<'_, u64>) -> Status {
        status_of(give(time, rocscope_sdk_core::now()))
    }

    fn rocprofiler_get_thread_id(id: Out<'_, u64>) -> Status {
        status_of(give(id, rocscope_sdk_core::thread_id()))
    }
}
