//! Tells a signal that was sent to `rocscope` alone from one that the program got too.
//!
//! The kernel does not say whether a signal was sent to a process or to its group. So a second child
//! waits beside the program with its signals blocked, and is asked whether it got the same one. Its
//! command line holds the program's and not ours, so that `pkill -f` treats it as the program.

use std::env;
use std::ffi::OsString;
use std::io::{self, Read, Write, stdin};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::sys::{self, Received, SignalSet};

/// The name under which this command acts as the witness.
pub const NAME: &str = "signal-witness";

/// A scheduler signals the processes of a job one by one, and may not have reached the witness yet.
const SENDER_DELAY: Duration = Duration::from_millis(50);
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

pub struct Witness {
    process: Child,
    socket: UnixStream,
}

impl Witness {
    /// It inherits this thread's mask.
    pub fn start(program: &Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(ANSWER_LIMIT))?;
        let process = Command::new(env::current_exe()?)
            .arg0(NAME)
            .arg(program.get_program())
            .args(program.get_args())
            .env_remove("LD_PRELOAD")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, socket })
    }

    pub fn also_got(&mut self, signal: Received) -> io::Result<bool> {
        let question = [signal.number.to_ne_bytes(), signal.sender.to_ne_bytes()];
        self.socket.write_all(question.as_flattened())?;
        let mut answer = [0];
        self.socket.read_exact(&mut answer)?;
        Ok(answer != [0])
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

pub fn is_this_process() -> bool {
    env::args_os().next() == Some(OsString::from(NAME))
}

/// Answers questions until `rocscope` has gone.
pub fn serve() -> io::Result<()> {
    sys::set_process_name(c"signal-witness");
    let mut socket = UnixStream::from(stdin().as_fd().try_clone_to_owned()?);
    loop {
        let mut question = [[0; 4]; 2];
        socket.read_exact(question.as_flattened_mut())?;
        let set = SignalSet::of([i32::from_ne_bytes(question[0])]);
        let mut pending = std::iter::from_fn(|| set.take(Some(SENDER_DELAY)));
        let got = pending.any(|signal| signal.sender == u32::from_ne_bytes(question[1]));
        socket.write_all(&[got.into()])?;
    }
}
