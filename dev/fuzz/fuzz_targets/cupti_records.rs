//! CUPTI's records, with any values and in any order, into a recording that must read back.
#![no_main]

#[path = "../../../profiler/cuda/src/cupti/devices.rs"]
mod devices;
#[path = "../../../profiler/cuda/src/cupti/functions.rs"]
mod functions;
#[path = "../../../profiler/cuda/src/cupti/join.rs"]
mod join;
#[path = "../../../profiler/cuda/src/cupti/kernels.rs"]
mod kernels;
#[path = "../../../profiler/cuda/src/layout.rs"]
mod layout;
#[path = "../../../profiler/cuda/src/range_ids.rs"]
mod range_ids;
#[path = "../../../profiler/cuda/src/cupti/record.rs"]
mod record;
#[path = "../../../profiler/cuda/src/cupti/translate.rs"]
mod translate;
#[path = "../../../profiler/cuda/src/cupti/windows.rs"]
mod windows;

use std::{env, fs, process};

use layout::*;
use rocscope_format::{Record, Recording, Section};
use rocscope_recorder_core::recorder::{Recorder, ThreadRecorder};
use rocscope_recorder_core::source::{EventSource, Listening};
use rocscope_session::{Plan, Session, TraceKinds};

#[rustfmt::skip]
const KINDS: [u32; 12] = [DRIVER, RUNTIME, KERNEL, COPY, FILL, PEER_COPY, WAIT, EVENT, EXTERNAL, OVERHEAD, DEVICE, 0];
const FUNCTIONS: [&[u8]; 4] = [
    b"cudaLaunchKernel_v7000",
    b"cuMemcpy",
    b"cudaEventRecord_v3020",
    b"cuInit",
];

struct Source;

impl EventSource for Source {
    fn want(&self, _: Listening) -> bool {
        windows::turn(true);
        false
    }

    fn drain(&self) {}
}

/// Each record is a byte for its kind, one for its length, and its other bytes.
fn translate_all(mut data: &[u8]) {
    let to = join::Destination {
        recorder: ThreadRecorder::current().unwrap(),
        windows: windows::Windows::so_far(),
        now: 0,
    };
    let names = |_, function: u32| {
        FUNCTIONS
            .get(function as usize)
            .copied()
            .unwrap_or_default()
    };
    let mut translator = translate::Translator::new(&names, to.recorder.output());
    while let [kind, length, rest @ ..] = data {
        let body;
        (body, data) = rest.split_at(usize::from(*length).min(rest.len()));
        let kind = KINDS[usize::from(*kind) % KINDS.len()];
        let mut bytes = [&kind.to_ne_bytes(), body].concat();
        let name = if kind == DEVICE {
            DEVICE_NAME
        } else {
            KERNEL_NAME
        };
        if let Some(field) = bytes.get_mut(name..name + 8) {
            let address = usize::from(field[0] & 1) * c"name".as_ptr().expose_provenance();
            field.copy_from_slice(&address.to_ne_bytes());
        }
        // SAFETY: its name is NULL or static.
        translator.translate(unsafe { record::RawRecord::new(&bytes) }, &to);
    }
    translator.joiner.release(u64::MAX, &to);
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let folder = env::temp_dir().join(format!("rocscope-fuzz-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let plan = Plan {
        domains: TraceKinds::ALL,
        ..Plan::default()
    };
    Recorder::prepare_for_attachments();
    let session = Session::create(&folder, &plan).unwrap();
    let mut paths = Vec::new();
    Recorder::record_and_free(&Source, session, |recorder| {
        translate_all(data);
        paths = recorder.output.session.recordings().unwrap();
    });
    for path in paths {
        let (recording, mut kernels) = (Recording::open(path).unwrap(), Vec::new());
        let mut check = |record: Record| match record {
            Record::KernelSymbol(it) => kernels.push(it.id),
            Record::Dispatch(it) => assert!(kernels.contains(&it.kernel) && it.thread != 0),
            _ => {}
        };
        for section in [Section::Metadata, Section::Events] {
            recording.for_each(section, &mut check).unwrap();
        }
    }
    fs::remove_dir_all(folder).unwrap();
});
