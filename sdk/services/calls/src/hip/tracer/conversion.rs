//! How one of HIP's `hip_api_data_t` becomes the SDK's arguments.

use std::ffi::c_void;

use once_cell::race::OnceBox;
use rocscope_abi::functions::{
    Function, Shape, TableId, Target, hip_runtime, rocprofiler_hip_api_args_t,
};
use rocscope_abi::interpose::{PER_THREAD_CALL, PerThreadCall};
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_sync::{contain, warn_once};

use super::library::HipLibrary;
use super::results::{PROBES, ResultSource};
use crate::api;

/// Far above HIP's last id.
const MAX_IDS: usize = 1024;

/// Arguments are moved in pieces of this type. None starts in the middle of one.
type Piece = u32;

pub struct Conversion {
    /// The function that HIP names.
    pub plain_target: Target,
    /// Its `_spt` twin, which HIP gives the same name, and the way to ask which of the two runs.
    twin: Option<(Target, PerThreadCall)>,
    pub result: ResultSource,
    /// The SDK calls this function itself.
    pub is_probe: bool,
    /// For each piece, its index among HIP's arguments and among the SDK's.
    moves: Vec<(u16, u16)>,
    /// The byte offsets of the strings among HIP's arguments.
    strings: Vec<usize>,
}

impl Conversion {
    /// Made at the first call of each function. `None` for one that can't be traced.
    #[inline(always)]
    pub fn of(id: u32) -> Option<&'static Self> {
        static CONVERSIONS: [OnceBox<Option<Conversion>>; MAX_IDS] = [const { OnceBox::new() }; _];
        let conversion = CONVERSIONS.get(id as usize)?;
        conversion
            .get_or_init(|| Box::new(contain(|| Self::find(id)).flatten()))
            .as_ref()
    }

    #[cold]
    fn find(id: u32) -> Option<Self> {
        let name = HipLibrary::loaded()?.function_name(id)?;
        // The one function that the SDK names without its version.
        let name = if name == c"hipChooseDeviceR0600" {
            c"hipChooseDevice"
        } else {
            name
        };
        let in_table = |table| {
            let mut functions = api::list(table).operations().iter();
            let function = functions.find(|each| each.name() == name)?;
            is_layout_known(function).then(|| Self::new(table, function))
        };
        let conversion = in_table(TableId::HipRuntime).or_else(|| in_table(TableId::HipCompiler));
        if conversion.is_none() {
            let name = name.to_string_lossy();
            warn_once!("this HIP has functions that are too new to trace, such as {name}");
        }
        conversion
    }

    fn new(table: TableId, function: &Function) -> Self {
        let piece = size_of::<Piece>();
        let (mut moves, mut strings) = (Vec::new(), Vec::new());
        for (from, to) in function.hip_tracer_arguments().zip(function.arguments()) {
            let pieces = 0..usize::from(from.c_type.size).div_ceil(piece);
            let index = |offset, each| (offset / piece + each) as u16;
            moves.extend(pieces.map(|each| (index(from.offset, each), index(to.offset, each))));
            strings.extend(from.c_type.is_string().then_some(from.offset));
        }
        let target = Target {
            table,
            id: function.id,
        };
        Self {
            plain_target: target,
            twin: twin_of(function),
            result: ResultSource::of(target),
            is_probe: table == TableId::HipRuntime && PROBES.contains(&function.id.into()),
            moves,
            strings,
        }
    }

    /// The function that this thread is calling.
    #[inline(always)]
    pub fn target(&self) -> Target {
        match self.twin {
            Some((twin, running)) if running().get() == u32::from(twin.id) => twin,
            _ => self.plain_target,
        }
    }

    /// The same, and calls that a tool makes meanwhile won't be taken for the twin.
    #[inline(always)]
    pub fn take_target(&self) -> Target {
        let target = self.target();
        if let Some((_, running)) = self.twin {
            running().set(0);
        }
        target
    }

    /// HIP leaves the arguments of a few functions unfilled, and a tool must not get stack garbage.
    ///
    /// # Safety
    /// Here and below, `arguments` is the `args` of HIP's data for a call of this function.
    #[inline(always)]
    pub unsafe fn clear(&self, arguments: *mut Piece) {
        for &(from, _) in &self.moves {
            // SAFETY: the caller's promise.
            unsafe { arguments.add(from.into()).write(0) };
        }
    }

    #[inline(always)]
    pub unsafe fn convert(&self, arguments: *const Piece, sdk: &mut rocprofiler_hip_api_args_t) {
        let sdk = sdk.0.as_mut_ptr().cast::<Piece>();
        for &(from, to) in &self.moves {
            // SAFETY: the caller's promise; and the list is checked to fit the SDK's union.
            unsafe { sdk.add(to.into()).write(arguments.add(from.into()).read()) };
        }
    }

    #[inline(always)]
    pub fn has_strings(&self) -> bool {
        !self.strings.is_empty()
    }

    pub unsafe fn free_strings(&self, arguments: *const u8) {
        for &offset in &self.strings {
            // SAFETY: HIP has put null or the result of `strdup` there.
            unsafe { libc::free(arguments.add(offset).cast::<*mut c_void>().read()) };
        }
    }
}

fn twin_of(function: &Function) -> Option<(Target, PerThreadCall)> {
    static RUNNING: AtomicFn<PerThreadCall> = AtomicFn::none();
    let name = Some(function.name().to_bytes());
    let mut functions = hip_runtime::TABLE.functions.iter();
    let id = functions
        .find(|twin| twin.name().to_bytes().strip_suffix(b"_spt") == name)?
        .id;
    // SAFETY: the symbol has this type.
    let running =
        unsafe { RUNNING.get_or_find(PER_THREAD_CALL, || Library::defining(PER_THREAD_CALL)) }?;
    let table = TableId::HipRuntime;
    Some((Target { table, id }, running))
}

/// HIP leaves room after a pointer for what it points to, so the size of that must be known.
fn is_layout_known(function: &Function) -> bool {
    !function.types.iter().any(|c_type| {
        let Shape::Pointer { to, .. } = c_type.shape else {
            return false;
        };
        c_type.name.is_empty() && matches!(to.shape, Shape::Opaque)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_that_hip_reports_returns_an_error_code() {
        let functions =
            [TableId::HipRuntime, TableId::HipCompiler].map(|table| api::list(table).functions);
        for function in functions
            .into_iter()
            .flatten()
            .filter(|function| function.tracer.is_some())
        {
            assert_eq!(function.result.name, "hipError_t", "{:?}", function.name());
        }
    }

    #[test]
    fn only_later_functions_have_an_unknown_layout() {
        let functions = hip_runtime::TABLE.functions;
        assert!(!is_layout_known(
            &functions[hip_runtime::hipDevSmResourceSplit as usize]
        ));
        assert!(
            functions
                .iter()
                .all(|each| each.since > 22 || is_layout_known(each))
        );
    }
}
