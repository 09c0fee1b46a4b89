//! What a person should know of an item before it lands.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Rendered;
use crate::base::digest::looks_like_text;
use crate::base::{hidden, text};
use crate::model::document::Document;
use crate::model::item::Item;

/// Frontmatter keys that make a host run or allow something, and what to call each.
const KEYS: [(&str, &str); 6] = [
    ("allowed-tools", "pre-approved tools"),
    ("hooks", "hooks"),
    ("mcp-servers", "MCP servers"),
    ("mcpServers", "MCP servers"),
    ("mcp_servers", "MCP servers"),
    ("permissionMode", "permission mode"),
];

pub(crate) fn risks(item: &Item, document: &Document) -> BTreeSet<String> {
    let executables = item.files.iter().filter(|(_, blob)| {
        blob.version.executable
            && !blob.text().is_some_and(|text| std::ptr::eq(text, document.text))
    });
    let mut risks: BTreeSet<String> =
        executables.map(|(path, _)| format!("executable `{path}`")).collect();
    let per_host =
        document.fields.get("platforms").and_then(Value::as_object).into_iter().flatten();
    for fields in per_host.filter_map(|(_, keys)| keys.as_object()).chain([&document.fields]) {
        for (value, label) in
            KEYS.iter().filter_map(|(key, label)| Some((fields.get(*key)?, label)))
        {
            risks.insert(format!(
                "{label} `{}`",
                value.as_str().map_or_else(|| value.to_string(), text::one_line)
            ));
        }
    }
    let body = document.body();
    for (open, close) in [("!`", "`"), ("```!", "```")] {
        for at in memchr::memmem::find_iter(body.as_bytes(), open) {
            let starts_word = body[..at].chars().next_back().is_none_or(char::is_whitespace);
            if let Some((command, _)) =
                body[at + open.len()..].split_once(close).filter(|_| starts_word)
            {
                risks.insert(format!("shell injection `{}`", text::one_line(command)));
            }
        }
    }
    risks
}

/// The first place where an item hides text from people, as `path:line:column: what`.
pub fn hidden_text(item: &Item, rendered: &Rendered) -> Option<String> {
    let own = item.files.iter().map(|(path, blob)| (path.as_str(), blob));
    // An escape in YAML becomes the character itself in a host's header.
    let frames = rendered.frames.values().map(|frame| (item.id.kind.main_file(), frame));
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
            character as u32
        ))
    })
}
