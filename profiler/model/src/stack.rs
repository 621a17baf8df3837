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
    /// The innermost frame whose source is known.
    pub fn location(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.file.is_some())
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
