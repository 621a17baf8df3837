//! Patterns for the text of ranges. They are matched inside the program, so without allocating or backtracking.

/// Whether `pattern`, in which `*` stands for any text, covers all of `text`.
pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let mut parts = pattern.split(|&byte| byte == b'*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    let middle = rest.strip_suffix(last).and_then(|middle| {
        parts
            .filter(|part| !part.is_empty())
            .try_fold(middle, |rest, part| {
                let at = rest.windows(part.len()).position(|window| window == part)?;
                rest.get(at + part.len()..)
            })
    });
    middle.is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_star_stands_for_any_text_and_all_else_for_itself() {
        for (pattern, found, other) in [
            ("step", "step", "step 1"),
            ("step*", "step", "a step"),
            ("*[1]?", "x[1]?", "x1y"),
            ("ab*ba", "abba", "aba"),
            ("a*b**c*", "a-b-c", "a-c-b"),
        ] {
            let matches = |text: &str| super::matches(pattern.as_bytes(), text.as_bytes());
            assert!(matches(found) && !matches(other), "{pattern}");
        }
    }
}
