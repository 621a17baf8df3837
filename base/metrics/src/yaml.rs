//! AMD's format for counter definitions.
//!
//! The parser's own loader would forget the lines, and expand aliases and nesting without a bound.

use std::collections::BTreeMap;
use std::rc::Rc;

use yaml_rust2::parser::{Event, Parser};

use crate::expression::is_name;
use crate::{Definition, Formula, Result};

const MAX_DEPTH: usize = 32;
/// Of all nodes and texts, with aliases expanded.
const MAX_WEIGHT: usize = 2 * crate::MAX_DEFINITION_BYTES;

#[derive(Default)]
struct Node {
    line: usize,
    text: String,
    /// A list's items, or a mapping's keys and values in turn.
    children: Vec<Rc<Node>>,
    is_mapping: bool,
    weight: usize,
}

impl Node {
    fn fault(&self, cause: impl std::fmt::Display) -> String {
        format!("line {}: {cause}", self.line)
    }

    fn get(&self, key: &str) -> Option<&Self> {
        let pairs = self.children.as_chunks().0;
        let own = |key: &str| {
            pairs
                .iter()
                .find(|[it, _]| self.is_mapping && it.text == key)
        };
        if let Some([_, value]) = own(key) {
            return Some(value);
        }
        match own("<<")? {
            [_, merged] if merged.is_mapping => merged.get(key),
            [_, list] => list.children.iter().find_map(|merged| merged.get(key)),
        }
    }

    fn require(&self, key: &str) -> Result<&Self> {
        (self.get(key)).ok_or_else(|| self.fault(format_args!("`{key}` is missing")))
    }

    fn list(&self, key: &str) -> Result<&[Rc<Self>]> {
        match self.require(key)? {
            list if list.is_mapping || list.children.is_empty() => {
                Err(list.fault(format_args!("`{key}` must be a list, and not empty")))
            }
            list => Ok(&list.children),
        }
    }

    fn text(&self, key: &str) -> Option<&str> {
        (self.get(key).map(|it| it.text.trim())).filter(|it| !it.is_empty())
    }
}

fn document(text: &str) -> Result<Rc<Node>> {
    let mut parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let (mut open, mut found) = (Vec::<(Node, usize)>::new(), None);
    // With the depth of each, which an alias would otherwise multiply.
    let (mut anchors, mut depths) = (BTreeMap::<usize, (Rc<Node>, usize)>::new(), Vec::new());
    loop {
        let (event, place) = parser.next_token().map_err(|error| error.to_string())?;
        let mut new = Node {
            line: place.line(),
            is_mapping: matches!(event, Event::MappingStart(..)),
            weight: 1,
            ..Node::default()
        };
        let (node, anchor, depth) = match event {
            Event::StreamEnd => return found.ok_or_else(|| "it is empty".into()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() == MAX_DEPTH {
                    return Err(new.fault("it is nested too deeply"));
                }
                open.push((new, anchor));
                depths.push(0);
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => match open.pop().zip(depths.pop()) {
                Some(((node, anchor), depth)) => (Rc::new(node), anchor, depth + 1),
                None => continue,
            },
            Event::Scalar(text, _, anchor, _) => {
                (new.weight, new.text) = (1 + text.len(), text);
                (Rc::new(new), anchor, 0)
            }
            Event::Alias(anchor) => match anchors.get(&anchor) {
                Some((node, depth)) => (Rc::clone(node), 0, *depth),
                None => return Err(new.fault("an alias is inside its own anchor")),
            },
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, (Rc::clone(&node), depth));
        }
        match open.last_mut().zip(depths.last_mut()) {
            Some(((parent, _), deepest)) => {
                (parent.weight, *deepest) = (parent.weight + node.weight, depth.max(*deepest));
                if parent.weight > MAX_WEIGHT || depth > MAX_DEPTH {
                    return Err(parent.fault("its aliases stand for too much"));
                }
                parent.children.push(node);
            }
            None if node.children.is_empty() && found.is_some() => {}
            None if found.is_some() => return Err(node.fault("a second document begins")),
            None => found = Some(node),
        }
    }
}

/// Each definition with its architectures. `origin` names the file in their places.
pub fn read(text: &str, origin: &str) -> Result<Vec<(Vec<String>, Definition)>> {
    let root = document(text)?;
    let section = root.require("rocprofiler-sdk")?;
    if let Some(version) = (section.get("counters-schema-version")).filter(|it| it.text != "1") {
        return Err(version.fault("only version 1 of the schema is known"));
    }
    let mut definitions = Vec::new();
    for counter in section.list("counters")? {
        let name = counter.require("name")?.text.trim();
        if !is_name(name) {
            return Err(counter.fault(format_args!("{name:.80?} is no name for a counter")));
        }
        for entry in counter.list("definitions")? {
            let architectures = entry.list("architectures")?.iter();
            let (place, formula) = formula(entry);
            let definition = Definition {
                name: name.into(),
                description: (counter.text("description").unwrap_or(name).chars())
                    .filter(|&letter| letter != '\0')
                    .take(4096)
                    .collect(),
                formula: formula.map_err(|cause| place.fault(format_args!("{name}: {cause}")))?,
                place: Some(format!("{origin}: line {}", place.line)),
            };
            definitions.push((
                architectures.map(|it| it.text.clone()).collect(),
                definition,
            ));
        }
    }
    Ok(definitions)
}

/// With the node that says it.
fn formula(entry: &Node) -> (&Node, Result<Formula>) {
    let formula = match ["expression", "block", "event"].map(|key| entry.text(key)) {
        [Some(text), None, None] => Formula::derived(text),
        [None, Some(block), Some(event)] => Formula::event(block, event),
        _ => Err("expected either `expression`, or `block` and `event`".into()),
    };
    let place = entry.get("expression").or_else(|| entry.get("event"));
    (place.unwrap_or(entry), formula)
}
