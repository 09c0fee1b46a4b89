//! What the user typed after `add`, taken apart.

use super::{forge, reference, url};
use crate::base::error::{Error, Result};
use crate::base::text::slug;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Address {
    /// What goes into the manifest. It never holds a password or a token.
    pub url: String,
    /// From `#ref`. It wins over the ref in `tree`.
    pub reference: Option<String>,
    /// From `owner/repo/path`.
    pub path: Option<String>,
    /// From `owner/repo@skill`.
    pub skill: Option<String>,
    /// The undivided `<ref>/<path>` of a forge's page, for `Repository::split_tree`.
    pub tree: Option<String>,
}

impl Address {
    pub(crate) fn parse(typed: &str) -> Result<Self> {
        let typed = typed.trim();
        url::check_text(typed)?;
        if typed.starts_with(['.', '/', '\\', '~']) || url::is_drive_path(typed) {
            return Err(Error::new(format!("there is no folder `{}`", url::redact(typed))));
        }
        let typed = with_plain_scheme(typed);
        if url::has_secret(&typed) {
            return Err(url::secret());
        }
        let (place, fragment) = match typed.split_once('#') {
            Some((place, fragment)) => (place, Some(fragment)),
            None => (typed.as_str(), None),
        };
        let is_page = place.starts_with("https://") || place.starts_with("http://");
        let mut address = if is_page {
            from_page(place)?
        } else if place.contains(':') {
            Self { url: place.to_owned(), ..Self::default() }
        } else {
            shorthand(place)?
        };
        url::check(&address.url)?;
        if let Some(fragment) = fragment.filter(|text| !(is_page && forge::is_anchor(text))) {
            let name = if is_page { url::percent_decode(fragment) } else { fragment.to_owned() };
            reference::check(&name)?;
            address.reference = Some(name);
        }
        Ok(address)
    }

    /// The repository's name, as a slug.
    pub(crate) fn suggested_id(&self) -> String {
        let id = slug(&url::repository_name(&self.url), 64);
        if id.is_empty() { "source".to_owned() } else { id }
    }
}

fn from_page(page: &str) -> Result<Address> {
    let forge::Page { url, path, skill, tree } = forge::parse(page)?;
    Ok(Address { url, reference: None, path, skill, tree })
}

/// git knows schemes in lower case only, and not in the `git+https` spelling of pip and npm.
fn with_plain_scheme(typed: &str) -> String {
    match typed.split_once("://") {
        Some((scheme, rest)) if scheme.chars().all(|c| c.is_ascii_alphabetic() || c == '+') => {
            format!("{}://{rest}", scheme.to_ascii_lowercase().trim_start_matches("git+"))
        }
        _ => typed.to_owned(),
    }
}

/// `owner/repo` on GitHub, or `host/owner/repo`: no GitHub account has a dot in its name.
fn shorthand(place: &str) -> Result<Address> {
    let is_name = |word: &str| {
        word.contains(|c: char| c != '.')
            && !word.starts_with('-')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let (owner, rest) = place.split_once('/').unwrap_or((place, ""));
    if !is_name(owner) || !rest.split(['/', '@']).next().is_some_and(is_name) {
        return Err(url::invalid(place, "it is neither `owner/repo` nor a URL")
            .hint("give a folder, `owner/repo` for GitHub, or a repository's URL"));
    }
    let host = if owner.contains('.') { "" } else { "github.com/" };
    from_page(&format!("https://{host}{place}"))
}
