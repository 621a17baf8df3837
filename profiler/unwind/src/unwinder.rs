//! Walks one thread's stacks, and remembers those that it has seen.

use std::hint::cold_path;
use std::ops::Range;

use rocscope_lean::objects::{self, Object, UnloadCounter};
use rocscope_sync::{memory, warn_once};
use rustc_hash::FxHashMap;

use crate::machine::{self, Registers, StackMemory};
use crate::module::{LoadedModule, ModuleFile, Owner};
use crate::python::{Interpreter, SourceLine, Visit};
use crate::rule::{PlainRule, Rule};

/// A deeper stack keeps its innermost frames.
pub const MAX_DEPTH: usize = 256;
/// With the frames that are left out.
const MAX_STEPS: usize = 16 * MAX_DEPTH;

/// A stack is known by a word for each frame: a return address, or this and the number of a line.
const PYTHON: usize = 1 << (usize::BITS - 1);
/// The last word of a stack that goes on.
const CUT: usize = 0;

pub enum StackFrame<'a> {
    /// With the address that a byte of the calling instruction has in the file.
    Native(&'a ModuleFile, u64),
    Python(&'a SourceLine),
}

/// What is known of a return address.
struct Step {
    pc: usize,
    plain_rule: Option<PlainRule>,
    /// The index of the step that followed it last time, which mostly does so again.
    caller: u32,
    owner: Owner,
    module: u32,
    rule: Option<Rule>,
}

impl Step {
    #[inline(always)]
    fn unwind(&self, registers: Registers, memory: &StackMemory) -> Option<Registers> {
        let plain = self.plain_rule.as_ref();
        (plain.and_then(|rule| rule.apply(registers, memory))).or_else(|| {
            cold_path();
            self.rule.as_ref()?.apply(registers, memory)
        })
    }
}

/// All that holds only until a library is unloaded.
#[derive(Default)]
struct LoadedCode {
    steps: Vec<Step>,
    indices: FxHashMap<usize, u32>,
    /// The index of the step that walks begin with.
    first: u32,
    modules: Vec<LoadedModule>,
    interpreter: Option<Interpreter>,
    stack_ids: FxHashMap<Box<[usize]>, u32>,
}

impl LoadedCode {
    /// The index of the step at `pc`, which follows that at `callee`. `None` outside any module, as in
    /// code that the program has generated.
    #[inline(never)]
    fn look_up(&mut self, pc: usize, callee: u32) -> Option<u32> {
        let index = self.indices.get(&pc).copied().or_else(|| self.learn(pc))?;
        match self.steps.get_mut(callee as usize) {
            Some(callee) => callee.caller = index,
            None => self.first = index,
        }
        Some(index)
    }

    #[cold]
    fn learn(&mut self, pc: usize) -> Option<u32> {
        let address = pc.checked_sub(1).filter(|_| !memory::is_short())?;
        let step = objects::find(|object| {
            object.contains(address).then_some(())?;
            let known = self.modules.iter().position(|it| it.bias == object.bias());
            let module = known.unwrap_or_else(|| self.add_module(object, address));
            let rule = Rule::find(object, address);
            Some(Step {
                pc,
                plain_rule: rule.and_then(Rule::to_plain),
                caller: 0,
                owner: self.modules.get(module)?.owner,
                module: module as u32,
                rule,
            })
        })?;
        let index = self.steps.len() as u32;
        self.steps.push(step);
        self.indices.insert(pc, index);
        Some(index)
    }

    fn add_module(&mut self, object: &Object, address: usize) -> usize {
        // SAFETY: it is on the stack, and `self` is dropped once anything has been unloaded.
        let python = unsafe { Interpreter::find(object) };
        let module = LoadedModule::new(object, address, python.is_some());
        self.modules.push(module);
        match python {
            Some(Ok(interpreter)) => self.interpreter = Some(interpreter),
            Some(Err(name)) => {
                warn_once!("call stacks have only native frames: those of {name} cannot be read");
            }
            None => {}
        }
        self.modules.len() - 1
    }
}

#[derive(Default)]
struct PythonFrames {
    lines: Vec<SourceLine>,
    numbers: FxHashMap<SourceLine, usize>,
    scratch: SourceLine,
    /// The current stack's words, each with an address in the native frame that runs it.
    current: Vec<(usize, usize)>,
}

impl PythonFrames {
    /// Lines are known by their text, since a new code object may take the address of an old one.
    fn read(&mut self, interpreter: &Interpreter) {
        let mut placed = 0;
        interpreter.walk(MAX_DEPTH + 1, &mut self.scratch, |visit| match visit {
            Visit::Frame(line) => {
                let number = self.numbers.get(line).copied().unwrap_or_else(|| {
                    self.numbers.insert(line.clone(), self.lines.len());
                    self.lines.push(line.clone());
                    self.lines.len() - 1
                });
                self.current.push((PYTHON | number, usize::MAX));
            }
            Visit::RunBy(address) => {
                for frame in self.current.iter_mut().skip(placed) {
                    frame.1 = address;
                }
                placed = self.current.len();
            }
        });
    }
}

/// Belongs to one thread at a time, and to one process: a forked child makes a new one.
#[derive(Default)]
pub struct Unwinder {
    thread_stack: Option<Range<usize>>,
    counter: Option<UnloadCounter>,
    unloads: u64,
    code: LoadedCode,
    python: PythonFrames,
    words: Vec<usize>,
}

impl Unwinder {
    /// For another thread, which has taken over from one that ended.
    pub fn forget_thread(&mut self) {
        self.thread_stack = None;
    }

    /// The id of the caller's stack, from where the program called a GPU runtime. `name` gives that id
    /// for a stack that is new here, from its frames, the innermost first, and whether it is cut.
    pub fn identify(
        &mut self,
        name: impl FnOnce(&[StackFrame], bool) -> Option<u32>,
    ) -> Option<u32> {
        self.forget_unloaded_code();
        // The walk that comes upon an interpreter has not read its frames.
        if self.code.interpreter.is_none() {
            self.walk::<false>();
        }
        if self.code.interpreter.is_some() {
            self.walk::<true>();
        }
        if let Some(&id) = self.code.stack_ids.get(self.words.as_slice()) {
            return Some(id);
        }
        if memory::is_short() {
            return None;
        }
        let frames: Vec<_> = self.words.iter().map_while(|&it| self.frame(it)).collect();
        let id = name(&frames, frames.len() < self.words.len())?;
        self.code.stack_ids.insert(self.words.as_slice().into(), id);
        Some(id)
    }

    fn forget_unloaded_code(&mut self) {
        self.counter = self.counter.take().or_else(UnloadCounter::new);
        let unloads = self.counter.as_ref().map(UnloadCounter::get);
        if unloads != Some(self.unloads) {
            self.code = LoadedCode::default();
        }
        self.unloads = unloads.unwrap_or(u64::MAX);
    }

    fn frame(&self, word: usize) -> Option<StackFrame<'_>> {
        if word & PYTHON != 0 {
            return (self.python.lines.get(word & !PYTHON)).map(StackFrame::Python);
        }
        let index = *self.code.indices.get(&word)?;
        let module = self.code.steps.get(index as usize)?.module;
        let module = self.code.modules.get(module as usize)?;
        let offset = (word - 1).wrapping_sub(module.bias);
        Some(StackFrame::Native(&module.file, offset as u64))
    }

    #[inline(never)]
    fn walk<const HAS_PYTHON: bool>(&mut self) {
        let (code, python, words) = (&mut self.code, &mut self.python, &mut self.words);
        words.clear();
        python.current.clear();
        if HAS_PYTHON && let Some(interpreter) = &code.interpreter {
            python.read(interpreter);
        }
        let stack = self.thread_stack.get_or_insert_with(machine::thread_stack);
        let mut registers = Registers::here();
        // SAFETY: this frame lasts for the walk, and lies on no other thread's stack.
        let memory = unsafe { StackMemory::new(stack, registers.sp) };
        let (mut callee, mut index, mut woven) = (u32::MAX, code.first, 0);
        for _ in 0..MAX_STEPS {
            let step = match code.steps.get(index as usize) {
                Some(step) if step.pc == registers.pc => step,
                _ => {
                    cold_path();
                    if registers.pc == 0 {
                        break;
                    }
                    index = code.look_up(registers.pc, callee).unwrap_or(u32::MAX);
                    let Some(step) = code.steps.get(index as usize) else {
                        break;
                    };
                    step
                }
            };
            let caller = step.unwind(registers, &memory);
            let own_stack = registers.sp..caller.map_or(0, |it| it.sp);
            // What is further in than this frame has no place of its own, as on another stack.
            while HAS_PYTHON
                && let Some(&(word, run_by)) = python.current.get(woven)
                && (own_stack.contains(&run_by) || woven > 0 && run_by < own_stack.start)
            {
                words.push(word);
                woven += 1;
            }
            let is_hidden = match step.owner {
                Owner::Program => false,
                Owner::Runtime => words.is_empty(),
                Owner::Interpreter => HAS_PYTHON && !python.current.is_empty(),
            };
            if !is_hidden {
                words.push(registers.pc);
            }
            match caller {
                Some(caller) if words.len() <= MAX_DEPTH => registers = caller,
                _ => break,
            }
            (callee, index) = (index, step.caller);
        }
        // Python's frames are known even where the native ones could not be followed.
        words.extend(python.current.iter().skip(woven).map(|&(word, _)| word));
        if registers.pc != 0 || words.len() > MAX_DEPTH {
            words.truncate(MAX_DEPTH);
            words.push(CUT);
        }
    }
}
