//! The tables of `rocpd summary`.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::types::{Value, ValueRef};

const COLUMNS: [&str; 8] = [
    "Name",
    "Calls",
    "DURATION (nsec)",
    "AVERAGE (nsec)",
    "PERCENT (INC)",
    "MIN (nsec)",
    "MAX (nsec)",
    "STD_DEV",
];

/// Every event, with its domain and its name there. A call's domain is its category's first word.
const EVENTS: &str = "
    WITH events AS (
        SELECT 'kernels' AS domain, 0 AS is_region, name, guid, nid, pid, duration FROM kernels
        UNION ALL SELECT 'memory_copies', 0, name, guid, nid, pid, duration FROM memory_copies
        UNION ALL SELECT iif(level = 'SCRATCH', 'scratch_memory', 'memory_allocations'), 0,
            type, guid, nid, pid, duration FROM memory_allocations
        UNION ALL SELECT lower(substr(category, 1, instr(category || '_', '_') - 1)), 1,
            ifnull(iif(category LIKE 'MARKER%' AND json_valid(extdata),
                       json_extract(extdata, '$.message'), NULL), name),
            guid, nid, pid, duration FROM regions_and_samples
            WHERE category NOT IN ('HIP_GRAPH', 'COUNTER_COLLECTION')
    )
    SELECT domain, is_region, name || '', pid, hostname, CAST(duration AS INTEGER) FROM events
    LEFT JOIN rocpd_info_node node ON (node.guid, node.id) = (events.guid, events.nid)";

pub struct Request {
    pub has_domains: bool,
    pub by_rank: bool,
    /// `None` for all.
    pub categories: Option<Vec<String>>,
}

pub struct SummaryTable {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

#[derive(Default)]
struct Tally {
    count: i64,
    sum: i64,
    min: i64,
    max: i64,
    /// Welford's running mean, and sum of squared deviations.
    mean: f64,
    squares: f64,
}

impl Tally {
    fn add(&mut self, duration: i64) {
        self.min = if self.count == 0 {
            duration
        } else {
            self.min.min(duration)
        };
        self.max = self.max.max(duration);
        self.count += 1;
        self.sum = self.sum.saturating_add(duration);
        let step = duration as f64 - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (duration as f64 - self.mean);
    }

    fn cells(&self, total: f64) -> [Value; 7] {
        let (sum, count) = (self.sum as f64, self.count as f64);
        [
            self.count.into(),
            self.sum.into(),
            (sum / count).into(),
            (total > 0.0).then(|| sum / total * 100.0).into(),
            self.min.into(),
            self.max.into(),
            (self.count > 1)
                .then(|| (self.squares / (count - 1.0)).sqrt())
                .into(),
        ]
    }
}

/// A pid and a host, or `None` for all processes together.
type Rank = Option<(i64, String)>;
type Tallies = BTreeMap<Rank, BTreeMap<String, Tally>>;

pub fn tables(connection: &Connection, request: &Request) -> Result<Vec<SummaryTable>> {
    // By whether it is by rank, whether it is that of the domains, and its name.
    let mut tables = BTreeMap::<(bool, bool, String), Tallies>::new();
    let mut statement = connection.prepare(EVENTS)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let text = |column: usize| match row.get_ref(column) {
            Ok(ValueRef::Text(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
            _ => String::new(),
        };
        let Some(duration) = row.get::<_, Option<i64>>(5)? else {
            continue;
        };
        let domain = plain_domain(&text(0));
        let is_named = |wanted: &Vec<String>| wanted.iter().any(|it| plain_domain(it) == domain);
        if row.get::<_, bool>(1)? && !request.categories.as_ref().is_none_or(is_named) {
            continue;
        }
        let own = (request.by_rank).then(|| Some((row.get(3).unwrap_or(0), text(4))));
        for rank in [None].into_iter().chain(own) {
            let mut add = |is_domains: bool, table: &str, name: String| {
                let table = tables.entry((rank.is_some(), is_domains, table.into()));
                let names = table.or_default().entry(rank.clone()).or_default();
                names.entry(name).or_default().add(duration);
            };
            add(false, &domain, text(2));
            if request.has_domains {
                add(true, "domain", domain.to_uppercase());
            }
        }
    }
    let table = |((by_rank, _, domain), tallies)| lay_out(domain, by_rank, tallies);
    Ok(tables.into_iter().map(table).collect())
}

/// As it can stand in a file's name.
fn plain_domain(category: &str) -> String {
    let plain = category.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    match plain.to_ascii_lowercase() {
        domain if domain == "marker" => "markers".into(),
        domain => domain,
    }
}

fn lay_out(domain: String, by_rank: bool, tallies: Tallies) -> SummaryTable {
    let mut rows = Vec::new();
    for (rank, names) in tallies {
        let total = names.values().map(|tally| tally.sum as f64).sum();
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.sum));
        for (name, tally) in names {
            let rank = rank
                .clone()
                .map(|(pid, host)| [Value::Integer(pid), Value::Text(host)]);
            let cells = rank.into_iter().flatten().chain([Value::Text(name)]);
            rows.push(cells.chain(tally.cells(total)).collect());
        }
    }
    let (suffix, first): (_, &[&str]) = match by_rank {
        true => ("_by_rank", &["ProcessID", "Hostname"]),
        false => ("", &[]),
    };
    SummaryTable {
        name: format!("{domain}_summary{suffix}"),
        columns: first.iter().chain(&COLUMNS).map(|&it| it.into()).collect(),
        rows,
    }
}
