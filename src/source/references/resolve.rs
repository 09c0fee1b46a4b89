//! What the references in an item mean in its source, whatever is installed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::scan::{self, Form, Mention};
use crate::base::digest::Digest;
use crate::base::rel_path::{RelPath, below, resolve_dots, split};
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::reference::Anchor;
use crate::model::requirement::Requirement;
use crate::source::folder_names::{is_item_folder, is_test};
use crate::source::{Offer, Source, plugin};

/// For each file, from a reference as it is written to its meaning. The memo keeps it between runs.
pub(super) type Meanings = BTreeMap<RelPath, BTreeMap<String, Meaning>>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Meaning {
    /// A file or a folder of the source.
    Path(String, Anchor),
    /// A plugin's root, and the paths below it that are used.
    Root(String, BTreeSet<String>),
    Item(ItemId),
    ListedSkill(ItemId),
    /// It leads to nothing that could be installed.
    Broken,
}

/// Where a source's skills and plugins lie. All paths are the listing's.
pub(super) struct Map<'a> {
    pub source: &'a Source,
    skills: HashMap<&'a str, &'a Offer>,
    /// By the name of each skill's folder, and by its own.
    skills_by_name: HashMap<&'a str, &'a Offer>,
    /// The folders above any item.
    holders: HashSet<&'a str>,
    plugin_roots: BTreeSet<String>,
}

impl<'a> Map<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        let skills = || source.offers.iter().filter(|offer| offer.is_folder());
        let names = skills()
            .flat_map(|it| [(split(it.path_text()).1, it), (it.declared_name().as_str(), it)]);
        let above =
            source.offers.iter().map(Offer::path_text).flat_map(|path| ancestors(path).skip(1));
        let manifests =
            source.listing.files.iter().filter_map(|it| plugin::root_of_manifest(it.path.as_str()));
        // A plugin may lie above the folder that was searched, where its manifest was not read.
        let outer =
            manifests.filter(|root| below(root, &source.folder).is_some()).map(str::to_owned);
        let inner = source.plugins.iter().filter_map(|it| resolve_dots(&source.folder, it.root()?));
        Self {
            source,
            skills: skills().map(|offer| (offer.path_text(), offer)).collect(),
            skills_by_name: names.collect(),
            holders: above.collect(),
            plugin_roots: outer.chain(inner).collect(),
        }
    }

    /// Changes whenever the same text could come to mean something else.
    pub(super) fn digest(&self) -> Digest {
        let source = self.source;
        let files = source.listing.files.iter().map(|file| file.path.as_str());
        let offers = source.offers.iter().flat_map(|offer| {
            let plugins = offer.plugins.iter().map(Name::as_str);
            [offer.id.name.as_str(), offer.declared_name().as_str(), offer.path_text()]
                .into_iter()
                .chain(plugins)
        });
        Digest::of_all(files.chain(offers).chain(self.plugin_roots.iter().map(String::as_str)))
    }

    /// Whether a folder has items below it, so that a copy of it would hold copies of them.
    pub(super) fn holds_items(&self, folder: &str) -> bool {
        self.holders.contains(folder)
    }

    pub(super) fn is_plugin_root(&self, folder: &str) -> bool {
        self.plugin_roots.contains(folder)
    }

    /// The innermost skill that holds a path.
    pub(super) fn skill_around(&self, path: &str) -> Option<&'a Offer> {
        ancestors(path).find_map(|folder| self.skills.get(folder).copied())
    }

    /// The innermost plugin's root above a path, or else the source's top.
    pub(super) fn root_around<'p>(&self, path: &'p str) -> &'p str {
        let is_root = |folder: &&str| self.plugin_roots.contains(*folder);
        ancestors(path).find(is_root).unwrap_or("")
    }

    /// The folders that an item's `${CLAUDE_PLUGIN_ROOT}` could mean, the likeliest first.
    fn roots_for<'p>(&self, path: &'p str) -> Vec<&'p str> {
        let declared = ancestors(path).filter(|folder| self.plugin_roots.contains(*folder));
        let conventional = ancestors(path).map(split).filter(|(_, name)| is_item_folder(name));
        declared.chain(conventional.map(|(parent, _)| parent)).chain([""]).collect()
    }

    pub(super) fn meanings(&self, offer: &Offer, item: &Item) -> Meanings {
        let mut meanings = Meanings::new();
        for (file, blob) in &item.files {
            let Some(text) = blob.text() else { continue };
            let is_main = file.as_str() == item.id.kind.main_file();
            let is_prose = is_main || is_markdown(file.as_str());
            let mut found: BTreeMap<String, Meaning> = BTreeMap::new();
            let mentions = scan::paths(text);
            let uses_its_plugin = is_main && self.uses_its_plugin(offer, &mentions);
            for mention in mentions {
                let meaning = match mention.form {
                    Form::PluginRootInProse if uses_its_plugin => {
                        let mention = Mention { form: Form::PluginRoot(""), ..mention };
                        self.in_plugin(offer.path_text(), &mention, is_main)
                    }
                    Form::BelowBaseDir(rest) if !offer.is_folder() => {
                        let mention = Mention { form: Form::InPlugin(rest), ..mention };
                        self.in_plugin(offer.path_text(), &mention, is_main)
                    }
                    // It would bring the whole plugin, and a supporting page only explains it.
                    Form::PluginRoot("") if (is_prose && !is_main) || is_test(file.as_str()) => {
                        None
                    }
                    Form::InPlugin(_) | Form::PluginRoot(_) => {
                        self.in_plugin(offer.path_text(), &mention, is_main)
                    }
                    Form::Relative | Form::RelativeToVariable => {
                        self.relative(offer, file, &mention)
                    }
                    // A script's paths into hosts' folders are data: what it installs or cleans up.
                    Form::InHostFolder(rest) if is_prose => {
                        let within = rest.split_once('/').filter(|(_, within)| !within.is_empty());
                        within.and_then(|(name, within)| self.in_host_folder(offer, name, within))
                    }
                    Form::SkillInHostFolder(name) if is_prose => {
                        self.in_host_folder(offer, name, "")
                    }
                    Form::Plain if is_prose => self.in_a_skill(offer, file, mention.written),
                    _ => None,
                };
                insert(&mut found, mention.written, meaning);
            }
            if is_prose {
                self.add_names(offer, text, is_main, &mut found);
            }
            if !found.is_empty() {
                meanings.insert(file.clone(), found);
            }
        }
        meanings
    }

    /// Whether a text names a real file of its plugin. One that teaches plugins names only examples.
    fn uses_its_plugin(&self, offer: &Offer, mentions: &[Mention]) -> bool {
        let meaning = |mention| self.in_plugin(offer.path_text(), mention, true);
        let meanings: Vec<Meaning> = mentions.iter().filter_map(meaning).collect();
        !meanings.is_empty() && !meanings.contains(&Meaning::Broken)
    }

    /// `from` is the item or the file that mentions the plugin's root.
    pub(super) fn in_plugin(
        &self,
        from: &str,
        mention: &Mention,
        is_main: bool,
    ) -> Option<Meaning> {
        let (Form::InPlugin(rest) | Form::PluginRoot(rest)) = mention.form else { return None };
        let in_root = |root| {
            Some((root, resolve_dots(root, rest).filter(|path| self.source.has_path(path))?))
        };
        let found = self.roots_for(from).into_iter().find_map(in_root);
        match (found, &mention.form) {
            (Some((root, path)), Form::PluginRoot(_)) => {
                Some(Meaning::Root(root.to_owned(), [path].into()))
            }
            (Some((_, path)), _) if !self.holds_items(&path) => {
                Some(Meaning::Path(path, Anchor::Project))
            }
            // Elsewhere, a path that leads nowhere is most likely an example.
            _ => is_main.then_some(Meaning::Broken),
        }
    }

    fn relative(&self, offer: &Offer, file: &RelPath, mention: &Mention) -> Option<Meaning> {
        let written = percent_decode_str(mention.written).decode_utf8_lossy();
        let top = if offer.is_folder() { offer.path_text() } else { split(offer.path_text()).0 };
        // A path starts at its file, or, in a command that the agent runs, at the skill's top.
        let folders = [split(file.as_str()).0, ""];
        let mut leaves_the_item = false;
        for folder in folders {
            let path = resolve_dots(&resolve_dots(top, folder)?, &written)
                .filter(|it| self.source.has_path(it));
            let stays_inside = offer.is_folder() && resolve_dots(folder, &written).is_some();
            leaves_the_item |= folder == folders[0] && !stays_inside;
            let Some(path) = path else { continue };
            let is_own = self.skill_around(&path).is_some_and(|skill| skill.id == offer.id);
            let is_plugins_root =
                mention.form == Form::RelativeToVariable && !is_own && self.is_plugin_root(&path);
            if is_plugins_root {
                return Some(Meaning::Path(path, Anchor::Item(folder.to_owned())));
            }
            // Otherwise `../` and `../..` name no particular thing.
            if (stays_inside && is_own) || (below(&path, top).is_some() && !is_own) {
                return None;
            }
            if self.holds_items(&path) && !self.skills.contains_key(path.as_str()) {
                return Some(Meaning::Broken);
            }
            // A host does not tell an agent where its own file is.
            let is_anchored = offer.id.kind.is_folder() || mention.is_link;
            let anchor = if is_anchored { Anchor::Item(folder.into()) } else { Anchor::Project };
            return Some(Meaning::Path(path, anchor));
        }
        (leaves_the_item && mention.is_link && is_markdown(file.as_str()))
            .then_some(Meaning::Broken)
    }

    /// What `NAME/WITHIN` means below some host's skills folder.
    fn in_host_folder(&self, offer: &Offer, name: &str, within: &str) -> Option<Meaning> {
        let is_itself = offer.is_folder() && offer.is_called(&Name::from_text(name)?);
        let skill = if is_itself { offer } else { self.skills_by_name.get(name)? };
        let path =
            resolve_dots(skill.path_text(), within).filter(|path| self.source.has_path(path))?;
        Some(Meaning::Path(path, Anchor::Project))
    }

    /// A path from the top of the source or the plugin. Only one that leads into a skill counts,
    /// since `docs/a.md` or `src/` may as well mean the user's project.
    fn in_a_skill(&self, offer: &Offer, file: &RelPath, written: &str) -> Option<Meaning> {
        let first = written.trim_start_matches("./").split('/').next()?;
        let into_skill = |root: &str| {
            let start = resolve_dots(root, first)?;
            if !self.holds_items(&start) && !self.skills.contains_key(start.as_str()) {
                return None;
            }
            let path = resolve_dots(root, written).filter(|path| self.source.has_path(path))?;
            let skill = self.skill_around(&path)?.path_text();
            let is_specific = below(root, skill).is_some_and(|it| !it.is_empty())
                && written.trim_end_matches('/').contains('/');
            is_specific.then_some(path)
        };
        let path = self.roots_for(offer.path_text()).into_iter().find_map(into_skill)?;
        let own_folder = resolve_dots(offer.path_text(), split(file.as_str()).0)?;
        let is_own_file = |folder: &str| {
            resolve_dots(folder, written).is_some_and(|it| it != path && self.source.has_path(&it))
        };
        let means_own_file =
            offer.is_folder() && (is_own_file(&own_folder) || is_own_file(offer.path_text()));
        (!means_own_file).then_some(Meaning::Path(path, Anchor::Project))
    }

    fn add_names(
        &self,
        offer: &Offer,
        text: &str,
        is_main: bool,
        found: &mut BTreeMap<String, Meaning>,
    ) {
        for plugin in self.source.plugins.iter().filter(|plugin| plugin.root().is_some()) {
            for (written, name) in scan::qualified_names(text, plugin.name.as_str()) {
                let Some(name) = Name::from_text(name) else { continue };
                let requirement =
                    Requirement { kind: None, plugin: Some(plugin.name.clone()), name };
                let meant = self.source.resolve(&requirement, offer);
                let meaning = match meant {
                    Some(meant) => Some(Meaning::Item(meant.id.clone())),
                    // A slash command that is no item, such as one of the plugin's workflows.
                    None if is_main && text.contains(&format!("/{written}")) => {
                        Some(Meaning::Broken)
                    }
                    None => None,
                };
                insert(found, written, meaning);
            }
        }
        for requirement in offer.requires().iter().filter(|it| is_main && it.plugin.is_none()) {
            let meant =
                self.source.resolve(requirement, offer).filter(|it| it.id.kind != offer.id.kind);
            let meaning = meant.map(|it| Meaning::ListedSkill(it.id.clone()));
            insert(found, requirement.name.as_str(), meaning);
        }
    }
}

fn insert(found: &mut BTreeMap<String, Meaning>, written: &str, meaning: Option<Meaning>) {
    match (found.get_mut(written), meaning) {
        (Some(Meaning::Root(_, used)), Some(Meaning::Root(_, more))) => used.extend(more),
        // A link must work from its file, so that spelling wins for the same words.
        (None | Some(Meaning::Broken), Some(meaning))
        | (Some(_), Some(meaning @ Meaning::Path(_, Anchor::Item(_)))) => {
            found.insert(written.to_owned(), meaning);
        }
        _ => {}
    }
}

pub(super) fn is_markdown(path: &str) -> bool {
    matches!(path.rsplit('.').next(), Some("md" | "mdx" | "mdc"))
}

/// The path itself, each folder above it, and the top.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split(path).0))
}
