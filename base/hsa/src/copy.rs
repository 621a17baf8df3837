//! Every asynchronous copy function, behind one interface.

use crate::batch::{Group, group_by_signal, volume};
use crate::{HsaRuntime, HsaTables, Interval, Signal, SlotHook};
use rocscope_abi::bridge::HookOrder;
use rocscope_abi::hsa::*;
use std::slice;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct CopyRequest {
    pub destination: u64,
    pub destination_agent: hsa_agent_t,
    pub source: u64,
    pub source_agent: hsa_agent_t,
    pub bytes: u64,
}

/// A value lives from just before one submission until the runtime has answered.
pub trait Observer: Sized {
    /// The running HSA, if it is known.
    fn runtime() -> Option<&'static HsaRuntime>;

    /// While this is false, copies go straight to the runtime.
    fn is_watching() -> bool;

    /// `transfers` together will take `count` from `signal`. Returns the signal to use instead,
    /// which may be the same.
    fn begin(transfers: &[CopyRequest], signal: Signal, count: i64) -> Option<(Self, Signal)>;

    fn submitted(self, accepted: bool);

    /// A batch held operations of an unknown kind, and was passed on as it was.
    fn unreadable(operations: usize);
}

static LINEAR: SlotHook<slots::hsa_amd_memory_async_copy> =
    SlotHook::new(slots::hsa_amd_memory_async_copy);
static ON_ENGINE: SlotHook<slots::hsa_amd_memory_async_copy_on_engine> =
    SlotHook::new(slots::hsa_amd_memory_async_copy_on_engine);
static RECT: SlotHook<slots::hsa_amd_memory_async_copy_rect> =
    SlotHook::new(slots::hsa_amd_memory_async_copy_rect);
static BATCH: SlotHook<slots::hsa_amd_memory_async_batch_copy> =
    SlotHook::new(slots::hsa_amd_memory_async_batch_copy);
static GET_TIME: SlotHook<slots::hsa_amd_profiling_get_async_copy_time> =
    SlotHook::new(slots::hsa_amd_profiling_get_async_copy_time);
static SWITCH_TIMING: SlotHook<slots::hsa_amd_profiling_async_copy_enable> =
    SlotHook::new(slots::hsa_amd_profiling_async_copy_enable);

/// Call it for each run of HSA. A library can have one observer.
///
/// Timing is on from here: the runtime does some copies on queues of its own, and the firmware
/// decides at a queue's first dispatch whether to time it.
pub fn observe<O: Observer>(tables: &HsaTables, layer: HookOrder) {
    LINEAR.install(tables, layer, linear::<O>);
    ON_ENGINE.install(tables, layer, on_engine::<O>);
    RECT.install(tables, layer, rect::<O>);
    BATCH.install(tables, layer, batch::<O>);
    GET_TIME.install(tables, layer, get_time::<O>);
    SWITCH_TIMING.install(tables, layer, switch_timing);
    if let Some(runtime) = O::runtime() {
        // SAFETY: the function has no preconditions.
        unsafe { (runtime.call.hsa_amd_profiling_async_copy_enable)(true) };
    }
}

/// Tells the observer, and replaces `signal` if it asks for that.
///
/// # Safety
/// `signal` is null or live.
unsafe fn begin<O: Observer>(
    signal: &mut hsa_signal_t,
    count: i64,
    transfers: impl FnOnce(&HsaRuntime) -> Option<Transfers>,
) -> Option<O> {
    // SAFETY: the program keeps the signal until the copy completes.
    let (runtime, theirs) = (O::runtime()?, unsafe { Signal::new(*signal) }?);
    let (observer, used) = rocscope_sync::contain(|| {
        runtime.relays.forget(theirs);
        let transfers = O::is_watching().then(|| transfers(runtime))??;
        O::begin(transfers.as_slice(), theirs, count)
    })??;
    // Those of its last use could pass for this copy's.
    used.set_ticks(Interval::default());
    *signal = used.handle();
    Some(observer)
}

enum Transfers {
    One(CopyRequest),
    Many(Vec<CopyRequest>),
}

impl Transfers {
    /// For an empty copy the runtime does nothing, and leaves the signal alone.
    fn one(transfer: CopyRequest) -> Option<Self> {
        (transfer.bytes != 0).then_some(Self::One(transfer))
    }

    fn as_slice(&self) -> &[CopyRequest] {
        match self {
            Self::One(transfer) => slice::from_ref(transfer),
            Self::Many(transfers) => transfers,
        }
    }
}

fn end<O: Observer>(observers: impl IntoIterator<Item = O>, status: hsa_status_t) -> hsa_status_t {
    for observer in observers {
        rocscope_sync::contain(|| observer.submitted(status == HSA_STATUS_SUCCESS));
    }
    status
}

/// Declares a wrapper of a function that starts with the arguments of `hsa_amd_memory_async_copy`.
macro_rules! linear_wrapper {
    ($name:ident, $hook:ident $(, $extra:ident: $type:ty)*) => {
        unsafe extern "C-unwind" fn $name<O: Observer>(
            destination: u64,
            destination_agent: hsa_agent_t,
            source: u64,
            source_agent: hsa_agent_t,
            size: usize,
            waits: u32,
            wait_for: *const hsa_signal_t,
            mut signal: hsa_signal_t,
            $($extra: $type),*
        ) -> hsa_status_t {
            let bytes = size as u64;
            let transfer = CopyRequest { destination, destination_agent, source, source_agent, bytes };
            // SAFETY: the arguments are the program's.
            unsafe {
                let observer = begin::<O>(&mut signal, 1, |_| Transfers::one(transfer));
                let status = $hook.next()(
                    destination, destination_agent, source, source_agent, size, waits, wait_for,
                    signal, $($extra),*
                );
                end(observer, status)
            }
        }
    };
}

linear_wrapper!(linear, LINEAR);
linear_wrapper!(on_engine, ON_ENGINE, engine: u32, force_sdma: bool);

unsafe extern "C-unwind" fn rect<O: Observer>(
    to: *const hsa_pitched_ptr_t,
    to_offset: *const hsa_dim3_t,
    from: *const hsa_pitched_ptr_t,
    from_offset: *const hsa_dim3_t,
    range: *const hsa_dim3_t,
    gpu: hsa_agent_t,
    direction: u32,
    waits: u32,
    wait_for: *const hsa_signal_t,
    mut signal: hsa_signal_t,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's, and null pointers are left for the runtime to refuse.
    unsafe {
        let observer = begin::<O>(&mut signal, 1, |runtime| {
            let agent = |on_host| match on_host {
                true => runtime.nearest_cpu(gpu),
                false => Some(gpu),
            };
            Transfers::one(CopyRequest {
                destination: to.as_ref()?.base,
                destination_agent: agent(direction == hsaDeviceToHost)?,
                source: from.as_ref()?.base,
                source_agent: agent(direction == hsaHostToDevice)?,
                bytes: volume(range.as_ref()?),
            })
        });
        let status = RECT.next()(
            to,
            to_offset,
            from,
            from_offset,
            range,
            gpu,
            direction,
            waits,
            wait_for,
            signal,
        );
        end(observer, status)
    }
}

unsafe extern "C-unwind" fn batch<O: Observer>(
    operations: *const hsa_amd_memory_copy_op_t,
    count: u32,
    waits: u32,
    wait_for: *const hsa_signal_t,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's. Another version may have another size, so the
    // first operation is checked before the array is.
    unsafe {
        let submit = |operations| BATCH.next()(operations, count, waits, wait_for);
        if operations.is_null() || count == 0 || !O::is_watching() {
            return submit(operations);
        }
        let theirs = ((*operations).version == HSA_AMD_MEMORY_COPY_OP_VERSION)
            .then(|| slice::from_raw_parts(operations, count as usize));
        let Some((theirs, groups)) = theirs.and_then(|all| Some((all, group_by_signal(all)?)))
        else {
            O::unreadable(count as usize);
            return submit(operations);
        };
        let mut ours = theirs.to_vec();
        let mut observers = Vec::new();
        for Group {
            mut signal,
            members,
            transfers,
        } in groups
        {
            let count = members.len() as i64;
            observers.extend(begin::<O>(&mut signal, count, |_| {
                Some(Transfers::Many(transfers))
            }));
            for member in members {
                if let Some(operation) = ours.get_mut(member) {
                    operation.completion_signal = signal;
                }
            }
        }
        end(observers, submit(ours.as_ptr()))
    }
}

unsafe extern "C-unwind" fn get_time<O: Observer>(
    signal: hsa_signal_t,
    time: *mut Interval,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's.
    unsafe {
        let relayed = O::runtime().and_then(|runtime| runtime.relays.recall(Signal::new(signal)?));
        match (relayed, time.as_mut()) {
            (Some(ticks), Some(time)) => {
                *time = ticks;
                HSA_STATUS_SUCCESS
            }
            _ => GET_TIME.next()(signal, time),
        }
    }
}

/// The program can't switch off what we need.
unsafe extern "C-unwind" fn switch_timing(_: bool) -> hsa_status_t {
    // SAFETY: this is the hook's wrapper.
    unsafe { SWITCH_TIMING.next()(true) }
}
