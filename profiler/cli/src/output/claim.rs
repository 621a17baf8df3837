//! Keeps two processes from writing one file, whether one `rocscope` traced them or two.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const LOCK: &str = "rocscope.lock";

/// Every set of outputs has one of these.
const TELLTALES: [&str; 19] = [
    "results.db",
    "results.json",
    "results.pftrace",
    "results.otf2",
    "trace.json",
    "report.html",
    "recording.rocscope",
    "agent_info.csv",
    "domain_stats.csv",
    "kernel_trace.csv",
    "memory_copy_trace.csv",
    "memory_allocation_trace.csv",
    "scratch_memory_trace.csv",
    "marker_api_trace.csv",
    "hip_api_trace.csv",
    "hsa_api_trace.csv",
    "rccl_api_trace.csv",
    "rocdecode_api_trace.csv",
    "rocjpeg_api_trace.csv",
];

/// `<prefix>_<name>`.
pub fn named(prefix: &Path, name: impl std::fmt::Display) -> PathBuf {
    let mut path = OsString::from(prefix);
    path.push(format!("_{name}"));
    path.into()
}

/// The right to write the files with one prefix, until it is dropped.
pub struct Claim {
    pub prefix: PathBuf,
    _lock: File,
}

impl Claim {
    /// Fails to claim a prefix that somebody is writing now, or has written `since` this run began.
    /// The files of an earlier run are there to be replaced.
    pub fn try_new(prefix: PathBuf, since: SystemTime) -> io::Result<Option<Self>> {
        let lock_path = named(&prefix, LOCK);
        lock_path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let lock = File::create(lock_path)?;
        // Some network file systems have no locks, and then the times must do.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Ok(None);
        }
        let claim = Self {
            prefix,
            _lock: lock,
        };
        let is_fresh = |name| {
            named(&claim.prefix, name)
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|time| time > since)
        };
        Ok((!TELLTALES.into_iter().any(is_fresh)).then_some(claim))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        fs::remove_file(named(&self.prefix, LOCK)).ok();
    }
}
