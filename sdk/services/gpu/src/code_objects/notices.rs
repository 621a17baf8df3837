//! The callbacks for one executable's code objects, kernels and host functions.

use super::loaded::{self, LoadedCode};
use super::{host_symbols, kernel_ids, registers};
use crate::agents::Agent;
use crate::session::HsaSession;
use rocscope_abi::sdk::*;
use rocscope_hsa::loader::{LoadedKernel, LoadedObject, ObjectStorage};
use rocscope_sdk_core::{Audience, Domain, Finalizing, Operation, TracedEvent};
use rocscope_sync::Lock;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type ObjectData = rocprofiler_callback_tracing_code_object_load_data_t;
type KernelData = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

const OPERATIONS: [Operation; 3] = [
    ROCPROFILER_CODE_OBJECT_LOAD as Operation,
    ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER as Operation,
    ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER as Operation,
];

static NEXT_OBJECT_ID: AtomicU64 = AtomicU64::new(1);
static NEXT_KERNEL_ID: AtomicU64 = AtomicU64::new(1);

/// An audience for each of `OPERATIONS`.
#[derive(Clone, Copy)]
pub struct Listeners([Audience; 3]);

impl Listeners {
    pub const fn nobody() -> Self {
        Self([Audience::nobody(Domain::CodeObject); _])
    }

    pub fn current() -> Self {
        Self(OPERATIONS.map(|operation| Audience::of(Domain::CodeObject, operation)))
    }

    pub fn include(self, others: Self) -> bool {
        self.0
            .iter()
            .zip(others.0)
            .all(|(&ours, theirs)| theirs.without(ours).is_empty())
    }

    pub fn with(self, others: Self) -> Self {
        self.combine(others, Audience::with)
    }

    pub fn without(self, others: Self) -> Self {
        self.combine(others, Audience::without)
    }

    pub fn of(self, leaving: Finalizing) -> Self {
        Self(self.0.map(|audience| leaving.among(audience)))
    }

    fn combine(self, others: Self, combine: fn(Audience, Audience) -> Audience) -> Self {
        let (Self([a, b, c]), Self([x, y, z])) = (self, others);
        Self([combine(a, x), combine(b, y), combine(c, z)])
    }
}

#[derive(Clone, Copy)]
enum Payload {
    Object(ObjectData),
    Kernel(KernelData),
    HostFunction(host_symbols::Data),
}

pub struct Notice {
    payload: Payload,
    /// Keeps each listener's user data from LOAD to UNLOAD.
    event: Option<Box<TracedEvent>>,
    unloaded_for: Audience,
}

// SAFETY: a payload's pointers are to text that is never freed, or are only shown to tools.
unsafe impl Send for Notice {}

impl Notice {
    fn new(payload: Payload) -> Self {
        Self {
            payload,
            event: None,
            unloaded_for: Audience::nobody(Domain::CodeObject),
        }
    }

    /// Its own among three things in the order of `OPERATIONS`.
    fn pick<T>(&self, [object, kernel, host_function]: [T; 3]) -> T {
        match self.payload {
            Payload::Object(_) => object,
            Payload::Kernel(_) => kernel,
            Payload::HostFunction(_) => host_function,
        }
    }

    fn call_back(&mut self, audience: Audience, phase: rocprofiler_callback_phase_t) {
        let operation = self.pick(OPERATIONS);
        let Some(event) = &mut self.event else { return };
        match self.payload {
            Payload::Object(mut data) => event.callback_to(audience, operation, phase, &mut data),
            Payload::Kernel(mut data) => event.callback_to(audience, operation, phase, &mut data),
            Payload::HostFunction(mut data) => {
                event.callback_to(audience, operation, phase, &mut data)
            }
        }
    }
}

/// Tells those of `listeners` that haven't heard yet.
pub fn load(notices: &mut [Notice], listeners: Listeners) {
    for notice in notices {
        let audience = notice.pick(listeners.0);
        if !audience.is_empty() {
            let nobody = Audience::nobody(Domain::CodeObject);
            let event = notice
                .event
                .get_or_insert_with(|| Box::new(TracedEvent::notice(nobody)));
            let newcomers = event.admit(audience);
            notice.call_back(newcomers, ROCPROFILER_CALLBACK_PHASE_LOAD);
        }
    }
}

/// Tells those that `choose` picks among the listeners that saw the load, each only once.
pub fn unload(notices: &mut [Notice], choose: impl Fn(Audience) -> Audience) {
    // As in AMD's SDK, host functions have no UNLOAD.
    for notice in notices
        .iter_mut()
        .filter(|n| !matches!(n.payload, Payload::HostFunction(_)))
    {
        if let Some(event) = &notice.event {
            let audience = choose(event.audience()).without(notice.unloaded_for);
            notice.unloaded_for = notice.unloaded_for.with(audience);
            notice.call_back(audience, ROCPROFILER_CALLBACK_PHASE_UNLOAD);
        }
    }
}

pub fn forget_ids(notices: &[Notice]) {
    for notice in notices {
        match &notice.payload {
            Payload::Object(object) => loaded::remove(object.code_object_id),
            Payload::Kernel(kernel) => kernel_ids::remove(kernel.kernel_object, kernel.kernel_id),
            Payload::HostFunction(_) => {}
        }
    }
}

/// Gives out the ids. Each object comes before its kernels, and each kernel before its host function.
pub fn describe(session: &HsaSession, objects: Vec<LoadedObject>) -> Vec<Notice> {
    let mut notices = Vec::new();
    for mut object in objects {
        let Some(agent) = session.agent(object.agent) else {
            continue;
        };
        let kernels = std::mem::take(&mut object.kernels);
        let object = object_data(object, agent);
        loaded::insert(LoadedCode::of(&object));
        notices.push(Notice::new(Payload::Object(object)));
        for kernel in kernels {
            let name = keep(&kernel.name);
            let kernel = kernel_data(&kernel, name, object.code_object_id, agent);
            kernel_ids::insert(kernel.kernel_object, kernel.kernel_id);
            notices.push(Notice::new(Payload::Kernel(kernel)));
            let host_function = host_symbols::of(name, kernel.kernel_id, object.code_object_id);
            notices.extend(host_function.map(|data| Notice::new(Payload::HostFunction(data))));
        }
    }
    notices
}

/// Tools keep these pointers beyond the unload. Loading the same names again takes no more memory.
pub fn keep(text: &CStr) -> &'static CStr {
    static TEXTS: Lock<BTreeSet<&'static CStr>> = Lock::new(BTreeSet::new());
    let mut texts = TEXTS.lock();
    texts.get(text).copied().unwrap_or_else(|| {
        let kept = Box::leak(CString::from(text).into_boxed_c_str());
        texts.insert(kept);
        kept
    })
}

fn object_data(object: LoadedObject, agent: &Agent) -> ObjectData {
    let (storage_type, memory_base, memory_size) = match object.storage {
        // In C the descriptor shares its place with the base address.
        ObjectStorage::File { descriptor } => (
            ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE,
            (descriptor as u32).into(),
            0,
        ),
        ObjectStorage::Memory { base, size } => {
            (ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY, base, size)
        }
    };
    ObjectData {
        size: size_of::<ObjectData>() as u64,
        code_object_id: NEXT_OBJECT_ID.fetch_add(1, Relaxed),
        agent_id: agent.id,
        hsa_agent: object.agent.handle,
        uri: keep(&object.uri).as_ptr(),
        load_base: object.load_base,
        load_size: object.load_size,
        load_delta: object.load_delta,
        storage_type,
        memory_base,
        memory_size,
    }
}

fn kernel_data(
    kernel: &LoadedKernel,
    name: &'static CStr,
    code_object_id: u64,
    agent: &Agent,
) -> KernelData {
    let descriptor = kernel.descriptor.as_ref();
    let count = |descriptor| registers::count(descriptor, agent.gfx_target_version);
    let registers = descriptor.map(count).unwrap_or_default();
    let entry = descriptor.map_or(0, |descriptor| descriptor.kernel_code_entry_byte_offset);
    KernelData {
        size: size_of::<KernelData>() as u64,
        kernel_id: NEXT_KERNEL_ID.fetch_add(1, Relaxed),
        code_object_id,
        kernel_name: name.as_ptr(),
        kernel_object: kernel.object,
        kernarg_segment_size: kernel.kernarg_segment_size,
        kernarg_segment_alignment: kernel.kernarg_segment_alignment,
        group_segment_size: kernel.group_segment_size,
        private_segment_size: kernel.private_segment_size,
        sgpr_count: registers.scalar,
        arch_vgpr_count: registers.vector,
        accum_vgpr_count: registers.accumulation,
        kernel_code_entry_byte_offset: entry,
        kernel_address: rocprofiler_address_t::new(kernel.object.wrapping_add_signed(entry)),
    }
}
