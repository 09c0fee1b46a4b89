//! A slash command as a skill of one file.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::document::{Document, Edit, Parsed, apply_edits};
use super::frontmatter::{self, Absent};
use super::name::Name;
use super::reference::Respelling;
use super::yaml;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::pattern;
use crate::base::{text, toml};

const MAX_DESCRIPTION: usize = 200;

/// Keys of a Copilot prompt file that mean something else in a skill.
const PROMPT_FILE_KEYS: [&str; 4] = ["agent", "mode", "model", "tools"];

/// Only some hosts fill placeholders in. The note spells none, or those hosts would fill it too.
const ARGUMENTS_NOTE: &str = "If a placeholder for arguments is still unfilled above, \
                              it stands for what the user wrote with this request.";

/// Gemini's spelling of the arguments, a shell command and a file, and a skill's.
const GEMINI_ARGUMENTS: (&str, &str) = ("{{args}}", "$ARGUMENTS");
static GEMINI_SHELL: LazyLock<Regex> = LazyLock::new(|| pattern(r"!\{([^{}`\n]+)\}"));
static GEMINI_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"@\{([^{}\s]+)\}"));
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$(ARGUMENTS|[0-9]\b|\{input:)"));

#[derive(Deserialize)]
struct GeminiCommand {
    prompt: String,
    description: Option<String>,
}

/// The `SKILL.md` for a command in Markdown, a `*.prompt.md` or Gemini's TOML.
pub fn to_skill(source: &str, file_name: &str, name: &Name) -> Parsed<String> {
    let content = text::without_bom(source);
    if content.trim().is_empty() {
        return Err(Diagnostic::error("missing-description", "the file is empty")
            .hint("write the prompt in it, or delete it")
            .into());
    }
    let mut skill = if file_name.rsplit('.').next() == Some("toml") {
        from_gemini(source, file_name, name)?
    } else if frontmatter::locate(source) == Err(Absent::NoFence) && !content.starts_with("---\r") {
        with_frontmatter(content, name, None)
    } else {
        complete_frontmatter(source, file_name, name)?
    };
    if PLACEHOLDER.is_match(frontmatter::body(&skill)) {
        let newline = text::newline_of(&skill);
        let gap = if skill.ends_with('\n') { "" } else { newline };
        skill.extend([gap, newline, ARGUMENTS_NOTE, newline]);
    }
    Ok(skill)
}

/// What the command's own host obeys in it, and would not obey in the skill that it becomes.
pub fn lost_in_skill(source: &str, file_name: &str) -> Option<String> {
    if file_name.ends_with(".prompt.md") {
        let document = Document::parse(source).ok()?;
        let is_set = |key: &&str| document.fields.get(*key).is_some_and(|value| value != "agent");
        return PROMPT_FILE_KEYS.into_iter().find(is_set).map(|key| format!("its `{key}`"));
    }
    let injects = GEMINI_SHELL.is_match(source) || GEMINI_FILE.is_match(source);
    let is_toml = file_name.rsplit('.').next() == Some("toml");
    (is_toml && injects).then(|| "its `!{…}` or `@{…}`".to_owned())
}

/// How [`to_skill`] changed the placeholder for arguments in `source`, if it did.
pub fn respelled_arguments(source: &str) -> Option<Respelling> {
    let (from, to) = GEMINI_ARGUMENTS;
    source.contains(from).then(|| Respelling {
        from: from.to_owned(),
        to: to.to_owned(),
        key: None,
    })
}

/// A skill's text, which has LF line endings, without the note that [`to_skill`] added to `source`.
pub fn without_arguments_note(skill: &str, source: &str) -> String {
    if source.contains(ARGUMENTS_NOTE) {
        return skill.to_owned();
    }
    skill.replacen(&format!("\n{ARGUMENTS_NOTE}\n"), "", 1)
}

fn from_gemini(source: &str, file_name: &str, name: &Name) -> Parsed<String> {
    let command: GeminiCommand = toml::parse(source, file_name).map_err(|error| {
        Diagnostic::error("wrong-type", format!("this is not a command: {error}"))
            .hint("give it a `prompt` in valid TOML")
    })?;
    let prompt = command.prompt.replace(GEMINI_ARGUMENTS.0, GEMINI_ARGUMENTS.1);
    let prompt = GEMINI_SHELL.replace_all(&prompt, "!`$1`");
    let prompt = GEMINI_FILE.replace_all(&prompt, "@$1");
    Ok(with_frontmatter(&prompt, name, command.description))
}

fn with_frontmatter(body: &str, name: &Name, description: Option<String>) -> String {
    let description = description.filter(|text| !text.trim().is_empty());
    let description = yaml::scalar(&description.unwrap_or_else(|| summary(body, name)));
    let header =
        format!("---\nname: {}\ndescription: {description}\n---\n\n", yaml::scalar(name.as_str()));
    text::with_endings_of(&header, body).into_owned() + body
}

/// A command goes by its path, whatever `name` it declares, and needs no description.
fn complete_frontmatter(source: &str, file_name: &str, name: &Name) -> Parsed<String> {
    let mut skill = source.to_owned();
    let document = Document::parse(source)?;
    if file_name.ends_with(".prompt.md") {
        let entries = PROMPT_FILE_KEYS.iter().filter_map(|key| document.entry(key));
        let deletions: Vec<Edit> =
            entries.map(|entry| Edit { span: entry.lines.clone(), text: String::new() }).collect();
        skill = apply_edits(source, &deletions);
    }
    if document.string("description").is_none() {
        skill = set(&skill, "description", &summary(document.body(), name))?;
    }
    if document.string("name") != Some(name.as_str()) {
        skill = set(&skill, "name", name.as_str())?;
    }
    // Hosts forgive more in a command than in a skill, so these repairs are no fault of its author.
    let repairs = Document::parse(&skill)?.repairs;
    Ok(apply_edits(&skill, repairs.iter().flat_map(|repair| &repair.edits)))
}

fn set(text: &str, key: &str, value: &str) -> Parsed<String> {
    Ok(apply_edits(text, [&Document::parse(text)?.set(key, value)]))
}

/// The first line of text, which is what hosts show for a command without a description.
pub fn summary(body: &str, name: &Name) -> String {
    let mut lines = body.lines().map(|line| line.trim().trim_start_matches('#').trim());
    match lines.find(|line| line.starts_with(char::is_alphanumeric)) {
        Some(line) => text::cut(&text::one_line(line), MAX_DESCRIPTION),
        None => format!("Run the {name} command."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(source: &str, file_name: &str) -> String {
        to_skill(source, file_name, &Name::new("git-ship").unwrap()).unwrap()
    }

    #[test]
    fn a_bare_command_is_described_by_its_first_line() {
        assert_eq!(
            convert("# Ship it: now\r\n\r\nGo.\r\n", "ship.md"),
            "---\r\nname: git-ship\r\ndescription: \"Ship it: now\"\r\n---\r\n\r\n# Ship it: now\r\n\r\nGo.\r\n"
        );
    }

    #[test]
    fn frontmatter_is_completed_and_repaired() {
        assert_eq!(
            convert("---\nname: Ship\nargument-hint: [tag] [note]\n---\nShip $1.", "ship.md"),
            format!(
                "---\ndescription: Ship $1.\nname: git-ship\nargument-hint: \"[tag] [note]\"\n---\nShip $1.\n\n{ARGUMENTS_NOTE}\n"
            )
        );
    }

    #[test]
    fn a_prompt_file_loses_the_keys_that_a_skill_would_misread() {
        assert_eq!(
            convert("---\nagent: ask\ndescription: Ship it.\nmodel: x\n---\nGo.\n", "a.prompt.md"),
            "---\nname: git-ship\ndescription: Ship it.\n---\nGo.\n"
        );
    }

    #[test]
    fn an_empty_file_and_frontmatter_that_cannot_be_read_are_refused() {
        let name = Name::new("ship").unwrap();
        for (source, cause) in
            [("\n", "empty"), ("---\rdescription: a\r---\rGo.", "carriage return")]
        {
            assert!(to_skill(source, "ship.md", &name).unwrap_err().message.contains(cause));
        }
    }

    #[test]
    fn geminis_placeholders_are_translated() {
        let skill = convert("prompt = 'Ship {{args}} after !{git log} and @{a.md}'", "ship.toml");
        assert!(skill.contains("\nShip $ARGUMENTS after !`git log` and @a.md\n"), "{skill}");
        assert!(!PLACEHOLDER.is_match(ARGUMENTS_NOTE));
    }
}
