//! Web addresses, as people copy them from the pages of GitHub, GitLab, Bitbucket and Gitea.

use super::url::{self, percent_decode};
use crate::base::error::{Error, Result};

/// Query keys that change only how a page looks.
const VIEW_SETTINGS: [&str; 6] = ["tab", "plain", "ref_type", "at", "display", "raw"];

/// What a web address names. The fields are those of `Address`.
pub(crate) struct Page {
    pub url: String,
    pub path: Option<String>,
    pub skill: Option<String>,
    pub tree: Option<String>,
}

/// Finds the repository in an http(s) URL that has no `#` part.
pub(crate) fn parse(page: &str) -> Result<Page> {
    let (page, query) = page.split_once('?').unwrap_or((page, ""));
    check_query(query)?;
    let (scheme, rest) = page.split_once("://").unwrap_or(("https", page));
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = without_account(host, path);
    let is_github =
        ["github.com", "www.github.com"].iter().any(|name| host.eq_ignore_ascii_case(name));
    let host = if is_github { "github.com" } else { host };
    let (path, skill) = match path.rsplit_once('@') {
        Some((path, skill)) if is_github && !skill.contains('/') && !is_view(path) => {
            (path, Some(percent_decode(skill)))
        }
        _ => (path, None),
    };
    if skill.as_deref() == Some("") {
        return Err(Error::new("no skill's name follows the `@`").hint("write `owner/repo@skill`"));
    }
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let (repository, folder, tree) = match split_view(host, &parts) {
        Some((repository, tree)) => (repository, &[][..], tree),
        None if is_github && parts.len() > 2 => (&parts[..2], &parts[2..], &[][..]),
        None => (&parts[..], &[][..], &[][..]),
    };
    if is_github && repository.len() < 2 {
        return Err(url::invalid(page, "it names an account, but none of its repositories"));
    }
    let joined = |parts: &[&str]| (!parts.is_empty()).then(|| percent_decode(&parts.join("/")));
    let folder = folder.strip_suffix(&["SKILL.md"]).unwrap_or(folder);
    Ok(Page {
        url: format!("{scheme}://{host}/{}", repository.join("/")),
        path: joined(folder),
        skill,
        tree: joined(tree),
    })
}

/// Bitbucket's clone address names the person who copied it, whom teammates must not sign in as.
/// Azure's names the organization, which its credential helper needs.
fn without_account<'a>(authority: &'a str, path: &str) -> &'a str {
    match authority.rsplit_once('@') {
        Some((user, "dev.azure.com")) if path.split('/').next() == Some(user) => authority,
        Some((_, host)) => host,
        None => authority,
    }
}

/// On a page of GitHub's, an `@` is part of a tag or a folder.
fn is_view(path: &str) -> bool {
    matches!(path.split('/').nth(2), Some("tree" | "blob" | "raw" | "releases"))
}

/// The repository's path, and the `<ref>/<path>` that the page shows of it.
fn split_view<'a>(host: &str, parts: &'a [&'a str]) -> Option<(&'a [&'a str], &'a [&'a str])> {
    // GitLab's groups nest, so it marks the repository's end. There `tree` can be a group's name.
    if host != "github.com"
        && let Some(dash) = parts.iter().position(|part| *part == "-")
        && let ["tree" | "blob" | "raw" | "commit" | "tags", tree @ ..] = &parts[dash + 1..]
    {
        return Some((&parts[..dash], tree));
    }
    if host == "gitlab.com" {
        return None;
    }
    let is_clone_url = parts
        .last()
        .is_some_and(|last| last.rsplit_once('.').is_some_and(|(_, ending)| ending == "git"));
    let tree = match (host, parts.get(2..)?) {
        ("bitbucket.org", ["src", tree @ ..]) => tree,
        ("github.com", ["src", ..]) => return None,
        (_, ["src" | "raw", "branch" | "tag" | "commit", tree @ ..]) if !tree.is_empty() => tree,
        (_, ["tree" | "blob" | "raw" | "commit", tree @ ..] | ["releases", "tag", tree @ ..])
            if !tree.is_empty() && !is_clone_url =>
        {
            tree
        }
        _ => return None,
    };
    Some((&parts[..2], tree))
}

/// Dropping an unknown key could install something else than the page showed.
fn check_query(query: &str) -> Result<()> {
    let mut keys = query.split('&').filter_map(|pair| pair.split('=').next());
    if keys.all(|key| key.is_empty() || key.starts_with("utm_") || VIEW_SETTINGS.contains(&key)) {
        return Ok(());
    }
    if query.to_ascii_lowercase().contains("token") {
        return Err(url::secret());
    }
    Err(Error::new("the address has a `?` part, which git cannot use")
        .hint("take it out, and choose a branch with `--ref` and a folder with `--path`"))
}

/// Whether a `#` part is a place on the page (`readme`, `L10-L20`, `lines-3`), and so no ref.
pub(crate) fn is_anchor(fragment: &str) -> bool {
    let lines = fragment.strip_prefix('L').or_else(|| fragment.strip_prefix("lines-"));
    let is_range = |lines: &str| {
        lines.starts_with(|c: char| c.is_ascii_digit())
            && lines.chars().all(|c| c.is_ascii_digit() || "LC-:".contains(c))
    };
    matches!(fragment, "readme" | "readme-ov-file") || lines.is_some_and(is_range)
}

/// The page of a `SKILL.md` stands for its skill's folder.
pub(crate) fn without_skill_file(tree: &str) -> &str {
    match tree.rsplit_once('/') {
        Some((folder, file)) if file.eq_ignore_ascii_case("SKILL.md") => folder,
        _ => tree,
    }
}
