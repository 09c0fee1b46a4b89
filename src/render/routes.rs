//! Where rules, servers and hooks go, so that each chosen host gets each of them once.

use crate::base::error::Result;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::model::rule_routes::Route;
use crate::model::slot::{Form, Slot};
use crate::model::warning::HostRef;

/// An error in a kind's places, such as a link out of the project, holds only items of that kind.
#[derive(Debug, Clone)]
pub struct Routes {
    pub rules: Result<Vec<RulePlace>>,
    /// The places of our own instruction block. The engine fills this in.
    pub instructions: Vec<RulePlace>,
    pub servers: Result<Vec<SettingsPlace>>,
    pub hooks: Result<Vec<SettingsPlace>>,
}

impl Default for Routes {
    fn default() -> Self {
        Self {
            rules: Ok(Vec::new()),
            instructions: Vec::new(),
            servers: Ok(Vec::new()),
            hooks: Ok(Vec::new()),
        }
    }
}

#[derive(Debug, Clone)]
pub struct RulePlace {
    pub slot: Slot,
    /// The slot that tells the host of the file, if the route has a listing.
    pub listing: Option<Slot>,
    pub route: Route,
    /// The chosen hosts that get the rule from here.
    pub readers: Vec<HostRef>,
}

#[derive(Debug, Clone)]
pub struct SettingsPlace {
    pub label: String,
    pub file: SettingsFile,
    /// The chosen hosts that get the entry from here. The file is the first one's.
    pub readers: Vec<HostRef>,
}

impl SettingsPlace {
    /// Adds the host to the place with this label, which is made if there is none yet.
    pub(crate) fn add_reader(
        places: &mut Vec<Self>,
        label: String,
        file: &SettingsFile,
        host: &Platform,
    ) {
        match places.iter_mut().find(|place| place.label == label) {
            Some(place) => place.readers.push(host.into()),
            None => places.push(Self { label, file: file.clone(), readers: vec![host.into()] }),
        }
    }
}

/// `locate` turns a path from a host's platform file into the one that it really is. `read`
/// gives the text at such a path.
pub(crate) fn rule_places(
    hosts: &[&Platform],
    scope: Scope,
    locate: impl Fn(&Platform, &str) -> Result<String>,
    read: impl Fn(&str) -> Option<String>,
) -> Result<Vec<RulePlace>> {
    // One host's file of instructions is often a link to another's, or imports it.
    let is_instruction_file = |host: &Platform, slot: &Slot| {
        let Some(instructions) = &host.instructions else { return false };
        if scope != Scope::Project || !slot.is_in_shared_file() {
            return false;
        }
        locate(host, &instructions.file).is_ok_and(|file| {
            file == slot.location()
                || read(&file).is_some_and(|text| instructions.imports(&text, slot.location()))
        })
    };
    let imports = |host: &Platform, place: &RulePlace| {
        host.instructions.as_ref().is_some_and(|it| it.import.is_some())
            && place.listing.as_ref().is_some_and(|slot| is_instruction_file(host, slot))
    };
    // A host that imports its rules comes first, since another may follow the same imports.
    let mut order = hosts.to_vec();
    order.sort_by_key(|host| {
        let mut listings = host.rules.routes.iter().filter_map(|it| it.listed_in.as_ref());
        listings.all(|listing| matches!(listing.slot.form(), Form::Entry { .. }))
    });
    let mut places: Vec<(&Slot, RulePlace)> = Vec::new();
    for host in order {
        let mut written = places.iter_mut();
        if let Some((_, place)) =
            written.find(|(slot, place)| reads(host, slot, scope) || imports(host, place))
        {
            place.readers.push(host.into());
            continue;
        }
        let routes = host.rules.routes.iter().filter_map(|it| Some((it, scope.route(it)?)));
        let routes: Vec<(&Route, &Slot)> = routes.collect();
        let is_private = |slot: &Slot| {
            let mut others = hosts.iter().filter(|other| other.id != host.id);
            !others.any(|other| reads(other, slot, scope) || is_instruction_file(other, slot))
        };
        let Some(&(route, slot)) =
            routes.iter().find(|(_, slot)| is_private(slot)).or(routes.last())
        else {
            continue;
        };
        let located = |slot: &Slot| locate(host, slot.location()).map(|it| slot.with_location(it));
        let listing = route.listed_in.as_ref().map(|listing| located(&listing.slot)).transpose()?;
        let place = RulePlace {
            slot: located(slot)?,
            listing,
            route: route.clone(),
            readers: vec![host.into()],
        };
        places.push((slot, place));
    }
    Ok(places.into_iter().map(|(_, place)| place).collect())
}

/// Whether a host takes rules from a slot, as its platform file spells it.
fn reads(host: &Platform, slot: &Slot, scope: Scope) -> bool {
    let is_own = host.rules.routes.iter().any(|route| scope.route(route) == Some(slot));
    let is_instruction_file = slot.is_in_shared_file()
        && host.instructions.as_ref().is_some_and(|it| it.may_read(slot.location()));
    is_own || is_instruction_file || host.rules.also_reads.contains(slot)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::platforms::Platforms;

    #[test]
    fn in_any_choice_of_hosts_each_reads_exactly_one_place() {
        let platforms = Platforms::embedded();
        let all = platforms.all();
        for choice in 1..1_u32 << all.len() {
            let chosen = all.iter().enumerate().filter(|(index, _)| choice >> index & 1 == 1);
            let hosts: Vec<&Platform> = chosen.map(|(_, host)| host).collect();
            let places =
                rule_places(&hosts, Scope::Project, |_, path| Ok(path.into()), |_| None).unwrap();
            for host in &hosts {
                let read = places.iter().filter(|place| reads(host, &place.slot, Scope::Project));
                assert_eq!(read.count(), 1, "{} among {choice:b}", host.id);
            }
        }
    }
}
