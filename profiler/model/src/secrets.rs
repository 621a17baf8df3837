//! Masks keys, tokens and passwords in command lines and environments.
//!
//! A value is a secret if its name says so, if it has the form of a well-known service's token, or if it is
//! the password in a URL. An argument may itself be a script, a URL or JSON, so names are looked for inside.

use crate::text;

const MASK: &str = "***";

/// A name that ends in one of these has a secret as its value.
const SECRET_ENDINGS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "authtoken",
    "authorization",
    "cookie",
    "signature",
];
/// So has one whose last word is one of these.
const SECRET_WORDS: [&str; 6] = ["auth", "bearer", "jwt", "pass", "pat", "sig"];
/// These words before `key` or `keys` make it a secret, and not a column's or a dictionary's.
const SECRET_KEYS: [&str; 15] = [
    "access",
    "account",
    "api",
    "app",
    "auth",
    "client",
    "encryption",
    "hf",
    "license",
    "master",
    "private",
    "secret",
    "signing",
    "subscription",
    "wandb",
];
/// These words before `token` or `pass` make it a language model's or a compiler's.
const ORDINARY: [&str; 27] = [
    "backward", "bos", "cls", "end", "eod", "eos", "first", "forward", "image", "last", "mask",
    "max", "min", "multi", "next", "num", "one", "pad", "per", "second", "sep", "single",
    "special", "start", "stop", "two", "unk",
];
/// A name that ends in one of these says where a secret is, or something about it.
const ABOUT_A_SECRET: [&str; 8] = [
    "dir", "env", "file", "id", "length", "name", "path", "stdin",
];
const TOKEN_PREFIXES: [&str; 12] = [
    "AIza",
    "AKIA",
    "ASIA",
    "eyJ",
    "gho_",
    "ghp_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "hf_",
    "sk-",
    "xox",
];
const SHORTEST_TOKEN: usize = 20;

/// The arguments as text, with `***` for each secret.
pub fn mask_arguments(arguments: &[impl AsRef<[u8]>]) -> Vec<String> {
    let arguments: Vec<_> = arguments.iter().map(|it| text(it.as_ref())).collect();
    let mask = |(index, argument): (usize, &str)| {
        let is_option = |text: &str| text.starts_with('-') && text.chars().all(is_in_name);
        let option = index
            .checked_sub(1)
            .map(|before| &*arguments[before])
            .filter(|it| is_option(it));
        if !argument.starts_with("--") && option.is_some_and(|name| is_secret(name, argument)) {
            return MASK.to_owned();
        }
        match argument.split_once('=') {
            Some((name, value)) if is_option(name) && is_secret(name, value) => {
                format!("{name}={MASK}")
            }
            _ => mask_within(argument),
        }
    };
    arguments
        .iter()
        .map(|it| &**it)
        .enumerate()
        .map(mask)
        .collect()
}

pub(crate) fn mask_variable(name: &str, value: &str) -> String {
    match is_secret(name, value) {
        true => MASK.to_owned(),
        false => mask_within(value),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// `hfApiKey2` and `--hf-api-key` both give `hf`, `api` and `key`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn is_secret(name: &str, value: &str) -> bool {
    let words = words(name);
    let Some((last, earlier)) = words.split_last().filter(|_| !value.is_empty()) else {
        return false;
    };
    let (last, qualifier) = (last.as_str(), earlier.last().map(String::as_str));
    match last {
        "key" | "keys" => {
            qualifier.is_none_or(|it| SECRET_KEYS.contains(&it)) || looks_random(value)
        }
        // `PWD` alone is the working folder.
        "pwd" => name != "PWD",
        _ if last == "token" || SECRET_WORDS.contains(&last) => {
            !qualifier.is_some_and(|it| ORDINARY.contains(&it))
        }
        _ if SECRET_ENDINGS.iter().any(|it| last.ends_with(it)) => true,
        _ => {
            !ABOUT_A_SECRET.contains(&last)
                && earlier.iter().any(|it| it == "password" || it == "secret")
        }
    }
}

/// Whether it has a long run of letters and digits mixed, which words and numbers don't.
fn looks_random(value: &str) -> bool {
    value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| {
            run.len() >= 12 && run.contains(char::is_alphabetic) && run.contains(char::is_numeric)
        })
}

fn is_known_token(word: &str) -> bool {
    let has_mixed_case =
        || word.contains(char::is_uppercase) && word.split(['-', '_']).any(|it| it.len() >= 16);
    word.len() >= SHORTEST_TOKEN
        && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && (looks_random(word) || has_mixed_case())
}

fn mask_within(mut rest: &str) -> String {
    let mut masked = String::new();
    while let Some(start) = rest.find(is_in_name) {
        let end = rest[start..]
            .find(|c| !is_in_name(c))
            .map_or(rest.len(), |length| start + length);
        let (word, after) = (&rest[start..end], &rest[end..]);
        let secret = match is_known_token(word) {
            true => Some(start..end),
            false => (url_password(after).or_else(|| named_secret(word, after)))
                .map(|it| end + it.start..end + it.end),
        };
        masked += &rest[..secret.as_ref().map_or(end, |it| it.start)];
        masked.extend(secret.as_ref().map(|_| MASK));
        rest = &rest[secret.map_or(end, |it| it.end)..];
    }
    masked + rest
}

/// Where the password is, in what follows a URL's scheme.
fn url_password(text: &str) -> Option<std::ops::Range<usize>> {
    let authority = text.strip_prefix("://")?.split(['/', ' ']).next()?;
    let (user, _) = authority.rsplit_once('@')?;
    let start = user
        .find(':')
        .map(|colon| colon + 1)
        .or(looks_random(user).then_some(0))?;
    Some("://".len() + start.."://".len() + user.len())
}

/// Where the value is in `text`, which follows `name`, if that is a secret.
fn named_secret(name: &str, text: &str) -> Option<std::ops::Range<usize>> {
    /// Bounds the search for a value's end, so that a long argument takes linear time.
    const LONGEST_LOOK: usize = 256;

    let closed = text.strip_prefix(['"', '\'']).unwrap_or(text);
    let value = match closed.strip_prefix(['=', ':']) {
        Some(value) if value.starts_with([':', '=']) => return None,
        Some(value) if closed.starts_with('=') => value,
        Some(value) => value.trim_start_matches(' '),
        None if name.starts_with('-') || name == "Bearer" => {
            text.strip_prefix(' ')?.trim_start_matches(' ')
        }
        None => return None,
    };
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
    let value = &value[quote.map_or(0, char::len_utf8)..];
    let value = ["Bearer ", "Basic "]
        .iter()
        .find_map(|it| value.strip_prefix(it))
        .unwrap_or(value);
    let is_end = |c: char| {
        quote.map_or(
            c.is_whitespace() || matches!(c, '&' | ';' | '"' | '\''),
            |quote| c == quote,
        )
    };
    let look = &value[..value.floor_char_boundary(LONGEST_LOOK)];
    let look = look.split(is_end).next()?;
    let start = text.len() - value.len();
    (!look.starts_with("--") && is_secret(name, look))
        .then(|| start..start + value.find(is_end).unwrap_or(value.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(line: &str) -> String {
        mask_arguments(&line.split('|').collect::<Vec<_>>()).join("|")
    }

    #[test]
    fn secrets_are_masked_wherever_they_stand() {
        for line in [
            "app|--api-key|***|--steps|3",
            "app|--api_key=***|-password|***|--token|***|--key|***",
            "env|HF_TOKEN=***|PGPASSWORD=***|AWS_SECRET_ACCESS_KEY=***|app",
            "app|--wandbApiKey|***|logger.auth_token=***|SECRET_KEY_BASE=***",
            "sh|-c|HF_TOKEN=*** python a.py --hf-token '***' --lr 1; B_PASS=\"***\" b",
            "app|--db|postgres://me:***@host/db|https://host/f?x=1&access_token=***&y=2",
            "app|--config|{\"api_key\": \"***\", \"n\": 1}|-H|Authorization: Bearer ***",
        ] {
            assert_eq!(masked(&line.replace(MASK, "hunter2")), line);
        }
        let random = "a1B2c3D4e5F6g7H8i9J0";
        assert_eq!(masked("app|--password=two words"), "app|--password=***");
        assert_eq!(
            masked(&format!(
                "app|hf_{random}|--use|x,sk-{random}|--foo-key|{random}|git://{random}@host"
            )),
            "app|***|--use|x,***|--foo-key|***|git://***@host"
        );
    }

    #[test]
    fn ordinary_arguments_are_left_alone() {
        for line in [
            "app|--max-tokens|100|--tokenizer|gpt2|--token-budget|5|--max_new_tokens=7",
            "app|--eos-token|</s>|--pad-token-id|0|--sort-key|name|--key-dim|64|--two-pass|on",
            "app|--password-file|/run/pw|--use-auth-token|--verbose|--monkey|patch|--bypass|1",
            "app|hf_model_checkpoint_final|http://host:80/a@b|ssh://git@host|secret::run|token|x",
            "python|-c|print(token == 1)|--author|me|",
        ] {
            assert_eq!(masked(line), line);
        }
    }

    #[test]
    fn variables_are_masked_by_name_and_by_value() {
        for (name, value, expected) in [
            ("OPENAI_API_KEY", "two words", MASK),
            ("MYSQL_PWD", "x", MASK),
            (
                "https_proxy",
                "http://me:pw@proxy:3128",
                "http://me:***@proxy:3128",
            ),
            ("PWD", "/home/me", "/home/me"),
            ("TOKENIZERS_PARALLELISM", "false", "false"),
            ("SSH_AUTH_SOCK", "/tmp/agent", "/tmp/agent"),
        ] {
            assert_eq!(mask_variable(name, value), expected);
        }
    }
}
