//! The wrappers of HSA's functions, which serve both HSA_API and HSA_EVT.

use rocscope_abi::bridge::HookOrder;
use rocscope_abi::functions::{
    Entry, Interceptor, PendingCall, TableId, Target, hsa_amd_ext, hsa_core, hsa_image_ext,
};
use rocscope_abi::hsa::hsa_dim3_t;
use rocscope_abi::roctracer::*;
use rocscope_lean::hook::Hook;
use rocscope_sync::contain;

use super::events;
use super::tables::{self, LISTS};
use crate::call::{self, Call};
use crate::domain::ActivityDomain::{HsaApi, HsaEvt};
use crate::subscriptions::{CALLBACKS, POOLS};

struct Tracer;

static HOOKS: [[Hook<Entry>; 256]; 3] = [const { [const { Hook::new() }; _] }; _];

/// Wraps the functions that somebody needs, and leaves the others at full speed.
pub fn update() {
    let wrappers = [
        hsa_core::wrappers::<Tracer>(),
        hsa_amd_ext::wrappers::<Tracer>(),
        hsa_image_ext::wrappers::<Tracer>(),
    ];
    let events_wanted = CALLBACKS.has_any(HsaEvt);
    for ((list, wrappers), hooks) in LISTS.iter().zip(wrappers).zip(&HOOKS) {
        for ((function, &wrapper), hook) in list.functions.iter().zip(wrappers).zip(hooks) {
            let (Some(operation), Some(entry)) = (
                function.tracer.map(u32::from),
                tables::entry(list, function.id.into()),
            ) else {
                continue;
            };
            let wanted = CALLBACKS.subscriber(HsaApi, operation).is_some()
                || POOLS.subscriber(HsaApi, operation).is_some()
                || events_wanted
                    && events::Source::of(Target {
                        table: list.id,
                        id: function.id,
                    })
                    .is_some();
            // SAFETY: the wrapper has the entry's signature.
            unsafe {
                if wanted {
                    hook.install(entry, HookOrder::RoctracerCalls, wrapper);
                } else {
                    hook.remove(entry, wrapper);
                }
            }
        }
    }
}

/// The target's operation, and the function beneath its wrapper.
fn look_up(target: Target) -> Option<(u32, Entry)> {
    let (list, hooks) = LISTS
        .iter()
        .zip(&HOOKS)
        .find(|(list, _)| list.id == target.table)?;
    let operation = list.functions.get(usize::from(target.id))?.tracer?;
    let hook = hooks.get(usize::from(target.id))?;
    // SAFETY: only a wrapper asks, so its hook is installed.
    Some((operation.into(), unsafe { hook.next() }))
}

// SAFETY: `update` installs a wrapper only where `look_up` finds the entry's own next function, and
// `intercept` forwards to that.
unsafe impl Interceptor for Tracer {
    /// A wrapper is in place only while it is wanted.
    fn bypass(_: Target) -> Option<Entry> {
        None
    }

    fn intercept(target: Target, pending: &mut dyn PendingCall) {
        let Some((operation, next)) = look_up(target) else {
            return;
        };
        let call = call::is_traced(HsaApi, operation)
            .then(|| Call::begin(HsaApi, operation))
            .flatten();
        let mut phase_data = 0;
        let mut data = hsa_api_data_t {
            correlation_id: call.as_ref().map_or(0, |call| call.correlation_id),
            phase: ACTIVITY_API_PHASE_ENTER,
            retval: 0,
            args: [0; _],
            phase_data: &mut phase_data,
        };
        let callback = || CALLBACKS.listener(HsaApi, operation);
        // SAFETY: the union has room for every function that has an operation, and `next` is the target's.
        let entered = unsafe {
            pending.write_arguments(data.args.as_mut_ptr().cast());
            let arguments = data.args;
            if (target.table, target.id.into())
                == (
                    TableId::HsaAmdExt,
                    hsa_amd_ext::hsa_amd_memory_async_copy_rect,
                )
            {
                insert_range(&mut data.args);
            }
            let entered = call.as_ref().and_then(|_| callback());
            entered.inspect(|callback| callback.call(HsaApi, operation, &raw mut data));

            let source = events::Source::of(target);
            source.and_then(|source| contain(|| source.before(&arguments)));
            pending.forward(next, (&raw mut data.retval).cast());
            source
                .filter(|_| data.retval == 0)
                .and_then(|source| contain(|| source.after_success(&arguments)));
            entered
        };
        data.phase = ACTIVITY_API_PHASE_EXIT;
        entered
            .and_then(|_| callback())
            .inspect(|callback| callback.call(HsaApi, operation, &raw mut data));
        call.inspect(|call| call.end(HsaApi, operation));
    }
}

/// This one function's arguments hold a copy of what the fifth points to, straight after it.
///
/// # Safety
/// `words` are the arguments of `hsa_amd_memory_async_copy_rect`.
unsafe fn insert_range(words: &mut [u64; 11]) {
    let [.., range, a, b, c, d, _, _] = *words;
    // SAFETY: the program passes null or a size.
    let hsa_dim3_t { x, y, z } = unsafe { (range as *const hsa_dim3_t).as_ref() }
        .copied()
        .unwrap_or_default();
    words[5..].copy_from_slice(&[u64::from(y) << 32 | u64::from(x), z.into(), a, b, c, d]);
}
