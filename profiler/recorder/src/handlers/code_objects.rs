//! The code that is loaded on a GPU: its objects, their kernels, and the host's functions for those.

use rocscope_format::{CodeLoad, OverheadKind, Record};

use crate::blit;
use crate::catalog::{self, Key};
use crate::recorder::ThreadRecorder;

pub fn loaded(key: Key, record: &Record) {
    if let Record::KernelSymbol(kernel) = record {
        blit::learn(kernel.id, kernel.name, kernel.kernarg_segment_size);
    }
    let Some(recorder) = ThreadRecorder::current() else {
        // Outside a session there is nobody to tell. A later one shows the kernel as unknown.
        catalog::insert(key, record).ok();
        return;
    };
    let (output, plan, start) = (recorder.output(), recorder.plan(), recorder.now());
    if let Key::Object(code_object) = key {
        time_load(recorder, code_object, start);
    }
    // An image is saved while the program is sure to have it still.
    let saving = plan.keeps_code() && matches!(key, Key::Object(_)) && output.file().is_ok();
    let written = output.store.describe(|out| {
        let kept = catalog::insert(key, record);
        out.map_or(kept, |out| catalog::write(out, record, plan))
    });
    if let Err(errno) = written {
        output.store.count_failure(errno);
    } else if saving && recorder.capture().is_recording() {
        recorder
            .writer
            .note_overhead(OverheadKind::SaveCodeObject, start);
    }
}

/// The SDK says only when a load has ended, so outside a traced call it has no known start.
fn time_load(recorder: ThreadRecorder, code_object: u64, now: u64) {
    let (thread, start) = (recorder.thread(), recorder.thread().call_start.get());
    if start != 0 && recorder.capture().met_window_since(start) {
        thread.call_start.set(now);
        recorder.write(&CodeLoad {
            thread: thread.id.get(),
            range: thread.ranges.innermost(),
            code_object,
            start,
            duration: now.saturating_sub(start),
        });
    }
}

pub fn unloaded(key: Key) {
    catalog::remove(key);
}
