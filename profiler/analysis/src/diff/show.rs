//! A comparison as text, and as a page.

use html_escape::encode_text;

use super::{Change, Comparison, Trend};
use crate::names::{quoted, short_name};
use crate::terminal::layout::Screen;
use crate::units::{Time, counted};

const PAGE_ROWS: usize = 1000;

fn signed(change: i64) -> String {
    format!(
        "{}{}",
        if change < 0 { "-" } else { "+" },
        Time(change.unsigned_abs())
    )
}

impl Change {
    fn judgement(&self) -> String {
        let word = match self.trend {
            Trend::Same if self.change_ns == 0 => "same",
            Trend::Same => "within spread",
            Trend::Slower if self.is_regression => "REGRESSION",
            Trend::Slower => "slower",
            Trend::Faster => "faster",
            Trend::MoreOften => "more often",
            Trend::LessOften => "less often",
            Trend::Added => "added",
            Trend::Removed => "removed",
        };
        let is_unsure =
            matches!(self.trend, Trend::Slower | Trend::Faster) && self.exceeds_spread.is_none();
        format!("{word}{}", if is_unsure { " (once)" } else { "" })
    }

    fn cells(&self) -> [String; 7] {
        let (before, after) = (self.before, self.after);
        let count = match before.count == after.count {
            true => after.count.to_string(),
            false => format!("{} > {}", before.count, after.count),
        };
        [
            short_name(&self.name).into(),
            count,
            Time(before.sum).to_string(),
            Time(after.sum).to_string(),
            signed(self.change_ns),
            self.relative_change
                .map_or(String::new(), |it| format!("{:+.1}%", 100.0 * it)),
            self.judgement(),
        ]
    }
}

impl Comparison {
    /// Each one's title, what its relative changes are of, and its rows with the regressions first.
    fn sections(&self) -> [(&'static str, &'static str, Vec<&Change>); 5] {
        let sections = [
            ("Overall", "In all", &self.overall),
            ("Idle time", "In all", &self.idle_causes),
            ("GPU work", "Each", &self.kernels),
            ("Ranges, on the host", "Each", &self.ranges),
            ("Ranges, on the GPU", "Each", &self.ranges_on_gpu),
        ];
        sections.map(|(title, basis, changes)| {
            let mut rows: Vec<_> = changes.iter().collect();
            rows.sort_by_key(|it| !it.is_regression);
            (title, basis, rows)
        })
    }

    fn verdict(&self) -> String {
        let mut sentences = Vec::new();
        if let Some(whole) = self.overall.first() {
            let (before, after) = (Time(whole.before.sum), Time(whole.after.sum));
            let relative = whole
                .relative_change
                .map_or(String::new(), |it| format!("{:+.1}%, ", 100.0 * it));
            sentences.push(format!(
                "The GPU's time went from {before} to {after} ({relative}{}).",
                whole.judgement()
            ));
        }
        let causes = self.kernels.iter().map(|it| (it, quoted(&it.name)));
        let idle = self
            .idle_causes
            .iter()
            .map(|it| (it, format!("idle time from {}", it.name)));
        let ranges = self
            .ranges
            .iter()
            .filter(|_| self.overall.is_empty())
            .map(|it| (it, quoted(&it.name)));
        let changed = causes
            .chain(idle)
            .chain(ranges)
            .filter(|it| it.0.trend != Trend::Same);
        sentences.push(
            match changed.max_by_key(|it| it.0.change_ns.unsigned_abs()) {
                Some((change, name)) => format!(
                    "The largest change is {name}, by {}.",
                    signed(change.change_ns)
                ),
                None => "Nothing changed by more than its spread.".into(),
            },
        );
        if self.regressions > 0 {
            sentences.push(format!(
                "{} over the limit.",
                counted(self.regressions as u64, "regression")
            ));
        }
        sentences.join(" ")
    }

    /// With at most `rows` rows in each table.
    pub fn text(&self, rows: usize) -> String {
        let mut screen = Screen::default();
        screen.paragraph("", &self.verdict());
        for (title, basis, changes) in self.sections() {
            let headings = [
                &format!("{title}<"),
                "Count",
                "Before",
                "After",
                "Change",
                basis,
                "<",
            ];
            let has_changed = |it: &&Change| it.change_ns != 0 || it.trend != Trend::Same;
            screen.table(
                headings,
                changes.into_iter().filter(has_changed).map(Change::cells),
                rows,
            );
        }
        screen.0
    }

    /// One HTML file that needs nothing else. `names` are those of the two runs.
    pub fn page(&self, names: [&str; 2]) -> String {
        let [before, after] = names.map(encode_text);
        let mut page = format!(
            "{}<h1>{before} → {after}</h1>\n<p>{}</p>\n",
            include_str!("head.html"),
            encode_text(&self.verdict())
        );
        for (title, basis, changes) in self.sections().into_iter().filter(|it| !it.2.is_empty()) {
            let largest = changes
                .iter()
                .map(|it| it.before.sum.max(it.after.sum))
                .max()
                .unwrap_or(0);
            page += &format!(
                "<h2>{title}</h2>\n<table>\n<tr><th>Name<th>Count<th>Before<th>After<th>Change<th>{basis}<th>Verdict<th>Mean ± deviation<th>Totals\n"
            );
            for change in changes.iter().take(PAGE_ROWS) {
                page += &row(change, largest);
            }
            page += "</table>\n";
            if changes.len() > PAGE_ROWS {
                page += &format!(
                    "<p>{} smaller changes are left out.</p>\n",
                    changes.len() - PAGE_ROWS
                );
            }
        }
        page
    }
}

fn row(change: &Change, largest: u64) -> String {
    let class = match change.trend {
        Trend::Same => "same",
        Trend::Slower | Trend::MoreOften | Trend::Added => "worse",
        Trend::Faster | Trend::LessOften | Trend::Removed => "better",
    };
    let [short, numbers @ ..] = change.cells();
    let short = rocscope_model::clip(&short, 70);
    let name = match short == change.name {
        true => encode_text(&short).into_owned(),
        false => format!(
            "<details><summary>{}</summary>{}</details>",
            encode_text(&short),
            encode_text(&change.name)
        ),
    };
    let numbers: String = numbers
        .iter()
        .map(|it| format!("<td>{}", encode_text(it)))
        .collect();
    let sides = [change.before, change.after];
    let means = sides.map(|it| {
        format!(
            "{} ± {}",
            Time(it.mean() as u64),
            Time(it.deviation() as u64)
        )
    });
    let bars = sides.map(|it| {
        format!(
            "<i style=\"width:{:.1}%\"></i>",
            100.0 * it.sum as f64 / largest.max(1) as f64
        )
    });
    format!(
        "<tr class=\"{class}\"><td>{name}{numbers}<td>{}<td>{}\n",
        means.join("<br>"),
        bars.concat()
    )
}
