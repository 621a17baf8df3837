//! Finds the processes of a job that the recorder never gets into, and so cannot report itself.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rocscope_session::{CONTROL_FILE, SESSION_VARIABLE};

use crate::launch::{SDK, TOOLS_VARIABLE};
use crate::procfs::{self, Environment, Family};
use crate::{executable, say};

/// A process that has loaded one of these has something to record.
const TRACED_LIBRARIES: [&str; 4] = [
    "libamdhip64",
    "libhsa-runtime64",
    "libroctx64",
    "librocprofiler-sdk-roctx",
];

#[derive(Default)]
pub struct Untraced {
    /// The processes that are known to use ROCm out of our sight. Each has been reported.
    pub reported: BTreeSet<u32>,
    /// The likely reason, should nothing at all be recorded.
    pub suspicion: Option<String>,
}

impl Untraced {
    pub fn of_program(name: &Path) -> Self {
        let path = executable::locate(name).ok();
        let cause = path.and_then(|path| executable::why_untraceable(&path));
        Self {
            suspicion: cause
                .map(|cause| format!("{} cannot be traced: {}", name.display(), cause.explain())),
            ..Self::default()
        }
    }

    pub fn look_at(&mut self, family: &mut Family) {
        for &pid in family.present_members() {
            if !self.reported.contains(&pid) {
                self.examine(pid);
            }
        }
    }

    fn examine(&mut self, pid: u32) {
        let line = |cause| {
            format!(
                "process {pid} ({}) cannot be traced: {cause}",
                procfs::name(pid)
            )
        };
        let environment = match Environment::of(pid) {
            Ok(environment) => environment,
            Err(error) => {
                if error.kind() == io::ErrorKind::PermissionDenied && procfs::is_other_users(pid) {
                    let cause = "it runs as another user: start rocscope as that user";
                    self.suspicion.get_or_insert_with(|| line(cause));
                }
                return;
            }
        };
        let has = |name: &[u8]| environment.get(name).is_some_and(|value| !value.is_empty());
        let (is_told, is_preloaded) = (
            has(SESSION_VARIABLE.to_bytes()) && has(TOOLS_VARIABLE.as_bytes()),
            has(b"LD_PRELOAD"),
        );
        let by_file = executable::why_untraceable(&procfs::executable(pid));
        if is_told && is_preloaded && by_file.is_none() {
            return;
        }
        let files = procfs::mapped_files(pid);
        let maps = |stem: &str| {
            let is_it = |file: &PathBuf| {
                file.file_name()
                    .is_some_and(|name| name.as_bytes().starts_with(stem.as_bytes()))
            };
            files.iter().any(is_it)
        };
        // A process that sets its title overwrites its variables, but has our libraries all the same.
        let has_only_lost_sight = maps(SDK) && (is_told || !is_preloaded);
        if !TRACED_LIBRARIES.into_iter().any(maps) || maps(CONTROL_FILE) || has_only_lost_sight {
            return;
        }
        if is_told && by_file.is_none() {
            // A runtime that has rocprofiler-register may still load the recorder.
            self.suspicion
                .get_or_insert_with(|| line("it was started without rocscope's LD_PRELOAD"));
            return;
        }
        let cleared = "it was started with a cleared environment: keep LD_PRELOAD, ROCP_TOOL_LIBRARIES and ROCSCOPE_SESSION";
        say!("{}", line(by_file.map_or(cleared, |it| it.explain())));
        self.reported.insert(pid);
    }
}
