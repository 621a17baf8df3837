//! A kernel's name, from the code object that the runtime has loaded.

use super::Memory;

const PAGE: u64 = 4096;
const ELF_MAGIC: u32 = u32::from_le_bytes(*b"\x7fELF");
const PT_DYNAMIC: u32 = 2;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;

/// A loaded code object starts on a page with its ELF header, and keeps its dynamic symbols.
pub fn kernel_name(object: u64, memory: &Memory) -> Option<String> {
    let first_page = memory.allocation_at(object).ok()?.address / PAGE;
    (first_page..=object / PAGE)
        .rev()
        .map(|page| page * PAGE)
        .filter(|&base| memory.load32(base).is_ok_and(|word| word == ELF_MAGIC))
        .find_map(|base| Image { base, memory }.descriptor_name(object - base))
}

struct Image<'a> {
    base: u64,
    memory: &'a Memory,
}

impl Image<'_> {
    fn words<const N: usize>(&self, offset: u64) -> Option<[u64; N]> {
        self.memory.read_words(self.base.checked_add(offset)?).ok()
    }

    /// Entries of `N` words each, until the allocation ends.
    fn table<const N: usize>(&self, offset: u64) -> impl Iterator<Item = [u64; N]> {
        (offset..u64::MAX)
            .step_by(N * 8)
            .map_while(|offset| self.words(offset))
    }

    fn descriptor_name(&self, offset: u64) -> Option<String> {
        let [.., segments, _, _, segment_count] = self.words::<8>(0)?;
        let [_, _, dynamic, ..] = self
            .table::<7>(segments)
            .take(segment_count as u16 as usize)
            .find(|segment| segment[0] as u32 == PT_DYNAMIC)?;
        let tag = |wanted| {
            let mut entries = self.table(dynamic).take_while(|&[tag, _]| tag != 0);
            entries.find_map(|[tag, value]| (tag == wanted).then_some(value))
        };
        let (symbols, strings) = (tag(DT_SYMTAB)?, tag(DT_STRTAB)?);
        // The table doesn't say how long it is, but linkers put the strings after it.
        self.table(symbols)
            .take((strings.checked_sub(symbols)? / 24) as usize)
            .filter(|&[_, value, _]| value == offset)
            .find_map(|[name, ..]| {
                let name = self.string(strings.checked_add(name & 0xffff_ffff)?)?;
                name.strip_suffix(".kd").map(str::to_owned)
            })
    }

    fn string(&self, offset: u64) -> Option<String> {
        let bytes = self.table(offset).flat_map(|[word]| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}
