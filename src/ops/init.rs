//! Setting a project up, or adding hosts to it.

use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::engine::{Refresh, Request, Workspace};
use crate::manifest::source::BUNDLED;
use crate::manifest::{self, Manifest};
use crate::model::document::Document;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::model::platform::{Platform, Scope};
use crate::source::{Availability, Filter, Source};
use crate::stack::{self, Stack};
use crate::state::installation::{InstallationLayer, user_path};

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// Hosts to add. With none, a new project gets [`default_platforms`].
    pub platforms: Vec<String>,
    /// Leave the bundled pack out.
    pub bare: bool,
    /// Bundled items to install beyond the default ones.
    pub extra: Vec<ItemId>,
}

/// A bundled skill that is installed on request, and what it is good for.
#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct Recommendation {
    #[serde(flatten)]
    pub id: ItemId,
    /// The stacks that it is for.
    pub stacks: Vec<String>,
    /// The file that shows one of them in this project, if any does.
    pub evidence: Option<String>,
}

pub(crate) fn request(workspace: &Workspace, options: &Options) -> Result<Request> {
    let is_new = workspace.manifest_file.text.is_none();
    let old = workspace.manifest_file.text.clone();
    let mut text = with_platforms(workspace, old, &options.platforms)?;
    let (bundled, mut sources) = (Name::new(BUNDLED)?, Manifest::parse(&text)?.sources);
    // Repeating `init` must not bring back a pack that was left out or removed.
    if (is_new && !options.bare) || !options.extra.is_empty() {
        let config = sources.entry(bundled.clone()).or_default();
        options.extra.iter().for_each(|id| config.pick(id));
        text = manifest::edit::set_sources(&text, &sources)?;
    }
    let refresh = if is_new { Refresh::Additions(bundled) } else { Refresh::Nothing };
    Ok(Request { manifest: Some(text), refresh, ..Request::default() })
}

/// Adds hosts to a manifest, or to a new one. One that would have none gets the default ones.
pub(super) fn with_platforms(
    workspace: &Workspace,
    text: Option<String>,
    added: &[String],
) -> Result<String> {
    let is_new = text.is_none();
    let mut text = text.unwrap_or_else(|| blank_manifest().to_owned());
    let mut platforms = Manifest::parse(&text)?.platforms;
    let added = if added.is_empty() && platforms.is_empty() {
        default_platforms(workspace)
    } else {
        workspace.platforms.choose(added)?
    };
    let present = workspace.platforms.choose(&platforms)?;
    let lacking: Vec<&Platform> = added.into_iter().filter(|it| !present.contains(it)).collect();
    if !lacking.is_empty() {
        platforms.extend(lacking.iter().map(|platform| platform.id.clone()));
        text = manifest::edit::set(&text, &["platforms"], &platforms.into())?;
    }
    if is_new && workspace.installation.scope == Scope::Project {
        text = stack::propose_gate(&text, &workspace.installation.root, &workspace.env)?;
    }
    Ok(text)
}

/// The manifest's text, or for an installation that is not set up, that of a bare one.
pub(super) fn manifest_with_platforms(workspace: &Workspace) -> Result<String> {
    if workspace.installation.layer == InstallationLayer::Personal {
        return Ok(super::personal::manifest_text(workspace).to_owned());
    }
    let text = workspace.manifest_file.text.clone();
    let text = text.map_or_else(|| with_platforms(workspace, None, &[]), Ok)?;
    if Manifest::parse(&text)?.platforms.is_empty() {
        return Err(Error::new("the manifest has no `platforms`")
            .hint("add one with `skillfoundry init --platform PLATFORM`"));
    }
    Ok(text)
}

pub(super) fn blank_manifest() -> &'static str {
    embedded::text("templates/manifest.toml").expect("the template is embedded")
}

/// The hosts that the project or the machine shows signs of, or else the usual ones.
pub(crate) fn default_platforms(workspace: &Workspace) -> Vec<&Platform> {
    let (env, all) = (&workspace.env, workspace.platforms.all());
    let is_detected = |platform: &&Platform| {
        let exists = |path: &String| {
            if path.starts_with("~/") {
                user_path(env, platform, path).is_ok_and(|path| path.exists())
            } else {
                workspace.installation.path(path).exists()
            }
        };
        platform.detect.paths.iter().any(exists)
            || platform.detect.programs.iter().any(|name| env.find_program(name).is_some())
    };
    let detected: Vec<&Platform> = all.iter().filter(is_detected).collect();
    if detected.is_empty() { workspace.platforms.usual() } else { detected }
}

/// The bundled skills for stacks that are not installed yet.
pub(crate) fn recommendations(workspace: &Workspace, stacks: &[Stack]) -> Vec<Recommendation> {
    let pack = Source::bundled(&Filter::default());
    let is_declined = |id: &ItemId| {
        workspace.manifest.sources.get(BUNDLED).is_some_and(|config| config.excludes(id))
    };
    let offers = pack.offers.iter().filter(|offer| {
        offer.availability == Availability::OnRequest
            && !workspace.lock.entries.contains_key(&offer.id)
            && !is_declined(&offer.id)
    });
    let recommend = |offer| {
        let item = pack.item(offer).ok()?;
        let document = Document::parse(item.main_text()?).ok()?;
        let words = document.metadata("recommend-for")?.split([' ', ',']);
        let wanted: Vec<String> = words.filter(|it| !it.is_empty()).map(str::to_owned).collect();
        let stack = stacks.iter().find(|stack| wanted.iter().any(|id| id == stack.id));
        let evidence = stack.map(|stack| stack.evidence.clone());
        Some(Recommendation { id: item.id.clone(), stacks: wanted, evidence })
    };
    offers.filter_map(recommend).collect()
}
