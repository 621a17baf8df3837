//! Reads the calling thread's frames out of CPython.
//!
//! That needs no GIL: a thread's frames change only while it runs Python itself, and they keep their
//! code objects and names alive. The functions that are called here only read.

use std::ffi::{CStr, c_char, c_int};
use std::mem::transmute;
use std::{ptr, slice};

use rocscope_lean::objects::Object;

const TYPE_OF_OBJECT: usize = 8;
const NAME_OF_TYPE: usize = 24;
const LENGTH_OF_STRING: usize = 16;
const STATE_OF_STRING: usize = 32;
/// Longer names are cut.
const MAX_CHARACTERS: usize = 4096;

/// How frames are tied to the native stack. Each run of the interpreter's loop has a variable there.
#[derive(Clone, Copy)]
enum Linkage {
    /// Each frame has a run of its own, with a `CFrame`. It counts instructions in an `int`.
    FrameObjects,
    /// A flag marks the first frame of each run, which has a `_PyCFrame`.
    EntryFlags,
    /// Each run begins with a dummy frame on the native stack, which the byte at this offset tells.
    EntryFrames { owner: usize },
}

/// The offsets that one version's headers give.
#[derive(Clone, Copy)]
struct Layout {
    linkage: Linkage,
    /// In the thread's state: its `CFrame`, if the version has any.
    c_frame: Option<usize>,
    /// In the thread's state, or from 3.11 to 3.12 in the `CFrame`.
    current_frame: usize,
    /// In a frame.
    previous: usize,
    code: usize,
    instruction: usize,
    /// In a code object.
    file: usize,
    name: usize,
    bytecode: usize,
    /// In a string.
    ascii_text: usize,
    other_text: usize,
}

#[rustfmt::skip]
fn layout(version: &str) -> Option<Layout> {
    let v10 = Layout {
        linkage: Linkage::FrameObjects, c_frame: Some(48), current_frame: 24, previous: 24, code: 32,
        instruction: 96, file: 104, name: 112, bytecode: 0, ascii_text: 48, other_text: 72,
    };
    let v11 = Layout {
        linkage: Linkage::EntryFlags, c_frame: Some(56), current_frame: 8, previous: 48,
        instruction: 56, file: 112, name: 128, bytecode: 184, ..v10
    };
    let v12 = Layout {
        linkage: Linkage::EntryFrames { owner: 70 }, current_frame: 0, previous: 8, code: 0,
        bytecode: 192, ascii_text: 40, other_text: 56, ..v11
    };
    let v13 = Layout { c_frame: None, current_frame: 72, bytecode: 200, ..v12 };
    let v14 = Layout { linkage: Linkage::EntryFrames { owner: 74 }, bytecode: 208, ..v13 };
    let (minor, patch) = version.strip_prefix("3.")?.split_once('.')?;
    // Layouts change until a version's first release candidate.
    if patch.contains(['a', 'b']) {
        return None;
    }
    [v10, v11, v12, v13, v14].get(minor.parse::<usize>().ok()?.checked_sub(10)?).copied()
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub function: Vec<u8>,
    pub file: Vec<u8>,
    /// 0 if it is not known.
    pub line: u32,
}

pub enum Visit<'a> {
    Frame(&'a SourceLine),
    /// The frames since the last of these are run by the native frame that holds this address.
    RunBy(usize),
}

#[derive(Clone, Copy)]
pub struct Interpreter {
    layout: Layout,
    is_initialized: IsInitialized,
    thread_state: ThreadState,
    line_at: LineAt,
}

type Version = unsafe extern "C" fn() -> *const c_char;
type IsInitialized = unsafe extern "C" fn() -> c_int;
type ThreadState = unsafe extern "C" fn() -> usize;
type LineAt = unsafe extern "C" fn(usize, c_int) -> c_int;

/// # Safety
/// `object` has a `T` at `offset`.
unsafe fn field<T>(object: usize, offset: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { ptr::read_volatile((object + offset) as *const T) }
}

impl Interpreter {
    /// `None` if `object` has no interpreter. An error names one that cannot be read.
    ///
    /// # Safety
    /// `object` is running. The result is used only while it stays loaded.
    pub unsafe fn find(object: &Object) -> Option<Result<Self, String>> {
        let thread_state = object.address_of(b"PyGILState_GetThisThreadState")?;
        let version = object.address_of(b"Py_GetVersion")?;
        // SAFETY: this is its signature, and it gives a static string at any time.
        let version = unsafe { CStr::from_ptr(transmute::<usize, Version>(version)()) };
        let version = version.to_string_lossy();
        let version = version.split(' ').next().unwrap_or_default();
        // Objects have other headers in these builds.
        if object.defines(b"_Py_DecRefShared") {
            return Some(Err(format!("a free-threaded Python {version}")));
        }
        let is_before_13 = layout(version).is_some_and(|it| it.c_frame.is_some());
        if is_before_13 && object.defines(b"_Py_ForgetReference") {
            return Some(Err(format!("a Python {version} that traces references")));
        }
        let known = || {
            let is_initialized = object.address_of(b"Py_IsInitialized")?;
            let line_at = object.address_of(b"PyCode_Addr2Line")?;
            // SAFETY: these are their signatures.
            unsafe {
                Some(Self {
                    layout: layout(version)?,
                    is_initialized: transmute::<usize, IsInitialized>(is_initialized),
                    thread_state: transmute::<usize, ThreadState>(thread_state),
                    line_at: transmute::<usize, LineAt>(line_at),
                })
            }
        };
        Some(known().ok_or_else(|| format!("Python {version}")))
    }

    /// Visits the calling thread's frames, the innermost first, until it has ended a run with at least
    /// `limit` behind it. Frames past `limit` are left out. `line` is room to work in.
    pub fn walk(&self, limit: usize, line: &mut SourceLine, mut visit: impl FnMut(Visit)) {
        const IS_ENTRY: usize = 68;
        const OWNED_BY_NATIVE_STACK: u8 = 3;
        let (Some((mut frame, mut c_frame)), layout) = (self.innermost(), &self.layout) else {
            return;
        };
        let mut count = 0;
        while frame != 0 {
            // SAFETY: the layout is this version's, and the frames are live.
            unsafe {
                let mut leave_c_frame = |previous| {
                    let left = c_frame;
                    c_frame = if left == 0 { 0 } else { field(left, previous) };
                    left
                };
                let run_by = match layout.linkage {
                    Linkage::FrameObjects => Some(leave_c_frame(8)),
                    Linkage::EntryFlags => {
                        (field::<u8>(frame, IS_ENTRY) != 0).then(|| leave_c_frame(16))
                    }
                    Linkage::EntryFrames { owner } => {
                        (field::<u8>(frame, owner) >= OWNED_BY_NATIVE_STACK).then_some(frame)
                    }
                };
                if count < limit && run_by != Some(frame) && self.describe(frame, line) {
                    count += 1;
                    visit(Visit::Frame(line));
                }
                if let Some(address) = run_by {
                    visit(Visit::RunBy(address));
                    if count >= limit {
                        return;
                    }
                }
                frame = field(frame, layout.previous);
            }
        }
    }

    /// The thread's current frame and `CFrame`.
    fn innermost(&self) -> Option<(usize, usize)> {
        let layout = &self.layout;
        // SAFETY: finalising frees the state of a daemon thread, though not its frames, and first marks
        // the interpreter as not initialised. So what was read before that mark is seen holds.
        unsafe {
            let is_running = || ((self.is_initialized)() != 0).then_some(());
            is_running()?;
            let state = Some((self.thread_state)()).filter(|&state| state != 0)?;
            let c_frame = layout.c_frame.map_or(0, |offset| field(state, offset));
            is_running()?;
            let holder = match (layout.linkage, layout.c_frame) {
                (Linkage::FrameObjects, _) | (_, None) => state,
                _ => Some(c_frame).filter(|&it| it != 0)?,
            };
            let frame = field(holder, layout.current_frame);
            is_running().map(|()| (frame, c_frame))
        }
    }

    /// Returns whether it is a frame of the program's.
    ///
    /// # Safety
    /// `frame` is live.
    unsafe fn describe(&self, frame: usize, out: &mut SourceLine) -> bool {
        const REFERENCE_TAGS: usize = 3;
        let layout = &self.layout;
        // SAFETY: the caller's promise, and the layout is this version's.
        unsafe {
            let code = field::<usize>(frame, layout.code) & !REFERENCE_TAGS;
            if code == 0
                || CStr::from_ptr(field(field(code, TYPE_OF_OBJECT), NAME_OF_TYPE)) != c"code"
            {
                return false;
            }
            let offset = match layout.linkage {
                Linkage::FrameObjects => field::<c_int>(frame, layout.instruction).wrapping_mul(2),
                _ => field::<usize>(frame, layout.instruction).wrapping_sub(code + layout.bytecode)
                    as c_int,
            };
            out.line = (self.line_at)(code, offset).try_into().unwrap_or(0);
            self.copy_text(field(code, layout.name), &mut out.function);
            self.copy_text(field(code, layout.file), &mut out.file);
        }
        // From 3.13 on, a constructor is called through a hidden frame with the first for a file.
        // The second is that of the wrappers of `--pytorch`.
        !matches!(out.file.as_slice(), b"__init__" | b"<rocscope>")
    }

    /// Gives a file's name the bytes that it has on disk. An instance of a subclass of `str` is empty.
    ///
    /// # Safety
    /// `string` is a live `str`.
    unsafe fn copy_text(&self, string: usize, out: &mut Vec<u8>) {
        const COMPACT: u8 = 0x20;
        const ASCII: u8 = 0x40;
        out.clear();
        // SAFETY: the caller's promise. A compact string's characters follow it.
        unsafe {
            let state: u8 = field(string, STATE_OF_STRING);
            let length = field::<usize>(string, LENGTH_OF_STRING).min(MAX_CHARACTERS);
            if state & COMPACT == 0 {
                return;
            }
            if state & ASCII != 0 {
                let text = (string + self.layout.ascii_text) as *const u8;
                return out.extend_from_slice(slice::from_raw_parts(text, length));
            }
            let (text, width) = (string + self.layout.other_text, (state >> 2) & 7);
            for index in 0..length {
                let code: u32 = match width {
                    1 => field::<u8>(text, index).into(),
                    2 => field::<u16>(text, 2 * index).into(),
                    _ => field(text, 4 * index),
                };
                match char::from_u32(code) {
                    Some(it) => out.extend_from_slice(it.encode_utf8(&mut [0; 4]).as_bytes()),
                    // Python keeps a byte that is not UTF-8 in a surrogate.
                    None => out.push(code as u8),
                }
            }
        }
    }
}
