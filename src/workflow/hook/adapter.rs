//! Translates between a host's hook protocol and Claude's. No I/O.

use serde_json::{Map, Value};

use crate::model::hook_protocol::{HookEvent, HookProtocol};

/// What a hook answered, in no host's format.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Verdict {
    /// Why the action must not go ahead.
    pub block: Option<String>,
    /// A text for the model.
    pub context: Option<String>,
    /// A text for the user.
    pub message: Option<String>,
}

impl Verdict {
    pub(crate) fn block(reason: impl Into<String>) -> Self {
        Self { block: Some(reason.into()), ..Self::default() }
    }

    pub(crate) fn message(text: impl Into<String>) -> Self {
        Self { message: Some(text.into()), ..Self::default() }
    }

    /// Adds another hook's answer. Any one of them blocks.
    pub(crate) fn join(&mut self, other: Self) {
        let pairs = [
            (&mut self.block, other.block),
            (&mut self.context, other.context),
            (&mut self.message, other.message),
        ];
        for (text, more) in pairs {
            *text = text.take().into_iter().chain(more).reduce(|all, next| all + "\n" + &next);
        }
    }
}

/// One event of one host.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Adapter<'a> {
    pub protocol: &'a HookProtocol,
    /// Claude's name for the event.
    pub event: &'a str,
}

impl Adapter<'_> {
    /// The host's event with Claude's fields and tool names added to its own.
    /// `None` if Claude would not have sent it.
    pub(crate) fn to_claude(self, event: Value) -> Option<Value> {
        let mut fields = match event {
            Value::Object(fields) => fields,
            _ => Map::new(),
        };
        let mut conditions = self.host_event().into_iter().flat_map(|event| &event.only_if);
        if conditions.any(|(key, value)| fields.get(key).is_some_and(|found| found != value)) {
            return None;
        }
        add_aliases(&mut fields, &self.protocol.fields);
        fields.insert("hook_event_name".into(), self.event.into());
        if let Some(Value::Number(count)) = fields.get("stop_hook_active") {
            fields["stop_hook_active"] = (count.as_u64() != Some(0)).into();
        }
        if let Some(input) = fields.get_mut("tool_input") {
            // Some hosts send the input as a string of JSON.
            if let Some(Ok(parsed @ Value::Object(_))) = input.as_str().map(serde_json::from_str) {
                *input = parsed;
            }
            if let Value::Object(input) = input {
                add_aliases(input, &self.protocol.inputs);
            }
        }
        if let Some(Value::String(tool)) = fields.get("tool_name").cloned() {
            fields["tool_name"] = self.claude_names(&tool).remove(0).into();
            fields.insert("host_tool_name".into(), tool.into());
        }
        Some(Value::Object(fields))
    }

    /// Claude's names for one of the host's tools, or else the host's own. Never empty.
    pub(crate) fn claude_names(self, tool: &str) -> Vec<String> {
        let is_it = |names: &Vec<String>| names.iter().any(|name| name == tool);
        let known = self.protocol.tools.iter().filter(|(_, names)| is_it(names));
        let names: Vec<String> = known.map(|(name, _)| name.clone()).collect();
        if names.is_empty() { vec![tool.to_owned()] } else { names }
    }

    /// The verdict as the host takes it. If the host cannot block at this event, the reason goes
    /// to the model, and a text that the model cannot be given goes to the user.
    pub(crate) fn reply(self, verdict: &Verdict) -> Value {
        let event = self.host_event();
        let block = event.and_then(|event| event.block.as_deref());
        let context = event.and_then(|event| event.context.as_deref());
        let mut reply = Value::Object(Map::new());
        let mut unsent = Vec::new();
        let steps = [
            (block, &verdict.block),
            (context, &verdict.context),
            (Some("message"), &verdict.message),
        ];
        for (name, text) in steps {
            unsent.extend(text.as_deref());
            if let Some(template) = name.and_then(|name| self.protocol.replies.get(name))
                && !unsent.is_empty()
            {
                self.fill(template, &unsent.join("\n\n"), &mut reply);
                unsent.clear();
            }
        }
        reply
    }

    /// Merges a reply's template into `reply`.
    fn fill(self, template: &Value, text: &str, reply: &mut Value) {
        match template {
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.fill(field, text, &mut reply[key]);
                }
            }
            Value::String(word) if word == "{text}" => *reply = text.into(),
            Value::String(word) if word == "{event}" => {
                let name = self.host_event().and_then(|event| event.name.as_deref());
                *reply = name.unwrap_or(self.event).into();
            }
            constant => *reply = constant.clone(),
        }
    }

    fn host_event(&self) -> Option<&HookEvent> {
        self.protocol.events.get(self.event)
    }
}

/// Gives each absent key the value of the first of its aliases that is present.
fn add_aliases<'a>(
    fields: &mut Map<String, Value>,
    aliases: impl IntoIterator<Item = (&'a String, &'a Vec<String>)>,
) {
    for (key, names) in aliases {
        if let Some(value) = names.iter().find_map(|name| fields.get(name)).cloned() {
            fields.entry(key).or_insert(value);
        }
    }
}
