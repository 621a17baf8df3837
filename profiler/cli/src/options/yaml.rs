//! Reads YAML as JSON in which every scalar is a text, since only its option knows what `007` means.
//!
//! The parser's own loader would type the scalars, and expand aliases and nesting without a bound.

use std::collections::HashMap;
use std::str::Chars;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

/// The same as `serde_json` allows.
const MAX_DEPTH: usize = 127;
/// How much all aliases together may stand for, counting each value and each byte of text.
const MAX_ALIASED: usize = 1 << 20;

pub fn parse(text: &str) -> Result<Value> {
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        line: 1,
        anchors: HashMap::new(),
        aliased: 0,
    };
    let mut found = Value::Null;
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(found),
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
            first => {
                let document = reader
                    .node(first, 0)
                    .with_context(|| format!("line {}", reader.line))?;
                if !document.is_null() {
                    ensure!(
                        found.is_null(),
                        "it has several YAML documents; list all jobs in one"
                    );
                    found = document;
                }
            }
        }
    }
}

struct Reader<'a> {
    parser: Parser<Chars<'a>>,
    line: usize,
    anchors: HashMap<usize, Value>,
    aliased: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<Event> {
        let (event, place) = self.parser.next_token()?;
        self.line = place.line();
        Ok(event)
    }

    fn node(&mut self, first: Event, depth: usize) -> Result<Value> {
        ensure!(
            depth <= MAX_DEPTH,
            "it is nested more than {MAX_DEPTH} levels deep"
        );
        let (value, anchor) = match first {
            Event::Scalar(text, style, anchor, tag) => {
                let is_null = match tag {
                    Some(tag) => tag.suffix == "null",
                    None => {
                        style == TScalarStyle::Plain
                            && ["", "~", "null", "Null", "NULL"].contains(&text.as_str())
                    }
                };
                (if is_null { Value::Null } else { text.into() }, anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth + 1)?.into(), anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth + 1)?.into(), anchor),
            Event::Alias(anchor) => {
                let value = self
                    .anchors
                    .get(&anchor)
                    .context("an alias is inside its own anchor")?;
                self.aliased += weight(value);
                ensure!(
                    self.aliased <= MAX_ALIASED,
                    "its aliases stand for more than {} MB",
                    MAX_ALIASED >> 20
                );
                return Ok(value.clone());
            }
            _ => bail!("a value is missing"),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items),
                first => items.push(self.node(first, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>> {
        let (mut own, mut merged) = (Map::new(), Map::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                first => self.node(first, depth)?,
            };
            let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            let first = self.next()?;
            let value = self.node(first, depth)?;
            if key == "<<" {
                merge(&mut merged, value)?;
            } else {
                ensure!(
                    own.get(&key).is_none_or(|earlier| *earlier == value),
                    "duplicate key `{key}`, with another value"
                );
                own.insert(key, value);
            }
        }
        merged.extend(own);
        Ok(merged)
    }
}

/// A later merge key overrides an earlier one, but in a list the first mapping wins.
fn merge(into: &mut Map<String, Value>, shared: Value) -> Result<()> {
    let mappings = match shared {
        Value::Array(mappings) => mappings,
        one => vec![one],
    };
    for mapping in mappings.into_iter().rev() {
        let Value::Object(entries) = mapping else {
            bail!("`<<` takes a mapping or a list of mappings");
        };
        into.extend(entries);
    }
    Ok(())
}

fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| key.len() + weight(value))
            .sum(),
        scalar => scalar.as_str().map_or(0, str::len),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_of_merge_gives_what_pyyaml_gives() {
        let shared =
            "a: &a {x: a, y: a}\nb: &b {x: b, z: b}\nc: &c {<<: *a, y: c}\nl: &l [*b, *a]\n";
        for (job, expected) in [
            ("{x: own, <<: *a}", json!({"x": "own", "y": "a"})),
            ("{<<: [*a, *b]}", json!({"x": "a", "y": "a", "z": "b"})),
            ("{<<: *a, <<: *b}", json!({"x": "b", "y": "a", "z": "b"})),
            ("{<<: *l}", json!({"x": "b", "y": "a", "z": "b"})),
            ("{<<: *c}", json!({"x": "a", "y": "c"})),
            ("{!!merge <<: {x: inline}}", json!({"x": "inline"})),
            ("{<<: *a, y: }", json!({"x": "a", "y": null})),
        ] {
            assert_eq!(
                parse(&format!("{shared}job: {job}")).unwrap()["job"],
                expected,
                "{job}"
            );
        }
    }

    #[test]
    fn scalars_stay_as_they_were_typed() {
        let read = parse("[007, 1.10, 0x1F, 1:2:3, no, '~', ~, !!str null]").unwrap();
        assert_eq!(
            read,
            json!(["007", "1.10", "0x1F", "1:2:3", "no", "~", null, "null"])
        );
    }
}
