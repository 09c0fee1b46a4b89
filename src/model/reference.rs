//! What an item's text says of things outside it, and how the installed text differs for that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::frontmatter;
use super::name::Name;
use crate::base::digest::Digest;
use crate::base::rel_path::RelPath;

/// Holds one folder for each item of shared files.
pub const SHARED_FILES: &str = ".skillfoundry/files";

/// Whether a slot's location is one of our own folders, and no host's.
pub fn is_own_location(location: &str) -> bool {
    location == SHARED_FILES || location == super::hook::INSTALLED_FOLDER
}

/// How an item is changed on its way out of its source. The baseline keeps it, so that the item
/// renders again without the source, and `diff` can give the source's spelling back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Adaptation {
    /// For a command or an agent that was given frontmatter, its file as the source has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// For each file, from a reference as it is written to what it means.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<RelPath, BTreeMap<String, Target>>,
    /// For a hook or a server that runs its plugin's files. It spells their folder itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin_files: Option<PluginFiles>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PluginFiles {
    /// What stands for the plugin's root, from the root of the project or the library.
    pub folder: String,
    pub digest: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// `path` is empty for the folder itself.
    Path { folder: Folder, path: String, anchor: Anchor },
    /// An installed item, named anywhere in the file.
    Item(Name),
    /// An installed skill, named in an agent's `skills`.
    ListedSkill(Name),
}

/// Where a path leads once everything is installed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Folder {
    Skill(Name),
    SharedFiles(Name),
    /// The project itself, for a source that lies in it.
    Project,
}

/// What a path starts from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Anchor {
    /// This folder of the item, which is empty for its top.
    Item(String),
    /// The project's root, where a host runs commands.
    Project,
}

impl Adaptation {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// One spelling, and the one that replaces it.
pub struct Respelling {
    pub from: String,
    pub to: String,
    /// The key of the frontmatter that it is confined to.
    pub key: Option<&'static str>,
}

/// The respellings that lead back to `source`. A word that the source also uses as it is cannot
/// be told from a reference, unless it is a slash command.
pub fn reverse(respellings: &[Respelling], source: &str) -> Vec<Respelling> {
    let unambiguous = |Respelling { from, to, key }: &Respelling| {
        let reversed = |prefix| Respelling {
            from: format!("{prefix}{to}"),
            to: format!("{prefix}{from}"),
            key: *key,
        };
        let mut forms = ["", "/"].map(reversed).into_iter();
        forms.find(|form| respell(source, std::slice::from_ref(form)) == source)
    };
    respellings.iter().filter_map(unambiguous).collect()
}

/// Replaces each whole occurrence in one pass, the longest first.
pub fn respell(text: &str, respellings: &[Respelling]) -> String {
    let mut matches = Vec::new();
    for respelling in respellings.iter().filter(|it| !it.from.is_empty()) {
        let scope = respelling.key.map_or(Some(0..text.len()), |key| {
            let entries = frontmatter::entries(text, frontmatter::locate(text).ok()?.header());
            Some(entries.into_iter().find(|entry| entry.key == key)?.value)
        });
        let Some(scope) = scope else { continue };
        for (at, _) in text[scope.clone()].match_indices(&respelling.from) {
            let start = scope.start + at;
            let end = start + respelling.from.len();
            if starts_whole(&text[..start], &respelling.from)
                && ends_whole(&respelling.from, &text[end..])
            {
                matches.push((start, std::cmp::Reverse(end), &respelling.to));
            }
        }
    }
    matches.sort();
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (start, std::cmp::Reverse(end), replacement) in matches {
        if start >= done {
            result.extend([&text[done..start], replacement]);
            done = end;
        }
    }
    result + &text[done..]
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '+' | '%')
}

/// Whether a reference starts here, and is not the end of a longer path or word.
pub fn starts_whole(before: &str, reference: &str) -> bool {
    match before.strip_suffix('/') {
        // `/kit:name` is a slash command.
        Some(rest) if !reference.contains('/') => !rest.ends_with(is_in_name),
        Some(rest) => reference.starts_with('.') && ends_in_variable(rest),
        None => reference.starts_with('$') || !before.ends_with(|c| is_in_name(c) || c == ':'),
    }
}

/// `$DIR`, `${DIR}`, `$(dirname "$0")` and the like.
pub fn ends_in_variable(text: &str) -> bool {
    let is_in_variable = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.ends_with(['}', ')', '"', '\'']) || text.trim_end_matches(is_in_variable).ends_with('$')
}

fn ends_whole(reference: &str, after: &str) -> bool {
    // A full stop may end the sentence.
    let after = after.trim_start_matches('.');
    reference.ends_with('/') || !after.starts_with(|c| is_in_name(c) || c == '/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_references_are_respelled_and_it_can_be_undone() {
        let pairs = || {
            [("../a", "../b"), ("../a/x.md", "../c/x.md"), ("kit:go", "kit-go")]
                .map(|(from, to)| Respelling { from: from.into(), to: to.into(), key: None })
        };
        let kept = "../ab ../a.md ../../a x/../a kit:gone my-kit:go";
        let source = format!("../a. (../a/x.md#top) $DIR/../a /kit:go {kept}");
        let installed = respell(&source, &pairs());
        assert_eq!(installed, format!("../b. (../c/x.md#top) $DIR/../b /kit-go {kept}"));
        assert_eq!(respell(&installed, &reverse(&pairs(), &source)), source);
    }
}
