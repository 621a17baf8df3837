//! `--pytorch`: Python modules that hook PyTorch. They live in the session's folder, and end with it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::say;

const FOLDER: &str = "python";
const MODULES: [(&str, &str); 3] = [
    ("sitecustomize.py", include_str!("sitecustomize.py")),
    ("rocscope_pytorch.py", include_str!("rocscope_pytorch.py")),
    ("rocscope_ranges.py", include_str!("rocscope_ranges.py")),
];
/// `sitecustomize.py` creates it when a process imports PyTorch.
const IMPORTED: &str = "imported";

/// Returns the folder that must come first in `PYTHONPATH`.
pub fn write_hooks(session: &Path) -> Result<PathBuf> {
    let folder = session.join(FOLDER);
    ensure!(
        !folder.as_os_str().as_bytes().contains(&b':'),
        "Python cannot use {}, whose name has a colon; set ROCPROF_TMPDIR to another folder",
        folder.display()
    );
    let write = || {
        fs::create_dir(&folder)?;
        (MODULES.iter()).try_for_each(|(name, text)| fs::write(folder.join(name), text))
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(folder)
}

pub fn report_if_unused(session: &Path) {
    if !session.join(FOLDER).join(IMPORTED).exists() {
        say!(
            "--pytorch added no ranges: nothing imported PyTorch, or Python ran with -E, -I or -S, \
             or without rocscope's folder first in PYTHONPATH"
        );
    }
}
