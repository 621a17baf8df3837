//! The time of one operation in each row, as an SVG with a logarithmic axis.

use crate::results::Results;
use crate::rows::Row;
use crate::table::number;
use crate::workload::Metric;

const WIDTH: f64 = 900.0;
const AXIS_LEFT: f64 = 370.0;
const AXIS_RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 56.0;
const ROW_HEIGHT: f64 = 22.0;
const TICKS: [&str; 6] = ["1 ns", "10 ns", "100 ns", "1 µs", "10 µs", "100 µs"];
const OURS: &str = "#0072b2";
const BASELINE: &str = "#d55e00";
const INK: &str = "#333";

pub fn render(rows: &[Row], results: &Results) -> String {
    let timed = rows
        .iter()
        .filter(|row| matches!(row.metric, Metric::Each | Metric::EachOnItsThread));
    let points: Vec<_> = timed
        .filter_map(|row| {
            let (ours, baseline) = results.of(row);
            Some((&row.name, ours?, baseline))
        })
        .collect();
    let bottom = TOP + ROW_HEIGHT * points.len() as f64;
    let height = bottom + 32.0;

    let mut svg = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(
            16.0,
            24.0,
            "start",
            INK,
            "Nanoseconds for one operation (less is better)",
        ),
        dot(AXIS_LEFT, 24.0, OURS),
        text(AXIS_LEFT + 10.0, 24.0, "start", OURS, "rocscope"),
    ];
    if points.iter().any(|(_, _, baseline)| baseline.is_some()) {
        svg.push(dot(AXIS_LEFT + 100.0, 24.0, BASELINE));
        svg.push(text(AXIS_LEFT + 110.0, 24.0, "start", BASELINE, "baseline"));
    }
    for (power, label) in TICKS.iter().enumerate() {
        let x = position(10f64.powi(power as i32));
        svg.push(format!(
            r##"<path d="M{x:.1} {}V{bottom}" stroke="#ddd"/>"##,
            TOP - 12.0
        ));
        svg.push(text(x, bottom + 14.0, "middle", INK, label));
    }
    for (index, &(name, ours, baseline)) in points.iter().enumerate() {
        let y = TOP + ROW_HEIGHT * index as f64;
        svg.push(text(16.0, y, "start", INK, name));
        if let Some(baseline) = baseline {
            let (from, to) = (position(ours), position(baseline));
            svg.push(format!(
                r##"<path d="M{from:.1} {y}H{to:.1}" stroke="#999"/>"##
            ));
            svg.push(labelled_dot(baseline, y, BASELINE, baseline < ours));
        }
        svg.push(labelled_dot(
            ours,
            y,
            OURS,
            baseline.is_none_or(|baseline| ours <= baseline),
        ));
    }
    svg.join("\n") + "\n</svg>\n"
}

fn position(nanoseconds: f64) -> f64 {
    let fraction = nanoseconds.max(1.0).log10() / (TICKS.len() - 1) as f64;
    AXIS_LEFT + fraction.min(1.0) * (AXIS_RIGHT - AXIS_LEFT)
}

fn labelled_dot(nanoseconds: f64, y: f64, colour: &str, label_on_left: bool) -> String {
    let x = position(nanoseconds);
    let (offset, anchor) = if label_on_left {
        (-8.0, "end")
    } else {
        (8.0, "start")
    };
    dot(x, y, colour) + &text(x + offset, y, anchor, colour, &number(nanoseconds))
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y}" r="4.5" fill="{colour}"/>"#)
}

/// `y` is the middle of the line.
fn text(x: f64, y: f64, anchor: &str, colour: &str, content: &str) -> String {
    let y = y + 4.0;
    format!(r#"<text x="{x:.1}" y="{y}" text-anchor="{anchor}" fill="{colour}">{content}</text>"#)
}
