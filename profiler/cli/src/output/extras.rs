//! The files that the command writes itself.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rocscope_format::{Record, Recording, Section};

use super::claim::named;
use super::source::Source;

/// Keeps the recording under `destination`, still for its owner only.
pub fn keep_recording(source: &Source, destination: &Path) -> io::Result<()> {
    if destination.canonicalize().ok() == Some(source.path.canonicalize()?) {
        return Ok(());
    }
    // A `merge` on another host must not find half a copy.
    let partial = destination.with_added_extension("part");
    fs::remove_file(&partial).ok();
    let copied =
        fs::hard_link(&source.path, &partial).or_else(|_| match source.summary.ring_bytes {
            0 => fs::copy(&source.path, &partial).map(drop),
            // A plain copy would spell out the unused part of the ring.
            _ => rocscope_format::snapshot(&source.path, &partial, 0).map_err(io::Error::other),
        });
    let kept = copied.and_then(|()| fs::rename(&partial, destination));
    // Renaming a link onto another link to the same file leaves both.
    fs::remove_file(&partial).ok();
    kept
}

/// Writes each saved image as `<prefix>_code_object_id_<id>.out`, and returns the files.
pub fn write_code_objects(source: &Source, prefix: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut result) = (Vec::new(), Ok(()));
    Recording::open(&source.path)
        .map_err(io::Error::other)?
        .for_each(Section::Metadata, |record| {
            if let (Record::CodeObjectImage(piece), Ok(())) = (record, &result) {
                let (path, first) = (
                    named(
                        prefix,
                        format_args!("code_object_id_{}.out", piece.code_object),
                    ),
                    piece.offset == 0,
                );
                let file = File::options()
                    .write(true)
                    .create(true)
                    .truncate(first)
                    .open(&path);
                result = file.and_then(|file| file.write_all_at(piece.bytes, piece.offset));
                files.extend(first.then_some(path));
            }
        })?;
    result.map(|()| files)
}
