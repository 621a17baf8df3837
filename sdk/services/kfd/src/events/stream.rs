//! A GPU's stream of events, read without waiting.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

const GET_VERSION: libc::Ioctl = libc::_IOR::<[u32; 2]>(b'K' as u32, 0x01);
const SMI_EVENTS: libc::Ioctl = libc::_IOWR::<[u32; 2]>(b'K' as u32, 0x1f);
/// The first driver that reports migrations, faults and evictions.
const LEAST_VERSION: [u32; 2] = [1, 10];

/// The driver's lines have under 100 bytes. The rest of a longer one is dropped.
const MAX_LINE: usize = 256;
/// Far more than the driver holds, yet an end to a reading that it keeps feeding.
const MAX_READS: usize = 64;

pub struct Stream {
    file: File,
    /// A line whose end hasn't come yet.
    line: Vec<u8>,
}

impl Stream {
    /// The streams of those GPUs that the process may use. It is an error if there is none.
    pub fn open_all(gpu_ids: &[u32]) -> io::Result<Vec<Stream>> {
        let device = File::options().read(true).write(true).open("/dev/kfd")?;
        let ask = |request, mut words: [u32; 2]| {
            // SAFETY: both requests take two words.
            match unsafe { libc::ioctl(device.as_raw_fd(), request, &raw mut words) } {
                0 => Ok(words),
                _ => Err(io::Error::last_os_error()),
            }
        };
        let version @ [major, minor] = ask(GET_VERSION, [0; 2])?;
        if version < LEAST_VERSION {
            return Err(io::Error::other(format!(
                "its version {major}.{minor} is too old"
            )));
        }
        let (mut streams, mut failure) = (Vec::new(), None);
        for &gpu_id in gpu_ids {
            match ask(SMI_EVENTS, [gpu_id, 0]) {
                // SAFETY: the driver has just opened the descriptor for us.
                Ok([_, fd]) => streams.push(unsafe {
                    libc::fcntl(fd as RawFd, libc::F_SETFD, libc::FD_CLOEXEC);
                    Stream {
                        file: File::from_raw_fd(fd as RawFd),
                        line: Vec::with_capacity(MAX_LINE),
                    }
                }),
                Err(error) => failure = Some(error),
            }
        }
        failure
            .filter(|_| streams.is_empty())
            .map_or(Ok(streams), Err)
    }

    pub fn fd(&self) -> RawFd {
        self.file.as_raw_fd()
    }

    /// Bit `n - 1` asks for event `n`.
    pub fn select(&mut self, mask: u64) -> io::Result<()> {
        self.file.write_all(&mask.to_ne_bytes())
    }

    /// Shows `visit` each line that has come.
    pub fn read_lines(&mut self, mut visit: impl FnMut(&[u8])) {
        let mut chunk = [0; 4096];
        for _ in 0..MAX_READS {
            let Ok(length @ 1..) = self.file.read(&mut chunk) else {
                return;
            };
            for &byte in chunk.iter().take(length) {
                if byte == b'\n' {
                    visit(&self.line);
                    self.line.clear();
                } else if self.line.len() < MAX_LINE {
                    self.line.push(byte);
                }
            }
        }
    }
}
