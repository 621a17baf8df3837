//! Pools, which carry activity records to a tool.
//!
//! Each thread appends to a lane of its own. The pool's thread copies from the lanes to the tool's
//! buffer and calls the tool, so the program shares no lock with it.

mod buffer;
mod entry;
mod handles;
mod queue;

pub use handles::{default_handle, find, open, replace_default, retire};
pub use queue::{Pool, deliver_at_exit, forked, is_exiting};
