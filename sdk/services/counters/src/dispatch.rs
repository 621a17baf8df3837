//! Counting each dispatch that a tool chooses.
//!
//! The context hears of dispatches as if it traced them, which gives it ids, times, and the same
//! delivery at a flush, a stop and the end. Between ENQUEUE and the GPU, the queue asks for the packets.

use crate::config::Config;
use crate::device::DeviceCounting;
use crate::probe::{Command, Probe};
use crate::sharing::{self, Claim, InFlight};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sdk_core::context::{Context, Measurement};
use rocscope_sdk_core::{Data, Domain, Foreign, Result};
use rocscope_sync::{contain, warn_once};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

type Described = rocprofiler_dispatch_counting_service_data_t;

pub enum CounterSink {
    Callback(rocprofiler_dispatch_counting_record_cb_t, Data),
    Buffer(&'static Buffer),
}

pub(crate) struct DispatchCounting {
    context: &'static Context,
    choose: (rocprofiler_dispatch_counting_service_cb_t, Data),
    destination: CounterSink,
}

/// A dispatch between its launch and its end. It is leaked if that end is never seen.
struct Counted {
    config: Arc<Config>,
    probe: Option<Probe>,
    /// The queue has taken the probe's packets.
    is_submitted: bool,
    user_data: rocprofiler_user_data_t,
    _in_flight: InFlight,
}

thread_local! {
    /// The dispatch that this thread has just announced, with its id.
    static ANNOUNCED: Cell<(u64, *mut Counted)> = const { Cell::new((0, ptr::null_mut())) };
}

/// # Safety
/// The functions may be called with their data, as the ABI describes, until the tool is finalised.
pub unsafe fn configure(
    context: &'static Context,
    choose: (rocprofiler_dispatch_counting_service_cb_t, Data),
    destination: CounterSink,
) -> Result {
    if context.measurement::<DeviceCounting>().is_some() {
        return Err(ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT);
    }
    if context.measurement::<DispatchCounting>().is_some() {
        return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
    }
    sharing::prepare()?;
    let receiver = match destination {
        CounterSink::Callback(Some(function), _) => function as usize,
        _ => 0,
    };
    let counting = context.measure(|| DispatchCounting {
        context,
        choose,
        destination,
    });
    let counting = counting.ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT)?;
    if context.is_started() {
        counting.start()?;
    }
    // SAFETY: the function takes a dispatch's callbacks, with this data.
    let callback = unsafe {
        Foreign::new(
            Some(on_dispatch as _),
            ptr::from_ref(counting).cast_mut().cast(),
        )
    };
    context.trace_for_service(Domain::KernelDispatch, callback, receiver)
}

impl Measurement for DispatchCounting {
    fn start(&'static self) -> Result {
        sharing::claim(self.context.id(), &[Claim::Dispatches])
    }

    fn stop(&'static self) {
        sharing::release(self.context.id());
    }
}

unsafe extern "C-unwind" fn on_dispatch(
    record: rocprofiler_callback_tracing_record_t,
    word: *mut rocprofiler_user_data_t,
    counting: *mut c_void,
) {
    type Payload = rocprofiler_callback_tracing_kernel_dispatch_data_t;
    // SAFETY: this is a dispatch's callback, with the data from `configure`.
    let (payload, word, counting) = unsafe {
        (
            &*record.payload.cast::<Payload>(),
            &mut *word,
            &*counting.cast::<DispatchCounting>(),
        )
    };
    let described = Described {
        size: size_of::<Described>() as u64,
        correlation_id: rocprofiler_async_correlation_id_t {
            internal: record.correlation_id.internal,
            external: record.correlation_id.external,
        },
        start_timestamp: payload.start_timestamp,
        end_timestamp: payload.end_timestamp,
        dispatch_info: payload.dispatch_info,
    };
    // The choice comes after every tool has had its ENTER callback, on which it may depend.
    if record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT {
        let counted = counting
            .begin(described)
            .map_or(ptr::null_mut(), Box::into_raw);
        *word = rocprofiler_user_data_t::new(counted as u64);
        ANNOUNCED.set((described.dispatch_info.dispatch_id, counted));
    } else if record.phase == ROCPROFILER_CALLBACK_PHASE_NONE && word.get() != 0 {
        // SAFETY: the word is the box from above, and a dispatch completes once.
        counting.finish(described, *unsafe {
            Box::from_raw(word.get() as *mut Counted)
        });
    }
}

/// The packet that goes before a dispatch, and the two that go after it.
pub(crate) fn take_packets(dispatch_id: u64) -> Option<[[u64; 8]; 3]> {
    let (announced, counted) = ANNOUNCED.replace((0, ptr::null_mut()));
    (announced == dispatch_id).then_some(())?;
    // SAFETY: the GPU has not seen this dispatch, so it has not completed.
    let counted = unsafe { counted.as_mut() }?;
    let probe = counted.probe.as_ref()?;
    counted.is_submitted = true;
    Some([
        probe.packet(Command::Start),
        probe.packet(Command::Read),
        probe.last_packet(Command::Stop),
    ])
}

impl DispatchCounting {
    fn begin(&self, described: Described) -> Option<Box<Counted>> {
        let mut id = rocprofiler_counter_config_id_t { handle: 0 };
        let mut user_data = rocprofiler_user_data_t::new(0);
        // SAFETY: the promise made to `configure`.
        unsafe { self.choose.0?(described, &mut id, &mut user_data, self.choose.1.0) };
        (id.handle != 0).then_some(())?;
        let prepare = || {
            let agent = described.dispatch_info.agent_id.handle;
            let Some(config) = Config::find(id).filter(|it| it.agent.handle == agent) else {
                warn_once!(
                    "a tool chose a counter config that is unknown, or another GPU's: the dispatch is not counted"
                );
                return None;
            };
            let probe = match config.uses_hardware() {
                true => Some(
                    Probe::take(&config)
                        .or_else(|| self.lose("their packets could not be made"))?,
                ),
                false => None,
            };
            Some(Box::new(Counted {
                config,
                probe,
                is_submitted: false,
                user_data,
                _in_flight: InFlight::new(),
            }))
        };
        contain(prepare).flatten()
    }

    #[cold]
    fn lose<T>(&self, cause: &str) -> Option<T> {
        warn_once!("the counters of a dispatch are lost: {cause}");
        if let CounterSink::Buffer(buffer) = self.destination {
            buffer.count_lost(1);
        }
        None
    }

    fn read(
        &self,
        mut counted: Counted,
        dispatch_id: u64,
    ) -> Option<Vec<rocprofiler_counter_record_t>> {
        let (config, probe) = (&counted.config, counted.probe.take());
        // The kernel's signal comes just before the packets behind it have run.
        if probe
            .as_ref()
            .is_some_and(|it| !(counted.is_submitted && it.wait()))
        {
            std::mem::forget(probe.filter(|_| counted.is_submitted));
            return self.lose("their packets did not run");
        }
        let memory = config.read(probe.as_ref());
        config.spare_probes.lock().extend(probe);
        let mut memory = memory.or_else(|| self.lose("aqlprofile could not read them"))?;
        Some(config.records(&mut memory, dispatch_id, counted.user_data))
    }

    fn finish(&self, described: Described, counted: Counted) {
        let (user_data, id) = (counted.user_data, described.dispatch_info.dispatch_id);
        let Some(mut records) = contain(|| self.read(counted, id)).flatten() else {
            return;
        };
        match self.destination {
            CounterSink::Callback(None, _) => {}
            // SAFETY: the promise made to `configure`.
            CounterSink::Callback(Some(receive), data) => unsafe {
                receive(
                    described,
                    records.as_mut_ptr(),
                    records.len(),
                    user_data,
                    data.0,
                )
            },
            CounterSink::Buffer(buffer) => {
                let header = rocprofiler_dispatch_counting_service_record_t {
                    size: size_of::<rocprofiler_dispatch_counting_service_record_t>() as u64,
                    num_records: records.len() as u64,
                    correlation_id: described.correlation_id,
                    start_timestamp: described.start_timestamp,
                    end_timestamp: described.end_timestamp,
                    dispatch_info: described.dispatch_info,
                };
                let kind = ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER as u32;
                buffer.write(ROCPROFILER_BUFFER_CATEGORY_COUNTERS, 1, |writer| {
                    writer.write(kind, header)
                });
                write_values(buffer, &records);
            }
        }
    }
}

pub(crate) fn write_values(buffer: &'static Buffer, records: &[rocprofiler_counter_record_t]) {
    let kind = ROCPROFILER_COUNTER_RECORD_VALUE as u32;
    buffer.write(
        ROCPROFILER_BUFFER_CATEGORY_COUNTERS,
        records.len(),
        |writer| {
            records.iter().for_each(|&it| writer.write(kind, it));
        },
    );
}
