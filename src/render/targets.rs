//! The chosen platforms, each with the slots that we write for it.

use crate::base::error::{Error, Result};
use crate::model::item::Kind;
use crate::model::platform::{Agents, Extra, Platform, Scope};
use crate::model::slot::Slot;

#[derive(Debug, Clone)]
pub struct Targets(pub Vec<Target>);

#[derive(Debug, Clone)]
pub struct Target {
    pub platform: Platform,
    pub skills: Option<Slot>,
    pub agents: Option<Slot>,
    pub extras: Vec<(Slot, Extra)>,
}

impl Target {
    /// `locate` turns a folder from the platform's file into the one that it really is.
    pub fn new(
        platform: &Platform,
        scope: Scope,
        locate: impl Fn(&str) -> Result<String>,
    ) -> Result<Self> {
        let slot = |kind: Kind, tail: &str| {
            platform
                .folder(kind, scope)
                .map(|folder| Slot::in_folder(locate(folder)?, tail))
                .transpose()
        };
        let skills = slot(Kind::Skill, "")?;
        let agents =
            slot(Kind::Agent, platform.agents.as_ref().map_or("", |agents| &agents.suffix))?;
        if agents
            .as_ref()
            .is_some_and(|slot| slot.suffix().is_empty() || slot.suffix().contains('/'))
        {
            return Err(Error::new(
                "`agents.suffix` must be the end of a file's name, such as `.md`",
            ));
        }
        let mut extras = Vec::new();
        for extra in platform.skills.iter().flat_map(|skills| skills.extras.values()) {
            let slot = match (&skills, &extra.inside, scope.pick(&extra.project, &extra.user)) {
                (Some(skills), Some(inside), _) => {
                    Slot::in_folder(skills.location(), format!("/{inside}"))?
                }
                (Some(_), None, Some(path)) => {
                    let invalid =
                        || Error::new(format!("`{path}` must end in `/{{name}}` and a suffix"));
                    let (folder, tail) = path
                        .split_once("/{name}")
                        .filter(|(_, tail)| !tail.contains('/'))
                        .ok_or_else(invalid)?;
                    Slot::in_folder(locate(folder)?, tail)?
                }
                _ => continue,
            };
            extras.push((slot, extra.clone()));
        }
        Ok(Self { platform: platform.clone(), skills, agents, extras })
    }

    pub fn slot(&self, kind: Kind) -> Option<&Slot> {
        match kind {
            Kind::Skill => self.skills.as_ref(),
            Kind::Agent => self.agents.as_ref(),
            Kind::Rule | Kind::Hook | Kind::Mcp | Kind::Files => None,
        }
    }

    /// Its slots for every kind.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.skills.iter().chain(&self.agents).chain(self.extras.iter().map(|(slot, _)| slot))
    }
}

impl Targets {
    /// Gives up the slots that `others` fill.
    pub fn leave_to(&mut self, others: &Self) {
        for target in &mut self.0 {
            if others.0.iter().any(|other| other.skills == target.skills) {
                target.skills = None;
                target.extras.clear();
            }
            if others.0.iter().any(|other| other.agents == target.agents) {
                target.agents = None;
            }
        }
    }

    /// Sorted, and each once however many hosts share it.
    pub fn slots(&self, kind: Kind) -> Vec<Slot> {
        let mut slots: Vec<Slot> =
            self.0.iter().filter_map(|target| target.slot(kind)).cloned().collect();
        slots.sort();
        slots.dedup();
        slots
    }

    /// Each slot for agents, with the first platform that claims it.
    pub fn agents(&self) -> impl Iterator<Item = (&Slot, &Platform, &Agents)> {
        self.0.iter().enumerate().filter_map(|(index, target)| {
            if self.0[..index].iter().any(|earlier| earlier.agents == target.agents) {
                return None;
            }
            Some((target.agents.as_ref()?, &target.platform, target.platform.agents.as_ref()?))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, platform: &Platform) -> bool {
        self.0.iter().any(|target| target.platform.id == platform.id)
    }
}
