//! The description of a dispatch table and its functions.

use core::ffi::{CStr, c_void};
use core::fmt;
use core::sync::atomic::AtomicPtr;

use super::{Shape, Type};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum TableId {
    HipCompiler,
    HipRuntime,
    HsaCore,
    HsaAmdExt,
    HsaImageExt,
    HsaFinalizeExt,
    Rccl,
    RocDecode,
    RocJpeg,
}

impl TableId {
    pub const ALL: [Self; 9] = [
        Self::HipCompiler,
        Self::HipRuntime,
        Self::HsaCore,
        Self::HsaAmdExt,
        Self::HsaImageExt,
        Self::HsaFinalizeExt,
        Self::Rccl,
        Self::RocDecode,
        Self::RocJpeg,
    ];

    pub const fn is_hsa(self) -> bool {
        use TableId::*;
        matches!(self, HsaCore | HsaAmdExt | HsaImageExt | HsaFinalizeExt)
    }
}

pub struct FunctionList {
    pub id: TableId,
    /// In the order of their slots.
    pub functions: &'static [Function],
    pub(super) unnumbered: usize,
}

impl FunctionList {
    /// Refuses to compile a list that skips an id, or has arguments too large for the SDK's union.
    pub(super) const fn checked(self, union_size: usize) -> Self {
        let mut id = 0;
        while id < self.functions.len() {
            let function = &self.functions[id];
            assert!(function.id as usize == id, "ids must count from 0");
            assert!(function.offset(function.types.len()) <= union_size);
            id += 1;
        }
        self
    }

    /// The functions that are operations of the SDK, indexed by their id.
    pub const fn operations(&self) -> &'static [Function] {
        let numbered = self.functions.len() - self.unnumbered;
        self.functions.split_at(numbered).0
    }

    /// The slot of function `id` in a runtime's table, unless that table is too short to have it.
    ///
    /// # Safety
    /// `table` points to a table of this kind that stays mapped for `'a`.
    pub unsafe fn slot<'a>(&self, table: *mut c_void, id: u32) -> Option<&'a AtomicPtr<c_void>> {
        // SAFETY: HSA's tables start with four 32-bit version numbers, of which the second is the
        // size in bytes. The others start with a 64-bit size.
        let (first, size) = unsafe {
            match self.id.is_hsa() {
                true => (16, *table.cast::<u32>().add(1) as usize),
                false => (8, *table.cast::<usize>()),
            }
        };
        let offset = first + 8 * id as usize;
        // SAFETY: the table's size covers the slot, and slots are aligned.
        (offset + 8 <= size).then(|| unsafe { AtomicPtr::from_ptr(table.byte_add(offset).cast()) })
    }
}

pub struct Function {
    pub id: u16,
    /// The table's step version that added the function.
    pub since: u8,
    /// roctracer's id: a `hip_api_id_t` of HIP 7, or an `hsa_api_id_t`.
    pub tracer: Option<u16>,
    pub result: &'static Type,
    /// The types of the arguments.
    pub types: &'static [&'static Type],
    /// The function's name and those of its arguments, each with a terminator.
    pub(super) names: &'static str,
}

impl Function {
    pub(super) const fn optional(ids: &[u16]) -> Option<u16> {
        ids.first().copied()
    }

    pub const fn name(&self) -> &'static CStr {
        match CStr::from_bytes_until_nul(self.names.as_bytes()) {
            Ok(name) => name,
            Err(_) => c"",
        }
    }

    /// The arguments, laid out as in the function's member of the SDK's argument union.
    pub fn arguments(&self) -> impl Iterator<Item = FunctionParameter> + use<> {
        self.laid_out(false)
    }

    /// The arguments, laid out as in HIP's `hip_api_data_t`, where each pointer that is written
    /// with a star is followed by room for a copy of what it points to.
    pub fn hip_tracer_arguments(&self) -> impl Iterator<Item = FunctionParameter> + use<> {
        self.laid_out(true)
    }

    fn laid_out(&self, with_pointees: bool) -> impl Iterator<Item = FunctionParameter> + use<> {
        let mut end = 0usize;
        let names = self.names.as_bytes().split_inclusive(|&byte| byte == 0);
        let names = names.skip(1).flat_map(CStr::from_bytes_until_nul);
        let named = self.types.iter().zip(names);
        named.map(move |(&c_type, name)| {
            let offset = end.next_multiple_of(c_type.align.into());
            end = offset + usize::from(c_type.size);
            if let Shape::Pointer { to, .. } = c_type.shape
                && with_pointees
                && c_type.name.is_empty()
            {
                end += usize::from(to.size);
            }
            FunctionParameter {
                name,
                c_type,
                offset,
            }
        })
    }

    pub fn argument(&self, name: &CStr) -> Option<FunctionParameter> {
        self.arguments().find(|argument| argument.name == name)
    }

    /// Where argument `index` lies in the SDK's union. One past the last gives their end.
    pub const fn offset(&self, index: usize) -> usize {
        let (mut offset, mut each) = (0usize, 0);
        while each < self.types.len() {
            offset = offset.next_multiple_of(self.types[each].align as usize);
            if each == index {
                break;
            }
            offset += self.types[each].size as usize;
            each += 1;
        }
        offset
    }
}

#[derive(Clone, Copy)]
pub struct FunctionParameter {
    pub name: &'static CStr,
    pub c_type: &'static Type,
    /// From the start of the argument union.
    pub offset: usize,
}

/// Declares the argument in C.
impl fmt::Display for FunctionParameter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.to_str().map_err(|_| fmt::Error)?;
        match self.c_type.name.split_once("(*)") {
            Some((result, parameters)) => write!(out, "{result}(*{name}){parameters}"),
            None => write!(out, "{} {name}", self.c_type),
        }
    }
}
