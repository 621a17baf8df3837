//! One traced range, between its beginning and its end.

use crate::calls::Returned;
use crate::message::Message;
use crate::{Payload, new_payload};
use rocscope_sdk_core::{Audience, Nesting, Operation, TracedCall};
use rocscope_sync::warn_once;
use std::ffi::{CStr, c_char};

#[derive(Default)]
pub struct Range {
    pub call: TracedCall,
    message: Message,
}

impl Range {
    /// # Safety
    /// `message` is NULL or a C string.
    #[inline(always)]
    pub unsafe fn begin(
        &mut self,
        nesting: Nesting,
        audience: Audience,
        operation: Operation,
        message: *const c_char,
    ) {
        self.call
            .enter_as(nesting, audience, operation, &mut payload(message));
        // SAFETY: the caller's promise.
        let text = (self.call.wants_callback() && !message.is_null())
            .then(|| unsafe { CStr::from_ptr(message) });
        self.message.set(text);
    }

    #[inline(always)]
    pub fn report_end(&mut self, result: impl Returned) {
        let mut payload = payload(self.message.as_ptr());
        result.store(&mut payload);
        self.call.exit(&mut payload);
    }
}

#[inline(always)]
fn payload(message: *const c_char) -> Payload {
    let mut payload = new_payload();
    payload.args.roctxThreadRangeA.message = message;
    payload
}

#[cold]
pub fn count_lost(audience: Audience) {
    warn_once!("a range is not traced: memory has run out, or ranges are nested too deeply");
    audience.count_lost(1);
}
