//! What a source has, for a person to choose from.

use rayon::prelude::*;
use serde::Serialize;

use super::locate::ResolvedSource;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::base::text::one_line;
use crate::engine::Workspace;
use crate::kind;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::ops::facts::{Assessor, Facts};
use crate::source::plugin::{Location, Plugin};
use crate::source::{Availability, Offer};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ListedItem {
    #[serde(flatten)]
    pub id: ItemId,
    pub description: String,
    pub path: String,
    pub plugins: Vec<Name>,
    pub installed: bool,
    /// Whether it is part of what the source installs when nothing is picked.
    pub default: bool,
    #[serde(flatten)]
    pub facts: Facts,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ListedPlugin {
    pub name: Name,
    pub description: String,
    /// Where it comes from, if not from this source: a repository, or a kind that we do not fetch.
    pub elsewhere: Option<String>,
}

pub(crate) fn items(workspace: &Workspace, resolved: &ResolvedSource) -> Result<Vec<ListedItem>> {
    let assessor = Assessor::new(workspace, &resolved.source)?;
    let source = &resolved.source;
    let offers = source.offers.iter().filter(|it| it.availability != Availability::Internal);
    let offers: Vec<&Offer> = offers.collect();
    source.prefetch(&offers);
    let listed = |offer: &Offer| {
        let text = source.item(offer).ok().and_then(|item| item.main_text());
        let description = text.and_then(|text| kind::describe(offer.id.kind, text));
        let entry = workspace.lock.entry(&resolved.config.installed_as(&offer.id));
        ListedItem {
            id: offer.id.clone(),
            description: one_line(&description.unwrap_or_default()),
            path: offer.path.as_ref().map_or(".", RelPath::as_str).to_owned(),
            plugins: offer.plugins.clone(),
            installed: entry.is_some_and(|entry| entry.source == resolved.id),
            default: offer.availability == Availability::Default,
            facts: source.item(offer).map(|item| assessor.facts(item)).unwrap_or_default(),
        }
    };
    Ok(offers.into_par_iter().map(listed).collect())
}

pub(crate) fn plugins(resolved: &ResolvedSource) -> Vec<ListedPlugin> {
    let listed = |plugin: &Plugin| ListedPlugin {
        name: plugin.name.clone(),
        description: plugin.description.clone(),
        elsewhere: match &plugin.location {
            Location::Folder(_) => None,
            Location::Git { url: place, .. } | Location::Unsupported(place) => Some(place.clone()),
        },
    };
    let mut plugins: Vec<_> = resolved.source.plugins.iter().map(listed).collect();
    plugins.sort_by_key(|plugin| (plugin.elsewhere.is_some(), plugin.name.clone()));
    plugins
}
