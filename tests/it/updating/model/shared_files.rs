//! The server's entries, and the user's own text and keys beside ours in the shared files.
//!
//! Each is one unique word: `Own-N-` is the user's own, `Tuned-N-` is the user's in our entry, and
//! `Offered-N-` is upstream's in that entry.
#![expect(clippy::unnecessary_debug_formatting, reason = "a quoted path reads well in a failure")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::checkout::{Checkout, HOSTS, Lines};
use crate::support::Run;

const FILES: [&str; 6] = [
    "AGENTS.md",
    "GEMINI.md",
    ".mcp.json",
    ".claude/settings.json",
    ".codex/config.toml",
    ".gemini/settings.json",
];
pub(super) const UPSTREAM: &str = "../pack/.mcp.json";

/// The words of each shared file.
pub(super) type Words = BTreeMap<&'static str, Lines>;

#[derive(Default)]
pub(super) struct SharedFiles {
    /// The user's keys in our entry that must stay, each with its file.
    tuned: Vec<(&'static str, String)>,
    /// The words that git ignored where they were written.
    private: Lines,
}

fn words_in(file: &Path) -> Lines {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(Own|Tuned|Offered)-[0-9]+-").unwrap());
    let text = fs::read_to_string(file).unwrap_or_default();
    WORD.find_iter(&text).map(|found| found.as_str().to_owned()).collect()
}

fn starting_with(words: &Lines, start: &str) -> Lines {
    words.iter().filter(|word| word.starts_with(start)).cloned().collect()
}

pub(super) fn words(checkout: Checkout) -> Words {
    FILES.into_iter().map(|file| (file, words_in(&checkout.path(file)))).collect()
}

/// Changes a settings file as an editor would. Returns what `change` does.
fn edit(checkout: Checkout, file: &str, change: impl FnOnce(&mut Value) -> bool) -> bool {
    let text = fs::read_to_string(checkout.path(file)).unwrap_or_else(|_| "{}".to_owned());
    let mut settings = serde_json::from_str(&text).unwrap();
    let is_changed = change(&mut settings);
    if is_changed {
        checkout.sandbox.write(file, format!("{settings:#}\n"));
    }
    is_changed
}

fn edit_toml(
    checkout: Checkout,
    file: &str,
    change: impl FnOnce(&mut toml_edit::DocumentMut) -> bool,
) -> bool {
    let mut settings = fs::read_to_string(checkout.path(file)).unwrap_or_default().parse().unwrap();
    let is_changed = change(&mut settings);
    if is_changed {
        checkout.sandbox.write(file, settings.to_string());
    }
    is_changed
}

fn is_toml(file: &str) -> bool {
    Path::new(file).extension().is_some_and(|ending| ending == "toml")
}

pub(super) fn change_upstream(checkout: Checkout, number: usize) {
    edit(checkout, UPSTREAM, |file| {
        file["mcpServers"]["m"]["command"] = "serve".into();
        file["mcpServers"]["m"]["env"][format!("U{number}")] = format!("Offered-{number}-").into();
        true
    });
}

impl SharedFiles {
    pub(super) fn add_own(&mut self, checkout: Checkout, file: usize, number: usize) {
        let file = FILES[file];
        let word = format!("Own-{number}-");
        let name = format!("own{number}");
        if is_toml(file) {
            edit_toml(checkout, file, |settings| {
                settings.insert(&name, toml_edit::value(&word)).is_none()
            });
        } else if file.starts_with('.') {
            edit(checkout, file, |settings| {
                if file == ".claude/settings.json" {
                    let mut groups =
                        settings["hooks"]["PreToolUse"].as_array().cloned().unwrap_or_default();
                    let group = json!({ "hooks": [{ "type": "command", "command": word }] });
                    groups.insert(number % (groups.len() + 1), group);
                    settings["hooks"]["PreToolUse"] = groups.into();
                } else {
                    settings["mcpServers"][&name] = json!({ "command": word });
                }
                true
            });
        } else {
            let text = fs::read_to_string(checkout.path(file)).unwrap_or_default();
            let text = if number.is_multiple_of(2) {
                format!("{word}\n\n{text}")
            } else {
                format!("{text}\n{word}\n")
            };
            checkout.sandbox.write(file, text);
        }
        self.note_new_word(checkout, file, word);
    }

    pub(super) fn tune(&mut self, checkout: Checkout, host: usize, number: usize) {
        let file = HOSTS[host].servers;
        let word = format!("Tuned-{number}-");
        let key = format!("T{number}");
        let is_tuned = if is_toml(file) {
            edit_toml(checkout, file, |settings| {
                let has_entry = settings.get("mcp_servers").is_some_and(|it| it.get("m").is_some());
                settings["mcp_servers"]["m"]["env"][&key] = toml_edit::value(&word);
                has_entry
            })
        } else {
            edit(checkout, file, |settings| {
                let has_entry = settings["mcpServers"]["m"].is_object();
                settings["mcpServers"]["m"]["env"][&key] = word.as_str().into();
                has_entry
            })
        };
        if is_tuned {
            self.tuned.push((file, word.clone()));
            self.note_new_word(checkout, file, word);
        }
    }

    pub(super) fn delete_server(checkout: Checkout, host: usize) {
        let file = HOSTS[host].servers;
        if is_toml(file) {
            edit_toml(checkout, file, |settings| {
                let servers = settings.get_mut("mcp_servers").and_then(|it| it.as_table_like_mut());
                servers.and_then(|it| it.remove("m")).is_some()
            });
        } else {
            edit(checkout, file, |settings| {
                settings["mcpServers"].as_object_mut().and_then(|it| it.shift_remove("m")).is_some()
            });
        }
    }

    fn note_new_word(&mut self, checkout: Checkout, file: &str, word: String) {
        if !checkout.committable().contains(&checkout.path(file)) {
            self.private.insert(word);
        }
    }

    /// After git has changed files or ignore rules, or the user has overruled their edits.
    pub(super) fn note_outside_change(&mut self, checkout: Checkout) {
        self.tuned.clear();
        for file in checkout.committable() {
            self.private = &self.private - &words_in(&file);
        }
    }

    /// No command moves or removes the user's own text, and a key in our entry leaves only into the history.
    pub(super) fn check_command(checkout: Checkout, before: &Words) {
        let after = words(checkout);
        for (file, words) in before {
            assert_eq!(
                starting_with(words, "Own"),
                starting_with(&after[file], "Own"),
                "in {file}"
            );
            for word in starting_with(words, "Tuned").difference(&after[file]) {
                let files =
                    walkdir::WalkDir::new(checkout.path(".skillfoundry")).into_iter().flatten();
                let is_kept = files.into_iter().any(|file| words_in(file.path()).contains(word));
                let mut log = checkout.sandbox.program("git");
                let commits =
                    Run::of(log.args(["log", "--all", "--reflog", "--format=%h", "-S", word]));
                assert!(
                    is_kept || !commits.stdout.is_empty(),
                    "{word} is on no disk and in no commit"
                );
            }
        }
    }

    /// The user's keys stay in their entry, and what git ignores reaches nothing that it does not.
    pub(super) fn check_step<'a>(
        &self,
        checkout: Checkout,
        visible: impl Iterator<Item = &'a PathBuf>,
    ) {
        let words = words(checkout);
        for (file, word) in &self.tuned {
            assert!(words[file].contains(word), "{word} has left {file}");
        }
        for file in visible {
            let leaked: BTreeSet<_> = &words_in(file) & &self.private;
            assert!(leaked.is_empty(), "the private {leaked:?} is in {file:?}");
        }
    }

    /// For when `update --check` passes.
    pub(super) fn check_is_up_to_date(checkout: Checkout) {
        let offered = words_in(&checkout.path(UPSTREAM));
        for host in HOSTS.iter().filter(|host| checkout.has_host(host)) {
            let found = starting_with(&words_in(&checkout.path(host.servers)), "Offered");
            assert_eq!(found, offered, "up to date, in {}", host.servers);
        }
    }
}
