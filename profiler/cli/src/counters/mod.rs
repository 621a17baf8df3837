//! Hardware counters: what the GPUs have, how many runs a choice of them takes, and joining those runs.

pub mod gpus;
mod join;
pub mod listing;

use anyhow::{Result, bail, ensure};
use rocscope_metrics::passes::{self, Needs};

pub use join::EarlierPasses;

use crate::options::{CounterName, CounterNames, Settings};
use crate::say;
use gpus::Machine;

const SUGGESTIONS: usize = 3;

/// The counters for each run of the program that a job's `--pmc` takes. All its names are checked.
pub fn plan_passes(settings: &Settings) -> Result<Vec<CounterNames>> {
    if !settings.counts() {
        return Ok(Vec::new());
    }
    let machine = Machine::examine(settings)?;
    for (group, number) in settings.pmc_groups.iter().zip(1..) {
        let count = machine.split(&group.0)?.len();
        ensure!(
            count == 1,
            "group {number} of pmc_groups cannot be counted at once; it takes {count} passes"
        );
    }
    let mut names: Vec<_> = settings.pmc.iter().flat_map(|it| it.0.clone()).collect();
    // One input file serves machines of several sizes, so only a pass with nothing left is refused.
    let has_gpu = |name: &CounterName| name.device.is_none_or(|it| it < machine.gpus.len());
    if names.iter().any(has_gpu) {
        for name in names.extract_if(.., |name| !has_gpu(name)) {
            say!("{name} is not counted, since there is no such GPU");
        }
    }
    if settings.roofline.is_on() {
        let is_known = |name: &String| {
            machine
                .counting()
                .any(|(_, catalog)| catalog.find(name).is_some())
        };
        let known = rocscope_analysis::roofline::counters()
            .into_iter()
            .filter(is_known);
        names.extend(known.map(|name| CounterName { name, device: None }));
        ensure!(
            !names.is_empty(),
            "the GPUs have none of the counters that --roofline needs"
        );
    }
    machine.split(&names)
}

impl Machine {
    fn split(&self, names: &[CounterName]) -> Result<Vec<CounterNames>> {
        let mut distinct = Vec::new();
        for name in names {
            if !distinct.contains(&name) {
                distinct.push(name);
            }
        }
        let needs = distinct
            .iter()
            .map(|name| self.needs(name))
            .collect::<Result<Vec<_>>>()?;
        let catalogs: Vec<_> = self.counting().map(|(_, catalog)| catalog).collect();
        let names_at = |pass: Vec<usize>| {
            CounterNames(pass.into_iter().map(|at| distinct[at].clone()).collect())
        };
        Ok(passes::split(&catalogs, &needs)
            .into_iter()
            .map(names_at)
            .collect())
    }

    fn needs(&self, counter: &CounterName) -> Result<Needs> {
        let is_meant = |index: usize| counter.device.is_none_or(|device| device == index);
        let count = self.gpus.len();
        ensure!(
            (0..count).any(is_meant),
            "{counter}: there are only {count} GPU(s), counted from 0"
        );
        let found: Vec<_> = (self.counting())
            .map(|(index, catalog)| catalog.find(&counter.name).filter(|_| is_meant(index)))
            .collect();
        if found.iter().all(Option::is_none) {
            bail!("{}", self.explain_absence(counter));
        }
        let lacks = |&index: &usize| {
            let catalog = self.gpus[index].catalog.as_ref();
            is_meant(index) && catalog.and_then(|it| it.find(&counter.name)).is_none()
        };
        if let Some(index) = (0..count).find(lacks) {
            let architecture = &self.gpus[index].hardware.architecture;
            say!("{counter} is not counted on GPU {index}, a {architecture}, which lacks it");
        }
        Ok((found
            .into_iter()
            .map(|it| it.map(|it| it.events.clone()).unwrap_or_default()))
        .collect())
    }

    fn explain_absence(&self, CounterName { name, device }: &CounterName) -> String {
        let meant = || {
            self.counting()
                .filter(|it| device.is_none_or(|device| device == it.0))
        };
        let mut unusable = meant().flat_map(|(_, catalog)| &catalog.unusable);
        if let Some((_, sentence)) = unusable.find(|it| it.0.name == *name) {
            return sentence.clone();
        }
        let typed: String = name.to_uppercase().chars().take(100).collect();
        let known = meant()
            .flat_map(|(_, catalog)| &catalog.metrics)
            .map(|it| it.definition.name.as_str());
        let mut nearest: Vec<_> = known
            .map(|it| (strsim::damerau_levenshtein(&it.to_uppercase(), &typed), it))
            .collect();
        nearest.sort_unstable();
        nearest.dedup();
        let nearest: Vec<_> = nearest.iter().take(SUGGESTIONS).map(|it| it.1).collect();
        let mut architectures: Vec<_> = meant()
            .map(|it| it.1.geometry.architecture.as_str())
            .collect();
        architectures.dedup();
        match &nearest[..] {
            [] => format!("{name}: there are no counter definitions for that GPU"),
            _ => format!(
                "there is no counter {name:?} on {}; the nearest are {}, and --list-avail shows all",
                architectures.join(" or "),
                nearest.join(", ")
            ),
        }
    }
}
