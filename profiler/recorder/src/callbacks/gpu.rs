//! Work that a GPU does later, and the code that it runs.

use std::ffi::c_void;

use rocscope_abi::hsa::rocscope_queue_work_t;
use rocscope_abi::sdk::*;
use rocscope_format::{
    Barrier, CodeObject, Dispatch, Encode, KernelSymbol, MemoryCopy, OverheadKind, Record,
};

use super::Event;
use crate::c_text;
use crate::catalog::{self, Key};
use crate::store::{Notes, OpenCell};
use crate::thread::Scribe;

fn launch<P>(event: &mut Event<P>, scribe: Scribe, record: &(impl Encode + Copy)) {
    let cell = scribe.open(record, Notes::default(), true);
    event.keep(cell);
    if cell.is_none() {
        scribe.recorder.capture.work_finished(scribe.recorder);
    }
}

fn finish(scribe: Scribe, record: &(impl Encode + Copy), cell: OpenCell) {
    scribe.write(record, Some(cell));
    scribe.recorder.capture.work_finished(scribe.recorder);
}

pub fn dispatch(
    mut event: Event<rocprofiler_callback_tracing_kernel_dispatch_data_t>,
) -> Option<()> {
    let (payload, info) = (event.payload, &event.payload.dispatch_info);
    if event.record.operation == ROCPROFILER_KERNEL_DISPATCH_COMPLETE as i32 {
        let scribe = Scribe::current()?;
        let cell = event.take_cell(scribe)?;
        let Record::Dispatch(open) = cell.record()? else {
            return None;
        };
        let (start, end) = (payload.start_timestamp, payload.end_timestamp);
        finish(
            scribe,
            &Dispatch {
                start,
                duration: end.saturating_sub(start),
                ..open
            },
            cell,
        );
    } else if event.record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER {
        let scribe = Scribe::current()?;
        let (recorder, enqueued) = (scribe.recorder, scribe.now());
        if !recorder
            .capture
            .admit_dispatch(recorder, info.kernel_id, enqueued)
        {
            return None;
        }
        let range = scribe
            .thread
            .range
            .get()
            .filter(|_| recorder.session.plan.label_kernels);
        let label = match range.as_ref().and_then(OpenCell::record) {
            Some(Record::Range(range)) => range.text,
            _ => &[],
        };
        let dimensions = |size: rocprofiler_dim3_t| [size.x, size.y, size.z];
        let dispatch = Dispatch {
            id: info.dispatch_id,
            kernel: info.kernel_id,
            thread: event.thread(),
            call: event.id(),
            range: scribe.range_id(),
            agent: info.agent_id.handle,
            queue: info.queue_id.handle,
            stream: scribe.thread.stream.get(),
            grid: dimensions(info.grid_size),
            workgroup: dimensions(info.workgroup_size),
            private_segment_size: info.private_segment_size,
            group_segment_size: info.group_segment_size,
            label,
            enqueued,
            start: 0,
            duration: 0,
            launch: scribe.thread.hip_call.get(),
            ..Default::default()
        };
        launch(&mut event, scribe, &dispatch);
    }
    Some(())
}

pub fn copy(mut event: Event<rocprofiler_callback_tracing_memory_copy_data_t>) -> Option<()> {
    let (scribe, payload) = (Scribe::current()?, event.payload);
    if event.record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT {
        let cell = event.take_cell(scribe)?;
        let Record::MemoryCopy(open) = cell.record()? else {
            return None;
        };
        let (start, end) = (payload.start_timestamp, payload.end_timestamp);
        finish(
            scribe,
            &MemoryCopy {
                start,
                duration: end.saturating_sub(start),
                ..open
            },
            cell,
        );
    } else if scribe.recorder.capture.admit_work() {
        let copy = MemoryCopy {
            operation: event.operation(),
            thread: event.thread(),
            call: event.id(),
            range: scribe.range_id(),
            stream: scribe.thread.stream.get(),
            source_agent: payload.src_agent_id.handle,
            destination_agent: payload.dst_agent_id.handle,
            source_address: payload.src_address.get(),
            destination_address: payload.dst_address.get(),
            bytes: payload.bytes,
            enqueued: scribe.now(),
            start: 0,
            duration: 0,
            launch: scribe.thread.hip_call.get(),
            ..Default::default()
        };
        launch(&mut event, scribe, &copy);
    }
    Some(())
}

/// # Safety
/// `work` describes a barrier that has completed.
pub unsafe extern "C-unwind" fn barrier(work: *const rocscope_queue_work_t, _: *mut c_void) {
    // SAFETY: the caller's promise.
    let (work, Some(scribe)) = (unsafe { &*work }, Scribe::current()) else {
        return;
    };
    let barrier = Barrier {
        thread: work.thread_id as u32,
        call: work.correlation_id,
        agent: work.agent_id,
        queue: work.queue_id,
        start: work.start_timestamp,
        duration: work.end_timestamp.saturating_sub(work.start_timestamp),
        ..Barrier::default()
    };
    scribe.write(&barrier, None);
}

pub fn code_object(event: Event<u64>) -> Option<()> {
    const OBJECT: i32 = ROCPROFILER_CODE_OBJECT_LOAD as i32;
    const KERNEL: i32 = ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER as i32;
    // SAFETY: the operation says what the payload is, and the SDK's strings outlive the callback.
    let (key, record) = unsafe {
        match event.record.operation {
            OBJECT => describe_object(&*event.record.payload.cast()),
            KERNEL => describe_kernel(&*event.record.payload.cast()),
            _ => return None,
        }
    };
    if event.record.phase == ROCPROFILER_CALLBACK_PHASE_UNLOAD {
        catalog::remove(key);
        return None;
    }
    let Some(scribe) = Scribe::current() else {
        catalog::insert(key, &record);
        return None;
    };
    let (recorder, plan, start) = (scribe.recorder, &scribe.recorder.session.plan, scribe.now());
    // An image is saved while the program is sure to have it still.
    let saving = plan.save_code_objects && matches!(key, Key::Object(_)) && recorder.file().is_ok();
    let written = recorder.store.describe(|out| {
        catalog::insert(key, &record);
        out.map_or(Ok(()), |out| catalog::write(out, &record, plan))
    });
    if let Err(errno) = written {
        recorder.store.count_lost(1, errno);
    } else if saving && recorder.capture.is_recording() {
        scribe.note_overhead(OverheadKind::SaveCodeObject, start);
    }
    Some(())
}

/// # Safety
/// The object's URI is NULL or a C string.
unsafe fn describe_object(
    object: &rocprofiler_callback_tracing_code_object_load_data_t,
) -> (Key, Record<'_>) {
    let in_memory = object.storage_type == ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY;
    let record = CodeObject {
        id: object.code_object_id,
        agent: object.agent_id.handle,
        // SAFETY: the caller's promise.
        uri: unsafe { c_text(object.uri) },
        load_base: object.load_base,
        load_size: object.load_size,
        load_delta: object.load_delta,
        storage_type: object.storage_type as u32,
        memory_base: if in_memory { object.memory_base } else { 0 },
        memory_size: if in_memory { object.memory_size } else { 0 },
    };
    (Key::Object(record.id), Record::CodeObject(record))
}

/// # Safety
/// The kernel's name is NULL or a C string.
unsafe fn describe_kernel(
    kernel: &rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t,
) -> (Key, Record<'_>) {
    let record = KernelSymbol {
        id: kernel.kernel_id,
        code_object: kernel.code_object_id,
        // SAFETY: the caller's promise.
        name: unsafe { c_text(kernel.kernel_name) },
        kernel_object: kernel.kernel_object,
        kernarg_segment_size: kernel.kernarg_segment_size,
        kernarg_segment_alignment: kernel.kernarg_segment_alignment,
        group_segment_size: kernel.group_segment_size,
        private_segment_size: kernel.private_segment_size,
        sgpr_count: kernel.sgpr_count,
        arch_vgpr_count: kernel.arch_vgpr_count,
        accum_vgpr_count: kernel.accum_vgpr_count,
        entry_offset: kernel.kernel_code_entry_byte_offset,
        address: kernel.kernel_address.get(),
    };
    (Key::Kernel(record.id), Record::KernelSymbol(record))
}
