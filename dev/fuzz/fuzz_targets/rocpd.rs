//! Any values in the cells of a rocpd database, through the model and into an output.
#![no_main]

mod imported_file;

use rocscope_rocpd_schema::{TABLES, render};
use rusqlite::{Connection, types::Value};

/// Lines of the form `TABLE COLUMN=VALUE ...`. SQLite's own parsing of pages is not the subject.
fn insert(connection: &Connection, line: &str) -> Option<usize> {
    let mut words = line.split(' ');
    let table = words.next()?;
    let (columns, values): (Vec<_>, Vec<_>) = words.filter_map(|it| it.split_once('=')).unzip();
    let is_name = |name: &&str| name.chars().all(|it| it.is_ascii_lowercase() || it == '_');
    columns.iter().chain([&table]).all(is_name).then_some(())?;
    let (columns, marks) = (columns.join("`,`"), vec!["?"; values.len()].join(","));
    let value = |text: &str| {
        text.parse()
            .map_or(Value::Text(text.into()), Value::Integer)
    };
    let sql = format!("INSERT INTO rocpd_{table} (`{columns}`) VALUES ({marks})");
    let values = rusqlite::params_from_iter(values.into_iter().map(value));
    connection.execute(&sql, values).ok()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let path = imported_file::path("results.db");
    std::fs::write(&path, "").unwrap();
    let connection = Connection::open(&path).unwrap();
    let schema = render(TABLES.template, Some(""), Some("guid")).replace(" NOT NULL", "");
    let setup = format!("PRAGMA synchronous = OFF; {schema} PRAGMA foreign_keys = OFF");
    connection.execute_batch(&setup).unwrap();
    for line in String::from_utf8_lossy(data)
        .lines()
        .chain(["info_process id=0 pid=1"])
    {
        insert(&connection, line);
    }
    drop(connection);
    imported_file::convert(&path, data.len());
});
