//! Calling Cargo from inside `cargo run`.

use std::env;
use std::process::Command;

use crate::repository;

/// The Cargo that started this process, at the root of the workspace.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(repository());
    // Build scripts that watch these would rerun whenever Cargo is called directly instead.
    for (name, _) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&*name);
        }
    }
    command
}
