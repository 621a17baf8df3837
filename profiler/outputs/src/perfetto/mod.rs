//! Perfetto's trace format, with rocprofv3's categories, tracks and arguments. Its reader sorts by time, so
//! slices are written as they come.

mod arguments;
mod proto;
mod tracks;

use std::io;

use rocscope_model::{
    Activity, CounterValue, Detail, Event, Kind, NameMap, Process, Reading, Trace,
};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::levels::Levels;
use crate::support::files::Files;
use crate::timeline::{Pids, flow, loss_notice};
use arguments::Annotator;
use proto::{Message, TRACE_PACKET, event, interned, packet};
use tracks::Tracks;

const FILE: &str = "results.pftrace";

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let mut file = files.binary(FILE)?;
    let (mut strings, mut pids, mut uuids) = (Strings::new(&mut file.buffer), Pids::default(), 0);
    for process in trace.processes() {
        let pid = pids.claim(process.identity.pid);
        let mut writer = ProcessWriter {
            process: &process,
            strings: &mut strings,
            tracks: Tracks::new(&mut file.buffer, &process, pid, &mut uuids),
            annotator: Annotator::new(&process),
            projections: HeldProjections::default(),
        };
        let mut levels = Levels::new(trace, files.scratch_folder());
        process.timeline(|event| {
            match event {
                Event::Activity(activity) => {
                    writer.put_activity(&mut file.buffer, activity);
                    levels.add(activity)?;
                }
                Event::Excluded(activity) => levels.add(activity)?,
                Event::Sample(sample) => match sample.reading {
                    Reading::Counters(values) => writer.put_counters(
                        &mut file.buffer,
                        sample.device,
                        values,
                        sample.time,
                        None,
                    ),
                    Reading::ProgramCounter(_) => {}
                },
            }
            file.end_record("")
        })?;
        writer.projections.release(&mut file.buffer);
        let mut track = 0;
        levels.drain(|point| {
            if point.is_first {
                track = writer
                    .tracks
                    .bytes(&mut file.buffer, point.title, point.device);
            }
            put_event(
                &mut file.buffer,
                point.time,
                event::TYPE_COUNTER,
                track,
                |it| {
                    it.number(event::COUNTER_VALUE, point.bytes);
                },
            );
            file.end_record("")
        })?;
        if let Some(loss) = loss_notice(&process) {
            let name = writer.strings.event_name(&mut file.buffer, &loss);
            put_event(
                &mut file.buffer,
                process.identity.end,
                event::TYPE_INSTANT,
                writer.tracks.root,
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
    Message(out).long_message(
        TRACE_PACKET,
        #[inline(always)]
        |packet| fill(packet.number(packet::SEQUENCE_ID, 1)),
    );
}

#[inline(always)]
fn put_event(out: &mut Vec<u8>, time: u64, kind: u64, track: u64, fill: impl FnOnce(&mut Message)) {
    put_packet(
        out,
        #[inline(always)]
        |packet| {
            packet
                .number(packet::TIMESTAMP, time)
                .number(packet::SEQUENCE_FLAGS, packet::FLAG_NEEDS_STATE);
            packet.long_message(
                packet::TRACK_EVENT,
                #[inline(always)]
                |it| {
                    fill(
                        it.number(event::TYPE, kind)
                            .number(event::TRACK_UUID, track),
                    )
                },
            );
        },
    );
}

struct ProcessWriter<'p> {
    process: &'p Process<'p>,
    strings: &'p mut Strings,
    tracks: Tracks<'p>,
    annotator: Annotator<'p>,
    projections: HeldProjections,
}

impl ProcessWriter<'_> {
    /// With `out` as its own argument, the buffer's length stays in a register.
    #[inline(never)]
    fn put_activity(&mut self, out: &mut Vec<u8>, activity: &Activity) {
        // Definitions must come before the packet that uses them.
        let (kind, track) = (activity.kind(), self.tracks.find(out, activity));
        let name = self.strings.event_name(out, activity.name);
        let stack = self.strings.stack(out, self.process, activity.stack);
        let (begin, phase) = (
            out.len(),
            if kind == Kind::Mark {
                event::TYPE_INSTANT
            } else {
                event::TYPE_BEGIN
            },
        );
        put_event(
            out,
            activity.start,
            phase,
            track,
            #[inline(always)]
            |it| {
                it.number(event::NAME_IID, name)
                    .number(event::CATEGORY_IIDS, self.strings.categories[kind as usize]);
                self.annotator.annotate(it, activity, stack);
                if let Some(flow) = flow(self.process, activity) {
                    it.fixed64(event::FLOW_IDS, flow);
                }
            },
        );
        if kind == Kind::Projection && activity.duration() > 0 {
            self.projections.add(out, begin, activity.end, track);
        } else if kind != Kind::Mark {
            put_end(out, activity.end, track);
        }
        if let Detail::Kernel(work, dispatch) = activity.detail {
            self.put_counters(
                out,
                work.place.device,
                dispatch.counters,
                activity.start,
                Some(activity.end),
            );
        }
    }

    /// Each counter's track has its sum from `start`, and 0 from `end`.
    fn put_counters(
        &mut self,
        out: &mut Vec<u8>,
        device: u64,
        values: &[CounterValue],
        start: u64,
        end: Option<u64>,
    ) {
        for CounterValue { counter, value } in self.process.tables.counter_totals(values) {
            let track = self.tracks.counter(out, device, counter);
            for (time, value) in [(start, value)]
                .into_iter()
                .chain(end.map(|end| (end, 0.0)))
            {
                put_event(out, time, event::TYPE_COUNTER, track, |it| {
                    it.double(event::DOUBLE_COUNTER_VALUE, value);
                });
            }
        }
    }
}

/// Projections on their way out. A range's comes after those of the ranges inside it, and often
/// starts with the first of them. Perfetto draws the slice that it reads first on top, so their
/// beginnings are written in reverse, after the ends that they may follow without a gap.
#[derive(Default)]
struct HeldProjections {
    begins: Vec<u8>,
    /// Where each of those packets starts.
    offsets: Vec<usize>,
    ends: Vec<u8>,
}

impl HeldProjections {
    const MAX: usize = 1 << 16;

    /// Takes the packet that starts at `begin` from the end of `out`.
    fn add(&mut self, out: &mut Vec<u8>, begin: usize, end: u64, track: u64) {
        self.offsets.push(self.begins.len());
        self.begins.extend_from_slice(&out[begin..]);
        out.truncate(begin);
        put_end(&mut self.ends, end, track);
        if self.offsets.len() == Self::MAX {
            self.release(out);
        }
    }

    fn release(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.ends);
        for offset in self.offsets.drain(..).rev() {
            out.extend_from_slice(&self.begins[offset..]);
            self.begins.truncate(offset);
        }
    }
}

#[inline(always)]
fn put_end(out: &mut Vec<u8>, time: u64, track: u64) {
    put_event(out, time, event::TYPE_END, track, |_| ());
}

/// The strings that the reader has been told.
#[derive(Default)]
struct Strings {
    /// By kind.
    categories: Vec<u64>,
    event_names: NameMap<u64>,
    latest_event_name: u64,
    /// By ids that are unique in the trace.
    stacks: FxHashMap<u64, u64>,
}

impl Strings {
    fn new(out: &mut Vec<u8>) -> Self {
        put_packet(out, |packet| {
            packet.number(packet::SEQUENCE_FLAGS, packet::FLAG_STATE_CLEARED);
        });
        let mut strings = Self::default();
        for kind in Kind::ALL {
            let first = Kind::ALL
                .into_iter()
                .find(|it| it.category() == kind.category())
                .unwrap_or(kind);
            strings.categories.push(first as u64 + 1);
            if first == kind {
                Self::define(out, interned::CATEGORIES, first as u64 + 1, kind.category());
            }
        }
        for (iid, name) in arguments::names() {
            Self::define(out, interned::ANNOTATION_NAMES, iid, name);
        }
        strings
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
    fn stack(&mut self, out: &mut Vec<u8>, process: &Process, id: u64) -> Option<u64> {
        let (stack, next) = (
            process.tables.stacks.get(&id)?,
            self.stacks.len() as u64 + 1,
        );
        Some(*self.stacks.entry(process.unique(id)).or_insert_with(|| {
            Self::define(out, interned::ANNOTATION_STRINGS, next, &stack.to_string());
            next
        }))
    }
}
