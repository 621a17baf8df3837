//! External correlation ids: a stack for each context and thread, or a tool's answer for each event.

use crate::context::{self, Context, MAX_CONTEXTS};
use crate::foreign::IdRequest;
use crate::subscriber::Subscriber;
use crate::thread::{self, Shared, Thread};
use crate::{Operation, Result};
use rocscope_abi::sdk::*;
use rocscope_sync::{Lock, PerThread, memory};
use std::collections::BTreeMap;
use std::hint::cold_path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

#[derive(Default)]
pub(crate) struct ExternalIds {
    /// False until the first push or request service, so that most contexts pay one load.
    in_use: AtomicBool,
    stacks: Lock<BTreeMap<u64, Vec<u64>>>,
    /// The top of the main thread's stack, which threads with an empty one inherit.
    inherited: AtomicU64,
    requests: OnceLock<Requests>,
}

struct Requests {
    kinds: u64,
    ask: IdRequest,
}

/// A copy of the top of each of a thread's stacks, which the hot path reads without a lock.
pub(crate) struct StackTops {
    present: [AtomicBool; MAX_CONTEXTS],
    ids: [AtomicU64; MAX_CONTEXTS],
}

impl StackTops {
    pub const fn new() -> Self {
        Self {
            present: [const { AtomicBool::new(false) }; MAX_CONTEXTS],
            ids: [const { AtomicU64::new(0) }; MAX_CONTEXTS],
        }
    }

    fn get(&self, context: &Context) -> Option<u64> {
        self.present
            .get(context.index)?
            .load(Acquire)
            .then(|| Some(self.ids.get(context.index)?.load(Relaxed)))?
    }

    fn set(&self, context: &Context, top: Option<u64>) {
        if let Some((present, id)) = self
            .present
            .get(context.index)
            .zip(self.ids.get(context.index))
        {
            id.store(top.unwrap_or(0), Relaxed);
            present.store(top.is_some(), Release);
        }
    }
}

impl Context {
    /// An empty `kinds` means all of them.
    pub fn request_external_ids(&self, kinds: &[u32], ask: IdRequest) -> Result {
        if ask.is_null() {
            return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
        }
        let known = 1..ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_LAST as u32;
        if !kinds.iter().all(|kind| known.contains(kind)) {
            return Err(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND);
        }
        let kinds = known
            .filter(|kind| kinds.is_empty() || kinds.contains(kind))
            .fold(0, |all, kind| all | 1 << kind);
        let ids = &self.external_ids;
        ids.requests
            .set(Requests { kinds, ask })
            .map_err(|_| ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED)?;
        ids.in_use.store(true, Release);
        Ok(())
    }

    pub fn push_external_id(&self, thread_id: u64, id: u64) -> Result {
        self.change_stack(thread_id, |stack| memory::try_push(stack, id))?
            .map_err(|_| ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    }

    /// An empty stack gives 0.
    pub fn pop_external_id(&self, thread_id: u64) -> Result<u64> {
        self.change_stack(thread_id, |stack| stack.pop().unwrap_or(0))
    }

    fn change_stack<T>(
        &self,
        thread_id: u64,
        change: impl FnOnce(&mut Vec<u64>) -> T,
    ) -> Result<T> {
        if thread_id == 0 {
            return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
        }
        let own = Thread::current()
            .map(Thread::shared)
            .filter(|own| own.id() == thread_id);
        let ids = &self.external_ids;
        let mut stacks = ids.stacks.lock();
        ids.in_use.store(true, std::sync::atomic::Ordering::SeqCst);
        // The map can't refuse to grow.
        if !stacks.contains_key(&thread_id) && memory::is_short() {
            return Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES);
        }
        let stack = stacks.entry(thread_id).or_default();
        let result = change(stack);
        let top = stack.last().copied();
        if thread_id == thread::main_id() {
            ids.inherited.store(top.unwrap_or(0), Relaxed);
        }
        match own.or_else(|| {
            Thread::pool()
                .shared()
                .find(|thread| thread.id() == thread_id)
        }) {
            Some(thread) => thread.tops.set(self, top),
            // No exit handler will tidy up after a thread that we have never seen.
            None if top.is_none() => _ = stacks.remove(&thread_id),
            None => {}
        }
        Ok(result)
    }
}

impl Subscriber {
    /// The id for a new event that `owner` caused.
    #[inline(always)]
    pub(crate) fn external_id(
        &self,
        thread: &Thread,
        owner: &Shared,
        operation: Operation,
        internal_id: u64,
    ) -> u64 {
        if self.context.external_ids.in_use.load(Relaxed) {
            cold_path();
            self.find_external_id(thread, owner, operation, internal_id)
        } else {
            0
        }
    }

    #[inline(never)]
    fn find_external_id(
        &self,
        thread: &Thread,
        owner: &Shared,
        operation: Operation,
        internal_id: u64,
    ) -> u64 {
        let answer = self.requests().and_then(|requests| {
            let _entered = self.tool.enter(thread)?;
            requests.ask.call(
                owner.id(),
                self.context.id(),
                self.kinds.request,
                operation,
                internal_id,
            )
        });
        answer.unwrap_or_else(|| self.pushed_id(owner))
    }

    /// A tool may push an id from its ENTER callback, and expects the rest of the event to carry it.
    #[inline(always)]
    pub(crate) fn refresh_external_id(&self, owner: &Shared, id: &mut u64) {
        if self.context.external_ids.in_use.load(Relaxed) {
            cold_path();
            if self.requests().is_none() {
                *id = self.pushed_id(owner);
            }
        }
    }

    #[inline(never)]
    fn requests(&self) -> Option<&Requests> {
        self.context
            .external_ids
            .requests
            .get()
            .filter(|requests| requests.kinds & 1 << self.kinds.request as u32 != 0)
    }

    #[inline(never)]
    fn pushed_id(&self, owner: &Shared) -> u64 {
        owner
            .tops
            .get(self.context)
            .unwrap_or_else(|| self.context.external_ids.inherited.load(Relaxed))
    }
}

fn contexts_with_ids() -> impl Iterator<Item = &'static Context> {
    context::all().filter(|context| {
        context
            .external_ids
            .in_use
            .load(std::sync::atomic::Ordering::SeqCst)
    })
}

/// Picks up what other threads pushed for this one before its first event.
pub(crate) fn thread_began(thread: &Shared) {
    for context in contexts_with_ids() {
        if let Some(stacks) = context.external_ids.stacks.lock_unless_nested() {
            thread.tops.set(
                context,
                stacks
                    .get(&thread.id())
                    .and_then(|stack| stack.last().copied()),
            );
        }
    }
}

pub(crate) fn thread_ended(thread: &Shared, thread_id: u64) {
    for context in contexts_with_ids() {
        if let Some(mut stacks) = context.external_ids.stacks.lock_unless_nested() {
            stacks.remove(&thread_id);
            thread.tops.set(context, None);
        }
    }
}

/// The forking thread keeps its stacks, under the id that it has as the child's main thread.
pub(crate) fn forked(id_in_parent: Option<u64>) {
    for context in contexts_with_ids() {
        let mut stacks = context.external_ids.stacks.lock();
        let own = id_in_parent
            .and_then(|id| stacks.remove(&id))
            .unwrap_or_default();
        context
            .external_ids
            .inherited
            .store(own.last().copied().unwrap_or(0), Relaxed);
        *stacks = BTreeMap::from([(thread::main_id(), own)]);
    }
}
