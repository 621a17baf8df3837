//! Splitting counters into sets that the hardware can count at once.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::{Catalog, HardwareEvent};

/// How many placements are tried in search of a split with one pass less.
const SEARCH_STEPS: usize = 20_000;

/// The events that something needs on each kind of GPU.
pub type Needs = Vec<BTreeSet<HardwareEvent>>;

#[derive(Clone)]
struct Pass {
    counters: Vec<usize>,
    needs: Needs,
}

fn size(needs: &Needs) -> usize {
    needs.iter().map(BTreeSet::len).sum()
}

/// The positions of the counters of each pass. It is the fewest passes, unless the search for those
/// takes too long. A counter is never divided, since its events must come from one run.
pub fn split(gpus: &[&Catalog], counters: &[Needs]) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..counters.len()).collect();
    order.sort_by_key(|&counter| Reverse(size(&counters[counter])));
    let mut search = Search {
        gpus,
        counters,
        steps: 0,
    };
    let mut best: Vec<Pass> = Vec::new();
    for &counter in &order {
        match search.choices(&best, counter).into_iter().next() {
            Some((position, pass)) => best[position] = pass,
            None => best.push(search.alone(counter)),
        }
    }
    // The search recurses for each counter, and has no hope with many.
    while best.len() > 2 && order.len() <= 64 {
        let mut fewer = Vec::new();
        if !search.place(&order, &mut fewer, best.len() - 1) {
            break;
        }
        best = fewer;
    }
    let mut passes: Vec<_> = best.into_iter().map(|pass| pass.counters).collect();
    passes.iter_mut().for_each(|pass| pass.sort_unstable());
    passes.sort();
    passes
}

struct Search<'a> {
    gpus: &'a [&'a Catalog],
    counters: &'a [Needs],
    steps: usize,
}

impl Search<'_> {
    fn alone(&self, counter: usize) -> Pass {
        Pass {
            counters: vec![counter],
            needs: self.counters[counter].clone(),
        }
    }

    /// Each pass that has room for `counter`, with it added. The one that grows least comes first.
    fn choices(&self, passes: &[Pass], counter: usize) -> Vec<(usize, Pass)> {
        let grow = |(position, pass): (usize, &Pass)| {
            let sets = pass.needs.iter().zip(&self.counters[counter]);
            let needs: Needs = sets.map(|(had, more)| had | more).collect();
            let fits = self.gpus.iter().zip(&needs).all(|(gpu, it)| gpu.fits(it));
            let counters = [&pass.counters[..], &[counter]].concat();
            fits.then_some((position, Pass { counters, needs }))
        };
        let mut choices: Vec<_> = passes.iter().enumerate().filter_map(grow).collect();
        choices.sort_by_key(|(at, grown)| size(&grown.needs) - size(&passes[*at].needs));
        choices
    }

    /// Whether `left` can be added to `passes` without exceeding `limit`. If so, they have been.
    fn place(&mut self, left: &[usize], passes: &mut Vec<Pass>, limit: usize) -> bool {
        let Some((&counter, rest)) = left.split_first() else {
            return true;
        };
        self.steps += 1;
        if self.steps > SEARCH_STEPS {
            return false;
        }
        for (position, grown) in self.choices(passes, counter) {
            let before = std::mem::replace(&mut passes[position], grown);
            if self.place(rest, passes, limit) {
                return true;
            }
            let is_free = size(&passes[position].needs) == size(&before.needs);
            passes[position] = before;
            // No other place can be better than one that costs nothing.
            if is_free {
                return false;
            }
        }
        if passes.len() < limit {
            passes.push(self.alone(counter));
            if self.place(rest, passes, limit) {
                return true;
            }
            passes.pop();
        }
        false
    }
}
