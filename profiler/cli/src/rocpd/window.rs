//! `--start`, `--end` and their markers.

use anyhow::{Context, Result, bail, ensure};
use clap::ArgMatches;
use rocscope_import::rocpd::{CombinedDatabase, TimeWindow};

#[derive(Clone, Copy)]
pub enum Bound {
    Time(i64),
    Percent(f64),
}

impl Bound {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let float = |text: &str| text.trim().parse::<f64>().ok().filter(|it| it.is_finite());
        let bound = match text.trim().strip_suffix('%') {
            Some(number) => float(number)
                .filter(|it| (0.0..=100.0).contains(it))
                .map(Self::Percent),
            None => (text.trim().parse().ok().or(float(text).map(|it| it as i64))).map(Self::Time),
        };
        bound.ok_or("expected nanoseconds, or a percentage from 0% to 100%")
    }
}

pub fn is_asked_for(matches: &ArgMatches) -> bool {
    let options = ["start", "end", "start-marker", "end-marker"];
    options.into_iter().any(|name| matches.contains_id(name))
}

pub fn resolve(matches: &ArgMatches, database: &CombinedDatabase) -> Result<TimeWindow> {
    let (first, last) = (database.span()?).context("there are no events, and so no time window")?;
    let bound = |name: &str, default: i64| {
        if let Some(text) = matches.get_one::<String>(&format!("{name}-marker")) {
            return match database.marker_times(text)?[..] {
                [time] => Ok(time),
                [] => bail!("--{name}-marker: no mark or range is called {text:?}"),
                ref all => bail!(
                    "--{name}-marker: {} marks or ranges are called {text:?}",
                    all.len()
                ),
            };
        }
        Ok(match matches.get_one(name) {
            None => default,
            Some(&Bound::Time(time)) => time,
            Some(&Bound::Percent(percent)) => {
                first.saturating_add((last.abs_diff(first) as f64 * percent / 100.0).round() as i64)
            }
        })
    };
    let (start, end) = (bound("start", first)?, bound("end", last)?);
    ensure!(
        start < end && start <= last && end >= first,
        "the window from {start} to {end} holds nothing; the events go from {first} to {last}"
    );
    Ok(TimeWindow {
        start,
        end,
        is_inclusive: matches.get_one("inclusive") != Some(&false),
    })
}
