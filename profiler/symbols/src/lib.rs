//! Gives the addresses in a recording's call stacks their functions, files and lines. These are added
//! to the recording, which from then on needs none of the program's files.

#![forbid(unsafe_code)]

mod binary;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rocscope_format::{FileWriter, FrameAddress, Record, Recording, Section, Symbol};

use binary::{Binary, Place};

/// Remembers what it has looked up, since the processes of a job share most of their code.
#[derive(Default)]
pub struct Symbolizer {
    places: HashMap<Binary, HashMap<u64, Vec<Place>>>,
    changed: BTreeSet<PathBuf>,
}

impl Symbolizer {
    /// Adds the symbols that the sealed recording at `path` lacks.
    pub fn add_symbols(&mut self, path: &Path) -> io::Result<()> {
        let modules = unnamed_addresses(&Recording::open(path).map_err(io::Error::other)?)?;
        for (binary, offsets) in modules.values() {
            let places = self.places.entry(binary.clone()).or_default();
            let new = offsets.iter().filter(|it| !places.contains_key(it));
            let new: Vec<u64> = new.copied().collect();
            if new.is_empty() {
                continue;
            }
            match binary.look_up(&new) {
                Some(found) => places.extend(new.into_iter().zip(found)),
                None => drop(self.changed.insert(binary.path.clone())),
            }
        }
        let mut symbols = Vec::new();
        for (&module, (binary, offsets)) in &modules {
            for &offset in offsets {
                let places = self.places[binary].get(&offset).into_iter().flatten();
                symbols.extend(places.map(|place| Symbol {
                    module,
                    offset,
                    function: place.function.as_bytes(),
                    file: place.file.as_bytes(),
                    line: place.line,
                }));
            }
        }
        match symbols.is_empty() {
            true => Ok(()),
            false => FileWriter::append_metadata(path, &symbols),
        }
    }

    /// The files that were gone, unreadable, or not those that had run.
    pub fn changed_files(&self) -> impl Iterator<Item = &Path> {
        self.changed.iter().map(PathBuf::as_path)
    }
}

/// Each module by its id, with those of its addresses that have no symbol.
fn unnamed_addresses(recording: &Recording) -> io::Result<BTreeMap<u32, (Binary, BTreeSet<u64>)>> {
    let (mut modules, mut used, mut named) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    recording.for_each(Section::Metadata, |record| match record {
        Record::Module(it) => {
            let binary = Binary {
                path: OsStr::from_bytes(it.path).into(),
                build_id: it.build_id.into(),
                size: it.size,
                modified: it.modified,
            };
            modules.insert(it.id, (binary, BTreeSet::new()));
        }
        Record::Stack(it) => used.extend(it.addresses()),
        Record::Symbol(Symbol { module, offset, .. }) => {
            named.insert(FrameAddress { module, offset });
        }
        _ => {}
    })?;
    for address in used.difference(&named) {
        if let Some((_, offsets)) = modules.get_mut(&address.module) {
            offsets.insert(address.offset);
        }
    }
    Ok(modules)
}
