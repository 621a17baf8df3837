//! `version-1.rocscope` has a record of each type, and must stay readable. Never write it again.

use rocscope_format::*;

/// One record of each type. No two fields of a record are equal, so that a change of order shows.
/// The file ends its dispatch and its copy before `launch`, and its call before `arguments`.
#[rustfmt::skip]
fn sample() -> Vec<(Section, Record<'static>)> {
    use Section::*;
    let step = Range { kind: RangeKind::Process, thread: 2, id: 3, parent: 4, text: b"step \xff", start: 1 << 50, duration: u64::MAX };
    vec![
        (Metadata, Record::Process(Process {
            pid: 1, parent_pid: 2, group_id: 3, session_id: 4, start: 5, hostname: b"host", machine_id: b"machine", rank: 6,
            world_size: 7, job: b"job", working_directory: b"/work", command: b"train\0-v\0", environment: b"A=b\0",
            system_name: b"Linux", system_release: b"6.1", system_version: b"#1", hardware_name: b"x86_64", ..Process::default()
        })),
        (Metadata, Record::ClockPair(ClockPair { boottime: 1, realtime: 1 << 60 })),
        (Metadata, Record::Thread(Thread { thread: 1, name: b"main" })),
        (Metadata, Record::KindNames(KindNames { kind: 5, kind_name: b"HIP", operations: b"a\0b\0" })),
        (Metadata, Record::Agent(Agent { id: 1, properties: b"\0\x01", name: b"gfx90a", vendor_name: b"AMD", product_name: b"MI210", model_name: b"aldebaran", ..Agent::default() })),
        (Metadata, Record::CodeObject(CodeObject { id: 1, agent: 2, uri: b"file://a", load_base: 3, load_size: 4, load_delta: -5, storage_type: 6, memory_base: 7, memory_size: 8 })),
        (Metadata, Record::CodeObjectImage(CodeObjectImage { code_object: 1, offset: 2, bytes: b"\x7fELF" })),
        (Metadata, Record::KernelSymbol(KernelSymbol {
            id: 1, code_object: 2, name: b"k.kd", kernel_object: 3, kernarg_segment_size: 4, kernarg_segment_alignment: 5, group_segment_size: 6,
            private_segment_size: 7, sgpr_count: 8, arch_vgpr_count: 9, accum_vgpr_count: 10, entry_offset: 11, address: 12,
        })),
        (Events, Record::Range(step)),
        (Events, Record::Call(Call { kind: 1, operation: 2, thread: 3, id: 4, ancestor: 5, range: 6, role: Role::StreamWaitsForEvent, stream: 8, event: 9, bytes: 10, start: 11, duration: 12, ..Call::default() })),
        (Events, Record::Dispatch(Dispatch {
            id: 1, kernel: 2, thread: 3, call: 4, range: 5, agent: 6, queue: 7, stream: 8, grid: [9, 10, 11], workgroup: [12, 13, 14],
            private_segment_size: 15, group_segment_size: 16, label: b"layer", enqueued: 17, start: 18, duration: 19, ..Dispatch::default()
        })),
        (Events, Record::MemoryCopy(MemoryCopy {
            operation: 1, thread: 2, call: 3, range: 4, stream: 5, source_agent: 6, destination_agent: 7, source_address: 8,
            destination_address: 9, bytes: 10, enqueued: 11, start: 12, duration: 13, ..MemoryCopy::default()
        })),
        (Events, Record::Allocation(Allocation { operation: 1, thread: 2, call: 3, stream: 4, agent: 5, address: 6, bytes: 7, start: 8, duration: 9 })),
        (Events, Record::Scratch(Scratch { operation: 1, thread: 2, call: 3, agent: 4, queue: 5, flags: 6, bytes: 7, start: 8, duration: 9 })),
        (Events, Record::Barrier(Barrier { thread: 1, call: 2, agent: 3, queue: 4, stream: 5, enqueued: 6, start: 7, duration: 8 })),
        (Events, Record::Overhead(Overhead { kind: OverheadKind::Flush, thread: 3, start: 4, duration: 5 })),
        (Events, Record::Window(Window { number: 1, end: WindowEnd::Aborted, start: 3, duration: 4 })),
        (Open, Record::Range(Range { duration: 0, ..step })),
    ]
}

#[test]
fn a_recording_of_version_1_reads_as_it_was_written() {
    let recording = Recording::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/version-1.rocscope"
    ))
    .unwrap();
    let mut expected = sample().into_iter();
    for section in Section::ALL {
        recording
            .for_each(section, |record| {
                assert_eq!(Some((section, record)), expected.next())
            })
            .unwrap();
    }
    assert_eq!(expected.next(), None);
    assert_eq!(recording.damage(), []);
    let summary = Summary {
        ring_bytes: 1,
        end: 2,
        lost_events: 4,
        loss_errno: 28,
        length: 16384,
        sealed_chunks: 3,
        ..Summary::default()
    };
    assert_eq!(recording.summary(), summary);
}
