//! AMD's `libhsa-amd-aqlprofile64`, which knows each GPU's registers and builds the packets that set them.

#![expect(unsafe_code, reason = "this is the edge towards the library")]

pub mod thread_trace;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use rocscope_lean::library::{self, Library};
use rocscope_lean::text::Path;
use rocscope_sync::Lock;

use crate::{Block, Dimension, Hardware, HardwareEvent, InstanceShape, Result};
use thread_trace::{MarkedCode, OnStream, TraceProfile};

const FILE: &str = "libhsa-amd-aqlprofile64.so.1";
const SUCCESS: u32 = 0;
const ERROR: u32 = 0x1000;
const AGENT_VERSION_1: c_int = 2;
const BLOCK_SLOTS: c_int = 4;
const BLOCK_ID: c_int = 5;
/// For gfx12's SQ the library reports more, and aborts if they are used.
const MAX_SLOTS: usize = 8;

/// The library is not safe for threads.
static CALLING: Lock<()> = Lock::new(());

type Data = *mut c_void;

/// Makes a call that uses the library's thread-local cache. `exit` destroys the main thread's before it
/// runs the handlers in which the last values are read, so such a call is made from a new thread.
fn with_live_thread_locals<F: FnOnce() -> u32>(call: F) -> u32 {
    struct Sentinel;
    impl Drop for Sentinel {
        fn drop(&mut self) {
            ARE_DESTROYED.set(true);
        }
    }
    struct Lent<F>(F);
    // SAFETY: the calls use only memory of the thread that waits for them.
    unsafe impl<F> Send for Lent<F> {}
    impl<F: FnOnce() -> u32> Lent<F> {
        fn call(self) -> u32 {
            self.0()
        }
    }
    thread_local! {
        static ARE_DESTROYED: Cell<bool> = const { Cell::new(false) };
        static SENTINEL: Sentinel = const { Sentinel };
    }

    if ARE_DESTROYED.get() {
        let lent = Lent(call);
        return std::thread::scope(|scope| {
            let spawned = std::thread::Builder::new().spawn_scoped(scope, move || lent.call());
            spawned.ok().and_then(|it| it.join().ok()).unwrap_or(ERROR)
        });
    }
    let status = call();
    // Made after the library's, it is destroyed before them.
    let _ = SENTINEL.try_with(|_| {});
    status
}

#[repr(C)]
struct AgentInfo {
    name: *const c_char,
    /// Chiplets, engines, compute units, arrays in an engine, and the PCI domain and location.
    numbers: [u32; 6],
}

/// An event on one copy of a block.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Select {
    copy: u32,
    pub number: u32,
    pub accumulation: u32,
    pub block: u32,
}

#[repr(C)]
struct Profile(u64, *const Select, u32);

#[repr(C)]
struct BlockQuery {
    name: *const c_char,
    id: u32,
    copies: u32,
}

type OnCoordinate = unsafe extern "C" fn(c_int, c_int, c_int, c_int, *const c_char, Data) -> u32;
type OnValue = unsafe extern "C" fn(Select, u64, u64, Data) -> u32;
type Allocate = unsafe extern "C" fn(*mut u64, u64, u32, Data) -> u32;
type Free = unsafe extern "C" fn(u64, Data);
type CopyBytes = unsafe extern "C" fn(*mut u8, *const u8, usize, Data) -> u32;

macro_rules! functions {
    ($($name:ident: $symbol:literal $type:ty;)*) => {
        struct Functions {
            $($name: $type,)*
        }

        impl Functions {
            fn find(library: Library) -> Option<Self> {
                // SAFETY: each symbol has the type that `aql_profile_v2.h` gives it.
                Some(unsafe { Self {
                    $($name: std::mem::transmute::<Data, $type>(library.address($symbol)?.as_ptr()),)*
                } })
            }
        }
    };
}

functions! {
    register: c"aqlprofile_register_agent_info" unsafe extern "C" fn(*mut u64, *const AgentInfo, c_int) -> u32;
    info: c"aqlprofile_get_pmc_info" unsafe extern "C" fn(*const Profile, c_int, Data) -> u32;
    coordinates: c"aqlprofile_iterate_event_coord" unsafe extern "C" fn(u64, Select, u64, OnCoordinate, Data) -> u32;
    create: c"aqlprofile_pmc_create_packets"
        unsafe extern "C" fn(*mut u64, *mut [[u64; 8]; 3], Profile, Allocate, Free, CopyBytes, Data) -> u32;
    values: c"aqlprofile_pmc_iterate_data" unsafe extern "C" fn(u64, OnValue, Data) -> u32;
    delete: c"aqlprofile_pmc_delete_packets" unsafe extern "C" fn(u64);
    create_trace: c"aqlprofile_att_create_packets"
        unsafe extern "C" fn(*mut u64, *mut [[u64; 8]; 2], TraceProfile, Allocate, Free, CopyBytes, Data) -> u32;
    streams: c"aqlprofile_att_iterate_data" unsafe extern "C" fn(u64, OnStream, Data) -> u32;
    marker: c"aqlprofile_att_codeobj_marker"
        unsafe extern "C" fn(*mut [u64; 8], *mut u64, MarkedCode, Allocate, Free, Data) -> u32;
    delete_trace: c"aqlprofile_att_delete_packets" unsafe extern "C" fn(u64);
}

fn functions() -> Result<&'static Functions> {
    static FOUND: OnceLock<Functions> = OnceLock::new();
    if let Some(found) = FOUND.get() {
        return Ok(found);
    }
    // Outside the cell, since a library's constructor may hold the loader's lock and come here.
    let opened = Library::open(&Path::of(&[FILE.as_bytes()]), libc::RTLD_LOCAL);
    let found = opened.and_then(Functions::find).ok_or_else(|| {
        let cause = String::from_utf8_lossy(library::last_error().bytes()).into_owned();
        format!("hardware counters and thread trace need aqlprofile of ROCm 7 or later: {cause}")
    })?;
    Ok(FOUND.get_or_init(|| found))
}

/// Opens the library, which must be done before taking a lock that other calls here run under.
pub fn open() -> Result {
    functions().map(drop)
}

/// A GPU that the library knows.
#[derive(Clone, Copy)]
pub struct RegisteredGpu {
    call: &'static Functions,
    handle: u64,
}

/// Memory that the host can write and the GPU can execute.
///
/// # Safety
/// `allocate` gives the address of that many zero bytes, which stay until `free`.
pub unsafe trait PacketMemory: Send {
    fn allocate(&self, bytes: usize) -> Option<u64>;

    /// # Safety
    /// `address` came from [`Self::allocate`], and nothing uses it any more.
    unsafe fn free(&self, address: u64);
}

unsafe extern "C" fn free<M: PacketMemory>(address: u64, memory: Data) {
    if address != 0 {
        // SAFETY: the library gives back what it was given.
        unsafe { (*memory.cast::<M>()).free(address) };
    }
}

impl RegisteredGpu {
    pub fn register(hardware: &Hardware) -> Result<Self> {
        let (call, it, mut handle) = (functions()?, hardware.geometry(), 0);
        let [domain, location] = ["domain", "location_id"].map(|it| hardware.property(it) as u32);
        // The library keeps the pointer.
        let name = CString::new(it.architecture.as_str())
            .unwrap_or_default()
            .into_raw();
        let info = AgentInfo {
            name,
            numbers: [
                it.chiplets,
                it.engines,
                it.compute_units,
                it.arrays_per_engine,
                domain,
                location,
            ],
        };
        let _calling = CALLING.lock();
        let status = with_live_thread_locals(|| {
            // SAFETY: the structure is of the version stated.
            unsafe { (call.register)(&mut handle, &info, AGENT_VERSION_1) }
        });
        match status {
            SUCCESS => Ok(Self { call, handle }),
            _ => Err(format!("aqlprofile does not know {}", it.architecture)),
        }
    }

    pub fn block(self, name: &str) -> Option<Block> {
        let (name, mut slots) = (CString::new(name).ok()?, 0_u32);
        let mut query = BlockQuery {
            name: name.as_ptr(),
            id: 0,
            copies: 0,
        };
        let ask = |selects: &[Select], attribute, answer: Data| {
            let profile = Profile(self.handle, selects.as_ptr(), selects.len() as u32);
            let _calling = CALLING.lock();
            let status = with_live_thread_locals(|| {
                // SAFETY: both calls below pass their attribute's type.
                unsafe { (self.call.info)(&profile, attribute, answer) }
            });
            (status == SUCCESS).then_some(())
        };
        ask(&[], BLOCK_ID, ptr::from_mut(&mut query).cast())?;
        let first = Select {
            block: query.id,
            ..Select::default()
        };
        ask(&[first], BLOCK_SLOTS, ptr::from_mut(&mut slots).cast())?;
        let mut shape = InstanceShape::SCALAR;
        for (dimension, size, _) in self.coordinates(first, 0)? {
            (1..=1 << Dimension::BITS).contains(&size).then_some(())?;
            shape = shape.with(dimension, size as u8);
        }
        Some(Block {
            id: query.id,
            selects: query.copies,
            slots: MAX_SLOTS.min(slots as usize),
            shape,
        })
    }

    /// Each dimension, with its size and the sample's position.
    fn coordinates(self, select: Select, sample: u64) -> Option<Vec<(Dimension, usize, usize)>> {
        type List = Vec<(Dimension, usize, usize)>;
        unsafe extern "C" fn add(
            _: c_int,
            _: c_int,
            size: c_int,
            position: c_int,
            name: *const c_char,
            list: Data,
        ) -> u32 {
            // SAFETY: the library passes a C string, and the list from below.
            let (name, list) = unsafe { (CStr::from_ptr(name), &mut *list.cast::<List>()) };
            let dimension = match name.to_bytes() {
                b"XCD" => Dimension::Chiplet,
                b"AID" => Dimension::Die,
                b"SE" => Dimension::Engine,
                b"SA" => Dimension::Array,
                b"WGP" => Dimension::WorkgroupProcessor,
                b"INSTANCE" => Dimension::Instance,
                _ => return SUCCESS,
            };
            list.push((dimension, size as usize, position as usize));
            SUCCESS
        }

        let (mut list, _calling) = (List::new(), CALLING.lock());
        let data = ptr::from_mut(&mut list).cast();
        let status = with_live_thread_locals(|| {
            // SAFETY: `add` gets its list.
            unsafe { (self.call.coordinates)(self.handle, select, sample, add, data) }
        });
        (status == SUCCESS).then_some(list)
    }

    /// The instance of `block` that a sample belongs to. On gfx12 several samples share one.
    pub fn instance(self, block: &Block, select: Select, sample: u64) -> Option<usize> {
        use Dimension::*;
        let (shape, id) = (block.shape, sample as usize);
        let positions = match shape.size(WorkgroupProcessor) {
            0 => (self.coordinates(select, sample)?.into_iter())
                .map(|(dimension, _, position)| (dimension, position))
                .collect(),
            // The library mislabels these.
            processors => {
                let (array, arrays) = (id / processors, shape.size(Array).max(1));
                vec![
                    (WorkgroupProcessor, id % processors),
                    (Array, array % arrays),
                    (Engine, array / arrays),
                ]
            }
        };
        Some(shape.instance(positions)).filter(|&it| it < shape.instances())
    }

    /// `None` if memory is short, or the library refuses the events.
    pub fn packets<'a, M: PacketMemory>(
        self,
        events: impl IntoIterator<Item = (HardwareEvent, &'a Block)>,
        memory: M,
    ) -> Option<Packets<M>> {
        unsafe extern "C" fn allocate<M: PacketMemory>(
            out: *mut u64,
            bytes: u64,
            _: u32,
            memory: Data,
        ) -> u32 {
            // SAFETY: the library passes a place for the address, and the box from below.
            unsafe {
                let address = match bytes {
                    0 => Some(0),
                    _ => (*memory.cast::<M>()).allocate(bytes as usize),
                };
                address.inspect(|&it| *out = it).map_or(ERROR, |_| SUCCESS)
            }
        }
        unsafe extern "C" fn copy(to: *mut u8, from: *const u8, bytes: usize, _: Data) -> u32 {
            // SAFETY: both are the library's buffers of that size, in host memory.
            unsafe { ptr::copy(from, to, bytes) };
            SUCCESS
        }

        let on_each_copy = |(event, block): (HardwareEvent, &Block)| {
            (0..block.selects).map(move |copy| Select {
                copy,
                number: event.number,
                accumulation: event.accumulation as u32,
                block: event.block,
            })
        };
        let selects: Vec<_> = events.into_iter().flat_map(on_each_copy).collect();
        let profile = Profile(self.handle, selects.as_ptr(), selects.len() as u32);
        let (memory, mut handle, mut words) = (Box::new(memory), 0, [[0; 8]; 3]);
        let data = ptr::from_ref(&*memory).cast_mut().cast();
        let _calling = CALLING.lock();
        let status = with_live_thread_locals(|| {
            // SAFETY: the callbacks get the box, which outlives the handle.
            unsafe {
                (self.call.create)(
                    &mut handle,
                    &mut words,
                    profile,
                    allocate::<M>,
                    free::<M>,
                    copy,
                    data,
                )
            }
        });
        if status != SUCCESS {
            // The library may have kept its buffers, and free them at exit.
            std::mem::forget(memory);
            return None;
        }
        let [start, stop, read] = words;
        Some(Packets {
            start,
            stop,
            read,
            call: self.call,
            handle,
            memory,
        })
    }
}

/// The packets that count one set of events, without headers or signals. The GPU must be done with them
/// before they are dropped.
pub struct Packets<M> {
    pub start: [u64; 8],
    pub stop: [u64; 8],
    pub read: [u64; 8],
    call: &'static Functions,
    handle: u64,
    memory: Box<M>,
}

impl<M> Packets<M> {
    pub fn memory(&self) -> &M {
        &self.memory
    }

    /// Shows each sample's id and value as `read` left them, always in the same order. `visit` runs
    /// under the library's lock.
    pub fn visit<F: FnMut(Select, u64, u64)>(&self, mut visit: F) -> bool {
        unsafe extern "C" fn each<F: FnMut(Select, u64, u64)>(
            select: Select,
            sample: u64,
            value: u64,
            visit: Data,
        ) -> u32 {
            // SAFETY: this is the closure from below.
            (unsafe { &mut *visit.cast::<F>() })(select, sample, value);
            SUCCESS
        }

        let (data, _calling) = (ptr::from_mut(&mut visit).cast(), CALLING.lock());
        let status = with_live_thread_locals(|| {
            // SAFETY: the handle is live, and `each` gets its closure.
            unsafe { (self.call.values)(self.handle, each::<F>, data) }
        });
        status == SUCCESS
    }
}

impl<M> Drop for Packets<M> {
    fn drop(&mut self) {
        let _calling = CALLING.lock();
        // SAFETY: the handle is live.
        unsafe { (self.call.delete)(self.handle) };
    }
}
