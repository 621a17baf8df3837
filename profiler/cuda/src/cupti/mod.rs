//! Starts CUPTI, takes its buffers, and stops it.

mod devices;
mod functions;
mod join;
mod kernels;
mod library;
mod record;
mod translate;
pub mod windows;

use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rocscope_format::LossCause;
use rocscope_recorder_core::event::{Moment, SourceEvent};
use rocscope_recorder_core::problem;
use rocscope_recorder_core::recorder::{ThreadRecorder, count_lost, guarded};
use rocscope_recorder_core::stacks::{self, Subject};
use rocscope_session::{Session, TraceKind, Trigger};
use rocscope_sync::clock::boottime_ns;
use rocscope_sync::{env, exit, thread};

use crate::layout::*;
use crate::options;
use join::Destination;
use library::Cupti;
use translate::Translator;
use windows::Windows;

const BUFFER_BYTES: usize = 1 << 20;
/// By itself CUPTI delivers only full buffers, and a kill would lose the others.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

/// A forked child cannot use CUDA and never touches this, so the locks need not survive a fork.
struct Tracer {
    cupti: Cupti,
    session: &'static Session,
    translator: Mutex<Translator>,
}

static TRACER: OnceLock<Tracer> = OnceLock::new();
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static IS_INHERITED: AtomicBool = AtomicBool::new(false);
/// The timer is inside CUPTI, which must not be torn down meanwhile.
static IS_FLUSHING: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub fn running() -> Option<&'static Cupti> {
    IS_RUNNING
        .load(Acquire)
        .then(|| TRACER.get().map(|it| &it.cupti))?
}

fn tracer() -> Option<&'static Tracer> {
    TRACER.get().filter(|_| !IS_INHERITED.load(SeqCst))
}

/// For a forked child.
pub fn disown() {
    IS_RUNNING.store(false, SeqCst);
    IS_INHERITED.store(TRACER.get().is_some(), SeqCst);
}

pub fn start(session: &'static Session) {
    let plan = &session.plan;
    for option in options::refused(plan) {
        problem::report(
            &session.folder,
            &format!("{option} needs an AMD GPU, and this process uses CUDA"),
        );
    }
    let is_wanted = plan.domains.overlaps(options::FROM_CUPTI) && !plan.counts_dispatches();
    if is_wanted
        && TRACER.get().is_none()
        && let Err(cause) = try_start(session)
    {
        problem::report(&session.folder, &format!("CUDA cannot be traced: {cause}"));
    }
}

fn try_start(session: &'static Session) -> Result<(), String> {
    let cupti = Cupti::open()?;
    let names = |domain, function| cupti.function_name(domain, function);
    let mut functions = vec![
        (RUNTIME_DOMAIN, DEVICE_RESET),
        (DRIVER_DOMAIN, PROFILER_START),
        (DRIVER_DOMAIN, PROFILER_STOP),
    ];
    if session.plan.domains.has(TraceKind::CallStacks) {
        functions.extend(functions::with_stacks(&names));
    }
    cupti.subscribe(on_call, &functions)?;
    cupti.configure(clock, buffer_requested, buffer_completed)?;
    let recorder = ThreadRecorder::current().ok_or("the recording has ended")?;
    let translator = Mutex::new(Translator::new(&names, recorder.output()));
    let tracer = TRACER.get_or_init(|| Tracer {
        translator,
        cupti,
        session,
    });
    IS_RUNNING.store(true, SeqCst);
    for kind in translate::kinds_to_enable(session.plan.domains) {
        tracer.report(tracer.cupti.enable(kind));
    }
    // Added after CUPTI's own exit handlers, so that it runs before them.
    exit::before_destructors(at_exit);
    let timer = thread::spawn(c"rocscope-cupti", || tracer.flush_regularly());
    tracer.report(
        timer.map_err(|error| format!("CUPTI's records are not saved as they come: {error}")),
    );
    Ok(())
}

/// Takes all that CUPTI holds, without waiting for the GPU.
pub fn stop() {
    let Some(tracer) = tracer().filter(|_| IS_RUNNING.swap(false, SeqCst)) else {
        return;
    };
    let deadline = Instant::now() + env::wait_limit();
    while IS_FLUSHING.load(SeqCst) {
        if Instant::now() > deadline {
            return tracer.report(Err("CUPTI did not deliver its last records in time".into()));
        }
        thread::nap();
    }
    tracer.flush(FLUSH_FORCED, u64::MAX);
}

impl Tracer {
    fn report(&self, result: Result<(), String>) {
        if let Err(text) = result {
            problem::report(&self.session.folder, &text);
        }
    }

    fn flush_regularly(&self) {
        let mut is_running = true;
        while is_running {
            std::thread::sleep(FLUSH_INTERVAL);
            IS_FLUSHING.store(true, SeqCst);
            is_running = IS_RUNNING.load(SeqCst);
            if is_running {
                guarded(|| self.flush(0, boottime_ns()));
            }
            IS_FLUSHING.store(false, SeqCst);
        }
    }

    /// Events that would wait no longer than `time` for their other records are written as they are.
    fn flush(&self, flags: u32, time: u64) {
        self.report(self.cupti.flush(flags));
        if let dropped @ 1.. = self.cupti.dropped() {
            count_lost(dropped, LossCause::Cupti);
        }
        self.with_translator(|translator, to| translator.joiner.release(time, to));
    }

    fn with_translator(&self, work: impl FnOnce(&mut Translator, &Destination)) {
        let mut translator = self
            .translator
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(recorder) = ThreadRecorder::current() {
            let (windows, now) = (Windows::so_far(), boottime_ns());
            work(
                &mut translator,
                &Destination {
                    recorder,
                    windows,
                    now,
                },
            );
        }
    }
}

extern "C-unwind" fn at_exit() {
    guarded(stop);
}

extern "C" fn clock() -> u64 {
    boottime_ns()
}

/// # Safety
/// `data` is CUPTI's description of a call.
#[expect(unsafe_code)]
unsafe extern "C" fn on_call(_: *mut c_void, domain: u32, function: u32, data: *const c_void) {
    // SAFETY: the caller's promise. The word is ours from the call's entry to its exit.
    let (site, id, word) = unsafe {
        (
            data.byte_add(CALLBACK_SITE).cast::<u32>().read(),
            data.byte_add(CALLBACK_CORRELATION).cast::<u32>().read(),
            (data.byte_add(CALLBACK_WORD).cast::<*mut u64>().read()).as_mut(),
        )
    };
    let moment = match site {
        CALLBACK_ENTER => Moment::Begin,
        _ => Moment::End,
    };
    guarded(|| {
        let (tracer, recorder) = (tracer()?, ThreadRecorder::current()?);
        let has_regions = matches!(tracer.session.plan.trigger, Trigger::SelectedRegions { .. });
        match (domain, function) {
            // The reset destroys the records that are still on the device.
            (RUNTIME_DOMAIN, DEVICE_RESET) => (moment == Moment::Begin).then(|| tracer.flush(0, 0)),
            (DRIVER_DOMAIN, PROFILER_START | PROFILER_STOP) => {
                (moment == Moment::Begin && has_regions).then(|| {
                    (recorder.capture()).program_asks(function == PROFILER_START, recorder.now());
                })
            }
            _ => stacks::note(
                event_here(recorder, moment, id.into()),
                word?,
                Subject::Call,
            ),
        }
    });
}

/// An event of the calling thread's, of which only the id matters.
#[inline(always)]
pub fn event_here(recorder: ThreadRecorder, moment: Moment, id: u64) -> SourceEvent {
    SourceEvent {
        moment,
        kind: 0,
        operation: 0,
        thread: recorder.thread().id.get(),
        id,
        ancestor: 0,
    }
}

/// Without memory, CUPTI drops records and counts them.
///
/// # Safety
/// All three are valid for writing.
#[expect(unsafe_code)]
unsafe extern "C" fn buffer_requested(
    buffer: *mut *mut u8,
    size: *mut usize,
    max_records: *mut usize,
) {
    // SAFETY: the caller's promise.
    unsafe {
        *buffer = libc::malloc(BUFFER_BYTES).cast();
        *size = if (*buffer).is_null() { 0 } else { BUFFER_BYTES };
        *max_records = 0;
    }
}

/// # Safety
/// `buffer` comes from [`buffer_requested`], and has `len` bytes of records.
#[expect(unsafe_code)]
unsafe extern "C" fn buffer_completed(
    _: *mut c_void,
    _: u32,
    buffer: *mut u8,
    _: usize,
    len: usize,
) {
    if let Some(tracer) = tracer().filter(|_| len > 0) {
        guarded(|| {
            tracer.with_translator(|translator, to| {
                let translate = |record: record::RawRecord| translator.translate(record, to);
                // SAFETY: the caller's promise.
                tracer.report(unsafe { tracer.cupti.for_each_record(buffer, len, translate) });
                translator.joiner.release(0, to);
            });
        });
    }
    // SAFETY: the caller's promise.
    unsafe { libc::free(buffer.cast()) };
}
