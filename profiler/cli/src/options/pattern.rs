//! Regular expressions as rocprofv3 reads them: ECMAScript, with the named classes of C++.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context, Result, anyhow, ensure};
use regress::Regex;
use serde_json::Value as Json;

use super::field::Value;

const MAX_BYTES: usize = 32 << 10;
/// The compiler recurses for each group and each alternative.
const COMPILER_STACK: usize = 256 << 20;
/// Matching backtracks, so it can take for ever. Time is counted in ticks that a match outlasts,
/// which quick matches do not add to, and a suspended job only by one.
const TICK: Duration = Duration::from_millis(100);
const MAX_TICKS: u32 = 30;

#[rustfmt::skip]
const CLASSES: [(&str, &str); 15] = [
    ("alnum", "0-9A-Za-z"), ("alpha", "A-Za-z"), ("blank", r" \t"), ("cntrl", r"\x00-\x1f\x7f"), ("digit", r"\d"), ("d", r"\d"),
    ("graph", "!-~"), ("lower", "a-z"), ("print", " -~"), ("punct", r"!-/:-@\[-`{-~"), ("space", r"\s"), ("s", r"\s"),
    ("upper", "A-Z"), ("w", r"\w"), ("xdigit", "0-9A-Fa-f"),
];

/// A valid expression.
#[derive(Clone)]
pub struct Pattern(String);

impl Value for Pattern {
    const PLACEHOLDER: &'static str = "REGEX";

    fn parse(text: &str) -> Result<Self> {
        ensure!(
            text.len() <= MAX_BYTES,
            "it is longer than {} KB",
            MAX_BYTES >> 10
        );
        compile(text)?;
        Ok(Self(text.into()))
    }

    fn to_json(&self) -> Json {
        self.0.as_str().into()
    }

    fn is_blank(text: &str) -> bool {
        text.is_empty()
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Pattern {
    /// Looks for the pattern anywhere in a name.
    pub fn anywhere(&self) -> Result<Matcher> {
        self.matcher(&self.0)
    }

    /// Compares the pattern with the whole of a name.
    pub fn whole(&self) -> Result<Matcher> {
        self.matcher(&format!("^(?:{})$", self.0))
    }

    /// For each alternative, the texts that a name must have to match. Empty if the pattern is too
    /// intricate to say.
    pub fn required_texts(&self) -> Vec<Vec<Vec<u8>>> {
        let plain = self.0.replace(".*", ".");
        if plain.contains(['\\', '(', ')', '[', ']', '{', '}', '*', '+', '?']) {
            return Vec::new();
        }
        let texts = |alternative: &str| alternative.split(['.', '^', '$']).map(Vec::from).collect();
        plain.split('|').map(texts).collect()
    }

    fn matcher(&self, expression: &str) -> Result<Matcher> {
        Ok(Matcher {
            text: self.0.clone(),
            regex: compile(expression)?.into(),
            history: Arc::default(),
        })
    }
}

fn compile(expression: &str) -> Result<Regex> {
    let expression = spell_out_classes(expression)?;
    let compiler = thread::Builder::new().stack_size(COMPILER_STACK);
    let compiled = compiler.spawn(move || Regex::new(&expression))?.join();
    Ok(compiled.map_err(|_| anyhow!("it cannot be compiled"))??)
}

/// Replaces the likes of `[:digit:]` inside brackets, which ECMAScript would take letter by letter.
fn spell_out_classes(mut rest: &str) -> Result<String> {
    let (mut plain, mut in_brackets, mut is_escaped) = (String::new(), false, false);
    while let Some(next) = rest.chars().next() {
        let class = rest
            .strip_prefix("[:")
            .filter(|_| in_brackets && !is_escaped);
        if let Some((name, after)) = class.and_then(|class| class.split_once(":]")) {
            let known = CLASSES.iter().find(|class| class.0 == name);
            plain += known
                .with_context(|| format!("there is no class [:{name}:]"))?
                .1;
            rest = after;
            continue;
        }
        if !is_escaped && matches!(next, '[' | ']') {
            in_brackets = next == '[';
        }
        is_escaped = !is_escaped && next == '\\';
        plain.push(next);
        rest = &rest[next.len_utf8()..];
    }
    Ok(plain)
}

/// Applies a pattern in bounded time. Its clones share what it has matched.
#[derive(Clone)]
pub struct Matcher {
    pub text: String,
    regex: Arc<Regex>,
    history: Arc<Mutex<History>>,
}

#[derive(Default)]
struct History {
    answers: HashMap<String, bool>,
    ticks: u32,
}

impl Matcher {
    pub fn matches(&self, name: &str) -> bool {
        let mut history = self.history();
        if let Some(&known) = history.answers.get(name) {
            return known;
        }
        if history.ticks >= MAX_TICKS {
            return false;
        }
        // A match cannot be interrupted, so it has a thread that can be left behind.
        let ((sender, answer), regex, subject) =
            (mpsc::channel(), self.regex.clone(), name.to_owned());
        thread::spawn(move || sender.send(regex.find(&subject).is_some()));
        while history.ticks < MAX_TICKS {
            match answer.recv_timeout(TICK) {
                Ok(found) => return *history.answers.entry(name.into()).or_insert(found),
                Err(RecvTimeoutError::Timeout) => history.ticks += 1,
                Err(RecvTimeoutError::Disconnected) => history.ticks = MAX_TICKS,
            }
        }
        false
    }

    /// Whether it ran out of time, so that its answers mean nothing.
    pub fn gave_up(&self) -> bool {
        self.history().ticks >= MAX_TICKS
    }

    /// If it was tried and has never matched: one of the names that it was tried on.
    pub fn missed_all(&self) -> Option<String> {
        let answers = &self.history().answers;
        let example = answers.keys().min().cloned();
        example.filter(|_| !answers.values().any(|&found| found))
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matcher(text: &str) -> Matcher {
        Pattern::parse(text).unwrap().anywhere().unwrap()
    }

    #[test]
    fn patterns_mean_what_they_mean_to_std_regex() {
        for (text, found, other) in [
            (r"scale\<float", "void scale<float>()", "scalefloat"),
            ("^(?!.*(other|rocclr))", "scale", "__amd_rocclr_fill"),
            (r"(gemm)_\1", "gemm_gemm", "gemm_add"),
            ("k[[:digit:]_]+$", "k1_2", "kd]"),
            (r"\[[:d:]", "[d", "[1"),
        ] {
            let matcher = matcher(text);
            assert!(!matcher.matches(other), "{text}");
            assert_eq!(matcher.missed_all().as_deref(), Some(other));
            assert!(matcher.matches(found), "{text}");
            assert_eq!(matcher.missed_all(), None);
        }
        let whole = Pattern::parse("HIP|HIP_API").unwrap().whole().unwrap();
        assert!(whole.matches("HIP_API") && !whole.matches("HIP_API2"));
        assert!(Pattern::parse("[[:vowel:]]").is_err());
    }

    #[test]
    fn only_plain_patterns_have_required_texts() {
        let texts = |text| Pattern::parse(text).unwrap().required_texts();
        assert_eq!(
            texts("a::b.*c|d<4"),
            [vec![&b"a::b"[..], b"c"], vec![b"d<4"]]
        );
        for intricate in ["ab?", "ab*", "(a|b)c", r"a\d", "[ab]", "ab{0}", "a.*?b"] {
            assert!(texts(intricate).is_empty(), "{intricate}");
        }
    }

    #[test]
    fn the_deepest_and_the_slowest_patterns_end() {
        let half = MAX_BYTES / 2;
        assert!(Pattern::parse(&"(".repeat(MAX_BYTES)).is_err());
        assert!(Pattern::parse(&"a|".repeat(half)).is_ok());
        assert!(Pattern::parse(&"a|".repeat(half + 1)).is_err());
        let slow = matcher("^(a|a?)+(a+)+b");
        assert!(!slow.matches(&"a".repeat(200)) && slow.gave_up());
    }
}
