//! What the importers' targets share.

use std::path::{Path, PathBuf};

use rocscope_import::ImportFormat;
use rocscope_outputs::{Destination, Format, Input, Options};

/// In this process's folder for temporary files.
pub fn path(name: &str) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("rocscope-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}

/// `choice` picks the output.
pub fn convert(path: &Path, choice: usize) {
    let Ok(processes) = ImportFormat::of(path).unwrap().open(path) else {
        return;
    };
    let options = Options {
        formats: vec![Format::ALL[choice % Format::ALL.len()]],
        ..Options::default()
    };
    let destination = Destination::Prefix(path.with_file_name("output"));
    rocscope_outputs::convert(
        Input::from_iter(processes),
        &destination,
        &options,
        &mut |_| {},
    );
}
