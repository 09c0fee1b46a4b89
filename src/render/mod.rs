//! Turns an item into the files that each host loads. No I/O.

mod agent;
mod dialect;
mod extras;
pub mod frame;
pub mod instructions;
mod own_settings;
mod review;
mod skill;
pub mod targets;
pub mod templates;
mod tools;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::model::document::{self, Parsed};
use crate::model::item::{Item, Kind};
use crate::model::name::Name;
use crate::model::place::Place;
use crate::model::platforms::Platforms;
use crate::model::risk::Risk;
use crate::model::warning::Warning;
pub use review::hidden_text;
use targets::Targets;
use templates::Templates;

/// Goes up whenever the same item would render to other bytes. The lock records it, so that
/// teammates with different releases do not undo each other's work.
pub const VERSION: u32 = 2;

/// The name of an agent's one shared part.
pub const BODY: &str = "body.md";

pub struct Renderer {
    /// Every platform that is known, chosen or not.
    pub platforms: Platforms,
    pub targets: Targets,
    pub templates: Templates,
}

/// An item in installed form.
#[derive(Debug, Clone, Default)]
pub struct Rendered {
    /// What every copy has: a skill's files, or an agent's [`BODY`].
    pub shared: Tree,
    /// For an agent, each host's file with the body cut out.
    pub frames: BTreeMap<Place, Blob>,
    /// What was repaired, left out or cannot be enforced.
    pub warnings: Vec<Warning>,
    /// What the item could run or pre-approve.
    pub risks: BTreeSet<Risk>,
}

impl Renderer {
    pub fn render(&self, item: &Item, name: &Name) -> Result<Rendered> {
        let text = in_main_file(item, document::decode(item.main().and_then(Blob::bytes)))?;
        let mut rendered = match item.id.kind {
            Kind::Skill => skill::render(self, item, text, name)?,
            Kind::Agent => agent::render(self, item, text, name)?,
        };
        for target in &self.targets.0 {
            let loading = target.platform.loading(item.id.kind);
            if loading
                .is_some_and(|loading| loading.reserved.iter().any(|taken| taken == name.as_str()))
            {
                rendered.warnings.push(Warning::ReservedName { host: (&target.platform).into() });
            }
        }
        if !name.as_str().is_ascii() {
            rendered.warnings.push(Warning::NonAsciiName);
        }
        Ok(rendered)
    }
}

fn in_main_file<T>(item: &Item, parsed: Parsed<T>) -> Result<T> {
    parsed.map_err(|diagnostic| {
        Error::from(diagnostic.in_file(item.source_path(item.id.kind.main_file())))
    })
}
