//! Opens a database without changing it, and finds its tables.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use crate::invalid;

pub fn failure(error: rusqlite::Error) -> io::Error {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase, Unknown};
    invalid(match error.sqlite_error_code() {
        Some(DatabaseCorrupt | NotADatabase) => {
            format!("the database is damaged or cut short: {error}")
        }
        Some(Unknown) => format!("the database does not follow rocpd's schema: {error}"),
        _ => format!("the database cannot be read: {error}"),
    })
}

/// The address by which SQLite reads the file and creates nothing beside it.
pub fn address(path: &Path) -> io::Result<String> {
    let mut start = Vec::new();
    File::open(path)?.take(16).read_to_end(&mut start)?;
    if start != b"SQLite format 3\0" {
        return Err(invalid("not a rocpd database: it is no SQLite file"));
    }
    let path = path.canonicalize()?.into_os_string();
    // A journal holds a part of the data, and only a reader that takes locks looks at it.
    let has_journal = ["-wal", "-journal"].into_iter().any(|ending| {
        let mut journal = path.clone();
        journal.push(ending);
        std::fs::metadata(journal).is_ok_and(|it| it.len() > 0)
    });
    let bytes = path.as_encoded_bytes().iter();
    let escaped: Vec<_> = bytes.map(|byte| format!("%{byte:02X}")).collect();
    let mode = if has_journal {
        "mode=ro"
    } else {
        "immutable=1"
    };
    Ok(format!("file:{}?{mode}", escaped.concat()))
}

pub fn connect(path: &Path) -> io::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(address(path)?, flags).map_err(failure)
}

pub fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// The tables of one run, whose names end alike. A database that AMD's tools merged has several sets.
pub struct TableSet {
    /// SQLite's name for the database.
    schema: &'static str,
    suffix: String,
    /// Without the suffix.
    pub tables: Vec<String>,
}

impl TableSet {
    pub fn all(connection: &Connection, schema: &'static str) -> io::Result<Vec<Self>> {
        let list = format!(
            "SELECT name FROM {schema}.sqlite_master
             WHERE type = 'table' AND name GLOB 'rocpd_*' AND sql LIKE 'CREATE TABLE%'"
        );
        let mut names = Vec::new();
        each_row(connection, &list, |row| {
            names.push(row.text(0).into_owned());
            Ok(())
        })?;
        let mut sets = Vec::new();
        for suffix in names
            .iter()
            .filter_map(|it| it.strip_prefix("rocpd_metadata"))
        {
            let tables = names.iter().filter_map(|it| it.strip_suffix(suffix));
            let set = Self {
                schema,
                suffix: suffix.into(),
                tables: tables.map(str::to_owned).collect(),
            };
            set.check_version(connection)?;
            sets.push(set);
        }
        match sets.is_empty() {
            true => Err(invalid("an SQLite file without rocpd's tables")),
            false => Ok(sets),
        }
    }

    fn check_version(&self, connection: &Connection) -> io::Result<()> {
        let mut version = String::from("unstated");
        let query = "SELECT value FROM {metadata} WHERE tag = 'schema_version'";
        self.each_row(connection, query, |row| {
            version = row.text(0).into_owned();
            Ok(())
        })?;
        match version == "3" || version.starts_with("3.0.") {
            true => Ok(()),
            false => Err(invalid(format!(
                "its rocpd schema is {}, and only 3 and 3.0.x can be read",
                rocscope_model::clip(&version, 32).escape_debug()
            ))),
        }
    }

    /// `table` has no suffix.
    pub fn full_name(&self, table: &str) -> String {
        let name = quoted(&format!("{table}{}", self.suffix));
        format!("{}.{name}", self.schema)
    }

    pub fn columns(&self, connection: &Connection, table: &str) -> io::Result<Vec<String>> {
        let all = format!("SELECT * FROM {}", self.full_name(table));
        let statement = connection.prepare(&all).map_err(failure)?;
        Ok(statement
            .column_names()
            .into_iter()
            .map(Into::into)
            .collect())
    }

    /// In `query`, `{name}` stands for this set's table `rocpd_name`. The file's views are never run.
    pub fn each_row(
        &self,
        connection: &Connection,
        query: &str,
        visit: impl FnMut(Cells) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut sql = String::new();
        for (index, part) in query.split(['{', '}']).enumerate() {
            let table = format!("rocpd_{part}");
            match index % 2 == 0 {
                true => sql += part,
                false if self.tables.contains(&table) => sql += &self.full_name(&table),
                false => {
                    return Err(invalid(format!(
                        "the database does not follow rocpd's schema: it lacks the table {table}"
                    )));
                }
            }
        }
        each_row(connection, &sql, visit)
    }
}

fn each_row(
    connection: &Connection,
    query: &str,
    mut visit: impl FnMut(Cells) -> io::Result<()>,
) -> io::Result<()> {
    let mut statement = connection.prepare(query).map_err(failure)?;
    let mut rows = statement.query([]).map_err(failure)?;
    while let Some(row) = rows.next().map_err(failure)? {
        visit(Cells(row))?;
    }
    Ok(())
}

/// A row's values, by position. SQLite does not hold a column to its type.
#[derive(Clone, Copy)]
pub struct Cells<'r>(&'r rusqlite::Row<'r>);

impl<'r> Cells<'r> {
    pub fn number(self, column: usize) -> Option<u64> {
        match self.0.get_ref(column) {
            Ok(ValueRef::Integer(number)) => Some(number as u64),
            // rocprofv3 writes numbers as literals, which are floats beyond 2^63.
            Ok(ValueRef::Real(number)) => Some(number as u64),
            _ => None,
        }
    }

    pub fn size(self, column: usize) -> Option<u32> {
        self.number(column)?.try_into().ok()
    }

    pub fn bytes(self, column: usize) -> &'r [u8] {
        match self.0.get_ref(column) {
            Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => bytes,
            _ => b"",
        }
    }

    pub fn text(self, column: usize) -> std::borrow::Cow<'r, str> {
        rocscope_model::text(self.bytes(column))
    }

    /// `null` unless the cell holds JSON with something in it.
    pub fn json(self, column: usize) -> serde_json::Value {
        match self.bytes(column) {
            b"" | b"{}" => serde_json::Value::Null,
            _ => serde_json::from_str(&self.text(column)).unwrap_or_default(),
        }
    }
}
