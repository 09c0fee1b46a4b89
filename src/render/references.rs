//! Spells an item's references for the folders that the chosen hosts use, and back again.

use std::borrow::Cow;

use super::Renderer;
use crate::base::rel_path::{RelPath, below};
use crate::model::item::{Item, Kind};
use crate::model::name::Name;
use crate::model::reference::{Anchor, Folder, Respelling, SHARED_FILES, Target, respell};
use crate::model::slot::Slot;

/// The item with each reference as it must read when the item is installed under `name`.
pub fn spell<'a>(renderer: &Renderer, item: &'a Item, name: &Name) -> Cow<'a, Item> {
    let mut spelled = Cow::Borrowed(item);
    for file in item.adaptation.references.keys() {
        let Some(blob) = item.files.get(file) else { continue };
        let respellings = respellings(renderer, item, name, file);
        if !respellings.is_empty()
            && let Some(text) = blob.text()
        {
            let blob = blob.with_text(respell(text, &respellings));
            spelled.to_mut().files.insert(file.clone(), blob);
        }
    }
    spelled
}

/// From the source's spelling of each reference in one file to the installed one, where they differ.
pub fn respellings(
    renderer: &Renderer,
    item: &Item,
    name: &Name,
    file: &RelPath,
) -> Vec<Respelling> {
    let speller = Speller { renderer, kind: item.id.kind, name };
    let respelling = |(written, target): (&String, &Target)| {
        let (to, key) = match target {
            Target::Path { folder, path, anchor } => {
                (speller.path(written, folder, path, anchor)?, None)
            }
            Target::Item(name) => (name.to_string(), None),
            Target::ListedSkill(name) => (name.to_string(), Some("skills")),
        };
        (to != *written).then(|| Respelling { from: written.clone(), to, key })
    };
    item.adaptation.references.get(file).into_iter().flatten().filter_map(respelling).collect()
}

struct Speller<'a> {
    renderer: &'a Renderer,
    kind: Kind,
    name: &'a Name,
}

impl Speller<'_> {
    /// `None` leaves it as it is written: that works already, or no host has the target.
    fn path(&self, written: &str, folder: &Folder, path: &str, anchor: &Anchor) -> Option<String> {
        let targets: Vec<String> = self
            .copies_of(folder)
            .iter()
            .map(|copy| join(copy, &escape_like(path, written)))
            .collect();
        let slash = if written.ends_with('/') { "/" } else { "" };
        let bare = written.trim_start_matches("./").trim_end_matches('/');
        let spelled = match anchor {
            Anchor::Item(within) => self.relative_in_every_copy(within, &targets),
            Anchor::Project => None,
        };
        let from_root = targets.iter().map(|target| self.rooted(target, written));
        let candidates: Vec<String> =
            spelled.map_or_else(|| from_root.collect(), |path| vec![path]);
        if candidates.iter().any(|candidate| candidate == bare) {
            return None;
        }
        Some(format!("{}{slash}", candidates.first()?))
    }

    /// Each folder that holds a copy of the target.
    fn copies_of(&self, folder: &Folder) -> Vec<String> {
        let root = self.renderer.library.as_ref().map_or("", |library| &library.root);
        match folder {
            Folder::Skill(name) => {
                let slots = self.renderer.targets.slots(Kind::Skill);
                slots.iter().map(|slot| slot.path(name).replace('\\', "/")).collect()
            }
            Folder::SharedFiles(name) => vec![join(root, &format!("{SHARED_FILES}/{name}"))],
            Folder::Project => vec![root.to_owned()],
        }
    }

    /// All copies have the same text, so a relative path must be right from each of them.
    fn relative_in_every_copy(&self, within: &str, targets: &[String]) -> Option<String> {
        let from_copy = |slot: &Slot| {
            let top =
                if slot.is_folder() { slot.path(self.name) } else { slot.location().to_owned() };
            let here = join(&top.replace('\\', "/"), within);
            targets.iter().map(|target| relative(&here, target)).min_by_key(String::len)
        };
        let paths: Option<Vec<String>> =
            self.renderer.targets.slots(self.kind).iter().map(from_copy).collect();
        let mut paths = paths?;
        paths.dedup();
        if paths.len() == 1 { paths.pop() } else { None }
    }

    /// From the project's root, or in the user's library from their home.
    fn rooted(&self, target: &str, written: &str) -> String {
        let in_home =
            self.renderer.library.as_ref().and_then(|library| below(&library.home, target));
        match in_home {
            // Where a variable stood, there may be quotation marks, in which a shell leaves `~` alone.
            Some(rest) if written.starts_with("$HOME") => format!("$HOME/{rest}"),
            Some(rest) if written.starts_with('$') => format!("${{HOME}}/{rest}"),
            Some(rest) => format!("~/{rest}"),
            None if target.is_empty() => ".".to_owned(),
            None => target.to_owned(),
        }
    }
}

fn join(folder: &str, rest: &str) -> String {
    match (folder, rest) {
        ("", path) | (path, "") => path.to_owned(),
        _ => format!("{folder}/{rest}"),
    }
}

/// A link that spelled its spaces as `%20` still must.
fn escape_like(path: &str, written: &str) -> String {
    if written.contains("%20") { path.replace(' ', "%20") } else { path.to_owned() }
}

fn relative(from: &str, to: &str) -> String {
    let [from, to] =
        [from, to].map(|path| path.split('/').filter(|it| !it.is_empty()).collect::<Vec<_>>());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let steps: Vec<&str> =
        from[shared..].iter().map(|_| "..").chain(to[shared..].iter().copied()).collect();
    if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
}
