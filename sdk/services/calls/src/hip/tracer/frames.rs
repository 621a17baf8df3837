//! A thread's calls in progress. HIP's tracer gets two separate callbacks for each, so they can't
//! live on the stack.

use std::cell::{Cell, UnsafeCell};
use std::mem::{self, MaybeUninit};

use rocscope_abi::functions::Target;
use rocscope_sync::{PerThread, ThreadSlot, warn_once};

use super::results::{ResultWatch, ThreadErrors};
use crate::hip::{DirectCall, HipCall};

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
    /// If there is one, `call` only holds the payload.
    pub direct: Option<DirectCall>,
    pub result: Option<ResultWatch>,
}

pub struct Frames {
    /// The first `depth` are each used only by their own `open` and `close`. The first `made` are
    /// initialised, and are used again and again, since a frame is too large to be made for each call.
    calls: [UnsafeCell<MaybeUninit<Frame>>; MAX_DEPTH],
    made: Cell<usize>,
    depth: Cell<usize>,
    caller: Cell<Caller>,
    pub errors: Cell<Option<ThreadErrors>>,
}

impl PerThread for Frames {
    rocscope_sync::per_thread!(Frames);

    fn new(_slot: ThreadSlot) -> Self {
        Self {
            calls: [const { UnsafeCell::new(MaybeUninit::uninit()) }; _],
            made: Cell::new(0),
            depth: Cell::new(0),
            caller: Cell::new(Caller::Program),
            errors: Cell::new(None),
        }
    }

    fn release(&'static self) {
        // Calls that never ended have left their frames open.
        if self.depth.replace(0) != 0 {
            self.made.set(0);
        }
        self.caller.set(Caller::Program);
        self.errors.set(None);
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

    /// Keeps a call of `target` until [`Self::close`], unless an exception leaves `enter`: then HIP
    /// never reports the call's end.
    #[inline(always)]
    pub fn open(&self, target: Target, enter: impl FnOnce(&mut Frame)) {
        let Some(frame) = self.calls.get(self.depth.get()) else {
            return;
        };
        // SAFETY: the frame at `depth` is free, and is initialised before it is used.
        let call = unsafe {
            if self.depth.get() >= self.made.get() {
                self.make(&mut *frame.get(), target);
            }
            (*frame.get()).assume_init_mut()
        };
        call.call.api.renew(target);
        self.depth.set(self.depth.get() + 1);
        let mut innermost = Innermost(self, call);
        enter(innermost.call());
        mem::forget(innermost);
        self.caller.set(Caller::Hip);
    }

    #[cold]
    #[inline(never)]
    fn make(&self, place: &mut MaybeUninit<Frame>, target: Target) {
        place.write(Frame {
            call: HipCall::new(target),
            direct: None,
            result: None,
        });
        self.made.set(self.depth.get() + 1);
    }

    /// # Safety
    /// Each call pairs with the latest `open` that has returned and is not yet closed.
    #[inline(always)]
    pub unsafe fn close(&self, exit: impl FnOnce(&mut Frame)) {
        let Some(frame) = self.calls.get(self.depth.get().wrapping_sub(1)) else {
            return;
        };
        self.caller.set(Caller::Program);
        let mut innermost = Innermost(self, frame.get().cast());
        exit(innermost.call());
        // The compiler would call a shared copy of the destructor.
        mem::ManuallyDrop::new(innermost).pop();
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

    #[inline(always)]
    fn pop(&mut self) {
        let Frame {
            call,
            direct,
            result,
        } = self.call();
        if direct.take().is_none() {
            call.close();
        }
        *result = None;
        self.0.depth.set(self.0.depth.get() - 1);
    }
}

impl Drop for Innermost<'_> {
    fn drop(&mut self) {
        self.pop();
    }
}
