//! OTF2, for Vampir and other tools of high-performance computing.
//!
//! It wants each location's entries and exits in order of time, so each process's spans are sorted.

mod library;

use std::collections::hash_map::Entry;
use std::path::Path;
use std::{fs, io};

use rustc_hash::FxHashMap;

use super::timeline::{Owner, Track};
use crate::model::{Activity, Category, Process, Trace};
use crate::support::files::Files;
use crate::support::lanes::Lanes;
use crate::support::names::Names;
use crate::support::sorter::Sorter;
use library::{Archive, Events, UNDEFINED};

/// The same numbers serve as types of locations and of their groups.
const ON_HOST: u8 = 1;
const ON_ACCELERATOR: u8 = 2;

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    let anchor = files.path("results.otf2")?;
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

fn write_archive(trace: &Trace, anchor: &Path, scratch: &Path) -> io::Result<()> {
    let mut archive = Archive::create(anchor)?;
    let machine = archive.define_node("job", "machine", UNDEFINED)?;
    let (mut hosts, mut regions) = (FxHashMap::default(), Regions::default());
    let (mut start, mut end) = (u64::MAX, 0);
    for process in trace.processes() {
        let hostname = &process.identity.hostname;
        if !hosts.contains_key(hostname) {
            hosts.insert(hostname, archive.define_node(hostname, "node", machine)?);
        }
        let (mut locations, mut spans) = (Locations::default(), Sorter::new(scratch.into()));
        // Of spans that begin together the longest comes first, and of equal ones the last recorded.
        let mut order = u32::MAX;
        process.timeline(|activity| {
            (start, end, order) = (
                start.min(activity.start),
                end.max(activity.end),
                order.wrapping_sub(1),
            );
            let region = regions.find(&mut archive, activity)?;
            let tail = u64::from(order) << 32 | u64::from(region);
            spans.push([
                locations.find(activity),
                activity.start,
                !activity.end,
                tail,
            ])
        })?;
        write_locations(
            &mut archive,
            &process,
            hosts[hostname],
            &locations.tracks,
            spans,
        )?;
    }
    archive.define_clock(start.min(end), end)?;
    archive.close()
}

#[derive(Default)]
struct Regions {
    /// By category, and by whether they are unfinished, which their description says.
    known: FxHashMap<(Category, bool), (u32, Names<u32>)>,
}

impl Regions {
    fn find(&mut self, archive: &mut Archive, activity: &Activity) -> io::Result<u32> {
        let key @ (category, unfinished) = (activity.category(), activity.unfinished);
        let (description, names) = match self.known.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let note = if unfinished { ", unfinished" } else { "" };
                let description = archive.define_string(&format!("{}{note}", category.name()))?;
                new.insert((description, Names::default()))
            }
        };
        if let Some(&region) = names.get(activity.name) {
            return Ok(region);
        }
        let (role, paradigm) = role_and_paradigm(category);
        let region = archive.define_region(activity.name, *description, role, paradigm)?;
        names.remember(activity.name, region);
        Ok(region)
    }
}

fn role_and_paradigm(category: Category) -> (u8, u8) {
    const FUNCTION: u8 = 1;
    const CODE: u8 = 4;
    const BARRIER: u8 = 15;
    const DATA_TRANSFER: u8 = 30;
    const ARTIFICIAL: u8 = 31;
    const ALLOCATE: u8 = 35;
    const USER: u8 = 1;
    const MEASUREMENT_SYSTEM: u8 = 6;
    const HIP: u8 = 23;
    match category {
        Category::ProcessRange | Category::Range | Category::Mark | Category::Projection => {
            (CODE, USER)
        }
        Category::Runtime | Category::Driver | Category::Kernel => (FUNCTION, HIP),
        Category::Copy | Category::Fill => (DATA_TRANSFER, HIP),
        Category::Wait | Category::Barrier => (BARRIER, HIP),
        Category::Allocation => (ALLOCATE, HIP),
        Category::Window | Category::Overhead => (ARTIFICIAL, MEASUREMENT_SYSTEM),
    }
}

/// Spans on a location must nest. Those that need not get a location for each lane.
#[derive(Default)]
struct Locations {
    tracks: Vec<Track>,
    by_track: FxHashMap<Track, (Lanes, Vec<u64>)>,
}

impl Locations {
    fn find(&mut self, activity: &Activity) -> u64 {
        let mut track = Track::of(activity);
        let nests = track.call_stack().is_some();
        if nests {
            track.category = Category::Range;
        }
        let (lanes, locations) = self.by_track.entry(track).or_default();
        let lane = if nests {
            Some(0)
        } else {
            lanes.place(activity.start, activity.end)
        };
        if let Some(&location) = lane.and_then(|lane| locations.get(lane)) {
            return location;
        }
        let location = self.tracks.len() as u64;
        self.tracks.push(track);
        locations.extend(lane.map(|_| location));
        location
    }
}

/// The location being written, and the end and region of each span that it is inside.
struct Open {
    location: u64,
    events: Events,
    stack: Vec<(u64, u32)>,
}

impl Open {
    fn leave_until(&mut self, archive: &Archive, time: u64) -> io::Result<()> {
        while let Some((end, region)) = self.stack.pop_if(|(end, _)| *end <= time) {
            archive.leave(&mut self.events, end, region)?;
        }
        Ok(())
    }
}

fn write_locations(
    archive: &mut Archive,
    process: &Process,
    node: u32,
    tracks: &[Track],
    spans: Sorter<4>,
) -> io::Result<()> {
    let label = process.identity.label();
    let host_group = archive.define_group(&label, ON_HOST, node, UNDEFINED)?;
    let mut gpu_groups = FxHashMap::default();
    let mut close = |archive: &mut Archive, mut open: Open| {
        open.leave_until(archive, u64::MAX)?;
        let track = tracks[open.location as usize];
        let name = track
            .call_stack()
            .map_or_else(|| track.label(process), |it| process.thread_label(it));
        let Owner::Gpu(place) = track.owner else {
            return archive.end_location(open.events, &name, ON_HOST, host_group);
        };
        let group = match gpu_groups.entry(place.agent) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let name = format!("{label}: {}", process.device_label(place.agent));
                *new.insert(archive.define_group(&name, ON_ACCELERATOR, node, host_group)?)
            }
        };
        archive.end_location(open.events, &name, ON_ACCELERATOR, group)
    };
    let mut current: Option<Open> = None;
    spans.drain(|[location, start, inverted_end, tail]| {
        if let Some(open) = current.take_if(|open| open.location != location) {
            close(archive, open)?;
        }
        let open = match &mut current {
            Some(open) => open,
            none => none.insert(Open {
                location,
                events: archive.begin_location()?,
                stack: Vec::new(),
            }),
        };
        open.leave_until(archive, start)?;
        // Only damage lets a span outlast the one around it.
        let end = open
            .stack
            .last()
            .map_or(!inverted_end, |&(outer, _)| outer.min(!inverted_end));
        open.stack.push((end, tail as u32));
        archive.enter(&mut open.events, start, tail as u32)
    })?;
    current.map_or(Ok(()), |open| close(archive, open))
}
