//! The recording file: what the recorder appends inside a traced program and `rocscope` reads.
//!
//! A file is a header and page-aligned chunks ([`layout`]). A chunk belongs to one [`Section`] and
//! holds [`Record`]s. Every chunk can be read without any other, so a file that was cut, damaged or
//! overwritten as a ring still gives what it holds. `docs/recording-format.md` is the specification.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod code_image;
mod counter_values;
mod decoder;
mod index;
pub mod layout;
mod live;
mod loss;
mod mirror;
mod range_step;
mod reader;
mod recorded_time;
mod records;
mod sample_step;
mod seal;
mod shape;
mod snapshot;
mod stack;
mod step;
mod summary;
mod wire;
mod writer;

pub use counter_values::put_counter;
pub use index::{Chunk, Damage};
pub use layout::Section;
pub use loss::{CAUSES as LOSS_CAUSES, Loss, LossCause};
pub use mirror::Mirror;
pub use reader::{OpenError, Recording, Records};
pub use records::*;
pub use sample_step::write_samples;
pub use seal::seal;
pub use snapshot::snapshot;
pub use stack::FrameAddress;
pub use step::{EndedStep, OpenStep, Repeating, Step, StepWriter};
pub use summary::{Ending, LatestWindow, Summary};
pub use wire::{Encode, MAX_TEXT, Tagged};
pub use writer::FileWriter;

/// The extension of a recording's file name.
pub const EXTENSION: &str = "rocscope";
