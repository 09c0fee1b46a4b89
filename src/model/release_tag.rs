//! Tags that name a version, and the ranges that choose among them.

use std::collections::BTreeSet;

use semver::{Version, VersionReq};

use crate::base::error::{Error, Result};
use crate::base::text::short_list;

/// `v1.2.3`, `1.2.3` or `NAME--v1.2.3`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ReleaseTag {
    pub version: Version,
    pub tag: String,
    /// The `NAME`, in a repository that releases several things.
    pub product: Option<String>,
}

impl ReleaseTag {
    pub(crate) fn parse(tag: &str) -> Option<Self> {
        let (product, number) = match tag.split_once("--v") {
            Some((product, number)) => (Some(product.to_owned()), number),
            None => (None, tag.strip_prefix('v').unwrap_or(tag)),
        };
        Some(Self { version: Version::parse(number).ok()?, tag: tag.to_owned(), product })
    }
}

/// The names by which a source finds its own tags among those of the form `NAME--v1.2.3`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Products {
    /// The source's plugins, and the last part of its `path`.
    pub parts: Vec<String>,
    /// The source's id, and its repository's name.
    pub whole: Vec<String>,
}

impl Products {
    /// The source's releases among a repository's tags, oldest first.
    pub(crate) fn releases<'a>(
        &self,
        tags: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<ReleaseTag>> {
        let mut releases: Vec<_> = tags.into_iter().filter_map(ReleaseTag::parse).collect();
        releases.sort();
        let all: BTreeSet<String> = releases.iter().filter_map(|it| it.product.clone()).collect();
        let parts: Vec<&String> = all.iter().filter(|it| self.parts.contains(it)).collect();
        if let [part] = parts[..] {
            releases.retain(|it| it.product.as_ref() == Some(part));
            return Ok(releases);
        }
        let is_only_product = all.len() == 1 && self.parts.is_empty();
        releases.retain(|it| {
            it.product.as_ref().is_none_or(|name| is_only_product || self.whole.contains(name))
        });
        if releases.is_empty() && !all.is_empty() {
            let names = short_list(&Vec::from_iter(all), 5);
            return Err(Error::new(format!("its tags are those of {names}, each released apart"))
                .hint("make the source one of them, with `--plugin NAME` or `--path`"));
        }
        Ok(releases)
    }
}

/// A source's `version`, with Cargo's meaning.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct VersionRange {
    requirement: VersionReq,
    products: Products,
}

impl VersionRange {
    pub(crate) fn parse(text: &str, products: Products) -> Result<Self> {
        let requirement = VersionReq::parse(&text.replace('v', "")).map_err(|error| {
            Error::new(format!("`{text}` is not a range of versions: {error}"))
                .hint("write one such as `^1.2`, `~1.2.3` or `>=1, <3`")
        })?;
        Ok(Self { requirement, products })
    }

    /// Whether a word is a range, and so cannot be meant as a branch or a tag.
    pub(crate) fn is_range(word: &str) -> bool {
        word.starts_with(['^', '~', '=', '<', '>']) || word.contains('*')
    }

    /// The newest tag in the range.
    pub(crate) fn choose<'a>(&self, tags: impl IntoIterator<Item = &'a str>) -> Result<String> {
        let releases = self.products.releases(tags)?;
        if let Some(found) = releases.iter().rfind(|it| self.requirement.matches(&it.version)) {
            return Ok(found.tag.clone());
        }
        let newest: Vec<&str> = releases.iter().rev().map(|it| it.tag.as_str()).collect();
        let hint = if newest.is_empty() {
            "it has no tag such as `v1.2.3`; follow a branch with `ref`".to_owned()
        } else {
            format!("its newest are {}", short_list(&newest, 5))
        };
        Err(Error::new(format!("no tag meets the version `{}`", self.requirement)).hint(hint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(range: &str, parts: &[&str], tags: &str) -> Result<String> {
        let parts = parts.iter().map(ToString::to_string).collect();
        let products = Products { parts, whole: vec!["pack".into()] };
        VersionRange::parse(range, products)?.choose(tags.split(' '))
    }

    #[test]
    fn the_newest_release_in_the_range_is_chosen() {
        for (range, tags, expected) in [
            ("^1.2", "v1.2.0 v1.10.0 v1.9.0 v2.0.0 latest", "v1.10.0"),
            ("^1", "v1.0.0 1.1.0 v1.2.0-rc.1", "1.1.0"),
            ("^v1.2.0-rc", "v1.0.0 v1.2.0-rc.1", "v1.2.0-rc.1"),
            ("~1.0", "v1.0.0 kit--v1.0.4 kit--v1.1.0", "kit--v1.0.4"),
            ("*", "v1.0.0 pack--v1.1.0 other--v9.0.0", "pack--v1.1.0"),
        ] {
            assert_eq!(choose(range, &[], tags).unwrap(), expected);
        }
    }

    #[test]
    fn a_plugin_follows_its_own_tags_alone() {
        let tags = "a--v1.0.0 b--v1.5.0";
        assert_eq!(choose("^1", &["a"], &format!("{tags} v1.7.0")).unwrap(), "a--v1.0.0");
        for parts in [&[][..], &["a", "b"], &["c"]] {
            assert!(choose("^1", parts, tags).unwrap_err().message.contains("released apart"));
        }
    }
}
