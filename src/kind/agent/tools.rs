//! An agent's tool limits in one host's terms. A limit is kept, narrowed or reported as not
//! enforced. It never widens in silence.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::dialect::Dialect;
use crate::model::agent::Agent;
use crate::model::platform::{Agents, Platform};
use crate::model::tools::{self, Abilities, Ability};
use crate::model::warning::{Limit, Warning};

/// One contract on its way to one host.
pub(super) struct Translation<'a> {
    pub agent: &'a Agent<'a>,
    pub dialect: &'a Dialect<'a>,
    pub platform: &'a Platform,
    /// The `[agents]` table of `platform`.
    pub format: &'a Agents,
}

#[derive(Default)]
pub(super) struct Tools {
    /// `None` grants every tool.
    pub names: Option<Vec<String>>,
    /// The host's own tools that `names` leaves out, for a host that takes a list of denials.
    pub denied: Vec<String>,
    /// Whether the host's read-only mode applies. That mode also stops commands that write.
    pub read_only: bool,
}

/// What a contract takes away by keys that the host is not given or does not know.
#[derive(Default)]
struct Denied {
    abilities: Abilities,
    /// Whether one of those keys asks for a read-only mode.
    read_only: bool,
}

impl Translation<'_> {
    pub(super) fn is_origin(&self) -> bool {
        self.dialect.origin.is_some_and(|origin| origin.id == self.platform.id)
    }

    pub(super) fn unenforced(&self, limit: Limit) -> Warning {
        Warning::Unenforced { host: self.platform.into(), limit }
    }

    /// `own_list` is the list that the contract gives this host alone, and `keys` its other keys.
    pub(super) fn tools(
        &self,
        own_list: Option<&Value>,
        keys: &Map<String, Value>,
        warnings: &mut Vec<Warning>,
    ) -> Tools {
        let own_list = own_list.and_then(tools::names_in);
        let keeps_names = own_list.is_some() || self.is_origin();
        let listed = own_list.as_ref().or(self.agent.tools.as_ref());
        let listed = listed.filter(|names| !names.iter().any(|name| name == "*"));
        let denied = self.denied(keys, warnings);
        let granted = match listed {
            Some(names) => {
                names.iter().filter_map(|name| self.dialect.granted_by(name)).flatten().collect()
            }
            None if denied.abilities.is_empty() => return Tools::default(),
            None => tools::all(),
        };
        let allowed = &granted - &denied.abilities;
        let mut names = match listed {
            Some(names) => self.translate_names(names, keeps_names, &denied.abilities, warnings),
            None => self.format.names_for(&allowed),
        };
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        if names.is_empty() {
            names.clone_from(&self.format.no_tools);
        }
        if self.format.tools_caveat.is_some() || self.format.tools.is_empty() {
            let caveat = self.format.tools_caveat.clone();
            warnings.push(self.unenforced(Limit::ToolList { caveat }));
        }
        if !keeps_names {
            warnings.extend(self.widening(&names, &allowed));
        }
        let can_write = [Ability::Change, Ability::Create, Ability::Shell]
            .iter()
            .any(|ability| allowed.contains(ability));
        let mut left_out = self.format.names_for(&tools::all());
        left_out.retain(|name| seen.insert(name.clone()));
        Tools { names: Some(names), denied: left_out, read_only: denied.read_only || !can_write }
    }

    /// With `keeps_names`, a name that the host can take as it stands is not translated.
    fn translate_names(
        &self,
        listed: &[String],
        keeps_names: bool,
        denied: &Abilities,
        warnings: &mut Vec<Warning>,
    ) -> Vec<String> {
        let mut names = Vec::new();
        for name in listed {
            if keeps_names && self.can_keep(tools::without_scope(name), denied) {
                names.push(name.clone());
            } else if let Some(abilities) = self.dialect.granted_by(name) {
                names.extend(self.format.names_for(&(&abilities - denied)));
            } else {
                warnings.push(Warning::ToolsLeftOut);
            }
        }
        names
    }

    fn can_keep(&self, tool: &str, denied: &Abilities) -> bool {
        match self.dialect.granted_by(tool) {
            Some(abilities) => {
                self.format.abilities_of(tool).is_some() && abilities.is_disjoint(denied)
            }
            None => !self.format.unknown_tool_grants_all,
        }
    }

    fn denied(&self, keys: &Map<String, Value>, warnings: &mut Vec<Warning>) -> Denied {
        let mut denied = Denied::default();
        for (key, value) in self.agent.host_keys() {
            if keys.contains_key(key) && self.format.keys.contains(key) {
                continue;
            }
            if self.dialect.is_read_only(key, value) {
                denied.abilities.extend([Ability::Change, Ability::Create]);
                denied.read_only = true;
            } else if self.dialect.is_deny_list(key) {
                for name in tools::names_in(value).unwrap_or_default() {
                    match self.dialect.denied_by(&name) {
                        Some(abilities) => denied.abilities.extend(abilities),
                        None => warnings.push(self.unenforced(Limit::Denial(name))),
                    }
                }
            }
        }
        denied
    }

    /// A warning if any of the host's tools in `names` allows more than the contract does.
    fn widening(&self, names: &[String], allowed: &Abilities) -> Option<Warning> {
        let is_wider = |name: &&String| {
            self.format.abilities_of(name).is_some_and(|abilities| !abilities.is_subset(allowed))
        };
        let wider: Vec<String> = names.iter().filter(is_wider).cloned().collect();
        if wider.is_empty() {
            return None;
        }
        Some(self.unenforced(Limit::WiderTools(wider)))
    }
}
