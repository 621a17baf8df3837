//! Which events are recorded: triggers drive the [`Machine`], and the machine switches the source.

#![forbid(unsafe_code)]

mod machine;
mod pattern;
mod periods;
mod slow_ranges;
mod state;
mod timer;

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use rocscope_format::{LatestWindow, Window, WindowEnd};
use rocscope_session::{
    Counted, Member, Phase, Plan, Session, Subject, TraceKind, TraceKinds, Trigger,
};
use rocscope_sync::Lock;
use rocscope_sync::clock::boottime_ns;

use crate::catalog;
use crate::output::Output;
use crate::source::{GPU_WORK, Listening, MARKERS};
use crate::thread::ThreadWriter;
use machine::Input;
use slow_ranges::SlowRanges;
use state::{Change, State};

/// The value of `closed_at` while a window is open.
const STILL_OPEN: u64 = u64::MAX;

/// The kinds that a plan must hear, which may be more than it records.
pub fn kinds_heard(plan: &Plan) -> TraceKinds {
    let counts_ranges = matches!(
        plan.trigger,
        Trigger::Counted(Counted {
            subject: Subject::Range(_),
            ..
        })
    );
    if counts_ranges
        || plan.label_kernels
        || plan.slow_range.is_some()
        || !plan.excluded_ranges.is_empty()
    {
        plan.domains.with(TraceKind::Markers)
    } else {
        plan.domains
    }
}

pub struct Capture {
    session: &'static Session,
    output: &'static Output,
    pub member: Option<&'static Member>,
    /// Whether any range or dispatch needs a look before it is recorded.
    pub watches_ranges: bool,
    counted: Option<&'static Counted>,
    /// When the latest window closed; 0 before the first. This is all that most events read.
    closed_at: AtomicU64,
    state: Lock<State>,
    /// The dispatches and copies of all windows that have not finished.
    in_flight: AtomicU64,
    waiting_for_gpu: AtomicBool,
    slow_ranges: SlowRanges,
}

impl Capture {
    pub fn new(output: &'static Output) -> Self {
        let (session, plan) = (output.session, &output.session.plan);
        let counted = match &plan.trigger {
            Trigger::Counted(counted) => Some(counted),
            _ => None,
        };
        Self {
            session,
            output,
            member: session.control.join(std::process::id()),
            watches_ranges: plan.slow_range.is_some()
                || !plan.excluded_ranges.is_empty()
                || counted.is_some_and(|counted| matches!(counted.subject, Subject::Range(_))),
            counted,
            closed_at: AtomicU64::new(0),
            state: Lock::new(State::default()),
            in_flight: AtomicU64::new(0),
            waiting_for_gpu: AtomicBool::new(false),
            slow_ranges: SlowRanges::new(session),
        }
    }

    /// Puts the machine in its first phase. A forked child stays paused or resumed like its parent.
    pub fn arm(&self, parents: Option<&Self>) {
        // A child that follows its parent's window must not hold that open by a copy of its own.
        let parents = parents.filter(|_| !self.session.plan.shares_windows);
        let is_triggered = |parents: &Self| parents.state.lock().is_triggered;
        let open = match self.session.plan.trigger {
            Trigger::WholeRun => parents.is_none_or(is_triggered),
            Trigger::SelectedRegions { .. } => parents.is_some_and(is_triggered),
            _ => false,
        };
        let resumes = parents
            .filter(|_| self.counted.is_none())
            .map_or(0, |parents| parents.state.lock().count);
        self.change(boottime_ns(), |change| {
            change.state.count = resumes;
            self.output.source.want(self.listening(change.state));
            if open {
                change.step(Input::Open);
            }
        });
        self.output.source.apply();
        self.catch_up();
    }

    pub fn shut_down(&self) {
        self.change(boottime_ns(), |change| {
            (change.state.exhausted, change.state.is_shut_down) = (true, true);
            change.step(Input::Abort);
            self.output.source.want(self.listening(change.state));
        });
        self.output.source.apply();
    }

    #[inline(always)]
    pub fn is_recording(&self) -> bool {
        self.closed_at.load(Relaxed) == STILL_OPEN
    }

    /// Whether a window has been open at any time since `start`.
    #[inline(always)]
    pub fn met_window_since(&self, start: u64) -> bool {
        start <= self.closed_at.load(Relaxed)
    }

    /// Returns whether [`Self::watched_range_ended`] wants to hear of this range.
    #[inline(always)]
    pub fn range_begins(&self, writer: ThreadWriter, text: &[u8], id: u64) -> bool {
        self.watches_ranges && self.look_at_range(writer, text, id)
    }

    #[cold]
    fn look_at_range(&self, writer: ThreadWriter, text: &[u8], id: u64) -> bool {
        let mut excluded = self.session.plan.excluded_ranges.iter();
        if excluded.any(|excluded| pattern::matches(excluded, text)) {
            self.change(writer.now(), |change| {
                change.state.excluding.push(id);
                change.settle(WindowEnd::Complete);
            });
            return true;
        }
        let mut closes_window = false;
        if let Some(
            trigger @ Counted {
                subject: Subject::Range(name),
                ..
            },
        ) = self.counted
            && pattern::matches(name, text)
        {
            self.change(writer.now(), |change| {
                closes_window = change.count(trigger);
                if closes_window {
                    change.state.closing_range = Some(id);
                }
            });
        }
        closes_window || self.slow_ranges.concern(text)
    }

    /// Times a watched range, once it is in the recording where a dump can find it.
    pub fn watched_range_began(&self, text: &[u8], id: u64, start: u64) {
        self.slow_ranges.watch(text, id, start);
    }

    pub fn watched_range_ended(&self, id: u64, now: u64) {
        self.slow_ranges.ended(id, now);
        self.change(now, |change| {
            if change.state.closing_range == Some(id) {
                change.step(Input::Close(WindowEnd::Complete));
            } else if let Some(at) = change.state.excluding.iter().rposition(|&it| it == id) {
                change.state.excluding.remove(at);
                change.settle(WindowEnd::Complete);
            }
        });
    }

    /// `roctxProfilerResume` or `roctxProfilerPause`, which count only where no other trigger rules.
    pub fn program_asks(&self, resume: bool, now: u64) {
        let nested = match self.session.plan.trigger {
            Trigger::WholeRun => false,
            Trigger::SelectedRegions { nested } => nested,
            _ => return,
        };
        self.change(now, |change| {
            let resumes = &mut change.state.count;
            *resumes = if resume {
                *resumes + 1
            } else {
                resumes.saturating_sub(1) * u64::from(nested)
            };
            let input = if *resumes > 0 {
                Input::Open
            } else {
                Input::Close(WindowEnd::Complete)
            };
            change.step(input);
        });
    }

    /// Whether a copy belongs to a window, which then waits for [`Self::work_finished`].
    pub fn admit_work(&self) -> bool {
        // Counted first, so that a window which closes just now either waits for it or leaves it out.
        self.in_flight.fetch_add(1, SeqCst);
        let admitted = self.closed_at.load(SeqCst) == STILL_OPEN;
        if !admitted {
            self.work_finished();
        }
        admitted
    }

    /// The same for a dispatch, which may open or close the window.
    pub fn admit_dispatch(&self, kernel: u64, now: u64) -> bool {
        let Some(trigger) = self.counted else {
            return self.admit_work();
        };
        let is_subject = match &trigger.subject {
            Subject::AnyDispatch => true,
            Subject::Kernel(pattern) => catalog::kernel_matches(kernel, pattern),
            Subject::Range(_) => false,
        };
        let mut admitted = false;
        self.change(now, |change| {
            let last = is_subject && change.count(trigger);
            admitted = change.state.machine.is_open();
            if admitted {
                self.in_flight.fetch_add(1, SeqCst);
                change.state.dispatches += u64::from(change.state.is_triggered);
                if last || change.state.dispatches == trigger.dispatches {
                    change.step(Input::Close(WindowEnd::Complete));
                }
            }
        });
        admitted
    }

    pub fn work_finished(&self) {
        if self.in_flight.fetch_sub(1, SeqCst) == 1 && self.waiting_for_gpu.load(SeqCst) {
            self.change(boottime_ns(), |_| {});
        }
    }

    /// Runs whenever a thread has written a full chunk out.
    #[cold]
    pub fn enforce_size_limit(&self, now: u64) {
        let Some(limit) = self.session.plan.window_bytes else {
            return;
        };
        self.change(now, |change| {
            if change.state.machine.is_open()
                && self
                    .output
                    .event_bytes()
                    .saturating_sub(change.state.bytes_before)
                    >= limit
            {
                self.session.control.windows_cut_short.fetch_add(1, Relaxed);
                change.step(Input::Close(WindowEnd::SizeLimit));
            }
        });
    }

    /// Lets `decide` feed the machine, then takes every step that follows without a trigger.
    fn change(&self, now: u64, decide: impl FnOnce(&mut Change)) {
        let mut entered = self.step_and_act(now, decide);
        while let Some(phase @ (Phase::Preparing | Phase::WaitingForResults)) = entered {
            let done = if phase == Phase::Preparing {
                Input::Prepared
            } else {
                Input::Stored
            };
            entered = self.step_and_act(now, |change| change.step(done));
        }
    }

    /// Returns the phase that the machine has entered, if it moved.
    fn step_and_act(&self, now: u64, decide: impl FnOnce(&mut Change)) -> Option<Phase> {
        // A trigger in a signal handler that interrupted another one cannot wait for it.
        let mut state = self.state.lock_unless_nested()?;
        let (before, was_triggered) = (state.machine, state.is_triggered);
        let mut change = Change {
            state: &mut state,
            now,
            ready: None,
            trigger_ended: None,
        };
        decide(&mut change);
        if self.session.plan.shares_windows && change.state.is_triggered != was_triggered {
            self.session.control.share_window(change.state.is_triggered);
        }
        if let Some(end) = change.trigger_ended {
            self.rearm(change.state, end);
        }
        let opened = change.state.machine.window().number != before.window().number;
        if opened {
            self.session.control.windows.fetch_add(1, Relaxed);
            change.state.bytes_before = self.output.event_bytes();
        }
        if change.state.machine.is_open() {
            self.closed_at.store(STILL_OPEN, SeqCst);
        } else if opened || before.is_open() {
            self.closed_at.store(now, SeqCst);
        }
        // Set before the count is read, so that the last work to finish sees one or the other.
        self.waiting_for_gpu
            .store(change.state.machine.phase() == Phase::WaitingForGpu, SeqCst);
        if self.in_flight.load(SeqCst) == 0 {
            change.step(Input::GpuIdle);
        }
        let (ready, phase) = (change.ready, state.machine.phase());
        if !opened && phase == before.phase() {
            return None;
        }
        let must_switch = self.output.source.want(self.listening(&state));
        let window = LatestWindow {
            number: state.machine.window().number.into(),
            start: state.machine.window().start,
            end: Some(self.closed_at.load(Relaxed))
                .filter(|&end| end != STILL_OPEN)
                .unwrap_or(0),
        };
        let has_turned = opened || before.is_open() != state.machine.is_open();
        if let Some(member) = self.member {
            member.windows.store(state.machine.window().number, Relaxed);
            member.set_phase(phase);
        }
        let last_window = state.exhausted;
        drop(state);

        if let Some(window) = ready {
            self.store(window, last_window);
        }
        if has_turned {
            self.output.store.note_window(window);
        }
        if must_switch {
            self.output.source.apply();
        }
        Some(phase)
    }

    fn rearm(&self, state: &mut State, end: WindowEnd) {
        state.triggers_ended += 1;
        state.exhausted |= match &self.session.plan.trigger {
            Trigger::Counted(counted) => state.triggers_ended >= counted.windows,
            Trigger::WholeRun => end == WindowEnd::SizeLimit,
            _ => false,
        };
        (state.count, state.dispatches, state.closing_range) = (0, 0, None);
    }

    fn store(&self, window: Window, is_last: bool) {
        let aborted = window.end == WindowEnd::Aborted;
        let whole_run =
            self.session.plan.trigger == Trigger::WholeRun && window.number == 1 && aborted;
        if !whole_run && self.output.store.existing().is_some() {
            ThreadWriter::new(self.output).map(|writer| writer.write(&window));
        }
        // The job may go on for days, and its owner wants the results now.
        if is_last && !aborted && self.session.plan.ring_bytes.is_none() {
            self.session.control.outputs_wanted.raise();
        }
    }

    fn listening(&self, state: &State) -> Listening {
        let (plan, open) = (&self.session.plan, state.machine.is_open());
        let heard = kinds_heard(plan);
        let mut needed = match self.counted {
            _ if open => TraceKinds::ALL,
            _ if !state.excluding.is_empty() => MARKERS,
            _ if state.exhausted || plan.trigger == Trigger::Commands => TraceKinds::NONE,
            // The call that launches a window's first kernel begins before the window does.
            Some(Counted {
                subject: Subject::AnyDispatch | Subject::Kernel(_),
                ..
            }) => TraceKinds::ALL,
            _ => MARKERS,
        };
        // On before a window that a dispatch opens, and until its last one has finished.
        let waiting = state.machine.phase() == Phase::WaitingForGpu;
        let serialized = plan.serialize_kernels && (waiting || needed == TraceKinds::ALL);
        if waiting {
            needed.0 |= GPU_WORK.0;
        }
        Listening {
            kinds: TraceKinds(heard.0 & needed.0),
            barriers: open && plan.trigger != Trigger::WholeRun && heard.has(TraceKind::Kernels),
            serialized,
            window_has_work: open || waiting,
        }
    }
}
