//! The life of a capture window.
//!
//! ```text
//! Idle ─Open→ Preparing ─Prepared→ Running ─Close→ WaitingForGpu ─GpuIdle→ WaitingForResults ─Stored→ Idle
//! ```
//!
//! `Abort` leads to `Idle` from anywhere. `Open` is also taken in both waiting phases, because a trigger
//! cannot wait; the earlier window's work is still recorded when it finishes.

use rocscope_format::{Window, WindowEnd};
use rocscope_session::Phase::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Open,
    Prepared,
    Close(WindowEnd),
    GpuIdle,
    Stored,
    Abort,
}

#[derive(Clone, Copy, Default)]
pub struct Machine {
    phase: Phase,
    /// The latest window. Its number is 0 before the first.
    window: Window,
}

impl Machine {
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn window(&self) -> Window {
        self.window
    }

    pub fn is_open(&self) -> bool {
        matches!(self.phase, Preparing | Running)
    }

    /// Ignores an input that means nothing in this phase. Returns a window that is now ready to be
    /// stored, which happens once for each.
    pub fn step(&mut self, input: Input, now: u64) -> Option<Window> {
        let (before, latest) = (self.phase, self.window);
        let ended = |end| Window {
            end,
            duration: now.saturating_sub(latest.start),
            ..latest
        };
        let (phase, window, ready) = match (before, input) {
            (Idle | WaitingForGpu | WaitingForResults, Input::Open) => {
                let next = Window {
                    number: latest.number.wrapping_add(1),
                    start: now,
                    ..Window::default()
                };
                (Preparing, next, (before == WaitingForGpu).then_some(latest))
            }
            (Preparing, Input::Prepared) => (Running, latest, None),
            (Preparing | Running, Input::Close(end)) => (WaitingForGpu, ended(end), None),
            (WaitingForGpu, Input::GpuIdle) => (WaitingForResults, latest, Some(latest)),
            (WaitingForResults, Input::Stored | Input::Abort) => (Idle, latest, None),
            (Preparing | Running, Input::Abort) => (Idle, latest, Some(ended(WindowEnd::Aborted))),
            (WaitingForGpu, Input::Abort) => (Idle, latest, Some(latest)),
            _ => return None,
        };
        (self.phase, self.window) = (phase, window);
        ready
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CYCLE: [Input; 5] = [
        Input::Open,
        Input::Prepared,
        Input::Close(WindowEnd::Complete),
        Input::GpuIdle,
        Input::Stored,
    ];

    #[test]
    fn a_window_passes_through_every_phase_and_can_be_armed_again() {
        let mut machine = Machine::default();
        for number in 1..=2 {
            let steps = CYCLE
                .iter()
                .zip(10..)
                .map(|(&input, now)| (machine.step(input, now), machine.phase()));
            let window = Window {
                number,
                end: WindowEnd::Complete,
                start: 10,
                duration: 2,
            };
            let expected = [
                (None, Preparing),
                (None, Running),
                (None, WaitingForGpu),
                (Some(window), WaitingForResults),
                (None, Idle),
            ];
            assert_eq!(steps.collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn after_any_inputs_an_abort_has_stored_each_window_once() {
        let inputs = [CYCLE.as_slice(), &[Input::Abort]].concat();
        for choice in 0..inputs.len().pow(6) {
            let sequence =
                (0..6).map(|place| inputs[choice / inputs.len().pow(place) % inputs.len()]);
            let mut machine = Machine::default();
            let stored: Vec<_> = sequence
                .chain([Input::Abort])
                .filter_map(|input| machine.step(input, 0))
                .collect();
            assert_eq!(machine.phase(), Idle);
            assert!(
                stored
                    .iter()
                    .map(|window| window.number)
                    .eq(1..=machine.window().number)
            );
        }
    }
}
