//! One line on standard error, for a fault that the user must hear of.

use crate::sys::{self, BlockedSignals};
use std::fmt::Arguments;
use std::io::{Cursor, ErrorKind, Write};

/// Prints `rocscope: ` and the message, with no lock and no allocation.
#[macro_export]
macro_rules! warn {
    ($($message:tt)+) => { $crate::warning::print(format_args!($($message)+)) };
}

/// Like [`warn!`], but only the first time that this line of source is reached.
#[macro_export]
macro_rules! warn_once {
    ($($message:tt)+) => {{
        static SAID: ::std::sync::atomic::AtomicBool = ::std::sync::atomic::AtomicBool::new(false);
        if !SAID.swap(true, ::std::sync::atomic::Ordering::Relaxed) {
            $crate::warn!($($message)+);
        }
    }};
}

#[cold]
pub fn print(message: Arguments) {
    let mut line = Cursor::new([0; 1024]);
    // A message that doesn't fit is cut.
    let _ = write!(line, "rocscope: {message}.");
    let length = line.position() as usize;
    let mut line = line.into_inner();
    let Some((last, text)) = line.get_mut(..length).and_then(<[u8]>::split_last_mut) else {
        return;
    };
    text.iter_mut()
        .filter(|byte| byte.is_ascii_control())
        .for_each(|byte| *byte = b' ');
    *last = b'\n';

    sys::keeping_errno(|| {
        // A closed pipe must not kill the program.
        let blocked = BlockedSignals::all();
        // SAFETY: `length` bytes of the line are filled.
        let written = unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), length) };
        if written < 0 && std::io::Error::last_os_error().kind() == ErrorKind::BrokenPipe {
            blocked.discard(libc::SIGPIPE);
        }
    });
}
