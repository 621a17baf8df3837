//! How one of HIP's `hip_api_data_t` becomes the SDK's arguments.

use std::ffi::c_void;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use once_cell::race::OnceRef;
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

const WORDS: usize = size_of::<rocprofiler_hip_api_args_t>() / 8;

/// Where HIP has the two halves of a word of the SDK's arguments. No argument starts in the middle of one.
#[derive(Clone, Copy)]
struct WordSource {
    halves: [u16; 2],
    /// Leaves out a half that is padding.
    mask: NonZeroU64,
}

/// Its fields are in order of their use, so that a call with few arguments reads one cache line.
#[repr(C, align(64))]
pub struct Conversion {
    /// The function that HIP names.
    pub plain_target: Target,
    pub result: ResultSource,
    /// The SDK calls this function itself.
    pub is_probe: bool,
    pub has_strings: bool,
    /// Its `_spt` twin, which HIP gives the same name, and the way to ask which of the two runs.
    twin: Option<(Target, PerThreadCall)>,
    /// As many as the arguments take. Here they cost no further pointer, and the loops no count.
    words: [Option<WordSource>; WORDS],
    /// The byte offsets of the strings among HIP's arguments.
    strings: Vec<usize>,
}

impl Conversion {
    /// Made at the first call of each function. `None` for one that can't be traced.
    #[inline(always)]
    pub fn of(id: u32) -> Option<&'static Self> {
        static CONVERSIONS: [OnceRef<Conversion>; MAX_IDS] = [const { OnceRef::new() }; _];
        static IS_UNTRACEABLE: [AtomicBool; MAX_IDS] = [const { AtomicBool::new(false) }; _];
        #[cold]
        fn make(id: u32, place: &OnceRef<'static, Conversion>) -> Option<&'static Conversion> {
            let is_untraceable = IS_UNTRACEABLE
                .get(id as usize)
                .filter(|it| !it.load(Relaxed))?;
            let found = contain(|| Conversion::find(id)).flatten();
            is_untraceable.store(found.is_none(), Relaxed);
            found.map(|found| place.get_or_init(|| Box::leak(Box::new(found))))
        }
        let place = CONVERSIONS.get(id as usize)?;
        place.get().or_else(|| make(id, place))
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
        let (mut words, mut strings) = ([None; WORDS], Vec::new());
        for (from, to) in function.hip_tracer_arguments().zip(function.arguments()) {
            for at in (0..usize::from(from.c_type.size)).step_by(4) {
                let (source, half) = ((from.offset + at) as u16, (to.offset + at) / 4);
                let mask = NonZeroU64::new(u64::from(u32::MAX) << (half % 2 * 32));
                if let Some((word, mask)) = words.get_mut(half / 2).zip(mask) {
                    let word = word.get_or_insert(WordSource {
                        halves: [source; 2],
                        mask,
                    });
                    (word.halves[1], word.mask) = (source, word.mask | mask);
                }
            }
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
            has_strings: !strings.is_empty(),
            words,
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
        match self.twin {
            Some((twin, running)) if running().replace(0) == u32::from(twin.id) => twin,
            _ => self.plain_target,
        }
    }

    /// HIP leaves the arguments of a few functions unfilled, and a tool must not get stack garbage.
    ///
    /// # Safety
    /// Here and below, `arguments` is the `args` of HIP's data for a call of this function.
    #[inline(always)]
    pub unsafe fn clear(&self, arguments: *mut u8) {
        for word in self.words.iter().map_while(Option::as_ref) {
            for half in word.halves {
                // SAFETY: the caller's promise.
                unsafe { arguments.add(half.into()).cast::<u32>().write(0) };
            }
        }
    }

    #[inline(always)]
    pub unsafe fn convert(&self, arguments: *const u8, sdk: &mut rocprofiler_hip_api_args_t) {
        // SAFETY: the caller's promise.
        let read =
            |half: u16| u64::from(unsafe { arguments.add(half.into()).cast::<u32>().read() });
        for (place, word) in sdk.0.iter_mut().zip(&self.words) {
            let Some(WordSource {
                halves: [low, high],
                mask,
            }) = *word
            else {
                break;
            };
            *place = (read(low) | read(high) << 32) & mask.get();
        }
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
