//! The plugins that a source declares in its marketplace and plugin manifests. No I/O.

mod manifests;
mod types;

use std::collections::BTreeSet;

pub(crate) use manifests::{is_manifest, root_of_manifest};
pub(crate) use types::{Component, Location, Plugin, Plugins};

use super::folder_names::{is_item_folder, is_set_aside};
use crate::model::name::Name;

impl Plugins {
    /// `manifests` holds the path and text of each file of `paths` that [`is_manifest`].
    /// `top_name` names a plugin at the top whose manifest has no name.
    pub(crate) fn new<'a>(paths: &[&'a str], manifests: &[(&str, &str)], top_name: &str) -> Self {
        let mut plugins = manifests::parse(manifests, top_name);
        let plugin_folder = |path: &&'a str| {
            let (folder, rest) = path.strip_prefix("plugins/")?.split_once('/')?;
            is_item_folder(rest.split('/').next()?).then_some(folder)
        };
        let folders: BTreeSet<&str> = paths.iter().filter_map(plugin_folder).collect();
        for folder in folders.into_iter().filter(|it| !is_set_aside(&format!("plugins/{it}"))) {
            let location = Location::Folder(format!("plugins/{folder}"));
            let Some(name) = Name::from_text(folder) else { continue };
            if !plugins.all.iter().any(|known| known.name == name || known.location == location) {
                plugins.all.push(Plugin { is_declared: false, ..Plugin::new(name, location) });
            }
        }
        for plugin in &mut plugins.all {
            plugin.find_parts(paths);
        }
        plugins
    }
}
