//! What each counter should be, from the virtual GPU's log. It shares only the table with the SDK.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use rocscope_abi_tests::repository;
use rocscope_vgpu_log::{Count, KernelRun, Log};

/// By chiplet, engine, array and instance. A scalar has only zeros.
pub type Instances = BTreeMap<[u32; 4], f64>;

static TABLE: LazyLock<String> = LazyLock::new(|| {
    std::fs::read_to_string(repository().join("base/metrics/data/counters.tsv")).unwrap()
});

/// The block, event and expression of each name.
pub fn rows(architecture: &str) -> BTreeMap<&'static str, [&'static str; 3]> {
    let cells = TABLE
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    (cells.filter(|it| it[1].split(',').any(|it| it == architecture)))
        .map(|it| (it[0], [it[2], it[3], it[4]]))
        .collect()
}

pub struct Oracle<'a> {
    architecture: &'a str,
    rows: BTreeMap<&'static str, [&'static str; 3]>,
    counts: HashMap<(&'a str, u32), Vec<&'a Count>>,
}

fn scalar(value: f64) -> Instances {
    [([0; 4], value)].into()
}

/// Splits at the last of `symbols` that is outside parentheses.
fn split<'a>(text: &'a str, symbols: &str) -> Option<(&'a str, char, &'a str)> {
    let mut depth = 0;
    let (at, symbol) = text.char_indices().rev().find(|&(_, letter)| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0 && symbols.contains(letter)
    })?;
    Some((&text[..at], symbol, &text[at + 1..]))
}

impl<'a> Oracle<'a> {
    /// For the sum of the `chosen` kernels.
    pub fn new(log: &'a Log, architecture: &'a str, chosen: impl Fn(&KernelRun) -> bool) -> Self {
        let kernels = log.kernels.iter().filter(|it| chosen(it));
        let packets: Vec<_> = kernels.map(|it| (it.gpu, it.queue, it.index)).collect();
        let mut counts = HashMap::<_, Vec<_>>::new();
        for count in log
            .counts
            .iter()
            .filter(|it| packets.contains(&(it.gpu, it.queue, it.index)))
        {
            counts
                .entry((count.block.as_str(), count.event))
                .or_default()
                .push(count);
        }
        let rows = rows(architecture);
        Self {
            architecture,
            rows,
            counts,
        }
    }

    fn event(&self, block: &str, event: u32, slots: impl Fn(u32) -> bool) -> Instances {
        let mut amounts = Instances::new();
        let counts = self
            .counts
            .iter()
            .filter(|(key, _)| **key == (block, event));
        for count in counts.flat_map(|it| it.1).filter(|it| slots(it.place.slot)) {
            let it = count.place;
            *amounts
                .entry([it.chiplet, it.engine, it.array, it.instance])
                .or_default() += count.amount as f64;
        }
        assert!(!amounts.is_empty(), "{block} did not count event {event}");
        amounts
    }

    /// Whether the events of a counter were among those counted.
    pub fn has_counted(&self, name: &str) -> bool {
        match self.rows.get(name) {
            Some([block, event, ""]) => self.counts.contains_key(&(*block, event.parse().unwrap())),
            Some([_, _, text]) => (text.split(|it: char| !it.is_alphanumeric() && it != '_'))
                .all(|it| self.has_counted(it)),
            None => true,
        }
    }

    /// The slots in which SQ counted an event.
    fn slots(&self, event: u32) -> Vec<u32> {
        let counts = self.counts.get(&("SQ", event)).into_iter().flatten();
        counts.map(|it| it.place.slot).collect()
    }

    fn constant(&self, name: &str) -> f64 {
        let names = [
            "simd_count",
            "simd_per_cu",
            "array_count",
            "simd_arrays_per_engine",
            "wave_front_size",
        ];
        let values = match self.architecture {
            "gfx90a" => [416, 4, 8, 1, 64],
            "gfx942" => [1216, 4, 32, 1, 64],
            _ => [192, 2, 12, 2, 32],
        };
        let known = names.iter().position(|it| *it == name);
        known.map_or_else(|| name.parse().expect(name), |at| values[at].into())
    }

    pub fn value(&self, text: &str) -> Instances {
        if let Some((left, symbol, right)) = split(text, "+-").or_else(|| split(text, "*/")) {
            let (left, right) = (self.value(left), self.value(right));
            let at = |side: &Instances, place: &[u32; 4]| {
                side[if side.len() == 1 { &[0; 4] } else { place }]
            };
            let places = if left.len() == 1 { &right } else { &left }.keys();
            let combine = |place| match (at(&left, place), symbol, at(&right, place)) {
                (a, '+', b) => a + b,
                (a, '-', b) => a - b,
                (a, '*', b) => a * b,
                (_, _, 0.0) => 0.0,
                (a, _, b) => a / b,
            };
            return places.map(|place| (*place, combine(place))).collect();
        }
        let Some((function, inside)) = text.strip_suffix(')').and_then(|it| it.split_once('('))
        else {
            return match self.rows.get(text) {
                Some([block, event, ""]) => self.event(block, event.parse().unwrap(), |_| true),
                Some([_, _, expression]) => self.value(expression),
                None => scalar(self.constant(text)),
            };
        };
        let Some((argument, _, how)) = split(inside, ",") else {
            return self.value(inside);
        };
        if function == "accumulate" {
            let event = match (how, self.architecture) {
                ("HIGH_RES", "gfx90a") => 185,
                ("HIGH_RES", "gfx942") => 184,
                _ => 1,
            };
            let summed = self.slots(self.rows[argument][1].parse().unwrap());
            return self.event("SQ", event, |slot| summed.contains(&slot.wrapping_sub(1)));
        }
        let values = self.value(argument).into_values();
        let count = values.len() as f64;
        scalar(match how {
            "sum" => values.sum(),
            "avr" => values.sum::<f64>() / count,
            "min" => values.fold(f64::MAX, f64::min),
            "max" => values.fold(f64::MIN, f64::max),
            _ => panic!("{text}"),
        })
    }
}

/// Sums may be taken in another order.
pub fn is_close(a: f64, b: f64) -> bool {
    a == b || a.fract() + b.fract() != 0.0 && (a - b).abs() <= 1e-12 * a.abs()
}
