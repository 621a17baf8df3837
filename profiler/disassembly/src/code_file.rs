//! A code object's ELF file: its functions and its source lines.

use std::borrow::Cow;

use addr2line::Context;
use addr2line::gimli::{self, DwarfSections, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

/// Every instruction's size is a multiple of it.
const WORD: u64 = 4;
/// How far an instruction without a line looks back for one.
const MAX_WORDS_WITHOUT_LINE: u64 = 1 << 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeFunction {
    pub start: u64,
    pub size: u64,
    /// Mangled.
    pub name: String,
}

pub struct CodeFile<'a> {
    /// In the order of their addresses.
    functions: Vec<CodeFunction>,
    debug: DwarfSections<Cow<'a, [u8]>>,
}

impl<'a> CodeFile<'a> {
    pub fn parse(image: &'a [u8]) -> Option<Self> {
        let elf = ElfFile64::<object::Endianness>::parse(image).ok()?;
        let debug = DwarfSections::load(|id| {
            let section = elf.section_by_name(id.name());
            let data = section.and_then(|it| it.uncompressed_data().ok());
            Ok::<_, gimli::Error>(data.unwrap_or_default())
        });
        let symbols = elf.symbols().chain(elf.dynamic_symbols());
        let mut functions: Vec<_> = symbols
            .filter(|it| it.kind() == SymbolKind::Text && it.size() > 0)
            .map(|it| CodeFunction {
                start: it.address(),
                size: it.size(),
                name: String::from_utf8_lossy(it.name_bytes().unwrap_or_default()).into(),
            })
            .collect();
        functions.sort_by_key(|it| it.start);
        let debug = debug.ok()?;
        Some(Self { functions, debug })
    }

    pub fn function_at(&self, address: u64) -> Option<&CodeFunction> {
        let after = self.functions.partition_point(|it| it.start <= address);
        let function = self.functions[..after].last();
        function.filter(|it| address - it.start < it.size)
    }

    /// Keep the result for all look-ups, since it reads each part of the file only once.
    pub fn lines(&self) -> LineTable<'_> {
        let dwarf = (self.debug).borrow(|data| EndianSlice::new(data, LittleEndian));
        LineTable {
            file: self,
            context: Context::from_dwarf(dwarf).ok(),
        }
    }
}

pub struct LineTable<'a> {
    file: &'a CodeFile<'a>,
    context: Option<Context<EndianSlice<'a, LittleEndian>>>,
}

impl LineTable<'_> {
    /// The file and the line. As in `llvm-objdump`'s listing, an instruction to which the compiler
    /// gave line 0 goes with the one before it.
    pub fn source_line(&self, address: u64) -> Option<(&str, u32)> {
        let context = self.context.as_ref()?;
        let start = self
            .file
            .function_at(address)
            .map_or(address, |it| it.start);
        let words = ((address - start) / WORD).min(MAX_WORDS_WITHOUT_LINE);
        let mut locations =
            (0..=words).map_while(|back| context.find_location(address - back * WORD).ok()?);
        locations.find_map(|it| Some((it.file?, it.line.filter(|&line| line != 0)?)))
    }
}
