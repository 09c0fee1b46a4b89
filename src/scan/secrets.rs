//! Finding credentials in text. Placeholders and documented examples are not credentials.
//!
//! There are no regular expressions here, because compiling them costs more than most scans.

pub(crate) mod settings;

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use memchr::memmem;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Secret {
    /// A noun, such as "GitHub token".
    pub kind: &'static str,
    pub span: Range<usize>,
}

/// The kind of a secret that only the name it is assigned to gives away.
pub(crate) const ASSIGNED: &str = "hard-coded credential";

/// In order, and never overlapping. Give it whole files: a private key spans several lines.
pub(crate) fn find(text: &str) -> Vec<Secret> {
    let mut all: Vec<Secret> = private_keys(text);
    all.extend(provider_keys(text).chain(url_passwords(text)).chain(assignments(text)));
    all.extend(stated_passwords(text));
    // The sort is stable, so the more specific kind names a secret that is found twice.
    all.sort_by_key(|secret| secret.span.start);
    all.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    all
}

/// The text with `[redacted]` in place of each secret.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let (mut result, mut done) = (String::new(), 0);
    for Secret { span, .. } in find(text) {
        result.extend([&text[done..span.start], "[redacted]"]);
        done = span.end;
    }
    if done == 0 { text.into() } else { (result + &text[done..]).into() }
}

/// A kind, its prefixes, and the fewest characters that follow one. The first match counts.
const PROVIDERS: &[(&str, &[&str], usize)] = &[
    ("AWS access key", &["AKIA", "ASIA"], 16),
    ("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30),
    ("GitLab token", &["glpat-", "gldt-", "glrt-"], 20),
    ("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"], 20),
    ("Slack webhook", &["hooks.slack.com/services/"], 40),
    ("Stripe key", &["sk_live_", "rk_live_", "whsec_"], 20),
    ("Anthropic key", &["sk-ant-"], 32),
    ("OpenRouter key", &["sk-or-"], 32),
    ("OpenAI key", &["sk-"], 32),
    ("xAI key", &["xai-"], 40),
    ("Groq key", &["gsk_"], 40),
    ("Google key", &["AIza", "GOCSPX-"], 28),
    ("Gemini key", &["AQ."], 40),
    ("Hugging Face token", &["hf_"], 30),
    ("npm token", &["npm_"], 36),
    ("PyPI token", &["pypi-AgE"], 50),
    ("Docker token", &["dckr_pat_"], 24),
    ("DigitalOcean token", &["dop_v1_", "doo_v1_"], 64),
    ("Shopify token", &["shpat_", "shpss_", "shpca_"], 32),
    ("SendGrid key", &["SG."], 60),
    ("Vault token", &["hvs."], 24),
    ("age key", &["AGE-SECRET-KEY-1"], 50),
    ("JSON Web Token", &["eyJ"], 60),
];

const MIN_KEY_LENGTH: usize = 20;

/// A table, since nearly every byte of every file is looked up.
const MAY_BE_IN_KEY: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/');
        byte += 1;
    }
    table
};

fn provider_keys(text: &str) -> impl Iterator<Item = Secret> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    long_runs(text, MIN_KEY_LENGTH, |byte| MAY_BE_IN_KEY[usize::from(byte)]).flat_map(move |run| {
        let (bytes, mut done) = (text.as_bytes(), 0);
        (run.start..=run.end - MIN_KEY_LENGTH).filter_map(move |start| {
            // A key may follow an escaped line ending in a string.
            let starts_word = start == run.start
                || !bytes[start - 1].is_ascii_alphanumeric()
                || bytes[..start].ends_with(b"\\n");
            if !starts_word || start < done {
                return None;
            }
            let (kind, prefix, fewest) = provider_of(&text[start..run.end])?;
            let has_parts = prefix == "eyJ" || prefix.contains('.');
            let tail =
                run_of(&text[start + prefix.len()..run.end], |byte| is_word(byte) || has_parts);
            let tail = tail.trim_end_matches(['.', '/']);
            let span = start..start + prefix.len() + tail.len();
            done = span.end;
            let is_key = tail.len() >= fewest
                && has_shape(prefix, tail)
                && !is_placeholder(&text[span.clone()], &text[span.end..]);
            is_key.then_some(Secret { kind, span })
        })
    })
}

fn provider_of(word: &str) -> Option<(&'static str, &'static str, usize)> {
    PROVIDERS.iter().find_map(|(kind, prefixes, fewest)| {
        let starts = |prefix: &&&str| {
            prefix.as_bytes()[0] == word.as_bytes()[0] && word.starts_with(**prefix)
        };
        Some((*kind, *prefixes.iter().find(starts)?, *fewest))
    })
}

fn has_shape(prefix: &str, tail: &str) -> bool {
    match prefix {
        "AKIA" | "ASIA" => {
            tail.len() == 16
                && tail.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit())
                && !is_sequence(tail)
        }
        "eyJ" => matches!(tail.split('.').collect::<Vec<_>>()[..],
            [_, claims, signature] if claims.starts_with("eyJ") && signature.len() >= 20),
        // These also start ordinary identifiers.
        "sk-" | "xai-" | "hf_" | "npm_" | "SG." | "hvs." | "AQ." => looks_random(tail),
        _ => !is_sequence(tail),
    }
}

fn private_keys(text: &str) -> Vec<Secret> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let starts: Vec<usize> = memmem::find_iter(text.as_bytes(), "-----BEGIN ").collect();
    let limits = starts.iter().skip(1).copied().chain([text.len()]);
    let key = |(&start, limit): (&usize, usize)| {
        let (label, rest) = text[start + 5..limit].split_once("-----")?;
        if label.len() > 40 || !label.contains("PRIVATE KEY") {
            return None;
        }
        let body = rest.split("-----END").next()?;
        // Headers of an encrypted key may come first. The key ends at the first stretch of prose.
        let mut lines = long_runs(body, 40, is_base64);
        let first = lines.next().filter(|line| line.start < 200)?;
        if is_sequence(&body[first.clone()]) || is_cut_short(&body[first.end..]) {
            return None;
        }
        let last =
            lines.fold(first.end, |end, line| if line.start < end + 80 { line.end } else { end });
        let end = if body.len() < last + 160 { body.trim_end().len() } else { last };
        Some(Secret { kind: "private key", span: start..limit - rest.len() + end })
    };
    starts.iter().zip(limits).filter_map(key).collect()
}

fn url_passwords(text: &str) -> impl Iterator<Item = Secret> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let authority =
            run_of(&text[at + 3..], |byte| byte.is_ascii_graphic() && !b"/\"'`\\".contains(&byte));
        let (account, host) = authority.rsplit_once('@')?;
        let (user, password) = account.split_once(':')?;
        let host = run_of(host, |byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
        let is_made_up = !host.contains('.')
            || host.starts_with("127.")
            || host.split('.').any(|part| matches!(part, "example" | "invalid" | "test" | "host"));
        let is_variable = password.starts_with(['$', '%', '[', '*', ':'])
            || password.contains(['{', '<'])
            || password.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        let is_real = if is_made_up {
            password.len() >= 12 && looks_random(password)
        } else {
            password.len() >= 6 && !is_stock_password(user, password)
        };
        let start = at + 3 + user.len() + 1;
        (is_real && !is_variable && !is_placeholder(password, ""))
            .then(|| Secret { kind: "password in a URL", span: start..start + password.len() })
    })
}

/// Whether a password is one that documentation uses.
fn is_stock_password(user: &str, password: &str) -> bool {
    const ENDINGS: [&str; 7] = ["pass", "password", "passwd", "pwd", "secret", "token", "key"];
    let word = password.trim_end_matches(|c: char| !c.is_alphabetic()).to_ascii_lowercase();
    password == user
        || ENDINGS.iter().any(|ending| word.ends_with(ending))
        || matches!(&*word, "admin" | "root" | "guest" | "postgres" | "x-oauth-basic")
}

/// Whether a value is HTTP Basic's encoding of a user and a stock password.
fn is_stock_login(value: &str) -> bool {
    let decoded = base64::engine::general_purpose::STANDARD.decode(value).unwrap_or_default();
    let login = std::str::from_utf8(&decoded).ok().and_then(|login| login.split_once(':'));
    login.is_some_and(|(user, password)| is_stock_password(user, password) && !may_be_token(user))
}

/// Whether a word that should be a user name is long and random enough to be a token.
pub(crate) fn may_be_token(word: &str) -> bool {
    let is_email = word.contains('@') || word.contains("%40");
    (word.len() >= 32 && !is_email) || (word.len() >= 16 && looks_random(word))
}

/// How the name of a variable that holds a secret ends, and the shortest value worth a report.
const SECRET_NAMES: &[(&[&str], usize)] = &[
    (&["password", "passwd", "passphrase", "pwd"], 10),
    (&["secret", "token", "credential", "credentials", "authorization", "keybase"], 16),
    (&["apikey", "accesskey", "secretkey", "privatekey", "accountkey", "authkey"], 16),
    (&["signingkey", "encryptionkey", "masterkey", "licensekey", "clientkey"], 16),
];

fn assignments(text: &str) -> impl Iterator<Item = Secret> {
    let mut done = 0;
    memchr::memchr2_iter(b'=', b':', text.as_bytes()).filter_map(move |at| {
        let shortest = (at >= done).then(|| shortest_secret_for(&text[..at]))??;
        let rest = after_operator(&text[at..]);
        let quote = rest.bytes().next().filter(|byte| b"\"'`".contains(byte));
        let rest = &rest[usize::from(quote.is_some())..];
        let rest =
            ["Bearer ", "Basic "].iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest);
        let value = run_of(rest, |byte| match quote {
            Some(quote) => byte.is_ascii_graphic() && byte != quote && byte != b'\\',
            None => byte.is_ascii_graphic() && !b"\"'`,;&)\\".contains(&byte),
        });
        let start = text.len() - rest.len();
        done = start + value.len();
        let is_code = value.contains("://")
            || value.contains(['{', '<'])
            || (quote.is_none() && value.contains(['(', '[']))
            || value.starts_with(['$', '%', '~', '.']);
        // Publishable keys and the addresses of crypto tokens are public.
        let is_public = value.starts_with("pk_") || (value.starts_with("0x") && value.len() == 42);
        let is_secret = value.len() >= shortest
            && !is_code
            && !is_public
            // The header of a JSON Web Token, alone, is the same in every token.
            && (!value.starts_with("eyJ") || value.len() > 60)
            && looks_random(value)
            && !is_stock_login(value)
            && !is_placeholder(value, &text[done..]);
        is_secret.then_some(Secret { kind: ASSIGNED, span: start..done })
    })
}

/// A secret in prose, such as the word after "the password is".
fn stated_passwords(text: &str) -> impl Iterator<Item = Secret> {
    memmem::find_iter(text.as_bytes(), " is ").filter_map(|at| {
        let shortest = shortest_secret_for(&text[..at])?;
        let rest = text[at + " is ".len()..].trim_start_matches(['"', '\'', '`']);
        let value = run_of(rest, |byte| byte.is_ascii_graphic() && !b"\"'`".contains(&byte));
        let value = value.trim_end_matches(['.', ',', ';', ')']);
        let start = text.len() - rest.len();
        let is_secret = value.len() >= shortest
            && !value.contains(['$', '{', '<', '(', '[', '/'])
            // Prose names algorithms and formats here, as in "SHA-256-hashed" or "base64-encoded".
            && !value.contains('-')
            && looks_random(value)
            && !is_placeholder(value, &rest[value.len()..]);
        is_secret.then_some(Secret { kind: "stated credential", span: start..start + value.len() })
    })
}

/// `before` ends in the name that is assigned to.
fn shortest_secret_for(before: &str) -> Option<usize> {
    let bytes = before.trim_end_matches([' ', '\t', '"', '\'', ']']).as_bytes();
    let letters = bytes.iter().rev().take(40).filter(|byte| !matches!(byte, b'_' | b'-'));
    let mut end = [0; 20];
    end.iter_mut()
        .rev()
        .zip(letters.take_while(|byte| byte.is_ascii_alphabetic()))
        .for_each(|(slot, byte)| *slot = byte.to_ascii_lowercase());
    let ends_in =
        |word: &&str| word.as_bytes().last() == end.last() && end.ends_with(word.as_bytes());
    let (_, shortest) = SECRET_NAMES.iter().find(|(names, _)| names.iter().any(ends_in))?;
    (!["pagetoken", "nexttoken", "continuationtoken", "publickeytoken"].iter().any(ends_in))
        .then_some(*shortest)
}

/// Skips `=`, `:`, `:=` or `=>`, and the type in `name: Type = value`.
fn after_operator(text: &str) -> &str {
    let rest = text[1..].trim_start_matches(['=', '>']).trim_start_matches([' ', '\t']);
    let kind = run_of(rest, |byte| byte.is_ascii_alphabetic() || byte == b'&');
    rest[kind.len()..].strip_prefix(" = ").unwrap_or(rest)
}

/// Generated text changes between digits, small letters and capitals far more often than words do.
fn looks_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    let changes = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()))
    };
    let percent = bytes.windows(2).filter(changes).count() * 100 / bytes.len().max(1);
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    let letters = bytes.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    let capitals = bytes.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_hex = bytes.len() >= 24 && bytes.iter().all(|b| b.is_ascii_hexdigit() || *b == b'-');
    let is_mixed = percent >= if digits > 0 { 22 } else { 30 }
        || (percent >= 11 && capitals * 10 >= letters * 3 && capitals < letters)
        || (is_hex && percent > 5);
    is_mixed && !is_sequence(value)
}

/// Mostly runs like `abcd`, `1234`, `A1B2` and `xxxx`, or made of very few characters.
fn is_sequence(value: &str) -> bool {
    let bytes = value.as_bytes();
    let counts_up = |run: &&[u8]| run[run.len() - 1].wrapping_sub(run[0]) <= 1;
    let steps = [2, 3].map(|width| bytes.windows(width).filter(counts_up).count());
    let steps = steps[0].max(steps[1]);
    let seen = bytes.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127));
    steps * 2 > bytes.len() || seen.count_ones() <= 3
}

fn is_placeholder(value: &str, after: &str) -> bool {
    const WORDS: &[&str] = &[
        "example",
        "your",
        "xxxx",
        "****",
        "...",
        "placeholder",
        "dummy",
        "sample",
        "fake",
        "redacted",
        "changeme",
        "change-me",
        "change_me",
        "replace",
        "_test_",
        "-test-",
        "_here",
        "-here",
    ];
    // From the documentation of JSON Web Tokens, OAuth 2.0, HTTP Basic and GitHub.
    const DOCUMENTED: &[&str] = &[
        "eyJzdWIiOiIxMjM0NTY3ODkwIi",
        "2YotnFZFEjr1zCsicMWpAA",
        "tGzv3JOkF0XG5Qx2TlKWIA",
        "QWxhZGRpbjpvcGVuIHNlc2FtZQ",
        "_16C7e42F292c6912E7710c838347",
    ];
    let lower = value.to_ascii_lowercase();
    is_cut_short(after)
        || WORDS.iter().any(|word| lower.contains(word))
        || DOCUMENTED.iter().any(|part| value.contains(part))
}

fn is_cut_short(after: &str) -> bool {
    after.starts_with("...") || after.starts_with('…')
}

/// The start of `text`, for as long as its bytes are ASCII that `belongs` accepts.
fn run_of(text: &str, belongs: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().position(|b| !b.is_ascii() || !belongs(b)).unwrap_or(text.len())]
}

/// Runs of at least `shortest` ASCII bytes. Looking backwards from each far end skips most of prose.
fn long_runs(
    text: &str,
    shortest: usize,
    belongs: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            let window = text.as_bytes().get(start..start + shortest)?;
            if let Some(gap) = window.iter().rposition(|byte| !belongs(*byte)) {
                start += gap + 1;
            } else {
                let run = start..start + run_of(&text[start..], &belongs).len();
                start = run.end;
                return Some(run);
            }
        }
    })
}

#[cfg(test)]
mod tests;
