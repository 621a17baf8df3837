//! Gives thread ranges straight to rocscope's recorder, while it is their only listener.
//!
//! It keeps a stack and the messages anyway, so none of that is done here a second time.

use crate::libraries::Series;
use crate::thread_ranges::THREAD_RANGE;
use rocscope_abi::bridge::{RangeSink, SET_RANGE_SINK_NAME, SetRangeSink, rocscope_bridge_publish};
use rocscope_sdk_core::{Audience, BareRanges, Domain};
use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

static SINK: OnceLock<(Audience, &RangeSink)> = OnceLock::new();

pub fn publish_range_sink() {
    static SET: SetRangeSink = set;
    // SAFETY: it is a static of the type that goes with the name.
    unsafe { rocscope_bridge_publish(SET_RANGE_SINK_NAME.as_ptr(), (&raw const SET).cast()) };
}

extern "C" fn set(sink: &'static RangeSink) {
    let everybody = Audience::configured(Domain::MarkerCoreRangeApi, THREAD_RANGE);
    SINK.get_or_init(|| {
        (
            everybody.without(everybody.without_library_of(sink.push as usize)),
            sink,
        )
    });
}

#[inline(always)]
fn key(series: Series, depth: c_int) -> u64 {
    1 << 63 | u64::from(series.0) << 32 | u64::from(depth.cast_unsigned())
}

pub struct Sink(&'static RangeSink, BareRanges);

impl Sink {
    /// `None` unless it is all of `audience`.
    #[inline(always)]
    pub fn alone(audience: Audience) -> Option<Self> {
        let &(_, sink) = SINK
            .get()
            .filter(|(own, _)| audience.without(*own).is_empty())?;
        Some(Self(sink, BareRanges::to_begin()?))
    }

    /// # Safety
    /// `message` is NULL or a C string.
    #[inline(always)]
    pub unsafe fn pushed(self, message: *const c_char, series: Series, depth: c_int) {
        let (Self(sink, ranges), key) = (self, key(series, depth));
        let id = ranges.new_id();
        // SAFETY: the caller's promise.
        unsafe { (sink.push)(message, id, key) };
        // Only now: the pop of a signal handler sets it to what the sink has.
        ranges.set_innermost(id);
    }
}

#[inline(always)]
pub fn popped(series: Series, depth: c_int) {
    if let Some(ranges) = BareRanges::to_end()
        && let Some((_, sink)) = SINK.get()
    {
        ranges.set_innermost((sink.pop)(key(series, depth)));
    }
}
