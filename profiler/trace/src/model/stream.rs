//! Turns a recording's records into activities, one chunk at a time.

use std::io;

use rocscope_format::{OverheadKind, Record, Section, WindowEnd};

use super::projection::Projector;
use super::wait::Waits;
use super::{Activity, Detail, Line, Place, Process};
use crate::support::text::lossy;

pub const EVENT_SECTIONS: [Section; 2] = [Section::Events, Section::Open];

/// An event's start and end on its host's clock. What is still open ends as it starts.
#[inline]
pub fn times(record: &Record, section: Section) -> Option<(u64, u64)> {
    let open = section == Section::Open;
    let (start, duration) = match record {
        Record::Dispatch(it) if open => (it.enqueued, 0),
        Record::MemoryCopy(it) if open => (it.enqueued, 0),
        Record::Barrier(it) if open => (it.enqueued, 0),
        Record::Range(it) => (it.start, it.duration),
        Record::Call(it) => (it.start, it.duration),
        Record::Dispatch(it) => (it.start, it.duration),
        Record::MemoryCopy(it) => (it.start, it.duration),
        Record::Allocation(it) => (it.start, it.duration),
        Record::Scratch(it) => (it.start, it.duration),
        Record::Barrier(it) => (it.start, it.duration),
        Record::Overhead(it) => (it.start, it.duration),
        Record::Window(it) => (it.start, it.duration),
        _ => return None,
    };
    Some((start, start.saturating_add(duration)))
}

impl Process<'_> {
    /// Visits the selected activities: each thread's in the order in which they ended, and the
    /// unfinished ones last. Only `visit`'s errors are returned.
    pub fn activities(&self, visit: impl FnMut(&Activity) -> io::Result<()>) -> io::Result<()> {
        self.one_of_several_passes(1, visit)
    }

    /// Like [`Self::activities`], where `passes` of them make the progress of one.
    pub fn one_of_several_passes(
        &self,
        passes: u64,
        mut visit: impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        self.everything(
            passes,
            #[inline(always)]
            |activity| match self.selects(activity) {
                true => visit(activity),
                false => Ok(()),
            },
        )
    }

    /// Like [`Self::activities`], with projections and waits among them.
    pub fn timeline(&self, mut visit: impl FnMut(&Activity) -> io::Result<()>) -> io::Result<()> {
        let mut visit = |activity: &Activity| match self.selects(activity) {
            true => visit(activity),
            false => Ok(()),
        };
        let (mut projector, mut waits) = (Projector::default(), Waits::default());
        let has_gpu = self.agents.iter().any(|agent| agent.is_gpu());
        self.everything(1, |activity| {
            visit(activity)?;
            if has_gpu {
                projector.add(activity, &mut visit)?;
            }
            waits.add(activity, &mut visit)
        })?;
        projector.finish(&mut visit)?;
        waits.finish(&mut visit)
    }

    #[inline]
    fn selects(&self, activity: &Activity) -> bool {
        activity.end >= self.trace.start && activity.start <= self.trace.end
    }

    fn everything(
        &self,
        passes: u64,
        mut visit: impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        let (source, mut buffer) = (self.source, Vec::new());
        let mut counts = [0; 2];
        for (section, count) in EVENT_SECTIONS.into_iter().zip(&mut counts) {
            let mut visit = |activity: &Activity| {
                *count += u64::from(self.selects(activity));
                visit(activity)
            };
            for chunk in source.recording.chunks(section) {
                if let Some(mut records) = source.note(source.recording.load(chunk, &mut buffer)) {
                    while let Some(record) = records.next_in_place() {
                        self.interpret(record, section, &mut visit)?;
                    }
                }
                self.trace.advance(chunk.bytes() / passes);
            }
        }
        let [finished, unfinished] = counts;
        source.activities.set(finished + unfinished);
        source.unfinished.set(unfinished);
        Ok(())
    }

    #[inline(always)]
    fn interpret(
        &self,
        record: &Record,
        section: Section,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some((start, end)) = times(record, section) else {
            return Ok(());
        };
        let text;
        let mut place = None;
        // Without a name of its own, an activity is named after its operation.
        let (detail, name, thread, correlation) = match record {
            Record::Range(it) => {
                text = lossy(it.text);
                (Detail::Range(it), Some(&*text), it.thread, it.id)
            }
            Record::Call(it) => (Detail::Call(it), None, it.thread, it.id),
            Record::Dispatch(it) => {
                let kernel = self.kernels.get(&it.kernel).unwrap_or(&self.unknown_kernel);
                if !kernel.is_wanted(it.id, self.options) {
                    return Ok(());
                }
                text = match self.options.rename_kernels && !it.label.is_empty() {
                    true => lossy(it.label),
                    false => kernel.name(self.options).into(),
                };
                place = Some(self.place(it.agent, it.stream, Line::Queue(it.queue)));
                (Detail::Kernel(it, kernel), Some(&*text), it.thread, it.call)
            }
            Record::MemoryCopy(it) => {
                let to_gpu = self
                    .agent(it.destination_agent)
                    .is_some_and(|it| it.is_gpu());
                let agent = if to_gpu {
                    it.destination_agent
                } else {
                    it.source_agent
                };
                place = Some(self.place(agent, it.stream, Line::Copies));
                (Detail::Copy(it), None, it.thread, it.call)
            }
            Record::Allocation(it) => (Detail::Allocation(it), None, it.thread, it.call),
            Record::Scratch(it) => (Detail::Scratch(it), None, it.thread, it.call),
            Record::Barrier(it) => {
                place = Some(self.place(it.agent, it.stream, Line::Queue(it.queue)));
                (Detail::Barrier, Some("Barrier"), it.thread, it.call)
            }
            Record::Overhead(it) => (Detail::Overhead, Some(overhead_name(it.kind)), it.thread, 0),
            Record::Window(it) => {
                text = format!("Capture window {}{}", it.number, window_note(it.end)).into();
                (Detail::Window, Some(&*text), self.identity.pid, 0)
            }
            _ => return Ok(()),
        };
        let unfinished = section == Section::Open;
        let [start, end] = [start, end].map(|time| time.saturating_add(self.source.shift));
        let mut activity = Activity {
            name: "",
            start,
            end: if unfinished {
                end.max(self.identity.end)
            } else {
                end
            },
            thread,
            correlation,
            unfinished,
            place,
            detail,
        };
        activity.name = name.unwrap_or_else(|| self.operation_name(activity.operation()));
        visit(&activity)
    }

    fn place(&self, agent: u64, stream: u64, by_queue: Line) -> Place {
        let line = match self.options.group_by_queue {
            true => by_queue,
            false => Line::Stream(stream),
        };
        Place { agent, line }
    }
}

fn overhead_name(kind: OverheadKind) -> &'static str {
    match kind {
        OverheadKind::Start => "Starting the recorder",
        OverheadKind::Flush => "Writing records",
        OverheadKind::SaveCodeObject => "Saving a code object",
        OverheadKind::Other => "Recording",
    }
}

fn window_note(end: WindowEnd) -> &'static str {
    match end {
        WindowEnd::Complete => "",
        WindowEnd::SizeLimit => " (size limit)",
        WindowEnd::Aborted => " (stopped early)",
    }
}
