//! Whether a process should be recording: its own trigger, the job's windows and excluded ranges decide.

use rocscope_format::{Window, WindowEnd};
use rocscope_session::Counted;

use super::machine::{Input, Machine};

#[derive(Default)]
pub struct State {
    pub machine: Machine,
    /// The process's own trigger has opened a window and not closed it, and how many it has closed.
    pub is_triggered: bool,
    pub triggers_ended: u64,
    /// Another process's trigger has.
    pub follows_job: bool,
    /// The ids of the excluded ranges that are open.
    pub excluding: Vec<u64>,
    /// The trigger will not open another window.
    pub exhausted: bool,
    pub is_shut_down: bool,
    /// Occurrences of the trigger's subject since the last window, or resumes without their pause.
    pub count: u64,
    /// A command, or the start of a period.
    pub last_acted_on: Option<u64>,
    /// The open window's dispatches, the range whose end closes it, and the bytes stored before it.
    pub dispatches: u64,
    pub closing_range: Option<u64>,
    pub bytes_before: u64,
}

/// What one change of the state leaves to be done once its lock is free.
pub struct Change<'a> {
    pub state: &'a mut State,
    pub now: u64,
    pub ready: Option<Window>,
    pub trigger_ended: Option<WindowEnd>,
}

impl Change<'_> {
    /// `Open` and `Close` are the process's own trigger's, which the machine follows only if all else allows.
    pub fn step(&mut self, input: Input) {
        match input {
            Input::Open => {
                self.state.is_triggered |= !self.state.exhausted;
                self.settle(WindowEnd::Complete);
            }
            Input::Close(end) => {
                self.end_trigger(end);
                self.settle(end);
            }
            Input::Abort => {
                self.end_trigger(WindowEnd::Aborted);
                self.feed(input);
            }
            Input::Prepared | Input::GpuIdle | Input::Stored => self.feed(input),
        }
    }

    /// Opens or closes the window, as the state now asks.
    pub fn settle(&mut self, end: WindowEnd) {
        let state = &self.state;
        let is_wanted = (state.is_triggered || state.follows_job) && state.excluding.is_empty();
        self.feed(if is_wanted {
            Input::Open
        } else {
            Input::Close(end)
        });
    }

    /// Counts an occurrence of the trigger's subject. Returns whether it is the window's last.
    pub fn count(&mut self, trigger: &Counted) -> bool {
        if !self.state.excluding.is_empty() {
            return false;
        }
        self.state.count += 1;
        if self.state.count == trigger.first {
            self.step(Input::Open);
        }
        self.state.count == trigger.last
    }

    fn end_trigger(&mut self, end: WindowEnd) {
        self.state.follows_job &= end == WindowEnd::Complete;
        if std::mem::take(&mut self.state.is_triggered) {
            self.trigger_ended = Some(end);
        }
    }

    fn feed(&mut self, input: Input) {
        self.ready = self.state.machine.step(input, self.now).or(self.ready);
    }
}
