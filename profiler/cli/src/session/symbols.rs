//! Names the frames of call stacks, while the program's files are still at hand.

use std::path::PathBuf;

use rocscope_symbols::Symbolizer;

use crate::say;

pub fn add_to(recordings: &[PathBuf]) {
    let mut symbolizer = Symbolizer::default();
    for path in recordings {
        if let Err(error) = symbolizer.add_symbols(path) {
            say!(
                "the stacks of {} keep their addresses: {error}",
                path.display()
            );
        }
    }
    for path in symbolizer.changed_files() {
        say!("{path:?} is no longer the file that ran, so its frames keep their addresses");
    }
}
