//! Turns a crate's static archive into a shared library.
//!
//! Cargo's `cdylib` can't do this: rustc passes a version script of its own, which rules out named
//! symbol versions.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::prefix::Artifact;
use crate::workspace::{SharedLibrary, Workspace};
use crate::{files, host, repository};

/// The libraries that `library` needs must be in `prefix` already.
pub fn link(
    workspace: &Workspace,
    library: &SharedLibrary,
    archive: &Artifact,
    prefix: &Path,
) -> Result<()> {
    let mut inputs = vec![archive.path.clone(), library.exports.clone()];
    let mut command = compiler();
    command.args([
        "-shared",
        "-Wl,--gc-sections,-z,defs,-z,nodelete,-z,relro,-z,now",
    ]);
    command.args(["-Wl,-z,noexecstack,--build-id,--enable-new-dtags"]);
    command.arg(format!("-Wl,-soname,{}", library.soname));
    // Also serves `dlopen`, by which these libraries find each other.
    command.arg(match library.directory {
        None => "-Wl,-rpath,$ORIGIN",
        Some(_) => "-Wl,-rpath,$ORIGIN/..",
    });
    command
        .args(["-Xlinker", "--version-script", "-Xlinker"])
        .arg(&library.exports);
    if !archive.has_debug_info {
        // The standard library brings its own, which is far larger than our code.
        command.arg("-Wl,--strip-debug");
    }
    command.args(words("LDFLAGS"));
    if library.never_panics {
        let personality = repository().join("packaging/build/src/c_personality.s");
        command.arg(&personality);
        inputs.push(personality);
    }
    command.arg("-Wl,--whole-archive").arg(&archive.path);
    command.arg("-Wl,--no-whole-archive,--no-as-needed");
    for soname in &library.needs {
        let needed = workspace.provider(soname)?.1.path(prefix);
        command.arg(&needed);
        inputs.push(needed);
    }
    // Before glibc 2.34, parts of libc were libraries of their own.
    command.args([
        "-Wl,--as-needed",
        "-lgcc_s",
        "-lpthread",
        "-ldl",
        "-lrt",
        "-lutil",
    ]);

    let destination = library.path(prefix);
    let mut recipe = format!("{command:?}");
    for input in &inputs {
        recipe += &format!(
            "\n{:?}",
            fs::metadata(input).and_then(|file| file.modified()).ok()
        );
    }
    let stamp = prefix.with_added_extension("stamps").join(&library.soname);
    if !destination.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&recipe) {
        eprintln!("     Linking {}", library.soname);
        files::replace(&destination, |path| host::run(command.arg("-o").arg(path)))?;
        files::replace(&stamp, |path| Ok(fs::write(path, &recipe)?))?;
    }
    match library.unversioned_name() {
        Some(name) => files::link(&destination.with_file_name(name), &library.soname),
        None => Ok(()),
    }
}

/// `CC` may hold a launcher or flags as well as the compiler.
fn compiler() -> Command {
    let mut words = words("CC").into_iter();
    let mut command = Command::new(words.next().unwrap_or_else(|| "cc".into()));
    command.args(words);
    command
}

fn words(variable: &str) -> Vec<String> {
    env::var(variable)
        .unwrap_or_default()
        .split_whitespace()
        .map(String::from)
        .collect()
}
