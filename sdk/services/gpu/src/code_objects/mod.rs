//! Code objects and their symbols: telling tools when they load and unload, and late tools of those
//! that are loaded already.

pub mod host_symbols;
pub mod kernel_ids;
pub mod loaded;
mod notices;
mod registers;

use crate::session::{HsaSession, LAYER};
use notices::{Listeners, Notice};
use rocscope_abi::hsa::*;
use rocscope_hsa::SlotHook;
use rocscope_hsa::loader::Loader;
use rocscope_sdk_core::{Finalizing, thread_id, tool};
use rocscope_sync::{Lock, Notifier, contain, env};
use std::ffi::c_char;
use std::mem;
use std::time::Instant;

static FREEZE: SlotHook<slots::hsa_executable_freeze> = SlotHook::new(slots::hsa_executable_freeze);
static DESTROY: SlotHook<slots::hsa_executable_destroy> =
    SlotHook::new(slots::hsa_executable_destroy);

/// In the order of loading.
static EXECUTABLES: Lock<Executables> = Lock::new(Executables {
    list: Vec::new(),
    next_number: 0,
    departed: Listeners::nobody(),
    told_of_all: Listeners::nobody(),
});
static LOAN_ENDED: Notifier = Notifier::new();

struct Executables {
    list: Vec<Executable>,
    next_number: u64,
    /// Of tools that are leaving. They would not hear the unload of what loads from now on.
    departed: Listeners,
    /// Some of those that have heard of every executable in the list.
    told_of_all: Listeners,
}

struct Executable {
    /// Unlike the handle, never reused.
    number: u64,
    /// `None` once it is destroyed.
    handle: Option<hsa_executable_t>,
    contents: Contents,
    told: Listeners,
}

enum Contents {
    /// Nobody has subscribed to anything yet.
    Unread,
    Read(Vec<Notice>),
    /// This thread is running tools' callbacks for it, and will look at it again afterwards.
    LentTo(u64),
}

impl Executables {
    fn listeners(&self) -> Listeners {
        Listeners::current().without(self.departed)
    }

    fn numbered(&mut self, number: u64) -> Option<&mut Executable> {
        self.list.iter_mut().find(|known| known.number == number)
    }

    fn add(&mut self, handle: hsa_executable_t) -> Option<&mut Executable> {
        if self.list.iter().any(|known| known.handle == Some(handle)) {
            return None;
        }
        self.next_number += 1;
        self.told_of_all = Listeners::nobody();
        self.list.push(Executable {
            number: self.next_number,
            handle: Some(handle),
            contents: Contents::Unread,
            told: Listeners::nobody(),
        });
        self.list.last_mut()
    }
}

impl Executable {
    /// Gives its kernels their ids. The lock keeps the executable from being destroyed meanwhile.
    fn read(&mut self, session: &HsaSession) {
        if let (Contents::Unread, Some(handle)) = (&self.contents, self.handle) {
            // SAFETY: the executable is frozen, and hasn't been destroyed.
            let read = |loader: Loader| unsafe { loader.code_objects(handle) };
            let objects = Loader::new(&session.runtime).map(read).unwrap_or_default();
            self.contents = Contents::Read(notices::describe(session, objects));
        }
    }

    fn lend(&mut self) -> Option<Loan> {
        let Contents::Read(notices) = &mut self.contents else {
            return None;
        };
        let notices = mem::take(notices);
        self.contents = Contents::LentTo(thread_id());
        Some(Loan {
            number: self.number,
            notices,
        })
    }

    /// Lends it if some listener hasn't heard of it.
    fn lend_for(&mut self, listeners: Listeners) -> Option<Loan> {
        let loan = (!self.told.include(listeners)).then(|| self.lend())??;
        self.told = self.told.with(listeners);
        Some(loan)
    }
}

/// An executable's notices, taken out so that callbacks run without the lock. Dropping returns them.
struct Loan {
    number: u64,
    notices: Vec<Notice>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(owner) = EXECUTABLES.lock().numbered(self.number) {
            owner.contents = Contents::Read(mem::take(&mut self.notices));
        }
        LOAN_ENDED.notify_all();
    }
}

pub fn watch(session: &HsaSession) {
    DESTROY.install(&session.tables, LAYER, destroy);
    FREEZE.install(&session.tables, LAYER, freeze);
    // The table comes late to an SDK that is loaded after HSA has started.
    let mut executables = EXECUTABLES.lock();
    for handle in Loader::new(&session.runtime)
        .iter()
        .flat_map(Loader::frozen_executables)
    {
        executables.add(handle);
    }
}

unsafe extern "C-unwind" fn freeze(
    handle: hsa_executable_t,
    options: *const c_char,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's.
    let status = unsafe { FREEZE.next()(handle, options) };
    if let (HSA_STATUS_SUCCESS, Some(session)) = (status, HsaSession::current()) {
        // This thread must tell the tools itself, before it can launch one of the kernels.
        let mut executables = EXECUTABLES.lock();
        let listeners = executables.listeners();
        let loan = executables
            .add(handle)
            .filter(|_| session.is_wanted())
            .and_then(|added| {
                contain(|| added.read(session));
                added.lend_for(listeners)
            });
        drop(executables);
        if let Some(mut loan) = loan {
            notices::load(&mut loan.notices, listeners);
            drop(loan);
            catch_up();
        }
    }
    status
}

unsafe extern "C-unwind" fn destroy(handle: hsa_executable_t) -> hsa_status_t {
    mark_destroyed(|known| known == handle);
    // SAFETY: the argument is the program's.
    unsafe { DESTROY.next()(handle) }
}

pub fn hsa_ended() {
    mark_destroyed(|_| true);
    kernel_ids::clear();
}

fn mark_destroyed(is_gone: impl Fn(hsa_executable_t) -> bool) {
    for executable in &mut EXECUTABLES.lock().list {
        executable.handle.take_if(|handle| is_gone(*handle));
    }
    unload_destroyed();
}

/// An executable stays listed until its last callback is over, so that a tool that leaves can wait.
fn unload_destroyed() {
    let next_due = || {
        let list = &mut EXECUTABLES.lock().list;
        list.retain(|known| known.handle.is_some() || !matches!(known.contents, Contents::Unread));
        let mut destroyed = list.iter_mut().filter(|known| known.handle.is_none());
        destroyed.find_map(Executable::lend)
    };
    while let Some(mut loan) = next_due() {
        notices::unload(&mut loan.notices, |everybody| everybody);
        notices::forget_ids(&loan.notices);
        let list = &mut EXECUTABLES.lock().list;
        list.retain(|known| known.number != loan.number);
    }
}

pub fn read_all(session: &HsaSession) {
    EXECUTABLES
        .lock()
        .list
        .iter_mut()
        .for_each(|executable| executable.read(session));
}

/// Most contexts that start or stop have nothing to do with code objects, and cost no walk.
pub fn audiences_changed() {
    let mut executables = EXECUTABLES.lock();
    let listeners = executables.listeners();
    if executables.told_of_all.include(listeners) {
        return;
    }
    let is_told = executables
        .list
        .iter()
        .all(|known| known.told.include(listeners));
    if is_told {
        executables.told_of_all = listeners;
    } else {
        drop(executables);
        catch_up();
    }
}

/// Does what is owed to listeners that are new, and what had to wait for a loan to end.
fn catch_up() {
    // A tool that is still initialising may not be ready for callbacks.
    while tool::initialization_status() >= 0 {
        let mut executables = EXECUTABLES.lock();
        let listeners = executables.listeners();
        let mut known = executables.list.iter_mut();
        let loan = known.find_map(|known| known.lend_for(listeners));
        drop(executables);
        let Some(mut loan) = loan else { break };
        notices::load(&mut loan.notices, listeners);
    }
    unload_destroyed();
}

/// A tool that leaves sees everything unloaded, the newest first.
pub fn unload_for(leaving: Finalizing) {
    let numbers: Vec<_> = {
        let mut executables = EXECUTABLES.lock();
        executables.departed = executables.departed.with(Listeners::current().of(leaving));
        executables.list.iter().map(|known| known.number).collect()
    };
    let began = Instant::now();
    for number in numbers.into_iter().rev() {
        let mut loan = None;
        LOAN_ENDED.wait_for(env::wait_limit().saturating_sub(began.elapsed()), || {
            let mut executables = EXECUTABLES.lock();
            executables.numbered(number).is_none_or(|known| {
                let is_busy = matches!(known.contents, Contents::LentTo(id) if id != thread_id());
                loan = known.lend();
                !is_busy
            })
        });
        if let Some(mut loan) = loan {
            notices::unload(&mut loan.notices, |everybody| leaving.among(everybody));
        }
    }
    unload_destroyed();
}

pub fn forked() {
    mem::forget(mem::take(&mut EXECUTABLES.lock().list));
    kernel_ids::clear();
}
