//! The chosen platforms, each with the places that we write for it.

use crate::base::error::{Error, Result};
use crate::model::item::Kind;
use crate::model::place::Place;
use crate::model::platform::{Agents, Extra, Platform, Scope};

#[derive(Debug, Clone)]
pub struct Targets(pub Vec<Target>);

#[derive(Debug, Clone)]
pub struct Target {
    pub platform: Platform,
    pub skills: Option<Place>,
    pub agents: Option<Place>,
    pub extras: Vec<(Place, Extra)>,
}

impl Target {
    /// `locate` turns a folder from the platform's file into the one that it really is.
    pub fn new(
        platform: &Platform,
        scope: Scope,
        locate: impl Fn(&str) -> Result<String>,
    ) -> Result<Self> {
        let place = |kind: Kind, tail: &str| {
            platform.folder(kind, scope).map(|folder| Place::new(locate(folder)?, tail)).transpose()
        };
        let skills = place(Kind::Skill, "")?;
        let agents =
            place(Kind::Agent, platform.agents.as_ref().map_or("", |agents| &agents.suffix))?;
        if agents
            .as_ref()
            .is_some_and(|place| place.tail().is_empty() || place.tail().contains('/'))
        {
            return Err(Error::new(
                "`agents.suffix` must be the end of a file's name, such as `.md`",
            ));
        }
        let mut extras = Vec::new();
        for extra in platform.skills.iter().flat_map(|skills| skills.extras.values()) {
            let place = match (&skills, &extra.inside, scope.pick(&extra.project, &extra.user)) {
                (Some(skills), Some(inside), _) => {
                    Place::new(skills.folder(), format!("/{inside}"))?
                }
                (Some(_), None, Some(path)) => {
                    let invalid =
                        || Error::new(format!("`{path}` must end in `/{{name}}` and a suffix"));
                    let (folder, tail) = path
                        .split_once("/{name}")
                        .filter(|(_, tail)| !tail.contains('/'))
                        .ok_or_else(invalid)?;
                    Place::new(locate(folder)?, tail)?
                }
                _ => continue,
            };
            extras.push((place, extra.clone()));
        }
        Ok(Self { platform: platform.clone(), skills, agents, extras })
    }

    pub fn place(&self, kind: Kind) -> Option<&Place> {
        match kind {
            Kind::Skill => self.skills.as_ref(),
            Kind::Agent => self.agents.as_ref(),
        }
    }
}

impl Targets {
    /// Sorted, and each once however many hosts share it.
    pub fn places(&self, kind: Kind) -> Vec<Place> {
        let mut places: Vec<Place> =
            self.0.iter().filter_map(|target| target.place(kind)).cloned().collect();
        places.sort();
        places.dedup();
        places
    }

    /// Each place for agents, with the first platform that claims it.
    pub fn agents(&self) -> impl Iterator<Item = (&Place, &Platform, &Agents)> {
        self.0.iter().enumerate().filter_map(|(index, target)| {
            let is_first = !self.0[..index].iter().any(|earlier| earlier.agents == target.agents);
            Some((
                target.agents.as_ref().filter(|_| is_first)?,
                &target.platform,
                target.platform.agents.as_ref()?,
            ))
        })
    }

    pub fn has(&self, platform: &Platform) -> bool {
        self.0.iter().any(|target| target.platform.id == platform.id)
    }
}
