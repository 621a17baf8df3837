//! Tells `rocscope` what went wrong in this process.

use std::path::Path;

use rocscope_session::RecorderProblem;
use rocscope_sync::warn;

/// Says it on standard error only if the session in `folder` is out of reach.
pub fn report(folder: &Path, text: &str) {
    if RecorderProblem::report(folder, text).is_err() {
        warn!(
            "process {}: {text} ({})",
            std::process::id(),
            folder.display()
        );
    }
}
