//! The engine under a tool and two services of the test's own. It starts once in a process.

use rocscope_abi::sdk::*;
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sdk_core::context::Context;
use rocscope_sdk_core::{Audience, Domain, Foreign, Operation, Service, TracedEvent, tool};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

/// Panics in every hook that returns nothing.
struct Faulty;

impl Service for Faulty {
    fn domains(&self) -> &'static [Domain] {
        &[Domain::MarkerCoreApi]
    }
    fn operation_name(&self, _: Domain, _: Operation) -> Option<&'static CStr> {
        None
    }
    fn audiences_changed(&self) {
        panic!("injected");
    }
    fn settle(&self) {
        panic!("injected");
    }
}

struct Sound(AtomicU32);

impl Service for Sound {
    fn domains(&self) -> &'static [Domain] {
        &[]
    }
    fn operation_name(&self, _: Domain, _: Operation) -> Option<&'static CStr> {
        None
    }
    fn settle(&self) {
        self.0.fetch_add(1, SeqCst);
    }
}

static SOUND: Sound = Sound(AtomicU32::new(0));
static SERVICES: &[&dyn Service] = &[&Faulty, &SOUND];
static BUFFER: OnceLock<&Buffer> = OnceLock::new();
/// Category, kind and the payload's first word.
static RECEIVED: Mutex<Vec<(u32, u32, u64)>> = Mutex::new(Vec::new());

unsafe extern "C-unwind" fn receive(
    _: rocprofiler_context_id_t,
    _: rocprofiler_buffer_id_t,
    headers: *mut *mut rocprofiler_record_header_t,
    count: usize,
    _: *mut c_void,
    dropped: u64,
) {
    assert_eq!(dropped, 0);
    for index in 0..count {
        // SAFETY: each record of this test has at least one word.
        RECEIVED.lock().unwrap().push(unsafe {
            let header = &**headers.add(index);
            (header.category, header.kind, *header.payload.cast())
        });
    }
}

unsafe extern "C-unwind" fn initialize(_: rocprofiler_client_finalize_t, _: *mut c_void) -> c_int {
    let context = Context::create().unwrap();
    // SAFETY: the function has no data.
    let callback = unsafe { Foreign::new(Some(receive as _), ptr::null_mut()) };
    let lossless = ROCPROFILER_BUFFER_POLICY_LOSSLESS as u32;
    let buffer = BUFFER
        .get_or_init(|| Buffer::create(context.id(), 4096, 2048, lossless, callback).unwrap());
    context
        .trace_by_buffer(
            ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API as u32,
            &[],
            buffer,
        )
        .unwrap();
    context.start().unwrap();
    0
}

unsafe extern "C-unwind" fn configure(
    _: u32,
    _: *const c_char,
    _: u32,
    _: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    Box::leak(Box::new(rocprofiler_tool_configure_result_t {
        size: size_of::<rocprofiler_tool_configure_result_t>(),
        initialize: Some(initialize),
        finalize: None,
        tool_data: ptr::null_mut(),
    }))
}

#[test]
fn a_buffer_keeps_entries_of_every_category_in_order_though_a_service_panics() {
    rocscope_sdk_core::start(SERVICES);
    // SAFETY: the function has no data.
    tool::force_configure(unsafe { Foreign::new(Some(configure as _), ptr::null_mut()) }).unwrap();
    let buffer = BUFFER.get().unwrap();

    let (tracing, counters, samples) = (
        ROCPROFILER_BUFFER_CATEGORY_TRACING,
        ROCPROFILER_BUFFER_CATEGORY_COUNTERS,
        ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING,
    );
    let marker_kind = ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API as u32;
    let mut expected = Vec::new();
    // Enough to fill several chunks. No first word here would pass for a size.
    for round in 0..3000 {
        buffer.write(counters, 1, |it| it.write(2, [u64::MAX - round, 0, 0]));
        TracedEvent::notice(Audience::of(Domain::MarkerCoreApi, 0))
            .record(0, |stamp| [24, stamp.kind as u64, 0u64]);
        buffer.write(samples, 1, |it| it.write(1, round));
        buffer.write(samples, 1, |it| it.write(u32::MAX, [7u8; 13]));
        expected.extend([
            (counters as u32, 2, u64::MAX - round),
            (tracing as u32, marker_kind, 24),
            (samples as u32, 1, round),
            (samples as u32, u32::MAX, u64::from_ne_bytes([7; 8])),
        ]);
    }
    let panics = rocscope_sync::panic::contained();
    assert!(panics > 0);
    buffer.flush().unwrap();
    assert!(*RECEIVED.lock().unwrap() == expected);
    assert_eq!(rocscope_sync::panic::contained(), panics + 1);
    assert_eq!(SOUND.0.load(SeqCst), 1);
}
