//! GPU time by the stack that asked for it, as the folded stacks that flame graph viewers read.

use std::collections::BTreeMap;
use std::io;

use rocscope_model::{Stack, Trace};

use crate::Options;
use crate::support::files::Files;

const FILE: &str = "stacks.folded";

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let mut file = files.text(FILE)?;
    let mut lines = BTreeMap::<String, u64>::new();
    for process in trace.processes() {
        let mut times = BTreeMap::<u64, BTreeMap<String, u64>>::new();
        process.activities(|activity| {
            if activity.work().is_some() && activity.is_finished() {
                let by_name = times.entry(activity.stack).or_default();
                match by_name.get_mut(activity.name) {
                    Some(time) => *time = time.saturating_add(activity.duration()),
                    None => drop(by_name.insert(activity.name.into(), activity.duration())),
                }
            }
            Ok(())
        })?;
        for (stack, by_name) in times {
            let callers = process.tables.stacks.get(&stack).map(callers);
            let callers = callers.unwrap_or_default();
            for (name, time) in by_name {
                let total = lines.entry(callers.clone() + &escaped(&name)).or_default();
                *total = total.saturating_add(time);
            }
        }
    }
    for (frames, time) in lines {
        file.buffer.extend(format!("{frames} {time}\n").as_bytes());
        file.end_record("")?;
    }
    file.finish("")
}

/// The outermost first, each followed by a semicolon.
fn callers(stack: &Stack) -> String {
    let frames = stack.frames.iter().rev().map(|it| escaped(&it.to_string()));
    let cut = stack.is_cut.then(|| "…".to_owned());
    cut.into_iter().chain(frames).map(|it| it + ";").collect()
}

/// The format has no way to quote its separators.
fn escaped(name: &str) -> String {
    name.replace(';', ",").replace(char::is_control, " ")
}
