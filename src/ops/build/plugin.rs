//! One repository that each host's own plugin command installs.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::output::Files;
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::rel_path::below;
use crate::engine::Workspace;
use crate::manifest::source::BUNDLED;
use crate::model::name::Name;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::model::plugin_layout::{PLUGIN_ROOT, PluginLayout};
use crate::render::routes::{Routes, RulePlace, SettingsPlace};
use crate::render::targets::Target;
use crate::render::{LibraryFolders, Renderer};
use crate::source::Source;

const SOURCE_MANIFEST: &str = ".claude-plugin/plugin.json";
const NO_VERSION: &str = "0.0.0";

/// What the manifests say of the plugin.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Identity {
    name: String,
    version: String,
    description: String,
}

impl Identity {
    pub(super) fn read(source_id: &Name, source: &Source) -> Result<Self> {
        if source_id.as_str() == BUNDLED {
            return Ok(Self {
                name: env!("CARGO_PKG_NAME").to_owned(),
                version: env!("CARGO_PKG_VERSION").to_owned(),
                description: "The skills and agents that come with skillfoundry".to_owned(),
            });
        }
        let mut identity = match source.file(SOURCE_MANIFEST) {
            Some(blob) => serde_json::from_slice(blob.bytes().unwrap_or_default())
                .map_err(|error| Error::new(format!("{SOURCE_MANIFEST}: {error}")))?,
            None => Self::default(),
        };
        for (field, default) in [
            (&mut identity.name, source_id.as_str()),
            (&mut identity.version, NO_VERSION),
            (&mut identity.description, source_id.as_str()),
        ] {
            if field.is_empty() {
                default.clone_into(field);
            }
        }
        Ok(identity)
    }

    pub(super) fn note(&self) -> Option<String> {
        (self.version == NO_VERSION).then(|| {
            format!(
                "hosts update a plugin by its version; give one in the source's `{SOURCE_MANIFEST}`"
            )
        })
    }

    /// Adds the manifests to the shared files, some of which hold entries already.
    /// `labels` are those of all the plugin's other files.
    pub(super) fn add_manifests(&self, renderer: &Renderer, labels: &[String], shared: &mut Files) {
        let labels: Vec<String> = labels.iter().chain(shared.keys()).cloned().collect();
        for (label, template) in layouts(renderer).flat_map(|(_, layout)| &layout.manifests) {
            let Some(Value::Object(mut manifest)) = self.fill(template, &labels) else { continue };
            let entries = shared.get(label).and_then(Blob::text).unwrap_or_default();
            manifest.extend(serde_json::from_str::<Map<_, _>>(entries).unwrap_or_default());
            shared.insert(label.clone(), Blob::new(format!("{:#}\n", Value::Object(manifest))));
        }
    }

    /// `None` for a path at which the plugin has nothing.
    fn fill(&self, template: &Value, labels: &[String]) -> Option<Value> {
        Some(match template {
            Value::String(text) => match (text.as_str(), text.strip_prefix("./")) {
                ("{name}", _) => self.name.as_str().into(),
                ("{version}", _) => self.version.as_str().into(),
                ("{description}", _) => self.description.as_str().into(),
                (_, Some(path)) => {
                    let top = path.trim_end_matches("/*");
                    let found = labels.iter().filter(|label| below(top, label).is_some());
                    let found: Vec<String> = found.map(|label| format!("./{label}")).collect();
                    found.first()?;
                    if top == path { template.clone() } else { found.into() }
                }
                _ => template.clone(),
            },
            Value::Array(elements) => {
                elements.iter().filter_map(|it| self.fill(it, labels)).collect()
            }
            Value::Object(fields) => fields
                .iter()
                .filter_map(|(key, it)| Some((key.clone(), self.fill(it, labels)?)))
                .collect(),
            constant => constant.clone(),
        })
    }
}

/// A renderer for every host that takes plugins, whose folders start with [`PLUGIN_ROOT`].
pub(super) fn renderer(workspace: &Workspace) -> Result<Renderer> {
    let mut renderer = workspace.renderer(&[])?;
    renderer.library = Some(LibraryFolders::for_plugin());
    for host in workspace.platforms.all() {
        let Some(layout) = &host.plugin else { continue };
        let mut host = host.clone();
        if let Some(skills) = &mut host.skills {
            skills.project = Some("skills".to_owned());
        }
        if let Some(agents) = &mut host.agents {
            agents.project.clone_from(&layout.agents);
        }
        let locate = |folder: &str| Ok(format!("{PLUGIN_ROOT}/{folder}"));
        renderer.targets.0.push(Target::new(&host, Scope::Project, locate)?);
    }
    let rule_place = |(host, layout): (&Platform, &PluginLayout)| {
        let route = layout.rules.clone()?;
        let slot = route.project.clone()?;
        Some(RulePlace { slot, listing: None, route, readers: vec![host.into()] })
    };
    renderer.routes = Routes {
        rules: Ok(layouts(&renderer).filter_map(rule_place).collect()),
        instructions: Vec::new(),
        servers: Ok(settings_places(&renderer, |layout| layout.mcp.as_ref())),
        hooks: Ok(settings_places(&renderer, |layout| layout.hooks.as_ref())),
    };
    Ok(renderer)
}

/// A label of the renderer's, relative to the plugin's folder.
pub(super) fn within(label: &str) -> String {
    below(PLUGIN_ROOT, label).unwrap_or(label).to_owned()
}

fn layouts(renderer: &Renderer) -> impl Iterator<Item = (&Platform, &PluginLayout)> {
    renderer.platforms.all().iter().filter_map(|host| Some((host, host.plugin.as_ref()?)))
}

fn settings_places(
    renderer: &Renderer,
    file_of: fn(&PluginLayout) -> Option<&SettingsFile>,
) -> Vec<SettingsPlace> {
    let mut places: Vec<SettingsPlace> = Vec::new();
    for (host, layout) in layouts(renderer) {
        let Some(file) = file_of(layout) else { continue };
        let Some(label) = file.project.clone() else { continue };
        SettingsPlace::add_reader(&mut places, label, file, host);
    }
    places
}
