//! Looks addresses up in one ELF file and its debug information.

use std::borrow::Cow;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use addr2line::Context;
use addr2line::gimli::{self, DwarfSections, EndianSlice, NativeEndian, SectionId};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

type Elf<'a> = ElfFile64<'a, object::Endianness, &'a ReadCache<File>>;

/// Where distributions install separate debug information.
const DEBUG_FOLDER: &str = "/usr/lib/debug/.build-id";

/// A file as it was when it ran.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Binary {
    pub path: PathBuf,
    pub build_id: Vec<u8>,
    pub size: u64,
    pub modified: u64,
}

/// What is not known is empty, or 0.
#[derive(Default)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Binary {
    /// The places of each offset, the innermost first. `None` if the file is not what it was.
    pub fn look_up(&self, offsets: &[u64]) -> Option<Vec<Vec<Place>>> {
        let paths = self.debug_file().into_iter().chain([self.path.clone()]);
        paths.into_iter().find_map(|path| {
            let file = ReadCache::new(self.open(&path)?);
            let elf = Elf::parse(&file).ok()?;
            (elf.build_id().ok()?.unwrap_or_default() == self.build_id).then_some(())?;
            look_up(&elf, offsets)
        })
    }

    fn debug_file(&self) -> Option<PathBuf> {
        let (first, rest) = self.build_id.split_first()?;
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(format!("{DEBUG_FOLDER}/{first:02x}/{rest}.debug").into())
    }

    fn open(&self, path: &Path) -> Option<File> {
        // Opening a pipe would wait for its writer.
        let file = File::open(Some(path).filter(|it| it.is_file())?).ok()?;
        let status = file.metadata().ok()?;
        let modified = (status.mtime() as u64)
            .wrapping_mul(1_000_000_000)
            .wrapping_add(status.mtime_nsec() as u64);
        let is_same = (status.len(), modified) == (self.size, self.modified);
        (is_same || !self.build_id.is_empty()).then_some(file)
    }
}

fn look_up(elf: &Elf, offsets: &[u64]) -> Option<Vec<Vec<Place>>> {
    let sections = DwarfSections::load(|id| {
        // These only say where variables are, and are among the largest.
        let is_needed = !matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists);
        let section = elf.section_by_name(id.name()).filter(|_| is_needed);
        let data = section.and_then(|it| it.uncompressed_data().ok());
        Ok::<Cow<[u8]>, gimli::Error>(data.unwrap_or_default())
    });
    let sections = sections.ok()?;
    let dwarf = sections.borrow(|data| EndianSlice::new(data, NativeEndian));
    let context = Context::from_dwarf(dwarf).ok();

    let mut functions: Vec<_> = (elf.symbols().chain(elf.dynamic_symbols()))
        .filter(|it| it.kind() == SymbolKind::Text && it.size() > 0)
        .collect();
    functions.sort_by_key(|it| (it.address(), it.is_global()));
    // In a stripped file, the symbol before an address is often another function's.
    let function_at = |offset: u64| {
        let before = &functions[..functions.partition_point(|it| it.address() <= offset)];
        let symbol = before.last()?;
        (offset - symbol.address() < symbol.size()).then_some(())?;
        Some(readable(&String::from_utf8_lossy(
            symbol.name_bytes().ok()?,
        )))
    };
    let places_at = |&offset: &u64| {
        let places = context.as_ref().and_then(|it| source_of(it, offset));
        let mut places = places.unwrap_or_default();
        match (places.last_mut(), function_at(offset)) {
            (Some(outer), Some(function)) if outer.function.is_empty() => outer.function = function,
            (None, Some(function)) => places.push(Place {
                function,
                ..Place::default()
            }),
            _ => {}
        }
        places
    };
    Some(offsets.iter().map(places_at).collect())
}

fn source_of(context: &Context<EndianSlice<NativeEndian>>, offset: u64) -> Option<Vec<Place>> {
    let mut frames = context.find_frames(offset).skip_all_loads().ok()?;
    let mut places = Vec::new();
    while let Some(frame) = frames.next().ok()? {
        let name = frame.function.as_ref().and_then(|it| it.raw_name().ok());
        let location = frame.location.as_ref();
        places.push(Place {
            function: readable(&name.unwrap_or_default()),
            file: location.and_then(|it| it.file).unwrap_or_default().into(),
            line: location.and_then(|it| it.line).unwrap_or(0),
        });
    }
    Some(places)
}

/// The demangler would take a C function named `f` for the type `float`.
fn readable(name: &str) -> String {
    let mangled = Some(name).filter(|it| it.starts_with("_Z"));
    (mangled.and_then(rocscope_demangle::demangle)).unwrap_or_else(|| name.into())
}
