//! What programs did on CPUs and GPUs, whichever tool recorded it and whoever made the GPU.
//!
//! A [`Source`] gives one process. A [`Trace`] puts sources on one clock and applies a [`View`]. It holds
//! no events: a reader takes one [`Process`] after another and streams its [`Event`]s as often as it
//! needs, so memory does not depend on the length of the run.
//!
//! - An [`Activity`] is an interval. Its [`Detail`] has the facts, and its [`Kind`] the names.
//! - A [`Sample`] is a moment: values of counters, or a program counter.
//! - [`Tables`] hold what those refer to: devices, kernels, counters and call [`Stack`]s.
//!
//! Times are nanoseconds. A fact that is not known is `None`, and an id of 0 means that there is none.
//!
//! ```no_run
//! use rocscope_model::{Input, Kind, Trace, View};
//!
//! let view = View::default();
//! let trace = Trace::new(Input::recordings(&["run_recording.rocscope".into()]), &view);
//! for process in trace.processes() {
//!     let mut total = 0;
//!     process.activities(|activity| {
//!         if activity.kind() == Kind::Kernel && activity.is_finished() {
//!             total += activity.duration();
//!         }
//!         Ok(())
//!     })?;
//!     println!("{}: {total} ns in kernels", process.identity.label());
//! }
//! trace.problems().iter().for_each(|problem| eprintln!("{problem}"));
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]
#![deny(clippy::wildcard_enum_match_arm)]

mod activity;
mod clock;
mod code;
mod detail;
mod device;
mod field;
mod identity;
mod kind;
mod name_map;
mod problem;
mod process;
mod projection;
mod ratios;
pub mod recording;
mod sample;
mod secrets;
mod sorter;
mod source;
mod stack;
mod tables;
mod text;
mod thread_trace;
mod trace;
mod view;
mod wait;

pub use activity::*;
pub use code::*;
pub use detail::*;
pub use device::*;
pub use field::{Field, Value};
pub use identity::Identity;
pub use kind::*;
pub use name_map::NameMap;
pub use problem::Problem;
pub use process::{Event, Process};
pub use sample::*;
pub use secrets::mask_arguments;
pub use sorter::Sorter;
pub use source::*;
pub use stack::{Frame, Stack};
pub use tables::Tables;
pub use text::{clip, text};
pub use thread_trace::*;
pub use trace::{Counts, Progress, Trace};
pub use view::*;
