//! PyTorch's traces in the model.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use rocscope_abi_tests::Scratch;
use rocscope_model::{Detail, Direction, Kind, Role};

use crate::{TRAINING, names, read, write};

const ZERO: u64 = 9_007_199_254_740_001;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn work_gets_its_launch_its_range_and_exact_times() {
    let folder = Scratch::new();
    let path = write(&folder, "trace.json", TRAINING);
    let (ranges, _) = read(&path, |_, it| {
        (it.kind() == Kind::Range).then_some((it.correlation, it.range))
    });
    let [(forward, around), (step, 0)] = ranges[..] else {
        panic!("{ranges:?}")
    };
    assert_eq!(around, step);
    let (kernels, problems) = read(&path, |_, it| {
        let Detail::Kernel(work, dispatch) = it.detail else {
            return None;
        };
        let times = (it.start - ZERO, it.duration(), work.queued_for?);
        Some((
            times,
            it.thread,
            it.range,
            dispatch.id,
            dispatch.grid,
            work.graph.map(|it| it.node),
        ))
    });
    assert_eq!(problems, "");
    assert_eq!(
        kernels,
        [
            (
                (70_001, 10_007, 50_001),
                41,
                forward,
                1,
                Some([1024, 1, 1]),
                None
            ),
            ((90_000, 8000, 10_000), 41, step, 2, None, Some(0)),
            (
                (100_000, 2000, 20_000),
                41,
                step,
                3,
                Some([192, 2, 1]),
                Some(1)
            ),
        ]
    );
    let (copies, _) = read(&path, |_, it| {
        it.transfer().map(|it| (it.direction, it.bytes))
    });
    assert_eq!(copies, [(Some(Direction::DeviceToHost), Some(2560))]);
}

#[test]
fn calls_come_inner_first_with_roles_and_streams() {
    let folder = Scratch::new();
    let (calls, _) = read(&write(&folder, "trace.json", TRAINING), |_, it| {
        match it.detail {
            Detail::Call(call) => Some((call.role, call.stream, call.parent != 0)),
            _ => None,
        }
    });
    assert_eq!(
        calls,
        [
            (Role::Launch, Some(5), true),
            (Role::Other, None, false),
            (Role::Launch, Some(5), false),
            (Role::Copy, Some(5), false),
            (Role::WaitStream, Some(5), false),
        ]
    );
}

#[test]
fn memory_is_on_the_gpu_that_ran_the_kernels() {
    let folder = Scratch::new();
    let (found, _) = read(
        &write(&folder, "trace.json", TRAINING),
        |process, it| match it.detail {
            Detail::Allocation(memory) => Some(format!(
                "{}, {}: {:?} on {}",
                process.identity.label(),
                process.thread_label(it.thread),
                memory.bytes,
                process.device_title(memory.device)
            )),
            _ => None,
        },
    );
    assert_eq!(
        found,
        ["python3 (rank 3), trainer 41: Some(4096) on GPU 2 (AMD Instinct MI300X)"]
    );
}

#[test]
fn a_trace_is_the_same_however_it_was_saved() {
    let folder = Scratch::new();
    let clean = names(&write(&folder, "clean.json", TRAINING));
    assert!(clean.0.contains(&"for\"ward é".into()), "{clean:?}");
    let marked = format!("\u{feff}{}", TRAINING.replace('\n', "\r\n"));
    let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (first, second) = TRAINING.as_bytes().split_at(1000);
    // The padding puts an event across the end of the reader's first buffer.
    let padded = " ".repeat((256 << 10) - 1000) + TRAINING;
    for (name, bytes) in [
        ("marked.json", marked.into_bytes()),
        ("wide.JSON", wide),
        ("padded.json", padded.into_bytes()),
        ("zipped.json.gz", gzip(TRAINING.as_bytes())),
        ("parts.json.gz", [gzip(first), gzip(second)].concat()),
    ] {
        assert_eq!(names(&write(&folder, name, bytes)), clean, "{name}");
    }
}

#[test]
fn a_cut_file_gives_its_whole_events_and_says_so() {
    let folder = Scratch::new();
    let (bytes, mut most) = (TRAINING.trim_end().as_bytes(), 0);
    for length in (0..bytes.len()).step_by(7) {
        let (found, problems) = names(&write(&folder, "cut.json", &bytes[..length]));
        assert!(problems.contains("cut short"), "{length}: {problems}");
        assert!(found.len() >= most, "{length}");
        most = found.len();
    }
    assert_eq!(most, 12);
    let zipped = gzip(bytes);
    let (found, problems) = names(&write(&folder, "cut.json.gz", &zipped[..zipped.len() - 4]));
    assert!(
        found.len() == 12 && problems.contains("cut short"),
        "{problems}"
    );
}

#[test]
fn bad_input_is_named_with_its_cause() {
    let folder = Scratch::new();
    let event =
        |args: &str| format!(r#"{{"traceEvents": [{{"ph": "X", "args": {{"a": {args}}}}}]}}"#);
    for (text, cause) in [
        (
            "a,b\n1,2\n".into(),
            "not a readable PyTorch trace: at byte 0",
        ),
        (r#"{"a": 1}"#.into(), "has no `traceEvents`"),
        (r#"{"rocprofiler-sdk-tool": []}"#.into(), "rocprofv3's JSON"),
        (event("1"), "none of PyTorch's events"),
        (event(&("[".repeat(200) + &"]".repeat(200))), "limit of 128"),
        (
            event(&format!("\"{}\"", "x".repeat(17 << 20))),
            "limit of 16 MiB",
        ),
        (
            TRAINING.replace(r#""device": 2"#, r#""device": 2000"#),
            "the limit is 1023",
        ),
        (
            TRAINING.replace(r#"GraphLaunch", "pid": 40"#, r#"GraphLaunch", "pid": 50"#),
            "several processes",
        ),
        (
            TRAINING.replace(r#""dur": 200"#, r#""dur": -1"#),
            "lack of a valid time: 1",
        ),
        (
            TRAINING.replace(r#""dur": 30,"#, r#""dur": 30,,"#),
            "only what comes before that was read",
        ),
    ] {
        let (_, problems) = names(&write(&folder, "bad.json", text));
        assert!(problems.contains(cause), "{cause}: {problems}");
    }
}
