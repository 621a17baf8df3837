//! How a process tells the command that it cannot be recorded as asked.
//!
//! Each message is the target of a symbolic link in the session's folder. Making one takes no
//! descriptor and no control block, and a process in trouble may have neither.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fmt, fs, io};

use crate::session::Session;

const PREFIX: &str = "problem.";
/// A longer target would be an error to a program that follows the link.
const MAX_TEXT: usize = libc::NAME_MAX as usize;

/// One cause, with the processes that it hit. It prints as a line for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecorderProblem {
    pub pids: Vec<u32>,
    pub text: String,
}

impl RecorderProblem {
    /// Leaves `text` in the session in `folder`, as this process's.
    pub fn report(folder: &Path, text: &str) -> io::Result<()> {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let name = format!("{PREFIX}{}.{:x}", std::process::id(), hasher.finish());
        let text = text
            .get(..text.floor_char_boundary(MAX_TEXT))
            .unwrap_or(text);
        match symlink(text, folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            result => result,
        }
    }
}

impl fmt::Display for RecorderProblem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pids[..] {
            [] => {}
            [pid] => write!(out, "process {pid}: ")?,
            [pid, others @ ..] => write!(out, "process {pid} and {} more: ", others.len())?,
        }
        out.write_str(&self.text)
    }
}

impl Session {
    pub fn problems(&self) -> Vec<RecorderProblem> {
        let read = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let (pid, _) = name.to_str()?.strip_prefix(PREFIX)?.split_once('.')?;
            let text = fs::read_link(entry.path()).ok()?;
            Some((text.to_string_lossy().into_owned(), pid.parse().ok()?))
        };
        let mut by_text = BTreeMap::<String, Vec<u32>>::new();
        for (text, pid) in
            (fs::read_dir(&self.folder).into_iter().flatten().flatten()).filter_map(read)
        {
            by_text.entry(text).or_default().push(pid);
        }
        let problem = |(text, mut pids): (String, Vec<u32>)| {
            pids.sort_unstable();
            RecorderProblem { pids, text }
        };
        by_text.into_iter().map(problem).collect()
    }
}
