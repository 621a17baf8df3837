//! The instructions and source lines of GPU code objects, from the images in a recording.

#![forbid(unsafe_code)]

mod code_file;
mod sampled;

pub use code_file::{CodeFile, CodeFunction, LineTable};
pub use rocscope_comgr::{DecodedInstruction, Disassembler};
pub use sampled::SampledCode;
