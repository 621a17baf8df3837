//! The Rust crate, watched through libroctx64's tracer in this very process.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::Mutex;
use std::{mem, panic, thread};

use rocscope_abi::roctx::roctx_api_data_t;
use rocscope_abi_tests::library;
use rocscope_roctx::{Range, ThreadRange, mark};

type Tracer = extern "C" fn(u32, u32, &roctx_api_data_t) -> c_int;

static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

extern "C" fn note(_: u32, operation: u32, marker: &roctx_api_data_t) -> c_int {
    // SAFETY: a message is null or a C string.
    let message = unsafe {
        marker
            .message
            .as_ref()
            .map_or(c"-", |text| CStr::from_ptr(text))
    };
    let operation = ["mark", "push", "pop", "start", "stop"][operation as usize];
    SEEN.lock().unwrap().push(format!(
        "{operation} {} {}",
        message.to_string_lossy(),
        marker.id
    ));
    0
}

#[test]
fn guards_close_their_ranges_on_any_thread_and_in_a_panic() {
    let path = CString::new(library("libroctx64.so.4").into_os_string().into_vec()).unwrap();
    // SAFETY: libroctx64's ABI.
    unsafe {
        let roctx = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        let set_tracer = libc::dlsym(roctx, c"roctxRegisterTracerCallback".as_ptr());
        mem::transmute::<*mut c_void, Option<extern "C" fn(Tracer)>>(set_tracer).unwrap()(note);
    }

    let (first, second) = (Range::start("first"), Range::start("zwölf"));
    thread::spawn(|| drop(first)).join().unwrap();
    let unwound = panic::catch_unwind(|| {
        let _step = ThreadRange::push("a\0b");
        panic::resume_unwind(Box::new(()))
    });
    assert!(unwound.is_err());
    drop(second);
    let long = ["x".repeat(127), "y".repeat(128)];
    long.iter().for_each(|message| mark(message));

    let seen = SEEN.lock().unwrap();
    assert_eq!(
        seen[..6],
        [
            "start first 1",
            "start zwölf 2",
            "stop - 1",
            "push a\\0b 0",
            "pop - 0",
            "stop - 2"
        ]
    );
    assert_eq!(seen[6..], long.map(|message| format!("mark {message} 0")));
}
