//! What the first pass finds: which arrays have records, and the strings that records refer to by number.

use rocscope_model::{
    Activity, Detail, Dispatch, Event, NameMap, Process, ProgramCounter, Reading, TraceDomain,
};
use rustc_hash::FxHashMap;

use crate::rocprofv3::numbering::{self, BUFFER_KINDS, BufferKind, KindNames};
use crate::statistics::Statistics;
use crate::support::row_sorter::OrderCheck;
use crate::support::text::{Json, Put, With, array, members, object, put};

#[derive(Clone, Copy, PartialEq)]
pub enum RecordArray {
    Domain(TraceDomain),
    Counters,
    HostTrap,
    Stochastic,
}

impl RecordArray {
    const COUNT: usize = TraceDomain::ALL.len() + 3;

    #[inline]
    fn index(self) -> usize {
        match self {
            Self::Counters => 0,
            Self::HostTrap => 1,
            Self::Stochastic => 2,
            Self::Domain(domain) => 3 + domain as usize,
        }
    }

    fn of_sample(sample: &ProgramCounter) -> Self {
        sample.issue.map_or(Self::HostTrap, |_| Self::Stochastic)
    }

    /// When `event` ended, if it has a record in this array.
    #[inline(always)]
    pub fn takes(self, event: Event) -> Option<u64> {
        match event {
            Event::Activity(it) if self == Self::Counters => has_counters(it).then_some(it.end),
            Event::Activity(it) => (it.domain().map(Self::Domain) == Some(self)).then_some(it.end),
            Event::Sample(sample) => match sample.reading {
                Reading::ProgramCounter(it) => (Self::of_sample(it) == self).then_some(sample.time),
                Reading::Counters(_) => None,
            },
            Event::Excluded(_) => None,
        }
    }
}

#[inline]
fn has_counters(activity: &Activity) -> bool {
    matches!(activity.detail, Detail::Kernel(_, dispatch) if !dispatch.counters.is_empty())
}

#[derive(Clone, Copy, Default)]
struct Found {
    has_records: bool,
    needs_sorting: bool,
    order: OrderCheck,
}

/// Names, numbered in the order in which they came.
#[derive(Default)]
struct Numbered {
    numbers: NameMap<usize>,
    names: Vec<String>,
}

impl Numbered {
    fn add(&mut self, name: &str) {
        let next = |name: &str| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        };
        self.numbers.update(name, next, |_| ());
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.numbers.get_or_other(name).copied()
    }
}

#[derive(Default)]
pub struct Survey {
    pub statistics: Statistics,
    arrays: [Found; RecordArray::COUNT],
    /// The names that kernels were given. External correlation ids stand for them, from 1.
    renames: Numbered,
    /// The operations that the SDK has no number for, which follow its own.
    more_operations: FxHashMap<u32, Numbered>,
    /// The text and source line of each sampled instruction, and their indices by code object and offset.
    instructions: Vec<[String; 2]>,
    instruction_indices: FxHashMap<(u64, u64), usize>,
}

impl Survey {
    #[inline(always)]
    pub fn add(&mut self, process: &Process, event: Event) {
        match event {
            Event::Activity(activity) => {
                let Some(domain) = activity.domain() else {
                    return;
                };
                self.statistics.add(process, activity);
                self.note(RecordArray::Domain(domain), activity.start, activity.end);
                if has_counters(activity) {
                    self.note(RecordArray::Counters, activity.start, activity.end);
                }
                if let Detail::Kernel(_, dispatch) = activity.detail {
                    process
                        .new_name(dispatch)
                        .into_iter()
                        .for_each(|name| self.renames.add(name));
                }
                if let (kind, None) = numbering::operation(activity) {
                    self.more_operations
                        .entry(kind as u32)
                        .or_default()
                        .add(activity.name);
                }
            }
            Event::Sample(sample) => match sample.reading {
                Reading::ProgramCounter(it) => self.add_sample(it),
                Reading::Counters(_) => {}
            },
            Event::Excluded(_) => {}
        }
    }

    #[inline(always)]
    fn note(&mut self, array: RecordArray, start: u64, end: u64) {
        let found = &mut self.arrays[array.index()];
        found.has_records = true;
        found.needs_sorting |= !found.order.follows(start, end);
    }

    fn add_sample(&mut self, sample: &ProgramCounter) {
        self.note(RecordArray::of_sample(sample), 0, 0);
        if let Some(text) = sample.instruction {
            self.instruction_indices
                .entry((sample.code_object, sample.offset))
                .or_insert_with(|| {
                    self.instructions
                        .push([text, sample.source_line.unwrap_or("")].map(str::to_owned));
                    self.instructions.len() - 1
                });
        }
    }

    pub fn has(&self, array: RecordArray) -> bool {
        self.arrays[array.index()].has_records
    }

    pub fn needs_sorting(&self, array: RecordArray) -> bool {
        self.arrays[array.index()].needs_sorting
    }

    pub fn arrays_with_records(&self) -> u64 {
        self.arrays.iter().filter(|found| found.has_records).count() as u64
    }

    #[inline(always)]
    pub fn operation(&self, activity: &Activity) -> (BufferKind, usize) {
        let (kind, operation) = numbering::operation(activity);
        let ours = || {
            let number = self
                .more_operations
                .get(&(kind as u32))
                .and_then(|it| it.number(activity.name));
            BUFFER_KINDS[kind as usize].operations.len() + number.unwrap_or(0)
        };
        (kind, operation.map_or_else(ours, |it| it as usize))
    }

    #[inline]
    pub fn external_id(&self, process: &Process, dispatch: &Dispatch) -> usize {
        let number = process
            .new_name(dispatch)
            .and_then(|name| self.renames.number(name));
        number.map_or(0, |number| number + 1)
    }

    /// -1 for a sample whose instruction is not known.
    pub fn instruction(&self, sample: &ProgramCounter) -> i64 {
        let index = self
            .instruction_indices
            .get(&(sample.code_object, sample.offset));
        index.map_or(-1, |&index| index as i64)
    }

    /// Adds its members to `strings`.
    pub fn put_strings(&self, out: &mut Vec<u8>) {
        fn kind<'a>(kind: &'a KindNames, more: &'a [String]) -> impl Put {
            let operations = kind.operations.iter().chain(more).map(|name| Json(name));
            With(|out: &mut Vec<u8>| {
                put!(
                    out,
                    object! { kind: Json(kind.name), operations: array(operations) }
                )
            })
        }
        let more = |number| {
            self.more_operations
                .get(&number)
                .map_or(&[][..], |it| &it.names)
        };
        let renames = (1u64..).zip(&self.renames.names).map(|(id, name)| {
            With(move |out: &mut Vec<u8>| put!(out, object! { key: id, value: Json(name) }))
        });
        members!(
            out,
            callback_records: array(numbering::callback_kinds().iter().map(|it| kind(it, &[]))),
            buffer_records: array((0..).zip(&*BUFFER_KINDS).map(|(number, it)| kind(it, more(number)))),
            correlation_id: object! { external: array(renames) },
            pc_sample_instructions: array(self.instructions.iter().map(|it| Json(&it[0]))),
            pc_sample_comments: array(self.instructions.iter().map(|it| Json(&it[1]))),
        );
    }
}
