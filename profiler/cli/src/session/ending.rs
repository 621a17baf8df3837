//! The end of a session: its last outputs, and an account of all that they lack.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rocscope_session::Trigger;

use super::Job;
use crate::output::{Identity, Written};
use crate::signals::Signals;
use crate::untraced::Untraced;
use crate::{plan, pytorch, say};

/// Helpers such as Python's resource tracker end just after their program.
const HELPERS_DELAY: Duration = Duration::from_millis(300);

/// What the `rocscope` that attended a run knows of it.
#[derive(Default)]
pub struct Aftermath {
    /// The program, if it ended with status 0.
    pub succeeded: Option<Identity>,
    pub untraced: Untraced,
}

impl Job {
    /// [`Self::finish`], which one signal does not interrupt. Also returns that signal.
    pub fn conclude(&self, signals: &Signals, aftermath: &Aftermath) -> (bool, Option<c_int>) {
        let finish = || {
            self.finish(aftermath)
                .inspect_err(|error| say!("{error:#}"))
        };
        signals.shield(&self.recovery(), || finish().unwrap_or(false))
    }

    fn recovery(&self) -> String {
        format!(
            "`rocscope convert {}` writes the outputs from the recordings",
            self.session.folder.display()
        )
    }

    /// Writes the outputs of a run that has ended, and removes the session unless it is still of use.
    /// Returns whether the outputs are complete.
    pub fn finish(&self, aftermath: &Aftermath) -> Result<bool> {
        // Before the outputs: a process that ends while they are written has more than they hold.
        let running = self.remaining_processes();
        let written = self.write_outputs(true).with_context(|| self.recovery())?;
        let mut is_complete = written.is_complete();
        if !written.reader_left {
            if self.description.settings.pytorch.is_on() && running == 0 {
                pytorch::report_if_unused(&self.session.folder);
            }
            is_complete &= self.report_losses() && aftermath.untraced.is_empty();
            if written.processes == 0 && is_complete {
                is_complete = self.explain_emptiness(&written, aftermath, running);
            }
        }
        if let Some(program) = aftermath
            .succeeded
            .as_ref()
            .filter(|_| written.processes == 0 && is_complete)
        {
            self.description
                .writer(1, true)
                .disown_earlier_outputs(program)?;
        }
        if running > 0 && !written.reader_left {
            say!(
                "{running} traced process(es) still run; when they have ended, {}",
                self.recovery()
            );
        } else if written.unwritable {
            say!(
                "the recordings are kept; with room for them (-d), {}",
                self.recovery()
            );
        } else {
            self.remove();
        }
        Ok(is_complete)
    }

    fn remaining_processes(&self) -> usize {
        let began = Instant::now();
        loop {
            // A process that forks and exits during one look may take its child out of that look's sight.
            let count = self
                .session
                .remaining_processes()
                .len()
                .max(self.session.remaining_processes().len());
            if count == 0 || began.elapsed() > HELPERS_DELAY {
                return count;
            }
            thread::sleep(HELPERS_DELAY / 10);
        }
    }

    /// Returns whether there were none that the user did not ask for.
    fn report_losses(&self) -> bool {
        let (control, problems) = (self.session.control, self.session.problems());
        problems.iter().for_each(|problem| say!("{problem}"));
        control
            .losses()
            .for_each(|loss| say!("before a recording could be created, {loss}"));
        if let count @ 1.. = control.windows_cut_short.load(Relaxed) {
            say!("--capture-size ended {count} window(s)");
        }
        if let count @ 1.. = control.skipped_for_dumps.load(Relaxed) {
            say!("{count} events were left out while the flight recorder was held still for dumps");
        }
        problems.is_empty() && control.losses().next().is_none()
    }

    /// Says why there are no outputs. Returns whether that is all right.
    fn explain_emptiness(&self, written: &Written, aftermath: &Aftermath, running: usize) -> bool {
        let (trigger, has_fired) = (
            &self.session.plan.trigger,
            self.session.control.windows.load(Relaxed) > 0,
        );
        if written.filtered {
            say!("the options leave out everything that was recorded");
        } else if let Some(cause) = &aftermath.untraced.suspicion {
            say!("nothing was recorded; {cause}");
            return false;
        } else if self.description.settings.attach.is_some() {
            say!("nothing was recorded while rocscope was attached");
        } else if let Some(reason) = plan::never_fired(trigger).filter(|_| !has_fired) {
            say!("the trigger never fired: {reason}");
        } else if *trigger != Trigger::WholeRun {
            say!("nothing was recorded while a window was open");
        } else if running > 0 {
            say!("nothing was recorded so far");
        } else {
            say!("nothing was recorded; `rocscope doctor -- PROGRAM` shows what can be traced");
        }
        true
    }
}
