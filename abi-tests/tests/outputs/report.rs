//! The HTML report. Each test makes a page, which its namesake in `report.py` then uses in Chromium.

use std::io;

use rocscope_abi_tests::{Run, python, source};
use rocscope_model::*;
use rocscope_outputs::{Format, Options};

use crate::{Converted, containing, only, sample};

const GPU: u64 = 5;
const GEMM: &str = "_ZN2at6native4gemmIN3c104HalfELi128EEEvPT_";

pub fn use_page(out: &Converted, scenario: &str) {
    let run = Run::new(python()).arg(source("outputs/report.py"));
    run.arg(scenario).arg(out.path("report.html")).succeed();
}

fn tables() -> Tables {
    let stack = |functions: [&str; 3]| {
        let frame = |(function, line): (&str, u32)| Frame {
            function: Some(function.into()),
            file: Some("train.py".into()),
            line: Some(line),
            ..Frame::default()
        };
        let frames = functions.into_iter().zip([10, 20, 30]).map(frame).collect();
        Stack {
            frames,
            is_cut: false,
        }
    };
    let waves = Counter {
        name: "WAVES".into(),
        ..Counter::default()
    };
    Tables {
        devices: vec![Device {
            id: GPU,
            is_gpu: true,
            name: "gfx942".into(),
            ..Device::default()
        }],
        kernels: [
            (1, Kernel::new(1, GEMM.into())),
            (2, Kernel::new(2, "relu".into())),
        ]
        .into(),
        counters: [(7, waves)].into(),
        stacks: [
            (1, stack(["linear", "forward", "<module>"])),
            (2, stack(["<img src=x>", "forward", "<module>"])),
        ]
        .into(),
        ..Tables::default()
    }
}

/// One capture window of ten steps of 10 ms. Each loads for 6 ms, keeps 1 MiB, and runs kernels of 3 ms
/// and 0.5 ms. The first kernel's stack is its call's, and the second has its own.
fn steps(tables: &Tables, sink: &mut dyn Sink, origin: u64) -> io::Result<()> {
    for step in 0..10 {
        let (base, range) = (origin + 10_000_000 * (step + 1), 10 * step + 1);
        let mut add = |name: &str, [start, end]: [u64; 2], id: u64, stack, detail: Detail| {
            sink.activity(Activity {
                thread: 9,
                correlation: range + id,
                range: if id == 0 { 0 } else { range },
                stack,
                ..Activity::new(name, base + 1000 * start + 1, base + 1000 * end + 1, detail)
            })
        };
        add(
            "load batch",
            [0, 6000],
            1,
            0,
            Detail::Range(RangeKind::Thread),
        )?;
        let allocation = Allocation {
            device: GPU,
            address: Some((step + 1) << 20),
            bytes: Some(1 << 20),
            ..Allocation::default()
        };
        add(
            "allocate",
            [6005, 6010],
            2,
            0,
            Detail::Allocation(&allocation),
        )?;
        for (kernel, launch, run) in [(1, 6020, [6300, 9300]), (2, 6200, [9300, 9800])] {
            let value = format!("</script>{step}");
            let arguments = [Argument {
                name: "label",
                type_name: &"char*",
                mangled_type: None,
                value: &value,
            }];
            let call = Call {
                layer: Layer::Runtime,
                role: Role::Launch,
                arguments: Some(&arguments),
                ..Call::default()
            };
            let (id, stacks) = (2 + kernel, if kernel == 1 { [1, 0] } else { [0, 2] });
            add(
                "hipLaunchKernel",
                [launch, launch + 80],
                id,
                stacks[0],
                Detail::Call(&call),
            )?;
            let work = Work {
                place: Place {
                    device: GPU,
                    stream: Some(1),
                    queue: None,
                },
                queued_for: Some(1000 * (run[0] - launch - 40)),
                ..Work::default()
            };
            let counters = [30.0, step as f64].map(|value| CounterValue { counter: 7, value });
            let dispatch = Dispatch {
                grid: Some([4096, 2, 1]),
                workgroup: Some([256, 1, 1]),
                counters: &counters,
                ..Dispatch::new(2 * step + kernel, &tables.kernels[&kernel])
            };
            add("", run, id, stacks[1], Detail::Kernel(&work, &dispatch))?;
        }
        add(
            &format!("step {step}"),
            [0, 9900],
            0,
            0,
            Detail::Range(RangeKind::Thread),
        )?;
    }
    let [start, end] = [10_000_000, 110_000_000].map(|it| origin + it);
    sink.activity(Activity::new("window 1", start, end, Detail::Window))
}

fn training_loop(options: &Options) -> Converted {
    // Too large for JavaScript's numbers.
    const ORIGIN: u64 = 1_800_000_000_000_000_000;
    let identity = Identity {
        pid: 9,
        hostname: "node0".into(),
        command: vec!["python".into(), "train.py".into()],
        start: ORIGIN,
        end: ORIGIN + 200_000_000,
        ..Identity::default()
    };
    let source = InMemory::new(identity, tables(), |tables, sink| {
        steps(tables, sink, ORIGIN)
    });
    Converted::of(source, options)
}

#[test]
fn tables_and_timeline_show_the_run() {
    let out = Converted::new(sample::training, &only(Format::Report));
    use_page(&out, "tables_and_timeline_show_the_run");
}

#[test]
fn a_cause_is_found_by_mouse_by_keyboard_and_by_address() {
    let out = training_loop(&only(Format::Report));
    use_page(&out, "a_cause_is_found_by_mouse_by_keyboard_and_by_address");
}

#[test]
fn a_long_run_is_small_and_can_be_searched() {
    let out = Converted::new(
        |folder| sample::steps(folder, 50_000),
        &only(Format::Report),
    );
    assert!(out.text("report.html").len() < 2_500_000);
    use_page(&out, "a_long_run_is_small_and_can_be_searched");
}

#[test]
fn filters_and_empty_spans_are_explained() {
    let mut options = only(Format::Report);
    options.kernel_filter.exclude = Some(containing(&["relu"]));
    options.kernel_filter.iterations = vec![1..=1, 3..=u64::MAX];
    options.selection.to = Some(45_000_000);
    use_page(
        &training_loop(&options),
        "filters_and_empty_spans_are_explained",
    );
}

#[test]
fn what_had_not_ended_comes_first() {
    let out = Converted::new(sample::hung, &only(Format::Report));
    use_page(&out, "what_had_not_ended_comes_first");
}

#[test]
fn what_was_not_kept_or_not_captured_is_explained() {
    // Two windows of calls, whose arguments are 20 MB in all.
    let events = |_: &Tables, sink: &mut dyn Sink| {
        for base in [0, 9_000_000] {
            for start in (base..base + 1_000_000).step_by(200) {
                let value = format!("{start:02000}");
                let arguments = [Argument {
                    name: "text",
                    type_name: &"char*",
                    mangled_type: None,
                    value: &value,
                }];
                let call = Call {
                    arguments: Some(&arguments),
                    ..Call::default()
                };
                sink.activity(Activity::new(
                    "log",
                    start,
                    start + 100,
                    Detail::Call(&call),
                ))?;
            }
            sink.activity(Activity::new(
                "window",
                base,
                base + 1_000_000,
                Detail::Window,
            ))?;
        }
        Ok(())
    };
    let source = InMemory::new(Identity::default(), Tables::default(), events);
    let out = Converted::of(source, &only(Format::Report));
    assert!(out.text("report.html").len() < 9_000_000);
    use_page(&out, "what_was_not_kept_or_not_captured_is_explained");
}

/// `size` stands for the bytes of its recording.
fn process(rank: u32, size: u64, kernels: u64, length: u64) -> InMemory {
    let identity = Identity {
        pid: 9 + rank,
        rank: Some(rank),
        ..Identity::default()
    };
    let mut source = InMemory::new(identity, tables(), move |tables, sink| {
        let mut work = Work::default();
        work.place.device = GPU;
        (0..kernels).try_for_each(|id| {
            let (start, dispatch) = (1000 * id, Dispatch::new(id + 1, &tables.kernels[&2]));
            let kernel = Detail::Kernel(&work, &dispatch);
            sink.activity(Activity::new("", start, start + length, kernel))
        })
    });
    source.size = size;
    source
}

#[test]
fn events_past_the_room_are_bands_that_the_tables_count() {
    // So many large ranks leave each 64 KiB.
    let ranks =
        (0..1024).map(|rank| process(rank, 1 << 30, if rank == 0 { 20_000 } else { 0 }, 500));
    let out = Converted::of_all(ranks.collect(), &only(Format::Report));
    use_page(&out, "events_past_the_room_are_bands_that_the_tables_count");
}

#[test]
fn the_slow_rank_and_its_kernel_are_shown() {
    let ranks = [300, 300, 900].into_iter().zip(0..);
    let ranks = ranks.map(|(length, rank)| process(rank, 0, 10, length));
    let out = Converted::of_all(ranks.collect(), &only(Format::Report));
    use_page(&out, "the_slow_rank_and_its_kernel_are_shown");
}
