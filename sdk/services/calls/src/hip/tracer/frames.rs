//! A thread's calls in progress. HIP's tracer gets two separate callbacks for each, so they can't
//! live on the stack.

use std::cell::{Cell, UnsafeCell};
use std::mem::{self, MaybeUninit};

use rocscope_sync::{PerThread, ThreadSlot, warn_once};

use super::results::ResultWatch;
use crate::hip::HipCall;

/// Calls nest only when a tool calls HIP from its callback.
const MAX_DEPTH: usize = 8;

/// Who makes a call that begins now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// The program, or a tool's callback.
    Program,
    /// HIP itself, inside a traced call. No dispatch table would see it.
    Hip,
    Sdk,
}

pub struct Frame {
    pub call: HipCall,
    pub result: Option<ResultWatch>,
}

pub struct Frames {
    /// The first `depth` are initialised, and each is used only by its own `open` and `close`.
    calls: [UnsafeCell<MaybeUninit<Frame>>; MAX_DEPTH],
    depth: Cell<usize>,
    caller: Cell<Caller>,
}

impl PerThread for Frames {
    rocscope_sync::per_thread!(Frames);

    fn new(_slot: ThreadSlot) -> Self {
        Self {
            calls: [const { UnsafeCell::new(MaybeUninit::uninit()) }; _],
            depth: Cell::new(0),
            caller: Cell::new(Caller::Program),
        }
    }

    fn release(&'static self) {
        self.depth.set(0);
        self.caller.set(Caller::Program);
    }
}

impl Frames {
    /// `None` for a call of the program's that there is no room to keep.
    #[inline(always)]
    pub fn caller() -> Option<Caller> {
        let has_room = |frames: &&Self| {
            frames.caller.get() != Caller::Program || frames.depth.get() < MAX_DEPTH
        };
        let caller = Self::current()
            .filter(has_room)
            .map(|frames| frames.caller.get());
        if caller.is_none() {
            warn_once!(
                "out of memory, or HIP calls nest over {MAX_DEPTH} deep: some are not traced"
            );
        }
        caller
    }

    /// Keeps `call` until [`Self::close`], unless an exception leaves `enter`: then HIP never
    /// reports the call's end.
    #[inline(always)]
    pub fn open(&self, call: impl FnOnce() -> Frame, enter: impl FnOnce(&mut Frame)) {
        let Some(frame) = self.calls.get(self.depth.get()) else {
            return;
        };
        // SAFETY: the frame at `depth` is free.
        let call = unsafe { (*frame.get()).write(call()) };
        self.depth.set(self.depth.get() + 1);
        let mut innermost = Innermost(self, call);
        enter(innermost.call());
        mem::forget(innermost);
        self.caller.set(Caller::Hip);
    }

    /// # Safety
    /// Each call pairs with the latest `open` that has returned and is not yet closed.
    #[inline(always)]
    pub unsafe fn close(&self, exit: impl FnOnce(&mut Frame)) {
        let Some(frame) = self.calls.get(self.depth.get().wrapping_sub(1)) else {
            return;
        };
        self.caller.set(Caller::Program);
        exit(Innermost(self, frame.get().cast()).call());
    }

    /// Makes a HIP call that no tool sees.
    #[inline(always)]
    pub fn hidden<T>(&self, call: impl FnOnce() -> T) -> T {
        let outer = self.caller.replace(Caller::Sdk);
        let result = call();
        self.caller.set(outer);
        result
    }
}

/// Owns the innermost frame, and pops it when dropped.
struct Innermost<'a>(&'a Frames, *mut Frame);

impl Innermost<'_> {
    #[inline(always)]
    fn call(&mut self) -> &mut Frame {
        // SAFETY: the frame is initialised, and nothing else refers to it.
        unsafe { &mut *self.1 }
    }
}

impl Drop for Innermost<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: as in `call`. It is not used again.
        unsafe { self.1.drop_in_place() };
        self.0.depth.set(self.0.depth.get() - 1);
    }
}
