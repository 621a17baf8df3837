//! Compiles and links the libraries and the command into a prefix.
//!
//! This is all that a packager's build runs. It installs nothing, and uses none of the test harness.

mod cargo;
mod command;
pub mod files;
pub mod host;
mod link;
mod paths;
mod prefix;
pub mod workspace;

pub use cargo::cargo;
pub use paths::{path_from_variable, repository, target};
pub use prefix::{Profile, build};
