//! The triggers that need a thread of their own: commands, periods, overdue ranges and other processes' windows.

use std::sync::atomic::Ordering::Release;
use std::time::Duration;

use rocscope_format::WindowEnd;
use rocscope_session::{Command, Trigger};
use rocscope_sync::clock::boottime_ns;
use rocscope_sync::{contain, thread};

use super::machine::Input;
use super::{Capture, periods};
use crate::problem;

impl Capture {
    /// Starts a thread, if the plan needs one.
    pub fn start_timer_thread(&'static self) {
        let plan = &self.session.plan;
        let needed = plan.slow_range.is_some()
            || plan.shares_windows
            || matches!(plan.trigger, Trigger::Commands | Trigger::Periods(_));
        if needed
            && let Err(error) =
                thread::spawn(c"rocscope-timer", || self.follow_session(None, || true))
        {
            let text = format!(
                "timed and remote triggers did not fire, as no thread could be started: {error}"
            );
            problem::report(&self.session.folder, &text);
        }
    }

    /// Serves the triggers until the session tells the process to detach, or `carry_on`, which is asked
    /// at least every `patience`, says no.
    pub fn follow_session(&self, patience: Option<Duration>, carry_on: impl Fn() -> bool) {
        let commands = &self.session.control.command;
        loop {
            let seen = commands.get();
            if Command::of(seen) == Command::Detach || !carry_on() {
                return;
            }
            let due = contain(|| self.catch_up()).flatten();
            let due = due.map(|time| Duration::from_nanos(time.saturating_sub(boottime_ns())));
            commands.wait(seen, due.into_iter().chain(patience).min());
        }
    }

    /// Records while another process's trigger has a window open.
    fn follow_job(&self, now: u64) {
        let control = self.session.control;
        self.change(now, |change| {
            let (state, word) = (&mut *change.state, Some(control.command.get().into()));
            if std::mem::replace(&mut state.last_acted_on, word) != word && !state.is_shut_down {
                state.follows_job = control.shared_windows() > u64::from(state.is_triggered);
                change.settle(WindowEnd::Complete);
            }
        });
    }

    /// Does what is due now, and returns when something is due next.
    pub(super) fn catch_up(&self) -> Option<u64> {
        let (plan, now) = (&self.session.plan, boottime_ns());
        // Once for each command or period, so that a window which the size limit has closed stays closed.
        let act_once = |cause: Option<u64>, input, is_last| {
            self.change(now, |change| {
                change.state.exhausted |= is_last;
                if std::mem::replace(&mut change.state.last_acted_on, cause) != cause {
                    change.step(input);
                }
            });
        };
        if plan.shares_windows {
            self.follow_job(now);
        }
        let close = Input::Close(WindowEnd::Complete);
        let overdue = self.slow_ranges.check(now);
        let next_change = match &plan.trigger {
            Trigger::Commands => {
                let word = self.session.control.command.get();
                let input = match Command::of(word) {
                    Command::Start => Input::Open,
                    Command::Stop => close,
                    Command::Abort | Command::Detach => Input::Abort,
                };
                act_once(Some(word.into()), input, false);
                self.member
                    .inspect(|member| member.obeyed.store(word, Release));
                None
            }
            Trigger::Periods(periods) => {
                let position = periods::position(periods, now.saturating_sub(plan.start));
                let input = position.window.map_or(close, |_| Input::Open);
                act_once(position.window, input, position.next_change.is_none());
                position
                    .next_change
                    .map(|time| plan.start.saturating_add(time))
            }
            Trigger::WholeRun | Trigger::SelectedRegions { .. } | Trigger::Counted(_) => None,
        };
        overdue.into_iter().chain(next_change).min()
    }
}
