//! Each kernel's hardware counters, over all its dispatches.

use rocscope_model::{CounterValue, Tables};
use rustc_hash::FxHashMap;

use crate::catalog::{Interner, KernelEntry, MAX_PAIRS};
use crate::roofline::{KernelRoofline, Peaks, Roofline};
use crate::{Analysis, Cost, CountedKernel, CounterSummary, Location};

#[derive(Clone, Copy, Default)]
struct Sum {
    dispatches: u64,
    /// A ratio counts by its dispatch's time, and any other value once.
    weights: f64,
    weighted: f64,
    has_total: bool,
}

#[derive(Default)]
struct KernelSums {
    cost: Cost,
    /// By the number of the counter's name.
    sums: FxHashMap<u32, Sum>,
}

#[derive(Default)]
pub struct CounterSums {
    names: Interner<String>,
    /// The kinds of GPU, which have no kernels yet.
    gpus: Vec<Roofline>,
    /// The position in `gpus` of each device, by its process and id.
    devices: FxHashMap<(usize, u64), usize>,
    /// By the number of the kernel's name, and the position in `gpus`.
    kernels: FxHashMap<(u32, usize), KernelSums>,
    pairs: usize,
}

impl CounterSums {
    pub fn add(&mut self, tables: &Tables, kernel: u32, run: Location, values: &[CounterValue]) {
        let Some(gpu) = self.gpu(tables, run) else {
            return;
        };
        if self.pairs >= MAX_PAIRS && !self.kernels.contains_key(&(kernel, gpu)) {
            return;
        }
        let own = self.kernels.entry((kernel, gpu)).or_default();
        own.cost.add(run);
        for CounterValue { counter, value } in tables.counter_totals(values) {
            let Some(counter) = tables.counters.get(&counter) else {
                continue;
            };
            let name = self.names.entry(&counter.name).0;
            if !own.sums.contains_key(&name) {
                if self.pairs >= MAX_PAIRS {
                    continue;
                }
                self.pairs += 1;
            }
            let sum = own.sums.entry(name).or_default();
            let weight = match counter.is_ratio {
                true => run.span.duration().max(1) as f64,
                false => 1.0,
            };
            sum.dispatches += 1;
            sum.weights += weight;
            sum.weighted += weight * value;
            sum.has_total = !counter.is_ratio && !counter.is_constant;
        }
    }

    fn gpu(&mut self, tables: &Tables, run: Location) -> Option<usize> {
        let key = (run.process, run.device?);
        if let Some(&position) = self.devices.get(&key) {
            return Some(position);
        }
        let device = tables.device(key.1)?;
        let own = Roofline {
            architecture: device.name.clone(),
            peaks: Peaks::of(device),
            kernels: Vec::new(),
        };
        let is_alike = |it: &Roofline| (&it.architecture, it.peaks) == (&device.name, own.peaks);
        let position = self.gpus.iter().position(is_alike).unwrap_or_else(|| {
            self.gpus.push(own);
            self.gpus.len() - 1
        });
        self.devices.insert(key, position);
        Some(position)
    }

    pub fn finish(mut self, kernels: &[KernelEntry], analysis: &mut Analysis) {
        let mut all: Vec<_> = self.kernels.into_iter().collect();
        all.sort_unstable_by_key(|(key, it)| (!it.cost.time.sum, *key));
        for ((kernel, gpu), KernelSums { mut cost, sums }) in all {
            let summary = |(name, it): (u32, Sum)| CounterSummary {
                name: self.names.entries[name as usize].clone(),
                dispatches: it.dispatches,
                mean: it.weighted / it.weights,
                total: it.has_total.then_some(it.weighted),
            };
            let mut counters: Vec<_> = sums.into_iter().map(summary).collect();
            counters.sort_unstable_by(|a, b| a.name.cmp(&b.name));
            cost.name.clone_from(&kernels[kernel as usize].cost.name);
            let gpu = &mut self.gpus[gpu];
            let counted = CountedKernel {
                cost,
                architecture: gpu.architecture.clone(),
                counters,
            };
            gpu.kernels.extend(KernelRoofline::of(&counted, gpu.peaks));
            analysis.counters.push(counted);
        }
        self.gpus.retain(|it| !it.kernels.is_empty());
        analysis.rooflines = self.gpus;
    }
}
