//! Which URLs are safe to hand to git and to commit, and how secrets stay out of messages.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::error::{Error, Result};
use crate::base::hidden::is_hidden;
use crate::base::text::{pattern, printable};
use crate::scan::secrets;

const MAX_URL_BYTES: usize = 2048;
const FORMS: &str = "use a form such as `https://host/owner/repo`, `git@host:owner/repo.git` \
                     or `file:///path/to/repo`";
pub(crate) const SIGN_IN: &str =
    "let git sign in through a credential helper (`git help credentials`), or use an ssh address";

/// Accepts only transports that git implements itself, with no secret and nothing like an option.
pub(crate) fn check(url: &str) -> Result<()> {
    check_text(url)?;
    if has_secret(url) {
        return Err(secret());
    }
    let fault = match url.split_once("://") {
        _ if url.split(['/', '[']).next().is_some_and(|start| start.contains("::")) => {
            Some("it names a remote helper, which is a program")
        }
        Some(("file", path)) => {
            (!path.starts_with('/') && !is_drive_path(path)).then_some("its path is not absolute")
        }
        Some(("http" | "https", rest)) if rest.contains(['?', '#']) => {
            Some("it has a `?` or `#` part")
        }
        Some(("http" | "https" | "git" | "ssh" | "git+ssh" | "ssh+git", rest)) => {
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            server_fault(authority, path)
        }
        Some(_) => Some("its scheme is not `https`, `http`, `ssh`, `git` or `file`"),
        None => match split_scp(url) {
            Some(("http" | "https" | "ssh" | "file", _)) => Some("`//` must follow its scheme"),
            Some((authority, path)) => server_fault(authority, path),
            None => Some("it names no server"),
        },
    };
    fault.map_or(Ok(()), |fault| Err(invalid(url, fault)))
}

/// What holds for anything typed as an address, whatever its form.
pub(crate) fn check_text(text: &str) -> Result<()> {
    if text.len() > MAX_URL_BYTES {
        return Err(Error::new(format!("the address is longer than {MAX_URL_BYTES} bytes")));
    }
    if percent_decode(text).contains(|c: char| c.is_control() || is_hidden(c)) {
        return Err(invalid(text, "it has a control or invisible character"));
    }
    Ok(())
}

fn server_fault(authority: &str, path: &str) -> Option<&'static str> {
    // ssh's configuration can put the user and the host into a shell command.
    let is_plain = |word: &str| {
        !word.is_empty()
            && !word.starts_with('-')
            && word.chars().all(|c| c.is_alphanumeric() || "._-+".contains(c))
    };
    let (users, server) = authority.rsplit_once('@').unwrap_or(("git", authority));
    let (host, port) = split_port(server);
    let is_ipv6 = host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
        .is_some_and(|host| host.parse::<std::net::Ipv6Addr>().is_ok());
    if !users.split('@').all(is_plain) {
        Some("its user name is not valid")
    } else if !is_plain(host) && !is_ipv6 {
        Some("its host name is not valid")
    } else if port.is_some_and(|port| port.parse::<u16>().is_err()) {
        Some("its port is not a number up to 65535")
    } else if path.is_empty() || percent_decode(path).starts_with('-') {
        Some("it names no repository")
    } else {
        None
    }
}

fn split_port(server: &str) -> (&str, Option<&str>) {
    match server.rsplit_once(':') {
        Some((host, port)) if !server.ends_with(']') => (host, Some(port)),
        _ => (server, None),
    }
}

/// `[user@]host:path`, which git knows by a colon before any slash.
pub(crate) fn split_scp(url: &str) -> Option<(&str, &str)> {
    let start = url.split(['/', '\\']).next()?;
    let after_ipv6 = start.find("]:").unwrap_or(0);
    let colon = after_ipv6 + start[after_ipv6..].find(':')?;
    (!is_drive_path(url)).then(|| (&url[..colon], &url[colon + 1..]))
}

pub(crate) fn is_drive_path(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Whether there is a password or a token. Over http, a token may stand in place of the user name.
pub(crate) fn has_secret(url: &str) -> bool {
    if !secrets::find(url).is_empty() {
        return true;
    }
    let Some((scheme, rest)) = url.split_once("://") else {
        let place = url.split('#').next().unwrap_or(url);
        let mut accounts = place.split('/').map(|part| part.rsplit_once('@'));
        return match accounts.next().flatten() {
            // Without the second colon it is not ssh's form.
            Some((user, host)) => user.contains(':') || !host.contains(':'),
            None => accounts.flatten().any(|(user, _)| user.contains(':')),
        };
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    match authority.rsplit_once('@') {
        Some((user, _)) if percent_decode(user).contains(':') => true,
        Some((user, _)) if scheme.starts_with("http") => secrets::may_be_token(user),
        Some(_) => !scheme.contains("ssh"),
        // A password with a slash in it looks like a path after a port that is no number.
        None => {
            let is_odd = |port: &str| port.parse::<u16>().is_err();
            scheme != "file" && rest.contains('@') && split_port(authority).1.is_some_and(is_odd)
        }
    }
}

pub(crate) fn secret() -> Error {
    Error::new("the address holds a password or a token, which must not be committed")
        .hint(format!("take it out, and {SIGN_IN}"))
}

pub(crate) fn invalid(text: &str, fault: &str) -> Error {
    // There is no telling which part of a malformed address is the secret.
    let shown = if text.contains(['@', '?']) {
        "the source".to_owned()
    } else {
        format!("`{}`", printable(text).replace('\n', "\\n"))
    };
    Error::new(format!("{shown} is not a repository's address: {fault}")).hint(FORMS)
}

/// Hides credentials in git's messages, where `insteadOf` or a proxy setting may have put them.
pub(crate) fn redact(message: &str) -> String {
    static SECRETS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(://)\S*(@)|[^\s'@:/]+:[^\s@/]\S*(@)|(\?)[\w-]+=[^\s']*"));
    secrets::redact(&SECRETS.replace_all(message, "${1}${4}***${2}${3}")).into_owned()
}

/// The last part of the path, without `.git`.
pub(crate) fn repository_name(url: &str) -> String {
    let mut parts = url.rsplit(['/', '\\', ':']).map(|part| part.trim_end_matches(".git"));
    percent_decode(parts.find(|part| !part.is_empty()).unwrap_or_default())
}

pub(crate) fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
