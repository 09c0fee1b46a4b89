//! Text in a skill's body that means something to some hosts only.

use memchr::memmem;

use crate::lint::finding::Finding;
use crate::lint::input::Input;
use crate::lint::rule::rules;
use crate::lint::verdict::and_list;
use crate::model::item::Kind;
use crate::model::platform::{Platform, Scope};

rules! {
    HOST_PATH = "host-path", Warning, [
        "Each host keeps skills in its own folder, so a path through one of them is wrong elsewhere.",
        "Run .claude/skills/deploy/scripts/release.sh.",
        "Give the path from the skill's folder, like `scripts/release.sh`.",
    ];
    HOST_PLACEHOLDER = "host-placeholder", Warning, [
        "Only some hosts fill in a placeholder. The others show it to the model as it is typed.",
        "Deploy $ARGUMENTS with ${CLAUDE_SKILL_DIR}/release.sh.",
        "Say it in words, like \"the service that the user named\".",
    ];
    LITERAL_DOLLAR = "dollar-digit", Warning, [
        "Some hosts replace `$0` to `$9` with the user's arguments, even in code and in a price.",
        "awk '{ print $1 }'",
        "Move the text into a script or a reference file, which no host rewrites.",
    ];
    INLINE_SHELL = "inline-shell", Warning, [
        "One host runs a command in backticks after `!` while it loads the skill. The others show the text.",
        "The branch is !`git branch --show-current`.",
        "Tell the model to run the command.",
    ];
}

/// How a platform's `placeholders` spell "any numbered argument".
const NUMBERED: &str = "$0";

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    if input.is_skill() {
        findings.extend(host_path(input));
        placeholders(input, findings);
        findings.extend(inline_shell(input));
    }
}

fn host_path(input: &Input) -> Option<Finding> {
    let body = input.header.body;
    let start = input.header.body_start;
    let loadings = input.settings.platforms.all().iter().filter_map(|it| it.loading(Kind::Skill));
    let folders = loadings.flat_map(|it| &it.reads).map(|folder| folder.trim_start_matches("~/"));
    memmem::find_iter(body.as_bytes(), "/skills/").find_map(|at| {
        let (before, after) = body.split_at(at + "/skills".len());
        let folder = folders.clone().find(|folder| before.ends_with(folder))?;
        let installs_elsewhere =
            |host: &&Platform| host.folder(Kind::Skill, Scope::Project) != Some(folder);
        let names_a_skill = after[1..].starts_with(char::is_alphanumeric);
        let span = start + before.len() - folder.len()..start + before.len();
        (names_a_skill && input.readers.iter().any(installs_elsewhere))
            .then(|| HOST_PATH.at(span, format!("not every host keeps skills in `{folder}`")))
    })
}

fn placeholders(input: &Input, findings: &mut Vec<Finding>) {
    let body = input.header.body;
    let start = input.header.body_start;
    let skills = input.settings.platforms.all().iter().filter_map(|host| host.skills.as_ref());
    let known = skills.flat_map(|skills| &skills.placeholders);
    let mut told = Vec::new();
    for at in memchr::memchr_iter(b'$', body.as_bytes()) {
        let is_numbered =
            body[at + 1..].bytes().take(2).take_while(u8::is_ascii_digit).count() == 1;
        let matches =
            |it: &&String| if *it == NUMBERED { is_numbered } else { body[at..].starts_with(*it) };
        let Some(placeholder) = known.clone().find(matches).filter(|it| !told.contains(it)) else {
            continue;
        };
        told.push(placeholder);
        let hosts = |fills: bool| {
            let hosts = input.readers.iter().filter(|host| {
                host.skills.as_ref().is_some_and(|it| it.placeholders.contains(placeholder))
                    == fills
            });
            hosts.map(|host| host.name.as_str()).collect::<Vec<_>>()
        };
        let typed = &body[at..at + placeholder.len()];
        let span = start + at..start + at + typed.len();
        // In a skill that takes arguments, a numbered one is meant.
        if is_numbered && !input.header.fields.contains_key("argument-hint") {
            let message =
                format!("`{typed}` is replaced by an argument in {}", and_list(&hosts(true)));
            if !hosts(true).is_empty() {
                findings.push(LITERAL_DOLLAR.at(span, message));
            }
        } else if !hosts(false).is_empty() {
            let message = format!("`{typed}` is not filled in by {}", and_list(&hosts(false)));
            findings.push(HOST_PLACEHOLDER.at(span, message));
        }
    }
}

fn inline_shell(input: &Input) -> Option<Finding> {
    let body = input.header.body;
    let start = input.header.body_start;
    memmem::find_iter(body.as_bytes(), "!`").find_map(|at| {
        let starts_word = body[..at].chars().next_back().is_none_or(char::is_whitespace);
        let length = body[at + 2..].find(['`', '\n']).filter(|length| *length > 0)?;
        let span = start + at..start + at + length + 3;
        (starts_word && body[at + 2 + length..].starts_with('`')).then(|| {
            INLINE_SHELL.at(span, "this command runs unasked in some hosts, and never in others")
        })
    })
}
