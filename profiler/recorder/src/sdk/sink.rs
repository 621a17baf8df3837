//! Our SDK's short way for thread ranges, HIP calls and dispatches. Without it they come as callbacks.

#![expect(unsafe_code)]

use rocscope_abi::bridge::{SET_SINK_NAME, SetSink, Sink, rocscope_bridge_find};

/// Call it once this library has subscribed.
pub fn offer(sink: &'static Sink) {
    // SAFETY: the bridge gives NULL or the static of that name.
    let set = unsafe {
        rocscope_bridge_find(SET_SINK_NAME.as_ptr())
            .cast::<SetSink>()
            .as_ref()
    };
    set.inspect(|set| set(sink));
}
