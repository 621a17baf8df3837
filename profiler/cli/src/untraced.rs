//! Finds the processes of a job that the recorder never gets into, and so cannot report itself.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rocscope_abi::interpose::TOOLS_VARIABLE;
use rocscope_abi::interpose::{UNTRACED_CLEARED, UNTRACED_PRIVILEGED};
use rocscope_session::{CONTROL_FILE, SESSION_VARIABLE};

use crate::launch::SDK;
use crate::procfs::{self, Environment, Family};
use crate::{executable, say};

/// A process that has loaded one of these has something to record.
const TRACED_LIBRARIES: [&str; 4] = [
    "libamdhip64",
    "libhsa-runtime64",
    "libroctx64",
    "librocprofiler-sdk-roctx",
];

const CLEARED: &str = "it was started with a cleared environment: keep LD_PRELOAD, ROCP_TOOL_LIBRARIES and ROCSCOPE_SESSION";

#[derive(Default)]
pub struct Untraced {
    /// The processes that are known to use ROCm out of our sight. Each has been reported.
    pub reported: BTreeSet<u32>,
    /// Their programs, and those of such processes that ended before we saw them.
    programs: BTreeSet<PathBuf>,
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

    pub fn is_empty(&self) -> bool {
        self.reported.is_empty() && self.programs.is_empty()
    }

    /// Reports the programs that the interposer has noted in `session`, unless they were seen running.
    pub fn read_notes(&mut self, session: &Path) {
        for note in fs::read_dir(session).into_iter().flatten().flatten() {
            let says = |cause: &str| note.file_name().as_bytes().starts_with(cause.as_bytes());
            if !says(UNTRACED_CLEARED) && !says(UNTRACED_PRIVILEGED) {
                continue;
            }
            let Ok(program) = note.path().canonicalize() else {
                continue;
            };
            let by_file = executable::why_untraceable(&program).map(|it| it.explain());
            if let Some(cause) = by_file.or(says(UNTRACED_CLEARED).then_some(CLEARED))
                && !self.programs.contains(&program)
                && has_traced_library(&executable::libraries(&program))
            {
                say!("{} cannot be traced: {cause}", program.display());
                self.programs.insert(program);
            }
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
            has(SESSION_VARIABLE.to_bytes()) && has(TOOLS_VARIABLE.to_bytes()),
            has(b"LD_PRELOAD"),
        );
        let by_file = executable::why_untraceable(&procfs::executable(pid));
        if is_told && is_preloaded && by_file.is_none() {
            return;
        }
        let program = procfs::executable(pid).canonicalize();
        let files = procfs::mapped_files(pid);
        let maps = |stem| executable::has_library(&files, stem);
        // A process that sets its title overwrites its variables, but has our libraries all the same.
        let has_only_lost_sight = maps(SDK) && (is_told || !is_preloaded);
        if !has_traced_library(&files) || maps(CONTROL_FILE) || has_only_lost_sight {
            return;
        }
        // Across an `exec` or an exit, what was read is in pieces, or of two programs.
        if Environment::of(pid).ok().as_ref() != Some(&environment) {
            return;
        }
        if is_told && by_file.is_none() {
            // A runtime that has rocprofiler-register may still load the recorder.
            self.suspicion
                .get_or_insert_with(|| line("it was started without rocscope's LD_PRELOAD"));
            return;
        }
        say!("{}", line(by_file.map_or(CLEARED, |it| it.explain())));
        self.reported.insert(pid);
        self.programs.extend(program);
    }
}

fn has_traced_library(files: &BTreeSet<PathBuf>) -> bool {
    TRACED_LIBRARIES
        .iter()
        .any(|stem| executable::has_library(files, stem))
}
