//! Our SDK's short way for thread ranges. Without it they come as callbacks.

#![expect(unsafe_code)]

use rocscope_abi::bridge::{RangeSink, SET_RANGE_SINK_NAME, SetRangeSink, rocscope_bridge_find};

/// Call it once this library has subscribed to ranges.
pub fn take_directly(sink: &'static RangeSink) {
    // SAFETY: the bridge gives NULL or the static of that name.
    let set = unsafe {
        rocscope_bridge_find(SET_RANGE_SINK_NAME.as_ptr())
            .cast::<SetRangeSink>()
            .as_ref()
    };
    set.inspect(|set| set(sink));
}
