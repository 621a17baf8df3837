//! A running client, in a process group of its own.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{fmt, io, mem, thread};

use crate::Scratch;

const STDOUT: usize = 0;
const STDERR: usize = 1;

/// Dropping it kills the whole group, so a failing test leaves nothing running.
pub struct Process {
    child: Child,
    command: String,
    deadline: Instant,
    /// Disconnects once the program has exited and both streams have ended.
    chunks: Receiver<(usize, Vec<u8>)>,
    streams: [Vec<u8>; 2],
    /// How much of the standard output `read_line` has returned.
    consumed: usize,
    status: Option<ExitStatus>,
    _folder: Scratch,
}

/// How a program ended. `Display` shows all of it, for use in an assertion's message.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    /// Invalid UTF-8 is replaced.
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Process {
    pub(crate) fn spawn(mut command: Command, timeout: Duration, folder: Scratch) -> Self {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // SAFETY: the closure calls only `signal`, which is async-signal-safe.
        unsafe {
            command.process_group(0).pre_exec(|| {
                // Background jobs and `nohup` ignore these, and the client would inherit that.
                for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(())
            });
        }
        let description = format!("{command:?}");
        let mut child = command
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {description}: {error}"));

        let (sender, chunks) = mpsc::channel();
        forward(child.stdout.take().expect("piped"), STDOUT, sender.clone());
        forward(child.stderr.take().expect("piped"), STDERR, sender.clone());
        let pid = child.id();
        thread::spawn(move || {
            wait_without_reaping(pid);
            drop(sender);
        });
        Self {
            child,
            command: description,
            deadline: Instant::now() + timeout,
            chunks,
            streams: Default::default(),
            consumed: 0,
            status: None,
            _folder: folder,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: kill has no preconditions, and the id is ours until the child is reaped.
        unsafe { libc::kill(self.id() as i32, signal) };
    }

    /// Signals the program and its descendants, as a terminal does on Ctrl-C.
    pub fn signal_group(&self, signal: i32) {
        // SAFETY: as in `signal`.
        unsafe { libc::killpg(self.id() as i32, signal) };
    }

    pub fn write_line(&mut self, line: &str) {
        let stdin = self.child.stdin.as_mut().expect("piped");
        writeln!(stdin, "{line}").expect("the program reads its standard input");
    }

    /// Waits for the next line of the standard output, and returns it without its newline.
    #[track_caller]
    pub fn read_line(&mut self) -> String {
        loop {
            let unread = &self.streams[STDOUT][self.consumed..];
            if let Some(length) = unread.iter().position(|&byte| byte == b'\n') {
                self.consumed += length + 1;
                return String::from_utf8_lossy(&unread[..length]).into_owned();
            }
            assert!(
                self.receive(),
                "expected another line from {}",
                self.finish()
            );
        }
    }

    /// Closes the standard input, and waits for the program and all that share its output.
    #[track_caller]
    pub fn wait(mut self) -> Output {
        self.child.stdin = None;
        while self.receive() {}
        self.finish()
    }

    /// Returns false when nothing more can come.
    #[track_caller]
    fn receive(&mut self) -> bool {
        let left = self.deadline.checked_duration_since(Instant::now());
        match left.map_or(Err(RecvTimeoutError::Timeout), |left| {
            self.chunks.recv_timeout(left)
        }) {
            Ok((stream, chunk)) => {
                self.streams[stream].extend(chunk);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => panic!("timed out: {}", self.finish()),
        }
    }

    fn finish(&mut self) -> Output {
        let status = self.kill_and_reap();
        let [stdout, stderr] = self
            .streams
            .each_ref()
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Output {
            status,
            stdout,
            stderr,
            command: self.command.clone(),
        }
    }

    fn kill_and_reap(&mut self) -> ExitStatus {
        if self.status.is_none() {
            self.signal_group(libc::SIGKILL);
        }
        *self
            .status
            .insert(self.child.wait().expect("the child is ours"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill_and_reap();
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 16 * 1024;
        writeln!(formatter, "{}\n{}", self.command, self.status)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let start = text.ceil_char_boundary(text.len().saturating_sub(SHOWN));
            let omission = if start > 0 { "[...]" } else { "" };
            writeln!(formatter, "--- {name}\n{omission}{}", &text[start..])?;
        }
        Ok(())
    }
}

fn forward(mut pipe: impl Read + Send + 'static, stream: usize, to: Sender<(usize, Vec<u8>)>) {
    thread::spawn(move || {
        let mut chunk = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = pipe.read(&mut chunk) {
            if to.send((stream, chunk[..length].to_vec())).is_err() {
                break;
            }
        }
    });
}

/// Leaves the child a zombie, which keeps its id from being reused before its group is killed.
fn wait_without_reaping(pid: u32) {
    // SAFETY: all zeroes is a valid siginfo_t, and it outlives the call that fills it.
    while unsafe {
        libc::waitid(
            libc::P_PID,
            pid,
            &mut mem::zeroed(),
            libc::WEXITED | libc::WNOWAIT,
        ) != 0
    } && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

impl Output {
    /// The colon tells a warning of ours from a path through a checkout that is named rocscope.
    #[track_caller]
    pub fn assert_no_warning(&self) {
        assert!(!self.stderr.contains("rocscope:"), "{self}");
    }
}
