//! Finds the words of a text that may refer to something outside its item. No I/O.

use crate::model::reference::{ends_in_variable, is_in_name, starts_whole};

/// The hosts' names for a plugin's folder.
pub(super) const ROOT_VARIABLES: [&str; 7] = [
    "${CLAUDE_PLUGIN_ROOT}",
    "$CLAUDE_PLUGIN_ROOT",
    "${CODEX_PLUGIN_ROOT}",
    "${CURSOR_PLUGIN_ROOT}",
    "${GROK_PLUGIN_ROOT}",
    "${PLUGIN_ROOT}",
    "${extensionPath}",
];
const BASE_DIR: &str = "{baseDir}";
const HOMES: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Mention<'a> {
    /// The text to replace.
    pub written: &'a str,
    pub form: Form<'a>,
    /// Whether it is the destination of a Markdown link.
    pub is_link: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Form<'a> {
    /// A path below the plugin's root.
    InPlugin(&'a str),
    /// The plugin's root itself, on the way to this path. That is empty if it could be any.
    PluginRoot(&'a str),
    /// The plugin's root where no command uses it: prose may tell the agent to, or only explain it.
    PluginRootInProse,
    /// A path below `{baseDir}`, which in an agent can only mean the plugin's root.
    BelowBaseDir(&'a str),
    /// A path that starts with `../`.
    Relative,
    /// The same after a variable, as in `${CLAUDE_SKILL_DIR}/../..`.
    RelativeToVariable,
    /// A path below a host's skills folder, which starts with a skill's name.
    InHostFolder(&'a str),
    /// A skill's own folder there, where a command uses it.
    SkillInHostFolder(&'a str),
    /// Any other path.
    Plain,
}

pub(super) fn paths(text: &str) -> Vec<Mention<'_>> {
    let mut mentions = root_variables(text);
    let mut done = 0;
    for slash in memchr::memchr_iter(b'/', text.as_bytes()) {
        if slash < done {
            continue;
        }
        let start = text[..slash].trim_end_matches(is_in_name).len();
        done = slash + path_at(&text[slash..]).len().max(1);
        mentions.extend(mention(text, start, done));
    }
    mentions
}

fn mention(text: &str, word_start: usize, end: usize) -> Option<Mention<'_>> {
    let word = &text[word_start..end];
    let before = &text[..word_start];
    let is_link = before.ends_with("](") || before.ends_with("](<") || before.ends_with("]: ");
    let first_slash = word_start + word.find('/')?;
    if ROOT_VARIABLES.iter().any(|it| text[..first_slash].trim_end_matches('"').ends_with(it)) {
        return None;
    }
    let home = HOMES.iter().find(|home| text[..=first_slash].ends_with(**home));
    let follows_variable = home.is_some() || ends_in_variable(&text[..first_slash]);
    let start = if follows_variable { first_slash + 1 } else { word_start };
    let path = &text[start..end];
    let form = if path.trim_start_matches("./").starts_with("../") && home.is_none() {
        if follows_variable { Form::RelativeToVariable } else { Form::Relative }
    } else if text[..first_slash].ends_with(BASE_DIR) {
        let written = &text[first_slash - BASE_DIR.len()..end];
        return Some(Mention { written, form: Form::BelowBaseDir(path), is_link });
    } else if let Some(rest) = below_skills_folder(path) {
        let is_used = is_argument(&text[..start - home.map_or(0, |home| home.len())]);
        if is_used && !rest.contains('/') {
            Form::SkillInHostFolder(rest)
        } else {
            Form::InHostFolder(rest)
        }
    } else if follows_variable || path.starts_with('/') {
        return None;
    } else {
        Form::Plain
    };
    let start = start - home.map_or(0, |home| home.len());
    Some(Mention { written: &text[start..end], form, is_link })
}

/// `a/b` for `.claude/skills/a/b`, and for `.config/host/skills/a/b`.
fn below_skills_folder(path: &str) -> Option<&str> {
    let (host, rest) = path.trim_start_matches("./").split_once("/skills/")?;
    (host.starts_with('.') && host.matches('/').count() <= 1).then_some(rest)
}

/// The path that `text` starts with, up to the last whole folder before any placeholder.
fn path_at(text: &str) -> &str {
    let rest = text.trim_start_matches(|c| is_in_name(c) || c == '/');
    let path = &text[..text.len() - rest.len()];
    let is_emphasis = rest.starts_with("**") && !path.ends_with('/');
    if rest.starts_with(['$', '*', '{', '<']) && !rest.starts_with("</") && !is_emphasis {
        return &path[..path.rfind('/').map_or(0, |at| at + 1)];
    }
    if path.ends_with("/..") { path } else { path.trim_end_matches('.') }
}

fn root_variables(text: &str) -> Vec<Mention<'_>> {
    let mut mentions = Vec::new();
    if !text.contains('$') {
        return mentions;
    }
    for variable in ROOT_VARIABLES {
        for start in memchr::memmem::find_iter(text.as_bytes(), variable) {
            let end = start + variable.len();
            let before = &text[..start];
            let after = &text[end..];
            if before.ends_with('\\') {
                continue;
            }
            let (written, form) = if let Some(rest) = after.strip_prefix('/') {
                let path = path_at(rest);
                (&text[start..=end + path.len()], Form::InPlugin(path))
            } else if let Some(rest) = after.strip_prefix("\"/") {
                (&text[start..end], Form::PluginRoot(path_at(rest)))
            } else if after.trim_start_matches('.').starts_with(is_in_name) {
                continue;
            } else if is_argument(before) || before.ends_with(": \"") {
                (&text[start..end], Form::PluginRoot(""))
            } else {
                (&text[start..end], Form::PluginRootInProse)
            };
            mentions.push(Mention { written, form, is_link: false });
        }
    }
    mentions
}

/// Whether a command uses what follows, where prose only mentions it.
fn is_argument(before: &str) -> bool {
    let before = before.trim_end_matches('"');
    let word = before.trim_end_matches(' ').rsplit([' ', '\n', '`']).next().unwrap_or("");
    (before.ends_with('=') && !before.ends_with(" ="))
        || matches!(word, "cd" | "-C")
        || word.starts_with("--")
}

/// Whether a script has `name` as a string, or as a whole step of a path in one.
pub(super) fn has_string(script: &str, name: &str) -> bool {
    const EDGES: [char; 3] = ['"', '\'', '/'];
    script.match_indices(name).any(|(at, _)| {
        script[..at].ends_with(EDGES) && script[at + name.len()..].starts_with(EDGES)
    })
}

/// Each `PLUGIN:NAME` for one plugin, with the name.
pub(super) fn qualified_names<'a>(text: &'a str, plugin: &str) -> Vec<(&'a str, &'a str)> {
    let prefix = format!("{plugin}:");
    let mut names = Vec::new();
    for start in memchr::memmem::find_iter(text.as_bytes(), &prefix) {
        let rest = &text[start + prefix.len()..];
        let end =
            rest.find(|c: char| !c.is_alphanumeric() && !"-_:".contains(c)).unwrap_or(rest.len());
        let name = rest[..end].trim_end_matches([':', '-', '_']);
        if !name.is_empty() && starts_whole(&text[..start], &prefix) {
            names.push((&text[start..start + prefix.len() + name.len()], name));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::Form::{
        InHostFolder, InPlugin, Plain, PluginRoot, Relative, RelativeToVariable, SkillInHostFolder,
    };
    use super::*;

    #[test]
    fn each_way_to_write_a_path_is_found() {
        for (text, written, form) in [
            (
                "Run ${CLAUDE_PLUGIN_ROOT}/a/b.sh.",
                "${CLAUDE_PLUGIN_ROOT}/a/b.sh",
                InPlugin("a/b.sh"),
            ),
            ("@$CLAUDE_PLUGIN_ROOT/a/x-$1.md", "$CLAUDE_PLUGIN_ROOT/a/", InPlugin("a/")),
            ("sh \"${PLUGIN_ROOT}\"/a.sh", "${PLUGIN_ROOT}", PluginRoot("a.sh")),
            ("cd \"${extensionPath}\" && make", "${extensionPath}", PluginRoot("")),
            ("Use `${PLUGIN_ROOT}` for paths", "${PLUGIN_ROOT}", Form::PluginRootInProse),
            ("[a](../b/c.md#top)", "../b/c.md", Relative),
            (". \"$(dirname \"$0\")/../b.sh\"", "../b.sh", RelativeToVariable),
            ("$DIR/../b/", "../b/", RelativeToVariable),
            (
                "sh $HOME/.claude/skills/a/b.sh",
                "$HOME/.claude/skills/a/b.sh",
                InHostFolder("a/b.sh"),
            ),
            ("`~/.codex/skills/a/b`", "~/.codex/skills/a/b", InHostFolder("a/b")),
            ("${ROOT}/.agents/skills/a/b", ".agents/skills/a/b", InHostFolder("a/b")),
            ("TOP=\"$HOME/.claude/skills/a\"", "$HOME/.claude/skills/a", SkillInHostFolder("a")),
            ("See **skills/a/b.md**.", "skills/a/b.md", Plain),
        ] {
            let found: Vec<_> = paths(text).into_iter().map(|it| (it.written, it.form)).collect();
            assert_eq!(found, [(written, form)], "{text}");
        }
        for text in ["https://a.example/../b", "/etc/a", "é/ /"] {
            assert!(paths(text).iter().all(|it| it.form == Plain), "{text}");
        }
    }

    #[test]
    fn damaged_text_gives_only_mentions_that_it_holds() {
        let valid = "See [a](../a/b%20c.md#top), `${CLAUDE_PLUGIN_ROOT}/x.sh`, {baseDir}/y and **skills/a/b.md**.\n\
                     TOP=\"$HOME/.claude/skills/a\" ${CLAUDE_SKILL_DIR}/../.. /kit:ship, then kit:test.\n";
        crate::fuzz::check(&[valid], |text| {
            assert!(
                paths(text).iter().all(|it| !it.written.is_empty() && text.contains(it.written))
            );
            assert!(
                qualified_names(text, "kit").iter().all(|(written, _)| written.contains("kit:"))
            );
        });
    }
}
