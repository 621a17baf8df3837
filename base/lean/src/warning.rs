//! The one line that tells the user of a fault.

use core::ffi::c_int;

use crate::sys::{self, BlockedSignals};
use crate::text::Text;

/// The longest line. Writes of this size are atomic on a pipe.
pub const LINE_BYTES: usize = 1024;

/// Writes `rocscope: ` and the parts to standard error.
pub fn warn(parts: &[&[u8]]) {
    write_line(libc::STDERR_FILENO, parts);
}

/// Writes one line in one system call, so that lines of different threads don't mix. It takes no
/// lock, raises no signal and keeps `errno`.
#[cold]
pub fn write_line(file: c_int, parts: &[&[u8]]) {
    let mut text = Text::<LINE_BYTES>::of(&[b"rocscope: "]);
    parts.iter().for_each(|part| text.push(part));
    let mut line = [b'\n'; LINE_BYTES];
    for (place, &byte) in line.iter_mut().zip(text.bytes()) {
        *place = if byte.is_ascii_control() { b' ' } else { byte };
    }
    let length = text.bytes().len() + 1;

    sys::keeping_errno(|| {
        let blocked = BlockedSignals::all();
        let pending_before =
            [libc::SIGPIPE, libc::SIGXFSZ].map(|signal| (signal, blocked.is_pending(signal)));
        // SAFETY: the text is shorter than the line. The raw call is not a cancellation point.
        if unsafe { libc::syscall(libc::SYS_write, file, line.as_ptr(), length) } < 0 {
            // A closed pipe, or a file at its size limit, must not kill the program.
            for (signal, is_the_programs) in pending_before {
                if !is_the_programs {
                    blocked.discard(signal);
                }
            }
        }
    });
}
