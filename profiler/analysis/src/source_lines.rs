//! Says which line of the program a finding comes from.

use std::io;

use rocscope_model::{Activity, Detail, Frame, Trace};

use crate::{Finding, FindingKind};

/// Adds the line to each finding whose largest instance is an activity with a stack.
pub fn add(trace: &Trace, findings: &mut [Finding]) -> io::Result<()> {
    for (index, process) in trace.processes().enumerate() {
        let mut open: Vec<_> = findings.iter_mut().collect();
        open.retain(|it| it.location.process == index);
        if open.is_empty() || process.tables.stacks.is_empty() {
            continue;
        }
        process.activities(|activity| {
            open.retain_mut(|finding| {
                let stack = is_instance(finding, activity).then_some(&activity.stack);
                let stack = stack.and_then(|id| process.tables.stacks.get(id));
                let Some(Frame {
                    file: Some(file),
                    line: Some(line),
                    ..
                }) = stack.and_then(|it| it.location())
                else {
                    return true;
                };
                let words = if finding.kind == FindingKind::MemoryGrowth {
                    "The last was allocated at"
                } else if finding.kind == FindingKind::Hang {
                    "It was launched at"
                } else {
                    "The worst case comes from"
                };
                finding.detail += &format!(" {words} {file}:{line}.");
                false
            });
            Ok(())
        })?;
    }
    Ok(())
}

fn is_instance(finding: &Finding, activity: &Activity) -> bool {
    let (thread, span) = (finding.location.thread, finding.location.span);
    let has_times = match finding.kind == FindingKind::MemoryGrowth {
        // Its span reaches from the first allocation to the last.
        true => {
            matches!(activity.detail, Detail::Allocation(_))
                && (activity.start..=activity.end).contains(&span.end_ns)
        }
        false => (span.start_ns, span.end_ns) == (activity.start, activity.end),
    };
    has_times && thread.is_none_or(|thread| thread == activity.thread)
}
