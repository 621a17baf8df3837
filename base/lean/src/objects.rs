//! Looks into the loaded libraries.
//!
//! `dlsym` and `dladdr` wait for any running library constructor, which may itself be waiting for the
//! caller. They also miss libraries opened with `RTLD_LOCAL`. Reading the ELF tables does neither.

use core::ffi::{c_char, c_int, c_void};
use core::ops::Range;
use core::{iter, mem, ptr, slice};

use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Sym, dl_phdr_info};

use crate::loader::{self, Walk};
use crate::text;

const DT_NEEDED: i64 = 1;
const DT_HASH: i64 = 4;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_SONAME: i64 = 14;
const DT_DEBUG: i64 = 21;
const DT_GNU_HASH: i64 = 0x6fff_fef5;

/// A tag and its value.
type DynamicEntry = [i64; 2];

/// A loaded library, or the program. It may still be waiting for relocation, so nothing in it may be
/// called until it has been opened as a [`Library`](crate::library::Library).
pub struct Object<'a> {
    /// What the loader has added to the addresses in the file.
    bias: usize,
    path: *const c_char,
    /// Null if it has no dynamic section.
    dynamic: *const DynamicEntry,
    headers: &'a [Elf64_Phdr],
}

/// The first answer that `visit` gives, in load order. It must not call the loader.
pub fn find<T>(mut visit: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    let mut found = None;
    walk(|object| {
        found = visit(object);
        found.is_some()
    });
    found
}

pub fn any(mut test: impl FnMut(&Object) -> bool) -> bool {
    find(|object| test(object).then_some(())).is_some()
}

/// Counts the libraries that have been unloaded, after which an address may mean something else.
/// A forked child must make its own.
pub struct UnloadCounter(());

impl UnloadCounter {
    /// `None` in a forked child, for as long as the loader's lock may be stuck.
    pub fn new() -> Option<Self> {
        matches!(loader::way_to_walk(), Walk::Locked).then_some(Self(()))
    }

    /// Makes no system call.
    pub fn get(&self) -> u64 {
        unsafe extern "C" fn first(info: *mut dl_phdr_info, _: usize, count: *mut c_void) -> c_int {
            // SAFETY: the loader passes a valid description, and the pointer given below.
            unsafe { *count.cast() = (*info).dlpi_subs };
            1
        }
        let mut count = 0u64;
        // SAFETY: `count` outlives the call.
        loader::holding_off_forks(|| unsafe {
            libc::dl_iterate_phdr(Some(first), (&raw mut count).cast())
        });
        count
    }
}

/// Not `dyn`: a call that might unwind would link Rust's panic machinery into the smallest libraries.
fn walk(mut stop: impl FnMut(&Object) -> bool) {
    match loader::way_to_walk() {
        Walk::Locked => walk_locked(stop),
        Walk::Unlocked(first) => {
            iter::successors(first, |link| link.next).any(|link| {
                headers_in_image(link.dynamic).is_some_and(|headers| {
                    stop(&Object {
                        bias: link.bias,
                        path: link.path,
                        dynamic: link.dynamic.cast(),
                        headers,
                    })
                })
            });
        }
    }
}

/// The program headers of the object that holds `address`. The loader's public list doesn't have them.
#[cold]
fn headers_in_image<'a>(address: *const c_void) -> Option<&'a [Elf64_Phdr]> {
    const SMALLEST_PAGE: u64 = 4096;
    // SAFETY: `dladdr` gives the start of the object's first page, and we read within that page.
    unsafe {
        let mut place: libc::Dl_info = mem::zeroed();
        libc::dladdr(address, &raw mut place);
        let file = place.dli_fbase.cast::<Elf64_Ehdr>().as_ref()?;
        let bytes = u64::from(file.e_phnum) * size_of::<Elf64_Phdr>() as u64;
        (file.e_ident.starts_with(b"\x7fELF")
            && file.e_phoff.saturating_add(bytes) <= SMALLEST_PAGE)
            .then(|| {
                slice::from_raw_parts(
                    place.dli_fbase.byte_add(file.e_phoff as usize).cast(),
                    file.e_phnum.into(),
                )
            })
    }
}

fn walk_locked<Stop: FnMut(&Object) -> bool>(mut stop: Stop) {
    unsafe extern "C" fn each<Stop: FnMut(&Object) -> bool>(
        info: *mut dl_phdr_info,
        _: usize,
        stop: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer given below.
        let (info, stop) = unsafe { (&*info, &mut *stop.cast::<Stop>()) };
        let mut object = Object {
            bias: info.dlpi_addr as usize,
            path: info.dlpi_name,
            dynamic: ptr::null(),
            // SAFETY: as above.
            headers: unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) },
        };
        let dynamic = object.segments(libc::PT_DYNAMIC).next();
        object.dynamic = dynamic.map_or(ptr::null(), |(range, _)| range.start as _);
        stop(&object).into()
    }
    // SAFETY: `stop` outlives the call.
    loader::holding_off_forks(|| unsafe {
        libc::dl_iterate_phdr(Some(each::<Stop>), (&raw mut stop).cast())
    });
}

impl Object<'_> {
    /// Empty for the program.
    pub fn path(&self) -> &[u8] {
        // SAFETY: the loader keeps the name while it shows us the object.
        unsafe { text::from_c(self.path) }.unwrap_or_default()
    }

    /// What the loader has added to the addresses in the file.
    pub fn bias(&self) -> usize {
        self.bias
    }

    pub fn build_id(&self) -> Option<&[u8]> {
        const NT_GNU_BUILD_ID: u32 = 3;
        self.note(b"GNU\0", NT_GNU_BUILD_ID)
    }

    /// The address of `.eh_frame_hdr`.
    pub fn unwind_index(&self) -> Option<usize> {
        let (range, _) = self.segments(libc::PT_GNU_EH_FRAME).next()?;
        Some(range.start)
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
            .map(|(range, _)| range)
            .find(|segment| segment.contains(&address))
    }

    /// Whether the object is the one that this code was linked into.
    pub fn is_this_library(&self) -> bool {
        unsafe extern "C" {
            static _DYNAMIC: DynamicEntry;
        }
        self.dynamic == &raw const _DYNAMIC
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.address_of(name).is_some()
    }

    /// Where a plain function or variable that it exports is.
    pub fn address_of(&self, name: &[u8]) -> Option<usize> {
        let symbols = self.table::<Elf64_Sym>(DT_SYMTAB)?;
        let if_named = |index: u32| {
            // SAFETY: the hash tables hold indexes of the symbol table.
            let symbol = unsafe { &*symbols.add(index as usize) };
            (symbol.st_shndx != 0 && self.string(symbol.st_name as usize) == name)
                .then(|| self.bias.wrapping_add(symbol.st_value as usize))
        };
        match (self.table(DT_GNU_HASH), self.table::<u32>(DT_HASH)) {
            // SAFETY: the loader has accepted this table.
            (Some(table), _) => unsafe { gnu_candidates(table, name) }.find_map(if_named),
            // SAFETY: the second word of the older table is the number of symbols.
            (None, Some(table)) => (0..unsafe { *table.add(1) }).find_map(if_named),
            (None, None) => None,
        }
    }

    /// The contents of its ELF note with this owner, NUL included, and type.
    pub(crate) fn note(&self, owner: &[u8], kind: u32) -> Option<&[u8]> {
        let is_mapped = |notes: &Range<usize>| {
            self.segment_with(notes.start)
                .is_some_and(|segment| notes.end <= segment.end)
        };
        self.segments(libc::PT_NOTE)
            .filter(|(notes, alignment)| *alignment <= 4 && is_mapped(notes))
            // SAFETY: the range lies in a loaded segment.
            .map(|(notes, _)| unsafe {
                slice::from_raw_parts(notes.start as *const u8, notes.len())
            })
            .find_map(|notes| find_note(notes, owner, kind))
    }

    /// The address of the loader's `r_debug`, which only the program has.
    pub(crate) fn rendezvous(&self) -> Option<usize> {
        self.tags(DT_DEBUG).find(|&address| address != 0)
    }

    /// The addresses and alignment of each segment of one kind.
    fn segments(&self, kind: u32) -> impl Iterator<Item = (Range<usize>, u64)> {
        let chosen = self
            .headers
            .iter()
            .filter(move |header| header.p_type == kind);
        chosen.map(|header| {
            let start = self.bias.wrapping_add(header.p_vaddr as usize);
            (
                start..start.wrapping_add(header.p_memsz as usize),
                header.p_align,
            )
        })
    }

    fn tags(&self, wanted: i64) -> impl Iterator<Item = usize> {
        let places = iter::successors(Some(self.dynamic), |entry| Some(entry.wrapping_add(1)));
        // SAFETY: a dynamic section is mapped up to the tag 0 that ends it.
        let entries =
            places.map_while(|entry| unsafe { entry.as_ref() }.filter(|[tag, _]| *tag != 0));
        entries
            .filter(move |[tag, _]| *tag == wanted)
            .map(|[_, value]| *value as usize)
    }

    fn table<T>(&self, tag: i64) -> Option<*const T> {
        let value = self.tags(tag).next()?;
        // The loader relocates these in place, unless the section is read-only, as in the vDSO.
        let bias = if self.contains(value) { 0 } else { self.bias };
        Some(bias.wrapping_add(value) as *const T)
    }

    fn string(&self, offset: usize) -> &[u8] {
        // SAFETY: offsets come from the object's own tables.
        let string = |strings: *const c_char| unsafe { text::from_c(strings.add(offset)) };
        self.table(DT_STRTAB).and_then(string).unwrap_or_default()
    }
}

/// Each note is three words (the owner's length, the contents' length, the type), the owner and the
/// contents, each padded to a word.
fn find_note<'a>(mut notes: &'a [u8], owner: &[u8], kind: u32) -> Option<&'a [u8]> {
    loop {
        let mut word = || {
            notes
                .split_off(..4)?
                .first_chunk()
                .copied()
                .map(u32::from_ne_bytes)
        };
        let (owner_bytes, content_bytes, its_kind) = (word()?, word()?, word()?);
        let mut field = |bytes: u32| {
            notes
                .split_off(..(bytes as usize + 3) & !3)?
                .get(..bytes as usize)
        };
        let (its_owner, contents) = (field(owner_bytes)?, field(content_bytes)?);
        if its_owner == owner && its_kind == kind {
            return Some(contents);
        }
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

    #[test]
    fn a_note_is_found_among_others_and_a_cut_one_is_not() {
        let note = |owner: &[u8], kind: u32, contents: &[u8]| {
            let mut bytes = [owner.len() as u32, contents.len() as u32, kind]
                .map(u32::to_ne_bytes)
                .concat();
            for field in [owner, contents] {
                bytes.extend(field);
                bytes.resize(bytes.len().next_multiple_of(4), 0);
            }
            bytes
        };
        let notes = [
            note(b"GNU\0", 1, b"first"),
            note(b"us\0", 2, b""),
            note(b"us\0", 1, b"ours"),
        ]
        .concat();
        assert_eq!(find_note(&notes, b"us\0", 1), Some(&b"ours"[..]));
        assert!((0..notes.len()).all(|cut| find_note(&notes[..cut], b"us\0", 1).is_none()));
    }

    #[test]
    fn a_table_is_found_in_a_library_that_is_larger_than_its_bias() {
        const BIAS: usize = 0x1000;
        let mut dynamic = [[DT_STRTAB, 0], [0, 0]];
        let strings = dynamic.as_ptr().addr() - 0x10_0000;
        dynamic[0][1] = strings as i64;
        let headers = [Elf64_Phdr {
            p_type: libc::PT_LOAD,
            p_vaddr: (strings - BIAS) as u64,
            p_memsz: 0x20_0000,
            // SAFETY: the fields are integers.
            ..unsafe { mem::zeroed() }
        }];
        let object = Object {
            bias: BIAS,
            path: ptr::null(),
            dynamic: dynamic.as_ptr(),
            headers: &headers,
        };
        assert_eq!(object.table::<u8>(DT_STRTAB), Some(strings as *const u8));
    }

    #[test]
    fn program_headers_are_the_same_when_read_from_the_image() {
        let mut count = 0;
        any(|object| {
            let unlocked = Object {
                headers: headers_in_image(object.dynamic.cast()).unwrap_or_default(),
                ..*object
            };
            count += 1;
            !unlocked
                .segments(libc::PT_LOAD)
                .eq(object.segments(libc::PT_LOAD))
        })
        .then(|| panic!("object {count} differs"));
        assert!(count > 2);
    }
}
