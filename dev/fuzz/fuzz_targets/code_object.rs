//! A loaded code object: a kernel's name from its symbols, its registers from its descriptor, and
//! its instructions and lines.
#![no_main]

#[path = "../../../vgpu/src/gpu/sampling/instructions.rs"]
mod instructions;
#[path = "../../../vgpu/src/gpu/memory.rs"]
mod memory;
#[path = "../../../sdk/services/gpu/src/code_objects/registers.rs"]
mod registers;
#[path = "../../../vgpu/src/gpu/symbols.rs"]
mod symbols;

use memory::{Allocation, Memory};

type Errno = libc::c_int;

const BASE: u64 = 1 << 20;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&offset, image)) = data.split_first() else {
        return;
    };
    instructions::walk(|at| {
        Some(u32::from_le_bytes(
            *image.get(at as usize..)?.first_chunk()?,
        ))
    });
    if let Some(file) = rocscope_disassembly::CodeFile::parse(image) {
        let address = u64::from(offset) << 6;
        let _ = file.function_at(address);
        let _ = file.lines().source_line(address);
    }
    let mut image = image.to_vec();
    let mut memory = Memory::default();
    let allocation = Allocation {
        address: BASE,
        bytes: image.len() as u64,
        host: image.as_mut_ptr() as u64,
    };
    // SAFETY: the image outlives `memory`.
    if unsafe { memory.buffers.insert(allocation) }.is_err() {
        return;
    }
    let object = BASE + u64::from(offset);
    assert!(symbols::kernel_name(object, &memory).is_none_or(|name| !name.contains('\0')));
    if let Ok(words) = memory.read_words::<8>(object) {
        // SAFETY: any 64 bytes are a descriptor.
        let descriptor = unsafe {
            std::mem::transmute::<[u64; 8], rocscope_abi::hsa::amd_kernel_descriptor_t>(words)
        };
        for target in [90008, 90010, 90402, 110000] {
            assert!(registers::count(&descriptor, target).vector <= 512);
        }
    }
});
