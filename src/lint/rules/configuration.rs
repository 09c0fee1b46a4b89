//! Rules, MCP servers and hooks.

use crate::base::text;
use crate::lint::finding::Finding;
use crate::lint::rule::rules;
use crate::lint::settings::Settings;
use crate::lint::subject::Subject;
use crate::model::document::{self, Parsed};
use crate::model::hook::{self, Hook};
use crate::model::item::Kind;
use crate::model::json::span_of;
use crate::model::rule::{self, Rule};
use crate::model::server::{self, Server};

rules! {
    UNPORTABLE_GLOB = "unportable-glob", Warning, [
        "Hosts read globs differently. With `./` Claude never matches, with a bare folder Copilot never \
         does, and an unquoted `*` makes the rule always on. The install mends these three. No host obeys `!`.",
        "paths: [./src/**, \"!src/old/**\"]",
        "Quote each glob, start it at the root or with `**/`, and end a folder with `/**`.",
    ];
    BARE_MENTION = "bare-mention", Warning, [
        "Gemini CLI takes `@word` in a rule for a file to import, and puts an error in its place.",
        "Install @types/node first.",
        "Put the word between backticks.",
    ];
    RULE_TOO_LONG = "rule-too-long", Warning, [
        "A host drops what is past its limit, without a word. Codex reads 32 KiB of `AGENTS.md`.",
        "(a rule of 40 KB)",
        "Move the detail into a skill, which loads on demand.",
    ];
    INVALID_JSON = "invalid-json", Error, [
        "A file of servers or hooks must be JSON. Comments and trailing commas are allowed.",
        "{ \"mcpServers\": { \"docs\": } }",
        "Correct the syntax.",
    ];
    INVALID_SERVER = "invalid-server", Error, [
        "A server has a `command` or a `url`, and `${…}` in it names an environment variable.",
        "\"headers\": { \"X-Key\": \"${input:key}\" }",
        "Write `${NAME}` or `${NAME:-default}`.",
    ];
    LITERAL_SECRET = "literal-secret", Error + Secret, [
        "A server's entry is copied into files that get committed, so one with a credential is not installed.",
        "\"env\": { \"API_TOKEN\": \"(the token itself)\" }",
        "Write `${API_TOKEN}`, and set the variable in the environment.",
    ];
    INVALID_HOOK = "invalid-hook", Error, [
        "Hooks are written in Claude's format: each event has a list of groups, and each group a list of `hooks`.",
        "{ \"hooks\": { \"Stop\": [{ \"command\": \"make check\" }] } }",
        "Wrap the command: `{ \"hooks\": [{ \"type\": \"command\", \"command\": \"make check\" }] }`.",
    ];
    UNPORTABLE_HOOK = "unportable-hook", Warning, [
        "Only Claude runs a hook that is no shell command, has an `if`, or has a matcher with look-around. \
         No host runs one under a misspelled event.",
        "{ \"type\": \"prompt\", \"prompt\": \"Is this safe?\" }",
        "Use a `command`, and test the event's fields in it.",
    ];
}

pub(crate) fn check(subject: &Subject, settings: &Settings) -> Parsed<Vec<Finding>> {
    let text = document::decode(subject.files[0].bytes())?;
    match subject.kind {
        Kind::Rule => check_rule(text, subject, settings),
        Kind::Mcp => check_servers(text),
        _ => check_hooks(text),
    }
}

fn check_rule(text: &str, subject: &Subject, settings: &Settings) -> Parsed<Vec<Finding>> {
    let rule = Rule::parse(text)?;
    let mut findings = Vec::new();
    let mut on_globs =
        |message: String| findings.push(UNPORTABLE_GLOB.at(rule.globs_span.clone(), message));
    // Cursor's frontmatter is not YAML, and takes no quotation marks.
    let is_cursors = subject.path.rsplit('.').next() == Some("mdc");
    if !rule.is_yaml && !is_cursors && !rule.written_globs.is_empty() {
        on_globs(
            "the frontmatter is not YAML, so a host that reads this file applies it everywhere"
                .into(),
        );
    }
    for glob in &rule.written_globs {
        let portable = rule::portable(glob);
        if let Some(left_out) = glob.strip_prefix('!') {
            on_globs(format!("no host leaves `{left_out}` out"));
        } else if glob.contains('/') && portable != [glob.as_str()] {
            on_globs(format!(
                "some hosts never match `{glob}`; write `{}`",
                portable[portable.len() - 1]
            ));
        }
    }
    let body_start = text.len() - rule.body.len();
    for host in &settings.hosts {
        let routes = &host.rules.routes;
        if routes.iter().any(|route| route.imports_mentions) {
            for span in rule::bare_mentions(rule.body) {
                let message =
                    format!("{} replaces `{}` with an error", host.name, &rule.body[span.clone()]);
                findings
                    .push(BARE_MENTION.at(body_start + span.start..body_start + span.end, message));
            }
        }
        if let Some(limit) = routes.iter().filter_map(|route| route.max_bytes).min()
            && rule.body.len() > limit
        {
            let size = rule.body.len();
            let message =
                format!("the rule has {size} bytes, and {} may cut it at {limit}", host.name);
            findings.push(RULE_TOO_LONG.at(0..0, message));
        }
    }
    Ok(findings)
}

fn check_servers(text: &str) -> Parsed<Vec<Finding>> {
    let mut findings = Vec::new();
    for (name, entry) in server::entries(text)? {
        let span = span_of(text, &name);
        if let Err(fault) = Server::parse(&entry) {
            let message = format!("`{name}`: {}", fault.message);
            findings.push(Finding { hint: fault.hint, ..INVALID_SERVER.at(span.clone(), message) });
        }
        for key in server::literal_secrets(&entry) {
            findings.push(
                LITERAL_SECRET.at(span.clone(), format!("`{key}` of `{name}` holds a credential")),
            );
        }
    }
    Ok(findings)
}

fn check_hooks(text: &str) -> Parsed<Vec<Finding>> {
    let mut findings = Vec::new();
    for (event, groups) in Hook::parse(text)?.events {
        let mut report =
            |message: String| findings.push(UNPORTABLE_HOOK.at(span_of(text, &event), message));
        if let Some(meant) = text::closest(&event, hook::EVENTS).filter(|meant| *meant != event) {
            report(format!("there is no event `{event}`; did you mean `{meant}`?"));
        }
        for feature in groups.iter().flat_map(hook::Group::claude_only_features) {
            report(format!("only Claude runs {feature}"));
        }
    }
    Ok(findings)
}
