//! Other tools' traces, through the model and through the commands.

mod commands;
mod databases;
mod kineto;
mod rocpd_command;

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Run, prefix};
use rocscope_import::ImportFormat;
use rocscope_model::{Activity, Input, Process, Trace, View};
use rocscope_rocpd_schema as schema;

const TRAINING: &str = include_str!("training.json");

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

/// Makes the sample database, and runs `change` on it, in which `@` stands for the tables' suffix.
fn database(folder: &Path, name: &str, change: &str) -> PathBuf {
    let guid = name.replace(['.', '/'], "-");
    let parts = [schema::TABLES, schema::VIEWS]
        .map(|it| schema::render(it.template, Some(&guid), Some(&guid)));
    let rows = [include_str!("rocprofv3.sql"), change].concat();
    let rows = rows.replace('@', &schema::table_suffix(&guid));
    let connection = rusqlite::Connection::open(folder.join(name)).unwrap();
    let sql = format!(
        "PRAGMA synchronous = OFF; {} PRAGMA foreign_keys = OFF; {rows}",
        parts.concat()
    );
    connection.execute_batch(&sql).unwrap();
    folder.join(name)
}

/// What `describe` makes of each activity of a file, and the file's problems.
fn read<T>(path: &Path, describe: impl Fn(&Process, &Activity) -> Option<T>) -> (Vec<T>, String) {
    let (mut input, view, mut found) = (Input::default(), View::default(), Vec::new());
    match ImportFormat::of(path).unwrap().open(path) {
        Ok(processes) => input.sources = Input::from_iter(processes).sources,
        Err(error) => return (found, format!("refused: {error}")),
    }
    let trace = Trace::new(input, &view);
    for process in trace.processes() {
        let visit = |activity: &Activity| {
            found.extend(describe(&process, activity));
            Ok(())
        };
        process.activities(visit).unwrap();
    }
    let problems: Vec<_> = trace.problems().iter().map(ToString::to_string).collect();
    (found, problems.join("\n"))
}

fn names(path: &Path) -> (Vec<String>, String) {
    read(path, |_, activity| Some(activity.name.to_owned()))
}

/// `line` starts with the program's name.
fn command(folder: &Path, line: &str) -> Run {
    let mut words = line.split(' ');
    let program = prefix().join("bin").join(words.next().unwrap());
    Run::new(program).args(words).current_dir(folder)
}

#[track_caller]
fn refused(run: Run, cause: &str) {
    let output = run.output();
    assert!(
        !output.status.success() && output.stderr.contains(cause),
        "{}",
        output.stderr
    );
}

/// The names in a folder, in order and without the hidden ones.
fn listing(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

/// One column of a CSV file.
fn column(file: &Path, heading: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let index = reader
        .headers()
        .unwrap()
        .iter()
        .position(|it| it == heading)
        .unwrap();
    reader
        .records()
        .map(|row| row.unwrap()[index].to_owned())
        .collect()
}
