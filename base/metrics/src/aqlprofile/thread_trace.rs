//! The packets that start and stop a thread trace, and the markers that name code objects in it.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{ptr, slice};

use super::{CALLING, Data, ERROR, Functions, PacketMemory, SUCCESS};
use super::{free, functions, with_live_thread_locals};
use crate::Hardware;

const OUT_OF_RESOURCES: u32 = 0x1008;
const EXCEPTION: u32 = 0x1016;
/// In the flags of a request for memory.
const HOST_ACCESS: u32 = 2;

const COMPUTE_UNIT: u32 = 0;
const ENGINE_MASK: u32 = 5;
const SIMDS: u32 = 8;
const BUFFER_SIZE: u32 = 10;
const COUNTER_PERIOD: u32 = 241;
const COUNTER: u32 = 242;

/// The library keeps back up to this much of a buffer, and takes so much for each traced engine.
const RESERVED_BYTES: u64 = 256 << 10;
const LEAST_FOR_ENGINE: u64 = 128 << 10;
const MOST_FOR_GFX11_ENGINE: u64 = 511 << 20;

/// An HSA agent, and a list of names with values.
#[repr(C)]
pub(super) struct TraceProfile(u64, *const [u32; 2], u32);

#[repr(C)]
pub(super) struct MarkedCode {
    id: u64,
    address: u64,
    size: u64,
    agent: u64,
    flags: u32,
}

pub(super) type OnStream = unsafe extern "C" fn(u32, *const u8, u64, Data) -> u32;

#[derive(Clone, Debug)]
pub struct TraceSettings {
    /// The compute unit, or on RDNA the workgroup processor, whose instructions are traced.
    pub compute_unit: u64,
    /// A mask of that unit's SIMDs, or on RDNA the number of one.
    pub simds: u64,
    /// A mask of shader engines.
    pub engines: u64,
    pub buffer_bytes: u64,
    /// SQ's events that gfx9 samples into the stream, each with a mask of SIMDs.
    pub counters: Vec<(u32, u32)>,
    /// 0 for no samples.
    pub counter_period: u64,
}

impl TraceSettings {
    pub const MAX_COMPUTE_UNIT: u64 = 15;
    pub const ALL_SIMDS: u64 = 0xf;
    pub const BUFFER_BYTES: RangeInclusive<u64> = 256 << 10..=2 << 30;
    pub const MAX_COUNTERS: usize = 8;
    pub const MAX_COUNTER_PERIOD: u64 = 32;

    pub fn samples_counters(&self) -> bool {
        self.counter_period != 0 && !self.counters.is_empty()
    }

    /// Leaves out the engines and the counters that `gpu` lacks, and makes the buffer one that the library
    /// takes. `None` if no engine is left.
    pub fn fitted_to(mut self, gpu: &Hardware) -> Option<Self> {
        self.engines &= (1 << gpu.geometry().engines.min(u32::BITS)) - 1;
        let engines = u64::from(self.engines.count_ones());
        if gpu.generation() == 11 {
            self.buffer_bytes = self.buffer_bytes.min(engines * MOST_FOR_GFX11_ENGINE);
        }
        if gpu.generation() != 9 {
            self.counters.clear();
        }
        self.buffer_bytes = (self.buffer_bytes).max(RESERVED_BYTES + engines * LEAST_FOR_ENGINE);
        (engines != 0).then_some(self)
    }

    fn parameters(&self) -> Vec<[u32; 2]> {
        let mut all = vec![
            [COMPUTE_UNIT, self.compute_unit as u32],
            [ENGINE_MASK, self.engines as u32],
            [SIMDS, self.simds as u32],
            [BUFFER_SIZE, self.buffer_bytes as u32],
        ];
        if self.samples_counters() {
            all.extend((self.counters.iter()).map(|(event, simds)| [COUNTER, event | simds << 28]));
            all.push([COUNTER_PERIOD, self.counter_period as u32 - 1]);
        }
        all
    }
}

impl Hardware {
    /// 9 for gfx942.
    pub fn generation(&self) -> u64 {
        self.property("gfx_target_version") / 10_000
    }

    pub fn has_thread_trace(&self) -> bool {
        (9..=12).contains(&self.generation())
    }
}

/// # Safety
/// `allocate_on_gpu` gives that many bytes from the start of a page, which `free` takes back.
pub unsafe trait TraceMemory: PacketMemory {
    /// The handle of the GPU's HSA agent.
    fn agent(&self) -> u64;

    fn allocate_on_gpu(&self, bytes: usize) -> Option<u64>;

    /// # Safety
    /// Each is that many bytes of the host's or the GPU's.
    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> bool;
}

/// Why streams may lack their ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    BufferFull,
    MemoryError,
}

/// Each traced engine's number and stream.
pub type Streams = Vec<(u32, Vec<u8>)>;

/// Two packets without headers or signals. They and their buffer stay until the process ends.
pub struct TracePackets<M: 'static> {
    pub start: [u64; 8],
    pub stop: [u64; 8],
    call: &'static Functions,
    handle: u64,
    owner: &'static Owner<M>,
}

#[repr(C)]
struct Owner<M> {
    memory: M,
    /// The library ignores what a copy returns.
    has_failed_copy: AtomicBool,
}

impl<M: TraceMemory> TracePackets<M> {
    /// `None` if memory is short, or the library refuses the GPU.
    pub fn new(settings: &TraceSettings, memory: M) -> Option<Self> {
        unsafe extern "C" fn allocate<M: TraceMemory>(
            out: *mut u64,
            bytes: u64,
            flags: u32,
            owner: Data,
        ) -> u32 {
            // SAFETY: the library passes a place for the address, and the owner from below.
            let (out, owner) = unsafe { (&mut *out, &*owner.cast::<Owner<M>>()) };
            let address = match flags & HOST_ACCESS {
                0 => owner.memory.allocate_on_gpu(bytes as usize),
                _ => owner.memory.allocate(bytes as usize),
            };
            address.inspect(|&it| *out = it).map_or(ERROR, |_| SUCCESS)
        }
        unsafe extern "C" fn copy<M: TraceMemory>(
            to: *mut u8,
            from: *const u8,
            bytes: usize,
            owner: Data,
        ) -> u32 {
            // SAFETY: the library passes two of its buffers, and the owner from below.
            unsafe {
                let owner = &*owner.cast::<Owner<M>>();
                if bytes == 0 || owner.memory.copy(to, from, bytes) {
                    return SUCCESS;
                }
                owner.has_failed_copy.store(true, Relaxed);
            }
            ERROR
        }

        let (call, parameters) = (functions().ok()?, settings.parameters());
        let profile = TraceProfile(memory.agent(), parameters.as_ptr(), parameters.len() as u32);
        let owner: &Owner<M> = Box::leak(Box::new(Owner {
            memory,
            has_failed_copy: false.into(),
        }));
        let (mut handle, mut words, data) =
            (0, [[0; 8]; 2], ptr::from_ref(owner).cast_mut().cast());
        let _calling = CALLING.lock();
        let status = with_live_thread_locals(|| {
            // SAFETY: the callbacks get the owner, which is never freed and begins with the memory.
            unsafe {
                (call.create_trace)(
                    &mut handle,
                    &mut words,
                    profile,
                    allocate::<M>,
                    free::<M>,
                    copy::<M>,
                    data,
                )
            }
        });
        let [start, stop] = words;
        (status == SUCCESS && !owner.has_failed_copy.load(Relaxed)).then_some(Self {
            start,
            stop,
            call,
            handle,
            owner,
        })
    }

    pub fn memory(&self) -> &M {
        &self.owner.memory
    }

    /// Copies what `stop` left in the buffer.
    pub fn read(&self) -> Option<(Streams, Option<Shortfall>)> {
        unsafe extern "C" fn keep(engine: u32, bytes: *const u8, size: u64, streams: Data) -> u32 {
            // SAFETY: the library passes that many bytes, and the list from below.
            let (bytes, streams) = unsafe {
                (
                    slice::from_raw_parts(bytes, size as usize),
                    &mut *streams.cast::<Option<Streams>>(),
                )
            };
            let mut copy = Vec::new();
            match (copy.try_reserve_exact(bytes.len()), streams.as_mut()) {
                (Ok(()), Some(streams)) => {
                    copy.extend_from_slice(bytes);
                    streams.push((engine, copy));
                }
                _ => *streams = None,
            }
            SUCCESS
        }

        let (mut streams, _calling) = (Some(Streams::new()), CALLING.lock());
        let data = ptr::from_mut(&mut streams).cast();
        let status = with_live_thread_locals(|| {
            // SAFETY: the handle is live, and `keep` gets its list.
            unsafe { (self.call.streams)(self.handle, keep, data) }
        });
        let shortfall = match status {
            _ if self.owner.has_failed_copy.swap(false, Relaxed) => return None,
            SUCCESS => None,
            OUT_OF_RESOURCES => Some(Shortfall::BufferFull),
            EXCEPTION => Some(Shortfall::MemoryError),
            _ => return None,
        };
        Some((streams?, shortfall))
    }
}

/// What a marker says of a code object.
#[derive(Clone, Copy)]
pub enum CodeChange {
    Loaded = 0,
    Unloaded = 1,
    LoadedEarlier = 2,
}

/// The commands that write a marker into the streams of the GPU whose HSA agent this is.
pub fn marker_commands(
    agent: u64,
    change: CodeChange,
    id: u64,
    address: u64,
    size: u64,
) -> Option<Vec<u32>> {
    unsafe extern "C" fn lend(out: *mut u64, bytes: u64, _: u32, words: Data) -> u32 {
        // SAFETY: the library passes a place for the address, and the vector from below.
        let (out, words) = unsafe { (&mut *out, &mut *words.cast::<Vec<u32>>()) };
        words.resize(bytes.div_ceil(4) as usize, 0);
        *out = words.as_mut_ptr() as u64;
        SUCCESS
    }
    unsafe extern "C" fn keep(_: u64, _: Data) {}

    let code = MarkedCode {
        id,
        address,
        size,
        agent,
        flags: change as u32,
    };
    let (call, mut words, mut packet, mut handle) =
        (functions().ok()?, Vec::<u32>::new(), [0; 8], 0);
    let (data, _calling) = (ptr::from_mut(&mut words).cast(), CALLING.lock());
    // SAFETY: the library asks for memory once, and has let go of it when this returns.
    let status = with_live_thread_locals(|| unsafe {
        let status = (call.marker)(&mut packet, &mut handle, code, lend, keep, data);
        (call.delete_trace)(handle);
        status
    });
    (status == SUCCESS).then_some(words)
}
