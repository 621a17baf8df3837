//! One run of HSA, from the arrival of its table to the last `hsa_shut_down`.

use crate::agents::{self, Agent};
use crate::bounded_lock::bounded_lock;
use crate::{
    DOMAINS, across, allocations, code_objects, completion, copies, losses, observer, queue,
};
use once_cell::race::OnceBox;
use rocscope_abi::bridge::HookOrder;
use rocscope_abi::hsa::{HSA_STATUS_SUCCESS, hsa_agent_t, hsa_status_t, slots};
use rocscope_hsa::{HsaRuntime, HsaTables, SlotHook};
use rocscope_sdk_core::Audience;
use rocscope_sync::{Lock, LockGuard, env, thread, warn_once};
use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU32};
use std::time::Instant;

/// Our wrappers sit next to the runtime, so that tools see the program's own arguments.
pub const LAYER: HookOrder = HookOrder::SdkWork;

const UNKNOWN: u32 = u32::MAX;

static CURRENT: AtomicPtr<HsaSession> = AtomicPtr::new(ptr::null_mut());
/// Held while a run is forgotten, which the next one must wait for.
static ENDING: Mutex<()> = Mutex::new(());
static INIT: SlotHook<slots::hsa_init> = SlotHook::new(slots::hsa_init);
static SHUT_DOWN: SlotHook<slots::hsa_shut_down> = SlotHook::new(slots::hsa_shut_down);

/// Never freed: a wrapper on another thread may still hold it.
pub struct HsaSession {
    pub runtime: HsaRuntime,
    pub tables: HsaTables,
    agents: OnceBox<Vec<(hsa_agent_t, &'static Agent)>>,
    /// For each of `agents`, what is added to the times that it measures, in nanoseconds.
    clock_offsets: OnceBox<Vec<AtomicI64>>,
    pub memory_owners: OnceBox<allocations::Owners>,
    engaged: AtomicBool,
    /// No thread can still be in a queue function that it entered before we wrapped it.
    pub is_quiescent: AtomicBool,
    /// The calls of `hsa_shut_down` under way. The last one is counted for good.
    shutdowns: Lock<u32>,
    /// The calls of `hsa_init` after the first, less those of `hsa_shut_down`. Once a call of that
    /// finds none, it stays `UNKNOWN`.
    further_users: AtomicU32,
    /// The calls of `hsa_shut_down` under way that take themselves for a further user's.
    leaving: AtomicU32,
}

// SAFETY: the tables and the agents are never freed, and the bridge guards changes to the tables.
unsafe impl Sync for HsaSession {}

impl HsaSession {
    #[inline]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: the pointer is null or a leaked session.
        unsafe { CURRENT.load(Acquire).as_ref() }
    }

    /// Wraps all that a tool which comes later can't do without: queues need their proxies and
    /// their timing from the start, and a free needs its allocation.
    ///
    /// # Safety
    /// `root` is ROCr's table.
    pub unsafe fn start(root: *mut c_void) {
        match Self::current() {
            // The table has come by a second route.
            Some(same) if same.further_users.load(Acquire) != UNKNOWN => return,
            // The thread that shut it down has yet to return to us.
            Some(earlier) => earlier.end(),
            None => drop(bounded_lock(&ENDING, env::wait_limit())),
        }
        // SAFETY: this is ROCr's table.
        let tables = unsafe { HsaTables::new(root) };
        let Some((runtime, tables)) = tables.and_then(|t| Some((HsaRuntime::new(&t)?, t))) else {
            return warn_once!("HSA has shut down or lacks functions: GPU work is not traced");
        };
        let session: &'static Self = Box::leak(Box::new(Self {
            runtime,
            tables,
            agents: OnceBox::new(),
            memory_owners: OnceBox::new(),
            engaged: AtomicBool::new(false),
            is_quiescent: AtomicBool::new(false),
            clock_offsets: OnceBox::new(),
            shutdowns: Lock::new(0),
            further_users: AtomicU32::new(0),
            leaving: AtomicU32::new(0),
        }));
        CURRENT.store(ptr::from_ref(session).cast_mut(), Release);
        SHUT_DOWN.install(&tables, LAYER, shut_down);
        INIT.install(&tables, LAYER, init);
        code_objects::watch(session);
        queue::watch(session);
        copies::watch(&tables);
        allocations::watch(&tables);
    }

    /// Whether anybody has asked for any of our work.
    pub fn is_wanted(&self) -> bool {
        let subscribed = |&domain| !across(domain, Audience::configured).is_empty();
        self.engaged.load(Acquire) || DOMAINS.iter().any(subscribed) || queue::services::any_on()
    }

    #[inline]
    pub fn is_engaged(&self) -> bool {
        self.engaged.load(Acquire)
    }

    /// Wraps the rest once somebody has subscribed. The wrappers then stay, and idle when not needed.
    pub fn engage_if_wanted(&self) {
        if !self.is_engaged() && self.is_wanted() {
            // Kernels need their ids before another thread's dispatch can be traced.
            code_objects::read_all(self);
            completion::waits::watch(&self.tables);
            self.engaged.store(true, Release);
        }
    }

    pub fn agents(&self) -> &[(hsa_agent_t, &'static Agent)] {
        self.agents.get_or_init(|| {
            let pair = |agent| Some((agent, self.identify(agent)?));
            Box::new(self.runtime.agents().into_iter().filter_map(pair).collect())
        })
    }

    fn identify(&self, agent: hsa_agent_t) -> Option<&'static Agent> {
        let mut known = agents::outlines().iter().copied();
        match self.runtime.gpu_id(agent) {
            Some(id) => known.find(|known| known.gpu_id == id.into()),
            None => known.nth(self.runtime.node(agent)? as usize),
        }
    }

    /// The agent's outline: its names and lists are null.
    pub fn agent(&self, agent: hsa_agent_t) -> Option<&'static Agent> {
        let found = self.agents().iter().find(|(known, _)| *known == agent);
        found.map(|&(_, outline)| outline)
    }

    pub fn clock_offset(&self, agent: hsa_agent_t) -> Option<&AtomicI64> {
        let new = || Box::new(self.agents().iter().map(|_| AtomicI64::new(0)).collect());
        let position = self
            .agents()
            .iter()
            .position(|&(known, _)| known == agent)?;
        self.clock_offsets.get_or_init(new).get(position)
    }

    /// Keeps HSA from shutting down, for a thread that the program doesn't know to wait for.
    pub fn hold(&self) -> Option<LockGuard<'_, u32>> {
        Some(self.shutdowns.lock()).filter(|shutdowns| **shutdowns == 0)
    }

    /// Forgets all that belonged to this run, unless another thread has.
    fn end(&self) {
        let _ending = bounded_lock(&ENDING, env::wait_limit());
        let own = ptr::from_ref(self).cast_mut();
        if CURRENT
            .compare_exchange(own, ptr::null_mut(), AcqRel, Acquire)
            .is_ok()
        {
            queue::hsa_ended();
            completion::hsa_ended();
            code_objects::hsa_ended();
            allocations::hsa_ended();
        }
    }

    /// The child can't use the parent's GPU, and doesn't even have its signals mapped.
    pub fn forked() {
        CURRENT.store(ptr::null_mut(), Release);
        queue::forked();
        completion::forked();
        code_objects::forked();
        losses::forked();
    }
}

unsafe extern "C-unwind" fn init() -> hsa_status_t {
    // Read first: the call that starts a session is not a further user of it.
    let session = HsaSession::current();
    // SAFETY: this is the hook's wrapper, and the function has no arguments.
    let status = unsafe { INIT.next()() };
    if let (HSA_STATUS_SUCCESS, Some(session)) = (status, session) {
        let _ = session
            .further_users
            .fetch_update(Release, Acquire, |users| users.checked_add(1));
    }
    status
}

/// HSA counts its users and doesn't tell the count, so a call may be the one that ends it unless
/// we have seen a further user come.
unsafe extern "C-unwind" fn shut_down() -> hsa_status_t {
    // SAFETY: this is the hook's wrapper, and the function has no arguments.
    let shut_down = || unsafe { SHUT_DOWN.next()() };
    let Some(session) = HsaSession::current() else {
        return shut_down();
    };
    let leave = |users: u32| (users != UNKNOWN).then(|| users.wrapping_sub(1));
    session.leaving.fetch_add(1, AcqRel);
    let is_further = matches!(
        session.further_users.fetch_update(AcqRel, Acquire, leave),
        Ok(1..)
    );
    let status = is_further.then(shut_down);
    session.leaving.fetch_sub(1, AcqRel);
    if let Some(status) = status {
        return status;
    }
    // Or one of those calls would be the last.
    let began = Instant::now();
    while session.leaving.load(Acquire) != 0 && began.elapsed() < env::wait_limit() {
        thread::nap();
    }
    completion::settle();
    observer::hsa_may_end();
    *session.shutdowns.lock() += 1;
    queue::wait_until_out();
    let status = shut_down();
    // HSA itself can't be asked, since another thread may be starting it again.
    let is_current = || HsaSession::current().is_some_and(|it| ptr::eq(it, session));
    if !session.tables.is_unwrapped(slots::hsa_shut_down) && is_current() {
        *session.shutdowns.lock() -= 1;
        observer::hsa_goes_on();
    } else {
        session.end();
    }
    status
}
