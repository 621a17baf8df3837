//! The built-in table of counters, and those that users add.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use crate::expression::{self, Term};
use crate::{Result, yaml};

pub const MAX_DEFINITION_BYTES: usize = 4 << 20;
/// How many definitions may lead from one to the next.
pub(crate) const MAX_CHAIN: usize = 32;
/// Of users' definitions on one architecture.
const MAX_COUNTERS: usize = 8192;
const MAX_ARCHITECTURES: usize = 256;

const BUILT_IN: &str = include_str!("../data/counters.tsv");

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// The GPU's property of the same name.
    Property,
    Event {
        block: String,
        number: u32,
    },
    Derived {
        text: String,
        terms: Vec<Term>,
    },
}

impl Formula {
    pub(crate) fn derived(text: &str) -> Result<Self> {
        expression::parse(text).map(|terms| Self::Derived {
            text: text.into(),
            terms,
        })
    }

    pub(crate) fn event(block: &str, number: &str) -> Result<Self> {
        Ok(Self::Event {
            block: block.into(),
            number: (number.parse()).map_err(|_| format!("{number:.40?} is no event's number"))?,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub formula: Formula,
    /// The file and line of one that a user wrote.
    pub place: Option<String>,
}

impl Definition {
    /// Its number, if it is an event of the block SQ, whose events a thread trace can sample.
    pub fn sq_event(&self) -> Option<u32> {
        match &self.formula {
            Formula::Event { block, number } if block == "SQ" => Some(*number),
            _ => None,
        }
    }

    pub(crate) fn fault(&self, cause: &str) -> String {
        match &self.place {
            Some(place) => format!("{place}: {}: {cause}", self.name),
            None => format!("{}: {cause}", self.name),
        }
    }

    fn names_used(&self) -> impl Iterator<Item = &str> {
        let terms = match &self.formula {
            Formula::Derived { terms, .. } => &terms[..],
            _ => &[],
        };
        terms.iter().filter_map(|term| match term {
            Term::Name(name) | Term::Accumulate(name, _) => Some(name.as_str()),
            _ => None,
        })
    }
}

/// The default is the built-in table alone.
#[derive(Clone, Default)]
pub struct Definitions {
    replaces_built_in: bool,
    /// By architecture.
    added: BTreeMap<String, Vec<Arc<Definition>>>,
}

impl Definitions {
    /// The table that `ROCPROFILER_METRICS_PATH` names, or the built-in one if it is not set.
    pub fn from_environment() -> Result<Self> {
        let folder = rocscope_sync::env::var(c"ROCPROFILER_METRICS_PATH");
        let Some(folder) = folder.filter(|it| !it.is_empty()) else {
            return Ok(Self::default());
        };
        let folder = Path::new(OsStr::from_bytes(folder.to_bytes()));
        // AMD has renamed the file.
        let paths = ["counter_defs.yaml", "config.yaml"].map(|name| folder.join(name));
        let path = paths.iter().find(|it| it.exists()).ok_or_else(|| {
            let folder = folder.display();
            format!("ROCPROFILER_METRICS_PATH: {folder} has no counter_defs.yaml or config.yaml")
        })?;
        let (mut text, origin) = (String::new(), path.display().to_string());
        File::open(path)
            .and_then(|it| {
                it.take(MAX_DEFINITION_BYTES as u64 + 1)
                    .read_to_string(&mut text)
            })
            .map_err(|error| format!("{origin}: {error}"))?;
        Self::only(&text, &origin)
    }

    /// Those in `yaml`, which messages call `origin`.
    pub fn only(yaml: &str, origin: &str) -> Result<Self> {
        let none = Self {
            replaces_built_in: true,
            ..Self::default()
        };
        none.with(yaml, origin)
    }

    /// These and those in `yaml`. Where a name is in both, these hold.
    pub fn with(mut self, yaml: &str, origin: &str) -> Result<Self> {
        if yaml.len() > MAX_DEFINITION_BYTES {
            let limit = MAX_DEFINITION_BYTES >> 20;
            return Err(format!("{origin}: it is larger than {limit} MB"));
        }
        let read = yaml::read(yaml, origin).map_err(|cause| format!("{origin}: {cause}"))?;
        for (architectures, definition) in read {
            let definition = Arc::new(definition);
            for architecture in architectures {
                let list = self.added.entry(architecture).or_default();
                list.push(Arc::clone(&definition));
                if list.len() > MAX_COUNTERS || self.added.len() > MAX_ARCHITECTURES {
                    return Err(definition.fault("there are too many counters or architectures"));
                }
            }
        }
        for architecture in self.added.keys() {
            let all = self.of(architecture);
            let by_name = all.iter().map(|it| (it.name.as_str(), &**it)).collect();
            let mut lengths = BTreeMap::new();
            for definition in &all {
                longest_chain(definition, &by_name, &mut Vec::new(), &mut lengths)?;
            }
        }
        Ok(self)
    }

    /// One definition for each name that an architecture has.
    pub fn of(&self, architecture: &str) -> Vec<Arc<Definition>> {
        let rows = BUILT_IN.lines().filter(|_| !self.replaces_built_in);
        let added = self.added.get(architecture).into_iter().flatten().cloned();
        let mut seen = BTreeSet::new();
        (rows.filter_map(|row| built_in(row, architecture).map(Arc::new)))
            .chain(added)
            .filter(|it| seen.insert(it.name.clone()))
            .collect()
    }
}

fn built_in(row: &str, architecture: &str) -> Option<Definition> {
    let mut cells = row.split('\t');
    let name = cells.next()?;
    cells.next()?.split(',').find(|it| *it == architecture)?;
    let (formula, description) = match (cells.next()?, cells.next()?, cells.next()?) {
        (block, event, "") => (
            Formula::event(block, event),
            format!("Event {event} of the {block} block"),
        ),
        (_, _, text) => (Formula::derived(text), format!("Computed as {text}")),
    };
    Some(Definition {
        name: name.into(),
        description,
        formula: formula.ok()?,
        place: None,
    })
}

/// Fails at a cycle, or past [`MAX_CHAIN`]. `path` has the names that led here.
fn longest_chain<'a>(
    definition: &'a Definition,
    by_name: &BTreeMap<&str, &'a Definition>,
    path: &mut Vec<&'a str>,
    known: &mut BTreeMap<&'a str, usize>,
) -> Result<usize> {
    let name = definition.name.as_str();
    if let Some(first) = path.iter().position(|it| *it == name) {
        let cycle = path[first..].join(" -> ");
        return Err(definition.fault(&format!("it is defined by itself: {cycle} -> {name}")));
    }
    let below = known.get(name).copied();
    if path.len() + below.unwrap_or(0) > MAX_CHAIN {
        return Err(definition.fault(&format!("more than {MAX_CHAIN} definitions build on it")));
    }
    if let Some(length) = below {
        return Ok(length);
    }
    let mut length = 0;
    path.push(name);
    for used in definition.names_used().filter_map(|it| by_name.get(it)) {
        length = length.max(1 + longest_chain(used, by_name, path, known)?);
    }
    path.pop();
    known.insert(name, length);
    Ok(length)
}
