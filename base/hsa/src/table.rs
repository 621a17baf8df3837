//! Reading and wrapping entries of ROCr's tables, within the size that each table states.

use rocscope_abi::bridge::{HookOrder, rocscope_bridge_original};
use rocscope_abi::hsa::slots::{Slot, SlotTable};
use rocscope_abi::hsa::{ApiTableVersion, HsaApiTable};
use rocscope_lean::hook::Hook;
use rocscope_lean::objects;
use std::ffi::c_void;
use std::mem::{offset_of, transmute_copy};
use std::sync::atomic::{AtomicPtr, Ordering::Acquire};

#[derive(Clone, Copy)]
pub struct HsaTables {
    core: *mut ApiTableVersion,
    amd_ext: *mut ApiTableVersion,
    /// Null if this runtime has none.
    pub(crate) pc_sampling: *mut ApiTableVersion,
}

impl HsaTables {
    /// `None` if the table is too short to hold the core and AMD tables.
    ///
    /// # Safety
    /// `root` is null or ROCr's `HsaApiTable`.
    pub unsafe fn new(root: *mut c_void) -> Option<Self> {
        // SAFETY: the table starts with its version, whose size says which fields exist.
        unsafe {
            let size = root.cast::<ApiTableVersion>().as_ref()?.minor_id as usize;
            let root = root.cast::<HsaApiTable>();
            (size >= offset_of!(HsaApiTable, finalizer_ext_)).then(|| Self {
                core: (*root).core_,
                amd_ext: (*root).amd_ext_,
                pc_sampling: match size >= size_of::<HsaApiTable>() {
                    true => (*root).pc_sampling_ext_,
                    false => std::ptr::null_mut(),
                },
            })
        }
    }

    fn entry<F>(&self, slot: &Slot<F>) -> Option<*mut *mut c_void> {
        let table = match slot.table {
            SlotTable::Core => self.core,
            SlotTable::AmdExt => self.amd_ext,
        };
        // SAFETY: each table starts with its version, and lives as long as ROCr is loaded.
        let size = unsafe { table.as_ref() }?.minor_id as usize;
        (slot.offset + size_of::<F>() <= size).then(|| table.wrapping_byte_add(slot.offset).cast())
    }

    /// Whether the entry leads straight into ROCr, as all do again once it has shut down.
    pub fn is_unwrapped<F>(&self, slot: Slot<F>) -> bool {
        self.entry(&slot).is_none_or(|entry| {
            // SAFETY: the entry lies inside its table.
            let function = unsafe { AtomicPtr::from_ptr(entry) }.load(Acquire);
            objects::any(|it| it.contains(entry.addr()) && it.contains(function.addr()))
        })
    }

    /// The runtime's own function, if this runtime has it.
    pub fn original<F>(&self, slot: Slot<F>) -> Option<F> {
        // SAFETY: the entry lies inside its table.
        let function = unsafe { rocscope_bridge_original(self.entry(&slot)?) };
        // SAFETY: a slot's `F` is the function pointer type of its entry.
        (!function.is_null()).then(|| unsafe { transmute_copy(&function) })
    }
}

/// A [`Hook`] that knows its entry in ROCr's tables.
pub struct SlotHook<F> {
    slot: Slot<F>,
    hook: Hook<F>,
}

impl<F: Copy> SlotHook<F> {
    pub const fn new(slot: Slot<F>) -> Self {
        Self {
            slot,
            hook: Hook::new(),
        }
    }

    /// Does nothing if this runtime lacks the function.
    pub fn install(&'static self, tables: &HsaTables, layer: HookOrder, wrapper: F) {
        if let Some(entry) = tables.entry(&self.slot) {
            // SAFETY: the entry lies inside its table, and `F` is its function pointer type.
            unsafe { self.hook.install(entry, layer, wrapper) };
        }
    }

    /// What the wrapper must call.
    ///
    /// # Safety
    /// The hook has been installed, as it has whenever its wrapper runs.
    #[inline]
    pub unsafe fn next(&self) -> F {
        // SAFETY: the caller's promise.
        unsafe { self.hook.next() }
    }
}
