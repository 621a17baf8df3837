//! Writes rows as text, CSV, HTML, JSON or Markdown.

use std::io::Write;
use std::iter::once;

use anyhow::{Result, bail};
use rusqlite::types::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum TableFormat {
    Console,
    Csv,
    Html,
    Json,
    Markdown,
    /// A whole page around the HTML table.
    Dashboard,
}

const PAGE_START: &str = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
    <title>rocpd query</title>\n<style>body{font:14px system-ui;margin:2em}\
    table{border-collapse:collapse}th,td{padding:.3em .8em;text-align:left}</style>\n";

impl TableFormat {
    /// `name` is also the extension of its files.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "csv" => Self::Csv,
            "html" => Self::Html,
            "json" => Self::Json,
            "md" => Self::Markdown,
            "dashboard" => Self::Dashboard,
            "pdf" => bail!(
                "--format pdf is not supported: rocscope has no PDF writer; print the html format from a browser"
            ),
            "clipboard" => bail!(
                "--format clipboard is not supported: rocscope does not talk to a desktop; pipe the output to wl-copy or xclip"
            ),
            _ => Self::Console,
        })
    }

    pub fn write(
        self,
        out: &mut dyn Write,
        columns: &[String],
        rows: &mut dyn Iterator<Item = Result<Vec<Value>>>,
    ) -> Result<()> {
        let heading = columns.iter().cloned().map(Value::Text).collect();
        let mut all = once(Ok(heading)).chain(rows);
        match self {
            Self::Console => write_aligned(out, &all.collect::<Result<Vec<_>>>()?)?,
            Self::Csv => {
                let mut writer = csv::Writer::from_writer(out);
                for row in all {
                    writer.write_record(row?.iter().map(csv_cell))?;
                }
                writer.flush()?;
            }
            Self::Html | Self::Dashboard => {
                let page = if self == Self::Html { "" } else { PAGE_START };
                writeln!(out, "{page}<table border=\"1\" class=\"dataframe\">")?;
                for (index, row) in all.enumerate() {
                    let tag = if index == 0 { "th" } else { "td" };
                    let cell =
                        |it| format!("<{tag}>{}</{tag}>", html_escape::encode_text(&text(it)));
                    writeln!(
                        out,
                        "<tr>{}</tr>",
                        row?.iter().map(cell).collect::<Vec<_>>().concat()
                    )?;
                }
                writeln!(out, "</table>")?;
            }
            Self::Json => {
                all.next();
                write!(out, "[")?;
                for (index, row) in all.enumerate() {
                    let row = row?;
                    let member = |(name, value): (&String, _)| {
                        format!("{}: {}", serde_json::json!(name), json(value))
                    };
                    let members: Vec<_> = columns.iter().zip(&row).map(member).collect();
                    let comma = if index == 0 { "" } else { "," };
                    write!(out, "{comma}\n  {{{}}}", members.join(", "))?;
                }
                writeln!(out, "\n]")?;
            }
            Self::Markdown => {
                for (index, row) in all.enumerate() {
                    let cells: Vec<_> = row?.iter().map(markdown_cell).collect();
                    writeln!(out, "| {} |", cells.join(" | "))?;
                    if index == 0 {
                        writeln!(out, "|{}", "---|".repeat(cells.len()))?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => format!("{number:?}"),
        Value::Text(text) => text.clone(),
        Value::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}

fn json(value: &Value) -> serde_json::Value {
    match *value {
        Value::Null => serde_json::Value::Null,
        Value::Integer(number) => number.into(),
        Value::Real(number) => number.into(),
        Value::Text(_) | Value::Blob(_) => text(value).into(),
    }
}

/// Text that a spreadsheet would run gets an apostrophe in front.
fn csv_cell(value: &Value) -> String {
    let (text, is_text) = (
        text(value),
        matches!(value, Value::Text(_) | Value::Blob(_)),
    );
    match is_text && text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{text}"),
        false => text,
    }
}

/// On one line, and with nothing that a terminal would obey.
fn printable(value: &Value) -> String {
    match value {
        Value::Real(number) => format!("{number:.6}"),
        _ => text(value).replace(char::is_control, " "),
    }
}

fn markdown_cell(value: &Value) -> String {
    let mut cell = String::new();
    for character in printable(value).chars() {
        cell.extend("\\`*_[]<>|&~".contains(character).then_some('\\'));
        cell.push(character);
    }
    cell
}

/// Numbers stand to the right of their columns, and text to the left.
fn write_aligned(out: &mut dyn Write, rows: &[Vec<Value>]) -> Result<()> {
    let layout = |column: usize| {
        let cells = || rows.iter().map(|row| &row[column]);
        let width = cells().map(|it| printable(it).chars().count()).max();
        (
            width.unwrap_or(0),
            cells().skip(1).any(|it| matches!(it, Value::Text(_))),
        )
    };
    let layouts: Vec<_> = (0..rows[0].len()).map(layout).collect();
    for row in rows {
        let cell = |(value, &(width, is_text)): (&Value, &(usize, bool))| {
            let text = printable(value);
            let padding = " ".repeat(width - text.chars().count());
            if is_text {
                text + &padding
            } else {
                padding + &text
            }
        };
        let cells: Vec<_> = row.iter().zip(&layouts).map(cell).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
