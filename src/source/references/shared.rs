//! The files outside any installed item that items need, with all that those need in turn.

use std::collections::{BTreeMap, BTreeSet};

use super::resolve::{Map, Meaning, is_markdown};
use super::scan::{self, Form};
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{below, resolve_dots, split};
use crate::source::folder_names::{is_in_host_folder, is_set_aside};

/// Files of one plugin, by their index in the listing.
pub(super) struct Needed {
    pub files: BTreeMap<usize, Blob>,
    /// For each file, the mentions of the plugin's root in it, with the paths that they mean.
    pub mentions: BTreeMap<usize, BTreeMap<String, String>>,
}

/// Reads `paths`, which lie below the plugin's `root`, and what they refer to there.
pub(super) fn gather(map: &Map, root: &str, paths: &BTreeSet<String>) -> Result<Needed> {
    let listing = &map.source.listing;
    let mut needed = Needed { files: BTreeMap::new(), mentions: BTreeMap::new() };
    let mut pending: BTreeSet<usize> =
        paths.iter().flat_map(|path| with_companions(map, root, path)).collect();
    loop {
        let is_new = |index: &usize| !needed.files.contains_key(index);
        pending.retain(|index| {
            is_new(index) && !is_loaded_unasked(listing.files[*index].path.as_str())
        });
        if pending.is_empty() {
            return Ok(needed);
        }
        if needed.files.len() + pending.len() > limits::FILES_PER_ITEM {
            return Err(Error::new(format!(
                "there are more than {} of them",
                limits::FILES_PER_ITEM
            ))
            .hint("leave files out with `exclude-files` under the source in `skillfoundry.toml`"));
        }
        let indexes = Vec::from_iter(std::mem::take(&mut pending));
        for (&index, blob) in indexes.iter().zip(listing.read(&indexes)) {
            let blob = blob?;
            let file = listing.files[index].path.as_str();
            for mention in scan::paths(blob.text().unwrap_or("")) {
                let (spelled, used) = match map.in_plugin(file, &mention, false) {
                    Some(Meaning::Path(path, _)) => (Some(path.clone()), vec![path]),
                    Some(Meaning::Root(path, used)) => (Some(path), Vec::from_iter(used)),
                    _ if matches!(mention.form, Form::Relative | Form::RelativeToVariable)
                        || mention.is_link =>
                    {
                        (None, Vec::from_iter(neighbour(map, root, file, mention.written)))
                    }
                    _ => continue,
                };
                if let Some(path) = spelled.filter(|path| below(root, path).is_some()) {
                    let mentions = needed.mentions.entry(index).or_default();
                    mentions.insert(mention.written.to_owned(), path);
                }
                let inside = used.iter().filter(|path| below(root, path).is_some());
                pending.extend(inside.flat_map(|path| with_companions(map, root, path)));
            }
            if is_script(file) {
                pending.extend(read_by_script(map, root, blob.text().unwrap_or("")));
            }
            needed.files.insert(index, blob);
        }
    }
}

/// What a script finds from its plugin's root as it runs: the folders there that it names, as in
/// `join(root, "schemas")`, and the files that say how to run it.
fn read_by_script(map: &Map, root: &str, script: &str) -> Vec<usize> {
    const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "requirements.txt"];
    // Without a plugin, the root is a whole repository, most of which is no script's business.
    if !map.is_plugin_root(root) {
        return Vec::new();
    }
    let listing = &map.source.listing;
    let mut named_folders: BTreeMap<&str, bool> = BTreeMap::new();
    let is_read = |index: &usize| {
        let rest = below(root, listing.files[*index].path.as_str()).unwrap_or("");
        let Some((folder, _)) = rest.split_once('/') else { return MANIFESTS.contains(&rest) };
        *named_folders.entry(folder).or_insert_with(|| {
            let holds_items = resolve_dots(root, folder).is_none_or(|it| map.holds_items(&it));
            !holds_items
                && !folder.starts_with('.')
                && !is_set_aside(folder)
                && scan::has_string(script, folder)
        })
    };
    listing.range_below(root).filter(is_read).collect()
}

/// Hosts take these for instructions in any folder of a project, so a copy would act unasked.
pub(super) fn is_loaded_unasked(path: &str) -> bool {
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md"].contains(&split(path).1)
}

/// What a relative path in a shared file means. An import names its file without the extension.
fn neighbour(map: &Map, root: &str, file: &str, written: &str) -> Option<String> {
    let folder = split(file).0;
    // A page at the top, such as a README, links to the whole repository.
    if is_markdown(file) && folder == root {
        return None;
    }
    let path = resolve_dots(folder, written)?;
    let candidates = [path.as_str(), split(&path).0];
    let candidates = &candidates[..if is_markdown(file) { 1 } else { 2 }];
    let is_apt =
        |path: &&&str| map.source.has_path(path) && **path != root && !map.holds_items(path);
    candidates.iter().find(is_apt).map(|path| (*path).to_owned())
}

/// A folder's files, a page alone, or a script with the folder that it may import from.
fn with_companions(map: &Map, root: &str, path: &str) -> Vec<usize> {
    let listing = &map.source.listing;
    let within = |index: &usize, folder: &str| {
        below(folder, listing.files[*index].path.as_str()).unwrap_or("")
    };
    if path == root {
        let is_code = |index: &usize| {
            let rest = within(index, root);
            let is_item = map.skill_around(listing.files[*index].path.as_str()).is_some()
                && is_markdown(rest);
            !is_item && !is_set_aside(split(rest).0) && !is_in_host_folder(rest)
        };
        return listing.range_below(root).filter(is_code).collect();
    }
    let Some(index) = listing.position(path) else { return listing.range_below(path).collect() };
    let folder = split(path).0;
    if !is_script(path) {
        return vec![index];
    }
    if folder != root && !map.holds_items(folder) {
        let is_a_skill_file =
            |index: &usize| within(index, folder).ends_with(crate::model::item::SKILL_FILE);
        return listing.range_below(folder).filter(|index| !is_a_skill_file(index)).collect();
    }
    let is_beside =
        |index: &usize| !within(index, folder).contains('/') && is_script(within(index, folder));
    listing.range_below(folder).filter(is_beside).collect()
}

fn is_script(path: &str) -> bool {
    const EXTENSIONS: [&str; 11] =
        ["bash", "cjs", "js", "mjs", "mts", "pl", "ps1", "py", "rb", "sh", "ts"];
    match split(path).1.rsplit_once('.') {
        Some((_, extension)) => EXTENSIONS.contains(&extension),
        None => split(path).1.contains(char::is_lowercase),
    }
}
