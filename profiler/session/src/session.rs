//! Creating and joining a session.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use crate::SESSION_VARIABLE;
use crate::control::Control;
use crate::plan::Plan;
use crate::shared::map_shared;

pub const CONTROL_FILE: &str = "control";

/// Follows the control block, so that a recorder of another build refuses the session.
const BUILD: &str = concat!("rocscope ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Clone)]
pub struct Session {
    pub folder: PathBuf,
    pub control: &'static Control,
    pub plan: Plan,
}

impl Session {
    /// Makes a session of the empty `folder`. It counts as supervised until this process ends.
    pub fn create(folder: &Path, plan: &Plan) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true).mode(0o600);
        let mut file = options.open(folder.join(CONTROL_FILE))?;
        // Real zeros and no hole, so that a full disk shows now and not as SIGBUS.
        file.write_all(&[&[0; size_of::<Control>()], BUILD.as_bytes(), &plan.encode()].concat())?;
        // The mapping keeps the lock after the descriptor is closed.
        file.lock()?;
        Ok(Self {
            folder: folder.into(),
            control: map_shared(&file)?,
            plan: plan.clone(),
        })
    }

    pub fn open(folder: &Path) -> io::Result<Self> {
        let path = folder.join(CONTROL_FILE);
        let bytes = fs::read(&path)?;
        let plan = (bytes.get(size_of::<Control>()..))
            .and_then(|rest| Plan::decode(rest.strip_prefix(BUILD.as_bytes())?))
            .ok_or_else(|| io::Error::other("it was started by another version of rocscope"))?;
        let control = map_shared(&File::options().read(true).write(true).open(path)?)?;
        Ok(Self {
            folder: folder.into(),
            control,
            plan,
        })
    }

    /// Whether the `rocscope` that created the session in `folder` is still running.
    pub fn is_supervised(folder: &Path) -> bool {
        File::open(folder.join(CONTROL_FILE)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// The processes that can still record, whether or not they have begun to.
    pub fn remaining_processes(&self) -> Vec<u32> {
        let folder = self.folder.as_os_str().as_bytes();
        let variable = [SESSION_VARIABLE.to_bytes(), b"=", folder].concat();
        let control = [folder, b"/", CONTROL_FILE.as_bytes()].concat();
        let members: Vec<_> = (self.control.members())
            .map(|member| member.pid.load(Relaxed))
            .collect();
        let can_record = |&pid: &u32| {
            let read = |name| fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
            // A program that sets its title overwrites its environment.
            (read("environ").split(|&byte| byte == 0)).any(|entry| entry == variable)
                || members.contains(&pid)
                    && (read("maps").split(|&byte| byte == b'\n'))
                        .any(|line| line.ends_with(&control))
        };
        (fs::read_dir("/proc").into_iter().flatten().flatten())
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(can_record)
            .collect()
    }
}
