//! Any records, through the activity model and into each output.
#![no_main]

mod recording_file;

use rocscope_outputs::{Destination, Format, Input, Options};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, data)) = data.split_first() else {
        return;
    };
    let mut options = Options {
        formats: Format::ALL
            .get(usize::from(choice & 7))
            .into_iter()
            .copied()
            .collect(),
        stats: choice & 8 != 0,
        rename_kernels: choice & 16 != 0,
        group_by_queue: choice & 32 != 0,
        ..Options::default()
    };
    options.summary.overall = choice & 64 != 0;
    let path = recording_file::save(&recording_file::build(data));
    let destination = Destination::Prefix(path.with_file_name("output"));
    rocscope_outputs::convert(
        Input::recordings(&[path]),
        &destination,
        &options,
        &mut |_| {},
    );
});
