//! What the page says of the whole run: what it was, what the view leaves out, and its analysis.

use std::io;
use std::ops::RangeInclusive;

use rocscope_analysis::units::Time;
use rocscope_analysis::{Analysis, Cost, HabitKind, IdleCause, MAX_ROWS};
use rocscope_model::{Kind, State, Trace, clip};
use serde_json::{Value, json};

use super::MAX_NAME;
use super::facts::SINGULAR;
use crate::support::text::put;

fn put_item(out: &mut Vec<u8>, item: &Value) {
    // No text may end the script element that holds it.
    put!(out, ",\n", &*item.to_string().replace('<', "\\u003c"));
}

pub fn put_run(out: &mut Vec<u8>, trace: &Trace) {
    let command = trace.identities().next().map(|it| it.command.join(" "));
    let span = [trace.span.start(), trace.span.end()].map(|it| it.saturating_sub(trace.origin));
    let causes = IdleCause::ALL.map(|it| json!([it, it.label()]));
    let habits = HabitKind::ALL.map(|it| json!([it, it.label()]));
    let run = json!({
        "command": clip(&command.unwrap_or_default(), MAX_NAME),
        "origin": trace.origin.to_string(),
        "span": span,
        "filters": filters(trace),
        "kinds": Kind::ALL.map(|it| it.info().label).as_slice(),
        "states": State::ALL.map(State::name),
        "singular": SINGULAR,
        "labels": causes.iter().chain(&habits).collect::<Vec<_>>(),
    });
    put_item(out, &json!(["run", run]));
}

/// A sentence for each way in which the view differs from what was recorded.
fn filters(trace: &Trace) -> Vec<String> {
    let (kernels, selection) = (&trace.view.kernel_filter, &trace.view.selection);
    let span = match (selection.from.map(Time), selection.to.map(Time)) {
        (Some(from), Some(to)) => Some(format!("from {from} to {to}")),
        (Some(from), None) => Some(format!("from {from} on")),
        (None, Some(to)) => Some(format!("up to {to}")),
        (None, None) => None,
    };
    let (include, exclude) = (kernels.include.as_ref(), kernels.exclude.as_ref());
    let sentences = [
        span.map(|it| format!("Only events {it} are shown.")),
        numbers(&selection.ranks, u32::MAX).map(|it| format!("Only ranks {it} are shown.")),
        include.map(|it| format!("Only kernels that match {it:?} are shown.")),
        exclude.map(|it| format!("Kernels that match {it:?} are left out.")),
        numbers(&kernels.iterations, u64::MAX)
            .map(|it| format!("Only dispatches {it} of each kernel are shown.")),
        (trace.view.rename_kernels).then(|| "Kernels are named after their ranges.".into()),
    ];
    sentences.into_iter().flatten().collect()
}

/// Such as `0, 2–4, 7 and up`.
fn numbers<T: std::fmt::Display + PartialEq>(
    ranges: &[RangeInclusive<T>],
    endless: T,
) -> Option<String> {
    let texts = ranges.iter().map(|it| match (it.start(), it.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) if *last == endless => format!("{first} and up"),
        (first, last) => format!("{first}–{last}"),
    });
    (!ranges.is_empty()).then(|| texts.collect::<Vec<_>>().join(", "))
}

pub fn put_analysis(out: &mut Vec<u8>, mut analysis: Analysis, trace: &Trace) -> io::Result<()> {
    let whole = |rows: &[Cost]| {
        let total = rows.iter().map(|it| it.time.sum);
        json!({"rows": rows.len(), "total_ns": total.fold(0, u64::saturating_add)})
    };
    let problems: Vec<_> = trace.problems().iter().map(ToString::to_string).collect();
    let more = json!({
        "problems": problems,
        "kernels": whole(&analysis.kernels),
        "calls": whole(&analysis.calls),
        "ranges": analysis.ranges.len(),
        "counters": analysis.counters.len(),
        "rooflines": analysis.rooflines.iter().map(|it| it.kernels.len()).collect::<Vec<_>>(),
    });
    analysis.kernels.truncate(MAX_ROWS);
    analysis.calls.truncate(MAX_ROWS);
    analysis.ranges.truncate(MAX_ROWS);
    analysis.counters.truncate(MAX_ROWS);
    (analysis.rooflines.iter_mut()).for_each(|it| it.kernels.truncate(MAX_ROWS));
    for [time, _] in analysis.memory.iter_mut().flat_map(|it| &mut it.levels) {
        *time = time.saturating_sub(trace.origin);
    }
    let mut analysis = serde_json::to_value(analysis)?;
    fit_to_page(&mut analysis, trace.origin);
    put_item(out, &json!(["analysis", analysis, more]));
    Ok(())
}

/// Cuts names, and counts times from `origin`, since JavaScript's numbers have only 53 bits.
fn fit_to_page(value: &mut Value, origin: u64) {
    match value {
        Value::String(text) => *text = clip(text, MAX_NAME).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|it| fit_to_page(it, origin)),
        Value::Object(members) => {
            for (key, member) in members {
                match (key.as_str(), member.as_u64()) {
                    ("start_ns" | "end_ns", Some(time)) => {
                        *member = time.saturating_sub(origin).into();
                    }
                    _ => fit_to_page(member, origin),
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
