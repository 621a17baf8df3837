//! Several databases as one, for SQL.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use rocscope_rocpd_schema::{DATA_VIEWS, SUMMARY_VIEWS};
use rusqlite::{Connection, OpenFlags};

use super::TimeWindow;
use super::database::{TableSet, address, failure, quoted};
use crate::invalid;

/// A temporary copy of the rows of any number of databases, in tables without suffixes, and with the
/// schema's views. SQLite could attach only ten, and would have no indexes for the views' joins.
pub struct CombinedDatabase {
    pub connection: Connection,
    columns: BTreeMap<String, Vec<String>>,
    runs: BTreeSet<String>,
}

impl CombinedDatabase {
    /// An error names its file.
    pub fn open(paths: &[impl AsRef<Path>]) -> io::Result<Self> {
        let connection = Connection::open_with_flags("", OpenFlags::default()).map_err(failure)?;
        let mut combined = Self {
            connection,
            columns: BTreeMap::new(),
            runs: BTreeSet::new(),
        };
        combined.run("PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536")?;
        for path in paths.iter().map(AsRef::as_ref) {
            let named = |error| invalid(format!("{}: {error}", path.display()));
            combined.add(path).map_err(named)?;
        }
        for (table, columns) in &combined.columns {
            for key in ["id", "event_id"] {
                if ["guid", key]
                    .iter()
                    .all(|it| columns.iter().any(|own| own == it))
                {
                    let (index, table) = (quoted(&format!("{table}_by_{key}")), quoted(table));
                    combined.run(&format!("CREATE INDEX {index} ON {table} (guid, {key})"))?;
                }
            }
        }
        combined.run(DATA_VIEWS.template)?;
        combined.run(SUMMARY_VIEWS.template)?;
        combined.run("PRAGMA analysis_limit = 1000; ANALYZE")?;
        Ok(combined)
    }

    fn run(&self, sql: &str) -> io::Result<()> {
        self.connection.execute_batch(sql).map_err(failure)
    }

    fn add(&mut self, path: &Path) -> io::Result<()> {
        self.run(&format!("ATTACH '{}' AS input", address(path)?))?;
        for set in TableSet::all(&self.connection, "input")? {
            let query = "SELECT DISTINCT guid FROM {info_process}";
            set.each_row(&self.connection, query, |row| {
                match self.runs.insert(row.text(0).into()) {
                    true => Ok(()),
                    false => Err(invalid("it holds the same run as an earlier input")),
                }
            })?;
            for table in &set.tables {
                self.copy(&set, table)?;
            }
        }
        self.run("DETACH input")
    }

    /// Later schemas have more tables and columns, which are NULL in the rows of earlier ones.
    fn copy(&mut self, set: &TableSet, table: &str) -> io::Result<()> {
        let (from, to) = (set.full_name(table), format!("main.{}", quoted(table)));
        let own = set.columns(&self.connection, table)?;
        let mut sql = format!("CREATE TABLE IF NOT EXISTS {to} AS SELECT * FROM {from} WHERE 0;");
        let all = (self.columns.entry(table.into())).or_insert_with(|| own.clone());
        for column in &own {
            if !all.contains(column) {
                sql += &format!("ALTER TABLE {to} ADD {};", quoted(column));
                all.push(column.clone());
            }
        }
        let list = own
            .iter()
            .map(|it| quoted(it))
            .collect::<Vec<_>>()
            .join(",");
        self.run(&format!(
            "{sql} INSERT INTO {to} ({list}) SELECT {list} FROM {from}"
        ))
    }

    /// The tables of events, with the columns of their starts and ends.
    fn timed_tables(&self) -> impl Iterator<Item = (String, &'static str, &'static str)> {
        let events = (self.columns.iter()).filter(|it| !it.0.starts_with("rocpd_info_"));
        events.filter_map(|(table, columns)| {
            let has = |name: &str| columns.iter().any(|it| it == name);
            match has("start") && has("end") {
                true => Some((quoted(table), "start", "`end`")),
                false => has("timestamp").then(|| (quoted(table), "timestamp", "timestamp")),
            }
        })
    }

    /// The first start and the last end, if there are events.
    pub fn span(&self) -> io::Result<Option<(i64, i64)>> {
        let mut all = None::<(i64, i64)>;
        for (table, start, end) in self.timed_tables() {
            let query = format!("SELECT min({start}), max({end}) FROM {table}");
            let own = self.connection.query_row(&query, [], |row| {
                Ok(row
                    .get::<_, Option<i64>>(0)?
                    .zip(row.get::<_, Option<i64>>(1)?))
            });
            if let Some((start, end)) = own.map_err(failure)? {
                all = Some(all.map_or((start, end), |all| (all.0.min(start), all.1.max(end))));
            }
        }
        Ok(all)
    }

    /// When each mark or range with this text began.
    pub fn marker_times(&self, text: &str) -> io::Result<Vec<i64>> {
        let query = "SELECT start FROM regions_and_samples WHERE category LIKE 'MARKER%'
                     AND iif(json_valid(extdata), json_extract(extdata, '$.message'), NULL) = ?";
        let mut statement = self.connection.prepare(query).map_err(failure)?;
        let times = statement.query_map([text], |row| row.get(0));
        times.and_then(Iterator::collect).map_err(failure)
    }

    pub fn keep_only(&self, window: TimeWindow) -> io::Result<()> {
        self.timed_tables().try_for_each(|(table, start, end)| {
            self.run(&format!(
                "DELETE FROM {table} WHERE {}",
                window.drops(start, end)
            ))
        })
    }

    /// Drops the events that had not ended, whose durations are not known.
    pub fn drop_unfinished(&self) -> io::Result<()> {
        let tables = [
            "region",
            "kernel_dispatch",
            "memory_copy",
            "memory_allocate",
        ];
        self.run(
            "CREATE TEMP TABLE unfinished AS SELECT guid, id FROM rocpd_event
             WHERE iif(json_valid(extdata), json_extract(extdata, '$.unfinished'), 0)",
        )?;
        tables.iter().try_for_each(|table| {
            self.run(&format!(
                "DELETE FROM rocpd_{table} WHERE (guid, event_id) IN unfinished"
            ))
        })
    }

    /// Has the view `kernels` name each dispatch after its range, if it has one.
    pub fn rename_kernels(&self) -> io::Result<()> {
        let view = self.connection.prepare("SELECT * FROM kernels");
        let view = view.map_err(failure)?;
        let column = |name: &str| match name {
            "name" => "ifnull(nullif(region, ''), name) AS name".into(),
            _ => quoted(name),
        };
        let columns: Vec<_> = view.column_names().into_iter().map(column).collect();
        let columns = columns.join(",");
        let find = "SELECT sql FROM sqlite_master WHERE name = 'kernels'";
        let original = self
            .connection
            .query_row(find, [], |row| row.get::<_, String>(0));
        let original = original
            .map_err(failure)?
            .replacen("kernels", "kernels_by_symbol", 1);
        self.run(&format!(
            "{original}; DROP VIEW kernels; CREATE VIEW kernels AS SELECT {columns} FROM kernels_by_symbol"
        ))
    }
}
