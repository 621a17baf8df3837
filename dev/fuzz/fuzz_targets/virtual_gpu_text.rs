//! The virtual GPU's rules for durations, and its log.
#![no_main]

#[path = "../../../vgpu/src/durations.rs"]
mod durations;

use rocscope_vgpu_log::{KernelRun, Log, Record};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (rules, name) = text.split_once('|').unwrap_or((text, ""));
    if let Ok(rules) = durations::Rules::parse(rules) {
        rules.duration_of(name);
    }
    let _ = Log::parse(text);
    let kernel = KernelRun {
        name: text.to_owned(),
        ..KernelRun::default()
    };
    assert_eq!(
        Log::parse(&format!("{}\n", Record::Kernel(kernel.clone())))
            .unwrap()
            .kernels,
        [kernel]
    );
});
