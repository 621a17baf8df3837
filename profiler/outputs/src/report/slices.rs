//! The timeline's data: rows of slices that follow each other, in blocks.
//!
//! Each block has a summary, which is all that the page draws from afar, and its slices in a few
//! bytes each, which it decodes when they come into view.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use rocscope_model::{Activity, Detail, Kind, Process, State, Trace, clip};
use rustc_hash::FxHashMap;

use super::facts::{self, Steps};
use super::texts::Texts;
use super::{MAX_NAME, shares};
use crate::support::lanes::Lanes;
use crate::support::text::{Commas, Json, array, object, put};
use crate::support::varint::put_varint;
use crate::timeline::{Owner, Track};

const BLOCK_SLICES: u64 = 256;
/// What a browser loads in a few seconds: about eight million slices.
const DETAIL_BYTES: usize = 64 << 20;
/// Once those are spent, a block stands for this many more slices.
const COARSE: u64 = 16;

#[derive(Default)]
struct Block {
    start: u64,
    end: u64,
    count: u64,
    busy: u64,
    /// The duration and label of its longest slice, which gives it its colour.
    longest: (u64, u64),
    slices: Vec<u8>,
    /// Apart from the slices, since drawing and searching don't need them.
    facts: Vec<u8>,
    steps: Steps,
    /// The lowest and the highest, by which the page finds a launch's work.
    ids: Option<[u64; 2]>,
    coarse: bool,
}

struct Row {
    id: u64,
    block: Block,
    has_blocks: bool,
}

#[derive(Default)]
pub struct Slices {
    origin: u64,
    pub texts: Texts,
    scratch: Vec<u8>,
    row_count: u64,
    /// Those of the processes still to come.
    detail_shares: std::vec::IntoIter<usize>,
    /// The rest is about the current process.
    tracks: FxHashMap<Track, (Lanes, Vec<Row>)>,
    detail_left: usize,
    without_detail: u64,
    without_lane: u64,
}

impl Slices {
    pub fn new(trace: &Trace) -> Self {
        Self {
            origin: trace.origin,
            texts: Texts::new(trace),
            detail_shares: shares::divide(DETAIL_BYTES, trace.sizes()),
            ..Self::default()
        }
    }

    pub fn begin_process(&mut self, out: &mut Vec<u8>, process: &Process) {
        self.detail_left += self.detail_shares.next().unwrap_or(0);
        self.texts.begin_process();
        let identity = process.identity;
        let title = format!(
            "{} · pid {} · {}",
            identity.label(),
            identity.pid,
            identity.hostname
        );
        put!(out, ",\n[\"process\",", Json(&clip(&title, MAX_NAME)), "]");
    }

    #[inline]
    pub fn add(
        &mut self,
        out: &mut Vec<u8>,
        process: &Process,
        activity: &Activity,
    ) -> io::Result<()> {
        let name = if let Detail::Wait(wait) = activity.detail {
            self.texts
                .name(out, &format!("Waits for {}", wait.describe()))
        } else {
            self.texts.name(out, activity.name)
        };
        // The page takes it apart by the lengths of the legend's lists.
        let label = (name * Kind::ALL.len() as u64 + activity.kind() as u64)
            * State::ALL.len() as u64
            + activity.state as u64;
        let [start, end] =
            [activity.start, activity.end].map(|time| time.saturating_sub(self.origin));
        let track = Track::of(process, activity);
        let (lanes, rows) = self.tracks.entry(track).or_default();
        let Some(lane) = lanes.place(start, end) else {
            self.without_lane += 1;
            return Ok(());
        };
        if lane == rows.len() {
            put_row(out, process, track, lane);
            rows.push(Row {
                id: self.row_count,
                block: Block::default(),
                has_blocks: false,
            });
            self.row_count += 1;
        }

        let Row {
            id,
            block,
            has_blocks,
        } = &mut rows[lane];
        if block.count == 0 {
            // The few slices of an outer range are worth keeping whatever they cost.
            (block.start, block.end, block.coarse) =
                (start, start, *has_blocks && self.detail_left == 0);
        }
        if block.coarse {
            self.without_detail += 1;
        } else {
            put_varint(&mut block.slices, start - block.end);
            put_varint(&mut block.slices, end - start);
            put_varint(&mut block.slices, label);
            let columns =
                facts::columns(out, &mut self.texts, &mut self.scratch, process, activity)?;
            block.steps.put(&mut block.facts, columns);
            if let id @ 1.. = columns[0] {
                let [low, high] = block.ids.unwrap_or([id, id]);
                block.ids = Some([low.min(id), high.max(id)]);
            }
        }
        (block.end, block.count, block.busy) = (end, block.count + 1, block.busy + (end - start));
        block.longest = block.longest.max((end - start, label));
        if block.count == BLOCK_SLICES * if block.coarse { COARSE } else { 1 } {
            let bytes = block.slices.len() + block.facts.len();
            self.detail_left = self.detail_left.saturating_sub(bytes);
            put_block(out, *id, std::mem::take(block));
            *has_blocks = true;
        }
        Ok(())
    }

    pub fn end_process(&mut self, out: &mut Vec<u8>) {
        let rows = self.tracks.drain().flat_map(|(_, (_, rows))| rows);
        rows.filter(|row| row.block.count > 0)
            .for_each(|row| put_block(out, row.id, row.block));
    }

    /// What the timeline leaves out.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        [
            (
                self.without_detail,
                "are drawn only as bands. Convert a shorter part with --from and --to to see them",
            ),
            (self.without_lane, "overlap too many others to be drawn"),
        ]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, fate)| format!("{count} events {fate}. The tables count them."))
    }
}

fn put_row(out: &mut Vec<u8>, process: &Process, track: Track, lane: usize) {
    let (heading, order) = match track.owner {
        Owner::Process => (String::new(), [0; 3]),
        Owner::Thread(thread) => (
            String::new(),
            [1, u64::from(thread != process.identity.pid), thread.into()],
        ),
        Owner::Gpu(place) => {
            let node = process
                .tables
                .device(place.device)
                .map_or(0, |device| device.node);
            (
                process.device_title(place.device),
                [2, node, place.number()],
            )
        }
    };
    let (thread, device) = match track.owner {
        Owner::Process => (None, None),
        Owner::Thread(thread) => (Some(thread), None),
        Owner::Gpu(place) => (None, Some(place.device)),
    };
    let (heading, label) = (clip(&heading, MAX_NAME), track.label(process));
    let order = order.into_iter().chain([track.kind as u64]);
    let row = object! {
        gpu: Json(&heading),
        label: Json(&clip(&label, MAX_NAME)),
        order: array(order),
        lane: lane,
        thread: thread,
        device: device,
    };
    put!(out, ",\n[\"row\",", row, "]");
}

fn put_block(out: &mut Vec<u8>, row: u64, block: Block) {
    let summary = [
        row,
        block.start,
        block.end,
        block.count,
        block.busy,
        block.longest.1,
    ];
    put!(
        out,
        ",\n[\"block\",",
        Commas(summary),
        ",",
        Commas(block.ids.unwrap_or_default()),
        ",\"",
        &*BASE64_STANDARD.encode(&block.slices),
        "\",\"",
        &*BASE64_STANDARD.encode(&block.facts),
        "\"]"
    );
}
