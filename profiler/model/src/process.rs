//! One process of a trace, and passes over its events.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io;
use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use crate::projection::Projector;
use crate::trace::Member;
use crate::wait::Waits;
use crate::{
    Activity, Counts, Detail, Dispatch, EventStream, Identity, Kernel, Place, Problem, Reading,
    Sample, Sink, StreamVisitor, Tables, Trace, View, ratios, secrets,
};

/// One step of a pass over a process. Its times are on the trace's clock.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    Activity(&'a Activity<'a>),
    Sample(&'a Sample<'a>),
    /// An activity that the view leaves out. It is for figures that depend on all that happened, such
    /// as busy time and the memory in use.
    Excluded(&'a Activity<'a>),
}

pub struct Process<'t> {
    pub identity: &'t Identity,
    pub view: &'t View,
    pub tables: Tables,
    /// Its position in the trace.
    index: usize,
    trace: &'t Trace<'t>,
    member: &'t Member,
    /// `None` if the source could not be loaded.
    stream: Option<Box<dyn EventStream + 't>>,
    /// In the order of the devices.
    device_labels: Vec<String>,
    /// The ids of each kernel's first dispatches, as many as the filter tells apart.
    first_dispatches: FxHashMap<u64, Vec<u64>>,
    passes: Cell<u64>,
}

impl<'t> Process<'t> {
    pub(crate) fn load(trace: &'t Trace<'t>, index: usize) -> Self {
        let (member, view) = (&trace.members[index], trace.view);
        let (tables, stream) = member.note(member.source.load()).unzip();
        let mut tables: Tables = tables.unwrap_or_default();
        for (name, value) in &mut tables.environment {
            *value = secrets::mask_variable(name, value);
        }
        ratios::mark(&mut tables.counters);
        let labels = tables
            .devices
            .iter()
            .map(|device| device.numbered(view.device_numbering));
        let mut process = Self {
            identity: &member.identity,
            view,
            device_labels: labels
                .map(|(noun, number)| format!("{noun} {number}"))
                .collect(),
            tables,
            index,
            trace,
            member,
            stream,
            first_dispatches: FxHashMap::default(),
            passes: Cell::new(1),
        };
        if !view.kernel_filter.iterations.is_empty() {
            process.first_dispatches = process.find_first_dispatches();
        }
        process
    }

    /// Visits every event once, in the order of [`EventStream::read`]. Only `visit`'s errors are
    /// returned: the source's become [`Trace::problems`].
    #[inline]
    pub fn events(&self, visit: impl FnMut(Event) -> io::Result<()>) -> io::Result<()> {
        let mut pass = Pass {
            process: self,
            shift: self.member.shift,
            span: self.trace.span.clone(),
            visit,
            counts: Counts::default(),
            has_failed: false,
        };
        let result = self.read(&mut pass);
        if pass.has_failed {
            return result;
        }
        self.member.note(result);
        self.member.counts.set(pass.counts);
        Ok(())
    }

    /// Like [`Self::events`], with only the activities in the view.
    #[inline]
    pub fn activities(&self, mut visit: impl FnMut(&Activity) -> io::Result<()>) -> io::Result<()> {
        self.events(|event| match event {
            Event::Activity(activity) => visit(activity),
            Event::Sample(_) | Event::Excluded(_) => Ok(()),
        })
    }

    /// Like [`Self::events`], with projections and waits among them.
    #[inline]
    pub fn timeline(&self, mut visit: impl FnMut(Event) -> io::Result<()>) -> io::Result<()> {
        let (mut projector, mut waits) =
            (Projector::new(self.view.group_by_queue), Waits::default());
        let has_gpu = self.tables.devices.iter().any(|device| device.is_gpu);
        self.events(|event| {
            visit(event)?;
            let activity = match event {
                Event::Activity(activity) => activity,
                // What is derived may reach into the selected span from outside it.
                Event::Excluded(activity) if self.passes_filter(activity) => activity,
                Event::Excluded(_) | Event::Sample(_) => return Ok(()),
            };
            let mut derived = |it: &Activity| self.visit_derived(it, &mut visit);
            if has_gpu {
                projector.add(activity, &mut derived)?;
            }
            waits.add(activity, &mut derived)
        })?;
        let mut derived = |it: &Activity| self.visit_derived(it, &mut visit);
        projector.finish(&mut derived)?;
        waits.finish(&mut derived)
    }

    /// Makes `passes` of the passes that follow count as one, in the trace's progress.
    pub fn share_progress(&self, passes: u64) {
        self.passes.set(passes.max(1));
    }

    /// The spans in which everything was recorded, in order and apart. This may take a pass.
    pub fn recorded(&self) -> Vec<Range<u64>> {
        let spans = self
            .stream
            .iter()
            .filter_map(|it| self.member.note(it.recorded()));
        let shifted = |time: u64| time.saturating_add(self.member.shift);
        spans
            .flatten()
            .map(|it| shifted(it.start)..shifted(it.end))
            .collect()
    }

    /// The ELF file of one of its code objects, if that was kept.
    pub fn code_image(&self, id: u64) -> io::Result<Option<Vec<u8>>> {
        self.member.source.code_image(id)
    }

    /// As in [`Self::events`], only `visit`'s errors are returned.
    pub(crate) fn thread_streams(&self, visit: StreamVisitor) -> io::Result<()> {
        let mut has_failed = false;
        let result = (self.member.source).thread_streams(&mut |dispatch, streams| {
            visit(dispatch, streams).inspect_err(|_| has_failed = true)
        });
        if has_failed {
            return result;
        }
        self.member.note(result);
        Ok(())
    }

    pub fn trace(&self) -> &'t Trace<'t> {
        self.trace
    }

    /// Where on a GPU it is drawn: its stream or its queue, as the view asks.
    #[inline]
    pub fn place(&self, activity: &Activity) -> Option<Place> {
        activity
            .place()
            .map(|place| place.grouped(self.view.group_by_queue))
    }

    /// Such as `Agent 1` or `GPU 0`, as the view asks.
    #[inline]
    pub fn device_label(&self, id: u64) -> Option<&str> {
        let index = self
            .tables
            .devices
            .iter()
            .position(|device| device.id == id)?;
        self.device_labels.get(index).map(String::as_str)
    }

    /// Such as `GPU 0 (gfx942)`.
    pub fn device_title(&self, id: u64) -> String {
        self.tables
            .device(id)
            .map_or("Unknown device".into(), |it| {
                format!("{} {} ({})", it.type_name(), it.type_index, it.name)
            })
    }

    pub fn thread_label(&self, thread: u32) -> String {
        match self.tables.thread_names.get(&thread) {
            Some(name) => format!("{name} {thread}"),
            None => format!("Thread {thread}"),
        }
    }

    /// Makes one of its own ids unique in the trace. The first process keeps its ids.
    #[inline]
    pub fn unique(&self, id: u64) -> u64 {
        id.wrapping_add((self.index as u64) << 40)
    }

    /// The name that the view gives a dispatch in place of its kernel's.
    #[inline]
    pub fn new_name<'d>(&self, dispatch: &Dispatch<'d>) -> Option<&'d str> {
        dispatch.label.filter(|_| self.view.rename_kernels)
    }

    /// How many events were dropped while it ran.
    pub fn lost_events(&self) -> u64 {
        let lost = |problem: Problem| match problem {
            Problem::Lost { records, .. } => records,
            Problem::Unreadable { .. } | Problem::Unwritable { .. } => 0,
        };
        self.member
            .source
            .problems()
            .into_iter()
            .map(lost)
            .fold(0, u64::saturating_add)
    }

    fn read(&self, sink: &mut dyn Sink) -> io::Result<()> {
        self.stream
            .iter()
            .try_for_each(|stream| stream.read(&self.tables, sink))
    }

    fn visit_derived(
        &self,
        activity: &Activity,
        visit: &mut impl FnMut(Event) -> io::Result<()>,
    ) -> io::Result<()> {
        match overlaps(&self.trace.span, activity.start, activity.end) {
            true => visit(Event::Activity(activity)),
            false => Ok(()),
        }
    }

    #[inline(always)]
    fn passes_filter(&self, activity: &Activity) -> bool {
        let Detail::Kernel(_, dispatch) = activity.detail else {
            return true;
        };
        self.passes_kernel_filter(dispatch.kernel, dispatch.id)
    }

    #[inline]
    fn passes_kernel_filter(&self, kernel: &Kernel, dispatch: u64) -> bool {
        let wanted = &self.view.kernel_filter.iterations;
        let iteration = || {
            let first = self.first_dispatches.get(&kernel.id);
            first.map_or(0, |ids| ids.partition_point(|&id| id < dispatch)) as u64 + 1
        };
        kernel.passes_patterns(self.view)
            && (wanted.is_empty() || wanted.iter().any(|it| it.contains(&iteration())))
    }

    /// Dispatches come as they end, but are counted as they were launched.
    fn find_first_dispatches(&self) -> FxHashMap<u64, Vec<u64>> {
        let bounds = self
            .view
            .kernel_filter
            .iterations
            .iter()
            .flat_map(|it| [*it.start(), *it.end()]);
        let limit = bounds.filter(|&bound| bound != u64::MAX).max().unwrap_or(0);
        let mut first = FirstDispatches {
            ids: FxHashMap::default(),
            limit,
        };
        self.member.note(self.read(&mut first));
        first
            .ids
            .into_iter()
            .map(|(kernel, ids)| (kernel, ids.into_iter().collect()))
            .collect()
    }
}

#[inline]
fn overlaps(span: &RangeInclusive<u64>, start: u64, end: u64) -> bool {
    end >= *span.start() && start <= *span.end()
}

/// Applies the view to what a source gives.
struct Pass<'p, F> {
    process: &'p Process<'p>,
    /// The member's and the trace's, which are needed for each event.
    shift: u64,
    span: RangeInclusive<u64>,
    visit: F,
    counts: Counts,
    /// The error that ended the pass was `visit`'s.
    has_failed: bool,
}

impl<F: FnMut(Event) -> io::Result<()>> Pass<'_, F> {
    #[inline(always)]
    fn deliver(&mut self, event: Event) -> io::Result<()> {
        (self.visit)(event).inspect_err(|_| self.has_failed = true)
    }
}

impl<F: FnMut(Event) -> io::Result<()>> Sink for Pass<'_, F> {
    fn activity(&mut self, mut activity: Activity) -> io::Result<()> {
        let process = self.process;
        activity.start = activity.start.saturating_add(self.shift);
        activity.end = activity.end.saturating_add(self.shift).max(activity.start);
        if let Detail::Kernel(_, dispatch) = activity.detail {
            activity.name = process
                .new_name(dispatch)
                .unwrap_or_else(|| dispatch.kernel.name(process.view));
        }
        let is_kept =
            process.passes_filter(&activity) && overlaps(&self.span, activity.start, activity.end);
        self.counts.activities += u64::from(is_kept);
        self.counts.unfinished += u64::from(is_kept && !activity.is_finished());
        self.deliver(match is_kept {
            true => Event::Activity(&activity),
            false => Event::Excluded(&activity),
        })
    }

    fn sample(&mut self, mut sample: Sample) -> io::Result<()> {
        sample.time = sample.time.saturating_add(self.shift);
        let (process, filter) = (self.process, &self.process.view.kernel_filter);
        let passes_filter = match sample.reading {
            Reading::Counters(_) => true,
            Reading::ProgramCounter(it) => match it.kernel {
                Some(kernel) => process.passes_kernel_filter(kernel, it.dispatch),
                None => filter.include.is_none() && filter.iterations.is_empty(),
            },
        };
        if !passes_filter || !overlaps(&self.span, sample.time, sample.time) {
            return Ok(());
        }
        self.counts.samples += 1;
        self.deliver(Event::Sample(&sample))
    }

    fn advance(&mut self, amount: u64) {
        self.process
            .trace
            .advance(amount / self.process.passes.get());
    }
}

struct FirstDispatches {
    ids: FxHashMap<u64, BTreeSet<u64>>,
    limit: u64,
}

impl Sink for FirstDispatches {
    fn activity(&mut self, activity: Activity) -> io::Result<()> {
        if let Detail::Kernel(_, dispatch) = activity.detail {
            let ids = self.ids.entry(dispatch.kernel.id).or_default();
            ids.insert(dispatch.id);
            if ids.len() as u64 > self.limit {
                ids.pop_last();
            }
        }
        Ok(())
    }

    fn sample(&mut self, _: Sample) -> io::Result<()> {
        Ok(())
    }

    fn advance(&mut self, _: u64) {}
}
