//! Reads the command's CSV files.

use std::collections::BTreeMap;
use std::path::Path;

pub type Row = BTreeMap<String, String>;

pub fn read_table(path: &Path) -> Vec<Row> {
    let mut reader =
        csv::Reader::from_path(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    reader.deserialize().map(Result::unwrap).collect()
}
