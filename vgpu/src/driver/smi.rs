//! The driver's stream of system-management (SMI) events: page faults, migrations, evictions.
//!
//! A listener writes a 64-bit mask to its descriptor, and then reads a line of text for each event
//! whose bit is set. A line starts with the event's number, from 1, in hexadecimal.

use std::ffi::c_int;
use std::io::{ErrorKind, Read};
use std::os::unix::net::UnixStream;

use crate::{Errno, errno_of, sys};

struct Listener {
    gpu: u32,
    mask: u64,
    socket: UnixStream,
}

impl Listener {
    /// Takes the newest mask. Returns false if the listener has gone.
    fn refresh(&mut self) -> bool {
        let mut mask = [0; 8];
        loop {
            match self.socket.read_exact(&mut mask) {
                Ok(()) => self.mask = u64::from_ne_bytes(mask),
                Err(error) => return error.kind() == ErrorKind::WouldBlock,
            }
        }
    }
}

#[derive(Default)]
pub struct SmiEvents(Vec<Listener>);

impl SmiEvents {
    pub fn listen(&mut self, gpu: u32) -> Result<UnixStream, Errno> {
        self.0.retain_mut(Listener::refresh);
        let (socket, theirs) = UnixStream::pair().map_err(errno_of)?;
        socket
            .set_nonblocking(true)
            .and(theirs.set_nonblocking(true))
            .map_err(errno_of)?;
        self.0.push(Listener {
            gpu,
            mask: 0,
            socket,
        });
        Ok(theirs)
    }

    pub fn raise(&mut self, gpu: u32, text: &[u8]) -> Result<c_int, Errno> {
        let text = text.trim_ascii_end();
        let number = text.split(|&byte| byte == b' ').next().and_then(|word| {
            let number = u32::from_str_radix(str::from_utf8(word).ok()?, 16).ok()?;
            (1..=64).contains(&number).then_some(number)
        });
        let bit = 1 << (number.ok_or(libc::EINVAL)? - 1);
        let line = [text, b"\n"].concat();
        self.0.retain_mut(Listener::refresh);
        let wanting = self
            .0
            .iter()
            .filter(|it| it.gpu == gpu && it.mask & bit != 0);
        // Like the driver, this drops the line if a listener has fallen behind.
        Ok(wanting.filter(|it| sys::send(&it.socket, &line)).count() as c_int)
    }
}
