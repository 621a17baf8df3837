//! Tools: finding them, configuring them, and finalising each exactly once.

pub mod attachment;
mod discovery;
mod finalization;
mod list;

pub use discovery::discover;
pub use finalization::{finalization_status, finalize_before_later_destructors, is_exiting};

use crate::foreign::{Attachment, Configure, Finalize};
use crate::thread::{Shared, Thread};
use crate::{Result, buffer, context, runtime, service};
use atomic::Atomic;
use rocscope_abi::sdk::*;
use rocscope_lean::library::Library;
use rocscope_lean::objects;
use rocscope_sync::shutdown::{GateGuard, ShutdownGate};
use rocscope_sync::{PerThread, Registry, contain, delivery, env, locking_is_safe, scoped, warn};
use std::cell::Cell;
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// The SDK release whose ABI this is.
pub const VERSION: rocprofiler_version_triplet_t = rocprofiler_version_triplet_t {
    major: 1,
    minor: 0,
    patch: 0,
};
const VERSION_TEXT: &CStr = c"1.0.0";

/// One for each bit of `EnteredGates`.
const MAX_TOOLS: usize = 64;
/// Far from zero and from other handles, so that a mix-up is refused.
const FIRST_HANDLE: u32 = 0x5c00_0001;

static TOOLS: Registry<Tool, MAX_TOOLS> = Registry::new();

thread_local! {
    static CONFIGURING: Cell<Option<&'static Tool>> = const { Cell::new(None) };
}

#[derive(Clone, Copy, PartialEq, bytemuck::NoUninit)]
#[repr(u8)]
enum Stage {
    Configuring,
    Running,
    /// Work in flight is still reported, and no context may start.
    Draining,
    /// It has all of its records, and its `finalize` waits for its library's destructors.
    Drained,
    /// Inside its own `finalize`.
    Finalizing,
    Finalized,
    /// It declined, failed or got stuck.
    LeftOut,
}

pub struct Tool {
    index: usize,
    configure: Configure,
    finalize: OnceLock<Finalize>,
    attachment: OnceLock<Attachment>,
    is_attached: AtomicBool,
    detach_wanted: AtomicBool,
    stage: Atomic<Stage>,
    /// Events reach it through this.
    gate: ShutdownGate,
    /// It asked to be finalised at a moment when that had to wait.
    finalize_wanted: AtomicBool,
    /// At exit its `finalize` comes when AMD's SDK would call it, which may be after its destructors.
    finalizes_late: AtomicBool,
    finalizing_thread: AtomicU64,
}

impl Tool {
    fn is_at(&self, stages: &[Stage]) -> bool {
        stages.contains(&self.stage.load(SeqCst))
    }

    fn advance(&self, from: Stage, to: Stage) -> bool {
        self.stage
            .compare_exchange(from, to, SeqCst, SeqCst)
            .is_ok()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.gate.is_open()
    }

    /// The tool isn't finalised while the result lives. `None` once it is closed.
    #[inline(always)]
    pub(crate) fn enter<'a>(&self, thread: &'a Thread) -> Option<GateGuard<'a>> {
        self.gate.enter(&thread.shared().entered)
    }

    /// After closing: whether every other thread left the tool in time.
    fn wait_for_callbacks(&self) -> bool {
        let own = Thread::existing().map(Thread::shared);
        let is_another = |&thread: &&Shared| !own.is_some_and(|own| std::ptr::eq(own, thread));
        self.gate.wait_until_empty(env::wait_limit(), || {
            Thread::pool()
                .shared()
                .filter(is_another)
                .map(|thread| &thread.entered)
        })
    }

    pub(crate) fn is_running(&self) -> bool {
        self.is_at(&[Stage::Running])
    }

    /// Whether it may start contexts.
    pub(crate) fn is_active(&self) -> bool {
        self.is_at(&[Stage::Configuring, Stage::Running])
    }

    pub(crate) fn takes_records(&self) -> bool {
        !self.is_at(&[Stage::Finalized, Stage::LeftOut])
    }

    /// Where its code is, for messages.
    pub(crate) fn path(&self) -> String {
        let address = self.configure.address();
        let path = objects::find(|object| {
            object
                .contains(address)
                .then(|| String::from_utf8_lossy(object.path()).into_owned())
        });
        path.filter(|path| !path.is_empty())
            .unwrap_or_else(|| "the program".to_owned())
    }

    fn handle(&self) -> u32 {
        FIRST_HANDLE + self.index as u32
    }

    /// Runs the tool's code with the right to make contexts and buffers. Tools may load other tools.
    fn configuring<T>(&'static self, work: impl FnOnce() -> T) -> T {
        scoped::with(&CONFIGURING, Some(self), work)
    }

    /// Stops its contexts. Events that are under way no longer reach it.
    fn close(&self) {
        self.gate.close();
        context::of_tool(self).for_each(|context| _ = context.switch_off());
    }

    fn leave_out(&self) {
        self.stage.store(Stage::LeftOut, SeqCst);
        self.close();
    }
}

/// The tool on whose behalf contexts, buffers and services may be set up now.
pub fn being_configured() -> Result<&'static Tool> {
    // A tool may hand its set-up to another thread.
    let elsewhere = || {
        TOOLS
            .iter()
            .filter(|tool| tool.is_at(&[Stage::Configuring]))
            .last()
    };
    CONFIGURING
        .get()
        .or_else(elsewhere)
        .ok_or(ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED)
}

/// 0 before there is any tool, -1 while one initialises, and then 1.
pub fn initialization_status() -> i32 {
    if being_configured().is_ok() {
        -1
    } else {
        TOOLS.get(0).is_some().into()
    }
}

/// For set-up that AMD's SDK allows before there is any tool, as well as while one initialises.
pub fn not_yet_initialized() -> Result {
    (initialization_status() <= 0)
        .then_some(())
        .ok_or(ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED)
}

/// Adds a tool at any time, together with any others that have been loaded since the last search.
/// A null function asks only for that search.
pub fn force_configure(configure: Configure) -> Result {
    if is_exiting() {
        return Err(ROCPROFILER_STATUS_ERROR_FINALIZED);
    }
    if configure.is_null() {
        finalization::finalize_late(|| discovery::discover_with(None));
        return Ok(());
    }
    discovery::discover_with(Some(configure));
    TOOLS
        .iter()
        .any(|tool| tool.configure.address() == configure.address())
        .then_some(())
        .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
}

/// Detaches and finalises the tools that have asked for it.
fn serve_requests() {
    let serve = || {
        attachment::detach_those_that_asked();
        finalization::finalize_those_that_asked();
    };
    if delivery::in_callback() {
        // The rest of their records can't be delivered until this callback has returned.
        delivery::defer_until_callback_ends(serve);
    } else if locking_is_safe() {
        contain(serve);
    }
}

/// Leaves out the tools that an exception catches half started. They would keep configuration open.
struct Starting(Vec<&'static Tool>);

impl Drop for Starting {
    fn drop(&mut self) {
        for tool in self
            .0
            .iter()
            .filter(|tool| tool.is_at(&[Stage::Configuring]))
        {
            tool.leave_out();
            warn!(
                "an exception interrupted the start of the tool in {}, so it is left out",
                tool.path()
            );
        }
    }
}

/// Configures every function that is new, and then initialises those tools, in order.
fn start(functions: impl IntoIterator<Item = Configure>) {
    let version = (
        VERSION.major * 10_000 + VERSION.minor * 100 + VERSION.patch,
        VERSION_TEXT,
    );
    let (mut starting, mut configured) = (Starting(Vec::new()), Vec::new());
    for tool in functions.into_iter().filter_map(add) {
        starting.0.push(tool);
        // Opened for good, so that no `dlclose` takes its callbacks away.
        let library = Library::loaded(|object| object.contains(tool.configure.address()));
        match tool.configuring(|| {
            tool.configure
                .call(version, tool.index as u32, tool.handle())
        }) {
            Some((initialize, finalize)) => {
                tool.finalize.get_or_init(|| finalize);
                let attachable = library.and_then(|it| discovery::attach_point(it, tool.configure));
                if let Some(attachment) =
                    tool.configuring(|| attachable?.call(version, tool.index as u32, tool.handle()))
                {
                    tool.attachment.get_or_init(|| attachment);
                }
                configured.push((tool, initialize));
            }
            None => tool.leave_out(),
        }
    }
    for &(tool, initialize) in &configured {
        let failure = tool.configuring(|| initialize.call(finalization::finalize_on_request));
        if failure == 0 {
            buffer::start_threads(tool);
            tool.advance(Stage::Configuring, Stage::Running);
            finalize_before_later_destructors();
        } else {
            tool.leave_out();
            warn!(
                "the tool in {} failed to initialise (it returned {failure}), and is left out",
                tool.path()
            );
        }
    }
    if !configured.is_empty() {
        service::subscriptions_changed();
        runtime::introduce_all();
        finalization::finalize_those_that_asked();
    }
}

/// `None` for a function that is known already: however it was found, it is one tool.
fn add(configure: Configure) -> Option<&'static Tool> {
    let new = |index| Tool {
        index,
        configure,
        finalize: OnceLock::new(),
        attachment: OnceLock::new(),
        is_attached: AtomicBool::new(false),
        detach_wanted: AtomicBool::new(false),
        stage: Atomic::new(Stage::Configuring),
        gate: ShutdownGate::new(index),
        finalize_wanted: AtomicBool::new(false),
        finalizes_late: AtomicBool::new(false),
        finalizing_thread: AtomicU64::new(0),
    };
    let added = TOOLS.find_or_add(
        |known| known.configure.address() == configure.address(),
        new,
    );
    if added.is_none() {
        rocscope_sync::warn_once!(
            "there are more than {MAX_TOOLS} tools: the later ones are left out"
        );
    }
    added.and_then(|(tool, is_new)| is_new.then_some(tool))
}

/// In a forked child, a tool that another thread was starting or ending stays half done.
pub(crate) fn forked() {
    discovery::forked();
    let half_done = |tool: &&Tool| match CONFIGURING.get() {
        Some(_) => false,
        None => tool.is_at(&[Stage::Configuring, Stage::Draining, Stage::Finalizing]),
    };
    TOOLS.iter().filter(half_done).for_each(Tool::leave_out);
}

/// For a child in which no lock may be taken. Returns whether any tool was running.
pub(crate) fn abandon_all() -> bool {
    let any_open = TOOLS.iter().any(Tool::is_open);
    for tool in TOOLS.iter() {
        tool.stage.store(Stage::LeftOut, SeqCst);
        tool.gate.close();
    }
    any_open
}
