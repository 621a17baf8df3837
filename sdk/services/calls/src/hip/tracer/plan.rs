//! How one of HIP's `hip_api_data_t` becomes the SDK's arguments.

use std::ffi::c_void;

use once_cell::race::OnceBox;
use rocscope_abi::functions::{
    Function, Shape, TableId, Target, hip_runtime, rocprofiler_hip_api_args_t,
};
use rocscope_sync::warn_once;

use super::library::Hip;
use crate::api;

/// Far above HIP's last id.
const MAX_IDS: usize = 1024;

/// Arguments are moved in pieces of this type. None starts in the middle of one.
type Piece = u32;

/// Where a function's result can be learnt.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// It is the thread's last error when the function returns.
    LastError,
    /// It is the last error from before the call, which the function clears.
    EarlierError,
    /// It is no `hipError_t`.
    Unknown,
}

pub struct Plan {
    pub target: Target,
    pub outcome: Outcome,
    /// The SDK calls this function itself.
    pub may_be_ours: bool,
    /// For each piece, its index among HIP's arguments and among the SDK's.
    moves: Vec<(u16, u16)>,
    /// The byte offsets of the strings among HIP's arguments.
    strings: Vec<usize>,
}

impl Plan {
    /// Made at the first call of each function. `None` for one that can't be traced.
    #[inline(always)]
    pub fn of(id: u32) -> Option<&'static Self> {
        static PLANS: [OnceBox<Option<Plan>>; MAX_IDS] = [const { OnceBox::new() }; _];
        let plan = PLANS.get(id as usize)?;
        plan.get_or_init(|| Box::new(Self::find(id))).as_ref()
    }

    #[cold]
    fn find(id: u32) -> Option<Self> {
        let name = Hip::loaded()?.function_name(id)?;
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
        let plan = in_table(TableId::HipRuntime).or_else(|| in_table(TableId::HipCompiler));
        if plan.is_none() {
            let name = name.to_string_lossy();
            warn_once!("this HIP has functions that are too new to trace, such as {name}");
        }
        plan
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
        let is = |id| table == TableId::HipRuntime && u32::from(function.id) == id;
        Self {
            target: Target {
                table,
                id: function.id,
            },
            outcome: if is(hip_runtime::hipGetLastError) || is(hip_runtime::hipExtGetLastError) {
                Outcome::EarlierError
            } else if function.result.name == "hipError_t" {
                Outcome::LastError
            } else {
                Outcome::Unknown
            },
            may_be_ours: is(hip_runtime::hipPeekAtLastError),
            moves,
            strings,
        }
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
