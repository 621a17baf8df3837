//! Call stacks.

use std::fmt;

/// A source keeps each distinct stack once, and activities refer to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    /// The innermost comes first. An inlined function has a frame of its own.
    pub frames: Vec<Frame>,
    /// There were more frames outside these.
    pub is_cut: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The executable or library, and the place in it. An interpreter's frames have neither.
    pub module: Option<String>,
    pub offset: Option<u64>,
}

impl Stack {
    /// The innermost frame in the program's own source, or else in any that is known.
    pub fn location(&self) -> Option<&Frame> {
        let mut known = self.frames.iter().filter(|frame| frame.file.is_some());
        let own = known.clone().find(|frame| !frame.is_installed());
        own.or_else(|| known.next())
    }
}

impl Frame {
    /// Whether it belongs to a Python package, ctypes, a system header or the C library.
    fn is_installed(&self) -> bool {
        const FOLDERS: [&str; 5] = [
            "/site-packages/",
            "/dist-packages/",
            "/lib/python3",
            "/include/c++/",
            "/usr/include/",
        ];
        const MODULES: [&str; 3] = ["libc.so.", "libffi.", "_ctypes."];
        let module = self.module.as_deref().unwrap_or_default();
        let file = self.file.as_deref().unwrap_or_default();
        FOLDERS.iter().any(|folder| file.contains(folder))
            || file.starts_with("<frozen ")
            || MODULES.iter().any(|start| module.starts_with(start))
    }
}

/// Such as `step (train.py:88)` or `libfoo.so+0x1a0`.
impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.function, &self.module, self.offset) {
            (Some(function), ..) => write!(out, "{function}")?,
            (None, Some(module), Some(offset)) => write!(out, "{module}+{offset:#x}")?,
            (None, Some(module), None) => write!(out, "{module}")?,
            (None, None, Some(offset)) => write!(out, "{offset:#x}")?,
            (None, None, None) => write!(out, "?")?,
        }
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, " ({file}:{line})"),
            (Some(file), None) => write!(out, " ({file})"),
            (None, _) => Ok(()),
        }
    }
}

/// A line for each frame, and `…` for those that were cut.
impl fmt::Display for Stack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.frames.iter().map(Frame::to_string);
        let lines: Vec<_> = lines.chain(self.is_cut.then(|| "…".into())).collect();
        out.write_str(&lines.join("\n"))
    }
}
