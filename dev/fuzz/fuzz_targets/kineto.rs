//! Any text as a PyTorch trace, through the model and into an output.
#![no_main]

mod imported_file;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let path = imported_file::path("trace.json");
    std::fs::write(&path, data).unwrap();
    imported_file::convert(&path, data.len());
});
