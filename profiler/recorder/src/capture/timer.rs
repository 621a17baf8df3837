//! The triggers that need a thread of their own: commands, periods and overdue ranges.

use std::sync::atomic::Ordering::Release;
use std::time::Duration;

use rocscope_format::WindowEnd;
use rocscope_session::{Command, Trigger};
use rocscope_sync::clock::boottime_ns;
use rocscope_sync::{thread, warn};

use super::machine::Input;
use super::periods;
use crate::recorder::Recorder;

/// Starts a thread for the current recorder, if its plan needs one.
pub fn start_timer_thread() {
    let Some(recorder) = Recorder::current() else {
        return;
    };
    let plan = &recorder.session.plan;
    let needed = plan.slow_range.is_some()
        || matches!(plan.trigger, Trigger::Commands | Trigger::Periods(_));
    if needed
        && let Err(error) = thread::spawn(c"rocscope-timer", || {
            follow_session(recorder, None, || true)
        })
    {
        warn!("timed and remote triggers will not fire: cannot start a thread: {error}");
    }
}

/// Serves the triggers until the session tells the process to detach, or `carry_on`, which is asked at
/// least every `patience`, says no.
pub fn follow_session(
    recorder: &Recorder,
    patience: Option<Duration>,
    carry_on: impl Fn() -> bool,
) {
    let commands = &recorder.session.control.command;
    loop {
        let seen = commands.get();
        if Command::of(seen) == Command::Detach || !carry_on() {
            return;
        }
        let due =
            catch_up(recorder).map(|time| Duration::from_nanos(time.saturating_sub(boottime_ns())));
        commands.wait(seen, due.into_iter().chain(patience).min());
    }
}

/// Does what is due now, and returns when something is due next.
pub fn catch_up(recorder: &Recorder) -> Option<u64> {
    let (capture, plan, now) = (&recorder.capture, &recorder.session.plan, boottime_ns());
    // Acts once on each cue, so that a window which the size limit has closed stays closed.
    let on_cue = |cue: Option<u64>, input, is_last| {
        capture.change(recorder, now, |change| {
            change.state.spent |= is_last;
            if std::mem::replace(&mut change.state.cue, cue) != cue {
                change.step(input);
            }
        });
    };
    let close = Input::Close(WindowEnd::Complete);
    let mut due = capture.slow_ranges.check(now);
    match &plan.trigger {
        Trigger::Commands => {
            let word = recorder.session.control.command.get();
            let input = match Command::of(word) {
                Command::Start => Input::Open,
                Command::Stop => close,
                Command::Abort | Command::Detach => Input::Abort,
            };
            on_cue(Some(word.into()), input, false);
            capture
                .member
                .inspect(|member| member.obeyed.store(word, Release));
        }
        Trigger::Periods(periods) => {
            let position = periods::position(periods, now.saturating_sub(plan.start));
            on_cue(
                position.window,
                if position.window.is_some() {
                    Input::Open
                } else {
                    close
                },
                position.next_change.is_none(),
            );
            due = due
                .into_iter()
                .chain(
                    position
                        .next_change
                        .map(|time| plan.start.saturating_add(time)),
                )
                .min();
        }
        _ => {}
    }
    due
}
