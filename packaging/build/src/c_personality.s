/* Frames with drop guards name their unwinding routine through this pointer, and the first
   definition that the linker sees wins. Rust's routine can itself panic, which links 250 KB of
   formatting and backtrace code. C's reads the same tables and runs the same guards; it only
   cannot catch. */
.section .data.DW.ref.rust_eh_personality, "awG", %progbits, DW.ref.rust_eh_personality, comdat
.balign 8
.hidden DW.ref.rust_eh_personality
.weak DW.ref.rust_eh_personality
DW.ref.rust_eh_personality:
    .quad __gcc_personality_v0

.section .note.GNU-stack, "", %progbits
