//! The libdrm functions by which the runtimes and profilers learn about a render node, and map
//! shared buffers. Each returns 0 or a negated `errno`.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::Seek;
use std::os::fd::AsRawFd;

use libc::EINVAL;

use super::{export, paths};
use crate::clock::TICKS_PER_SECOND;
use crate::driver::{Device, Metadata, SharedBuffer};
use crate::machine::Machine;
use crate::models::{MARKETING_NAME, Model};
use crate::sys::{self, Mapping};
use crate::{Errno, errno_of};

/// What an `amdgpu_device_handle` points to.
pub struct RenderNode {
    file: File,
    model: &'static Model,
}

impl RenderNode {
    fn new(fd: c_int) -> Result<RenderNode, Errno> {
        // The caller goes on to close its own.
        let mut file = sys::duplicate(fd)?;
        let gpu = file.stream_position().map_err(errno_of)?;
        let model = Machine::get().and_then(|machine| machine.settings.gpus.get(gpu as usize));
        Ok(RenderNode {
            file,
            model: model.ok_or(libc::ENODEV)?,
        })
    }
}

/// What an `amdgpu_bo_handle` points to.
pub struct BufferObject {
    buffer: SharedBuffer,
    host_mapping: Option<Mapping>,
}

/// `struct amdgpu_gpu_info`, as 32-bit words.
type GpuInfo = [u32; 104];
const FAMILY_WORD: usize = 3;
const COUNTER_KHZ_WORD: usize = 18;
const FAMILY_AI: u32 = 141;
const FAMILY_GC_11: u32 = 145;

#[repr(C)]
pub struct ImportResult {
    object: *mut BufferObject,
    bytes: u64,
}

#[repr(C)]
pub struct BufferInfo {
    bytes: u64,
    alignment_heap_and_flags: [u64; 3],
    metadata: Metadata,
}

const KMS_HANDLE: c_int = 1;
const DMA_BUF_HANDLE: c_int = 2;
const MAP: u32 = 1;
const UNMAP: u32 = 2;

fn status(action: impl FnOnce() -> Result<(), Errno>) -> c_int {
    action().map_or_else(|errno| -errno, |()| 0)
}

export! {
    fn [drmOpenRender](minor: c_int) -> c_int {
        let path = format!("/dev/dri/renderD{minor}\0");
        let fd = paths::open(path.as_ptr().cast(), libc::O_RDWR | libc::O_CLOEXEC, 0);
        if fd < 0 { -sys::errno() } else { fd }
    }
    fn [drmClose](fd: c_int) -> c_int {
        libc::close(fd)
    }
    fn [amdgpu_device_initialize](fd: c_int, major: *mut u32, minor: *mut u32, node: *mut *mut RenderNode) -> c_int {
        status(|| {
            (*major, *minor, *node) = (3, 57, Box::into_raw(Box::new(RenderNode::new(fd)?)));
            Ok(())
        })
    }
    fn [amdgpu_device_deinitialize](node: *mut RenderNode) -> c_int {
        // The runtime may have closed the descriptor already.
        libc::close(std::os::fd::IntoRawFd::into_raw_fd(Box::from_raw(node).file))
    }
    fn [amdgpu_device_get_fd](node: *const RenderNode) -> c_int {
        (*node).file.as_raw_fd()
    }
    fn [amdgpu_query_gpu_info](node: *const RenderNode, info: *mut GpuInfo) -> c_int {
        *info = [0; _];
        (*info)[FAMILY_WORD] = (*node).model.by_family(FAMILY_AI, FAMILY_GC_11);
        (*info)[COUNTER_KHZ_WORD] = (TICKS_PER_SECOND / 1000) as u32;
        0
    }

    fn [amdgpu_bo_import](_node: *const RenderNode, kind: c_int, fd: c_int, result: *mut ImportResult) -> c_int {
        status(|| {
            if kind != DMA_BUF_HANDLE {
                return Err(EINVAL);
            }
            let buffer = SharedBuffer::from_descriptor(fd)?;
            let bytes = buffer.bytes;
            let object = Box::into_raw(Box::new(BufferObject { buffer, host_mapping: None }));
            result.write(ImportResult { object, bytes });
            Ok(())
        })
    }
    fn [amdgpu_bo_export](object: *const BufferObject, kind: c_int, handle: *mut c_int) -> c_int {
        if kind != KMS_HANDLE {
            return -EINVAL;
        }
        *handle = (*object).buffer.file.as_raw_fd();
        0
    }
    fn [amdgpu_bo_free](object: *mut BufferObject) -> c_int {
        drop(Box::from_raw(object));
        0
    }
    fn [amdgpu_bo_cpu_map](object: *mut BufferObject, address: *mut *mut c_void) -> c_int {
        let BufferObject { buffer, host_mapping } = &mut *object;
        status(|| {
            let mapping = host_mapping.take().map_or_else(|| buffer.map(0, buffer.bytes), Ok)?;
            *address = host_mapping.insert(mapping).address() as *mut c_void;
            Ok(())
        })
    }
    fn [amdgpu_bo_va_op](object: *const BufferObject, offset: u64, bytes: u64, address: u64, _flags: u64, operation: u32) -> c_int {
        let buffer = &(*object).buffer;
        status(|| Device::open()?.with_buffers(|buffers, memory| match operation {
            MAP => buffers.map_view(address, buffer, offset, bytes, memory),
            UNMAP => buffers.unmap_view(address, memory),
            _ => Err(EINVAL),
        }))
    }
    fn [amdgpu_bo_query_info](object: *const BufferObject, info: *mut BufferInfo) -> c_int {
        let buffer = &(*object).buffer;
        status(|| {
            let (bytes, metadata) = (buffer.bytes, buffer.metadata()?);
            info.write(BufferInfo { bytes, alignment_heap_and_flags: [0; 3], metadata });
            Ok(())
        })
    }
    fn [amdgpu_bo_set_metadata](object: *const BufferObject, metadata: *const Metadata) -> c_int {
        status(|| (*object).buffer.set_metadata(&*metadata))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_get_marketing_name(_node: *const RenderNode) -> *const c_char {
    MARKETING_NAME.as_ptr()
}
