//! One process's part in one session.

#![expect(unsafe_code)]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::time::Instant;

use rocscope_format::{Encode, LossCause, PcSample, Repeating};
use rocscope_session::{Member, Plan, Session, TraceKind, unmap_shared};
use rocscope_sync::{contain, env};

use crate::capture::Capture;
use crate::event::{Moment, SourceEvent};
use crate::output::Output;
use crate::problem;
use crate::source::EventSource;
use crate::store;
use crate::thread::{ThreadState, ThreadWriter};

static CURRENT: AtomicPtr<Recorder> = AtomicPtr::new(ptr::null_mut());
/// The same, if it is never freed.
static PERMANENT: AtomicPtr<Recorder> = AtomicPtr::new(ptr::null_mut());
/// The same, if it also records ranges, and neither triggers by them nor names kernels after them.
static PLAIN: AtomicPtr<Recorder> = AtomicPtr::new(ptr::null_mut());
/// The session of a child that was forked with a lock held, and so cannot record.
static UNRECORDED: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

/// Where recorders are freed, the threads that may be using one are counted.
static COUNTS_USERS: AtomicBool = AtomicBool::new(false);
static USERS: AtomicU32 = AtomicU32::new(0);

/// Runs what the source has called for. A panic stops here, and the recorder stays until it has returned.
#[inline(always)]
pub fn guarded<T>(work: impl FnOnce() -> T) {
    struct User;

    impl Drop for User {
        fn drop(&mut self) {
            USERS.fetch_sub(1, SeqCst);
        }
    }

    let _user = COUNTS_USERS.load(Relaxed).then(|| {
        USERS.fetch_add(1, SeqCst);
        User
    });
    if contain(work).is_none() {
        count_lost(1, LossCause::Internal);
    }
}

/// False where recorders come and go with attachments.
#[inline(always)]
pub fn is_permanent() -> bool {
    !COUNTS_USERS.load(Relaxed)
}

/// Takes no lock.
#[cold]
pub fn count_lost(events: u64, cause: LossCause) {
    Recorder::current().inspect(|recorder| recorder.output.store.count_lost(events, cause));
}

pub fn open_session(folder: &[u8]) -> Option<Session> {
    let folder = Path::new(OsStr::from_bytes(folder));
    let report = |error: &_| {
        problem::report(
            folder,
            &format!("not traced, as it cannot join the session: {error}"),
        )
    };
    Session::open(folder).inspect_err(report).ok()
}

/// A forked child and a new attachment each get a new recorder, with a file of its own.
pub struct Recorder {
    pub output: &'static Output,
    pub capture: Capture,
}

impl Recorder {
    /// Unless [`is_permanent`], the reference must not outlast the [`guarded`] call that took it.
    #[inline(always)]
    fn current() -> Option<&'static Self> {
        // SAFETY: NULL, or a box that is freed only once it is not current and has no users.
        unsafe { CURRENT.load(SeqCst).as_ref() }
    }

    fn make_current(recorder: Option<&'static Self>) {
        let is_plain = |it: &&Self| {
            let is_watched = it.capture.watches_ranges || it.output.session.plan.label_kernels;
            it.output.records(TraceKind::Markers) && !is_watched
        };
        let permanent = recorder.filter(|_| is_permanent());
        for (place, recorder) in [
            (&CURRENT, recorder),
            (&PERMANENT, permanent),
            (&PLAIN, permanent.filter(is_plain)),
        ] {
            place.store(
                recorder.map_or(ptr::null(), ptr::from_ref).cast_mut(),
                SeqCst,
            );
        }
    }

    /// `parents` is the recorder of the process that this one was forked from.
    pub fn start(
        source: &'static dyn EventSource,
        session: &'static Session,
        parents: Option<&Self>,
    ) -> &'static Self {
        source.report_unavailable(session);
        let output = Box::leak(Box::new(Output::new(source, session, parents.is_some())));
        let capture = Capture::new(output);
        let recorder: &Self = Box::leak(Box::new(Self { output, capture }));
        Self::make_current(Some(recorder));
        recorder.capture.arm(parents.map(|it| &it.capture));
        recorder
    }

    /// For the end of the program.
    pub fn finish_and_leave() {
        if let Some(recorder) = Self::current() {
            recorder.finish();
            leave(recorder.capture.member);
        }
    }

    /// Ends the recording with what it has.
    fn finish(&self) {
        if Self::current().is_none() {
            return;
        }
        self.output.source.drain();
        self.capture.shut_down();
        Self::make_current(None);
        // The program may have loaded more libraries since the start.
        self.output.source.report_unavailable(self.output.session);
        self.output.finish();
    }

    /// Lets go of the parent's recorder in a forked child.
    pub fn disown() -> Option<&'static Self> {
        let parents = Self::current();
        Self::make_current(None);
        USERS.store(0, SeqCst);
        parents.inspect(|parents| parents.output.store.disown())
    }

    /// For a forked child that cannot have a recorder of its own.
    pub fn count_events_as_lost(&self) {
        UNRECORDED.store(ptr::from_ref(self.output.session).cast_mut(), SeqCst);
    }

    /// Must come before any callback, in a process that calls [`Self::record_and_free`].
    pub fn prepare_for_attachments() {
        COUNTS_USERS.store(true, SeqCst);
    }

    /// Records into `session` while `follow` runs, and then gives back all that this took.
    pub fn record_and_free(
        source: &'static dyn EventSource,
        session: Session,
        follow: impl FnOnce(&Self),
    ) {
        let session: &Session = Box::leak(Box::new(session));
        let recorder = Self::start(source, session, None);
        follow(recorder);
        recorder.finish();
        let deadline = Instant::now() + env::wait_limit();
        while USERS.load(SeqCst) != 0 && Instant::now() < deadline {
            rocscope_sync::thread::nap();
        }
        if USERS.load(SeqCst) != 0 || is_permanent() {
            recorder.output.store.disown();
            return leave(recorder.capture.member);
        }
        let (output, control) = (
            ptr::from_ref(recorder.output),
            ptr::from_ref(session.control),
        );
        // SAFETY: all three are boxes. No callback is using them and no later one finds them. What
        // threads and the SDK still keep of the recording is checked by its generation before any use.
        unsafe {
            let member = Box::from_raw(ptr::from_ref(recorder).cast_mut())
                .capture
                .member;
            drop(Box::from_raw(output.cast_mut()));
            // Only now, so that `rocscope` finds the recording unlocked.
            leave(member);
            drop(Box::from_raw(ptr::from_ref(session).cast_mut()));
            unmap_shared(control);
        }
    }
}

fn leave(member: Option<&Member>) {
    member.inspect(|member| member.pid.store(0, SeqCst));
}

/// The current recorder, as the calling thread uses it during one callback.
#[derive(Clone, Copy)]
pub struct ThreadRecorder {
    pub recorder: &'static Recorder,
    pub writer: ThreadWriter,
}

impl ThreadRecorder {
    #[inline(always)]
    pub fn current() -> Option<Self> {
        let recorder = Recorder::current()?;
        let writer = ThreadWriter::new(recorder.output)?;
        Some(Self { recorder, writer })
    }

    /// [`Self::current`], at the beginning of an event: without a recorder, that event is lost.
    #[inline(always)]
    pub fn for_new_event() -> Option<Self> {
        Self::current().or_else(|| {
            // SAFETY: NULL, or the parent's session, which a child never frees.
            let session = unsafe { UNRECORDED.load(Relaxed).as_ref() }?;
            store::count_lost_without_file(session, 1, LossCause::Fork);
            None
        })
    }

    #[inline(always)]
    pub fn for_event(event: SourceEvent) -> Option<Self> {
        match event.moment {
            Moment::Begin => Self::for_new_event(),
            Moment::End | Moment::Instant => Self::current(),
        }
    }

    /// [`Self::current`], if it knows the thread and is never freed. Work that only reads the clock and
    /// records may use it without [`guarded`], since the parts of that which could panic guard themselves.
    #[inline(always)]
    pub fn unguarded() -> Option<Self> {
        Self::near(&PERMANENT)
    }

    /// The same, if a range needs nothing but recording.
    #[inline(always)]
    pub fn for_plain_range() -> Option<Self> {
        Self::near(&PLAIN)
    }

    #[inline(always)]
    fn near(permanent: &AtomicPtr<Recorder>) -> Option<Self> {
        // SAFETY: NULL, or a box that is never freed.
        let recorder = unsafe { permanent.load(SeqCst).as_ref() }?;
        let writer = ThreadWriter::near(recorder.output)?;
        Some(Self { recorder, writer })
    }

    #[inline(always)]
    pub fn now(self) -> u64 {
        self.writer.now()
    }

    #[inline(always)]
    pub fn thread(self) -> &'static ThreadState {
        self.writer.thread
    }

    #[inline(always)]
    pub fn capture(self) -> &'static Capture {
        &self.recorder.capture
    }

    #[inline(always)]
    pub fn output(self) -> &'static Output {
        self.writer.output
    }

    #[inline(always)]
    pub fn plan(self) -> &'static Plan {
        &self.output().session.plan
    }

    /// Records an event that has ended.
    #[inline(always)]
    pub fn write(self, record: &(impl Encode + Copy)) {
        if self.writer.write(record) {
            self.enforce_size_limit();
        }
    }

    /// The same, in the spelling for events that come again and again.
    #[inline(always)]
    pub fn write_step<const N: usize>(self, event: &impl Repeating<N>) {
        if self.writer.write_step(event) {
            self.enforce_size_limit();
        }
    }

    #[inline(always)]
    pub fn write_samples<T>(self, items: &[T], read: impl FnMut(&T) -> Option<PcSample>) {
        if self.writer.write_samples(items, read) {
            self.enforce_size_limit();
        }
    }

    #[cold]
    #[inline(never)]
    fn enforce_size_limit(self) {
        contain(|| self.capture().enforce_size_limit(self.now()));
    }
}
