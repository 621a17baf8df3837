//! The ioctls of `/dev/kfd` and the render nodes.

use std::ffi::{c_ulong, c_void};
use std::os::fd::IntoRawFd;
use std::slice;

use libc::{EFAULT, EINVAL};

use super::Device;
use super::arguments::*;
use super::shared_buffer::{FRESH_MEMORY_OFFSET, SharedBuffer, mmap_offset};
use crate::clock::GpuClock;
use crate::sysfs::FIRST_GPU_ID;
use crate::{Errno, clock, errno_of, lock};

/// # Safety
/// `argument`, and the arrays that it points to, are as long as the request says.
pub unsafe fn ioctl(device: &Device, request: c_ulong, argument: *mut c_void) -> Result<(), Errno> {
    macro_rules! argument {
        () => {
            // SAFETY: the caller's promise.
            unsafe { typed(request, argument) }?
        };
    }
    match request as u8 {
        GEM_MMAP if (request >> 8) as u8 == DRM => {
            let word: &mut u64 = argument!();
            *word = mmap_offset(*word as i32);
        }
        _ if (request >> 8) as u8 == DRM => return Err(libc::ENOTTY),
        // From 1.14 events have ages, from 1.15 a buffer needs no address, and 1.16 may sample.
        GET_VERSION => {
            *argument!() = Version {
                major: 1,
                minor: 16,
            }
        }
        CREATE_QUEUE => device.create_queue(argument!())?,
        DESTROY_QUEUE => device.destroy_queue(*argument!())?,
        GET_CLOCK_COUNTERS => device.read_clocks(argument!()),
        UPDATE_QUEUE => device.update_queue(argument!())?,
        CREATE_EVENT => device.create_event(argument!())?,
        DESTROY_EVENT => device.events.destroy(*argument!())?,
        SET_EVENT => device.events.raise(*argument!())?,
        RESET_EVENT => device.events.reset(*argument!())?,
        WAIT_EVENTS => {
            let wait: &mut WaitEvents = argument!();
            // SAFETY: the caller's promise.
            let entries = unsafe { array(wait.entries, wait.count) }?;
            // A thread that goes to sleep has usually just submitted work.
            let on_sleep = || device.processor.wake();
            let fired =
                device
                    .events
                    .wait(entries, wait.for_all != 0, wait.timeout_ms, on_sleep)?;
            wait.timed_out = u32::from(!fired);
        }
        GET_TILE_CONFIG => {
            let tiles: &mut TileConfig = argument!();
            (tiles.table_lengths, tiles.banks_and_ranks) = ([0; 2], [0; 2]);
            let model = device.settings.gpus[device.gpu_with_id(tiles.gpu_id)? as usize];
            tiles.address_config = model.by_family(0x2a11_4042, 0x545);
        }
        GET_PROCESS_APERTURES_NEW => {
            let list: &mut AperturesList = argument!();
            // SAFETY: the caller's promise.
            list.count = device.describe_apertures(unsafe { array(list.entries, list.count) }?);
        }
        ALLOC_MEMORY_OF_GPU => device.allocate(argument!())?,
        FREE_MEMORY_OF_GPU => {
            let handle = *argument!();
            device.with_buffers(|buffers, memory| buffers.free(handle, memory))?;
        }
        LINUX_PROFILER => device.linux_profiler(argument!())?,
        AMD_PROFILER => device.amd_profiler(argument!())?,
        EXPORT_DMABUF => device.export_dma_buf(argument!())?,
        GET_DMABUF_INFO => describe_dma_buf(argument!())?,
        IMPORT_DMABUF => device.import_dma_buf(argument!())?,
        IPC_EXPORT_HANDLE => device.export_ipc(argument!())?,
        IPC_IMPORT_HANDLE => device.import_ipc(argument!())?,
        // Every GPU reaches every allocation.
        MAP_MEMORY_TO_GPU | UNMAP_MEMORY_FROM_GPU => {
            let map: &mut MapToGpus = argument!();
            map.done = map.count;
        }
        SMI_EVENTS => {
            let open: &mut OpenSmi = argument!();
            open.fd = lock(&device.smi)
                .listen(device.gpu_with_id(open.gpu_id)?)?
                .into_raw_fd();
        }
        SET_XNACK_MODE => match argument!() {
            1.. => return Err(libc::EPERM),
            xnack => *xnack = 0i32,
        },
        AVAILABLE_MEMORY => {
            let query: &mut AvailableMemory = argument!();
            let gpu = device.gpu_with_id(query.gpu_id)?;
            query.bytes = lock(&device.buffers).available(gpu);
        }
        SET_TRAP_HANDLER => {
            let handler: &mut SetTrapHandler = argument!();
            let gpu = device.gpu_with_id(handler.gpu_id)? as usize;
            device.processor.lock().samplers[gpu].handler_memory = handler.memory;
        }
        PC_SAMPLE => {
            let sampling: &mut PcSampling = argument!();
            // SAFETY: the caller's promise.
            let infos = unsafe { array(sampling.infos, sampling.count) }?;
            device.sample(sampling, infos)?;
        }
        // These matter only to code that runs.
        SET_MEMORY_POLICY
        | SET_SCRATCH_BACKING_VA
        | ACQUIRE_VM
        | SET_CU_MASK
        | ALLOC_QUEUE_GWS
        | RUNTIME_ENABLE => {}
        _ => return Err(libc::ENOTTY),
    }
    Ok(())
}

/// # Safety
/// `argument` is null, or as long as the request says.
unsafe fn typed<'a, T>(request: c_ulong, argument: *mut c_void) -> Result<&'a mut T, Errno> {
    if ((request >> 16 & 0x3fff) as usize) < size_of::<T>() {
        return Err(EINVAL);
    }
    // SAFETY: the caller's promise, and any bytes are a valid argument structure.
    unsafe { argument.cast::<T>().as_mut() }.ok_or(EFAULT)
}

/// # Safety
/// `start` is null, or points to `count` elements.
unsafe fn array<'a, T>(start: *mut T, count: u32) -> Result<&'a mut [T], Errno> {
    match count {
        0 => Ok(&mut []),
        _ if start.is_null() => Err(EFAULT),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { slice::from_raw_parts_mut(start, count as usize) }),
    }
}

impl Device {
    fn read_clocks(&self, counters: &mut ClockCounters) {
        let now = clock::now();
        counters.gpu = self.gpu_with_id(counters.gpu_id).map_or(0, |gpu| {
            GpuClock::new(gpu, self.settings.strict.clock).reading(now)
        });
        (counters.cpu, counters.system) = (now, now);
        counters.system_frequency = 1_000_000_000;
    }

    fn create_event(&self, request: &mut CreateEvent) -> Result<(), Errno> {
        let id = self.events.create(request.kind, request.auto_reset != 0)?;
        (request.id, request.trigger, request.slot) = (id, id, id);
        // With an offset of 0, signals would get no mailbox and raise no event.
        request.page_offset = FRESH_MEMORY_OFFSET;
        Ok(())
    }

    /// Returns how many entries were filled or, given none, how many there are.
    fn describe_apertures(&self, entries: &mut [Apertures]) -> u32 {
        let gpus = self.settings.gpus.len();
        for (entry, gpu_id) in entries.iter_mut().take(gpus).zip(FIRST_GPU_ID..) {
            *entry = Apertures {
                group: [1 << 48, 1 << 48 | 0xffff_ffff],
                scratch: [2 << 48, 2 << 48 | 0xffff_ffff],
                // With all of the process's addresses, the runtime takes its own from plain mmap.
                memory: [0x1_0000, (1 << 47) - 1],
                gpu_id,
            };
        }
        (if entries.is_empty() {
            gpus
        } else {
            gpus.min(entries.len())
        }) as u32
    }

    fn allocate(&self, request: &mut Allocate) -> Result<(), Errno> {
        let gpu = self.gpu_with_id(request.gpu_id)?;
        request.handle =
            self.with_buffers(|buffers, memory| buffers.allocate(gpu, request, memory))?;
        request.mmap_offset = FRESH_MEMORY_OFFSET;
        Ok(())
    }

    fn export_dma_buf(&self, request: &mut ExportDmaBuf) -> Result<(), Errno> {
        self.with_buffers(|buffers, memory| {
            let file = &buffers.export(request.handle, memory)?.file;
            request.fd = file.try_clone().map_err(errno_of)?.into_raw_fd();
            Ok(())
        })
    }

    fn import_dma_buf(&self, request: &mut ImportDmaBuf) -> Result<(), Errno> {
        let shared = SharedBuffer::from_descriptor(request.fd)?;
        (request.handle, _) =
            self.with_buffers(|buffers, memory| buffers.import(shared, request.address, memory))?;
        Ok(())
    }

    fn export_ipc(&self, request: &mut ExportIpc) -> Result<(), Errno> {
        request.ipc_handle = self
            .with_buffers(|buffers, memory| buffers.export(request.handle, memory)?.ipc_handle())?;
        Ok(())
    }

    fn import_ipc(&self, request: &mut ImportIpc) -> Result<(), Errno> {
        let shared = SharedBuffer::from_ipc_handle(request.ipc_handle)?;
        request.flags = shared.flags;
        (request.handle, request.mmap_offset) =
            self.with_buffers(|buffers, memory| buffers.import(shared, request.address, memory))?;
        Ok(())
    }
}

fn describe_dma_buf(request: &mut DmaBufInfo) -> Result<(), Errno> {
    let shared = SharedBuffer::from_descriptor(request.fd)?;
    (request.bytes, request.gpu_id, request.flags) = (shared.bytes, shared.gpu_id, shared.flags);
    request.metadata_bytes = 0;
    Ok(())
}
