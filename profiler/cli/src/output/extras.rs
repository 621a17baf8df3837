//! The files that the command writes itself.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rocscope_format::{Ending, Record, Recording, Section};

use super::prefix::Prefix;
use super::source::Source;

/// Keeps the recording under the new name `destination`, still for its owner only.
pub fn keep_recording(source: &Source, destination: &Path) -> io::Result<()> {
    let copy = |_| match source.summary.ring_bytes {
        0 => fs::copy(&source.path, destination).map(drop),
        // A plain copy would spell out the unused part of the ring.
        _ => rocscope_format::snapshot(&source.path, destination, 0).map_err(io::Error::other),
    };
    let link = match source.summary.ending {
        // It may be a backup that is still being updated.
        Ending::LastSeen => Err(io::ErrorKind::ResourceBusy.into()),
        _ => fs::hard_link(&source.path, destination),
    };
    link.or_else(copy)
        .inspect_err(|_| drop(fs::remove_file(destination)))
}

/// Writes each saved image as `<prefix>_code_object_id_<id>.out`.
pub fn write_code_objects(source: &Source, prefix: &Prefix) -> io::Result<()> {
    let mut result = Ok(());
    let recording = Recording::open(&source.path).map_err(io::Error::other)?;
    recording.for_each(Section::Metadata, |record| {
        if let (Record::CodeObjectImage(piece), Ok(())) = (record, &result) {
            let path = prefix.file(format_args!("code_object_id_{}.out", piece.code_object));
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(piece.offset == 0)
                .open(path);
            result = file.and_then(|file| file.write_all_at(piece.bytes, piece.offset));
        }
    })?;
    result
}
