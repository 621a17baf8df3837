//! Contexts: groups of subscriptions that a tool starts and stops together.

use crate::buffer::Buffer;
use crate::external::ExternalIds;
use crate::foreign::TracingCallback;
use crate::subscriber::{Owner, Roles, Subscriber};
use crate::thread::Thread;
use crate::tool::{self, Tool};
use crate::{Domain, MAX_OPERATIONS, Operation, Result, audience, service};
use rocscope_abi::sdk::*;
use rocscope_lean::objects;
use rocscope_sync::{Lock, PerThread, Registry};
use std::any::Any;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

pub const MAX_CONTEXTS: usize = 256;
/// Far from zero and from other handles, so that a mix-up is refused.
const FIRST_HANDLE: u64 = 0x5c01_0001;

static CONTEXTS: Registry<Context, MAX_CONTEXTS> = Registry::new();
/// Held while audiences change.
static SWITCHING: Lock<()> = Lock::new(());

/// A use of the GPU's hardware that runs while a context is started, such as counting. A context has at
/// most one. The engine holds no lock when it calls these.
pub trait Measurement: Any + Sync {
    /// An error keeps the context from starting, but for `HSA_NOT_LOADED`, which says that the
    /// measurement will begin when HSA does. Starting twice must do no harm.
    fn start(&'static self) -> Result;

    fn stop(&'static self);

    /// Whether what [`Context::trace_for_service`] subscribes to is heard while the context is stopped too.
    fn always_listens(&self) -> bool {
        false
    }
}

pub struct Context {
    pub(crate) index: usize,
    pub(crate) tool: &'static Tool,
    pub(crate) external_ids: ExternalIds,
    started: AtomicBool,
    subscribers: Registry<&'static Subscriber, { 2 * Domain::ALL.len() }>,
    measurement: OnceLock<&'static dyn Measurement>,
    /// The services that are told when it starts or stops.
    followers: AtomicU32,
    /// Services hear of subscriptions when they first take effect.
    has_new_subscriptions: AtomicBool,
}

pub(crate) fn all() -> impl Iterator<Item = &'static Context> {
    CONTEXTS.iter()
}

pub(crate) fn of_tool(tool: &Tool) -> impl Iterator<Item = &'static Context> {
    all().filter(move |context| std::ptr::eq(context.tool, tool))
}

impl Context {
    pub fn create() -> Result<&'static Self> {
        let tool = tool::being_configured()?;
        let new = |index| Self {
            index,
            tool,
            external_ids: ExternalIds::default(),
            started: AtomicBool::new(false),
            subscribers: Registry::new(),
            measurement: OnceLock::new(),
            followers: AtomicU32::new(0),
            has_new_subscriptions: AtomicBool::new(false),
        };
        CONTEXTS
            .add(new)
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    }

    pub fn find(id: rocprofiler_context_id_t) -> Result<&'static Self> {
        CONTEXTS
            .get(id.handle.wrapping_sub(FIRST_HANDLE) as usize)
            .ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND)
    }

    #[inline(always)]
    pub fn id(&self) -> rocprofiler_context_id_t {
        rocprofiler_context_id_t {
            handle: FIRST_HANDLE + self.index as u64,
        }
    }

    pub fn is_started(&self) -> bool {
        self.started.load(Relaxed)
    }

    pub fn start(&self) -> Result {
        let measuring = match self.measurement.get() {
            Some(measurement) if self.tool.is_active() => measurement.start(),
            _ => Ok(()),
        };
        if measuring.is_err_and(|status| status != ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED) {
            return measuring;
        }
        {
            let _switching = SWITCHING.lock();
            if !self.tool.is_active() {
                return Err(ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED);
            }
            if self.switch(true) {
                return measuring;
            }
        }
        self.tell_services();
        measuring
    }

    /// The measurement that it has, or else the one that `make` gives. `None` if it has another kind.
    pub fn measure<M: Measurement>(&self, make: impl FnOnce() -> M) -> Option<&'static M> {
        self.measurement.get_or_init(|| Box::leak(Box::new(make())));
        self.measurement()
    }

    pub fn is_measuring(&self) -> bool {
        self.measurement.get().is_some()
    }

    pub fn measurement<M: Measurement>(&self) -> Option<&'static M> {
        let measurement: &'static dyn Any = *self.measurement.get()?;
        measurement.downcast_ref()
    }

    /// Runs a function of the context's tool, unless that tool has been finalised.
    pub fn in_tool<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let _entered = self.tool.enter(Thread::current()?)?;
        Some(call())
    }

    /// Work that is under way is still reported when it ends.
    pub fn stop(&self) -> Result {
        if self.switch_off() {
            self.tell_services();
            Ok(())
        } else if self.tool.is_active() {
            // AMD's answer for a context that isn't started.
            Err(ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND)
        } else {
            Ok(())
        }
    }

    /// Returns whether it was started.
    pub(crate) fn switch_off(&self) -> bool {
        let was_started = {
            let _switching = SWITCHING.lock();
            self.switch(false)
        };
        if let Some(measurement) = self.measurement.get().filter(|_| was_started) {
            measurement.stop();
        }
        was_started
    }

    /// Returns whether it was started. The caller holds [`SWITCHING`].
    fn switch(&self, on: bool) -> bool {
        let was_started = self.is_started();
        self.started.store(on, Relaxed);
        for subscriber in self.subscribers.iter() {
            audience::switch(subscriber, on || self.keeps_on(subscriber));
        }
        was_started
    }

    fn keeps_on(&self, subscriber: &Subscriber) -> bool {
        subscriber.owner == Owner::Service
            && self.measurement.get().is_some_and(|it| it.always_listens())
            && self.tool.is_open()
    }

    fn tell_services(&self) {
        if self.has_new_subscriptions.load(Relaxed) {
            self.has_new_subscriptions.store(false, Relaxed);
            service::subscriptions_changed();
        } else {
            service::audiences_changed(self.followers.load(Relaxed));
        }
    }

    /// An empty `operations` means all of them.
    pub fn trace_by_callback(
        &'static self,
        kind: u32,
        operations: &[Operation],
        callback: TracingCallback,
    ) -> Result {
        let domain =
            Domain::of_callback_kind(kind).ok_or(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND)?;
        if callback.is_null() {
            return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
        }
        self.call_back(
            (domain, Owner::Tool),
            operations,
            callback,
            callback.address(),
        )
    }

    /// Has a service hear of a domain on the tool's behalf, with the context's external ids and apart
    /// from the tool's own subscriptions. `tool_function` is the function that it will call in turn.
    pub fn trace_for_service(
        &'static self,
        domain: Domain,
        callback: TracingCallback,
        tool_function: usize,
    ) -> Result {
        self.call_back((domain, Owner::Service), &[], callback, tool_function)
    }

    fn call_back(
        &'static self,
        interest: (Domain, Owner),
        operations: &[Operation],
        callback: TracingCallback,
        tool_function: usize,
    ) -> Result {
        self.subscribe(
            interest,
            operations,
            Roles::CALLBACK,
            |subscriber| &subscriber.callback,
            callback,
        )?;
        let code = objects::find(|object| object.segment_with(tool_function));
        if let Some((subscriber, code)) = Subscriber::find_or_add(self, interest).zip(code) {
            subscriber.callback_code.get_or_init(|| code);
        }
        Ok(())
    }

    /// An empty `operations` means all of them.
    pub fn trace_by_buffer(
        &'static self,
        kind: u32,
        operations: &[Operation],
        buffer: &'static Buffer,
    ) -> Result {
        let domain = Domain::of_buffer_kind(kind).ok_or(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND)?;
        if domain.is_extended_kind(kind) {
            self.subscribe(
                (domain, Owner::Tool),
                operations,
                Roles::EXTENDED_RECORD,
                |subscriber| &subscriber.extended_buffer,
                buffer,
            )
        } else {
            self.subscribe(
                (domain, Owner::Tool),
                operations,
                Roles::RECORD,
                |subscriber| &subscriber.buffer,
                buffer,
            )
        }
    }

    fn subscribe<Sink: 'static>(
        &'static self,
        interest @ (domain, _): (Domain, Owner),
        operations: &[Operation],
        role: Roles,
        place: fn(&Subscriber) -> &OnceLock<Sink>,
        sink: Sink,
    ) -> Result {
        // Numbers that we don't know are let through: the tool may have newer headers.
        if operations
            .iter()
            .any(|&operation| operation as usize >= MAX_OPERATIONS)
        {
            return Err(ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND);
        }
        service::of(domain)
            .ok_or(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED)?
            .prepare(domain)?;
        let subscriber = Subscriber::find_or_add(self, interest)
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
        self.subscribers
            .find_or_add(|&known| std::ptr::eq(known, subscriber), |_| subscriber)
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
        self.followers
            .fetch_or(service::followers_of(domain), Relaxed);
        {
            let _switching = SWITCHING.lock();
            place(subscriber)
                .set(sink)
                .map_err(|_| ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED)?;
            if operations.is_empty() {
                // Domains without named operations report theirs as 0.
                service::operations(domain)
                    .chain([0])
                    .for_each(|operation| subscriber.grant(operation, role));
            }
            operations
                .iter()
                .for_each(|&operation| subscriber.grant(operation, role));
            audience::update(subscriber);
            audience::switch(subscriber, self.is_started() || self.keeps_on(subscriber));
            self.has_new_subscriptions.store(true, Relaxed);
        }
        if self.is_started() {
            self.tell_services();
        }
        Ok(())
    }
}
