//! Writes the generated part of `headers/` from the ABI crate. With `--check` it writes nothing, and
//! fails if a header is out of date.

mod declarations;
mod enumerators;
mod functions;
mod libraries;
mod roctracer;
mod sdk;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A generated header.
pub struct File {
    /// Relative to `headers/`.
    pub path: PathBuf,
    pub text: String,
}

/// Makes some headers, given the root of the repository.
type Generator = fn(&Path) -> Result<Vec<File>>;

const GENERATORS: &[Generator] = &[
    libraries::generate,
    functions::generate,
    roctracer::generate,
    sdk::generate, //
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [] => write(),
        [flag] if flag == "--check" => check(),
        _ => Err("usage: rocscope-codegen [--check]".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn write() -> Result<()> {
    for (path, text) in outdated()? {
        fs::create_dir_all(path.parent().expect("a header lies in a folder"))?;
        fs::write(&path, text).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}

fn check() -> Result<()> {
    let outdated = outdated()?;
    for (path, _) in &outdated {
        eprintln!("{} is out of date", path.display());
    }
    if outdated.is_empty() {
        Ok(())
    } else {
        Err("run `cargo run -p rocscope-codegen`".into())
    }
}

/// The headers whose text on disk differs from what it should be, each with the right text.
fn outdated() -> Result<Vec<(PathBuf, String)>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("the crate is in a workspace");
    let mut headers = Vec::new();
    for generate in GENERATORS {
        headers.extend(generate(root)?);
    }
    headers.push(enumerators::generate(&headers)?);

    let mut outdated = Vec::new();
    for File { path, text } in headers {
        let path = root.join("headers").join(path);
        if !fs::read_to_string(&path).is_ok_and(|current| current == text) {
            outdated.push((path, text));
        }
    }
    Ok(outdated)
}
