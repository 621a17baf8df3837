//! The callbacks' arguments, with the type names and spellings that AMD's SDK gives them.

use rocscope_abi::sdk::*;
use rocscope_sdk_core::FormattedArgument;
use std::ffi::{CStr, CString, c_void};
use std::ops::ControlFlow;

/// For each type: its Rust type, its name as `typeid` gives it, and how a value is spelled.
macro_rules! types {
    ($($kind:ident: $type:ty, $mangled:literal, $spell:expr;)+) => {
        #[derive(Clone, Copy)]
        pub enum Type {
            $($kind,)+
        }

        macro_rules! c_type {
            $(($kind) => { $type };)+
        }
        pub(crate) use c_type;

        impl Type {
            fn mangled(self) -> &'static CStr {
                match self {
                    $(Self::$kind => $mangled,)+
                }
            }

            /// # Safety
            /// `address` holds a valid argument of this type.
            unsafe fn spell(self, address: *const c_void, may_dereference: bool) -> Spelling {
                use std::ffi::{c_char, c_int, c_uint};
                match self {
                    $(Self::$kind => {
                        let spell: unsafe fn($type, bool) -> Spelling = $spell;
                        // SAFETY: the caller's promise.
                        unsafe { spell(address.cast::<$type>().read(), may_dereference) }
                    })+
                }
            }
        }
    };
}

types! {
    Int: c_int, c"i", number;
    Unsigned: c_uint, c"j", number;
    Long: i64, c"l", number;
    Id: u64, c"m", number;
    Size: usize, c"m", number;
    Mutex: ompt_mutex_t, c"12ompt_mutex_t", number;
    Severity: ompt_severity_t, c"15ompt_severity_t", number;
    Target: ompt_target_t, c"13ompt_target_t", number;
    Thread: ompt_thread_t, c"13ompt_thread_t", |kind, _| named(kind, "", THREADS);
    Endpoint: ompt_scope_endpoint_t, c"21ompt_scope_endpoint_t", |kind, _| named(kind, "scope_", ENDPOINTS);
    Dispatch: ompt_dispatch_t, c"15ompt_dispatch_t", |kind, _| named(kind, "dispatch_", DISPATCHES);
    SyncRegion: ompt_sync_region_t, c"18ompt_sync_region_t", |kind, _| named(kind, "sync_region_", SYNC_REGIONS);
    DataOperation: ompt_target_data_op_t, c"21ompt_target_data_op_t", |kind, _| named(kind, "target_data_", DATA_OPERATIONS);
    Work: ompt_work_t, c"11ompt_work_t", |kind, _| named(kind, "work_", WORK);
    TaskStatus: ompt_task_status_t, c"18ompt_task_status_t", |kind, _| named(kind, "task", TASK_STATUSES);
    Value: ompt_data_t, c"11ompt_data_t", |data, _| plain(data.describe());
    Data: *mut ompt_data_t, c"P11ompt_data_t", pointee_mut;
    Frame: *const ompt_frame_t, c"PK12ompt_frame_t", pointee;
    Dependences: *const ompt_dependence_t, c"PK17ompt_dependence_t", pointee;
    Text: *const c_char, c"PKc", text;
    Address: *mut c_void, c"Pv", |pointer, _| address(pointer.addr());
    Code: *const c_void, c"PKv", |pointer, _| address(pointer.addr());
    Lookup: ompt_function_lookup_t, c"PFPFvvEPKcE", |function, _| address(function.map_or(0, |it| it as usize));
}

// The names of the values from 1 on. A dash stands for a value that has none.
const THREADS: &str = "initial worker other unknown";
const ENDPOINTS: &str = "begin end beginend";
const DISPATCHES: &str = "iteration section ws_loop_chunk taskloop_chunk distribute_chunk";
const SYNC_REGIONS: &str = "barrier barrier_implicit barrier_explicit barrier_implementation taskwait \
    taskgroup reduction barrier_implicit_workshare barrier_implicit_parallel barrier_teams";
const DATA_OPERATIONS: &str = "alloc transfer_to_device transfer_from_device delete associate \
    disassociate - - - - - - - - - - alloc_async transfer_to_device_async transfer_from_device_async \
    delete_async";
const WORK: &str = "loop sections single_executor single_other workshare distribute taskloop scope - \
    loop_static loop_dynamic loop_guided loop_other";
const TASK_STATUSES: &str =
    "_complete _yield _cancel _detach _early_fulfill _late_fulfill _switch wait_complete";

pub struct Parameter {
    pub name: &'static CStr,
    /// In the payload.
    pub offset: usize,
    pub kind: Type,
}

impl Parameter {
    /// # Safety
    /// `payload` belongs to a callback with this parameter that is under way.
    pub unsafe fn show(
        &self,
        payload: *const c_void,
        may_dereference: bool,
        visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let address = payload.wrapping_byte_add(self.offset);
        // SAFETY: the caller's promise.
        let Spelling { text, dereferenced } = unsafe { self.kind.spell(address, may_dereference) };
        let type_name = self.kind.mangled();
        visit(FormattedArgument {
            address,
            // Some of the names are keywords in Rust.
            name: rocscope_sdk_core::service::short_name(self.name, "r#").unwrap_or(self.name),
            type_name,
            text: &CString::new(text).unwrap_or_default(),
            indirections: type_name.to_bytes().starts_with(b"P").into(),
            dereferences: dereferenced.into(),
        })
    }
}

struct Spelling {
    text: Vec<u8>,
    dereferenced: bool,
}

fn plain(text: impl Into<Vec<u8>>) -> Spelling {
    Spelling {
        text: text.into(),
        dereferenced: false,
    }
}

fn number(value: impl ToString, _: bool) -> Spelling {
    plain(value.to_string())
}

fn named(value: u32, prefix: &str, names: &str) -> Spelling {
    let name = names
        .split(' ')
        .nth((value as usize).wrapping_sub(1))
        .filter(|&name| name != "-");
    name.map_or_else(|| plain("Unknown"), |name| plain([prefix, name].concat()))
}

fn address(address: usize) -> Spelling {
    if address == 0 {
        plain("0")
    } else {
        plain(format!("{address:#x}"))
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn text(text: *const std::ffi::c_char, _: bool) -> Spelling {
    if text.is_null() {
        return plain("(null)");
    }
    // SAFETY: the caller's promise.
    plain(unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// # Safety
/// `pointer` is null or valid.
unsafe fn pointee<T: Describe>(pointer: *const T, may_dereference: bool) -> Spelling {
    match pointer.is_null() {
        true => plain("(null)"),
        false if may_dereference => Spelling {
            // SAFETY: the caller's promise.
            text: unsafe { pointer.read() }.describe().into(),
            dereferenced: true,
        },
        false => address(pointer.addr()),
    }
}

/// # Safety
/// `pointer` is null or valid.
unsafe fn pointee_mut<T: Describe>(pointer: *mut T, may_dereference: bool) -> Spelling {
    // SAFETY: the caller's promise.
    unsafe { pointee(pointer, may_dereference) }
}

trait Describe: Copy {
    fn describe(self) -> String;
}

impl Describe for ompt_data_t {
    fn describe(self) -> String {
        // SAFETY: both members are a whole word.
        unsafe { self.value }.to_string()
    }
}

impl Describe for ompt_frame_t {
    fn describe(self) -> String {
        format!(
            "{{exit_frame={}, enter_frame={}, exit_frame_flags={}, enter_frame_flags={}}}",
            self.exit_frame.describe(),
            self.enter_frame.describe(),
            self.exit_frame_flags,
            self.enter_frame_flags
        )
    }
}

impl Describe for ompt_dependence_t {
    fn describe(self) -> String {
        "(dependence)".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_name_of_each_list_is_in_its_place() {
        for (value, names, expected) in [
            (ompt_thread_unknown, THREADS, "unknown"),
            (ompt_scope_beginend, ENDPOINTS, "beginend"),
            (
                ompt_dispatch_distribute_chunk,
                DISPATCHES,
                "distribute_chunk",
            ),
            (
                ompt_sync_region_barrier_teams,
                SYNC_REGIONS,
                "barrier_teams",
            ),
            (
                ompt_target_data_delete_async,
                DATA_OPERATIONS,
                "delete_async",
            ),
            (ompt_work_loop_other, WORK, "loop_other"),
            (ompt_taskwait_complete, TASK_STATUSES, "wait_complete"),
            (0, WORK, "Unknown"),
            (9, WORK, "Unknown"),
        ] {
            assert_eq!(named(value, "", names).text, expected.as_bytes());
        }
    }
}
