//! Describes tracks as they come into use, under rocprofv3's names where it has them.

use rocscope_model::{Activity, Detail, Place, Process, TrackKind};
use rustc_hash::FxHashMap;

use super::proto::{Message, packet, track};
use super::put_packet;
use crate::rocprofv3::numbering::queue_number;
use crate::support::lanes::Lanes;
use crate::timeline::{Owner, Track};

/// A track of slices that need not nest. Copies that have no stream's track also have the device that they
/// go to, and the thread that asked for them.
type Line = (Track, Option<(u64, u32)>);

/// The tracks of one process. Slices on a track must nest, so those that need not are spread over
/// tracks of one name, which Perfetto shows as one.
pub struct Tracks<'p> {
    process: &'p Process<'p>,
    pid: u32,
    pub root: u64,
    latest_uuid: &'p mut u64,
    threads: FxHashMap<u32, u64>,
    /// A thread's events come in long runs.
    latest_thread: Option<(u32, u64)>,
    /// The main thread is 0, and the others count from 1.
    thread_numbers: FxHashMap<u32, usize>,
    lines: FxHashMap<Line, (Lanes, Vec<u64>)>,
    /// By device and counter.
    counters: FxHashMap<(u64, u64), u64>,
}

fn put_track(out: &mut Vec<u8>, latest_uuid: &mut u64, fill: impl FnOnce(&mut Message)) -> u64 {
    *latest_uuid += 1;
    put_packet(out, |packet| {
        packet.message(packet::TRACK_DESCRIPTOR, |it| {
            fill(it.number(track::UUID, *latest_uuid))
        });
    });
    *latest_uuid
}

impl<'p> Tracks<'p> {
    pub fn new(
        out: &mut Vec<u8>,
        process: &'p Process<'p>,
        pid: u32,
        latest_uuid: &'p mut u64,
    ) -> Self {
        let root = put_track(out, latest_uuid, |it| {
            it.message(track::PROCESS, |it| {
                it.number(track::PID, pid.into())
                    .text(track::PROCESS_NAME, process.identity.label().as_str());
            });
        });
        let (threads, lines, counters) = Default::default();
        let thread_numbers = FxHashMap::from_iter([(process.identity.pid, 0)]);
        Self {
            process,
            pid,
            root,
            latest_uuid,
            threads,
            latest_thread: None,
            thread_numbers,
            lines,
            counters,
        }
    }

    #[inline(always)]
    pub fn find(&mut self, out: &mut Vec<u8>, activity: &Activity) -> u64 {
        let track = Track::of(self.process, activity);
        match track.call_stack() {
            Some(thread) => match self.latest_thread {
                Some((latest, uuid)) if latest == thread => uuid,
                _ => self.thread(out, thread),
            },
            None => self.lane(out, track, activity),
        }
    }

    fn thread(&mut self, out: &mut Vec<u8>, thread: u32) -> u64 {
        let uuid =
            (self.threads.get(&thread).copied()).unwrap_or_else(|| self.add_thread(out, thread));
        self.latest_thread.insert((thread, uuid)).1
    }

    pub fn counter(&mut self, out: &mut Vec<u8>, device: u64, counter: u64) -> u64 {
        if let Some(&uuid) = self.counters.get(&(device, counter)) {
            return uuid;
        }
        let name = format!(
            "{} PMC {}",
            self.agent(device).0,
            self.process.tables.counter_name(counter)
        );
        let uuid = self.add_child(out, &name, |it| {
            it.message(track::COUNTER, |_| ());
        });
        self.counters.insert((device, counter), uuid);
        uuid
    }

    /// A new counter track of bytes.
    pub fn bytes(&mut self, out: &mut Vec<u8>, title: &str, device: u64) -> u64 {
        let (agent, type_name) = self.agent(device);
        self.add_child(out, &format!("{title} {agent} ({type_name})"), |it| {
            it.message(track::COUNTER, |it| {
                it.number(track::UNIT, track::UNIT_BYTES);
            });
        })
    }

    fn add_child(&mut self, out: &mut Vec<u8>, name: &str, more: impl FnOnce(&mut Message)) -> u64 {
        put_track(out, self.latest_uuid, |it| {
            more(
                it.number(track::PARENT_UUID, self.root)
                    .text(track::NAME, name),
            )
        })
    }

    fn thread_number(&mut self, thread: u32) -> usize {
        let next = self.thread_numbers.len();
        *self.thread_numbers.entry(thread).or_insert(next)
    }

    #[cold]
    fn add_thread(&mut self, out: &mut Vec<u8>, thread: u32) -> u64 {
        let number = self.thread_number(thread);
        let name = self.process.tables.thread_names.get(&thread).cloned();
        let name = name.or((number > 0).then(|| format!("THREAD {number} ({thread})")));
        // Perfetto knows the main thread by its id being the process's.
        let tid = if number == 0 { self.pid } else { thread };
        let uuid = put_track(out, self.latest_uuid, |it| {
            // AMD's readers find a thread's process by this, as Perfetto's SDK writes it.
            it.number(track::PARENT_UUID, self.root);
            it.message(track::THREAD, |it| {
                it.number(track::PID, self.pid.into())
                    .number(track::TID, tid.into());
                if let Some(name) = &name {
                    it.text(track::THREAD_NAME, name.as_str());
                }
            });
        });
        self.threads.insert(thread, uuid);
        uuid
    }

    fn lane(&mut self, out: &mut Vec<u8>, track: Track, activity: &Activity) -> u64 {
        let copier = match (activity.detail, track.owner) {
            (Detail::Copy(_, it) | Detail::Fill(_, it), Owner::Gpu(Place { stream: None, .. })) => {
                Some((it.destination, activity.thread))
            }
            _ => None,
        };
        let (lanes, uuids) = self.lines.entry((track, copier)).or_default();
        let lane = lanes.place(activity.start, activity.end);
        if let Some(&uuid) = lane.and_then(|lane| uuids.get(lane)) {
            return uuid;
        }
        let name = self.name((track, copier));
        let uuid = self.add_child(out, &name, |_| ());
        // Without a lane, the slice has the track to itself.
        self.lines
            .entry((track, copier))
            .or_default()
            .1
            .extend(lane.map(|_| uuid));
        uuid
    }

    /// Such as `Agent [1]`, and its type.
    fn agent(&self, id: u64) -> (String, &'static str) {
        self.process
            .tables
            .device(id)
            .map_or(("Agent [?]".into(), "UNK"), |device| {
                let (noun, number) = device.numbered(self.process.view.device_numbering);
                (format!("{noun} [{number}]"), device.type_name())
            })
    }

    /// Our own tracks of a stream or a queue are named after rocprofv3's, so that they are drawn next to it.
    fn name(&mut self, (track, copier): Line) -> String {
        let Owner::Gpu(place) = track.owner else {
            return track.label(self.process);
        };
        if let Some((destination, thread)) = copier {
            let index = self
                .process
                .tables
                .device(destination)
                .map_or("?".into(), |it| it.visible_index.to_string());
            return format!(
                "COPY to AGENT [{index}] THREAD [{}] ({})",
                self.thread_number(thread),
                self.agent(destination).1
            );
        }
        let (agent, type_name) = self.agent(place.device);
        let name = match (place.stream, place.queue) {
            (Some(stream), _) => format!("STREAM [\" {stream} \"] "),
            (None, Some(queue)) => format!(
                "COMPUTE {agent} QUEUE [{}] {type_name}",
                queue_number(queue)
            ),
            (None, None) => format!("COPY on {agent}"),
        };
        match track.kind == TrackKind::Work {
            true => name,
            false => format!("{} {}", name.trim_end(), track.kind.label()),
        }
    }
}
