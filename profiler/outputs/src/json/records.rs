//! The records of the arrays. A fact that is not known has no member.

use rocscope_abi::sdk::*;
use rocscope_model::*;

use super::survey::{RecordArray, Survey};
use crate::rocprofv3::describe::{dimensions, handle};
use crate::rocprofv3::numbering::scratch_flags;
use crate::support::series::EventNumbers;
use crate::support::text::{
    Address, Json, Put, Real, Separator, With, array, members, object, pairs, put,
};

#[inline(always)]
pub fn put(
    out: &mut Vec<u8>,
    process: &Process,
    survey: &Survey,
    numbers: &EventNumbers,
    array: RecordArray,
    event: Event,
) {
    match event {
        Event::Activity(activity) => match array {
            RecordArray::Domain(domain) => {
                put_activity(out, process, survey, numbers, activity, domain)
            }
            RecordArray::Counters => put_counters(out, process, survey, activity),
            RecordArray::HostTrap | RecordArray::Stochastic => {}
        },
        Event::Sample(&Sample {
            time,
            reading: Reading::ProgramCounter(sample),
            ..
        }) => {
            put_sample(out, time, sample, survey.instruction(sample));
        }
        Event::Sample(_) | Event::Excluded(_) => {}
    }
}

/// The size of the SDK's record.
#[inline(always)]
fn size(domain: TraceDomain) -> usize {
    use TraceDomain::*;
    match domain {
        Hsa | Hip | Marker | Rccl | RocDecode | RocJpeg => {
            size_of::<rocprofiler_buffer_tracing_marker_api_record_t>()
        }
        Kernel => size_of::<rocprofiler_buffer_tracing_kernel_dispatch_record_t>(),
        Copy => size_of::<rocprofiler_buffer_tracing_memory_copy_record_t>(),
        Allocation => size_of::<rocprofiler_buffer_tracing_memory_allocation_record_t>(),
        Scratch => size_of::<rocprofiler_buffer_tracing_scratch_memory_record_t>(),
        Ompt => size_of::<rocprofiler_buffer_tracing_ompt_record_t>(),
        Graph => size_of::<rocprofiler_buffer_tracing_hip_graph_record_t>(),
        Kfd => size_of::<rocprofiler_buffer_tracing_kfd_page_migrate_record_t>(),
    }
}

#[inline(always)]
fn put_activity(
    out: &mut Vec<u8>,
    process: &Process,
    survey: &Survey,
    numbers: &EventNumbers,
    activity: &Activity,
    domain: TraceDomain,
) {
    let (kind, operation) = survey.operation(activity);
    put!(
        out,
        "{\"size\":",
        size(domain),
        ",\"kind\":",
        kind as u32,
        ",\"operation\":",
        operation
    );
    put!(
        out,
        ",\"correlation_id\":{\"internal\":",
        numbers.correlations.of(activity.correlation)
    );
    if let Detail::Kernel(_, dispatch) = activity.detail {
        put!(
            out,
            ",\"external\":",
            survey.external_id(process, dispatch),
            ",\"ancestor\":0"
        );
    } else {
        put!(out, ",\"external\":0,\"ancestor\":", activity.parent());
    }
    put!(
        out,
        "},\"start_timestamp\":",
        numbers.times.of(activity.start)
    );
    members!(out, end_timestamp: numbers.times.of(activity.end), thread_id: numbers.threads.of(activity.thread));
    match activity.detail {
        Detail::Call(call)
            if matches!(
                domain,
                TraceDomain::Hip | TraceDomain::Rccl | TraceDomain::RocDecode
            ) =>
        {
            put_call(out, call, domain)
        }
        Detail::Kernel(work, dispatch) => {
            members!(out, dispatch_info: dispatch_info(work, dispatch));
            put_work(out, work);
            if let Some(transfer) = dispatch.transfer {
                members!(out, bytes: transfer.bytes, direction: transfer.direction.map(|it| Json(it.name())));
            }
        }
        Detail::Copy(work, it) | Detail::Fill(work, it) => {
            members!(out, dst_agent_id: handle(it.destination), src_agent_id: handle(it.source), bytes: it.bytes);
            put_work(out, work);
        }
        Detail::Allocation(it) => put_allocation(out, it),
        Detail::GraphLaunch(it) => members!(
            out,
            agent_id: handle(it.device),
            graph_exec_id: handle(it.graph),
            kernel_dispatch_count: it.dispatches,
            stream_id: it.stream.map(handle),
        ),
        Detail::DriverEvent(it) => put_driver_event(out, process, activity, it),
        Detail::Call(_) | Detail::Range(_) => {}
        // These have no domain, and so no array.
        Detail::Barrier(_)
        | Detail::Overhead
        | Detail::Window
        | Detail::Projection(_)
        | Detail::Wait(_) => {}
    }
    if !activity.is_finished() {
        members!(out, unfinished: "true", state: Json(activity.state.name()));
    }
    out.push(b'}');
}

fn put_call(out: &mut Vec<u8>, call: &Call, domain: TraceDomain) {
    put!(out, ",\"args\":[");
    let mut comma = Separator::default();
    if let Some(arguments) = call.arguments {
        let written = arguments.each(&mut |Argument {
                                               name,
                                               type_name,
                                               mangled_type,
                                               value,
                                           }| {
            let c_type =
                mangled_type.map_or_else(|| type_name.to_string().into(), std::borrow::Cow::from);
            put!(
                out,
                &mut comma,
                object! { type: Json(&c_type), name: Json(name), value: Json(value) }
            );
            Ok(())
        });
        written.expect("a buffer takes everything");
    }
    put!(out, "]");
    if let Some(result) = call.result {
        members!(out, retval: object! { uint64_t_retval: result });
    }
    if domain == TraceDomain::Rccl {
        members!(out, bytes: call.bytes, communicator: call.communicator.map(Address));
    }
    // rocprofv3 gives the null stream to a call that has none.
    members!(out, stream_id: (domain == TraceDomain::Hip).then(|| handle(call.stream.unwrap_or(0))));
}

fn dispatch_info(work: &Work, it: &Dispatch) -> impl Put {
    With(move |out: &mut Vec<u8>| {
        put!(
            out,
            object! {
                size: size_of::<rocprofiler_kernel_dispatch_info_t>(),
                agent_id: handle(work.place.device),
                queue_id: handle(work.place.queue.unwrap_or(0)),
                kernel_id: it.kernel.id,
                dispatch_id: it.id,
                private_segment_size: it.private_memory,
                group_segment_size: it.shared_memory,
                workgroup_size: it.workgroup.map(dimensions),
                grid_size: it.grid.map(dimensions),
            }
        )
    })
}

fn put_work(out: &mut Vec<u8>, work: &Work) {
    members!(
        out,
        stream_id: work.place.stream.map(handle),
        graph_exec_id: work.graph.map(|it| handle(it.graph)),
        graph_node_id: work.graph.map(|it| handle(it.node)),
        collective_correlation_id: work.collective,
    );
}

fn put_allocation(out: &mut Vec<u8>, it: &Allocation) {
    members!(out, agent_id: handle(it.device), allocation_size: it.bytes);
    match it.space {
        MemorySpace::Ordinary | MemorySpace::Virtual => {
            members!(out, address: it.address.map(Address), stream_id: it.stream.map(handle));
        }
        MemorySpace::Scratch { queue, .. } => {
            members!(out, queue_id: handle(queue), flags: scratch_flags(it.space))
        }
    }
}

fn put_driver_event(out: &mut Vec<u8>, process: &Process, activity: &Activity, it: &DriverEvent) {
    let end = it
        .address
        .zip(it.bytes)
        .map(|(address, bytes)| address.saturating_add(bytes));
    let pages = |out: &mut Vec<u8>| members!(out, start_address: it.address.map(handle), end_address: end.map(handle));
    members!(out, pid: process.identity.pid, timestamp: activity.start);
    match it.action {
        DriverAction::Migration {
            source,
            prefetch,
            preferred,
            error,
        } => {
            pages(out);
            members!(
                out,
                src_agent: handle(source),
                dst_agent: handle(it.device),
                prefetch_agent: handle(prefetch),
                preferred_agent: handle(preferred),
                error_code: error,
            );
        }
        DriverAction::PageFault => {
            members!(out, agent_id: handle(it.device), address: it.address.map(handle))
        }
        DriverAction::Eviction => members!(out, agent_id: handle(it.device)),
        DriverAction::Unmapping => {
            members!(out, agent_id: handle(it.device));
            pages(out);
        }
        DriverAction::Loss(count) => members!(out, count: count),
    }
}

fn put_counters(out: &mut Vec<u8>, process: &Process, survey: &Survey, activity: &Activity) {
    let Detail::Kernel(work, dispatch) = activity.detail else {
        return;
    };
    let data = object! {
        size: size_of::<rocprofiler_dispatch_counting_service_data_t>(),
        correlation_id: object! { internal: activity.correlation, external: survey.external_id(process, dispatch) },
        start_timestamp: activity.start,
        end_timestamp: activity.end,
        dispatch_info: dispatch_info(work, dispatch),
    };
    let values = dispatch
        .counters
        .iter()
        .map(|it| object! { counter_id: handle(it.counter), value: Real(it.value) });
    put!(
        out,
        object! {
            thread_id: activity.thread,
            dispatch_data: data,
            records: array(values),
            stream_id: work.place.stream.map(handle),
        }
    );
}

fn put_sample(out: &mut Vec<u8>, time: u64, it: &ProgramCounter, instruction: i64) {
    put!(out, "{\"record\":{\"hw_id\":", pairs(it.hardware.iter()));
    members!(
        out,
        pc: object! { code_object_id: it.code_object, code_object_offset: it.offset },
        exec_mask: it.lanes,
        timestamp: time,
        dispatch_id: it.dispatch,
        corr_id: object! { internal: it.correlation, external: "0" },
        wrkgrp_id: dimensions(it.workgroup),
        wave_in_grp: it.wave,
    );
    if let Some(issue) = it.issue {
        members!(
            out,
            flags: object! { has_mem_cnt: "0" },
            wave_issued: u8::from(issue.issued),
            inst_type: Json(issue.instruction_type),
            wave_cnt: issue.waves,
        );
        put!(
            out,
            ",\"snapshot\":{\"stall_reason\":",
            Json(issue.stall_reason)
        );
        for (name, value) in issue.pipelines.iter() {
            put!(out, ",", Json(name), ":", value);
        }
        put!(out, "}");
    }
    put!(out, "},\"inst_index\":", instruction, "}");
}
