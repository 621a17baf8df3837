//! What many slices share. Each is written once, and then referred to by its number.

use rocscope_analysis::short_name;
use rocscope_model::{NameMap, Process, Trace, clip};
use rustc_hash::FxHashMap;

use super::{MAX_NAME, shares};
use crate::support::text::{Json, array, put};

/// For each [`Shelf`], divided among the processes.
const SHELF_BYTES: usize = 8 << 20;
/// What an entry costs beside its text.
const ENTRY_BYTES: usize = 24;

/// The number of an empty list, and of one for which there was no room. Real lists follow them.
pub const EMPTY: u64 = 0;
const OMITTED: u64 = 1;

/// Lists have room by sort, so that ever new arguments cannot crowd out the kernels' grids.
#[derive(Clone, Copy)]
pub enum Shelf {
    Fields,
    Values,
    Stacks,
}

#[derive(Default)]
pub struct Texts {
    names: NameMap<u64>,
    name_count: u64,
    lists: FxHashMap<Box<[u8]>, u64>,
    room: [usize; 3],
    /// Those of the processes still to come.
    shares: std::vec::IntoIter<usize>,
    /// The lists of the current process's stacks, by their keys.
    stacks: FxHashMap<u64, u64>,
}

impl Texts {
    pub fn new(trace: &Trace) -> Self {
        Self {
            shares: shares::divide(SHELF_BYTES, trace.sizes()),
            ..Self::default()
        }
    }

    pub fn begin_process(&mut self) {
        let share = self.shares.next().unwrap_or(0);
        self.room = self.room.map(|left| left + share);
        self.stacks.clear();
    }

    #[inline]
    pub fn name(&mut self, out: &mut Vec<u8>, whole: &str) -> u64 {
        let clipped = clip(whole, MAX_NAME);
        let define = |name: &str| {
            put!(out, ",\n[\"name\",", Json(name));
            let short = short_name(whole);
            if name == clipped && short != whole {
                put!(out, ",", Json(&clip(&short, MAX_NAME)));
            }
            put!(out, "]");
            self.name_count += 1;
            self.name_count - 1
        };
        self.names.update(&clipped, define, |id| *id)
    }

    /// `members` is JSON, with a comma before each.
    #[inline]
    pub fn list(&mut self, out: &mut Vec<u8>, shelf: Shelf, members: &[u8]) -> u64 {
        let [_, members @ ..] = members else {
            return EMPTY;
        };
        if let Some(&id) = self.lists.get(members) {
            return id;
        }
        let room = &mut self.room[shelf as usize];
        let Some(left) = room.checked_sub(members.len() + ENTRY_BYTES) else {
            return OMITTED;
        };
        *room = left;
        put!(out, ",\n[\"list\",[");
        out.extend_from_slice(members);
        put!(out, "]]");
        let id = OMITTED + 1 + self.lists.len() as u64;
        self.lists.insert(members.into(), id);
        id
    }

    /// A list that holds the numbers of the frames' names, the innermost first.
    #[inline]
    pub fn stack(&mut self, out: &mut Vec<u8>, process: &Process, key: u64) -> u64 {
        let Some(stack) = process.tables.stacks.get(&key) else {
            return EMPTY;
        };
        if let Some(&id) = self.stacks.get(&key) {
            return id;
        }
        let frames = stack.frames.iter().map(ToString::to_string);
        let frames = frames.chain(stack.is_cut.then(|| "…".into()));
        let mut members = Vec::new();
        put!(
            &mut members,
            ",",
            array(frames.map(|it| self.name(out, &it)))
        );
        let id = self.list(out, Shelf::Stacks, &members);
        self.stacks.insert(key, id);
        id
    }
}
