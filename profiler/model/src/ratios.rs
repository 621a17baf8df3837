//! Finds the counters whose values may not be summed.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::Counter;

/// The longest chain of definitions that the SDK takes.
const MAX_CHAIN: usize = 32;

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.')
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it| !is_in_word(it));
    words.filter(|it| it.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'))
}

/// Whether a name for which `varies` holds is in any divisor.
fn divides_by(expression: &str, varies: impl Fn(&str) -> bool) -> bool {
    // The depth of the parentheses at which the outermost divisor that is still open began.
    let (mut depth, mut divisor) = (0_i64, None);
    expression
        .split_inclusive(|it| !is_in_word(it))
        .any(|piece| {
            let is_found = divisor.is_some() && names(piece).any(&varies);
            match piece.chars().next_back() {
                Some('(') => depth += 1,
                Some(')') => depth -= 1,
                Some('/') => _ = divisor.get_or_insert(depth),
                Some('+' | '-' | '*' | ',') => _ = divisor.take_if(|began| *began == depth),
                _ => {}
            }
            divisor.take_if(|began| *began > depth);
            is_found
        })
}

/// The names for which `holds`, given those found so far.
fn closure<'a>(
    derived: &'a [(String, String)],
    mut found: FxHashSet<&'a str>,
    holds: impl Fn(&str, &FxHashSet<&str>) -> bool,
) -> FxHashSet<&'a str> {
    for _ in 0..MAX_CHAIN {
        let before = found.len();
        for (name, expression) in derived {
            if holds(expression, &found) {
                found.insert(name);
            }
        }
        if found.len() == before {
            break;
        }
    }
    found
}

/// A ratio divides by something other than numbers and the GPU's properties, or is made of a ratio.
pub(crate) fn mark(counters: &mut BTreeMap<u64, Counter>) {
    let without_comments = |it: &Counter| {
        let lines = it.expression.as_ref()?.lines();
        let code = lines.map(|line| line.split_once("//").map_or(line, |it| it.0));
        Some((it.name.clone(), code.collect::<Vec<_>>().join(" ")))
    };
    let derived: Vec<_> = counters.values().filter_map(without_comments).collect();
    let properties = counters.values().filter(|it| it.is_constant);
    let properties = properties.map(|it| it.name.as_str()).collect();
    let constants = closure(&derived, properties, |text, constants| {
        names(text).all(|it| constants.contains(it))
    });
    let ratios = closure(&derived, FxHashSet::default(), |text, ratios| {
        names(text).any(|it| ratios.contains(it)) || divides_by(text, |it| !constants.contains(it))
    });
    for counter in counters.values_mut() {
        counter.is_ratio |= ratios.contains(counter.name.as_str());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_divides_by_what_is_counted() {
        let cases = [
            ("PERCENT", "100*RATE", true),
            ("RATE", "HIT/(HIT+MISS)", true),
            ("SCALED", "HIT/(2*(1+MISS))", true),
            ("PER_CYCLE", "HIT / 4 / reduce(CYCLES,max)", true),
            ("KIB", "(HIT*64+MISS*32)/1024+HIT", false),
            ("HALF", "(HIT/0.5)*MISS // hits/misses", false),
            ("PER_UNIT", "HIT/(2*UNITS)-MISS", false),
            ("UNITS", "simd_count/4", false),
            ("LOOP", "LOOP)/", false),
        ];
        let derived = cases.map(|(name, expression, _)| Counter {
            name: name.into(),
            expression: Some(expression.into()),
            ..Counter::default()
        });
        let property = Counter {
            name: "simd_count".into(),
            is_constant: true,
            ..Counter::default()
        };
        let mut counters = (0..).zip(derived.into_iter().chain([property])).collect();
        mark(&mut counters);
        for (counter, (name, _, is_ratio)) in counters.values().zip(cases) {
            assert_eq!(counter.is_ratio, is_ratio, "{name}");
        }
    }
}
