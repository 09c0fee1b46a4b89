//! What a person should know of an item before it lands.

use std::collections::BTreeSet;

use serde_json::Value;

use super::rendered::Rendered;
use crate::base::digest::looks_like_text;
use crate::base::{hidden, text};
use crate::model::document::Document;
use crate::model::item::Item;
use crate::model::risk::Risk;

/// `document` is the item's main file.
pub(crate) fn risks(item: &Item, document: &Document) -> BTreeSet<Risk> {
    let mut risks = BTreeSet::new();
    for (path, blob) in &item.files {
        if blob.version.executable && path.as_str() != item.id.kind.main_file() {
            risks.insert(Risk::Executable(path.clone()));
        }
    }
    let per_host = document.fields.get("platforms").and_then(Value::as_object);
    let per_host = per_host.into_iter().flatten().filter_map(|(_, keys)| keys.as_object());
    for (key, value) in per_host.chain([&document.fields]).flatten() {
        risks.extend(risk_of_key(key, value));
    }
    risks.extend(injected_commands(document.body()).into_iter().map(Risk::ShellInjection));
    risks
}

/// The risk of a frontmatter key that makes a host run or allow something.
fn risk_of_key(key: &str, value: &Value) -> Option<Risk> {
    let risk = match key {
        "allowed-tools" => Risk::PreapprovedTools,
        "hooks" => Risk::Hooks,
        "mcp-servers" | "mcpServers" | "mcp_servers" => Risk::McpServers,
        "permissionMode" => Risk::PermissionMode,
        _ => return None,
    };
    Some(risk(value.as_str().map_or_else(|| value.to_string(), text::one_line)))
}

/// The commands that Claude runs as it loads a body: a code span or a fence marked with `!`.
fn injected_commands(body: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for (open, close) in [("!`", "`"), ("```!", "```")] {
        for at in memchr::memmem::find_iter(body.as_bytes(), open) {
            let starts_word = body[..at].chars().next_back().is_none_or(char::is_whitespace);
            if starts_word && let Some((command, _)) = body[at + open.len()..].split_once(close) {
                commands.push(text::one_line(command));
            }
        }
    }
    commands
}

/// The first place where an item hides text from people, as `path:line:column: what`.
pub fn hidden_text(item: &Item, rendered: &Rendered) -> Option<String> {
    let own = item.files.iter().map(|(path, blob)| (path.as_str(), blob));
    // An escape in YAML becomes the character itself in a host's header.
    let frames = rendered.parts.values().map(|frame| (item.id.kind.main_file(), frame));
    own.chain(frames).find_map(|(path, blob)| {
        let is_main = path == item.id.kind.main_file();
        let bytes = blob
            .bytes()
            .filter(|bytes| !bytes.is_ascii() && (is_main || looks_like_text(bytes)))?;
        let content = String::from_utf8_lossy(bytes);
        let (offset, character) = hidden::find(&content)?;
        let (line, column) = text::position(&content, offset);
        Some(format!(
            "{}:{line}:{column}: hidden Unicode character U+{:04X}",
            item.source_path(path),
            u32::from(character)
        ))
    })
}
