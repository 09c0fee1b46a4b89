//! Credentials in the settings of a server or a hook.
//!
//! Prose is full of examples, so [`find`] wants a value to look random. A setting is in use, so any
//! literal counts if its name or its place says that it is a credential.

use super::{find, is_placeholder, looks_random, may_be_token, run_of, shortest_secret_for};

/// Values that turn a credential on or off, choose its kind, or stand in where none is needed.
const PLAIN_WORDS: &[&str] = &[
    "0",
    "1",
    "always",
    "ask",
    "auto",
    "basic",
    "bearer",
    "default",
    "disabled",
    "empty",
    "enabled",
    "env",
    "false",
    "include",
    "lm-studio",
    "never",
    "no",
    "none",
    "not-needed",
    "null",
    "oauth",
    "off",
    "ollama",
    "omit",
    "on",
    "optional",
    "prompt",
    "required",
    "stdin",
    "true",
    "unused",
    "yes",
];

/// Programs, each with a flag that takes a password though its name does not say so.
const PASSWORD_FLAGS: &[(&str, &str)] = &[
    ("mariadb", "-p"),
    ("mongosh", "-p"),
    ("mysql", "-p"),
    ("mysqldump", "-p"),
    ("redis-cli", "-a"),
    ("sshpass", "-p"),
];

/// Whether a setting's value is a credential, or is an address or a command line that has one.
pub(crate) fn is_secret(name: &str, value: &str) -> bool {
    let words: Vec<&str> = value.split_whitespace().map(unquoted).collect();
    is_named_secret(name, value)
        || has_token_in_path(name, value)
        || has_embedded_secret(value)
        || has_secret_flag(&words)
}

/// Whether a program's arguments have a credential. The first word may be the program.
pub(crate) fn has_secret_argument(words: &[&str]) -> bool {
    has_secret_flag(words) || words.iter().any(|word| is_secret("", word))
}

fn is_named_secret(name: &str, value: &str) -> bool {
    if is_switch_name(name) {
        return false;
    }
    if is_password_name(name) {
        return is_literal(value);
    }
    let value = ["Bearer ", "Basic "].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value);
    let may_name_secret = name.to_ascii_lowercase().ends_with("key") || name.ends_with("_PAT");
    let is_count = value.len() < 8 && value.bytes().all(|byte| byte.is_ascii_digit());
    (shortest_secret_for(name).is_some() || (may_name_secret && may_be_token(value)))
        && is_literal(value)
        && !is_count
        && !value.contains(['$', '{', '<', ' '])
        && value.strip_suffix(".json").is_none()
}

/// `--no-password` and `ASK_PASSWORD` are switches, and hold no credential.
fn is_switch_name(name: &str) -> bool {
    let first = name.trim_start_matches('-').split(['_', '-']).next().unwrap_or_default();
    ["ask", "no", "require", "skip", "use"].iter().any(|word| first.eq_ignore_ascii_case(word))
}

fn is_password_name(name: &str) -> bool {
    let last = name.rsplit(['_', '-', '.']).next().unwrap_or_default().to_ascii_lowercase();
    let endings = ["password", "passwd", "passphrase", "dbpass", "sshpass"];
    matches!(&*last, "pass" | "pw" | "pwd") || endings.iter().any(|it| last.ends_with(it))
}

/// Whether a value is the credential itself, and does not say where to find one.
fn is_literal(value: &str) -> bool {
    const REFERENCES: [&str; 9] = ["$", "%", "{", "<", "`", "/", "./", "../", "~/"];
    if let Some((_, default)) = value.strip_prefix("${").and_then(|it| it.split_once(":-")) {
        return is_literal(default.trim_end_matches('}'));
    }
    !value.is_empty()
        && !REFERENCES.iter().any(|start| value.starts_with(start))
        && !value.contains("://")
        && !PLAIN_WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
        && !is_placeholder(value, "")
}

/// `--password VALUE`, `mysql -pVALUE` and `curl -u USER:VALUE`.
fn has_secret_flag(words: &[&str]) -> bool {
    let mut program = "";
    for (index, word) in words.iter().enumerate() {
        let next = words.get(index + 1).copied().unwrap_or_default();
        let value = if next.starts_with(['-', '|', '&', ';', '>']) { "" } else { next };
        if !word.starts_with('-') {
            let name = word.rsplit('/').next().unwrap_or_default();
            if name == "curl" || PASSWORD_FLAGS.iter().any(|(known, _)| *known == name) {
                program = name;
            } else if matches!(name, "|" | "||" | "&&") || name.ends_with(';') {
                program = "";
            }
            continue;
        }
        let own_flag = PASSWORD_FLAGS.iter().find(|(known, _)| *known == program);
        let is_secret = match own_flag.and_then(|(_, flag)| word.strip_prefix(flag)) {
            Some("") => is_literal(value),
            Some(attached) => is_literal(unquoted(attached)),
            None if program == "curl" && matches!(*word, "-u" | "--user") => {
                value.split_once(':').is_some_and(|(_, password)| is_literal(password))
            }
            None => !word.contains('=') && is_named_secret(word, value),
        };
        if is_secret {
            return true;
        }
    }
    false
}

fn has_embedded_secret(text: &str) -> bool {
    !find(text).is_empty() || has_url_password(text) || has_secret_assignment(text)
}

fn has_url_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = run_of(rest, |byte| byte.is_ascii_graphic() && !b"/\"'`".contains(&byte));
        let Some((account, host)) = authority.rsplit_once('@') else { return false };
        let Some((user, password)) = account.split_once(':') else { return false };
        // `${USER:-app}` has a colon of its own.
        let password = password.split_once("}:").map_or(password, |(_, password)| password);
        let is_local = matches!(host.split(':').next(), Some("localhost" | "127.0.0.1"));
        let is_documented = matches!(&*password.to_ascii_lowercase(), "pass" | "password")
            || (is_local && password == user);
        is_literal(password) && !is_documented
    })
}

/// `NAME=VALUE` in a command, a query or a connection string, a header, a field of JSON, and the
/// default in `${NAME:-VALUE}`.
fn has_secret_assignment(text: &str) -> bool {
    text.match_indices(['=', ':']).any(|(at, operator)| {
        let before = text[..at].trim_end_matches(['"', '\'']);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let name = before.rsplit(|c| !is_in_name(c)).next().unwrap_or_default();
        let rest = &text[at + 1..];
        let is_field = before.len() < at;
        let is_header = name.contains('-') || name.eq_ignore_ascii_case("authorization");
        let rest = match rest.strip_prefix('-') {
            _ if operator == "=" => rest,
            Some(default) => default,
            None if is_field || is_header => rest.trim_start(),
            None => return false,
        };
        let rest = rest.trim_start_matches(['"', '\'']);
        let rest =
            ["Bearer ", "Basic "].iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest);
        let value = rest.split([' ', '\n', '"', '\'', ';', '&', ',', '|', '}']).next();
        let value = value.unwrap_or_default();
        // A hook that looks for secrets has their names in its patterns and its code.
        let is_code = value.starts_with(['=', '.', '*', '\\', ')'])
            || value.contains(['(', '['])
            || value.contains("env.");
        !is_code && is_named_secret(name, value)
    })
}

/// Some hosted servers take their token as a step of the address. A hash or a UUID is no token.
fn has_token_in_path(name: &str, value: &str) -> bool {
    const MIN_LENGTH: usize = 40;
    let is_token = |step: &str| {
        step.len() >= MIN_LENGTH
            && step.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=".contains(&byte))
            && step.contains(|c: char| c.is_ascii_uppercase())
            && looks_random(step)
            && !is_placeholder(step, "")
    };
    matches!(name, "url" | "httpUrl") && value.split(['/', '?']).any(is_token)
}

fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}
