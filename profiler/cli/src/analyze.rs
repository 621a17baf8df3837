//! `rocscope analyze` and `diff`.

use std::fs;
use std::io::{ErrorKind, Write, stdout};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use clap::ArgMatches;
use rocscope_analysis::{Analysis, diff, terminal};
use serde::Serialize;

use crate::convert::{gather, writer};
use crate::options::Settings;
use crate::search::Found;
use crate::{output, say, status, values};

pub fn analyze(mut settings: Settings, matches: &ArgMatches) -> Result<ExitStatus> {
    output::prepare(&mut settings)?;
    let mut paths = values::<PathBuf>(matches, "recordings");
    paths.extend(paths.is_empty().then(|| ".".into()));
    let (analysis, is_complete) = read(&settings, &paths)?;
    show(matches, &analysis, terminal::full)?;
    Ok(status(is_complete))
}

/// As with diff(1), status 1 is an answer, and 2 says that there is none to rely on.
pub fn diff(settings: Settings, matches: &ArgMatches) -> ExitStatus {
    compare(settings, matches).unwrap_or_else(|error| {
        say!("{error:#}");
        ExitStatus::from_raw(2 << 8)
    })
}

fn compare(mut settings: Settings, matches: &ArgMatches) -> Result<ExitStatus> {
    output::prepare(&mut settings)?;
    let paths = ["before", "after"].map(|name| values::<PathBuf>(matches, name));
    let (before, after) = (read(&settings, &paths[0])?, read(&settings, &paths[1])?);
    let limit = matches.get_one("fail_over").copied();
    let comparison = diff::compare(&before.0, &after.0, limit);
    show(matches, &comparison, diff::Comparison::text)?;
    if let Some(page) = matches.get_one::<PathBuf>("page") {
        let [first, second] = paths.each_ref().map(|it| it[0].to_string_lossy());
        fs::write(page, comparison.page([&first, &second]))
            .with_context(|| format!("cannot write {}", page.display()))?;
        say!("wrote {}", page.display());
    }
    ensure!(
        before.1 && after.1,
        "a trace is not whole, so the comparison may mislead"
    );
    Ok(status(comparison.regressions == 0))
}

/// Also returns whether the traces are whole.
fn read(settings: &Settings, paths: &[PathBuf]) -> Result<(Analysis, bool)> {
    let mut lists = Vec::new();
    for path in paths {
        let found = Found::under(path)?;
        ensure!(
            !found.is_empty(),
            "there are no recordings in {}; a run keeps its recordings unless -f is given without `raw`",
            path.display()
        );
        lists.push(found);
    }
    let found = gather(lists, true)?;
    let (analysis, is_complete) = writer(settings).analyze(&found.paths)?;
    Ok((analysis, is_complete && found.is_complete))
}

fn show<T: Serialize>(
    matches: &ArgMatches,
    result: &T,
    as_text: fn(&T, usize) -> String,
) -> Result<()> {
    let text = match matches.get_flag("json") {
        true => serde_json::to_string_pretty(result)? + "\n",
        false => as_text(result, values::<u16>(matches, "rows")[0].into()),
    };
    match stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
