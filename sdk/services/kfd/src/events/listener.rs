//! Listening to the driver, and the thread that hands its events to the tools.
//!
//! Any thread may empty the streams into the inbox, so that a stop or a flush draws a sharp line.
//! Only ours delivers, since that may wait for a tool and has to keep the order.

use super::pairs::Pairs;
use super::record::{Record, operation_count};
use super::stream::Stream;
use super::{SOURCES, parse};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Result, internal_thread};
use rocscope_sync::{Lock, Notifier, env, memory, warn_once};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

static LISTENER: Lock<Option<Listener>> = Lock::new(None);
static DELIVERED: AtomicU64 = AtomicU64::new(0);
static PROGRESS: Notifier = Notifier::new();

/// For each of `SOURCES`, the started contexts that trace any of its operations.
type Audiences = [Audience; SOURCES.len()];

struct Listener {
    streams: Vec<Stream>,
    /// An eventfd that sends our thread to the inbox.
    wake: File,
    inbox: Inbox,
}

struct Inbox {
    audiences: Audiences,
    agents: Vec<(u32, rocprofiler_agent_id_t)>,
    pairs: Pairs,
    records: Vec<(Audience, Record)>,
    /// How many records there have ever been.
    received: u64,
}

/// Starts listening, unless the machine has no GPU.
pub fn start() -> Result {
    if LISTENER.lock().is_some() {
        return Ok(());
    }
    let new = Listener::open().map_err(|error| {
        warn_once!("the kernel driver's events can't be traced: /dev/kfd: {error}");
        ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL
    })?;
    let Some(new) = new else { return Ok(()) };
    let fds = new
        .streams
        .iter()
        .map(Stream::fd)
        .chain([new.wake.as_raw_fd()]);
    let watched = fds
        .map(|fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        })
        .collect();
    match &mut *LISTENER.lock() {
        Some(_) => return Ok(()),
        vacant => *vacant = Some(new),
    }
    internal_thread::spawn(c"rocscope-kfd", || run(watched)).map_err(|error| {
        warn_once!("the kernel driver's events can't be traced: no thread: {error}");
        *LISTENER.lock() = None;
        ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES
    })
}

/// Asks the driver for just the events that somebody traces.
pub fn follow_audiences() {
    if mask(&current_audiences()) != 0 {
        // A forked child starts here, once it starts HSA or a context. A failure has been printed.
        let _ = start();
    }
    let mut listener = LISTENER.lock();
    let Some(listener) = listener.as_mut() else {
        return;
    };
    let audiences = current_audiences();
    if audiences == listener.inbox.audiences {
        return;
    }
    listener.hand_over();
    for stream in &mut listener.streams {
        if let Err(error) = stream.select(mask(&audiences)) {
            warn_once!("the kernel driver won't report its events: {error}");
        }
    }
    let inbox = &mut listener.inbox;
    inbox.audiences = audiences;
    inbox
        .pairs
        .retain(|start| mask(&audiences) & mask_of(start.domain()) != 0);
}

/// Returns once the events that the driver has reported so far are in the tools' buffers.
pub fn settle() {
    let Some(received) = LISTENER.lock().as_mut().map(Listener::hand_over) else {
        return;
    };
    PROGRESS.wait_for(env::wait_limit(), || DELIVERED.load(SeqCst) >= received);
}

/// The streams are the parent's.
pub fn forked() {
    *LISTENER.lock() = None;
    DELIVERED.store(0, SeqCst);
}

fn current_audiences() -> Audiences {
    SOURCES.map(|(domain, _)| {
        (0..operation_count(domain))
            .map(|operation| Audience::of(domain, operation))
            .fold(Audience::nobody(domain), Audience::with)
    })
}

fn mask_of(domain: Domain) -> u64 {
    let sources = SOURCES.iter().filter(|source| source.0 == domain);
    sources
        .flat_map(|source| source.1)
        .fold(0, |mask, number| mask | 1 << (number - 1))
}

fn mask(audiences: &Audiences) -> u64 {
    let heard = SOURCES
        .iter()
        .zip(audiences)
        .filter(|(_, audience)| !audience.is_empty());
    heard.fold(0, |mask, (source, _)| mask | mask_of(source.0))
}

fn run(mut watched: Vec<libc::pollfd>) {
    loop {
        // SAFETY: the array has the length given.
        unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as libc::nfds_t, -1) };
        if watched.iter().any(|fd| fd.revents & !libc::POLLIN != 0) {
            warn_once!(
                "the kernel driver's events are no longer traced: their descriptors were closed"
            );
            // The numbers may be somebody else's by now.
            return mem::forget(LISTENER.lock().take());
        }
        let Some((records, received)) = LISTENER.lock().as_mut().map(Listener::take_records) else {
            return;
        };
        records
            .into_iter()
            .for_each(|(audience, record)| record.deliver(audience));
        DELIVERED.store(received, SeqCst);
        PROGRESS.notify_all();
    }
}

impl Listener {
    fn open() -> io::Result<Option<Listener>> {
        let agents: Vec<_> = rocscope_gpu::agents()
            .iter()
            .map(|agent| (agent.gpu_id as u32, agent.id))
            .collect();
        let gpu_ids: Vec<_> = agents
            .iter()
            .map(|agent| agent.0)
            .filter(|&id| id != 0)
            .collect();
        if gpu_ids.is_empty() {
            return Ok(None);
        }
        let streams = Stream::open_all(&gpu_ids)?;
        // SAFETY: a new descriptor is nobody else's.
        let wake = unsafe {
            match libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) {
                -1 => return Err(io::Error::last_os_error()),
                fd => File::from_raw_fd(fd),
            }
        };
        let audiences = SOURCES.map(|(domain, _)| Audience::nobody(domain));
        let inbox = Inbox {
            audiences,
            agents,
            pairs: Pairs::new(),
            records: Vec::new(),
            received: 0,
        };
        Ok(Some(Listener {
            streams,
            wake,
            inbox,
        }))
    }

    fn collect(&mut self) {
        for stream in &mut self.streams {
            stream.read_lines(|line| self.inbox.receive(line));
        }
    }

    /// Has our thread deliver what has come so far. Returns the count that it will then reach.
    fn hand_over(&mut self) -> u64 {
        self.collect();
        if !self.inbox.records.is_empty() {
            let _ = self.wake.write(&1u64.to_ne_bytes());
        }
        self.inbox.received
    }

    fn take_records(&mut self) -> (Vec<(Audience, Record)>, u64) {
        let _ = self.wake.read(&mut [0; 8]);
        self.collect();
        (mem::take(&mut self.inbox.records), self.inbox.received)
    }
}

impl Inbox {
    fn receive(&mut self, line: &[u8]) {
        // The first agent with id 0 is the host. An id that no agent has means "none".
        let agent = |id| {
            self.agents
                .iter()
                .find(|agent| agent.0 == id)
                .map(|agent| agent.1)
                .unwrap_or_default()
        };
        let Some(event) = parse::parse(line, agent) else {
            warn_once!(
                "an event of the kernel driver's can't be read: {}",
                line.escape_ascii()
            );
            let number = parse::number(line).filter(|&number| number != parse::DROPPED);
            let affected = SOURCES
                .iter()
                .zip(self.audiences)
                .filter(|(source, _)| number.is_some_and(|number| source.1.contains(&number)));
            return affected.for_each(|(_, audience)| audience.count_lost(1));
        };
        for record in [Some(event), self.pairs.observe(event)]
            .into_iter()
            .flatten()
        {
            let audience = SOURCES
                .iter()
                .zip(self.audiences)
                .find(|(source, _)| source.0 == record.domain());
            if let Some((_, audience)) = audience.filter(|(_, audience)| !audience.is_empty()) {
                match memory::try_push(&mut self.records, (audience, record)) {
                    Ok(()) => self.received += 1,
                    Err(_) => audience.count_lost(1),
                }
            }
        }
    }
}
