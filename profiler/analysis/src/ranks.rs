//! Which rank the others wait for.
//!
//! A rank that is early spends the difference waiting, so its steps take as long as the slow rank's.
//! Ranks are therefore compared by their own work only: no collective and no wait counts.

use std::collections::BTreeMap;

use crate::catalog::{Catalog, OwnTime};
use crate::findings::MIN_SHARE;
use crate::units::Percent;
use crate::{GpuTime, Imbalance, Location, MAX_ROWS, RankTime, Ranks, Subject, grow, keep_largest};

/// The time of one name in each rank that has any.
#[derive(Default)]
struct ByRank {
    /// In order of rank.
    times: Vec<(u32, u64)>,
    /// The largest, with its rank and its longest instance.
    largest: (u64, u32, Location),
}

#[derive(Default)]
struct Table(BTreeMap<usize, ByRank>);

impl Table {
    fn add(&mut self, name: usize, rank: Option<u32>, own: &mut OwnTime) {
        let own = std::mem::take(own);
        let Some(rank) = rank.filter(|_| own.total > 0) else {
            return;
        };
        let entry = self.0.entry(name).or_default();
        let earlier = entry.times.pop_if(|it| it.0 == rank).map_or(0, |it| it.1);
        let time = own.total.saturating_add(earlier);
        entry.times.push((rank, time));
        if time > entry.largest.0 {
            entry.largest = (time, rank, own.longest);
        }
    }

    fn imbalances(
        &self,
        ranks: usize,
        is_on_host: bool,
        name: impl Fn(usize) -> Option<String>,
    ) -> Vec<Imbalance> {
        let imbalance = |(&number, ByRank { times, largest }): (&usize, &ByRank)| {
            let &(total_ns, rank, location) = largest;
            let mut others: Vec<_> = times
                .iter()
                .filter(|it| it.0 != rank)
                .map(|it| it.1)
                .collect();
            others.resize(ranks - 1, 0);
            Some(Imbalance {
                name: name(number)?,
                rank,
                total_ns,
                is_on_host,
                typical_ns: median(others),
                ranks: times.len(),
                location,
            })
        };
        self.0
            .iter()
            .filter_map(imbalance)
            .filter(|it| it.excess_ns() > 0)
            .collect()
    }
}

fn median(mut times: Vec<u64>) -> u64 {
    times.sort_unstable();
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

#[derive(Default)]
pub struct RankTotals {
    ranks: Vec<RankTime>,
    kernels: Table,
    ranges_on_gpu: Table,
    ranges_on_host: Table,
}

impl RankTotals {
    /// Takes the latest process's own times out of `catalog`. Processes come in order of rank.
    pub fn add(&mut self, subject: Subject, catalog: &mut Catalog, gpus: &[GpuTime]) {
        let rank = subject.process.identity.rank;
        for (name, entry) in catalog.kernels.entries.iter_mut().enumerate() {
            entry.own_longest = None;
            self.kernels.add(name, rank, &mut entry.own_compute);
        }
        for (name, entry) in catalog.ranges.entries.iter_mut().enumerate() {
            self.ranges_on_gpu.add(name, rank, &mut entry.own_compute);
            self.ranges_on_host.add(name, rank, &mut entry.own_host);
        }
        let Some(rank) = rank else { return };
        let mut time = self.ranks.pop_if(|it| it.rank == rank).unwrap_or(RankTime {
            rank,
            process: subject.index,
            ..RankTime::default()
        });
        for gpu in gpus
            .iter()
            .rev()
            .take_while(|it| it.process == subject.index)
        {
            time.process = subject.index;
            grow(&mut time.compute_ns, gpu.compute_ns);
            grow(&mut time.communication_ns, gpu.communication_ns);
            grow(
                &mut time.exposed_communication_ns,
                gpu.exposed_communication_ns,
            );
            grow(&mut time.idle_ns, gpu.idle_ns);
        }
        self.ranks.push(time);
    }

    pub fn finish(self, catalog: &Catalog, gpus: &[GpuTime]) -> Option<Ranks> {
        let count = Some(self.ranks.len()).filter(|&count| count > 1)?;
        let range_name = |name: usize| catalog.range_name(name as u32);
        let without_work =
            |name| range_name(name).filter(|_| !self.ranges_on_gpu.0.contains_key(&name));
        let mut ranks = Ranks {
            slowest: None,
            ranges: self.ranges_on_gpu.imbalances(count, false, range_name),
            kernels: (self.kernels)
                .imbalances(count, false, |name| Some(catalog.kernel_name(name as u32))),
            ranks: self.ranks,
        };
        ranks
            .ranges
            .extend(self.ranges_on_host.imbalances(count, true, without_work));
        keep_largest(&mut ranks.ranges, MAX_ROWS, Imbalance::excess_ns);
        keep_largest(&mut ranks.kernels, MAX_ROWS, Imbalance::excess_ns);
        let length = gpus.iter().map(GpuTime::total_ns).max().unwrap_or(0);
        let delay = ranks.largest_delay();
        let stands_out = length > 0 && Percent(delay.size, length).fraction() >= MIN_SHARE;
        ranks.slowest = stands_out.then_some(delay.rank);
        Some(ranks)
    }
}

/// How much later than the others a rank is.
#[derive(Clone, Copy)]
pub struct Delay {
    pub rank: u32,
    pub process: usize,
    pub size: u64,
    /// Its GPU was idle for that long, and not busy.
    pub is_on_host: bool,
}

impl Ranks {
    /// There must be two ranks.
    pub(crate) fn largest_delay(&self) -> Delay {
        // The slowest by a measure, and how far it is from the median of the others by any.
        let slowest = |measure: fn(&RankTime) -> u64| {
            let larger = |a: &'_ RankTime, b: &'_ RankTime| measure(b) > measure(a);
            (self.ranks.iter()).fold(&self.ranks[0], |a, b| if larger(a, b) { b } else { a })
        };
        let typical = |own: &RankTime, measure: fn(&RankTime) -> u64| {
            median(
                self.ranks
                    .iter()
                    .filter(|it| it.rank != own.rank)
                    .map(measure)
                    .collect(),
            )
        };
        let (busiest, idlest) = (slowest(|it| it.compute_ns), slowest(|it| it.idle_ns));
        let on_gpu = busiest.compute_ns - typical(busiest, |it| it.compute_ns);
        // An idle GPU is a cause only if the other ranks spend that time in collectives.
        let others_wait = typical(idlest, |it| it.exposed_communication_ns)
            .saturating_sub(idlest.exposed_communication_ns);
        let on_host = others_wait.min(idlest.idle_ns - typical(idlest, |it| it.idle_ns));
        let own = if on_host > on_gpu { idlest } else { busiest };
        Delay {
            rank: own.rank,
            process: own.process,
            size: on_gpu.max(on_host),
            is_on_host: on_host > on_gpu,
        }
    }
}
