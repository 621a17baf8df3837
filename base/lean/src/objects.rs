//! Looks into the loaded libraries.
//!
//! `dlsym` and `dladdr` wait for any running library constructor, which may itself be waiting for the
//! caller. They also miss libraries opened with `RTLD_LOCAL`. Reading the ELF tables does neither.

use core::ffi::{c_char, c_int, c_void};
use core::ops::Range;
use core::{iter, slice};

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

use crate::{fork, loader, text};

const DT_NEEDED: i64 = 1;
const DT_HASH: i64 = 4;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_SONAME: i64 = 14;
const DT_DEBUG: i64 = 21;
const DT_GNU_HASH: i64 = 0x6fff_fef5;

/// A loaded library, or the program. It may still be waiting for relocation, so nothing in it may be
/// called until it has been opened as a [`Library`](crate::library::Library).
pub struct Object<'a>(&'a dl_phdr_info);

/// The first answer that `visit` gives, in load order. It must not call the loader.
pub fn find<T>(mut visit: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    let mut found = None;
    let mut step = |object: &Object| {
        found = visit(object);
        found.is_some()
    };
    if loader::may_walk() {
        walk(&mut step);
    }
    found
}

pub fn any(mut test: impl FnMut(&Object) -> bool) -> bool {
    find(|object| test(object).then_some(())).is_some()
}

fn walk<F: FnMut(&Object) -> bool>(stop: &mut F) {
    unsafe extern "C" fn each<F: FnMut(&Object) -> bool>(
        info: *mut dl_phdr_info,
        _: usize,
        stop: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer given below.
        unsafe { (*stop.cast::<F>())(&Object(&*info)) }.into()
    }
    // SAFETY: `stop` outlives the call.
    fork::held_off(|| unsafe { libc::dl_iterate_phdr(Some(each::<F>), (&raw mut *stop).cast()) });
}

impl Object<'_> {
    /// Empty for the program.
    pub fn path(&self) -> &[u8] {
        // SAFETY: the loader keeps the name while it shows us the object.
        unsafe { text::from_c(self.0.dlpi_name) }.unwrap_or_default()
    }

    /// The SONAME, or else the file's name.
    pub fn name(&self) -> &[u8] {
        match self.tags(DT_SONAME).next() {
            Some(offset) => self.string(offset),
            None => text::split_path(self.path()).1,
        }
    }

    pub fn needs(&self, stem: &[u8]) -> bool {
        self.tags(DT_NEEDED)
            .any(|offset| self.string(offset).starts_with(stem))
    }

    pub fn contains(&self, address: usize) -> bool {
        self.segment_with(address).is_some()
    }

    pub fn segment_with(&self, address: usize) -> Option<Range<usize>> {
        self.segments(libc::PT_LOAD)
            .map(|(start, size)| start..start.wrapping_add(size))
            .find(|segment| segment.contains(&address))
    }

    /// Whether the object is the one that this code was linked into.
    pub fn is_this_library(&self) -> bool {
        static ANCHOR: u8 = 0;
        self.contains(&raw const ANCHOR as usize)
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.extent_of(name).is_some()
    }

    /// The addresses that one of its symbols covers.
    pub(crate) fn extent_of(&self, name: &[u8]) -> Option<Range<usize>> {
        let symbols = self.table::<Elf64_Sym>(DT_SYMTAB)?;
        let if_named = |index: u32| {
            // SAFETY: the hash tables hold indexes of the symbol table.
            let symbol = unsafe { &*symbols.add(index as usize) };
            let start = self.0.dlpi_addr.wrapping_add(symbol.st_value) as usize;
            (symbol.st_shndx != 0 && self.string(symbol.st_name as usize) == name)
                .then(|| start..start.wrapping_add(symbol.st_size as usize))
        };
        match (self.table(DT_GNU_HASH), self.table::<u32>(DT_HASH)) {
            // SAFETY: the loader has accepted this table.
            (Some(table), _) => unsafe { gnu_candidates(table, name) }.find_map(if_named),
            // SAFETY: the second word of the older table is the number of symbols.
            (None, Some(table)) => (0..unsafe { *table.add(1) }).find_map(if_named),
            (None, None) => None,
        }
    }

    /// The address of the loader's `r_debug`, which only the program has.
    pub(crate) fn rendezvous(&self) -> Option<usize> {
        self.tags(DT_DEBUG).find(|&address| address != 0)
    }

    /// The address and size of each segment of one kind.
    fn segments(&self, kind: u32) -> impl Iterator<Item = (usize, usize)> {
        // SAFETY: the loader's own description of the object.
        let headers: &[Elf64_Phdr] =
            unsafe { slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        headers
            .iter()
            .filter(move |header| header.p_type == kind)
            .map(|header| {
                (
                    self.0.dlpi_addr.wrapping_add(header.p_vaddr) as usize,
                    header.p_memsz as usize,
                )
            })
    }

    fn tags(&self, wanted: i64) -> impl Iterator<Item = usize> {
        let entries: &[[i64; 2]] = match self.segments(libc::PT_DYNAMIC).next() {
            // SAFETY: the dynamic segment is a mapped array of tags and values.
            Some((start, size)) => unsafe { slice::from_raw_parts(start as *const _, size / 16) },
            None => &[],
        };
        let entries = entries.iter().take_while(|[tag, _]| *tag != 0);
        entries
            .filter(move |[tag, _]| *tag == wanted)
            .map(|[_, value]| *value as usize)
    }

    fn table<T>(&self, tag: i64) -> Option<*const T> {
        let value = self.tags(tag).next()?;
        // The loader relocates these in place, unless the segment is read-only, as in the vDSO.
        let base = if self.contains(value) {
            0
        } else {
            self.0.dlpi_addr as usize
        };
        Some(base.wrapping_add(value) as *const T)
    }

    fn string(&self, offset: usize) -> &[u8] {
        // SAFETY: offsets come from the object's own tables.
        let string = |strings: *const c_char| unsafe { text::from_c(strings.add(offset)) };
        self.table(DT_STRTAB).and_then(string).unwrap_or_default()
    }
}

/// The symbols in the bucket that `name` falls in.
///
/// # Safety
/// `table` is a GNU hash table that outlives the result.
unsafe fn gnu_candidates(table: *const u32, name: &[u8]) -> impl Iterator<Item = u32> {
    // SAFETY: every index below follows the table's format.
    let word = move |index: usize| unsafe { *table.add(index) };
    let (bucket_count, first_symbol, filter_words) = (word(0), word(1), word(2));
    let buckets = 4 + 2 * filter_words as usize;
    let chains = buckets + bucket_count as usize;
    let hash = name.iter().fold(5381u32, |hash, byte| {
        hash.wrapping_mul(33).wrapping_add((*byte).into())
    });
    let first = hash
        .checked_rem(bucket_count)
        .map(|bucket| word(buckets + bucket as usize));
    iter::successors(
        first.filter(|symbol| *symbol >= first_symbol.max(1)),
        move |symbol| {
            let is_last = word(chains + (symbol - first_symbol) as usize) & 1 == 1;
            (!is_last).then_some(symbol + 1)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_is_found_where_it_is_defined_and_not_where_it_is_used() {
        let name = find(|object| object.defines(b"getpid").then(|| object.name().to_vec()));
        assert_eq!(name.as_deref(), Some(&b"libc.so.6"[..]));
        assert!(!any(|object| object.defines(b"getpi")));
        assert!(any(
            |object| object.is_this_library() && object.needs(b"libc.so")
        ));
    }
}
