//! Reporting a call into a runtime, or a range: ENTER, the call, EXIT, then its record.

use crate::correlation::{Innermost, Scope};
use crate::delivery::{Delivery, Identity, Stamp};
use crate::event::thread_for;
use crate::subscriber::Roles;
use crate::thread::{self, Thread};
use crate::{Audience, Operation};
use rocscope_abi::sdk::*;
use rocscope_sync::PerThread;
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::ptr;

/// The records of all APIs have this layout.
type ApiRecord = rocprofiler_buffer_tracing_hip_api_record_t;

#[inline(always)]
pub(crate) fn api_record(
    stamp: Stamp,
    operation: Operation,
    (start_timestamp, end_timestamp): (u64, u64),
    tail_bytes: usize,
) -> ApiRecord {
    ApiRecord {
        size: (size_of::<ApiRecord>() + tail_bytes) as u64,
        kind: stamp.kind,
        operation,
        correlation_id: stamp.correlation_id,
        start_timestamp,
        end_timestamp,
        thread_id: stamp.thread_id,
    }
}

/// Whether later calls of the thread get this one as their ancestor.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Nesting {
    /// Ends on the same thread, before the calls around it do.
    Call,
    /// Ends on the same thread, before the ranges around it do.
    Range,
    /// Ends anywhere, and is nobody's ancestor.
    #[default]
    Detached,
}

/// One traced call.
///
/// ```ignore
/// let mut call = Call::default();
/// call.enter(audience, operation, &mut payload);
/// payload.retval = the_runtime(arguments);
/// call.exit(&mut payload);
/// ```
///
/// It is large, so it is filled in place, and it can be used again after [`Self::close`]. Dropping it
/// closes it, which keeps the thread's state right when an exception passes through.
/// A payload is one of the ABI's: its size, then the arguments and the result.
#[derive(Default)]
pub struct TracedCall {
    delivery: Delivery,
    /// Set by `enter`, to save a second look-up. It also keeps a call from moving to another thread.
    thread: Option<&'static Thread>,
    /// The scope that this call displaced, or its own if it is detached.
    kept: ManuallyDrop<Scope>,
    start: u64,
    end: u64,
    operation: Operation,
    roles: Roles,
    nesting: Nesting,
}

impl TracedCall {
    /// Takes an id, runs the ENTER callbacks and starts the clock.
    #[inline(always)]
    pub fn enter<P>(&mut self, audience: Audience, operation: Operation, payload: &mut P) {
        if let Some(thread) = thread_for(audience) {
            self.thread = Some(thread);
            self.begin(thread, Nesting::Call, audience, operation, payload);
        }
    }

    /// For something that outlasts the function that begins it.
    #[inline(always)]
    pub fn enter_as<P>(
        &mut self,
        nesting: Nesting,
        audience: Audience,
        operation: Operation,
        payload: &mut P,
    ) {
        if let Some(thread) = thread_for(audience) {
            self.begin(thread, nesting, audience, operation, payload);
        }
    }

    #[inline(always)]
    fn begin<P>(
        &mut self,
        thread: &Thread,
        nesting: Nesting,
        audience: Audience,
        operation: Operation,
        payload: &mut P,
    ) {
        let scope = Scope::new(thread.scopes.current_id());
        let delivery = &mut self.delivery;
        delivery.identity = Identity::of(&scope, thread.shared().id());
        let kept = match innermost(thread, nesting) {
            Some(innermost) => innermost.replace(scope),
            None => scope,
        };
        self.kept = ManuallyDrop::new(kept);
        (self.nesting, self.operation) = (nesting, operation);

        let owner = thread.shared();
        self.roles = delivery.gather(thread, Some(owner), audience, operation);
        if self.roles.has(Roles::CALLBACK) {
            delivery.call_back_all(
                thread,
                operation,
                ROCPROFILER_CALLBACK_PHASE_ENTER,
                ptr::from_mut(payload).cast(),
            );
            delivery.refresh_external_ids(owner);
        }
        if self.roles.has(Roles::ANY_RECORD) {
            self.start = thread.clock.now();
        }
    }

    /// Stops the clock, runs the EXIT callbacks, writes the records and closes the call.
    #[inline(always)]
    pub fn exit<P>(&mut self, payload: &mut P) {
        self.exit_without_record(payload);
        self.record_call(payload);
        self.close();
    }

    /// The first half of [`Self::exit`].
    #[inline(always)]
    pub fn exit_without_record<P>(&mut self, payload: &mut P) {
        let Some(thread) = self.thread.or_else(Thread::current) else {
            return thread::report_no_state();
        };
        if self.roles.has(Roles::ANY_RECORD) {
            self.end = thread.clock.now().max(self.start);
        }
        if self.roles.has(Roles::CALLBACK) {
            let payload = ptr::from_mut(payload).cast();
            self.delivery.call_back_all(
                thread,
                self.operation,
                ROCPROFILER_CALLBACK_PHASE_EXIT,
                payload,
            );
        }
    }

    /// The second half of [`Self::exit`]. An `_EXT` record ends with the payload, less its size.
    #[inline(always)]
    #[expect(unsafe_code, reason = "the payload is copied as bytes")]
    pub fn record_call<P>(&self, payload: &P) {
        self.record(|stamp| self.api_record(stamp, 0));
        if self.wants_extended_record() {
            // SAFETY: any value may be read as bytes that may be uninitialised.
            let bytes = unsafe {
                std::slice::from_raw_parts(ptr::from_ref(payload).cast(), size_of::<P>())
            };
            self.record_extended(bytes.get(size_of::<u64>()..).unwrap_or_default());
        }
    }

    #[inline(never)]
    fn record_extended(&self, tail: &[MaybeUninit<u8>]) {
        if let Some(thread) = self.thread.or_else(Thread::current) {
            let make = |stamp| self.api_record(stamp, tail.len());
            self.delivery
                .record(thread, self.operation, Roles::EXTENDED_RECORD, make, tail);
        }
    }

    #[inline(always)]
    fn api_record(&self, stamp: Stamp, tail_bytes: usize) -> ApiRecord {
        api_record(stamp, self.operation, self.times(), tail_bytes)
    }

    /// For a domain with a record of its own, in place of [`Self::record_call`].
    #[inline(always)]
    pub fn record<R: Copy>(&self, make: impl Fn(Stamp) -> R) {
        if self.roles.has(Roles::RECORD)
            && let Some(thread) = self.thread.or_else(Thread::current)
        {
            self.delivery
                .record(thread, self.operation, Roles::RECORD, make, &[(); 0]);
        }
    }

    /// The correlation id, or 0 if the call isn't open.
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.delivery.identity.id
    }

    /// When the call began and ended. Measured only if somebody wants a record.
    #[inline(always)]
    pub fn times(&self) -> (u64, u64) {
        (self.start, self.end)
    }

    #[inline(always)]
    pub fn wants_callback(&self) -> bool {
        self.roles.has(Roles::CALLBACK)
    }

    #[inline(always)]
    pub fn wants_extended_record(&self) -> bool {
        self.roles.has(Roles::EXTENDED_RECORD)
    }

    /// Lets this range end before `inner`, the next open one inside it.
    pub fn detach_from(&mut self, inner: &mut Self) {
        mem::swap(&mut self.kept, &mut inner.kept);
        self.nesting = Nesting::Detached;
    }

    /// Gives the thread its former id back, and lets this one retire.
    #[inline(always)]
    pub fn close(&mut self) {
        if self.id() == 0 {
            return;
        }
        let (thread, kept) = (
            self.thread.or_else(Thread::existing),
            mem::take(&mut *self.kept),
        );
        match thread.and_then(|thread| innermost(thread, self.nesting)) {
            Some(innermost) => innermost.replace(kept).close(),
            None => kept.close(),
        }
        self.reset();
    }

    /// For a call that belongs to the parent process, or to a thread that has ended.
    pub fn abandon(&mut self) {
        self.kept = ManuallyDrop::default();
        self.reset();
    }

    #[inline(always)]
    fn reset(&mut self) {
        self.delivery.clear();
        self.thread = None;
        (self.delivery.identity.id, self.roles, self.nesting) =
            (0, Roles::default(), Nesting::Detached);
    }
}

impl Drop for TracedCall {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn close(call: &mut TracedCall) {
            call.close();
        }
        if self.id() != 0 {
            close(self);
        }
    }
}

#[inline(always)]
fn innermost(thread: &Thread, nesting: Nesting) -> Option<&Innermost> {
    match nesting {
        Nesting::Call => Some(&thread.scopes.call),
        Nesting::Range => Some(&thread.scopes.range),
        Nesting::Detached => None,
    }
}
