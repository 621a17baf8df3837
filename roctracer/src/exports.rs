//! The C interface. `roctracer/roctracer.h` describes each function.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use rocscope_abi::bridge::{rocscope_bridge_hsa_loaded, rocscope_bridge_hsa_unloading};
use rocscope_abi::roctracer::*;
use rocscope_lean::exports_deferring_to_leader;
use rocscope_lean::library::{self, Library};
use rocscope_sync::{PerThread, clock, contain, fork};

use crate::domain::{ActivityDomain, Selection};
use crate::error::{self, Result, required};
use crate::thread::Thread;
use crate::{control, lifetime, names, pool};

type Callback = activity_rtapi_callback_t;
type Handle = *mut c_void;

const DEFAULT_POOL: Handle = ptr::null_mut();

fn leader() -> Option<Library> {
    library::earlier_copy(b"libroctracer64")
}

/// Runs an export's work. A panic of ours becomes `ERROR`.
fn status(work: impl FnOnce() -> Result) -> c_int {
    let result = match fork::locks_lost() {
        false => contain(work).unwrap_or_else(|| {
            Err(error::fail(
                ROCTRACER_STATUS_ERROR,
                format_args!("internal error"),
            ))
        }),
        true => Err(error::fail(
            ROCTRACER_STATUS_ERROR,
            format_args!("this process was forked from inside roctracer"),
        )),
    };
    status_of(result)
}

/// For an export that tools call on their hot paths, and that has nothing in it to panic.
fn status_of(result: Result) -> c_int {
    result.err().unwrap_or(ROCTRACER_STATUS_SUCCESS) as c_int
}

fn open_pool(properties: Option<&roctracer_properties_t>, place: Option<&mut Handle>) -> c_int {
    status(|| {
        pool::open(required(properties, "properties")?, place).map(|()| lifetime::pool_opened())
    })
}

// References stand for pointers that may be NULL, and that otherwise are as the header asks.
exports_deferring_to_leader! {
    fn roctracer_error_string() -> *const c_char {
        error::last_message()
    }

    fn roctracer_op_string(domain: u32, operation: u32, kind: u32) -> *const c_char {
        let name = ActivityDomain::from_id(domain).and_then(|domain| names::of(domain, operation, kind));
        name.map_or(ptr::null(), CStr::as_ptr)
    }

    fn roctracer_op_code(domain: u32, name: *const c_char, operation: Option<&mut u32>, kind: Option<&mut u32>) -> c_int {
        // SAFETY: a name is a C string.
        let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
        status(|| {
            let (domain, operation) = (ActivityDomain::from_id(domain)?, required(operation, "place for the operation")?);
            // Tools use the result without checking the status.
            *operation = if domain == ActivityDomain::HsaApi { HSA_API_ID_NUMBER } else { 0 };
            *operation = names::operation(domain, required(name, "name")?)?;
            kind.into_iter().for_each(|kind| *kind = 0);
            Ok(())
        })
    }

    fn roctracer_set_properties(domain: u32, properties: *const roctracer_ext_properties_t) -> c_int {
        status(|| match ActivityDomain::from_id(domain)? {
            // SAFETY: this domain's properties have this type.
            ActivityDomain::ExtApi => required(unsafe { properties.as_ref() }, "properties").map(control::set_notices),
            ActivityDomain::Roctx => Err(error::fail(ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID, format_args!("domain {domain} has no properties"))),
            _ => Ok(()),
        })
    }

    fn roctracer_get_timestamp(time: Option<&mut u64>) -> c_int {
        let now = Thread::current().map_or_else(clock::boottime_ns, |thread| thread.clock.now());
        status_of(required(time, "place for the time").map(|time| *time = now))
    }

    fn roctracer_start() {
        contain(|| control::set_stopped(false));
    }

    fn roctracer_stop() {
        contain(|| control::set_stopped(true));
    }

    fn roctracer_enable_op_callback(domain: u32, operation: u32, callback: Callback, argument: *mut c_void) -> c_int {
        status(|| control::enable_callback(names::select(domain, operation)?, callback, argument))
    }

    fn roctracer_enable_domain_callback(domain: u32, callback: Callback, argument: *mut c_void) -> c_int {
        status(|| control::enable_callback(Selection::whole(domain)?, callback, argument))
    }

    fn roctracer_enable_callback(callback: Callback, argument: *mut c_void) -> c_int {
        status(|| control::in_every_domain(|all| control::enable_callback(all, callback, argument)))
    }

    fn roctracer_disable_op_callback(domain: u32, operation: u32) -> c_int {
        status(|| control::disable_callback(names::select(domain, operation)?))
    }

    fn roctracer_disable_domain_callback(domain: u32) -> c_int {
        status(|| control::disable_callback(Selection::whole(domain)?))
    }

    fn roctracer_disable_callback() -> c_int {
        status(|| control::in_every_domain(control::disable_callback))
    }

    fn roctracer_enable_op_activity_expl(domain: u32, operation: u32, pool: Handle) -> c_int {
        status(|| control::enable_activity(names::select(domain, operation)?, pool))
    }

    fn roctracer_enable_op_activity(domain: u32, operation: u32) -> c_int {
        status(|| control::enable_activity(names::select(domain, operation)?, DEFAULT_POOL))
    }

    fn roctracer_enable_domain_activity_expl(domain: u32, pool: Handle) -> c_int {
        status(|| control::enable_activity(Selection::whole(domain)?, pool))
    }

    fn roctracer_enable_domain_activity(domain: u32) -> c_int {
        status(|| control::enable_activity(Selection::whole(domain)?, DEFAULT_POOL))
    }

    fn roctracer_enable_activity_expl(pool: Handle) -> c_int {
        status(|| control::in_every_domain(|all| control::enable_activity(all, pool)))
    }

    fn roctracer_enable_activity() -> c_int {
        status(|| control::in_every_domain(|all| control::enable_activity(all, DEFAULT_POOL)))
    }

    fn roctracer_disable_op_activity(domain: u32, operation: u32) -> c_int {
        status(|| control::disable_activity(names::select(domain, operation)?))
    }

    fn roctracer_disable_domain_activity(domain: u32) -> c_int {
        status(|| control::disable_activity(Selection::whole(domain)?))
    }

    fn roctracer_disable_activity() -> c_int {
        status(|| control::in_every_domain(control::disable_activity))
    }

    fn roctracer_open_pool_expl(properties: Option<&roctracer_properties_t>, pool: Option<&mut Handle>) -> c_int {
        open_pool(properties, pool)
    }

    fn roctracer_open_pool(properties: Option<&roctracer_properties_t>) -> c_int {
        open_pool(properties, None)
    }

    fn roctracer_close_pool_expl(pool: Handle) -> c_int {
        status(|| control::close(pool))
    }

    fn roctracer_close_pool() -> c_int {
        status(|| control::close(DEFAULT_POOL))
    }

    fn roctracer_default_pool_expl(pool: Handle) -> Handle {
        pool::replace_default(pool)
    }

    fn roctracer_default_pool() -> Handle {
        pool::default_handle()
    }

    fn roctracer_flush_activity_expl(pool: Handle) -> c_int {
        status(|| control::flush(pool))
    }

    fn roctracer_flush_activity() -> c_int {
        status(|| control::flush(DEFAULT_POOL))
    }

    fn roctracer_next_record(record: *const activity_record_t, next: Option<&mut *const activity_record_t>) -> c_int {
        status(|| {
            let record = required((!record.is_null()).then_some(record), "record")?;
            required(next, "place for the record").map(|next| *next = record.wrapping_add(1))
        })
    }

    fn roctracer_activity_push_external_correlation_id(id: u64) -> c_int {
        status(|| Thread::current().and_then(|thread| thread.external_ids.push(id)).ok_or_else(error::out_of_memory))
    }

    fn roctracer_activity_pop_external_correlation_id(last: Option<&mut u64>) -> c_int {
        let id = Thread::existing().and_then(|thread| thread.external_ids.pop());
        last.into_iter().for_each(|last| *last = id.unwrap_or(0));
        let unbalanced = || error::fail(ROCTRACER_STATUS_ERROR_MISMATCHED_EXTERNAL_CORRELATION_ID, format_args!("this thread has no external correlation id to pop"));
        status(|| id.map(drop).ok_or_else(unbalanced))
    }
}

#[unsafe(no_mangle)]
extern "C" fn roctracer_version_major() -> u32 {
    4
}

#[unsafe(no_mangle)]
extern "C" fn roctracer_version_minor() -> u32 {
    1
}

#[unsafe(no_mangle)]
static HSA_AMD_TOOL_PRIORITY: u32 = 50;

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn OnLoad(
    table: *mut c_void,
    _: u64,
    _: u64,
    _: *const *const c_char,
) -> bool {
    // SAFETY: ROCr passes its table.
    unsafe { rocscope_bridge_hsa_loaded(table) };
    true
}

#[unsafe(no_mangle)]
extern "C-unwind" fn OnUnload() {
    rocscope_bridge_hsa_unloading();
}

// Old programs still link these four, which do nothing in AMD's library either.

#[unsafe(no_mangle)]
extern "C" fn roctracer_load() -> c_int {
    1
}

#[unsafe(no_mangle)]
extern "C" fn roctracer_unload() {}

#[unsafe(no_mangle)]
extern "C" fn roctracer_flush_buf() {}

#[unsafe(no_mangle)]
extern "C" fn roctracer_mark(_: *const c_char) {}
