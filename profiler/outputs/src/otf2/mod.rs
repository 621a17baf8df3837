//! OTF2, for Vampir and other tools of high-performance computing, with rocprofv3's locations and categories.
//!
//! It wants each location's entries and exits in order of time, so each process's spans are sorted.

mod library;
mod locations;

use std::collections::hash_map::Entry;
use std::path::Path;
use std::{fs, io};

use rocscope_model::{Activity, Event, Kind, NameMap, Process, Sorter, State, Trace};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::support::files::Files;
pub use library::check;
use library::{Archive, Events, TYPE_NUMBER, TYPE_STRING, UNDEFINED};
use locations::{Location, Locations};

const ANCHOR: &str = "results.otf2";

/// The same numbers serve as types of locations and of their groups.
const ON_HOST: u8 = 1;
const ON_ACCELERATOR: u8 = 2;

pub fn file_names() -> Vec<String> {
    [ANCHOR, "results.def", "results"].map(String::from).into()
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let anchor = files.path(ANCHOR)?;
    remove_archive(&anchor)?;
    // The library cannot close an archive that it failed to write, and half of one is unreadable.
    write_archive(trace, &anchor, &files.scratch_folder()).inspect_err(|_| {
        let _ = remove_archive(&anchor);
    })
}

/// Removes only what the library creates, which refuses a folder that exists.
fn remove_archive(anchor: &Path) -> io::Result<()> {
    let folder = anchor.with_extension("");
    let members = fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let members = members.filter(|path| {
        path.extension()
            .is_some_and(|it| it == "evt" || it == "def")
    });
    let files = members.chain([anchor.to_owned(), anchor.with_extension("def")]);
    files
        .filter(|file| file.exists())
        .try_for_each(fs::remove_file)?;
    if folder.exists() {
        fs::remove_dir(folder)
    } else {
        Ok(())
    }
}

/// An activity as the sorter takes it.
struct Span {
    location: u64,
    start: u64,
    end: u64,
    kind: Kind,
    region: u32,
}

impl Span {
    /// Of spans that begin together the longest comes first, and of equal ones the last to come.
    #[inline]
    fn to_row(&self, count: u64) -> [u64; 4] {
        const { assert!(Kind::ALL.len() <= 1 << 8) };
        [
            self.location,
            self.start,
            !self.end,
            !count << 40 | (self.kind as u64) << 32 | u64::from(self.region),
        ]
    }

    #[inline]
    fn from_row([location, start, inverted_end, rest]: [u64; 4]) -> Self {
        let kind = Kind::ALL[usize::from((rest >> 32) as u8)];
        Self {
            location,
            start,
            end: !inverted_end,
            kind,
            region: rest as u32,
        }
    }
}

fn write_archive(trace: &Trace, anchor: &Path, scratch: &Path) -> io::Result<()> {
    let mut archive = Archive::create(anchor)?;
    let attributes = Attributes::define(&mut archive)?;
    let machine = archive.define_node("job", "machine", UNDEFINED)?;
    let (mut hosts, mut regions) = (FxHashMap::default(), Regions::default());
    let (mut first, mut last) = (u64::MAX, 0);
    for process in trace.processes() {
        let hostname = &process.identity.hostname;
        if !hosts.contains_key(hostname) {
            hosts.insert(hostname, archive.define_node(hostname, "node", machine)?);
        }
        let (mut locations, mut spans, mut count) =
            (Locations::default(), Sorter::new(scratch.into()), 0);
        process.timeline(|event| match event {
            Event::Activity(activity @ &Activity { start, end, .. }) => {
                (first, last, count) = (first.min(start), last.max(end), count + 1);
                let (location, region) = (
                    locations.find(&process, activity),
                    regions.find(&mut archive, activity)?,
                );
                spans.push(
                    Span {
                        location,
                        start,
                        end,
                        kind: activity.kind(),
                        region,
                    }
                    .to_row(count),
                )
            }
            Event::Sample(_) | Event::Excluded(_) => Ok(()),
        })?;
        write_locations(
            &mut archive,
            &attributes,
            &process,
            hosts[hostname],
            &locations.all,
            spans,
        )?;
    }
    archive.define_clock(first.min(last), last)?;
    archive.close()
}

struct Attributes {
    category: u32,
    duration: u32,
    /// The strings of the categories, by kind.
    categories: Vec<u32>,
}

impl Attributes {
    fn define(archive: &mut Archive) -> io::Result<Self> {
        // rocprofv3 leaves marks out, and its readers count `marker_api` without them.
        let category = |kind: Kind| {
            if kind == Kind::Mark {
                kind.info().name
            } else {
                kind.category()
            }
        };
        Ok(Self {
            category: archive.define_attribute("category", "tracing category", TYPE_STRING)?,
            duration: archive.define_attribute(
                "duration",
                "nanoseconds, of an event that is drawn without length",
                TYPE_NUMBER,
            )?,
            categories: Kind::ALL
                .into_iter()
                .map(|it| archive.define_string(category(it)))
                .collect::<io::Result<_>>()?,
        })
    }
}

#[derive(Default)]
struct Regions {
    /// The description that they share, and the regions by their names.
    known: FxHashMap<(Kind, State), (u32, NameMap<u32>)>,
}

impl Regions {
    fn find(&mut self, archive: &mut Archive, activity: &Activity) -> io::Result<u32> {
        let key @ (kind, state) = (activity.kind(), activity.state);
        let (description, names) = match self.known.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let description = match state {
                    State::Finished => kind.info().name.to_owned(),
                    State::Running | State::Queued => {
                        format!("{}, unfinished, {}", kind.info().name, state.name())
                    }
                };
                new.insert((archive.define_string(&description)?, NameMap::default()))
            }
        };
        if let Some(&region) = names.get(activity.name) {
            return Ok(region);
        }
        let (role, paradigm) = role_and_paradigm(kind);
        let region = archive.define_region(activity.name, *description, role, paradigm)?;
        names.remember(activity.name, region);
        Ok(region)
    }
}

fn role_and_paradigm(kind: Kind) -> (u8, u8) {
    use Kind::*;
    const FUNCTION: u8 = 1;
    const BARRIER: u8 = 15;
    const DATA_TRANSFER: u8 = 30;
    const ARTIFICIAL: u8 = 31;
    const ALLOCATE: u8 = 35;
    const USER: u8 = 1;
    const OPENMP: u8 = 3;
    const MEASUREMENT_SYSTEM: u8 = 6;
    const HIP: u8 = 23;
    match kind {
        ProcessRange | Range | Mark | MarkerCall | Projection | VideoCall | OtherCall => {
            (FUNCTION, USER)
        }
        RuntimeCall | DriverCall | CollectiveCall | ImageCall | GraphLaunch | Kernel
        | CopyKernel | FillKernel | CodeLoad => (FUNCTION, HIP),
        OpenMp => (FUNCTION, OPENMP),
        Copy | Fill | DriverEvent => (DATA_TRANSFER, HIP),
        Wait | Barrier => (BARRIER, HIP),
        Allocation | Scratch => (ALLOCATE, HIP),
        Window | Overhead => (ARTIFICIAL, MEASUREMENT_SYSTEM),
    }
}

/// The location being written, and the end and region of each span that it is inside.
struct OpenLocation {
    location: u64,
    events: Events,
    stack: Vec<(u64, u32)>,
}

impl OpenLocation {
    fn leave_until(&mut self, archive: &Archive, time: u64) -> io::Result<()> {
        while let Some((end, region)) = self.stack.pop_if(|(end, _)| *end <= time) {
            archive.leave(&mut self.events, end, region)?;
        }
        Ok(())
    }
}

fn write_locations(
    archive: &mut Archive,
    attributes: &Attributes,
    process: &Process,
    node: u32,
    locations: &[Location],
    spans: Sorter<4>,
) -> io::Result<()> {
    let identity = process.identity;
    let program = identity.command.first().map_or("process", String::as_str);
    let rank = identity
        .rank
        .map(|rank| format!(" (rank {rank})"))
        .unwrap_or_default();
    let host_group = archive.define_group(&format!("{program}{rank}"), ON_HOST, node, UNDEFINED)?;
    let mut device_groups = FxHashMap::default();
    let mut close = |archive: &mut Archive, mut open: OpenLocation| {
        open.leave_until(archive, u64::MAX)?;
        let location = locations[open.location as usize];
        let name = location.name(process);
        let Some(device) = location.device().and_then(|id| process.tables.device(id)) else {
            return archive.end_location(open.events, &name, ON_HOST, host_group);
        };
        let group = match device_groups.entry(device.id) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(archive.define_group(
                &format!("{}{rank}", device.name),
                ON_ACCELERATOR,
                node,
                host_group,
            )?),
        };
        archive.end_location(open.events, &name, ON_ACCELERATOR, group)
    };
    let mut current: Option<OpenLocation> = None;
    spans.drain(|row| {
        let Span {
            location,
            start,
            mut end,
            kind,
            region,
        } = Span::from_row(row);
        if let Some(open) = current.take_if(|open| open.location != location) {
            close(archive, open)?;
        }
        let open = match &mut current {
            Some(open) => open,
            none => none.insert(OpenLocation {
                location,
                events: archive.begin_location()?,
                stack: Vec::new(),
            }),
        };
        open.leave_until(archive, start)?;
        if locations[location as usize] == Location::Overflow {
            archive.set_number(attributes.duration, end - start)?;
            end = start;
        }
        // Only damage lets a span outlast the one around it.
        open.stack.push((
            open.stack.last().map_or(end, |&(outer, _)| outer.min(end)),
            region,
        ));
        archive.set_string(attributes.category, attributes.categories[kind as usize])?;
        archive.enter(&mut open.events, start, region)
    })?;
    current.map_or(Ok(()), |open| close(archive, open))
}
