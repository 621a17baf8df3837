//! Inserts rows into SQLite in batches, and commits often enough that a full disk loses little.

use std::mem;
use std::ops::Range;

use rocscope_model::NameMap;
use rocscope_rocpd_schema::{self as schema, Part};
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, Result, Statement};

/// One statement inserts this many rows, which spreads SQLite's cost of starting it.
const BATCH_ROWS: usize = 32;
const COMMIT_BYTES: usize = 4 << 20;
const SMALL_SOURCE: u64 = 32 << 10;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Integer(u64),
    Real(f64),
    Text(&'a str),
}

impl From<u64> for Value<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number)
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Inserts a row, given as `table { column: value, .. }`. Rows of one table that have
/// equally many columns must have the same ones.
macro_rules! insert {
    ($database:expr, $table:ident { $($column:ident: $value:expr),+ $(,)? }) => {
        $database.insert(
            stringify!($table),
            &[$(stringify!($column)),+],
            &[$($crate::rocpd::database::Value::from($value)),+],
        )
    };
}
pub(super) use insert;

enum Held {
    Null,
    Integer(i64),
    Real(f64),
    Text(Range<usize>),
}

impl Held {
    #[inline]
    fn view<'t>(&self, text: &'t str) -> ValueRef<'t> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(number) => ValueRef::Real(*number),
            Self::Text(range) => ValueRef::Text(&text.as_bytes()[range.clone()]),
        }
    }
}

/// Reals are never the same, since 0.0 would pass for -0.0.
#[inline]
fn is_same(old: ValueRef, new: ValueRef) -> bool {
    !matches!(new, ValueRef::Real(_)) && old == new
}

#[inline]
fn bind(statement: &mut Statement, index: usize, value: ValueRef) -> Result<()> {
    statement.raw_bind_parameter(index + 1, ToSqlOutput::Borrowed(value))
}

struct Batch<'c> {
    table: &'static str,
    columns: usize,
    one_row: Statement<'c>,
    all_rows: Statement<'c>,
    values: Vec<Held>,
    text: String,
    /// The last values of `all_rows`. It keeps them, and SQLite copies each text that it is given, so
    /// those that repeat are not bound again.
    bound: Vec<Held>,
    bound_text: String,
}

impl Batch<'_> {
    fn flush(&mut self) -> Result<()> {
        if self.values.len() == BATCH_ROWS * self.columns {
            for (index, value) in self.values.iter().enumerate() {
                let value = value.view(&self.text);
                if self
                    .bound
                    .get(index)
                    .is_none_or(|old| !is_same(old.view(&self.bound_text), value))
                {
                    bind(&mut self.all_rows, index, value).inspect_err(|_| self.bound.clear())?;
                }
            }
            mem::swap(&mut self.values, &mut self.bound);
            mem::swap(&mut self.text, &mut self.bound_text);
            self.values.clear();
            self.text.clear();
            return self.all_rows.raw_execute().map(drop);
        }
        for row in self.values.chunks(self.columns) {
            for (index, value) in row.iter().enumerate() {
                bind(&mut self.one_row, index, value.view(&self.text))?;
            }
            self.one_row.raw_execute()?;
        }
        self.values.clear();
        self.text.clear();
        Ok(())
    }
}

pub struct Database<'c> {
    connection: &'c Connection,
    guid: String,
    batches: Vec<Batch<'c>>,
    strings: NameMap<u64>,
    uncommitted_bytes: usize,
}

impl<'c> Database<'c> {
    pub fn create(connection: &'c Connection, guid: String, source_bytes: u64) -> Result<Self> {
        // Each of some thirty tables takes a page, which is most of a short process's file.
        let page_size = if source_bytes < SMALL_SOURCE {
            1024
        } else {
            8192
        };
        connection.pragma_update(None, "page_size", page_size)?;
        // Rows are only appended, so the journal stays small, and it still undoes a failed commit.
        // It would not undo a failed write before the commit, so nothing is written before.
        connection.execute_batch(
            "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;
             PRAGMA cache_spill = OFF; PRAGMA foreign_keys = OFF; BEGIN",
        )?;
        let (batches, strings) = (Vec::new(), NameMap::default());
        let mut database = Self {
            connection,
            guid,
            batches,
            strings,
            uncommitted_bytes: 0,
        };
        for part in [
            schema::TABLES,
            schema::VIEWS,
            schema::DATA_VIEWS,
            schema::SUMMARY_VIEWS,
        ] {
            database.apply(part)?;
        }
        database.commit().map(|()| database)
    }

    fn apply(&self, part: Part) -> Result<()> {
        let guid = Some(self.guid.as_str());
        self.connection
            .execute_batch(&schema::render(part.template, guid, guid))
    }

    fn table_name(&self, table: &str) -> String {
        format!("rocpd_{table}{}", schema::table_suffix(&self.guid))
    }

    /// A row whose id is already there is dropped.
    #[inline]
    pub fn insert(
        &mut self,
        table: &'static str,
        columns: &[&str],
        values: &[Value],
    ) -> Result<()> {
        let index = match self
            .batches
            .iter()
            .rposition(|batch| batch.columns == columns.len() && batch.table == table)
        {
            Some(index) => index,
            None => self.add_batch(table, columns)?,
        };
        let batch = &mut self.batches[index];
        let text_before = batch.text.len();
        batch.values.extend(values.iter().map(|value| match *value {
            Value::Null => Held::Null,
            Value::Integer(number) => Held::Integer(number as i64),
            Value::Real(number) => Held::Real(number),
            Value::Text(text) => {
                batch.text.push_str(text);
                Held::Text(batch.text.len() - text.len()..batch.text.len())
            }
        }));
        self.uncommitted_bytes += 8 * values.len() + batch.text.len() - text_before;
        match batch.values.len() == BATCH_ROWS * batch.columns {
            true => batch.flush(),
            false => Ok(()),
        }
    }

    #[cold]
    fn add_batch(&mut self, table: &'static str, columns: &[&str]) -> Result<usize> {
        let row = format!("({})", vec!["?"; columns.len()].join(","));
        let prepare = |rows: usize| {
            let (table, columns) = (self.table_name(table), columns.join("\",\""));
            let rows = vec![row.as_str(); rows].join(",");
            self.connection.prepare(&format!(
                "INSERT OR IGNORE INTO {table} (\"{columns}\") VALUES {rows}"
            ))
        };
        self.batches.push(Batch {
            table,
            columns: columns.len(),
            one_row: prepare(1)?,
            all_rows: prepare(BATCH_ROWS)?,
            values: Vec::new(),
            text: String::new(),
            bound: Vec::new(),
            bound_text: String::new(),
        });
        Ok(self.batches.len() - 1)
    }

    /// The id of `text` in the table of strings.
    pub fn string(&mut self, text: &str) -> Result<u64> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let table = self.table_name("string");
        self.connection.execute(
            &format!("INSERT OR IGNORE INTO {table} (string) VALUES (?)"),
            [text],
        )?;
        let find = format!("SELECT id FROM {table} WHERE string = ?");
        let id = self
            .connection
            .query_row(&find, [text], |row| row.get::<_, i64>(0))? as u64;
        self.strings.remember(text, id);
        Ok(id)
    }

    /// Adds the members of the JSON object `more` to the `extdata` of a row.
    pub fn extend(&mut self, table: &str, id: u64, more: &str) -> Result<()> {
        self.batches.iter_mut().try_for_each(Batch::flush)?;
        let update = format!(
            "UPDATE {} SET extdata = json_patch(extdata, ?) WHERE id = ?",
            self.table_name(table)
        );
        self.connection
            .execute(&update, (more, id as i64))
            .map(drop)
    }

    /// Says that no row refers to one that is still to come.
    #[inline]
    pub fn end_record(&mut self) -> Result<()> {
        match self.uncommitted_bytes >= COMMIT_BYTES {
            true => self.commit(),
            false => Ok(()),
        }
    }

    fn commit(&mut self) -> Result<()> {
        self.batches.iter_mut().try_for_each(Batch::flush)?;
        self.uncommitted_bytes = 0;
        self.connection.execute_batch("COMMIT; BEGIN")
    }

    pub fn finish(mut self) -> Result<()> {
        self.commit()?;
        self.apply(schema::INDEXES)?;
        self.connection.execute_batch("COMMIT")
    }
}
