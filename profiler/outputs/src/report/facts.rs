//! What the page shows of a selected slice, as a few numbers that differ little from slice to slice.

use std::io;

use rocscope_model::{Activity, CounterValue, Detail, Field, Process, Value, clip};

use super::MAX_NAME;
use super::texts::{Shelf, Texts};
use crate::support::text::{Json, Real, put};
use crate::support::varint::put_varint;

/// The id, the range's id, the thread, three lists, and the values of the singular fields.
pub const COLUMNS: usize = 8;

/// The difference of two such numbers, with its sign, is still exact in JavaScript.
const MAX_NUMBER: u64 = (1 << 52) - 1;

/// How many of the last columns hold fields that are new in nearly every event. Lists have `null` there.
pub const SINGULAR: usize = 2;

fn is_singular(field: Field) -> bool {
    use Field::*;
    matches!(
        field,
        Dispatch | LaunchDelay | QueuedFor | Busy | WaitOnRecord
    )
}

/// `scratch` only saves allocations.
#[inline]
pub fn columns(
    out: &mut Vec<u8>,
    texts: &mut Texts,
    scratch: &mut Vec<u8>,
    process: &Process,
    activity: &Activity,
) -> io::Result<[u64; COLUMNS]> {
    let (mut singular, mut count) = ([0; SINGULAR], 0);
    scratch.clear();
    process.fields(activity, |field, value| {
        put!(scratch, ",[\"", field.name(), "\",");
        match value {
            Value::Number(number) if is_singular(field) && count < SINGULAR => {
                (singular[count], count) = (number, count + 1);
                put!(scratch, "null");
            }
            Value::Number(number) => put!(scratch, "\"", number, "\""),
            Value::Signed(number) => put!(scratch, "\"", number, "\""),
            Value::Address(address) => put!(scratch, format_args!("\"{address:#x}\"")),
            Value::Dimensions([x, y, z]) => put!(scratch, "\"", x, " × ", y, " × ", z, "\""),
            Value::Text(text) => put!(scratch, Json(&clip(text, MAX_NAME))),
            Value::True => put!(scratch, "\"yes\""),
        }
        put!(scratch, "]");
    });
    let fields = texts.list(out, Shelf::Fields, scratch);
    scratch.clear();
    put_values(scratch, process, activity)?;
    let values = texts.list(out, Shelf::Values, scratch);
    let columns = [
        activity.origin(),
        activity.range,
        activity.thread.into(),
        fields,
        values,
        texts.stack(out, process, activity.stack),
        singular[0],
        singular[1],
    ];
    Ok(columns.map(|it| it.min(MAX_NUMBER)))
}

/// A call's arguments and result, or a kernel's counters.
#[inline]
fn put_values(out: &mut Vec<u8>, process: &Process, activity: &Activity) -> io::Result<()> {
    if let Detail::Call(call) = activity.detail {
        if let Some(arguments) = call.arguments {
            arguments.each(&mut |it| {
                let (name, value) = (clip(it.name, MAX_NAME), clip(it.value, MAX_NAME));
                put!(out, ",[", Json(&name), ",", Json(&value), "]");
                Ok(())
            })?;
        }
        if let Some(result) = call.result {
            put!(out, ",[\"result\",\"", result, "\"]");
        }
    } else if let Detail::Kernel(_, dispatch) = activity.detail {
        for CounterValue { counter, value } in process.tables.counter_totals(dispatch.counters) {
            let name = clip(process.tables.counter_name(counter), MAX_NAME);
            put!(out, ",[", Json(&name), ",", Real(value), "]");
        }
    }
    Ok(())
}

/// Writes each column's step from the slice before, where it differs from the step before that.
#[derive(Default)]
pub struct Steps {
    values: [u64; COLUMNS],
    steps: [i64; COLUMNS],
}

impl Steps {
    /// A byte with a bit for each new step, and then those steps, each with its sign in its lowest bit.
    #[inline]
    pub fn put(&mut self, out: &mut Vec<u8>, values: [u64; COLUMNS]) {
        let mask = out.len();
        out.push(0);
        for (column, value) in values.into_iter().enumerate() {
            let step = value as i64 - self.values[column] as i64;
            if step != self.steps[column] {
                out[mask] |= 1 << column;
                put_varint(out, step.unsigned_abs() << 1 | u64::from(step < 0));
                self.steps[column] = step;
            }
        }
        self.values = values;
    }
}
