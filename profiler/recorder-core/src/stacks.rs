//! Where launches, copies, allocations and waits come from.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use rocscope_format::{CallSite, FrameAddress, Module, Stack, Symbol};
use rocscope_sync::{Lock, PerThread, ThreadSlot, per_thread};
use rocscope_unwind::{ModuleFile, SourceLine, StackFrame, Unwinder};

use crate::event::{Moment, SourceEvent};
use crate::output::Output;
use crate::recorder::ThreadRecorder;
use crate::store::Metadata;
use crate::sys::Errno;

/// Whether the function of HIP or CUDA with this name allocates memory.
pub fn allocates(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name);
    let mut parts = ["Malloc", "Alloc", "MemCreate"].iter();
    parts.any(|part| name.contains(part)) && !name.contains("Get")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// Of HIP or CUDA.
    Call,
    /// With its own id: outside a traced call, it shares its correlation id with the range around it.
    Dispatch(u64),
    Memory,
}

#[derive(Default)]
struct ThreadStacks {
    /// That of the store that the other fields belong to.
    generation: Cell<u32>,
    /// The id of the latest call whose stack was recorded, which its work shares.
    call: Cell<u64>,
    unwinder: RefCell<Unwinder>,
}

impl PerThread for ThreadStacks {
    per_thread!(ThreadStacks);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }

    fn adopt(&'static self) {
        if let Ok(mut unwinder) = self.unwinder.try_borrow_mut() {
            unwinder.forget_thread();
        }
    }
}

/// Records the stack as an operation begins, or else as it ends if a window opened meanwhile.
/// `postponed` is the time at which it began, in that case.
pub fn note(event: SourceEvent, postponed: &mut u64, subject: Subject) -> Option<()> {
    if event.moment == Moment::End && *postponed == 0 {
        return None;
    }
    let recorder = ThreadRecorder::current()?;
    if event.moment == Moment::End {
        (recorder.capture().met_window_since(*postponed)).then_some(())?;
    } else if recorder.capture().is_recording() {
        *postponed = 0;
    } else {
        *postponed = recorder.now();
        return None;
    }
    let (thread, output) = (ThreadStacks::current()?, recorder.output());
    let mut unwinder = thread.unwinder.try_borrow_mut().ok()?;
    if thread.generation.replace(output.store.generation) != output.store.generation {
        *unwinder = Unwinder::default();
        thread.call.set(0);
    }
    // With `AMD_DIRECT_DISPATCH=0` a thread of HIP's submits the work, under the id of the call.
    if event.id == thread.call.get() || event.thread != recorder.thread().id.get() {
        return None;
    }
    let stack = unwinder.identify(|frames, is_cut| {
        let stored = store(output, frames, is_cut);
        (stored.inspect_err(|&errno| output.store.count_failure(errno))).ok()
    })?;
    let (call, dispatch) = match subject {
        Subject::Dispatch(id) => (0, id),
        Subject::Call | Subject::Memory => (event.id, 0),
    };
    if subject == Subject::Call {
        thread.call.set(event.id);
    }
    recorder.write(&CallSite {
        stack,
        call,
        dispatch,
    });
    Some(())
}

/// The ids of what one recording holds already.
#[derive(Default)]
struct Stored {
    generation: u32,
    modules: BTreeMap<ModuleFile, u32>,
    lines: BTreeMap<SourceLine, u32>,
    stacks: BTreeMap<(Vec<u8>, bool), u32>,
}

static STORED: Lock<Option<Stored>> = Lock::new(None);

fn store(output: &Output, frames: &[StackFrame], is_cut: bool) -> Result<u32, Errno> {
    let (generation, mut id) = (output.store.generation, 0);
    output.file()?;
    output.store.describe(|out| {
        let mut stored = STORED.lock();
        stored.take_if(|it| it.generation != generation);
        let stored = stored.get_or_insert_with(|| Stored {
            generation,
            ..Stored::default()
        });
        id = stored.stack(out.ok_or(Errno::BUSY)?, frames, is_cut)?;
        Ok(())
    })?;
    Ok(id)
}

impl Stored {
    fn stack(&mut self, out: &mut Metadata, all: &[StackFrame], cut: bool) -> Result<u32, Errno> {
        let mut key = (Vec::new(), cut);
        for frame in all {
            self.frame(out, frame)?.append_to(&mut key.0);
        }
        let (frames, is_cut) = (key.0.as_slice(), cut);
        intern(&mut self.stacks, &key, |id| {
            out.write(&Stack { id, frames, is_cut })
        })
    }

    fn frame(&mut self, out: &mut Metadata, frame: &StackFrame) -> Result<FrameAddress, Errno> {
        match *frame {
            StackFrame::Native(file, offset) => {
                let module = intern(&mut self.modules, file, |id| {
                    out.write(&Module {
                        id,
                        path: &file.path,
                        build_id: &file.build_id,
                        size: file.size,
                        modified: file.modified_ns,
                    })
                })?;
                Ok(FrameAddress { module, offset })
            }
            StackFrame::Python(source) => {
                let module = FrameAddress::INTERPRETED;
                let id = intern(&mut self.lines, source, |id| {
                    out.write(&Symbol {
                        module,
                        offset: id.into(),
                        function: &source.function,
                        file: &source.file,
                        line: source.line,
                    })
                })?;
                let offset = id.into();
                Ok(FrameAddress { module, offset })
            }
        }
    }
}

/// The id of `key`, counted from 1. A new one is given out only if `write` could record it.
fn intern<K: Ord + Clone>(
    ids: &mut BTreeMap<K, u32>,
    key: &K,
    write: impl FnOnce(u32) -> Result<(), Errno>,
) -> Result<u32, Errno> {
    if let Some(&id) = ids.get(key) {
        return Ok(id);
    }
    let id = ids.len() as u32 + 1;
    write(id)?;
    ids.insert(key.clone(), id);
    Ok(id)
}
