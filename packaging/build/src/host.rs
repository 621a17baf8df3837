//! Running the machine's own tools, in the caller's environment.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Runs a command that must succeed, with its output on the terminal.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit()).stderr(Stdio::inherit())).map(drop)
}

/// The standard output of a command that must succeed. If it fails, the error has all it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot start {program}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let words: Vec<_> = command
        .get_args()
        .map(|word| word.to_string_lossy())
        .collect();
    let (words, status) = (words.join(" "), output.status);
    ensure!(
        status.success(),
        "`{program} {words}` failed ({status})\n{stdout}{stderr}"
    );
    Ok(stdout)
}

/// Looks a program up in `PATH`.
pub fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())
}

/// A command that runs as root, through `sudo` if need be.
pub fn as_root(program: &str) -> Command {
    // SAFETY: geteuid has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        return Command::new(program);
    }
    let mut command = Command::new("sudo");
    command.arg(program);
    command
}

/// Keeps other threads and processes away from `path` until the result is dropped.
pub fn lock(path: &Path) -> Result<impl Drop + use<>> {
    struct Guard(fs::File);
    impl Drop for Guard {
        fn drop(&mut self) {
            // Closing isn't enough: a child that another thread has just forked shares the lock.
            let _ = self.0.unlock();
        }
    }

    let path = path.with_added_extension("lock");
    fs::create_dir_all(path.parent().context("no folder")?)?;
    let file = fs::File::create(&path).with_context(|| format!("cannot create {path:?}"))?;
    file.lock()?;
    Ok(Guard(file))
}

/// Makes `folder` exist and be empty.
pub fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot remove {folder:?}"))?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {folder:?}"))
}
