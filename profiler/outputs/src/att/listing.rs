//! The code that a decoded trace ran, with what each instruction cost.

use std::collections::HashMap;

use rocscope_demangle::demangle;
use rocscope_disassembly::{CodeFile, Disassembler};
use rocscope_model::Process;

/// A code object's id, and an address in its file.
pub type CodePlace = (u64, u64);

struct Code {
    disassembler: Disassembler,
    image: Vec<u8>,
}

/// A process's code objects, each opened when it is first needed.
pub struct CodeObjects<'a> {
    process: &'a Process<'a>,
    opened: HashMap<u64, Option<Code>>,
    /// Why one could not be.
    pub failure: Option<String>,
}

impl<'a> CodeObjects<'a> {
    pub fn new(process: &'a Process<'a>) -> Self {
        Self {
            process,
            opened: HashMap::new(),
            failure: None,
        }
    }

    fn open(&mut self, id: u64) -> Option<&mut Code> {
        let open = || {
            let image = self.process.code_image(id).ok()??;
            let disassembler = Disassembler::new(image.clone())
                .map_err(|cause| self.failure = Some(cause))
                .ok()?;
            Some(Code {
                disassembler,
                image,
            })
        };
        self.opened.entry(id).or_insert_with(open).as_mut()
    }

    /// Its text and its size. The id 0 comes with a loaded address.
    pub fn instruction(&mut self, (mut id, mut address): CodePlace) -> Option<(String, u64)> {
        if id == 0 {
            let mut objects = self.process.tables.code_objects.values();
            let object = objects.rfind(|it| address.wrapping_sub(it.load_base) < it.load_size)?;
            (id, address) = (object.id, address.wrapping_sub(object.load_delta as u64));
        }
        let found = self.open(id)?.disassembler.instruction(address)?;
        Some((found.text, found.size))
    }

    /// The mangled name of the function that begins here.
    pub fn function_name(&mut self, (id, address): CodePlace) -> Option<String> {
        let file = CodeFile::parse(&self.open(id)?.image)?;
        let function = file.function_at(address)?;
        (function.start == address).then(|| function.name.clone())
    }
}

#[derive(Default)]
pub struct Line {
    pub place: CodePlace,
    /// An instruction, or `; ` and a function's name.
    pub text: String,
    /// `path:line`, or the function's readable name.
    pub source: String,
    /// How often it ran, and its cycles of latency, of stalls, and of idling before it.
    pub costs: [i64; 4],
}

/// Whole functions, in the order in which they were first reached.
#[derive(Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    pub source_files: Vec<String>,
    numbers: HashMap<CodePlace, usize>,
}

impl Listing {
    /// The index of an instruction's line.
    pub fn number(&mut self, place: CodePlace, code: &mut CodeObjects) -> Option<usize> {
        if !self.numbers.contains_key(&place) {
            self.add_function_around(place, code);
        }
        if !self.numbers.contains_key(&place) {
            self.add_instruction(place, code.instruction(place)?.0, None);
        }
        self.numbers.get(&place).copied()
    }

    fn add_function_around(
        &mut self,
        (id, address): CodePlace,
        code: &mut CodeObjects,
    ) -> Option<()> {
        let Code {
            disassembler,
            image,
        } = code.open(id)?;
        let file = CodeFile::parse(image)?;
        let (function, sources) = (file.function_at(address)?, file.lines());
        let mut at = function.start;
        (!self.numbers.contains_key(&(id, at))).then_some(())?;
        self.lines.push(Line {
            place: (id, at),
            text: format!("; {}", function.name),
            source: demangle(&function.name).unwrap_or_default(),
            ..Line::default()
        });
        while at - function.start < function.size {
            let instruction = disassembler.instruction(at)?;
            self.add_instruction((id, at), instruction.text, sources.source_line(at));
            at += instruction.size.max(1);
        }
        Some(())
    }

    fn add_instruction(&mut self, place: CodePlace, text: String, source: Option<(&str, u32)>) {
        if let Some((path, _)) =
            source.filter(|it| !self.source_files.iter().any(|known| known == it.0))
        {
            self.source_files.push(path.into());
        }
        self.numbers.insert(place, self.lines.len());
        self.lines.push(Line {
            place,
            text,
            source: source.map_or_else(String::new, |(path, line)| format!("{path}:{line}")),
            costs: [0; 4],
        });
    }
}
