//! A list of PM4 commands, run on each model of the virtual GPU.
#![no_main]

#[path = "../../../vgpu/src/gpu/counters/mod.rs"]
mod counters;
#[path = "../../../vgpu/src/gpu/memory.rs"]
mod memory;
#[path = "../../../vgpu/src/models.rs"]
mod models;
#[path = "../../../vgpu/src/gpu/pm4.rs"]
mod pm4;
#[path = "../../../vgpu/src/gpu/thread_trace/mod.rs"]
mod thread_trace;
#[path = "../../../vgpu/src/gpu/transfers.rs"]
mod transfers;

use memory::{Allocation, Fault, Memory};

type Errno = libc::c_int;

const BASE: u64 = 1 << 20;
/// A vendor packet's first word, with the header of a jump.
const JUMP: u64 = 0xc002_3f00_0001_0000;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let words = data.as_chunks().0.iter();
    let mut words: Vec<_> = words.map(|&word| u32::from_le_bytes(word)).collect();
    let mut memory = Memory::default();
    let allocation = Allocation {
        address: BASE,
        bytes: 4 * words.len() as u64,
        host: words.as_mut_ptr() as u64,
    };
    // SAFETY: the words outlive `memory`.
    if unsafe { memory.buffers.insert(allocation) }.is_err() {
        return;
    }
    let packet = [JUMP, BASE, words.len() as u64, 0, 0, 0, 0, 0];
    let list = pm4::CommandList::of_packet(packet).unwrap();
    for model in &models::MODELS {
        let mut counters = counters::Counters::new(0, model);
        let mut tracer = thread_trace::ThreadTracer::new(model, None);
        let _ = list.run(&mut false, &mut counters, &mut tracer, &memory);
        counters.count(1000, |_, _, place, _| {
            assert!(u64::from(place.chiplet) < model.chiplets)
        });
    }
});
