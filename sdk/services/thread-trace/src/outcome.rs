//! Says when a trace is not whole, which the ABI's callback has no room for.

use rocscope_abi::bridge::{
    THREAD_TRACE_WATCH, TraceOutcome, WatchThreadTraces, rocscope_bridge_publish,
};
use rocscope_sync::warn_once;
use std::sync::OnceLock;

static WATCHER: OnceLock<extern "C" fn(TraceOutcome)> = OnceLock::new();

/// Call it when the SDK is loaded.
pub fn publish_watch() {
    extern "C" fn watch(watcher: extern "C" fn(TraceOutcome)) {
        WATCHER.get_or_init(|| watcher);
    }
    static WATCH: WatchThreadTraces = watch;
    // SAFETY: the name is a C string, and the function's place is static.
    unsafe { rocscope_bridge_publish(THREAD_TRACE_WATCH.as_ptr(), (&raw const WATCH).cast()) };
}

pub fn tell(outcome: TraceOutcome) {
    match (WATCHER.get(), outcome) {
        (Some(watcher), _) => watcher(outcome),
        (None, TraceOutcome::BufferFull) => {
            warn_once!("a thread trace filled its buffer, and lacks its end: raise its BUFFER_SIZE")
        }
        (None, TraceOutcome::MemoryError) => {
            warn_once!(
                "the GPU had a memory error as it wrote a thread trace, which may lack parts"
            )
        }
        (None, TraceOutcome::Whole | TraceOutcome::Lost) => {}
    }
}

#[cold]
pub fn lose<T>(cause: &str) -> Option<T> {
    warn_once!("a thread trace is lost: {cause}");
    tell(TraceOutcome::Lost);
    None
}
