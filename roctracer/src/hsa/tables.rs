//! ROCr's tables, while it is running.

use std::ffi::c_void;
use std::mem::{offset_of, transmute_copy};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};

use rocscope_abi::bridge::{rocscope_bridge_hsa_started_unseen, rocscope_bridge_original};
use rocscope_abi::functions::{
    Function, FunctionList, TableId, hsa_amd_ext, hsa_core, hsa_image_ext,
};
use rocscope_abi::hsa::HsaApiTable;
use rocscope_hsa::{HsaRuntime, HsaTables};
use rocscope_lean::library::Library;
use rocscope_sync::memory;

pub static LISTS: [&FunctionList; 3] =
    [&hsa_core::TABLE, &hsa_amd_ext::TABLE, &hsa_image_ext::TABLE];

/// Both are null while HSA is not known to be running.
static ROOT: AtomicPtr<HsaApiTable> = AtomicPtr::new(ptr::null_mut());
static RUNTIME: AtomicPtr<HsaRuntime> = AtomicPtr::new(ptr::null_mut());

static STARTED_UNSEEN: AtomicBool = AtomicBool::new(false);

/// Whether HSA is running, and its table is out of reach.
pub fn started_unseen() -> bool {
    let unseen = rocscope_bridge_hsa_started_unseen();
    STARTED_UNSEEN.store(unseen, SeqCst);
    unseen
}

pub fn functions() -> impl Iterator<Item = &'static Function> {
    LISTS.iter().flat_map(|list| list.functions)
}

/// # Safety
/// `root` is null or ROCr's table.
pub unsafe fn set_table(root: *mut c_void) {
    // SAFETY: the caller's promise.
    let tables = unsafe { HsaTables::new(root) };
    // The old one is leaked, since copies in flight refer to it.
    let runtime = tables.and_then(|tables| memory::try_box(HsaRuntime::new(&tables)?));
    RUNTIME.store(runtime.map_or(ptr::null_mut(), Box::into_raw), SeqCst);
    ROOT.store(root.cast(), SeqCst);
}

pub fn runtime() -> Option<&'static HsaRuntime> {
    // SAFETY: runtimes are never freed.
    unsafe { RUNTIME.load(SeqCst).as_ref() }
}

pub fn current() -> Option<HsaTables> {
    // SAFETY: the root is null or ROCr's table.
    unsafe { HsaTables::new(ROOT.load(SeqCst).cast()) }
}

/// Whether HSA was running when we last looked, seen or not.
pub fn was_running() -> bool {
    runtime().is_some() || STARTED_UNSEEN.load(SeqCst)
}

/// The entry of a function, if this ROCr has it.
pub fn entry(list: &FunctionList, id: u32) -> Option<*mut *mut c_void> {
    let field = match list.id {
        TableId::HsaCore => offset_of!(HsaApiTable, core_),
        TableId::HsaAmdExt => offset_of!(HsaApiTable, amd_ext_),
        _ => offset_of!(HsaApiTable, image_ext_),
    };
    let root = ptr::NonNull::new(ROOT.load(SeqCst))?.as_ptr();
    // SAFETY: the root's size covers the field, which is null or a static table of this kind.
    unsafe {
        let table = (field < (*root).version.minor_id as usize)
            .then(|| *root.byte_add(field).cast::<*mut c_void>())?;
        Some(list.slot(ptr::NonNull::new(table)?.as_ptr(), id)?.as_ptr())
    }
}

/// ROCr's own function, beneath every tool. If its table was never seen, the export has to do.
///
/// # Safety
/// `F` is the function's pointer type.
pub unsafe fn original<F>(list: &FunctionList, id: u32) -> Option<F> {
    let name = list.functions.get(id as usize)?.name();
    // SAFETY: the entry is ROCr's, and the caller names its type.
    unsafe {
        transmute_copy(&match entry(list, id) {
            Some(entry) => rocscope_bridge_original(entry),
            None => Library::defining(name)?.address(name)?.as_ptr(),
        })
    }
}
