//! Adds the values from earlier runs of a program to the recordings of its last.
//!
//! Dispatch ids differ between runs where threads race. So the nth launch of a kernel with some sizes
//! on some GPU is joined with the nth such launch, provided that both runs have equally many.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use rocscope_format::{Dispatch, Encode, FileWriter, Record, Recording, Section, Tagged};

use crate::say;

/// A rank, and the place of a process among that rank's, in the order of their starts.
type ProcessKey = (Option<u32>, usize);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    kernel: Rc<str>,
    agent: u64,
    grid: [u32; 3],
    workgroup: [u32; 3],
}

/// A dispatch's id, and the offset and length of its values in the spill file.
type Stored = (u64, u64, usize);

#[derive(Default)]
struct Counted {
    path: PathBuf,
    descriptions: Vec<Vec<u8>>,
    /// Each list is in the order of launching.
    launches: BTreeMap<Launch, Vec<Stored>>,
}

type Pass = BTreeMap<ProcessKey, Counted>;

pub struct EarlierPasses {
    passes: Vec<Pass>,
    spill: File,
    spilled: u64,
}

impl EarlierPasses {
    /// The values wait in a nameless file in `folder`.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            passes: Vec::new(),
            spill: tempfile::tempfile_in(folder)?,
            spilled: 0,
        })
    }

    pub fn add(&mut self, recordings: &[PathBuf]) -> Result<()> {
        let pass = self.read(recordings, true)?;
        self.passes.push(pass);
        Ok(())
    }

    fn read(&mut self, recordings: &[PathBuf], keeps_values: bool) -> Result<Pass> {
        let (mut processes, mut spill) = (BTreeMap::new(), io::BufWriter::new(&self.spill));
        for path in recordings {
            let (recording, mut counted) = (Recording::open(path)?, Counted::default());
            let (mut order, mut names) = ((None, 0, 0), HashMap::<u64, Rc<str>>::new());
            recording.for_each(Section::Metadata, |record| match record {
                Record::Process(it) => order = (it.rank(), it.start, it.pid),
                Record::KernelSymbol(it) => {
                    drop(names.insert(it.id, String::from_utf8_lossy(it.name).into()))
                }
                Record::Counter(it) => counted.descriptions.push(it.to_vec()),
                _ => {}
            })?;
            try_each(&recording, Section::Events, |record| {
                let Record::Dispatch(it) = record else {
                    return Ok(());
                };
                let launch = Launch {
                    kernel: names.get(&it.kernel).cloned().unwrap_or_default(),
                    agent: it.agent,
                    grid: it.grid,
                    workgroup: it.workgroup,
                };
                let values = if keeps_values { it.counters } else { &[] };
                counted.launches.entry(launch).or_default().push((
                    it.id,
                    self.spilled,
                    values.len(),
                ));
                self.spilled += values.len() as u64;
                spill.write_all(values)
            })?;
            counted
                .launches
                .values_mut()
                .for_each(|it| it.sort_unstable());
            counted.path = path.clone();
            if !counted.launches.is_empty() {
                processes.insert((order, path), counted);
            }
        }
        spill.flush()?;
        let mut pass = Pass::new();
        for (((rank, ..), _), counted) in processes {
            let place = pass.range((rank, 0)..(rank, usize::MAX)).count();
            pass.insert((rank, place), counted);
        }
        Ok(pass)
    }

    /// Rewrites the last run's recordings. Returns whether every run launched the same kernels.
    pub fn join_into(&mut self, recordings: &[PathBuf]) -> Result<bool> {
        let last = self.read(recordings, false)?;
        let mut is_same = true;
        for (earlier, number) in self.passes.iter().zip(1..) {
            let differences = differences(earlier, &last);
            if let Some((launch, counts)) = differences.first() {
                say!(
                    "pass {number} launched {:?} with the grid {:?} {} time(s), and the last pass {}; \
                     its counters are left out for {} such launch(es) that differ",
                    launch.kernel.trim_end_matches(".kd"),
                    launch.grid,
                    counts[0],
                    counts[1],
                    differences.len(),
                );
            }
            is_same &= differences.is_empty();
        }
        for (key, counted) in &last {
            let earlier: Vec<_> = self
                .passes
                .iter()
                .filter_map(|pass| pass.get(key))
                .collect();
            self.rewrite(counted, &earlier)?;
        }
        Ok(is_same)
    }

    fn rewrite(&self, last: &Counted, earlier: &[&Counted]) -> Result<()> {
        let mut additions = HashMap::<u64, Vec<Stored>>::new();
        for (launch, dispatches) in &last.launches {
            let lists = earlier.iter().filter_map(|it| it.launches.get(launch));
            for list in lists.filter(|list| list.len() == dispatches.len()) {
                for (&(id, ..), &stored) in dispatches.iter().zip(list) {
                    additions.entry(id).or_default().push(stored);
                }
            }
        }
        let (recording, joined) = (
            Recording::open(&last.path)?,
            last.path.with_extension("joined"),
        );
        let (mut writer, mut values) = (FileWriter::create(&joined)?, Vec::new());
        for section in Section::ALL {
            try_each(&recording, section, |record| match record {
                Record::Dispatch(it) if section == Section::Events => {
                    values.clear();
                    for &(_, offset, length) in additions.get(&it.id).into_iter().flatten() {
                        let start = values.len();
                        values.resize(start + length, 0);
                        self.spill.read_exact_at(&mut values[start..], offset)?;
                    }
                    values.extend(it.counters);
                    writer.write(
                        section,
                        &Dispatch {
                            counters: &values,
                            ..it
                        },
                    )
                }
                other => writer.write(section, &other),
            })?;
        }
        let descriptions = earlier.iter().flat_map(|it| &it.descriptions);
        for record in descriptions.filter_map(|it| Tagged::of(it)) {
            writer.write(Section::Metadata, &record)?;
        }
        writer.finish(recording.summary())?;
        Ok(fs::rename(joined, &last.path)?)
    }
}

fn try_each(
    recording: &Recording,
    section: Section,
    mut visit: impl FnMut(Record) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = Vec::new();
    (recording.chunks(section).iter())
        .try_for_each(|chunk| recording.load(chunk, &mut buffer)?.try_for_each(&mut visit))
}

/// The launches that two passes have unequally often, with those counts.
fn differences<'a>(one: &'a Pass, other: &'a Pass) -> Vec<(&'a Launch, [usize; 2])> {
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for (side, pass) in [one, other].into_iter().enumerate() {
        for (process, counted) in pass {
            for (launch, dispatches) in &counted.launches {
                counts.entry((process, launch)).or_default()[side] = dispatches.len();
            }
        }
    }
    let unequal = counts.into_iter().filter(|(_, [a, b])| a != b);
    unequal
        .map(|((_, launch), counts)| (launch, counts))
        .collect()
}
