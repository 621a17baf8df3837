//! `rocscope` stands between the user and the program, so signals pass through it and it ends as the
//! program ended.

pub mod witness;

use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Child, Command, ExitStatus};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{io, iter, panic, thread};

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGRTMAX, SIGRTMIN, SIGTERM, SIGTSTP};

use crate::say;
use crate::sys::{self, Received, SignalSet};
use witness::Witness;

/// Every signal that can be caught, but those that stop a background job for using the terminal.
fn passed_on() -> impl Iterator<Item = c_int> {
    let kept = [
        libc::SIGKILL,
        libc::SIGSTOP,
        libc::SIGTTIN,
        libc::SIGTTOU,
        SIGCHLD,
    ];
    let standard = (SIGHUP..=libc::SIGSYS).filter(move |signal| !kept.contains(signal));
    standard.chain(SIGRTMIN()..=SIGRTMAX())
}

/// The signals that ask `rocscope` to end. Under `nohup`, a hang-up is not among them.
fn ending() -> impl Iterator<Item = c_int> {
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|&signal| !sys::was_ignored(signal))
}

/// Blocks `signal` on this thread, so that the call which would raise it fails instead.
pub fn turn_into_error(signal: c_int) {
    SignalSet::of([signal]).block();
}

/// Stops this process, as Ctrl-Z does, unless it has been told to continue since.
fn suspend() {
    if !sys::is_pending(SIGCONT) {
        sys::suffer(SIGTSTP);
    }
}

/// Proof that signals wait to be asked for. Make it before any thread starts.
pub struct Signals(());

/// A program that [`Signals::start`] has started.
pub struct Program {
    child: Child,
    /// Without it every signal is passed on: twice is better than never.
    witness: Option<Witness>,
}

impl Signals {
    pub fn hold() -> Self {
        SignalSet::of(passed_on().chain([SIGCHLD])).block();
        // If it were ignored, the kernel would discard the program's status.
        sys::set_default_action(SIGCHLD);
        Self(())
    }

    pub fn start(&self, command: &mut Command) -> io::Result<Program> {
        sys::pass_on_inheritance(command);
        let witness = Witness::start(command).ok();
        let set = SignalSet::of(passed_on());
        let early: Vec<_> = iter::from_fn(|| set.take(Some(Duration::ZERO))).collect();
        let child = command.spawn()?;
        let mut program = Program { child, witness };
        // The witness may have got these, but the program did not exist.
        for signal in early.into_iter().filter(|&signal| !is_our_own(signal)) {
            program.witness_got(signal);
            signal.send_to(program.id());
        }
        Ok(program)
    }

    /// Whether somebody asked `rocscope` to end within `limit`.
    pub fn asked_to_end(&self, limit: Duration) -> bool {
        self.next_ending(Some(limit)).is_some()
    }

    /// May return early, and does for SIGCHLD.
    fn next_ending(&self, limit: Option<Duration>) -> Option<c_int> {
        let set = SignalSet::of(ending().chain([SIGTSTP, SIGCHLD]));
        let number = set.take(limit)?.number;
        if number == SIGTSTP {
            suspend();
        }
        (number != SIGTSTP && number != SIGCHLD).then_some(number)
    }

    /// Runs `work`, which one signal does not interrupt and a second one does. Also returns the first.
    pub fn shield<T: Send>(
        &self,
        recovery: &str,
        work: impl FnOnce() -> T + Send,
    ) -> (T, Option<c_int>) {
        // What ended the program may have been sent to us too, and is no request to skip its outputs.
        while SignalSet::of(ending()).take(Some(Duration::ZERO)).is_some() {}
        let (done, mut first) = (AtomicBool::new(false), None);
        thread::scope(|scope| {
            let worker = scope.spawn(|| {
                let result = panic::catch_unwind(panic::AssertUnwindSafe(work));
                done.store(true, SeqCst);
                sys::send(process::id(), SIGCHLD);
                result
            });
            while !done.load(SeqCst) {
                let Some(signal) = self.next_ending(None) else {
                    continue;
                };
                if first.replace(signal).is_some() {
                    say!("interrupted; {recovery}");
                    exit_like(ExitStatus::from_raw(signal));
                }
                say!("still writing the outputs; interrupt again to stop");
            }
            let result = worker.join().flatten();
            (
                result.unwrap_or_else(|panic| panic::resume_unwind(panic)),
                first,
            )
        })
    }
}

/// Whether it comes of something that `rocscope` did, such as writing to a closed pipe.
fn is_our_own(signal: Received) -> bool {
    signal.sender == process::id() || (signal.sender, signal.number) == (0, libc::SIGXCPU)
}

impl Program {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Passes signals on until the program ends.
    pub fn wait(mut self) -> io::Result<ExitStatus> {
        let set = SignalSet::of(passed_on().chain([SIGCHLD]));
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            match set.take(None) {
                Some(signal) if signal.number != SIGCHLD && !is_our_own(signal) => {
                    self.pass_on(signal)
                }
                _ => {}
            }
        }
    }

    fn pass_on(&mut self, signal: Received) {
        if self.witness_got(signal) && sys::is_in_our_process_group(self.id()) {
            // `timeout` signals its child and then the group. Standard signals that close together are one.
            if signal.number < SIGRTMIN() {
                SignalSet::of([signal.number]).take(Some(Duration::ZERO));
            }
        } else if signal.sender != self.id() {
            signal.send_to(self.id());
        }
        if signal.number == SIGTSTP {
            suspend();
        }
    }

    fn witness_got(&mut self, signal: Received) -> bool {
        let answer = self
            .witness
            .as_mut()
            .map(|witness| witness.also_got(signal));
        // A late answer would be taken for that to the next question.
        self.witness.take_if(|_| matches!(answer, Some(Err(_))));
        matches!(answer, Some(Ok(true)))
    }
}

/// Ends this process with the same exit code or by the same signal.
pub fn exit_like(status: ExitStatus) -> ! {
    if let Some(fatal) = status.signal() {
        // Our core would replace the program's.
        sys::forbid_core_dump();
        sys::set_default_action(fatal);
        sys::suffer(fatal);
    }
    process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}
