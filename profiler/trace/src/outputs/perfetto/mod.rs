//! Perfetto's trace format. Its reader sorts by time, so slices are written as they come.

mod proto;

use std::io;

use rustc_hash::FxHashMap;

use super::timeline::{Argument, Owner, Pids, Track, arguments, flow};
use crate::model::{Activity, Category, Process, Trace};
use crate::support::files::Files;
use crate::support::lanes::Lanes;
use crate::support::names::Names;
use proto::{Message, TRACE_PACKET, annotation, event, interned, packet, track};

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    let mut file = files.binary("results.pftrace")?;
    let (mut strings, mut pids, mut uuids) = (Strings::new(&mut file.buffer), Pids::default(), 0);
    for process in trace.processes() {
        let pid = pids.claim(process.identity.pid);
        let mut tracks = Tracks::new(&mut file.buffer, &process, pid, &mut uuids);
        process.timeline(|activity| {
            let track = tracks.find(&mut file.buffer, activity);
            put_slice(&mut file.buffer, &mut strings, &process, activity, track);
            file.end_record("")
        })?;
        if let Some(loss) = process.loss_notice() {
            let name = strings.event_name(&mut file.buffer, &loss);
            put_event(
                &mut file.buffer,
                process.identity.end,
                event::TYPE_INSTANT,
                tracks.root,
                |it| {
                    it.number(event::NAME_IID, name);
                },
            );
        }
    }
    file.finish("")
}

#[inline(always)]
fn put_packet(out: &mut Vec<u8>, fill: impl FnOnce(&mut Message)) {
    Message(out).message(TRACE_PACKET, |packet| {
        fill(packet.number(packet::SEQUENCE_ID, 1))
    });
}

#[inline(always)]
fn put_event(out: &mut Vec<u8>, time: u64, kind: u64, track: u64, fill: impl FnOnce(&mut Message)) {
    put_packet(out, |packet| {
        packet
            .number(packet::TIMESTAMP, time)
            .number(packet::SEQUENCE_FLAGS, packet::FLAG_NEEDS_STATE);
        packet.message(packet::TRACK_EVENT, |it| {
            fill(
                it.number(event::TYPE, kind)
                    .number(event::TRACK_UUID, track),
            );
        });
    });
}

#[inline]
fn put_slice(
    out: &mut Vec<u8>,
    strings: &mut Strings,
    process: &Process,
    activity: &Activity,
    track: u64,
) {
    // A string's definition must come before the packet that uses it.
    let name = strings.event_name(out, activity.name);
    let mut annotations = std::mem::take(&mut strings.annotations);
    let mut annotate = |key, value: Argument| {
        let key = strings.annotation_name(out, key);
        Message(&mut annotations).message(event::DEBUG_ANNOTATIONS, |it| {
            it.number(annotation::NAME_IID, key);
            match value {
                Argument::Number(number) => it.number(annotation::UINT, number),
                Argument::Dimensions(size) => it.text(annotation::STRING, &format!("{size:?}")),
                Argument::Text(text) => it.text(annotation::STRING, text),
                Argument::Flag => it.number(annotation::BOOL, 1),
            };
        });
    };
    annotate("corr_id", Argument::Number(activity.correlation));
    arguments(process, activity, annotate);

    let category = activity.category();
    let kind = if category == Category::Mark {
        event::TYPE_INSTANT
    } else {
        event::TYPE_BEGIN
    };
    put_event(out, activity.start, kind, track, |it| {
        it.number(event::NAME_IID, name)
            .number(event::CATEGORY_IIDS, category as u64 + 1);
        it.0.append(&mut annotations);
        if let Some(flow) = flow(process, activity) {
            it.fixed64(event::FLOW_IDS, flow);
        }
    });
    if kind == event::TYPE_BEGIN {
        put_event(out, activity.end, event::TYPE_END, track, |_| ());
    }
    strings.annotations = annotations;
}

/// The strings that the reader has been told.
#[derive(Default)]
struct Strings {
    event_names: Names<u64>,
    latest_event_name: u64,
    annotation_names: Vec<&'static str>,
    /// Kept for its capacity.
    annotations: Vec<u8>,
}

impl Strings {
    fn new(out: &mut Vec<u8>) -> Self {
        put_packet(out, |packet| {
            packet.number(packet::SEQUENCE_FLAGS, packet::FLAG_STATE_CLEARED);
        });
        for category in Category::ALL {
            Self::define(
                out,
                interned::CATEGORIES,
                category as u64 + 1,
                category.name(),
            );
        }
        Self::default()
    }

    #[cold]
    fn define(out: &mut Vec<u8>, table: u64, iid: u64, text: &str) {
        put_packet(out, |packet| {
            packet.number(packet::SEQUENCE_FLAGS, packet::FLAG_NEEDS_STATE);
            packet.message(packet::INTERNED_DATA, |data| {
                data.message(table, |entry| {
                    entry.number(interned::IID, iid).text(interned::NAME, text);
                });
            });
        });
    }

    #[inline]
    fn event_name(&mut self, out: &mut Vec<u8>, name: &str) -> u64 {
        self.event_names.get(name).copied().unwrap_or_else(|| {
            self.latest_event_name += 1;
            self.event_names.remember(name, self.latest_event_name);
            Self::define(out, interned::EVENT_NAMES, self.latest_event_name, name);
            self.latest_event_name
        })
    }

    #[inline]
    fn annotation_name(&mut self, out: &mut Vec<u8>, name: &'static str) -> u64 {
        if let Some(index) = self
            .annotation_names
            .iter()
            .position(|&known| known == name)
        {
            return index as u64 + 1;
        }
        self.annotation_names.push(name);
        let iid = self.annotation_names.len() as u64;
        Self::define(out, interned::ANNOTATION_NAMES, iid, name);
        iid
    }
}

/// The tracks of one process. Slices on a track must nest, so those that need not are spread over
/// tracks of one name, which Perfetto shows as one.
struct Tracks<'p> {
    process: &'p Process<'p>,
    pid: u32,
    root: u64,
    latest_uuid: &'p mut u64,
    threads: FxHashMap<u32, u64>,
    gpus: FxHashMap<u64, u64>,
    others: FxHashMap<Track, (Lanes, Vec<u64>)>,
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
    fn new(
        out: &mut Vec<u8>,
        process: &'p Process<'p>,
        pid: u32,
        latest_uuid: &'p mut u64,
    ) -> Self {
        let root = put_track(out, latest_uuid, |it| {
            it.message(track::PROCESS, |it| {
                it.number(track::PID, pid.into())
                    .text(track::PROCESS_NAME, &process.identity.label());
            });
        });
        let (threads, gpus, others) = Default::default();
        Self {
            process,
            pid,
            root,
            latest_uuid,
            threads,
            gpus,
            others,
        }
    }

    #[inline]
    fn find(&mut self, out: &mut Vec<u8>, activity: &Activity) -> u64 {
        let track = Track::of(activity);
        match track.call_stack() {
            Some(thread) => self.thread(out, thread),
            None => self.lane(out, track, activity),
        }
    }

    #[inline]
    fn thread(&mut self, out: &mut Vec<u8>, thread: u32) -> u64 {
        *self.threads.entry(thread).or_insert_with(|| {
            // Perfetto knows the main thread by its id being the process's.
            let tid = if thread == self.process.identity.pid {
                self.pid
            } else {
                thread
            };
            put_track(out, self.latest_uuid, |it| {
                it.message(track::THREAD, |it| {
                    it.number(track::PID, self.pid.into())
                        .number(track::TID, tid.into());
                    if let Some(name) = self.process.thread_names.get(&thread) {
                        it.text(track::THREAD_NAME, name);
                    }
                });
            })
        })
    }

    fn lane(&mut self, out: &mut Vec<u8>, track: Track, activity: &Activity) -> u64 {
        let (lanes, uuids) = self.others.entry(track).or_default();
        let lane = lanes.place(activity.start, activity.end);
        if let Some(&uuid) = lane.and_then(|lane| uuids.get(lane)) {
            return uuid;
        }
        let mut child = |parent, name: String| {
            put_track(out, self.latest_uuid, |it| {
                it.number(track::PARENT_UUID, parent)
                    .text(track::NAME, &name);
            })
        };
        let parent = match track.owner {
            Owner::Gpu(place) => {
                let new = || child(self.root, self.process.device_label(place.agent));
                *self.gpus.entry(place.agent).or_insert_with(new)
            }
            _ => self.root,
        };
        let uuid = child(parent, track.label(self.process));
        // Without a lane, the slice has the track to itself.
        uuids.extend(lane.map(|_| uuid));
        uuid
    }
}
