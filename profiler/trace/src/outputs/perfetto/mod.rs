//! Perfetto's trace format. Its reader sorts by time, so slices are written as they come.

mod proto;
mod tracks;

use std::io;

use super::timeline::{Argument, Pids, arguments, flow};
use crate::model::{Activity, Category, Process, Trace};
use crate::support::files::Files;
use crate::support::names::Names;
use proto::{Message, TRACE_PACKET, annotation, event, interned, packet};
use tracks::Tracks;

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    let mut file = files.binary("results.pftrace")?;
    let (mut strings, mut pids, mut uuids) = (Strings::new(&mut file.buffer), Pids::default(), 0);
    for process in trace.processes() {
        let pid = pids.claim(process.identity.pid);
        let mut tracks = Tracks::new(&mut file.buffer, &process, pid, &mut uuids);
        let mut held = Held::default();
        process.timeline(|activity| {
            let out = &mut file.buffer;
            let track = tracks.find(out, activity);
            let begin = put_begin(out, &mut strings, &process, activity, track);
            match activity.category() {
                Category::Mark => {}
                Category::Projection if activity.duration() > 0 => {
                    held.add(out, begin, activity.end, track)
                }
                _ => put_end(out, activity.end, track),
            }
            file.end_record("")
        })?;
        held.release(&mut file.buffer);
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

/// Projections on their way out. A range's comes after those of the ranges inside it, and often
/// starts with the first of them. Perfetto draws the slice that it reads first on top, so their
/// beginnings are written in reverse, after the ends that they may follow without a gap.
#[derive(Default)]
struct Held {
    begins: Vec<Vec<u8>>,
    ends: Vec<u8>,
}

impl Held {
    const MAX: usize = 1 << 16;

    /// Takes the packet that starts at `begin` from the end of `out`.
    fn add(&mut self, out: &mut Vec<u8>, begin: usize, end: u64, track: u64) {
        self.begins.push(out.drain(begin..).collect());
        put_end(&mut self.ends, end, track);
        if self.begins.len() == Self::MAX {
            self.release(out);
        }
    }

    fn release(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.ends);
        self.begins
            .drain(..)
            .rev()
            .for_each(|mut begin| out.append(&mut begin));
    }
}

#[inline]
fn put_end(out: &mut Vec<u8>, time: u64, track: u64) {
    put_event(out, time, event::TYPE_END, track, |_| ());
}

/// Returns where in `out` the event's own packet starts.
#[inline]
fn put_begin(
    out: &mut Vec<u8>,
    strings: &mut Strings,
    process: &Process,
    activity: &Activity,
    track: u64,
) -> usize {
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
    let packet_start = out.len();
    put_event(out, activity.start, kind, track, |it| {
        it.number(event::NAME_IID, name)
            .number(event::CATEGORY_IIDS, category as u64 + 1);
        it.0.append(&mut annotations);
        if let Some(flow) = flow(process, activity) {
            it.fixed64(event::FLOW_IDS, flow);
        }
    });
    strings.annotations = annotations;
    packet_start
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
