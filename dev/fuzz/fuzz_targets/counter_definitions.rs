//! A counter's expression, or a file of definitions, through to its values.
#![no_main]

use rocscope_metrics::{Block, Catalog, Definitions, Dimension, Hardware, InstanceShape};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let as_expression = format!(
        "rocprofiler-sdk: {{counters: [{{name: A, definitions: [{{architectures: [g], block: SQ, event: 1}}]}}, \
         {{name: B, definitions: [{{architectures: [g], expression: {text:?}}}]}}]}}"
    );
    let hardware = Hardware::of(&Default::default(), "g".into());
    let block = Block {
        id: 0,
        selects: 1,
        slots: 8,
        shape: (InstanceShape::SCALAR.with(Dimension::Chiplet, 2)).with(Dimension::Instance, 3),
    };
    let loaded = [text, &as_expression].map(|yaml| Definitions::only(yaml, "input"));
    for definitions in loaded.into_iter().flatten() {
        let catalog = Catalog::new(definitions.of("g"), &hardware, |_| Some(block));
        for metric in &catalog.metrics {
            let name = metric.definition.name.as_str();
            let program = catalog.compile([name], &hardware).unwrap();
            program.run(&mut program.new_memory());
        }
    }
});
