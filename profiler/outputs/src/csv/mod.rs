//! rocprofv3's CSV files.
//!
//! Most files can be written as their rows come. One that turns out to need sorting, or more columns, is
//! given up and written again in a second pass.

mod statistics;
mod tables;

use std::io;

use rocscope_model::{CounterValue, Detail, Event, GraphNode, Reading, Trace, TraceDomain};
use rocscope_sync::short;
use rustc_hash::FxHashSet;

use crate::Options;
use crate::support::files::Files;
use crate::support::output::Output;
use crate::support::row_sorter::{OrderCheck, RowSorter};
use crate::support::series::EventNumbers;
use crate::support::text::{Commas, Put, put};
pub use statistics::write_statistics;
use tables::{Cells, CsvFile};

/// A cell of text. With `guard`, one that a spreadsheet would run gets an apostrophe in front.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    pub guard: bool,
}

impl Text<'_> {
    /// A name of our own, which needs neither a guard nor escapes.
    #[inline(always)]
    fn known(name: &'static str) -> impl Put {
        crate::support::text::With(move |out: &mut Vec<u8>| put!(out, "\"", name, "\""))
    }
}

impl Put for Text<'_> {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        let bytes = self.text.as_bytes();
        out.push(b'"');
        if self.guard
            && matches!(
                bytes.first(),
                Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r')
            )
        {
            out.push(b'\'');
        }
        match short::any(bytes, |it| it == b'"') {
            true => self.text.replace('"', "\"\"").put(out),
            false => self.text.put(out),
        }
        out.push(b'"');
    }
}

/// Appends the cells, with commas between them.
macro_rules! cells {
    ($out:expr, $first:expr $(, $cell:expr)* $(,)?) => { $crate::support::text::put!($out, $first $(, ",", $cell)*) };
}
use cells;

fn create(files: &mut Files, name: &str, columns: &str) -> io::Result<Output> {
    let mut file = files.text(name)?;
    put!(
        &mut file.buffer,
        Commas(columns.split(' ').map(|text| Text { text, guard: false })),
        "\n"
    );
    file.flush("")?;
    Ok(file)
}

pub fn file_names() -> Vec<String> {
    CsvFile::all()
        .map(CsvFile::name)
        .chain(statistics::file_names())
        .collect()
}

/// What a file's rows call for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Needs {
    sorting: bool,
    graph_columns: bool,
}

#[derive(Default)]
struct FileState {
    /// How this pass writes it, if it does.
    plan: Option<Needs>,
    /// `None` until it has a row.
    found: Option<Needs>,
    order: OrderCheck,
    output: Option<Output>,
    sorter: Option<RowSorter>,
}

/// What decides a row's place and columns.
#[derive(Clone, Copy, Default)]
struct RowKey {
    start: u64,
    end: u64,
    graph: Option<GraphNode>,
}

pub fn write(trace: &Trace, options: &Options, files: &mut Files) -> io::Result<()> {
    let ranks: FxHashSet<_> = trace.identities().map(|it| it.rank).collect();
    let mut writer = Writer {
        files,
        states: Vec::new(),
        has_ranks: ranks.len() > 1,
        rank: None,
        guid: None,
    };
    if writer.files.are_separate() {
        let found = writer.pass(trace, options, 1, |_| Some(Needs::default()))?;
        let again = |index: usize| found[index].filter(|&needs| needs != Needs::default());
        if (0..found.len()).any(|index| again(index).is_some()) {
            writer.pass(trace, options, 1, again)?;
        }
        return Ok(());
    }
    // A stream takes one file after another, and takes nothing back.
    let found = writer.pass(trace, options, 2, |_| None)?;
    let passes = 2 * found.iter().flatten().count() as u64;
    for only in (0..found.len()).filter(|&index| found[index].is_some()) {
        writer.pass(trace, options, passes, |index| {
            found[index].filter(|_| index == only)
        })?;
    }
    Ok(())
}

struct Writer<'f, 'd> {
    files: &'f mut Files<'d>,
    states: Vec<FileState>,
    /// Rows of several ranks end with their rank.
    has_ranks: bool,
    rank: Option<u32>,
    guid: Option<String>,
}

impl Writer<'_, '_> {
    /// Writes the files that have a plan, and returns what each file needs.
    fn pass(
        &mut self,
        trace: &Trace,
        options: &Options,
        passes: u64,
        plan: impl Fn(usize) -> Option<Needs>,
    ) -> io::Result<Vec<Option<Needs>>> {
        self.states = CsvFile::all()
            .map(|file| FileState {
                plan: plan(file.index()),
                ..FileState::default()
            })
            .collect();
        let mut ranks_with_agents = FxHashSet::default();
        let mut result = trace.processes().try_for_each(|process| {
            let cells = Cells {
                process: &process,
                numbers: &EventNumbers::default(),
                guard: !options.raw_csv,
            };
            self.rank = process.identity.rank;
            self.guid =
                (options.csv_guids).then(|| process.identity.guid.clone().unwrap_or_default());
            if !process.tables.devices.is_empty()
                && ranks_with_agents.insert((self.rank, self.guid.clone()))
            {
                for device in &process.tables.devices {
                    self.row(CsvFile::Agents, RowKey::default(), |out| {
                        cells.agent(out, device)
                    })?;
                }
            }
            process.share_progress(passes);
            process.events(|event| self.add(cells, event))?;
            self.end_process()
        });
        // After an error, the other files may still have room for their last rows.
        for mut output in self
            .states
            .iter_mut()
            .filter_map(|state| state.output.take())
        {
            let finished = output.finish("");
            if result.is_ok() && finished.is_err() {
                (result, self.files.latest) = (finished, output.path.clone());
            }
        }
        result.map(|()| self.states.iter().map(|state| state.found).collect())
    }

    #[inline(always)]
    fn add(&mut self, cells: Cells, event: Event) -> io::Result<()> {
        match event {
            Event::Activity(activity) => {
                let Some(domain) = activity.domain() else {
                    return Ok(());
                };
                let key = RowKey {
                    start: activity.start,
                    end: activity.end,
                    graph: None,
                };
                if !activity.is_finished() {
                    let key = RowKey {
                        start: activity.since(),
                        end: activity.since(),
                        graph: None,
                    };
                    self.row(CsvFile::Unfinished, key, |out| {
                        cells.unfinished(out, activity)
                    })?;
                }
                if let Detail::Kernel(work, dispatch) = activity.detail {
                    for sum in CounterValue::sums(dispatch.counters) {
                        self.row(CsvFile::Counters, key, |out| {
                            cells.counter(out, activity, work, dispatch, sum)
                        })?;
                    }
                }
                let graph = activity.work().and_then(|work| work.graph);
                self.row(CsvFile::Trace(domain), RowKey { graph, ..key }, |out| {
                    cells.activity(out, activity)
                })
            }
            Event::Sample(sample) => match sample.reading {
                Reading::Counters(values) => CounterValue::sums(values).try_for_each(|sum| {
                    let key = RowKey {
                        start: sample.time,
                        end: sample.time,
                        graph: None,
                    };
                    self.row(CsvFile::CounterSamples, key, |out| {
                        cells.counter_sample(out, sample, sum)
                    })
                }),
                Reading::ProgramCounter(it) => {
                    let file = it
                        .issue
                        .map_or(CsvFile::HostTrapSamples, |_| CsvFile::StochasticSamples);
                    self.row(file, RowKey::default(), |out| {
                        cells.program_counter(out, sample, it)
                    })
                }
            },
            Event::Excluded(_) => Ok(()),
        }
    }

    #[inline(always)]
    fn row(
        &mut self,
        file: CsvFile,
        key: RowKey,
        cells: impl FnOnce(&mut Vec<u8>),
    ) -> io::Result<()> {
        let state = &mut self.states[file.index()];
        let found = state.found.get_or_insert(state.plan.unwrap_or_default());
        found.sorting |= !state.order.follows(key.start, key.end);
        found.graph_columns |= key.graph.is_some();
        let Some(plan) = state.plan.filter(|plan| plan == found) else {
            return Ok(());
        };
        let (has_ranks, rank) = (self.has_ranks, self.rank);
        // AMD's file of scratch memory has no such column.
        let guid = (self.guid.as_deref()).filter(|_| file != CsvFile::Trace(TraceDomain::Scratch));
        let output = match &mut state.output {
            Some(output) => output,
            unopened => {
                let graph = if plan.graph_columns {
                    " Graph_Exec_Id Graph_Node_Id"
                } else {
                    ""
                };
                let columns = guid.map_or("", |_| "Guid ").to_owned()
                    + &file.columns()
                    + graph
                    + if has_ranks { " Rank" } else { "" };
                unopened.insert(create(self.files, &file.name(), &columns)?)
            }
        };
        let write = |out: &mut Vec<u8>| {
            if let Some(text) = guid {
                put!(out, Text { text, guard: true }, ",");
            }
            cells(out);
            if plan.graph_columns {
                cells!(
                    out,
                    "",
                    key.graph.map(|it| it.graph),
                    key.graph.map(|it| it.node)
                );
            }
            if has_ranks {
                cells!(out, "", rank);
            }
            out.push(b'\n');
        };
        let written = match plan.sorting {
            true => state
                .sorter
                .get_or_insert_with(|| RowSorter::new(self.files.scratch_folder()))
                .push(key.end, write),
            false => {
                write(&mut output.buffer);
                output.end_record("")
            }
        };
        written.inspect_err(|_| self.files.latest = output.path.clone())
    }

    /// Each process's rows are in order among themselves.
    fn end_process(&mut self) -> io::Result<()> {
        for state in &mut self.states {
            state.order = OrderCheck::default();
            if let (Some(sorter), Some(output)) = (state.sorter.take(), &mut state.output) {
                self.files.latest = output.path.clone();
                sorter.drain(|row| {
                    output.buffer.extend_from_slice(row);
                    output.end_record("")
                })?;
            }
        }
        Ok(())
    }
}
