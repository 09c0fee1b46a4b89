//! What only an agent can get wrong.

use serde_json::Value;

use super::fields::{refuses_key, unknown_key};
use crate::base::text::closest;
use crate::lint::finding::{Failure, Finding};
use crate::lint::input::Input;
use crate::lint::rule::rules;
use crate::model::agent::MODEL_TIERS;
use crate::model::frontmatter;
use crate::model::platform::Format;

rules! {
    NOT_ONE_LINE = "value-not-plain", HostsOnly, [
        "A host that reads an agent line by line, without YAML, takes `>-` for the description and \
         keeps brackets and quotation marks in names.",
        "# in .claude/agents/reviewer.md\ndescription: >-\n  Reviews a change\ntools: [Read, Grep]",
        "Write the value on the key's line, without quotation marks, and split tools by commas.",
    ];
    EMPTY_BODY = "empty-body", HostsOnly, [
        "The body is the agent's prompt, and some hosts skip an agent without one.",
        "---\nname: reviewer\ndescription: Reviews a change\n---",
        "Write the agent's instructions.",
    ];
    BODY_OVER_LIMIT = "body-over-limit", Warning, [
        "A host documents a limit on the length of an agent's prompt.",
        "(a body of 30,001 characters)",
        "Move part of the prompt into a skill.",
    ];
    UNKNOWN_PLATFORM = "unknown-platform", Warning, [
        "Keys under `platforms` reach only the host with that id.",
        "platforms:\n  cluade:\n    color: blue",
        "Use the id of a platform.",
    ];
    MISTYPED_MODEL = "mistyped-model", Warning, [
        "A contract's model is `inherit`, `fast`, `balanced`, `strong` or a host's own name for one.",
        "model: balnced",
        "Correct the spelling.",
    ];
}

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    if input.is_skill() {
        return;
    }
    let header = input.header;
    let start = input.header.body_start;
    if header.body.trim().is_empty() {
        findings.push(EMPTY_BODY.at(header.key_span(""), "the agent has no instructions"));
    }
    let hosts = if input.subject.is_contract() { &input.settings.hosts } else { &input.readers };
    for host in hosts {
        let most = host.agents.as_ref().and_then(|agents| agents.max_body).unwrap_or(usize::MAX);
        if header.body.len() > most && header.body.chars().count() > most {
            let message =
                format!("the body has more than the {most} characters that {} allows", host.name);
            findings.push(BODY_OVER_LIMIT.at(start..start, message));
        }
    }
    if input.subject.is_contract() {
        platforms(input, findings);
        findings.extend(model(input));
    }
    plain_lines(input, findings);
}

fn plain_lines(input: &Input, findings: &mut Vec<Finding>) {
    let readers = input.agent_readers().filter(|(_, agents)| agents.format == Format::Lines);
    let readers: Vec<_> = readers.map(|(host, _)| (host, Failure::Garbles)).collect();
    let text = input.page.text;
    if readers.is_empty() {
        return;
    }
    let Ok(layout) = frontmatter::locate(text) else {
        return;
    };
    for entry in frontmatter::entries(text, layout.header()) {
        let line = &text[entry.lines.clone()];
        let value = &text[entry.value.clone()];
        let fault = match entry.key {
            "name" | "description" | "tools" | "model" if line.trim_end().contains('\n') => {
                "is not on one line"
            }
            "name" | "description" | "tools" | "model" if line.starts_with(['"', '\'']) => {
                "is a quoted key"
            }
            // A description between quotation marks still says what it said.
            "name" | "tools" | "model" if value.starts_with(['"', '\'']) => "is quoted",
            "tools" | "model" if value.starts_with('[') => "is a YAML list",
            _ => continue,
        };
        let finding = NOT_ONE_LINE.at(entry.value.clone(), format!("`{}` {fault}", entry.key));
        findings.push(finding.fails_in(readers.iter().copied()));
    }
}

fn platforms(input: &Input, findings: &mut Vec<Finding>) {
    let ids = || input.settings.platforms.all().iter().map(|platform| platform.id.as_str());
    let by_id = input.header.fields.get("platforms").and_then(Value::as_object);
    let span = |word: &str| input.header.word_span(input.page.text, "platforms", word);
    for (id, keys) in by_id.into_iter().flatten() {
        let Ok(host) = input.settings.platforms.get(id) else {
            let hint = closest(id, ids()).map(|id| format!("did you mean `{id}`?"));
            let finding = UNKNOWN_PLATFORM.at(span(id), format!("there is no platform `{id}`"));
            findings.push(Finding { hint, ..finding });
            continue;
        };
        let keys = keys.as_object().into_iter().flat_map(|keys| keys.keys());
        for key in keys.filter(|key| host.agents.as_ref().is_some_and(|it| refuses_key(it, key))) {
            findings.push(unknown_key(span(key), format!("{} has no key `{key}`", host.name)));
        }
    }
}

fn model(input: &Input) -> Option<Finding> {
    let model = input.header.string("model")?;
    let aliases = input
        .settings
        .known_agents()
        .flat_map(|it| it.models.values().chain(it.model_words.keys()));
    let meant = closest(model, MODEL_TIERS.into_iter().chain(aliases.map(String::as_str)))?;
    let finding =
        MISTYPED_MODEL.at(input.header.value_span("model"), format!("there is no model `{model}`"));
    // A longer name that holds the word, such as `sonnet-5`, is a host's own.
    (!model.to_lowercase().contains(meant))
        .then(|| finding.hint(format!("did you mean `{meant}`?")))
}
