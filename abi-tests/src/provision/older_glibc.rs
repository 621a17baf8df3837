//! Lets libraries that were linked against a newer glibc load on this machine's.
//!
//! Running them under their own dynamic loader would not survive `exec`, nor suit Python. All they
//! take from newer releases is C23 variants (`__isoc23_strtol`), checked variants and new versions of
//! old functions (`fmod`), so those imports are pointed at the originals. No code changes.

use std::ffi::CStr;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const SHT_DYNSYM: usize = 11;
const SHT_GNU_VERNEED: usize = 0x6fff_fffe;
const SHT_GNU_VERSYM: usize = 0x6fff_ffff;
const SYMBOL_SIZE: usize = 24;
const C23_PREFIX: &str = "__isoc23_";
/// These take one more argument than the originals, at the end.
const CHECKED: [&str; 2] = ["__inet_ntop_chk", "__inet_pton_chk"];

type Version = Vec<u32>;

pub fn adapt_folder(folder: &Path) -> Result<()> {
    // SAFETY: glibc returns a static string.
    let ours = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) };
    let ours = parse_version(ours.to_str()?).context("glibc has a strange version")?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            let mut file = Elf(fs::read(entry.path())?);
            if file.adapt(&ours).is_some() {
                fs::write(entry.path(), file.0)?;
            }
        }
    }
    Ok(())
}

fn parse_version(text: &str) -> Option<Version> {
    text.split('.').map(|number| number.parse().ok()).collect()
}

/// A 64-bit little-endian ELF file.
struct Elf(Vec<u8>);

struct Section {
    offset: usize,
    size: usize,
    /// The offset of its string table.
    strings: usize,
}

impl Elf {
    /// Returns `None` if there is nothing to change.
    fn adapt(&mut self, ours: &Version) -> Option<()> {
        self.0.starts_with(b"\x7fELF\x02\x01").then_some(())?;
        let symbols = self.section(SHT_DYNSYM)?;
        let symbol_versions = self.section(SHT_GNU_VERSYM)?;
        let needs = self.glibc_needs()?;
        let (_, oldest) = *needs.iter().min().filter(|(version, _)| version <= ours)?;
        let too_new: Vec<_> = needs.iter().filter(|(version, _)| version > ours).collect();

        for &&(_, need) in &too_new {
            // Of an Elf64_Vernaux: the hash and the name. Its index stays.
            self.0.copy_within(oldest..oldest + 4, need);
            self.0.copy_within(oldest + 8..oldest + 12, need + 8);
            for index in 0..symbols.size / SYMBOL_SIZE {
                let symbol = symbols.offset + index * SYMBOL_SIZE;
                let name = self.number(symbol, 4);
                if self.number(symbol_versions.offset + index * 2, 2) != self.number(need + 6, 2) {
                    continue;
                }
                let text = self.text(symbols.strings + name);
                let prefix = if text.starts_with(C23_PREFIX) {
                    C23_PREFIX
                } else if CHECKED.contains(&text) {
                    let suffix = symbols.strings + name + text.len() - "_chk".len();
                    self.0[suffix] = 0;
                    "__"
                } else {
                    ""
                };
                let shorter = (name + prefix.len()) as u32;
                self.0[symbol..symbol + 4].copy_from_slice(&shorter.to_le_bytes());
            }
        }
        (!too_new.is_empty()).then_some(())
    }

    /// Each glibc version that the file needs, with the offset of its Elf64_Vernaux.
    fn glibc_needs(&self) -> Option<Vec<(Version, usize)>> {
        let section = self.section(SHT_GNU_VERNEED)?;
        // Both kinds of entry keep the distance to the next at offset 12.
        let chain = |first: usize| {
            std::iter::successors(Some(first), |&entry| {
                Some(entry + self.number(entry + 12, 4)).filter(|&next| next != entry)
            })
        };
        let needs = chain(section.offset).flat_map(|file| chain(file + self.number(file + 8, 4)));
        let with_version = |need| {
            let name = self.text(section.strings + self.number(need + 8, 4));
            Some((parse_version(name.strip_prefix("GLIBC_")?)?, need))
        };
        Some(needs.filter_map(with_version).collect())
    }

    fn section(&self, kind: usize) -> Option<Section> {
        let header = |index: usize| self.number(0x28, 8) + index * self.number(0x3a, 2);
        let mut headers = (0..self.number(0x3c, 2)).map(header);
        let found = headers.find(|&at| self.number(at + 4, 4) == kind)?;
        Some(Section {
            offset: self.number(found + 24, 8),
            size: self.number(found + 32, 8),
            strings: self.number(header(self.number(found + 40, 4)) + 24, 8),
        })
    }

    fn number(&self, offset: usize, size: usize) -> usize {
        let bytes = self.0[offset..offset + size].iter();
        bytes
            .rev()
            .fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn text(&self, offset: usize) -> &str {
        let text = CStr::from_bytes_until_nul(&self.0[offset..]).unwrap_or_default();
        text.to_str().unwrap_or_default()
    }
}
