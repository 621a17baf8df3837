//! What names say, and how they are shown.

use std::borrow::Cow;

/// Words that programs number without a space, unlike those in `fp16` or `resnet50`.
const COUNTED_WORDS: [&str; 7] = [
    "step",
    "iter",
    "iteration",
    "epoch",
    "batch",
    "frame",
    "token",
];

/// In lower case, and without separators.
const COLLECTIVE_WORDS: [&str; 9] = [
    "nccl",
    "rccl",
    "msccl",
    "allreduce",
    "allgather",
    "reducescatter",
    "alltoall",
    "crossdevicereduce",
    "mpibarrier",
];

/// A range's text with `N` for each number that is no part of a word: `step N` for `step 10`.
pub fn range_kind(text: &str) -> String {
    let mut buffer = String::new();
    range_kind_in(text, &mut buffer).to_owned()
}

#[inline]
pub(crate) fn range_kind_in<'a>(text: &'a str, buffer: &'a mut String) -> &'a str {
    let (bytes, mut copied, mut at) = (text.as_bytes(), 0, 0);
    buffer.clear();
    while let Some(offset) = bytes[at..].iter().position(u8::is_ascii_digit) {
        let start = at + offset;
        at = start
            + bytes[start..]
                .iter()
                .take_while(|it| it.is_ascii_digit())
                .count();
        let letters = bytes[..start].iter().rev();
        let word = &bytes[start - letters.take_while(|it| it.is_ascii_alphabetic()).count()..start];
        let is_counted = |counted: &&str| {
            let ending = word.len().checked_sub(counted.len()).map(|it| &word[it..]);
            ending.is_some_and(|it| it.eq_ignore_ascii_case(counted.as_bytes()))
        };
        if !bytes.get(at).is_some_and(u8::is_ascii_alphabetic)
            && (word.is_empty() || COUNTED_WORDS.iter().any(is_counted))
        {
            buffer.push_str(&text[copied..start]);
            buffer.push('N');
            copied = at;
        }
    }
    if copied == 0 {
        return text;
    }
    buffer.push_str(&text[copied..]);
    buffer
}

/// Whether a kernel or a range of this name exchanges data with other ranks, and so waits for them.
pub(crate) fn is_collective(name: &str) -> bool {
    let letters = name.chars().filter(|it| !matches!(it, '_' | '-'));
    let plain: String = letters.map(|it| it.to_ascii_lowercase()).collect();
    plain == "barrier" || COLLECTIVE_WORDS.iter().any(|word| plain.contains(word))
}

/// A kernel's name without its return type, namespaces and parameters. Other names stay as they are.
pub fn short_name(name: &str) -> Cow<'_, str> {
    let name = name.rsplit_once(" [clone ").map_or(name, |it| it.0);
    let mut depth = 0;
    let parameters = name.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    });
    // A space before the brackets is not C++'s: `Memcpy HtoD (Pageable -> Device)`.
    let function = parameters
        .filter(|_| name.ends_with(')'))
        .map(|at| &name[..at]);
    let Some(function) = function.filter(|it| !it.is_empty() && !it.ends_with(' ')) else {
        return name.into();
    };
    let function = function.strip_prefix("void ").unwrap_or(function);
    let function = function.replace("(anonymous namespace)::", "");
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut pieces: Vec<_> = function.split("::").collect();
    let last = pieces.pop().unwrap_or_default();
    let pieces = pieces.into_iter().map(|it| it.trim_end_matches(is_in_word));
    pieces.chain([last]).collect::<String>().into()
}

/// Keeps a name on its line, and its control characters from the terminal.
pub(crate) fn printable(name: &str) -> String {
    let mut text = String::new();
    for c in name.chars() {
        match c.is_control() {
            true => text.extend(c.escape_default()),
            false => text.push(c),
        }
    }
    text
}

/// A name as a sentence holds it.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", rocscope_model::clip(&short_name(name), 60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_count_are_one_kind() {
        for (text, kind) in [
            ("step 10", "step N"),
            ("7", "N"),
            ("ProfilerStep#31", "ProfilerStep#N"),
            ("layers.3.mlp, trainStep12", "layers.N.mlp, trainStepN"),
            ("conv2d fp16 3d é9", "conv2d fp16 3d éN"),
        ] {
            assert_eq!(range_kind(text), kind);
        }
    }

    #[test]
    fn short_names_keep_what_tells_kernels_apart() {
        for (name, short) in [
            (
                "void at::native::add<c10::Half, 4>(int (*)(int))",
                "add<Half, 4>",
            ),
            ("(anonymous namespace)::run(float*) [clone .kd]", "run"),
            (
                "Memcpy HtoD (Pageable -> Device)",
                "Memcpy HtoD (Pageable -> Device)",
            ),
            ("aten::add", "aten::add"),
            ("odd)", "odd)"),
        ] {
            assert_eq!(short_name(name), short);
        }
    }
}
