//! A library's unwind tables, and the step that their rule makes on any stack.
#![no_main]

#[path = "../../../profiler/unwind/src/machine.rs"]
mod machine;
#[path = "../../../profiler/unwind/src/rule.rs"]
mod rule;

use machine::{Registers, StackMemory};

const INDEX: usize = 0x1000;
const CODE: u8 = 0x40;

/// `.eh_frame_hdr`, and then an `.eh_frame` with one function, so that mutations reach its instructions.
fn tables(instructions: &[u8]) -> Vec<u8> {
    const CIE: [u8; 18] = [
        14, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1,
    ];
    let (frames, length) = (INDEX as u32 + 20, instructions.len() as u32 + 20);
    let index = [
        0x0303_0301,
        frames,
        1,
        CODE.into(),
        frames + CIE.len() as u32,
    ];
    let entry = [length, CIE.len() as u32 + 4, CODE.into(), 0, 0x100, 0];
    let bytes = |words: &[u32]| words.iter().flat_map(|it| it.to_le_bytes()).collect();
    [
        bytes(&index),
        CIE.into(),
        bytes(&entry),
        instructions.to_vec(),
    ]
    .concat()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[is_raw, pc, sp, bp], data)) = data.split_first_chunk() else {
        return;
    };
    let image = if is_raw & 1 == 1 {
        data.into()
    } else {
        tables(data)
    };
    let bytes_from = |start: usize| image.get(start.checked_sub(INDEX)?..);
    let rule = rule::Rule::parse(INDEX, u64::from(CODE) + u64::from(pc), bytes_from);
    assert!(rule.is_some() || is_raw & 1 == 1 || !data.is_empty());
    let Some(rule) = rule else { return };

    let stack: Vec<usize> = (1..=32).collect();
    let bounds = stack.as_ptr_range();
    let bounds = bounds.start.expose_provenance()..bounds.end.addr();
    let [sp, bp] = [sp, bp].map(|offset| bounds.start + usize::from(offset));
    let registers = Registers { pc: 1, sp, bp };
    // SAFETY: the vector stays, as a stack would.
    let memory = unsafe { StackMemory::new(&bounds, sp) };
    let values = |it: Registers| (it.pc, it.sp, it.bp);
    let caller = rule.apply(registers, &memory).map(values);
    if let Some(plain) = rule.to_plain().and_then(|it| it.apply(registers, &memory)) {
        assert_eq!(Some(values(plain)), caller);
    }
});
