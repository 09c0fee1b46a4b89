//! An agent's tool limits in one host's terms. A limit is kept, narrowed or reported as not
//! enforced. It never widens in silence.

use serde_json::{Map, Value};

use super::agent::Translation;
use crate::base::text::short_list;
use crate::model::platform::Agents;
use crate::model::tools::{self, Abilities, Ability};

pub(crate) struct Tools {
    /// `None` grants every tool.
    pub names: Option<Vec<String>>,
    pub read_only: bool,
}

/// `own` is the list that the contract gives for this host alone, and `keys` its other keys.
pub(crate) fn translate(
    to: &Translation,
    own: Option<&Value>,
    keys: &Map<String, Value>,
    notes: &mut Vec<String>,
) -> Tools {
    let own = own.and_then(tools::names_in);
    let keeps_names = own.is_some() || to.is_origin();
    let written = own
        .as_ref()
        .or(to.agent.tools.as_ref())
        .filter(|names| !names.iter().any(|name| name == "*"));
    let denied = denied(to, keys, notes);
    if written.is_none() && denied.is_empty() {
        return Tools { names: None, read_only: false };
    }
    let granted = match written {
        Some(names) => names.iter().filter_map(|name| abilities_of(to, name)).flatten().collect(),
        None => tools::all(),
    };
    let allowed: Abilities = granted.difference(&denied).copied().collect();
    let mut names = Vec::new();
    for name in written.into_iter().flatten() {
        let known = abilities_of(to, without_scope(name));
        let is_own = to.host.abilities_of(without_scope(name)).is_some()
            || (known.is_none() && !to.host.unknown_tool_grants_all);
        if keeps_names && is_own && known.as_ref().is_none_or(|known| known.is_disjoint(&denied)) {
            names.push(name.clone());
        } else if let Some(abilities) = abilities_of(to, name) {
            names.extend(names_for(to.host, abilities.intersection(&allowed)));
        } else {
            notes.push("tools that only one host knows are left out for the others, which narrows the agent there".into());
        }
    }
    if written.is_none() {
        names.extend(names_for(to.host, allowed.iter()));
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    if names.is_empty() {
        names.clone_from(&to.host.no_tools);
    }
    report_widening(to, &names, keeps_names, &allowed, notes);
    let read_only = !allowed.contains(&Ability::Change) && !allowed.contains(&Ability::Create);
    Tools { names: Some(names), read_only }
}

/// `Bash` for `Bash(git:*)`.
pub(crate) fn without_scope(name: &str) -> &str {
    name.split_once('(').map_or(name, |(tool, _)| tool)
}

/// Whether a key is one that [`translate`] expresses through the tool list.
pub(crate) fn is_restriction(to: &Translation, key: &str, value: &Value) -> bool {
    let mut hosts = to.others().map(|(_, other)| other).chain([to.host]);
    hosts.any(|host| {
        host.deny_key.as_deref() == Some(key) || host.read_only_when.get(key) == Some(value)
    })
}

/// A scoped name allows nothing here, because no other host could keep its scope.
fn abilities_of(to: &Translation, name: &str) -> Option<Abilities> {
    let origin = to.origin.and_then(|origin| origin.agents.as_ref());
    let mut hosts = origin
        .into_iter()
        .chain(to.renderer.platforms.all().iter().filter_map(|platform| platform.agents.as_ref()));
    tools::of_word(name).or_else(|| hosts.find_map(|host| host.abilities_of(name)))
}

fn names_for<'a>(host: &Agents, abilities: impl Iterator<Item = &'a Ability>) -> Vec<String> {
    abilities.filter_map(|ability| host.tools.get(ability)).flatten().cloned().collect()
}

/// What the contract takes away by keys that this host will not be given or does not know.
fn denied(to: &Translation, keys: &Map<String, Value>, notes: &mut Vec<String>) -> Abilities {
    let mut denied = Abilities::new();
    let is_understood = |key: &String| keys.contains_key(key) && to.host.keys.contains(key);
    for (key, value) in to
        .agent
        .host_keys()
        .filter(|(key, value)| !is_understood(key) && is_restriction(to, key, value))
    {
        let is_list = to
            .others()
            .map(|(_, other)| other)
            .chain([to.host])
            .any(|host| host.deny_key.as_ref() == Some(key));
        if !is_list {
            denied.extend([Ability::Change, Ability::Create]);
        }
        for name in tools::names_in(value).filter(|_| is_list).into_iter().flatten() {
            match abilities_of(to, &name) {
                Some(abilities) => denied.extend(abilities),
                None => notes.push(format!(
                    "{} cannot be told to deny `{name}`, so that is not enforced there",
                    to.platform.name
                )),
            }
        }
    }
    denied
}

fn report_widening(
    to: &Translation,
    names: &[String],
    keeps_names: bool,
    allowed: &Abilities,
    notes: &mut Vec<String>,
) {
    let host = &to.platform.name;
    match &to.host.tools_caveat {
        Some(caveat) => notes.push(format!("{host} {caveat}")),
        None if to.host.tools.is_empty() => {
            notes.push(format!("{host} has no tool list, so the limit is not enforced there"));
        }
        None => {}
    }
    let is_wider = |name: &&String| {
        to.host.abilities_of(name).is_some_and(|abilities| !abilities.is_subset(allowed))
    };
    let wider: Vec<&String> = names.iter().filter(is_wider).collect();
    if !wider.is_empty() && !keeps_names {
        notes.push(format!(
            "in {host}, {} allows more than the contract does, so that part is not enforced there",
            short_list(&wider, 6)
        ));
    }
    // A host that was not chosen has no file of its own to prefer.
    let reads_this_folder = |other: &Agents| {
        to.host.project.as_ref().is_some_and(|folder| other.loading.reads.contains(folder))
    };
    for (platform, other) in to
        .others()
        .filter(|(platform, other)| !to.renderer.targets.has(platform) && reads_this_folder(other))
    {
        if other.unknown_tool_grants_all
            && (names.is_empty() || names.iter().any(|name| other.abilities_of(name).is_none()))
        {
            notes.push(format!(
                "{} also reads {host}'s agents, and the tool list is not enforced there; if you use it, run `skillfoundry init --platform {}`",
                platform.name, platform.id
            ));
        }
    }
}
