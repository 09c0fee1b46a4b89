//! What a person weighs before taking an item: its cost in tokens, its licence and its risks.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::{outdated, review};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::engine::{Origin, Sources, Workspace};
use crate::library::{Entry, Library};
use crate::manifest::Manifest;
use crate::model::cost::Cost;
use crate::model::document::Document;
use crate::model::item::{Item, ItemId};
use crate::model::license::{Licenses, is_license_file};
use crate::model::name::Name;
use crate::model::risk::Risk;
use crate::plan::{Action, Plan};
use crate::render::Renderer;
use crate::source::Source;
use crate::sys::files;

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Facts {
    pub tokens: Cost,
    pub license: Option<String>,
    pub risks: Vec<Risk>,
}

/// Finds the facts of a source's items, for the project's hosts or else the usual ones.
pub(crate) struct Assessor {
    renderer: Renderer,
    licenses: Licenses,
}

impl Assessor {
    pub(crate) fn new(workspace: &Workspace, source: &Source) -> Result<Self> {
        let all = ["all".to_owned()];
        let hosts = &workspace.manifest.platforms;
        let renderer = workspace.renderer(if hosts.is_empty() { &all } else { hosts })?;
        Ok(Self { renderer, licenses: source.licenses() })
    }

    pub(crate) fn facts(&self, item: &Item) -> Facts {
        Facts {
            risks: review::new_risks(&self.renderer, None, item),
            ..without_risks(&self.licenses, item)
        }
    }
}

fn without_risks(licenses: &Licenses, item: &Item) -> Facts {
    let path = item.path.as_ref().map_or("", RelPath::as_str);
    let license = licenses.of_item(path, item.main_text().unwrap_or(""));
    Facts { tokens: Cost::from_item(item), license, risks: Vec::new() }
}

/// An item that a plan adds.
#[derive(Debug, Serialize)]
pub(crate) struct Addition {
    #[serde(flatten)]
    pub id: ItemId,
    #[serde(flatten)]
    pub facts: Facts,
    /// What it adds to a host's listing of skills.
    #[serde(skip)]
    listed_characters: usize,
}

/// `manifest` is the one that the plan was made for.
pub(crate) fn additions(
    workspace: &Workspace,
    manifest: &Manifest,
    sources: &Sources,
    plan: &Plan,
) -> Result<Vec<Addition>> {
    let mut additions = Vec::new();
    for (name, config) in &manifest.sources {
        let added =
            plan.outcomes.iter().filter(|it| it.action == Action::Added && it.source == *name);
        let added: BTreeMap<&ItemId, &[Risk]> = added.map(|it| (&it.id, &it.risks[..])).collect();
        if added.is_empty() {
            continue;
        }
        let origin = Origin::new(workspace, name, config)?.at_locked_tag(workspace, name, config);
        let source = sources.open(workspace, &origin, config)?;
        let licenses = source.licenses();
        additions.par_extend(source.offers.par_iter().filter_map(|offer| {
            let id = config.installed_as(&offer.id);
            let risks = added.get(&id)?.to_vec();
            let item = source.item(offer).ok()?;
            let facts = Facts { risks, ..without_risks(&licenses, item) };
            let document = item.main()?.text().and_then(|text| Document::parse(text).ok());
            let description = document.as_ref().and_then(|it| it.description().ok());
            let is_listed = is_in_listing(&id) && facts.tokens.always > 0;
            let listed_characters =
                if is_listed { characters(&id, description.unwrap_or("")) } else { 0 };
            Some(Addition { id, facts, listed_characters })
        }));
    }
    Ok(additions)
}

/// Whether a host's budget for skills counts the item.
fn is_in_listing(id: &ItemId) -> bool {
    id.kind.loads_on_demand() && id.kind.is_folder()
}

fn characters(id: &ItemId, description: &str) -> usize {
    id.name.as_str().chars().count() + description.chars().count()
}

/// One warning for each host whose listing of skills would be past its budget.
pub(crate) fn budget_warnings(
    library: &Library,
    manifest: &Manifest,
    additions: &[Addition],
) -> Vec<String> {
    let added: usize = additions.iter().map(|it| it.listed_characters).sum();
    let Some(workspace) = library.project.as_ref().or(library.global.as_ref()) else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for host in workspace.platforms.choose(&manifest.platforms).unwrap_or_default() {
        let Some(budget) = host.skills.as_ref().and_then(|it| it.listing_budget) else { continue };
        let listed = library.winners().filter(|it| is_in_listing(&it.id) && library.sees(host, it));
        let total = added + listed.map(|it| characters(&it.id, &it.description)).sum::<usize>();
        if added > 0 && total > budget {
            warnings.push(format!(
                "{} is past its listing budget: the skills take {total} characters, and it drops descriptions past {budget}; pick fewer with `--skill` or `--plugin`",
                host.name
            ));
        }
    }
    warnings
}

/// The facts of each of a library's entries, in order. The risks are those that the main file and
/// the files' modes show; `lint` reads all the rest.
pub(crate) fn of_library(library: &Library) -> Vec<Facts> {
    let mut licenses: BTreeMap<_, Licenses> = BTreeMap::new();
    for entry in &library.entries {
        if let (Some(workspace), Some(source)) = (library.workspace(entry.layer), &entry.source) {
            let read = || source_licenses(workspace, source).unwrap_or_default();
            licenses.entry((entry.layer, source)).or_insert_with(read);
        }
    }
    let unknown = Licenses::default();
    let facts = |entry: &Entry| {
        let item = as_item(library, entry);
        let known = entry.source.as_ref().and_then(|it| licenses.get(&(entry.layer, it)));
        let document = item.main_text().and_then(|it| Document::parse(it).ok());
        let risks = document.map(|it| crate::render::review::risks(&item, &it)).unwrap_or_default();
        Facts { risks: Vec::from_iter(risks), ..without_risks(known.unwrap_or(&unknown), &item) }
    };
    library.entries.par_iter().map(facts).collect()
}

/// The entry with its main file, and its other files by their versions alone.
fn as_item(library: &Library, entry: &Entry) -> Item {
    let locked = if entry.source.is_some() { library.workspace(entry.layer) } else { None };
    let locked = locked.and_then(|workspace| workspace.lock.entry(&entry.id));
    let mut item =
        Item::new(entry.id.clone(), locked.and_then(|it| it.path.clone()), BTreeMap::new());
    for (part, version) in locked.into_iter().flat_map(|it| &it.rendered) {
        item.files.extend(part.shared_path().map(|path| (path.clone(), Blob::unknown(*version))));
    }
    let main = entry.id.kind.main_file();
    if !main.is_empty()
        && let Some(text) = crate::library::search::read(entry, main)
    {
        item.set_main_text(text);
    }
    item
}

/// Without the network: from the cache, or from the top of a folder.
fn source_licenses(workspace: &Workspace, source: &Name) -> Option<Licenses> {
    let config = workspace.manifest.sources.get(source)?;
    let mut licenses = Licenses::default();
    match Origin::new(workspace, source, config).ok()? {
        Origin::Git { url, .. } => {
            let repository = Sources::offline(&workspace.env).repository(&url).ok()?;
            let entries =
                repository.list(outdated::locked_commits(workspace, source).first()?).ok()?;
            let found: Vec<_> =
                entries.iter().filter(|it| is_license_file(&it.path_text())).collect();
            for (entry, blob) in found.iter().zip(repository.read(&found).ok()?) {
                licenses.insert(&entry.path_text(), blob.text().unwrap_or(""));
            }
        }
        Origin::Folder(folder) => {
            for entry in fs_err::read_dir(folder).ok()?.flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if is_license_file(&name)
                    && let Ok(Some(text)) = files::read_text(&entry.path())
                {
                    licenses.insert(&name, &text);
                }
            }
        }
        Origin::Bundled => return Some(Source::bundled_licenses()),
        _ => {}
    }
    Some(licenses)
}
