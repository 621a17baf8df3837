//! How long each kernel runs.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KernelDuration {
    Nanoseconds(u64),
    /// As many nanoseconds as the kernel's first argument says.
    Argument,
    /// Until the 32-bit word that the kernel's first argument points to isn't zero.
    Flag,
    UntilFileExists(PathBuf),
    Forever,
}

const DEFAULT: KernelDuration = KernelDuration::Nanoseconds(1000);

/// Patterns for kernel names, each with a duration. The first that matches counts.
#[derive(Debug)]
pub struct Rules(Vec<(String, KernelDuration)>);

impl Rules {
    /// Reads a list such as `*gemm*=3ms,*=10us`.
    pub fn parse(text: &str) -> Result<Rules, String> {
        let mut rules = vec![
            ("*vgpu_sleep*".to_owned(), KernelDuration::Argument),
            ("*vgpu_wait*".to_owned(), KernelDuration::Flag),
        ];
        for rule in text
            .split(',')
            .map(str::trim)
            .filter(|rule| !rule.is_empty())
        {
            let (pattern, duration) = rule
                .split_once('=')
                .filter(|(pattern, _)| !pattern.is_empty())
                .ok_or_else(|| format!("'{rule}' is not PATTERN=DURATION"))?;
            let duration = parse_duration(duration.trim()).ok_or_else(|| {
                format!(
                    "'{duration}' is not a duration: give a number with ns, us, ms or s, \
                     or argument, flag, forever or until:PATH"
                )
            })?;
            rules.push((pattern.trim().to_owned(), duration));
        }
        Ok(Rules(rules))
    }

    pub fn duration_of(&self, name: &str) -> &KernelDuration {
        let rule = self.0.iter().find(|(pattern, _)| matches(pattern, name));
        rule.map_or(&DEFAULT, |(_, duration)| duration)
    }
}

fn parse_duration(text: &str) -> Option<KernelDuration> {
    if let Some(path) = text.strip_prefix("until:") {
        return (!path.is_empty()).then(|| KernelDuration::UntilFileExists(path.into()));
    }
    match text {
        "argument" => Some(KernelDuration::Argument),
        "flag" => Some(KernelDuration::Flag),
        "forever" => Some(KernelDuration::Forever),
        "0" => Some(KernelDuration::Nanoseconds(0)),
        _ => [("ns", 1.0), ("us", 1e3), ("ms", 1e6), ("s", 1e9)]
            .iter()
            .find_map(|(unit, scale)| {
                let ns = text.strip_suffix(unit)?.parse::<f64>().ok()? * scale;
                (0.0..1e18)
                    .contains(&ns)
                    .then(|| KernelDuration::Nanoseconds(ns.round() as u64))
            }),
    }
}

/// Whether `pattern`, in which `*` stands for any text, covers the whole of `name`.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name
        .strip_prefix(first)
        .and_then(|name| name.strip_suffix(last));
    inner.is_some_and(|inner| {
        let mut pieces = middle.split('*');
        pieces
            .try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))
            .is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_the_whole_name() {
        for (pattern, name, expected) in [
            ("gemm", "gemm", true),
            ("gemm", "gemm2", false),
            ("*", "", true),
            ("*gemm*", "_Z4gemmPf", true),
            ("a*b*c", "a-c-b-c", true),
            ("a*b*c", "a-c-c", false),
            ("ab*ba", "aba", false),
        ] {
            assert_eq!(matches(pattern, name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn the_first_matching_rule_counts() {
        let rules = Rules::parse("a*=1.5ms, ab=1s,c=until:/x=y,v*=0,").unwrap();
        assert_eq!(
            rules.duration_of("ab"),
            &KernelDuration::Nanoseconds(1_500_000)
        );
        assert_eq!(
            rules.duration_of("c"),
            &KernelDuration::UntilFileExists("/x=y".into())
        );
        assert_eq!(rules.duration_of("vgpu_sleep"), &KernelDuration::Argument);
        assert_eq!(rules.duration_of("other"), &DEFAULT);
    }

    #[test]
    fn malformed_rules_are_refused() {
        for text in [
            "a", "=1s", "a=", "a=5", "a=-1s", "a=nans", "a=1e30s", "a=until:",
        ] {
            assert!(Rules::parse(text).is_err(), "{text}");
        }
    }
}
