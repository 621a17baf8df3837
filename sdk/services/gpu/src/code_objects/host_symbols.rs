//! The host functions that stand for kernels in a HIP program. Only HIP's compiler table shows them.

use super::notices;
use crate::session::LAYER;
use rocscope_abi::functions::hip_compiler;
use rocscope_abi::sdk::*;
use rocscope_lean::hook::Hook;
use rocscope_sdk_core::{Audience, Domain, Operation};
use rocscope_sync::Lock;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub type Data = rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t;

type Dimensions = *const rocprofiler_dim3_t;
type Register = unsafe extern "C-unwind" fn(
    u64,
    u64,
    *const c_char,
    *const c_char,
    u32,
    Dimensions,
    Dimensions,
    Dimensions,
    Dimensions,
    *const c_int,
);
type Unregister = unsafe extern "C-unwind" fn(u64);

static REGISTER: Hook<Register> = Hook::new();
static UNREGISTER: Hook<Unregister> = Hook::new();
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

struct Function(Data);

// SAFETY: the addresses are only shown to tools.
unsafe impl Send for Function {}

/// By the kernel's name. Where several libraries hold one kernel, the first stands for it.
static FUNCTIONS: Lock<BTreeMap<CString, Function>> = Lock::new(BTreeMap::new());

/// # Safety
/// `table` is HIP's compiler table.
pub unsafe fn watch(table: *mut c_void) {
    // SAFETY: each entry lies inside the table, and its wrapper has its signature.
    unsafe {
        let entry = |function| Some(hip_compiler::TABLE.slot(table, function)?.as_ptr());
        entry(hip_compiler::__hipUnregisterFatBinary)
            .map(|it| UNREGISTER.install(it, LAYER, unregister));
        entry(hip_compiler::__hipRegisterFunction).map(|it| REGISTER.install(it, LAYER, register));
    }
}

/// The host function of a kernel that has just been loaded, with an id of its own.
pub fn of(kernel_name: &CStr, kernel_id: u64, code_object_id: u64) -> Option<Data> {
    let functions = Some(FUNCTIONS.lock()).filter(|functions| !functions.is_empty())?;
    let name = CString::new(kernel_name.to_bytes().strip_suffix(b".kd")?).ok()?;
    let &Function(function) = functions.get(&name)?;
    Some(Data {
        host_function_id: NEXT_ID.fetch_add(1, Relaxed),
        kernel_id,
        code_object_id,
        device_function: notices::keep(&name).as_ptr(),
        ..function
    })
}

unsafe extern "C-unwind" fn register(
    modules: u64,
    host_function: u64,
    device_function: *const c_char,
    device_name: *const c_char,
    thread_limit: u32,
    thread_ids: Dimensions,
    block_ids: Dimensions,
    block_dims: Dimensions,
    grid_dims: Dimensions,
    workgroup_size: *const c_int,
) {
    let operation = ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER as Operation;
    // SAFETY: the arguments are the program's: a name, and pointers that are null or readable.
    unsafe {
        if !device_name.is_null() && !Audience::configured(Domain::CodeObject, operation).is_empty()
        {
            let read = |dimensions: Dimensions| dimensions.as_ref().copied().unwrap_or_default();
            let function = Function(Data {
                size: size_of::<Data>() as u64,
                host_function: rocprofiler_address_t::new(host_function),
                modules: rocprofiler_address_t::new(modules),
                thread_limit,
                thread_ids: read(thread_ids),
                block_ids: read(block_ids),
                block_dims: read(block_dims),
                grid_dims: read(grid_dims),
                workgroup_size: workgroup_size.as_ref().map_or(0, |&size| size as u64),
                ..Data::default()
            });
            FUNCTIONS
                .lock()
                .entry(CStr::from_ptr(device_name).into())
                .or_insert(function);
        }
        REGISTER.next()(
            modules,
            host_function,
            device_function,
            device_name,
            thread_limit,
            thread_ids,
            block_ids,
            block_dims,
            grid_dims,
            workgroup_size,
        );
    }
}

unsafe extern "C-unwind" fn unregister(modules: u64) {
    FUNCTIONS
        .lock()
        .retain(|_, function| function.0.modules.get() != modules);
    // SAFETY: the argument is the program's.
    unsafe { UNREGISTER.next()(modules) };
}
