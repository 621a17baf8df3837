//! The one pass over a process: it sums what needs no order, and makes rows of the rest.

use std::io;
use std::ops::Range;
use std::path::Path;

use rocscope_model::{
    Activity, Allocation, Call, Detail, Direction, Event, Kind, Layer, MemoryAction, MemorySpace,
    RangeKind, Role, Sorter, Work, clip,
};
use rustc_hash::FxHashMap;

use crate::catalog::{CallEntry, Catalog, NO_NAME};
use crate::coverage::CoverageBuilder;
use crate::names::range_kind_in;
use crate::rows::{CallClass, MAX_PLACES, MAX_THREADS, MemoryRow, Row, Space, WorkKind, WorkRow};
use crate::unfinished::UnfinishedSurvey;
use crate::{Analysis, Cost, Location, ProcessSummary, Span, Subject, grow};

/// The sweep visits every GPU for each row, so damage must not invent thousands.
const MAX_GPUS: usize = 256;

/// What the numbers in a process's rows stand for.
#[derive(Default)]
pub struct Layout {
    /// Each thread's id, and whether it launches work.
    pub threads: Vec<(u32, bool)>,
    /// Each stream's position in `gpus`, and the runtime's id for it.
    pub places: Vec<(usize, Option<u64>)>,
    pub gpus: Vec<(u64, CoverageBuilder)>,
    pub recorded: Vec<Range<u64>>,
    /// Whether any call or kernel is known to be a collective.
    pub has_collectives: bool,
}

pub struct Survey {
    pub rows: Sorter<4>,
    pub layout: Layout,
    pub has_calls: bool,
}

struct Reader<'a> {
    subject: Subject<'a>,
    catalog: &'a mut Catalog,
    survey: Survey,
    threads: FxHashMap<u32, u32>,
    places: FxHashMap<(u64, Option<u64>), u16>,
    /// The latest keys of those two, and their values. The next event mostly has the same.
    latest_thread: Option<(u32, u32)>,
    latest_place: Option<((u64, Option<u64>), u16)>,
    range_kind: String,
    overhead: u64,
}

pub fn read(
    subject: Subject,
    catalog: &mut Catalog,
    analysis: &mut Analysis,
    scratch_folder: &Path,
) -> io::Result<Survey> {
    let (process, mut unfinished) = (subject.process, UnfinishedSurvey::default());
    let mut reader = Reader {
        subject,
        catalog,
        survey: Survey {
            rows: Sorter::new(scratch_folder.into()),
            layout: Layout::default(),
            has_calls: false,
        },
        threads: FxHashMap::default(),
        places: FxHashMap::default(),
        latest_thread: None,
        latest_place: None,
        range_kind: String::new(),
        overhead: 0,
    };
    if process.tables.devices.iter().any(|device| device.is_gpu) {
        reader.survey.layout.recorded = process.recorded();
    }
    process.events(|event| match event {
        Event::Activity(activity) => {
            analysis.events += 1;
            if !activity.is_finished() {
                unfinished.add(subject, activity, reader.catalog);
            }
            reader.add(activity, activity.is_finished())
        }
        Event::Excluded(activity) => reader.add(activity, false),
        Event::Sample(_) => Ok(()),
    })?;
    unfinished.finish(&mut analysis.unfinished);
    let identity = process.identity;
    analysis.processes.push(ProcessSummary {
        label: identity.label(),
        pid: identity.pid,
        rank: identity.rank,
        span: Span::new(identity.start, identity.end),
        overhead_ns: reader.overhead,
    });
    Ok(reader.survey)
}

impl Cost {
    #[inline]
    pub(crate) fn add(&mut self, location: Location) {
        let duration = location.span.duration();
        if self.time.is_empty() || duration > self.time.max {
            self.longest = location;
        }
        self.time.add(duration);
    }
}

impl Reader<'_> {
    #[inline]
    fn add(&mut self, activity: &Activity, counts: bool) -> io::Result<()> {
        let (mut time, end) = (activity.start, activity.end);
        let device = activity.work().map(|work| work.place.device);
        let location = (self.subject).location(device, activity.thread, Span::new(time, end));
        let counted = counts.then_some(location);
        let row = match activity.detail {
            Detail::Range(kind @ (RangeKind::Thread | RangeKind::Process)) => Some(Row::Range {
                end,
                name: self.range(activity.name, counted),
                nests: kind == RangeKind::Thread,
                counts,
            }),
            Detail::Call(call) => self.call(activity, call, counted),
            Detail::Kernel(work, _) | Detail::Copy(work, _) | Detail::Fill(work, _) => {
                time = activity.queued_at().unwrap_or(time);
                self.work(activity, work, counted)
            }
            Detail::Allocation(allocation) => Some(self.memory(allocation)),
            Detail::Overhead => {
                grow(
                    &mut self.overhead,
                    counted.map_or(0, |it| it.span.duration()),
                );
                Some(Row::Call {
                    end,
                    name: NO_NAME,
                    class: CallClass::Profiler,
                    stream: 0,
                })
            }
            Detail::Range(RangeKind::Mark)
            | Detail::GraphLaunch(_)
            | Detail::Barrier(_)
            | Detail::DriverEvent(_)
            | Detail::Window
            | Detail::Projection(_)
            | Detail::Wait(_) => None,
        };
        let Some(row) = row else { return Ok(()) };
        let thread = match self.latest_thread {
            Some((id, number)) if id == activity.thread => number,
            _ => self.thread(activity.thread)?,
        };
        self.survey.layout.threads[thread as usize].1 |= device.is_some();
        self.survey.rows.push(row.pack(time, thread))
    }

    fn thread(&mut self, id: u32) -> io::Result<u32> {
        let threads = &mut self.survey.layout.threads;
        let number = *self.threads.entry(id).or_insert_with(|| {
            threads.push((id, false));
            threads.len() as u32 - 1
        });
        self.latest_thread = Some((id, number));
        match threads.len() > MAX_THREADS {
            true => Err(io::Error::other(format!(
                "it has more than {MAX_THREADS} threads"
            ))),
            false => Ok(number),
        }
    }

    #[inline]
    fn range(&mut self, text: &str, counted: Option<Location>) -> u32 {
        let (name, entry) = (self.catalog.ranges).entry(range_kind_in(text, &mut self.range_kind));
        if let Some(location) = counted
            && (location.span.duration() > entry.cost.longest.span.duration()
                || entry.cost.longest_name.is_empty())
        {
            (entry.cost.longest, entry.cost.longest_name) = (location, clip(text, 1000).into());
        }
        name
    }

    #[inline]
    fn call(&mut self, activity: &Activity, call: &Call, counted: Option<Location>) -> Option<Row> {
        let (name, entry) = self.catalog.calls.entry(activity.name);
        // A load is a part of the call around it, and no call of its own.
        let counted = counted.filter(|_| call.layer != Layer::Loader);
        counted.inspect(|&location| entry.cost.add(location));
        self.survey.has_calls |= matches!(call.layer, Layer::Runtime | Layer::Driver);
        self.survey.layout.has_collectives |= call.layer == Layer::Collectives;
        Some(Row::Call {
            end: activity.end,
            name,
            class: classify(call, entry)?,
            stream: call.stream.unwrap_or(0),
        })
    }

    #[inline]
    fn work(&mut self, activity: &Activity, work: &Work, counted: Option<Location>) -> Option<Row> {
        let key = (work.place.device, work.place.stream);
        let place = match self.latest_place {
            Some((latest, place)) if latest == key => place,
            _ => self.place(key.0, key.1)?,
        };
        self.latest_place = Some((key, place));
        let layout = &mut self.survey.layout;
        let gpu = &mut layout.gpus[layout.places[usize::from(place)].0];
        gpu.1.add(activity, &layout.recorded);
        if !activity.is_finished() {
            return None;
        }
        let (name, entry) = self.catalog.kernels.entry(activity.name);
        layout.has_collectives |= entry.is_collective;
        entry.own_longest = entry.own_longest.max(Some(activity.duration()));
        if let Some(location) = counted {
            entry.cost.add(location);
            (activity.launch_delay()).inspect(|&delay| entry.cost.launch_delay.add(delay));
            if let Detail::Kernel(_, dispatch) = activity.detail
                && !dispatch.counters.is_empty()
            {
                let tables = &self.subject.process.tables;
                (self.catalog.counters).add(tables, name, location, dispatch.counters);
            }
        }
        let kind = match activity.transfer().and_then(|it| it.direction) {
            _ if activity.kind() == Kind::Kernel => WorkKind::Kernel,
            Some(Direction::DeviceToHost | Direction::HostToHost) => WorkKind::ToHost,
            Some(Direction::HostToDevice) => WorkKind::ToDevice,
            Some(Direction::DeviceToDevice) | None => WorkKind::OnDevice,
        };
        Some(Row::Work(WorkRow {
            start: activity.start,
            end: activity.end,
            name,
            place,
            kind,
            is_in_graph: work.graph.is_some(),
            counts: counted.is_some(),
        }))
    }

    /// Streams beyond what a row can tell apart share one place on their GPU.
    fn place(&mut self, device: u64, stream: Option<u64>) -> Option<u16> {
        if let Some(&place) = self.places.get(&(device, stream)) {
            return Some(place);
        }
        let Layout { places, gpus, .. } = &mut self.survey.layout;
        if stream.is_some() && places.len() >= MAX_PLACES - MAX_GPUS {
            return self.place(device, None);
        }
        let gpu = gpus.iter().position(|it| it.0 == device).or_else(|| {
            (gpus.len() < MAX_GPUS).then(|| {
                gpus.push((device, CoverageBuilder::default()));
                gpus.len() - 1
            })
        })?;
        let place = places.len() as u16;
        places.push((gpu, stream));
        self.places.insert((device, stream), place);
        Some(place)
    }

    fn memory(&self, allocation: &Allocation) -> Row {
        let mut devices = self.subject.process.tables.devices.iter();
        let device = devices.position(|it| it.is_gpu && it.id == allocation.device);
        let device = device
            .and_then(|it| u16::try_from(it).ok())
            .unwrap_or(u16::MAX);
        let address = allocation.address.unwrap_or(0);
        let (space, key) = match allocation.space {
            MemorySpace::Ordinary => (Space::Ordinary, address),
            MemorySpace::Virtual => (Space::Virtual, address),
            MemorySpace::Scratch {
                queue, alternate, ..
            } => (Space::Scratch, queue << 2 | u64::from(alternate) << 1 | 1),
        };
        Row::Memory(MemoryRow {
            allocates: allocation.action == MemoryAction::Allocate,
            device,
            bytes: allocation.bytes.unwrap_or(0),
            key,
            space,
        })
    }
}

/// `None` for what need not nest on its thread.
#[inline]
fn classify(call: &Call, entry: &CallEntry) -> Option<CallClass> {
    Some(match call.role {
        Role::Launch | Role::Fill => CallClass::Launch,
        Role::Copy if entry.is_asynchronous => CallClass::AsynchronousCopy,
        Role::Copy => CallClass::Copy,
        Role::WaitDevice => CallClass::DeviceWait,
        Role::WaitStream | Role::WaitEvent => CallClass::Wait,
        Role::StreamWaitsForEvent => CallClass::StreamWaitsForEvent,
        Role::RecordEvent => CallClass::Other,
        Role::Other => match call.layer {
            Layer::Runtime | Layer::Driver => entry.class_by_name,
            Layer::Collectives => CallClass::Collective,
            Layer::Markers | Layer::VideoDecode | Layer::ImageDecode | Layer::Other => {
                CallClass::Operator
            }
            Layer::Loader => CallClass::Load,
            Layer::OpenMp => return None,
        },
    })
}
