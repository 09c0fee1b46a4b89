//! A server's entry in one host's format. A variable is always named, and never resolved.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::model::gap::Gap;
use crate::model::server::{Server, Transport};
use crate::model::server_format::{Field, ServerFormat, TransportFormat};
use crate::model::variables::{self, Expandable, Variable};

type Named = [(String, Expandable)];

/// The entry, and what it does differently. The error is why the host cannot have the server.
pub(super) fn entry(server: &Server, format: &ServerFormat) -> Result<(Value, Vec<Gap>), Gap> {
    let mut writer = Writer { format, entry: Map::new(), gaps: Vec::new() };
    match &server.transport {
        Transport::Stdio { command, env } => writer.stdio(server, command, env)?,
        Transport::Http { url, headers, is_sse } => writer.http(url, headers, *is_sse)?,
    }
    for (key, value) in &server.other_keys {
        if format.keys.as_ref().is_some_and(|known| !known.contains(key)) {
            writer.gaps.push(Gap::ServerKey(key.clone()));
        } else {
            writer.add(key, value.clone());
        }
    }
    Ok((writer.entry.into(), writer.gaps))
}

struct Writer<'a> {
    format: &'a ServerFormat,
    entry: Map<String, Value>,
    gaps: Vec<Gap>,
}

impl Writer<'_> {
    fn stdio(&mut self, server: &Server, command: &[Expandable], env: &Named) -> Result<(), Gap> {
        let mut table = Map::new();
        let mut unspellable = Vec::new();
        for (name, value) in env {
            if !self.can_spell(Field::Env, value) && value.variable_after("") == Some(name) {
                // The server gets it under this very name, by inheritance or by the forward key.
                continue;
            }
            if !self.can_spell(Field::Env, value) && self.can_wrap() && variables::is_name(name) {
                unspellable.push(format!("{name}={}", value.shell_word()));
            } else {
                table.insert(name.clone(), self.spell(Field::Env, value)?.into());
            }
        }
        let is_spellable = command.iter().all(|word| self.can_spell(Field::Command, word));
        let words: Vec<String> = if !unspellable.is_empty() || (!is_spellable && self.can_wrap()) {
            self.gaps.push(Gap::StartsThroughShell);
            let exec =
                ["exec".to_owned()].into_iter().chain(command.iter().map(Expandable::shell_word));
            let script: Vec<String> = unspellable.into_iter().chain(exec).collect();
            vec!["sh".into(), "-c".into(), script.join(" ")]
        } else {
            command.iter().map(|word| self.spell(Field::Command, word)).collect::<Result<_, _>>()?
        };
        let format = self.format;
        if format.args_key.is_empty() {
            self.start(&format.stdio, json!(words));
        } else {
            self.start(&format.stdio, json!(words[0]));
            self.add(&format.args_key, json!(words[1..]));
        }
        self.add(&format.env_key, table.into());
        if let Some(key) = &format.forward_key {
            let names: BTreeSet<&str> = server.variables().iter().map(|it| &*it.name).collect();
            self.add(key, json!(names));
        }
        Ok(())
    }

    fn http(&mut self, url: &Expandable, headers: &Named, is_sse: bool) -> Result<(), Gap> {
        let format = self.format;
        let transport = if is_sse { &format.sse } else { &format.http };
        if transport.key.is_empty() {
            return Err(Gap::Sse);
        }
        let url = self.spell(Field::Url, url)?;
        self.start(transport, url.into());
        let mut fixed = Map::new();
        let mut from_variables = Map::new();
        for (name, value) in headers {
            if let Some(key) = &format.bearer_key
                && name.eq_ignore_ascii_case("authorization")
                && let Some(variable) = value.variable_after("Bearer ")
            {
                self.add(key, variable.into());
            } else if format.header_variables_key.is_some()
                && let Some(variable) = value.variable_after("")
            {
                from_variables.insert(name.clone(), variable.into());
            } else {
                fixed.insert(name.clone(), self.spell(Field::Headers, value)?.into());
            }
        }
        self.add(&format.headers_key, fixed.into());
        if let Some(key) = &format.header_variables_key {
            self.add(key, from_variables.into());
        }
        Ok(())
    }

    fn start(&mut self, transport: &TransportFormat, target: Value) {
        if let Some(kind) = &transport.r#type {
            self.add("type", kind.as_str().into());
        }
        self.add(&transport.key, target);
    }

    /// Leaves out an empty list or table. A list that the entry has already is extended.
    fn add(&mut self, key: &str, value: Value) {
        match (self.entry.get_mut(key), value) {
            (Some(Value::Array(list)), Value::Array(more)) => list.extend(more),
            (Some(_), _) | (None, Value::Null) => {}
            (None, value) if value == json!([]) || value == json!({}) => {}
            (None, value) => {
                self.entry.insert(key.to_owned(), value);
            }
        }
    }

    /// A shell can expand what the host cannot, unless the host would rewrite the script first.
    fn can_wrap(&self) -> bool {
        !self.format.expands.contains(&Field::Command) || !self.format.variable.starts_with('$')
    }

    fn can_spell(&self, field: Field, text: &Expandable) -> bool {
        text.variables().all(|variable| self.spelling(field, variable).is_some())
    }

    fn spelling(&self, field: Field, variable: &Variable) -> Option<String> {
        let pattern = match variable.default {
            Some(_) => &self.format.variable_with_default,
            None => &self.format.variable,
        };
        if pattern.is_empty() || !self.format.expands.contains(&field) {
            return None;
        }
        let (before, after) = pattern.split_once("NAME")?;
        let after = after.replace("DEFAULT", variable.default.as_deref().unwrap_or_default());
        Some(format!("{before}{}{after}", variable.name))
    }

    /// A variable that the host cannot expand here is replaced by its default, if it has one.
    fn spell(&mut self, field: Field, text: &Expandable) -> Result<String, Gap> {
        text.spell(|variable| match (self.spelling(field, variable), &variable.default) {
            (Some(spelled), _) => Ok(spelled),
            (None, Some(default)) => {
                self.gaps.push(Gap::DefaultOnly(variable.name.clone()));
                Ok(default.clone())
            }
            (None, None) => Err(Gap::Variable(variable.name.clone())),
        })
    }
}
