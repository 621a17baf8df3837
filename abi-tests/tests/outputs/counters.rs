//! Counters in our own views, and the roofline, on values that are chosen here.

use rocscope_analysis::roofline;
use rocscope_model::*;
use rocscope_outputs::{Format, Options};
use serde_json::{Value, json};

use crate::report::use_page;
use crate::{Converted, column, having};

/// It peaks at 1,600 GB/s, and at 102,400 GFLOP/s in 16 bits or 25,600 in 32.
const GPU: u64 = 5;

type Values = &'static [(&'static str, f64)];

const HALF_OF_MEMORY: Values = &[
    ("FETCH_SIZE", 0.75 * 781_250.0),
    ("WRITE_SIZE", 0.25 * 781_250.0),
    ("SQ_INSTS_VALU_FMA_F32", 1_562_500.0),
    ("TCC_HIT_sum", 1.0),
    ("TCC_MISS_sum", 9.0),
];
const MATRICES: Values = &[
    ("FETCH_SIZE", 150_000.0),
    ("SQ_INSTS_VALU_MFMA_MOPS_BF16", 300e6),
    ("TCC_HIT_sum", 3.0),
    ("TCC_MISS_sum", 1.0),
];
/// A kernel, its microseconds, its occupancy, its two instances of `HIT_PERCENT`, and its other counters.
const DISPATCHES: [(&str, u64, f64, [f64; 2], Values); 4] = [
    ("gemm", 1000, 80.0, [90.0, 70.0], MATRICES),
    ("gemm", 3000, 40.0, [50.0, 30.0], MATRICES),
    ("<i>axpy", 1000, 100.0, [10.0, 10.0], HALF_OF_MEMORY),
    (
        "fill",
        800,
        25.0,
        [0.0, 0.0],
        &[("WRITE_SIZE", 1_048_576.0)],
    ),
];

fn source() -> InMemory {
    let counter = |name: &str| Counter {
        name: name.into(),
        devices: vec![GPU],
        expression: match name {
            "HIT_PERCENT" => Some("100*HIT_RATE".into()),
            "HIT_RATE" => Some("TCC_HIT/(TCC_HIT+TCC_MISS)".into()),
            "OccupancyPercent" => Some("SQ_WAVE_CYCLES/GRBM_GUI_ACTIVE".into()),
            _ => None,
        },
        ..Counter::default()
    };
    let own = ["HIT_RATE", "HIT_PERCENT"].map(String::from);
    let names = own.into_iter().chain(roofline::counters());
    let properties = [
        ("device_id", 1),
        ("cu_count", 100),
        ("max_engine_clk_fcompute", 1000),
    ];
    let tables = Tables {
        devices: vec![Device {
            id: GPU,
            is_gpu: true,
            name: "gfx90a".into(),
            properties: Properties(properties.map(|(name, it)| (name.into(), it)).into()),
            ..Device::default()
        }],
        counters: (0..).zip(names.map(|it| counter(&it))).collect(),
        ..Tables::default()
    };
    InMemory::new(Identity::default(), tables, |tables, sink| {
        let mut start = 0;
        for (id, (name, microseconds, occupancy, hits, others)) in (1..).zip(DISPATCHES) {
            let value = |(&counter, it): (&u64, &Counter)| {
                let given = others.iter().find(|given| given.0 == it.name);
                let value = if it.is_ratio {
                    occupancy
                } else {
                    given.map_or(0.0, |it| it.1)
                };
                CounterValue { counter, value }
            };
            let hits = hits.map(|value| CounterValue { counter: 1, value });
            let others = tables.counters.range(2..).map(value);
            let counters: Vec<_> = hits.into_iter().chain(others).collect();
            let (kernel, mut work) = (Kernel::new(id, name.into()), Work::default());
            work.place.device = GPU;
            let dispatch = Dispatch {
                counters: &counters,
                ..Dispatch::new(id, &kernel)
            };
            let end = start + 1000 * microseconds;
            sink.activity(Activity::new(
                "",
                start,
                end,
                Detail::Kernel(&work, &dispatch),
            ))?;
            start = end;
        }
        Ok(())
    })
}

fn analysis() -> rocscope_analysis::Analysis {
    let view = View::default();
    let trace = Trace::new(Input::from_iter([source()]), &view);
    rocscope_analysis::analyze(&trace, &std::env::temp_dir()).unwrap()
}

#[test]
fn a_ratio_is_never_summed_in_our_own_views() {
    let options = Options {
        formats: vec![Format::Perfetto, Format::Chrome],
        ..Options::default()
    };
    let (out, means) = (
        Converted::of(source(), &options),
        json!([80.0, 40.0, 10.0, 0.0]),
    );
    let events = &out.read("json", "trace.json")["traceEvents"];
    let arguments = column(&having(events, "cat", "kernel"), "args");
    let in_chrome = crate::items(&arguments).map(|it| it["HIT_PERCENT"].as_f64());
    assert_eq!(json!(in_chrome.collect::<Vec<_>>()), means);
    assert_eq!(
        column(&out.read("perfetto", "results.pftrace"), "HIT_PERCENT"),
        means
    );
    let tracks = out.read("counters", "results.pftrace");
    assert_eq!(tracks["Agent [0] PMC HIT_PERCENT"][0], json!([0, 80.0]));

    let gemm = json!(analysis().counters[0])["counters"].take();
    assert_eq!(
        ["HIT_PERCENT", "FETCH_SIZE"].map(|name| having(&gemm, "name", name)[0].take()),
        [
            json!({"name": "HIT_PERCENT", "dispatches": 2, "mean": 50.0, "total": null}),
            json!({"name": "FETCH_SIZE", "dispatches": 2, "mean": 150e3, "total": 300e3})
        ]
    );
}

#[test]
fn the_roofline_is_in_the_analysis_and_on_the_terminal() {
    let analysis = analysis();
    let kernels = &json!(analysis.rooflines[0].kernels);
    let rounded = |it: &Value| (it.as_f64().unwrap() * 1e3).round() / 1e3;
    let figures = |key| [0, 1, 2].map(|kernel| rounded(&kernels[kernel][key]));
    assert_eq!(
        column(kernels, "bound"),
        json!(["compute", "memory", "memory"])
    );
    assert_eq!(figures("share_of_roof"), [0.75, 0.5, 0.839]);
    assert_eq!(figures("flops_per_byte"), [1000.0, 0.25, 0.0]);
    assert_eq!(figures("occupancy"), [0.5, 1.0, 0.25]);
    assert!(
        analysis
            .verdict
            .ends_with("is `gemm`. That is bound by compute, at 75% of the peak.")
    );

    let text = rocscope_analysis::terminal::full(&analysis, 10);
    let lines: Vec<_> = (text
        .lines()
        .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")))
    .collect();
    for line in [
        "gemm 4.00 ms 50.0 75.0 76.8 76800.0 compute 75.0",
        "<i>axpy 1.00 ms 100.0 10.0 800.0 200.0 memory 50.0",
        "gemm FETCH_SIZE 2 150000 300000",
        "HIT_PERCENT 2 50 -",
    ] {
        assert!(lines.iter().any(|it| it == line), "no {line} in\n{text}");
    }
}

#[test]
fn the_roofline_leads_to_its_kernels() {
    let out = Converted::of(source(), &crate::only(Format::Report));
    use_page(&out, "the_roofline_leads_to_its_kernels");
}
