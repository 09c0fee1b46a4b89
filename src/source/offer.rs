//! An item that a source has, named but not yet read.

use std::sync::OnceLock;

use super::candidate::Candidate;
use super::discover::{Rank, Shape};
use super::header::Flag;
use super::listing::Listing;
use super::naming::Named;
use super::plugin::Plugin;
use crate::base::content::{Blob, Tree};
use crate::base::diagnostic::Diagnostic;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::requirement::Requirement;
use crate::model::{command, document};

pub(crate) struct Offer {
    pub id: ItemId,
    /// As in [`Item::path`].
    pub path: Option<RelPath>,
    pub availability: Availability,
    /// The plugins that it belongs to.
    pub plugins: Vec<Name>,
    /// Equal between two runs only if its files are.
    pub stamp: Option<Digest>,
    /// The names that it would have with or without namesakes.
    other_names: Vec<Name>,
    pub(super) candidate: Candidate,
    pub(super) item: OnceLock<Result<Item>>,
}

/// What it takes for an offer to be installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Availability {
    /// It comes with the whole source.
    Default,
    /// A bundled item that comes with `add --all`, or by name.
    OnRequest,
    /// Its plugin's manifest leaves it out, so it comes only by name.
    Unlisted,
    /// It acts unasked, so it comes only by name or with its plugin.
    WithPlugin,
    /// It is marked as internal, so it comes only by name, and is not listed.
    Internal,
}

#[derive(Debug, Clone)]
pub(crate) struct Unreadable {
    pub path: String,
    /// The item's likely id. `None` if this is a folder that could hold any number of them.
    pub id: Option<ItemId>,
    pub plugins: Vec<Name>,
    pub error: Error,
}

impl Unreadable {
    /// Whether it is a rule, a hook or a file of servers, which `all` does not ask for.
    pub(crate) fn acts_unasked(&self) -> bool {
        match &self.id {
            Some(id) => !id.kind.loads_on_demand(),
            None => self.path.rsplit('.').next() == Some("json"),
        }
    }
}

impl Offer {
    pub(super) fn new(
        named: Named,
        listing: &Listing,
        plugins: &[Plugin],
    ) -> Result<Self, Box<Unreadable>> {
        let Named { name, other_names, mut candidate } = named;
        let id = ItemId { kind: candidate.found.kind, name };
        let plugins = candidate.found.plugins.iter().map(|at| plugins[*at].name.clone()).collect();
        if let Some(error) = candidate.fault.take() {
            let path = candidate.found.path;
            return Err(Unreadable { path, id: Some(id), plugins, error }.into());
        }
        let availability = if candidate.header.has(Flag::Internal) {
            Availability::Internal
        } else if !id.kind.loads_on_demand() {
            Availability::WithPlugin
        } else if candidate.found.rank == Rank::Unlisted {
            Availability::Unlisted
        } else {
            Availability::Default
        };
        Ok(Self {
            id,
            path: RelPath::new(candidate.found.path.as_str()).ok(),
            availability,
            plugins,
            stamp: candidate.stamp(listing),
            other_names,
            candidate,
            item: OnceLock::new(),
        })
    }

    /// Its path as text, which is empty for a skill at the source's top.
    pub(crate) fn path_text(&self) -> &str {
        &self.candidate.found.path
    }

    /// Whether the source keeps it as a folder, as it does not a command.
    pub(super) fn is_folder(&self) -> bool {
        self.candidate.found.shape == Shape::Folder
    }

    /// The name in its own frontmatter, which namesakes share.
    pub(crate) fn declared_name(&self) -> &Name {
        &self.candidate.header.name
    }

    /// The ids that it had, or will have, as namesakes come and go.
    pub(crate) fn other_ids(&self) -> impl Iterator<Item = ItemId> {
        self.other_names.iter().map(|name| ItemId { kind: self.id.kind, name: name.clone() })
    }

    pub(crate) fn requires(&self) -> &[Requirement] {
        &self.candidate.header.requires
    }

    /// Whether other items of its source could mean it by this name.
    pub(super) fn is_called(&self, name: &Name) -> bool {
        self.declared_name() == name
            || self.id.name == *name
            || self.candidate.found.stem == name.as_str()
    }

    /// `files` are as the source has them.
    pub(super) fn to_item(&self, files: Tree) -> Result<Item> {
        let mut item = Item::new(self.id.clone(), self.path.clone(), files);
        if self.candidate.header.has(Flag::Converted) {
            let path = self.path_text();
            let in_file = |fault: Box<Diagnostic>| fault.in_file(path);
            let original =
                document::decode(item.main().and_then(Blob::bytes)).map_err(in_file)?.to_owned();
            let converted =
                command::to_skill(&original, path, self.declared_name()).map_err(in_file)?;
            item.set_main_text(converted);
            item.adaptation.original = Some(original);
        }
        Ok(item)
    }
}
