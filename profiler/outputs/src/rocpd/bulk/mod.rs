//! Appends rows to tables of an SQLite file by writing their pages, as <https://sqlite.org/fileformat2.html>
//! specifies them. SQLite's own inserts take four times as long as all the rest of a conversion.
//!
//! To SQLite this is another writer of the file, so it must run between transactions. The tables must
//! begin empty, and have no index until the last row is in.

mod pages;
mod record;
mod tree;

use std::fs::File;
use std::io;

use pages::Pages;
pub use record::Value;
use tree::Tree;

/// Its rows get the ids 1, 2 and so on.
pub struct BulkTable {
    tree: Tree,
    rows: u64,
    /// The rows that the file lacks, and where each ends.
    records: Vec<u8>,
    ends: Vec<usize>,
}

impl BulkTable {
    pub fn new(root_page: u32) -> Self {
        Self {
            tree: Tree::new(root_page),
            rows: 0,
            records: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Takes a value for each column, which is NULL for the id. Returns the id.
    #[inline]
    pub fn push<'a>(&mut self, values: impl Iterator<Item = Value<'a>> + Clone) -> u64 {
        record::encode(&mut self.records, values);
        self.ends.push(self.records.len());
        self.rows += 1;
        self.rows
    }

    pub fn unwritten_bytes(&self) -> usize {
        self.records.len()
    }
}

/// Writes the rows of all `tables` or, on a full disk, of none. After an error the tables are of no use.
pub fn write<'t>(file: &File, tables: impl Iterator<Item = &'t mut BulkTable>) -> io::Result<()> {
    let mut pages = Pages::of(file)?;
    for table in tables.filter(|it| !it.ends.is_empty()) {
        let mut start = 0;
        for end in table.ends.drain(..) {
            table.tree.push(&table.records[start..end], &mut pages);
            start = end;
        }
        table.records.clear();
        table.tree.save(&mut pages);
    }
    pages.write()
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;

    struct Fixture {
        file: tempfile::NamedTempFile,
        sqlite: Connection,
        table: BulkTable,
    }

    impl Fixture {
        fn new(page_size: u32) -> Self {
            let file = tempfile::NamedTempFile::new().unwrap();
            let sqlite = Connection::open(file.path()).unwrap();
            let schema = format!(
                "PRAGMA page_size = {page_size}; PRAGMA synchronous = OFF;
                 CREATE TABLE bulk (id INTEGER PRIMARY KEY, number, text);
                 CREATE TABLE usual (id INTEGER PRIMARY KEY, number, text)"
            );
            sqlite.execute_batch(&schema).unwrap();
            let root = "SELECT rootpage FROM sqlite_master WHERE name = 'bulk'";
            let table = BulkTable::new(sqlite.query_row(root, [], |row| row.get(0)).unwrap());
            Self {
                file,
                sqlite,
                table,
            }
        }

        /// Adds `rows` both ways.
        fn add<'a>(&mut self, rows: impl IntoIterator<Item = [Value<'a>; 2]>) {
            let transaction = self.sqlite.transaction().unwrap();
            let mut insert = transaction
                .prepare("INSERT INTO usual VALUES (NULL, ?, ?)")
                .unwrap();
            for [number, text] in rows {
                let id = self.table.push([Value::Null, number, text].into_iter());
                assert_eq!(insert.insert([number, text]).unwrap(), id as i64);
            }
            drop(insert);
            transaction.commit().unwrap();
            write(self.file.as_file(), [&mut self.table].into_iter()).unwrap();
        }

        fn text(&self, query: &str) -> String {
            self.sqlite.query_row(query, [], |row| row.get(0)).unwrap()
        }

        fn assert_equal(&self) {
            let all = |table| {
                let row = "id || quote(number) || quote(text)";
                self.text(&format!("SELECT group_concat({row}) FROM {table}"))
            };
            assert!(all("bulk") == all("usual"));
        }

        fn assert_sound_and_equal(&self) {
            assert_eq!(self.text("PRAGMA integrity_check"), "ok");
            self.assert_equal();
        }
    }

    #[test]
    fn numbers_of_every_width_equal_sqlites_own() {
        let mut it = Fixture::new(1024);
        let edges = (0..64).flat_map(|bit| [1_u64 << bit, (1 << bit) - 1]);
        let integers = edges.flat_map(|edge| [edge, !edge]).map(Value::Integer);
        let reals = [0.0, -1.5, f64::MAX, f64::INFINITY, f64::NAN].map(Value::Real);
        it.add(integers.chain(reals).map(|number| [number, Value::Null]));
        it.assert_sound_and_equal();
    }

    #[test]
    fn texts_of_every_length_fit_or_overflow() {
        let (mut it, text) = (Fixture::new(512), "0123456789".repeat(10_000));
        let lengths = (0..1600).chain([text.len()]);
        it.add(lengths.map(|length| [Value::Null, Value::Text(&text[..length])]));
        it.assert_sound_and_equal();
    }

    /// With a row to a leaf, it gets four levels.
    #[test]
    fn a_tree_is_whole_after_each_write() {
        let (mut it, text) = (Fixture::new(512), "x".repeat(400));
        for count in [1; 70].into_iter().chain([950, 30, 1, 1, 1, 1, 1, 1, 1200]) {
            it.add((0..count).map(|number| [Value::Integer(number), Value::Text(&text)]));
            it.assert_sound_and_equal();
        }
    }

    #[test]
    fn the_page_of_sqlites_locks_stays_unused() {
        let (mut it, text) = (Fixture::new(512), "x".repeat(400));
        let mut pages = Pages::of(it.file.as_file()).unwrap();
        pages.pretend_file_has((1 << 30) / 512 - 3);
        assert_eq!(
            [(); 4].map(|()| pages.allocate() + 2 - (1 << 21)),
            [0, 1, 2, 4]
        );
        pages.write().unwrap();
        it.add((0..5).map(|number| [Value::Integer(number), Value::Text(&text)]));
        it.assert_equal();
    }
}
