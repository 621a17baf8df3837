//! What is at the addresses that a recording's samples name.

use std::collections::{BTreeMap, HashSet};
use std::io;

use rocscope_format::{Instruction, Record, Recording, Section};

use crate::{CodeFile, Disassembler};

/// What `llvm-objdump` prints for bytes that are no instruction.
const UNKNOWN: &str = "<unknown>";

struct Described {
    code_object: u64,
    offset: u64,
    text: String,
    file: String,
    line: u32,
}

#[derive(Default)]
pub struct SampledCode {
    described: Vec<Described>,
    /// Why some instructions have no text, as a sentence for the user.
    pub obstacle: Option<String>,
}

impl SampledCode {
    /// Empty if the recording has no samples, or has the text of their instructions already.
    pub fn missing_from(recording: &Recording) -> io::Result<Self> {
        let (mut is_sampled, mut has_text) = (false, BTreeMap::new());
        // What is added to a sample's offset to give an address of the file.
        let mut first_addresses = BTreeMap::new();
        recording.for_each(Section::Metadata, |record| match record {
            Record::Sampling(_) => is_sampled = true,
            Record::Instruction(it) => drop(has_text.insert(it.code_object, !it.text.is_empty())),
            Record::CodeObject(it) => {
                let address = it.load_base.wrapping_sub(it.load_delta as u64);
                first_addresses.insert(it.id, address);
            }
            _ => {}
        })?;
        let mut found = Self::default();
        if !is_sampled || !has_text.is_empty() && has_text.values().all(|&it| it) {
            return Ok(found);
        }
        let mut offsets = sampled_offsets(recording)?;
        offsets.retain(|id, _| has_text.get(id) != Some(&true));
        recording.for_each_code_image(
            |id| offsets.contains_key(&id),
            |id, image| found.describe(id, image, first_addresses[&id], &offsets[&id]),
        )?;
        Ok(found)
    }

    fn describe(&mut self, code_object: u64, image: Vec<u8>, first: u64, offsets: &HashSet<u64>) {
        let Some(file) = CodeFile::parse(&image) else {
            return;
        };
        let mut disassembler = Disassembler::new(image.clone())
            .map_err(|obstacle| self.obstacle = Some(obstacle))
            .ok();
        let (lines, mut offsets) = (file.lines(), Vec::from_iter(offsets));
        offsets.sort_unstable();
        for &offset in offsets {
            let address = first.wrapping_add(offset);
            let decoded = disassembler.as_mut().map(|it| it.instruction(address));
            let text = decoded.map(|it| it.map_or(UNKNOWN.into(), |it| it.text));
            let (file, line) = lines.source_line(address).unwrap_or_default();
            self.described.push(Described {
                code_object,
                offset,
                text: text.unwrap_or_default(),
                file: file.into(),
                line,
            });
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.described.iter().map(|it| Instruction {
            code_object: it.code_object,
            offset: it.offset,
            text: it.text.as_bytes(),
            file: it.file.as_bytes(),
            line: it.line,
        })
    }
}

/// By code object.
fn sampled_offsets(recording: &Recording) -> io::Result<BTreeMap<u64, HashSet<u64>>> {
    let mut offsets = BTreeMap::<_, HashSet<_>>::new();
    recording.for_each(Section::Events, |record| {
        if let Record::PcSample(it) = record
            && it.code_object != 0
        {
            offsets.entry(it.code_object).or_default().insert(it.offset);
        }
    })?;
    Ok(offsets)
}
