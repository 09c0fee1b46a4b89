//! Makes what works in a source work once it is installed.
//!
//! An item may refer to its plugin's root, to shared files, to a sibling, to `plugin:name`, or to a
//! path in one host's folder. `scan` finds such words, `resolve` says what they mean in the source,
//! and this file says where that will be installed. The item's text stays as it is: the renderer
//! spells each reference for the chosen hosts.

mod resolve;
mod scan;
mod scripts;
mod shared;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::header::Flag;
use super::{Offer, Source};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::{RelPath, below, resolve_dots, split};
use crate::model::hook::Hook;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::reference::{Anchor, Folder, PluginFiles, SHARED_FILES, Target};
use crate::sys::memo::Memo;
use resolve::{Map, Meaning, Meanings};

const MAX_NAME_STEM: usize = 55;

/// One project's use of a source.
pub(crate) struct Usage<'a> {
    pub source_id: &'a Name,
    /// From the source's id of each item that will be installed, to the id that it will have.
    pub installed: &'a BTreeMap<ItemId, ItemId>,
    /// Where the source lies in the project, if it does. Its files are then used in place.
    pub in_project: Option<&'a str>,
    /// The project's folder, if the items are its own. They may link to any file in it.
    pub own_root: Option<&'a Path>,
}

#[derive(Default)]
pub(crate) struct Links {
    /// The items that refer to or require something, by their ids in the source.
    pub items: BTreeMap<ItemId, Item>,
    /// The references that lead nowhere, by the same ids.
    pub broken: BTreeMap<ItemId, Vec<String>>,
    /// The items of shared files that the others need.
    pub shared: BTreeMap<ItemId, Result<Item>>,
}

struct Linker<'a> {
    map: Map<'a>,
    usage: &'a Usage<'a>,
    /// For each plugin's root, the paths that are needed there.
    needed: BTreeMap<String, BTreeSet<String>>,
    /// The roots of plugins with hooks. Their scripts are given the root's variable, and run in any folder.
    hooked: BTreeSet<String>,
}

pub(crate) fn link(source: &Source, offers: &[&Offer], usage: &Usage, memo: &Memo) -> Links {
    let mut linker =
        Linker { map: Map::new(source), usage, needed: BTreeMap::new(), hooked: BTreeSet::new() };
    let (offers, settings): (Vec<&Offer>, Vec<&Offer>) =
        offers.iter().partition(|offer| resolve::is_markdown(offer.id.kind.main_file()));
    let meanings = meanings(&linker.map, &offers, memo);
    let is_linked = |(offer, meanings): &(&Offer, Meanings)| {
        !meanings.is_empty() || !offer.requires().is_empty()
    };
    let with_links: Vec<(&Offer, Meanings)> =
        offers.iter().copied().zip(meanings).filter(is_linked).collect();
    source.prefetch(&with_links.iter().map(|(offer, _)| *offer).collect::<Vec<_>>());
    let mut links = Links::default();
    for (offer, meanings) in with_links {
        // Whoever takes an item that cannot be read says so.
        let Ok(item) = source.item(offer) else { continue };
        let mut item = item.clone();
        let broken = linker.bind(offer, &mut item, meanings);
        links.items.insert(offer.id.clone(), item);
        if !broken.is_empty() {
            links.broken.insert(offer.id.clone(), Vec::from_iter(broken));
        }
    }
    let may_need_files = |offer: &&Offer| {
        offer.id.kind == Kind::Hook || offer.candidate.header.has(Flag::UsesPluginRoot)
    };
    for offer in settings.into_iter().filter(may_need_files) {
        links.items.extend(linker.with_plugin_files(offer).map(|item| (offer.id.clone(), item)));
    }
    for (root, paths) in &linker.needed {
        let id = ItemId { kind: Kind::Files, name: linker.shared_name(root) };
        links.shared.insert(id, linker.shared_item(root, paths));
    }
    links
}

/// The meanings of each offer's references. Only an item that the memo does not know is read.
fn meanings(map: &Map, offers: &[&Offer], memo: &Memo) -> Vec<Meanings> {
    let layout = map.digest();
    let key = |offer: &Offer| Some(Digest::of_all([layout.0, offer.stamp?.0]));
    let remembered: Vec<Option<Meanings>> =
        offers.iter().map(|offer| serde_json::from_str(memo.get(key(offer)?)?).ok()).collect();
    let unknown = offers.iter().zip(&remembered).filter(|(_, known)| known.is_none());
    map.source.prefetch(&unknown.map(|(offer, _)| *offer).collect::<Vec<_>>());
    let find = |offer: &Offer| {
        let meanings = map.meanings(offer, map.source.item(offer).ok()?);
        if let (Some(key), Ok(json)) = (key(offer), serde_json::to_string(&meanings)) {
            memo.put(key, json);
        }
        Some(meanings)
    };
    let pairs = offers.par_iter().zip(remembered);
    pairs.map(|(offer, known)| known.or_else(|| find(offer)).unwrap_or_default()).collect()
}

impl Linker<'_> {
    /// Fills in an item's references and what it requires. Returns the references that are broken.
    fn bind(&mut self, offer: &Offer, item: &mut Item, meanings: Meanings) -> BTreeSet<String> {
        let installed = self.usage.installed;
        let declared = offer.requires().iter().filter_map(|it| self.map.source.resolve(it, offer));
        let mut requires: BTreeSet<ItemId> =
            declared.map(|it| installed.get(&it.id).unwrap_or(&it.id)).cloned().collect();
        let mut broken = BTreeSet::new();
        for (file, meanings) in meanings {
            for (written, meaning) in meanings {
                let target = match meaning {
                    Meaning::Path(path, anchor) => self.path_target(&path, anchor),
                    Meaning::Root(root, _) if self.installed_skill(&root).is_some() => {
                        self.path_target(&root, Anchor::Project)
                    }
                    Meaning::Root(root, used) => {
                        Some(self.shared_target(&root, &root, used, Anchor::Project))
                    }
                    Meaning::Item(id) => {
                        requires.extend(installed.get(&id).cloned());
                        installed.get(&id).map(|it| Target::Item(it.name.clone()))
                    }
                    Meaning::ListedSkill(id) => match installed.get(&id) {
                        Some(id) if id.name.as_str() != written => {
                            Some(Target::ListedSkill(id.name.clone()))
                        }
                        _ => continue,
                    },
                    Meaning::Broken if self.leads_into_project(offer, &file, &written) => continue,
                    Meaning::Broken => None,
                };
                if let Some(target) = target {
                    requires.extend(item_behind(&target));
                    let references = item.adaptation.references.entry(file.clone()).or_default();
                    references.insert(written, target);
                } else {
                    broken.insert(written);
                }
            }
        }
        if let Some(itself) = installed.get(&offer.id) {
            requires.remove(itself);
        }
        item.requires = Vec::from_iter(requires);
        broken
    }

    /// Whether a link of the project's own item leads from its installed copies to a file there.
    fn leads_into_project(&self, offer: &Offer, file: &RelPath, written: &str) -> bool {
        let Some(root) = self.usage.own_root else { return false };
        // Only the depth matters, and it is the same in every host. A rule's links start at the root.
        let folder = match offer.id.kind {
            Kind::Skill => format!("host/skills/name/{}", split(file.as_str()).0),
            Kind::Agent => "host/agents".to_owned(),
            _ => String::new(),
        };
        let link = percent_decode_str(written).decode_utf8_lossy();
        let path = resolve_dots(folder.trim_end_matches('/'), &link);
        path.is_some_and(|path| root.join(path).exists())
    }

    /// A command in a host's settings may run any file of its plugin, so it needs them all.
    fn with_plugin_files(&mut self, offer: &Offer) -> Option<Item> {
        let mut item = self.map.source.item(offer).ok()?.clone();
        let root = self.map.root_around(offer.path_text());
        let mut all = self.anchor_scripts(root, &mut item);
        if all.is_empty() && !offer.candidate.header.has(Flag::UsesPluginRoot) {
            return None;
        }
        if offer.id.kind == Kind::Hook {
            self.hooked.insert(root.to_owned());
        }
        all.insert(root.to_owned());
        let digest =
            self.shared_item(root, &all).map_or(Digest::exact(&[]), |files| files.digest());
        let target = self.shared_target(root, root, all, Anchor::Project);
        item.requires.extend(item_behind(&target));
        let folder = match target {
            Target::Path { folder: Folder::Project, path, .. } => path,
            _ => format!("{SHARED_FILES}/{}", self.shared_name(root)),
        };
        item.adaptation.plugin_files = Some(PluginFiles { folder, digest });
        Some(item)
    }

    /// Makes a hook run the scripts of its source from their installed copies. Returns their paths.
    fn anchor_scripts(&self, root: &str, item: &mut Item) -> BTreeSet<String> {
        if item.id.kind != Kind::Hook || self.usage.in_project.is_some() {
            return BTreeSet::new();
        }
        let Some(Ok(mut hook)) = item.main_text().map(Hook::parse) else {
            return BTreeSet::new();
        };
        let listing = &self.map.source.listing;
        let scripts = scripts::anchor(&mut hook, |path| {
            resolve_dots(root, path).filter(|path| listing.position(path).is_some())
        });
        if !scripts.is_empty() {
            item.set_main_text(hook.to_text());
        }
        scripts
    }

    /// The installed skill that holds a path, and the path within it.
    fn installed_skill<'p>(&self, path: &'p str) -> Option<(&Name, &'p str)> {
        let skill = self.map.skill_around(path)?;
        Some((&self.usage.installed.get(&skill.id)?.name, below(skill.path_text(), path)?))
    }

    /// `None` if the file must not be installed.
    fn path_target(&mut self, path: &str, anchor: Anchor) -> Option<Target> {
        if let Some((name, path)) = self.installed_skill(path) {
            let folder = Folder::Skill(name.clone());
            return Some(Target::Path { folder, path: path.to_owned(), anchor });
        }
        if shared::is_loaded_unasked(path) && self.usage.in_project.is_none() {
            return None;
        }
        Some(self.shared_target(self.map.root_around(path), path, [path.to_owned()].into(), anchor))
    }

    fn shared_target(
        &mut self,
        root: &str,
        path: &str,
        used: BTreeSet<String>,
        anchor: Anchor,
    ) -> Target {
        if let Some(path) = self.usage.in_project.and_then(|folder| resolve_dots(folder, path)) {
            return Target::Path { folder: Folder::Project, path, anchor };
        }
        self.needed.entry(root.to_owned()).or_default().extend(used);
        let path = below(root, path).unwrap_or("").to_owned();
        Target::Path { folder: Folder::SharedFiles(self.shared_name(root)), path, anchor }
    }

    /// `SOURCE` for the files at a source's top, and `SOURCE-FOLDER` for those of a plugin below it.
    fn shared_name(&self, root: &str) -> Name {
        let source_id = self.usage.source_id;
        let folder = match below(&self.map.source.folder, root) {
            Some(rest) => rest.strip_prefix("plugins/").unwrap_or(rest),
            None if root.is_empty() => "top",
            None => root,
        };
        let mut name = format!("{source_id}-{folder}");
        if name.chars().count() > MAX_NAME_STEM {
            let start: String = name.chars().take(MAX_NAME_STEM).collect();
            name = format!("{start}-{:?}", Digest::exact(name.as_bytes()));
        }
        Name::from_text(&name).unwrap_or_else(|| source_id.clone())
    }

    fn shared_item(&self, root: &str, paths: &BTreeSet<String>) -> Result<Item> {
        let name = self.shared_name(root);
        let needed = shared::gather(&self.map, root, paths)?;
        let within = |index: usize| {
            RelPath::new(
                below(root, self.map.source.listing.files[index].path.as_str()).unwrap_or(""),
            )
        };
        let files = needed.files.into_iter().map(|(index, blob)| Ok((within(index)?, blob)));
        let id = ItemId { kind: Kind::Files, name: name.clone() };
        let mut item = Item::new(id, RelPath::new(root).ok(), files.collect::<Result<_>>()?);
        for (index, mentions) in needed.mentions {
            if self.hooked.contains(root) && !resolve::is_markdown(within(index)?.as_str()) {
                continue;
            }
            let target = |(written, path): (String, String)| {
                let path = below(root, &path).unwrap_or("").to_owned();
                let folder = Folder::SharedFiles(name.clone());
                (written, Target::Path { folder, path, anchor: Anchor::Project })
            };
            let targets = mentions.into_iter().map(target).collect();
            item.adaptation.references.insert(within(index)?, targets);
        }
        Ok(item)
    }
}

/// The installed item that a path leads into.
fn item_behind(target: &Target) -> Option<ItemId> {
    let (kind, name) = match target {
        Target::Path { folder: Folder::Skill(name), .. } => (Kind::Skill, name),
        Target::Path { folder: Folder::SharedFiles(name), .. } => (Kind::Files, name),
        _ => return None,
    };
    Some(ItemId { kind, name: name.clone() })
}
