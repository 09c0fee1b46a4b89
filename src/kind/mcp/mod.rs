//! An MCP server: one entry in each host's settings. An edit to an entry stays with its host.

mod translate;

use serde_json::Value;

use super::definition::{KindDef, in_main_file, main_text, plugin_root};
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::form::entry;
use crate::model::item::{BUILT_IN_NAME, Item};
use crate::model::json::map_strings;
use crate::model::name::Name;
use crate::model::plugin_layout::PLUGIN_ROOT;
use crate::model::risk::Risk;
use crate::model::server::{self, Server};
use crate::model::slot::Slot;
use crate::render::gaps::Gaps;
use crate::render::routes::SettingsPlace;
use crate::render::{Rendered, Renderer};
use crate::scan::secrets;

pub(super) struct McpKind;

impl KindDef for McpKind {
    fn render(&self, renderer: &Renderer, item: &Item, _: &Name) -> Result<Rendered> {
        if item.id.name.as_str() == BUILT_IN_NAME {
            return Ok(Rendered {
                parts: renderer.built_in_parts(item.id.kind),
                ..Rendered::default()
            });
        }
        let entries = in_main_file(item, server::entries(main_text(item)?))?;
        let mut written = entries.into_values().next().unwrap_or_default();
        refuse_secrets(&written).map_err(|error| error.context(item.source_path("")))?;
        let mut rendered = Rendered::default();
        rendered.risks.insert(Risk::Server(written.to_string()));
        if let Some(root) = plugin_root(item, &mut rendered) {
            let root = match &renderer.library {
                Some(library) => format!("{}/{root}", library.root),
                None => root,
            };
            map_strings(&mut written, &|text| text.replace(PLUGIN_ROOT, &root));
        }
        in_main_file(item, Server::parse(&written))?;
        let places = renderer.routes.servers.as_ref().map_err(Error::clone)?;
        let mut gaps = Gaps::default();
        gaps.add_unserved(&renderer.targets, places.iter().flat_map(|place| &place.readers));
        for place in places {
            let format = &place.file.format;
            let entry = with_root(&written, place.file.root.as_deref());
            let server = in_main_file(item, Server::parse(&entry))?;
            match translate::entry(&server, format) {
                Ok((mut value, differences)) => {
                    add_own_keys(renderer, place, &server, &mut value);
                    let slot = Slot::entry(&place.label, format!("{}/*", format.table));
                    rendered.parts.insert(slot, entry::to_blob(&value));
                    for gap in differences {
                        gaps.add(&place.readers, gap);
                    }
                }
                Err(gap) => gaps.add(&place.readers, gap),
            }
        }
        rendered.warnings = gaps.into_warnings();
        Ok(rendered)
    }

    fn describe(&self, main: &str) -> Option<String> {
        let entry = server::entries(main).ok()?.into_values().next()?;
        let args = entry["args"].as_array().into_iter().flatten();
        let words =
            [&entry["url"], &entry["command"]].into_iter().chain(args).filter_map(Value::as_str);
        Some(secrets::redact(&words.collect::<Vec<_>>().join(" ")).into_owned())
    }
}

/// Adds the keys under `platforms.<id>` of each host whose file this is, or that reads it.
fn add_own_keys(renderer: &Renderer, place: &SettingsPlace, server: &Server, entry: &mut Value) {
    for (id, keys) in &server.platforms {
        let Ok(host) = renderer.platforms.get(id) else { continue };
        let is_owner = place.file.project.is_some()
            && host.mcp.iter().any(|file| file.project == place.file.project);
        if is_owner || place.readers.iter().any(|reader| reader.id == host.id) {
            for (key, value) in keys {
                entry[key] = value.clone();
            }
        }
    }
}

/// The entry is copied into files that get committed.
fn refuse_secrets(entry: &Value) -> Result<()> {
    let keys = server::literal_secrets(entry);
    if keys.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!(
        "{} holds a credential, which must not be copied",
        short_list(&keys, 3)
    ))
    .hint("write `${NAME}` in its place, and set that variable in the environment"))
}

/// The entry with a built plugin's folder spelled as `root`. For `.`, the server must start there.
fn with_root(entry: &Value, root: Option<&str>) -> Value {
    let mut spelled = entry.clone();
    if let Some(root) = root {
        map_strings(&mut spelled, &|text| text.replace(PLUGIN_ROOT, root));
        if root == "." && spelled != *entry && spelled.get("cwd").is_none() {
            spelled["cwd"] = root.into();
        }
    }
    spelled
}
