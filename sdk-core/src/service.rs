//! The interface between the engine and the code that watches a runtime.

use crate::tool::Tool;
use crate::{Audience, Domain, MAX_OPERATIONS, Operation, RegisteredTable, Result};
use rocscope_abi::sdk::*;
use std::ffi::{CStr, c_void};
use std::ops::ControlFlow;
use std::sync::OnceLock;

static SERVICES: OnceLock<&[&dyn Service]> = OnceLock::new();

/// Provides some domains.
///
/// The engine holds no lock when it calls a hook. Hooks may run on several threads at once, inside a
/// library constructor, and inside the service's own callbacks to tools.
pub trait Service: Sync {
    fn domains(&self) -> &'static [Domain];

    /// Names define a domain's operations. This runs under a lock, so it must only look up a table.
    fn operation_name(&self, domain: Domain, operation: Operation) -> Option<&'static CStr>;

    /// Shows `visit` each argument in a callback's payload, until it breaks. For an `_EXT` record,
    /// `payload` is the word before the arguments, and `max_dereferences` is 0.
    ///
    /// # Safety
    /// `payload` comes from a record of this domain and operation.
    #[expect(unsafe_code, reason = "payloads are raw")]
    unsafe fn arguments(
        &self,
        _domain: Domain,
        _operation: Operation,
        _payload: *const c_void,
        _max_dereferences: i32,
        _visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
    ) -> Result {
        Err(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED)
    }

    /// A tool is about to subscribe. An error goes back to it.
    fn prepare(&self, _domain: Domain) -> Result {
        Ok(())
    }

    /// A runtime's table has arrived, whether or not there is a tool. Each comes once, ROCr's once
    /// more for each restart of HSA, and any once more in a child that was forked while it arrived.
    /// [`Self::subscriptions_changed`] follows.
    fn table_arrived(&self, _table: &'static RegisteredTable) {}

    /// ROCr is shutting down, and still works. Not every ROCr says so.
    fn hsa_unloading(&self) {}

    /// A table has arrived, a tool has finished initialising or finalising, or a started context has
    /// new subscriptions. [`Self::audiences_changed`] follows.
    fn subscriptions_changed(&self) {}

    /// Who listens may have changed. Programs pause and resume often, so this must be quick.
    fn audiences_changed(&self) {}

    /// Whether [`Self::audiences_changed`] is due when a context with this domain starts or stops.
    fn follows(&self, domain: Domain) -> bool {
        domain == Domain::RuntimeInitialization || self.domains().contains(&domain)
    }

    /// A flush is about to begin: report all work that has finished, and don't wait for the rest.
    fn settle(&self) {}

    /// A tool is about to be detached: wait a bounded time for its work in flight.
    fn wait_for_work(&self, _tool: Finalizing) {}

    /// Tools are about to be finalised, and still listen: wait a bounded time for work in flight, and
    /// tell them what they are owed.
    fn finish(&self, _tools: Finalizing) {}

    /// Runs in a forked child, which has one thread. Locks are free and buffers empty. Forget the
    /// parent's work without reporting it: leak its events, as dropping one retires its id.
    fn forked(&self) {}
}

/// One argument of a call, as tools see it.
pub struct FormattedArgument<'a> {
    pub address: *const c_void,
    pub name: &'static CStr,
    /// Mangled, as by `typeid`.
    pub type_name: &'static CStr,
    pub text: &'a CStr,
    pub indirections: i32,
    pub dereferences: i32,
}

/// The tools that are being finalised.
#[derive(Clone, Copy)]
pub struct Finalizing(pub(crate) Option<&'static Tool>);

impl Finalizing {
    /// Whether the process is ending, and every tool with it.
    pub fn is_exit(self) -> bool {
        self.0.is_none()
    }

    pub fn owns(self, context: &crate::context::Context) -> bool {
        self.0.is_none_or(|tool| std::ptr::eq(context.tool, tool))
    }

    /// The part of `audience` that belongs to them.
    pub fn among(self, audience: Audience) -> Audience {
        let Some(tool) = self.0 else { return audience };
        audience.within(Audience::matching(audience.domain, |subscriber| {
            std::ptr::eq(subscriber.tool, tool)
        }))
    }
}

/// The two domains that the engine reports itself.
struct Engine;

impl Service for Engine {
    fn domains(&self) -> &'static [Domain] {
        &[
            Domain::RuntimeInitialization,
            Domain::CorrelationIdRetirement,
        ]
    }

    fn operation_name(&self, domain: Domain, operation: Operation) -> Option<&'static CStr> {
        let known = rocprofiler_runtime_initialization_operation_t::from_raw(operation)?;
        (domain == Domain::RuntimeInitialization)
            .then(|| short_name(known.name(), "ROCPROFILER_"))?
    }
}

/// An enumerator's name without its `prefix`. `None` for the one that ends an enumeration.
pub fn short_name(name: &'static CStr, prefix: &str) -> Option<&'static CStr> {
    let name = name.to_bytes_with_nul().strip_prefix(prefix.as_bytes())?;
    let is_end = name == b"LAST\0" || name.ends_with(b"_LAST\0");
    CStr::from_bytes_with_nul(name).ok().filter(|_| !is_end)
}

pub(crate) fn install(services: &'static [&'static dyn Service]) {
    SERVICES.get_or_init(|| services);
}

pub(crate) fn all() -> impl Iterator<Item = &'static dyn Service> {
    SERVICES.get().copied().unwrap_or_default().iter().copied()
}

/// Calls a hook of every service. A panic in one doesn't keep it from the others.
pub(crate) fn each(hook: impl Fn(&'static dyn Service)) {
    all().for_each(|service| _ = rocscope_sync::contain(|| hook(service)));
}

/// `None` for a domain that nothing provides.
pub fn of(domain: Domain) -> Option<&'static dyn Service> {
    all()
        .chain([&Engine as &dyn Service])
        .find(|service| service.domains().contains(&domain))
}

pub fn operations(domain: Domain) -> impl Iterator<Item = Operation> {
    let service = of(domain);
    (0..MAX_OPERATIONS as Operation).filter(move |&operation| {
        service.is_some_and(|service| service.operation_name(domain, operation).is_some())
    })
}

pub(crate) fn subscriptions_changed() {
    each(Service::subscriptions_changed);
    each(Service::audiences_changed);
}

/// A bit for each service that follows `domain`.
pub(crate) fn followers_of(domain: Domain) -> u32 {
    let bits = all().enumerate();
    bits.map(|(index, service)| u32::from(service.follows(domain)) << index)
        .sum()
}

pub(crate) fn audiences_changed(followers: u32) {
    all()
        .enumerate()
        .filter(|(index, _)| followers >> index & 1 != 0)
        .for_each(|(_, service)| _ = rocscope_sync::contain(|| service.audiences_changed()));
}
