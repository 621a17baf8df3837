//! The program under the names `rocpd` and `rocpd2*`, with the options and files of AMD's.

mod command_line;
mod summary;
mod table;
mod window;

use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{ArgMatches, Command};
use rocscope_import::rocpd::{self, CombinedDatabase};
use rocscope_outputs::{Destination, DeviceNumbering, Format, Input, Options};
use rusqlite::types::{Value, ValueRef};

pub use command_line::programs;

use crate::output::{expand_own_keys, protect_inputs, real_path};
use crate::{print_to, say, signals, status, values};
use command_line::{CONVERTERS, MAIL_OPTIONS, SUMMARIZER};
use table::TableFormat;

/// The command line of this process, if it was started under one of these names.
pub fn own_command() -> Option<Command> {
    let path = PathBuf::from(env::args_os().next()?);
    let name = path
        .file_name()?
        .to_str()
        .filter(|it| it.starts_with("rocpd"))?;
    programs().into_iter().find(|it| it.get_name() == name)
}

pub fn run(mut command: Command) -> Result<ExitStatus> {
    signals::turn_into_error(libc::SIGXFSZ);
    let matches = command.get_matches_mut();
    let (name, matches) = matches
        .subcommand()
        .unwrap_or((command.get_name(), &matches));
    let result = match (name, CONVERTERS.iter().find(|it| it.0 == name)) {
        (_, Some(&(_, format))) => return convert(matches, &[format.into()]),
        ("convert", _) => return convert(matches, &values(matches, "output-format")),
        ("query", _) => query(matches),
        ("summary" | SUMMARIZER, _) => summarize(matches),
        _ => Ok(command.print_help()?),
    };
    match result {
        Err(error) if !is_broken_pipe(&error) => Err(error),
        _ => Ok(status(true)),
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}

/// Not every name of the program has every option.
fn text<'m>(matches: &'m ArgMatches, name: &str) -> Option<&'m str> {
    Some(matches.try_get_one::<String>(name).ok()??)
}

fn is_on(matches: &ArgMatches, name: &str) -> bool {
    matches!(matches.try_get_one(name), Ok(Some(true)))
}

/// A file that is named twice is read once.
fn inputs(matches: &ArgMatches) -> Vec<PathBuf> {
    let (mut paths, mut seen) = (
        values::<PathBuf>(matches, "input"),
        std::collections::HashSet::new(),
    );
    paths.retain(|path| seen.insert(real_path(path)));
    paths
}

/// The output's folder, and the name that `name` makes of the one that was given.
fn output_path(matches: &ArgMatches, name: impl Fn(Option<String>) -> String) -> PathBuf {
    let setting = |option: &str, variable: &str| {
        let value = text(matches, option).map(str::to_owned);
        value
            .or(env::var(variable).ok())
            .filter(|it| !it.is_empty())
    };
    let folder = setting("output-path", "ROCPD_OUTPUT_PATH");
    let folder = expand_own_keys(folder.as_deref().unwrap_or("rocpd-output-data"));
    // AMD's examples put `~` in quotes, where the shell leaves it.
    let folder = match (folder.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder,
    };
    folder.join(expand_own_keys(&name(setting(
        "output-file",
        "ROCPD_OUTPUT_NAME",
    ))))
}

fn convert(matches: &ArgMatches, formats: &[String]) -> Result<ExitStatus> {
    ensure!(
        text(matches, "perfetto-backend") != Some("system"),
        "--perfetto-backend system is not supported: rocscope writes Perfetto files itself, and feeds no daemon"
    );
    let format = |name: &String| Format::from_name(&name.to_ascii_lowercase());
    let options = Options {
        formats: (formats
            .iter()
            .map(|it| format(it).unwrap_or(Format::Perfetto)))
        .collect(),
        csv_guids: true,
        rename_kernels: is_on(matches, "kernel-rename"),
        group_by_queue: is_on(matches, "group-by-queue"),
        agent_index: match text(matches, "agent-index-value") {
            Some("absolute") => DeviceNumbering::Absolute,
            Some("type-relative") => DeviceNumbering::TypeRelative,
            _ => DeviceNumbering::Relative,
        },
        ..Options::default()
    };
    for format in &options.formats {
        (format.check())
            .map_err(|reason| anyhow!("{} cannot be written: {reason}", format.name()))?;
    }
    let paths = inputs(matches);
    let prefix = output_path(matches, |name| name.unwrap_or("out".into()));
    protect_inputs(&paths, std::slice::from_ref(&prefix))?;
    let window = window::is_asked_for(matches)
        .then(|| window::resolve(matches, &CombinedDatabase::open(&paths)?))
        .transpose()?;
    let mut processes = Vec::new();
    for path in &paths {
        processes.extend(rocpd::open(path, window).with_context(|| path.display().to_string())?);
    }
    let (input, destination) = (Input::from_iter(processes), Destination::Prefix(prefix));
    let outcome = rocscope_outputs::convert(input, &destination, &options, &mut |_| ());
    outcome
        .files
        .iter()
        .for_each(|file| say!("wrote {}", file.display()));
    outcome
        .problems
        .iter()
        .for_each(|problem| say!("{problem}"));
    Ok(status(outcome.problems.is_empty()))
}

/// All inputs, cut to the time window.
fn combine(matches: &ArgMatches) -> Result<CombinedDatabase> {
    let database = CombinedDatabase::open(&inputs(matches))?;
    if window::is_asked_for(matches) {
        database.keep_only(window::resolve(matches, &database)?)?;
    }
    Ok(database)
}

fn table_format(matches: &ArgMatches) -> Result<(TableFormat, String)> {
    let name = text(matches, "format")
        .unwrap_or_default()
        .to_ascii_lowercase();
    Ok((TableFormat::named(&name)?, format!(".{name}")))
}

/// Writes to the terminal, or to a file that appears when it is whole.
fn export(
    matches: &ArgMatches,
    path: &Path,
    columns: &[String],
    rows: &mut dyn Iterator<Item = Result<Vec<Value>>>,
) -> Result<()> {
    let format = table_format(matches)?.0;
    if format == TableFormat::Console {
        let mut out = BufWriter::new(io::stdout().lock());
        format.write(&mut out, columns, rows)?;
        return Ok(out.flush()?);
    }
    ensure!(
        inputs(matches)
            .iter()
            .all(|input| real_path(input) != real_path(path)),
        "the output would replace the input {}; give it another name with -o or -d",
        path.display()
    );
    let mut write = || -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let file = builder
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        let mut out = BufWriter::new(file);
        format.write(&mut out, columns, rows)?;
        out.into_inner()?.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    print_to(
        io::stdout(),
        format!("Exported to: {}\n", real_path(path).display()),
    );
    Ok(())
}

fn summarize(matches: &ArgMatches) -> Result<()> {
    let (format, extension) = table_format(matches)?;
    let database = combine(matches)?;
    database.drop_unfinished()?;
    let request = summary::Request {
        has_domains: is_on(matches, "domain-summary"),
        by_rank: is_on(matches, "summary-by-rank"),
        categories: Some(values(matches, "region-categories")).filter(|it| !it.is_empty()),
    };
    let tables = summary::tables(&database.connection, &request)?;
    if tables.is_empty() {
        say!("there are no events to summarise");
    }
    for table in tables {
        if format == TableFormat::Console {
            writeln!(io::stdout(), "\n{}:", table.name.to_uppercase())?;
        }
        let start = |name: Option<String>| name.map(|name| name + "_").unwrap_or_default();
        let path = output_path(matches, |name| start(name) + &table.name + &extension);
        export(
            matches,
            &path,
            &table.columns,
            &mut table.rows.into_iter().map(Ok),
        )?;
    }
    Ok(())
}

fn query(matches: &ArgMatches) -> Result<()> {
    if let Some(option) = MAIL_OPTIONS.iter().find(|it| matches.contains_id(it)) {
        bail!(
            "--{option} is not supported: rocscope sends no mail; give the exported file to a mail program"
        );
    }
    ensure!(
        !matches.contains_id("template-path"),
        "--template-path is not supported: rocscope cannot run Jinja templates; `--format html` gives the table alone"
    );
    let extension = table_format(matches)?.1;
    let database = combine(matches)?;
    if is_on(matches, "kernel-rename") {
        database.rename_kernels()?;
    }
    if let Some(script) = matches.get_one::<PathBuf>("script") {
        let run = || -> Result<()> {
            let bytes = fs::read(script)?;
            let sql = encoding_rs::UTF_8.decode(&bytes).0;
            database.connection.execute_batch(&sql).map_err(sql_error)
        };
        run().with_context(|| script.display().to_string())?;
    }
    let sql = text(matches, "query").unwrap_or_default();
    let mut statement = database
        .connection
        .prepare(sql)
        .map_err(sql_error)
        .context("--query")?;
    let columns: Vec<String> = statement
        .column_names()
        .into_iter()
        .map(Into::into)
        .collect();
    ensure!(
        !columns.is_empty(),
        "--query gives no columns; other statements go in --script"
    );
    let rows = statement.query_map([], |row| {
        let cell = |column| {
            Ok(match row.get_ref(column)? {
                ValueRef::Text(bytes) => Value::Text(String::from_utf8_lossy(bytes).into()),
                _ => row.get(column)?,
            })
        };
        (0..columns.len()).map(cell).collect()
    });
    let mut rows = rows
        .map_err(sql_error)?
        .map(|row| row.map_err(sql_error))
        .peekable();
    if rows.peek().is_none() {
        say!("the query found no rows");
    }
    let path = output_path(matches, |name| {
        let name = name.unwrap_or("out".into());
        name.strip_suffix(&extension).unwrap_or(&name).to_owned() + &extension
    });
    export(matches, &path, &columns, &mut rows)
}

/// Without its cause, which only says the same as a number.
fn sql_error(error: rusqlite::Error) -> anyhow::Error {
    anyhow!("{error}")
}
