//! Adds rows to a database, and commits often enough that a full disk loses little.
//!
//! What describes a process goes through SQLite. Events are many, and go through [`bulk`].

use std::collections::hash_map::Entry;
use std::fs::File;
use std::io;
use std::sync::LazyLock;

use rocscope_model::NameMap;
use rocscope_rocpd_schema::{self as schema, Part};
use rusqlite::{Connection, Result, Statement, params_from_iter};
use rustc_hash::FxHashMap;

use super::bulk::{self, BulkTable, Value};

const COMMIT_BYTES: usize = 1 << 20;
const SMALL_SOURCE: u64 = 32 << 10;

/// Calls one of the methods that take a row, which is given as `table { column: value, .. }`. Rows of one
/// table that have equally many columns must have the same ones.
macro_rules! with_row {
    ($method:ident, $database:expr, $table:ident { $($column:ident: $value:expr),+ $(,)? }) => {
        $database.$method(
            stringify!($table),
            &[$(stringify!($column)),+],
            &[$($crate::rocpd::bulk::Value::from($value)),+],
        )
    };
}
macro_rules! insert {
    ($($row:tt)+) => { $crate::rocpd::database::with_row!(insert, $($row)+) };
}
macro_rules! append {
    ($($row:tt)+) => { $crate::rocpd::database::with_row!(append, $($row)+) };
}
pub(super) use {append, insert, with_row};

/// The name and the SQL of each view, as templates. Having SQLite create them in each database would take
/// most of a short process's conversion.
static VIEWS: LazyLock<Vec<[String; 2]>> = LazyLock::new(|| {
    let read = || {
        let scratch = Connection::open_in_memory()?;
        for part in [schema::VIEWS, schema::DATA_VIEWS, schema::SUMMARY_VIEWS] {
            scratch.execute_batch(part.template)?;
        }
        let mut all = scratch.prepare("SELECT name, sql FROM sqlite_master")?;
        let views = all.query_map([], |row| Ok([row.get(0)?, row.get(1)?]))?;
        views.collect::<Result<_>>()
    };
    read().expect("the schema is valid")
});

/// Where a column's value comes from.
enum Column {
    /// The index among a row's values.
    Given(usize),
    /// Its default. No row leaves out a column whose default is a number.
    Omitted(Option<String>),
}

/// A table, as rows with so many values fill it.
struct Layout {
    table: &'static str,
    given: usize,
    columns: Vec<Column>,
    /// Among the bulk tables.
    index: usize,
}

pub struct Database<'c> {
    connection: &'c Connection,
    file: &'c File,
    guid: String,
    inserts: FxHashMap<(&'static str, usize), Statement<'c>>,
    layouts: Vec<Layout>,
    bulk_tables: Vec<BulkTable>,
    strings: NameMap<u64>,
    uncommitted_bytes: usize,
}

impl<'c> Database<'c> {
    /// Both are open on one empty file.
    pub fn create(
        connection: &'c Connection,
        file: &'c File,
        guid: String,
        source_bytes: u64,
    ) -> Result<Self> {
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
            "PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;
             PRAGMA cache_spill = OFF; PRAGMA foreign_keys = OFF; BEGIN",
        )?;
        let database = Self {
            connection,
            file,
            guid,
            inserts: FxHashMap::default(),
            layouts: Vec::new(),
            bulk_tables: Vec::new(),
            strings: NameMap::default(),
            uncommitted_bytes: 0,
        };
        database.apply(schema::TABLES)?;
        database.add_views()?;
        connection.execute_batch("COMMIT; BEGIN").map(|()| database)
    }

    fn render(&self, template: &str) -> String {
        schema::render(template, Some(&self.guid), Some(&self.guid))
    }

    fn apply(&self, part: Part) -> Result<()> {
        self.connection.execute_batch(&self.render(part.template))
    }

    fn add_views(&self) -> Result<()> {
        self.connection
            .pragma_update(None, "writable_schema", true)?;
        let mut add = (self.connection)
            .prepare("INSERT INTO sqlite_master VALUES ('view', ?1, ?1, 0, ?2)")?;
        for view in &*VIEWS {
            add.execute(view.each_ref().map(|template| self.render(template)))?;
        }
        self.connection
            .pragma_update(None, "writable_schema", false)
    }

    fn table_name(&self, table: &str) -> String {
        format!("rocpd_{table}{}", schema::table_suffix(&self.guid))
    }

    /// The row is dropped if its id, or a value that must be unique, is already there.
    pub fn insert(
        &mut self,
        table: &'static str,
        columns: &[&str],
        values: &[Value],
    ) -> Result<()> {
        let name = self.table_name(table);
        let statement = match self.inserts.entry((table, columns.len())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.connection.prepare(&format!(
                "INSERT OR IGNORE INTO {name} (\"{}\") VALUES ({})",
                columns.join("\",\""),
                vec!["?"; columns.len()].join(",")
            ))?),
        };
        statement.execute(params_from_iter(values)).map(drop)
    }

    /// For a table that gets no row by [`Self::insert`]. Returns the row's id.
    #[inline]
    pub fn append(
        &mut self,
        table: &'static str,
        columns: &[&str],
        values: &[Value],
    ) -> Result<u64> {
        let fits = |it: &Layout| it.given == columns.len() && it.table == table;
        let known = self.layouts.iter().position(fits);
        let at = known.map_or_else(|| self.add_layout(table, columns), Ok)?;
        let layout = &self.layouts[at];
        let table = &mut self.bulk_tables[layout.index];
        let bytes_before = table.unwritten_bytes();
        let id = table.push(layout.columns.iter().map(|column| match column {
            Column::Given(index) => values[*index],
            Column::Omitted(default) => default.as_deref().into(),
        }));
        self.uncommitted_bytes += table.unwritten_bytes() - bytes_before;
        Ok(id)
    }

    #[cold]
    fn add_layout(&mut self, table: &'static str, given: &[&str]) -> Result<usize> {
        let (connection, name) = (self.connection, self.table_name(table));
        let mut columns = Vec::new();
        connection.pragma(None, "table_info", &name, |row| {
            let (column, default): (String, Option<String>) =
                (row.get("name")?, row.get("dflt_value")?);
            columns.push(match given.iter().position(|&it| it == column) {
                Some(index) => Column::Given(index),
                None => Column::Omitted(default.map(|literal| literal.trim_matches('\'').into())),
            });
            Ok(())
        })?;
        let sibling = self.layouts.iter().find(|it| it.table == table);
        let index = sibling.map_or(self.bulk_tables.len(), |it| it.index);
        if sibling.is_none() {
            let find_root = "SELECT rootpage FROM sqlite_master WHERE name = ?";
            let root = connection.query_row(find_root, [&name], |row| row.get(0))?;
            self.bulk_tables.push(BulkTable::new(root));
        }
        self.layouts.push(Layout {
            table,
            given: given.len(),
            columns,
            index,
        });
        Ok(self.layouts.len() - 1)
    }

    /// The id of `text` in the table of strings.
    pub fn string(&mut self, text: &str) -> Result<u64> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        insert!(self, string { string: text })?;
        let id = if self.connection.changes() == 1 {
            self.connection.last_insert_rowid()
        } else {
            let find = format!(
                "SELECT id FROM {} WHERE string = ?",
                self.table_name("string")
            );
            self.connection.query_row(&find, [text], |row| row.get(0))?
        };
        self.strings.remember(text, id as u64);
        Ok(id as u64)
    }

    /// Adds the members of the JSON object `more` to the `extdata` of an inserted row.
    pub fn extend(&mut self, table: &str, id: u64, more: &str) -> Result<()> {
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
    pub fn end_record(&mut self) -> io::Result<()> {
        match self.uncommitted_bytes >= COMMIT_BYTES {
            true => self.commit(),
            false => Ok(()),
        }
    }

    /// The appended rows come last, since they refer to the others.
    fn commit(&mut self) -> io::Result<()> {
        let execute = |sql| self.connection.execute_batch(sql).map_err(io::Error::other);
        execute("COMMIT")?;
        bulk::write(self.file, self.bulk_tables.iter_mut())?;
        self.uncommitted_bytes = 0;
        execute("BEGIN")
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.commit()?;
        let indexed = self.apply(schema::INDEXES);
        (indexed.and_then(|()| self.connection.execute_batch("COMMIT"))).map_err(io::Error::other)
    }
}
