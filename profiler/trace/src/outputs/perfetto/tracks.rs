//! Describes tracks as they come into use.

use rustc_hash::FxHashMap;

use super::proto::{Message, packet, track};
use super::put_packet;
use crate::model::{Activity, Process};
use crate::outputs::timeline::{Owner, Track};
use crate::support::lanes::Lanes;

/// The tracks of one process. Slices on a track must nest, so those that need not are spread over
/// tracks of one name, which Perfetto shows as one.
pub struct Tracks<'p> {
    process: &'p Process<'p>,
    pid: u32,
    pub root: u64,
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
    pub fn new(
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
    pub fn find(&mut self, out: &mut Vec<u8>, activity: &Activity) -> u64 {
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
