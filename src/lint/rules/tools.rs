//! An agent's `tools` and a skill's `allowed-tools`.

use serde_json::Value;

use crate::base::text::closest;
use crate::lint::finding::{Failure, Finding};
use crate::lint::input::Input;
use crate::lint::rule::{Level, rules};
use crate::model::item::Kind;
use crate::model::platform::Agents;
use crate::model::tools::{self, Ability};

rules! {
    UNKNOWN_TOOL = "unknown-tool", Warning, [
        "For one name that it does not know, one host drops the name, another skips the agent, and a \
         third discards the list and grants every tool.",
        "tools: Read, Gerp",
        "Use the host's names, or in a contract `read`, `search`, `edit`, `shell`, `web` and `delegate`.",
    ];
    TOOL_LIST = "unportable-tool-list", HostsOnly, [
        "Some hosts take an empty list, or names split only by spaces, for no limit at all. Some cannot \
         start an agent that may edit files but not read them.",
        "# in .claude/agents/planner.md\ntools: []",
        "List at least one tool, split names by commas, and allow reading wherever you allow editing.",
    ];
    UNRESTRICTED_SHELL = "unrestricted-shell", Warning, [
        "`allowed-tools` forbids nothing: it lets tools run without asking. With the whole shell in it, \
         any text that the model reads can run any command. Hosts honour the grant as it is written, and \
         `add` shows it for review, so it is no error.",
        "allowed-tools: Read Bash",
        "Name the commands, like `Bash(git status:*)`.",
    ];
}

/// Programs that run whatever they are given, so that allowing one allows everything.
const SHELLS: [&str; 10] =
    ["", "bash", "sh", "zsh", "pwsh", "powershell", "env", "eval", "sudo", "xargs"];

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    let key = if input.is_skill() { "allowed-tools" } else { "tools" };
    let Some(value) = input.header.fields.get(key) else { return };
    let Some(names) = tools::names_in(value) else { return };
    for name in &names {
        let span = || input.header.word_span(input.page.text, key, name);
        if input.is_skill() && is_whole_shell(name, input) {
            let message = format!("`{name}` lets every shell command run without asking");
            findings.push(UNRESTRICTED_SHELL.at(span(), message));
        } else {
            findings
                .extend(unknown(name, input).map(|finding| Finding { span: span(), ..finding }));
        }
    }
    if !input.is_skill() {
        findings.extend(list_fault(value, &names, input));
    }
}

/// `Bash(git:*)` is the tool `Bash` with the pattern `git:*`.
fn parts(name: &str) -> (&str, &str) {
    name.split_once('(').map_or((name, ""), |(tool, rest)| (tool, rest.trim_end_matches(')')))
}

fn is_whole_shell(name: &str, input: &Input) -> bool {
    let (tool, pattern) = parts(name);
    let is_shell =
        |agents: &Agents| agents.abilities_of(tool).is_some_and(|it| it.contains(&Ability::Shell));
    let program = pattern.trim_end_matches(['*', ':', ' ']);
    let is_open = pattern.is_empty() || pattern.ends_with('*');
    is_open && SHELLS.contains(&program) && input.settings.known_agents().any(is_shell)
}

fn unknown(name: &str, input: &Input) -> Option<Finding> {
    let (tool, pattern) = parts(name);
    // Only the running host knows the tools of MCP servers and extensions.
    let prefix = ["mcp__", "mcp_"].into_iter().find(|prefix| name.starts_with(prefix));
    let is_dynamic = prefix.is_some() || tool.contains('/') || name.starts_with("discovered_tool_");
    let case = prefix.unwrap_or("name");
    let finding = UNKNOWN_TOOL.at(0..0, format!("unknown tool `{name}`")).case(case);
    let is_unknown_to = |agents: &Agents| match agents.abilities_of(tool) {
        Some(abilities) => !pattern.is_empty() && !abilities.contains(&Ability::Delegate),
        None => !agents.tools.is_empty() && name != "*" && !name.starts_with("discovered_tool_"),
    };
    let strangers =
        input.agent_readers().filter(|(_, agents)| !input.is_skill() && is_unknown_to(agents));
    let failures: Vec<_> = strangers
        .filter_map(|(host, agents)| {
            let grants_all = agents.unknown_tool_grants_all && prefix != Some("mcp__");
            let failure = finding.failure_in(host, Kind::Agent);
            Some((host, agents, failure.or(grants_all.then_some(Failure::Garbles))?))
        })
        .collect();
    if let Some((host, agents, _)) = failures.first() {
        let hint = match closest(tool, names_of(agents)).filter(|meant| *meant != tool) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("use a name that {} knows, or give it a file of its own", host.name),
        };
        let effect = if agents.unknown_tool_grants_all {
            ", which makes the list grant every tool"
        } else {
            ""
        };
        let finding = Finding { message: format!("{}{effect}", finding.message), ..finding };
        return Some(
            finding
                .hint(hint)
                .fails_in(failures.iter().map(|(host, _, failure)| (*host, *failure))),
        );
    }
    let words: &[_] = if input.subject.is_contract() { &tools::WORDS } else { &[] };
    let words = words.iter().map(|(word, _)| *word);
    let mut known = words.chain(input.settings.known_agents().flat_map(names_of));
    if is_dynamic || name == "*" || known.clone().any(|known| known == tool) {
        return None;
    }
    let hint = closest(tool, &mut known).map(|meant| format!("did you mean `{meant}`?"));
    Some(Finding { hint, ..finding }.fails_in([]).level(Level::Warning))
}

fn names_of(agents: &Agents) -> impl Iterator<Item = &str> + Clone {
    agents.tools.values().flatten().chain(agents.tool_aliases.keys()).map(String::as_str)
}

fn list_fault(value: &Value, names: &[String], input: &Input) -> Option<Finding> {
    let of_host = |name: &str| input.settings.known_agents().find_map(|it| it.abilities_of(name));
    let known = |name: &String| tools::from_word(name).or_else(|| of_host(parts(name).0));
    let allows = |ability| names.iter().filter_map(known).any(|it| it.contains(&ability));
    let (case, message) = if names.is_empty() {
        ("empty", "an empty list may grant every tool")
    } else if value.as_str().is_some_and(|text| text.split(',').count() < names.len()) {
        ("spaces", "names that are split by spaces alone may grant every tool")
    } else if allows(Ability::Change) && !allows(Ability::Read) {
        ("edit-without-read", "the agent may edit files but not read them")
    } else {
        return None;
    };
    // Rendering mends the form of a contract's list, but must not widen it.
    let stays = input.subject.is_contract() && case == "edit-without-read";
    let finding = TOOL_LIST.at(input.header.value_span("tools"), message).case(case);
    Some(if stays { finding.level(Level::Warning).hint("add `read`") } else { finding })
}
