//! Reads the fact tables.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use rocscope_abi_tests::repository;

/// A row, by column name.
pub type Row = HashMap<&'static str, &'static str>;

pub fn table(name: &str) -> Vec<Row> {
    let path = repository().join(format!("abi-tests/facts/{name}.tsv"));
    let mut lines = fs::read_to_string(path).unwrap().leak().lines();
    let columns = lines.next().unwrap().split('\t');
    lines
        .map(|line| columns.clone().zip(line.split('\t')).collect())
        .collect()
}

pub fn symbols() -> Vec<Row> {
    [table("symbols"), table("later_symbols")].concat()
}

/// The enumerators of each enum, as the latest release has them.
pub fn enums() -> BTreeMap<&'static str, Vec<Row>> {
    let later = table("later_enums");
    let mut rows = table("enums");
    rows.retain(|row| later.iter().all(|later| later["name"] != row["name"]));
    grouped([rows, later].concat(), "enum")
}

/// The fields of each struct and union.
pub fn layouts() -> BTreeMap<&'static str, Vec<Row>> {
    grouped(table("layouts"), "type")
}

pub fn grouped(rows: Vec<Row>, column: &str) -> BTreeMap<&'static str, Vec<Row>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        groups.entry(row[column]).or_default().push(row);
    }
    groups
}
