//! Reads the source folders of rulesync and ruler, the tools that generate hosts' files.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::agents;
use super::files::{self, TextFile};
use super::found::{Findings, Found, Original, named};
use super::hooks::HookFile;
use super::scan::parse_settings;
use super::servers::ServerFile;
use super::walk::{self, Listed};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::engine::Workspace;
use crate::model::document::Document;
use crate::model::frontmatter;
use crate::model::frontmatter::without_leading_blank_lines;
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::platform::Platform;
use crate::model::platforms::Platforms;
use crate::model::server_format::ServerFormat;
use crate::ops::adopt::places::{RULER, RULESYNC};
use crate::ops::adopt::record;

/// What a generator puts above the rules in a file of instructions starts with one of these.
const PREAMBLES: [&str; 2] = [
    "Please also reference the following",
    "# Additional Conventions Beyond the Built-in Functions",
];

pub(super) fn read<'h>(workspace: &'h Workspace, findings: &mut Findings<'h>) {
    let mut reader = Reader { workspace, findings };
    let installation = &workspace.installation;
    let is_real =
        |folder: &Path| folder.is_dir() && !folder.is_symlink() && !installation.scope.is_global();
    if is_real(&installation.path(RULESYNC)) {
        reader.rulesync(&installation.path(RULESYNC));
    }
    if is_real(&installation.path(RULER)) {
        reader.ruler(&installation.path(RULER));
    }
}

struct Reader<'a, 'h> {
    workspace: &'h Workspace,
    findings: &'a mut Findings<'h>,
}

impl<'h> Reader<'_, 'h> {
    fn rulesync(&mut self, folder: &Path) {
        let platforms = &self.workspace.platforms;
        self.each(Kind::Rule, list(&folder.join("rules")), |file, stem| {
            files::rule(file, stem, None)
        });
        self.each(Kind::Skill, list(&folder.join("commands")), files::command);
        self.each(Kind::Agent, list(&folder.join("subagents")), |file, _| {
            agents::read(platforms, file, None)
        });
        self.skills(&folder.join("skills"));
        // Such a rule is for one person's own file of instructions.
        self.findings
            .found
            .retain(|found| !Document::parse(found.main()).is_ok_and(|it| it.is_true("localRoot")));
        for found in self.findings.found.iter_mut().filter(|found| found.path.starts_with(folder)) {
            if let Some(main) = without_rulesync_keys(platforms, found) {
                found.files.insert(RelPath::fixed(found.id.kind.main_file()), Blob::new(main));
            }
        }
        for file in ["mcp.jsonc", "mcp.json", ".mcp.json", "hooks.jsonc", "hooks.json"] {
            self.settings(&folder.join(file), &ServerFormat::default());
        }
    }

    fn ruler(&mut self, folder: &Path) {
        let platforms = &self.workspace.platforms;
        let mut rules = list(folder);
        let main = walk::files(&folder.join("AGENTS.md"), "").into_iter();
        rules.extend(main.map(|file| Listed { stem: "agents".to_owned(), ..file }));
        rules.retain(|file| {
            ["skills", "agents"].iter().all(|it| !file.path.starts_with(folder.join(it)))
        });
        // Ruler joins the files as they are, so each is always on whatever its frontmatter says.
        self.each(Kind::Rule, rules, |file, stem| {
            let id = named(Kind::Rule, stem, &file.label)?;
            Ok(file.found(id, without_leading_blank_lines(frontmatter::body(&file.text))))
        });
        self.each(Kind::Agent, list(&folder.join("agents")), |file, _| {
            agents::read(platforms, file, None)
        });
        self.skills(&folder.join("skills"));
        self.settings(&folder.join("mcp.json"), &ServerFormat::default());
        let format = ServerFormat { table: "/mcp_servers".to_owned(), ..ServerFormat::default() };
        self.settings(&folder.join("ruler.toml"), &format);
    }

    fn each(
        &mut self,
        kind: Kind,
        listed: Vec<Listed>,
        read: impl Fn(&TextFile, &str) -> Result<Found<'h>>,
    ) {
        for Listed { path, stem } in listed {
            let found = TextFile::read(self.workspace, &path).and_then(|file| read(&file, &stem));
            self.findings.add(&path, kind, &stem, found);
        }
    }

    fn skills(&mut self, folder: &Path) {
        if folder.is_symlink() {
            return;
        }
        for Listed { path, stem } in walk::folders_with(folder, SKILL_FILE) {
            if !path.is_symlink() {
                self.findings.add(&path, Kind::Skill, &stem, files::skill(self.workspace, &path));
            }
        }
    }

    fn settings(&mut self, path: &Path, format: &ServerFormat) {
        if path.is_symlink() {
            return;
        }
        let label = &record::label(self.workspace, path);
        match parse_settings(path, label) {
            Ok(settings) => {
                let platforms = &self.workspace.platforms;
                let servers = ServerFile { path, label, format, host: None, switched_off: &[] };
                servers.read(&settings, |_| false, self.findings);
                HookFile { path, label, platforms, host: None }.read(
                    &settings,
                    &[],
                    &HashSet::new(),
                    self.findings,
                );
            }
            Err(error) => self.findings.refuse(path, error),
        }
    }
}

/// A clone's link must not make us move what lies outside it.
fn list(folder: &Path) -> Vec<Listed> {
    if folder.is_symlink() { Vec::new() } else { walk::files(folder, ".md") }
}

/// The main file with rulesync's table for each host in the form that the item's kind has for it.
fn without_rulesync_keys(platforms: &Platforms, found: &Found) -> Option<String> {
    let document = Document::parse(found.main()).ok()?;
    let mut fields = Map::new();
    for (key, value) in &document.fields {
        match (host_named(platforms, key), value.as_object()) {
            (Some(host), Some(keys)) if found.id.kind == Kind::Agent => {
                fields.entry("platforms").or_insert(json!({}))[&host.id] = value.clone();
                if host.hook_protocol.is_native
                    && let Some(tools) = keys.get("tools")
                {
                    fields.insert("tools".into(), tools.clone());
                }
            }
            // A rule has one scope, and a skill one frontmatter, which is the native host's.
            (Some(host), Some(keys))
                if found.id.kind == Kind::Rule || host.hook_protocol.is_native =>
            {
                for (key, value) in keys {
                    if !document.fields.contains_key(key) {
                        fields.insert(key.clone(), value.clone());
                    }
                }
            }
            (Some(_), Some(_)) => {}
            _ if ["targets", "root", "localRoot", "agentsmd"].contains(&key.as_str()) => {}
            _ => {
                fields.insert(key.clone(), value.clone());
            }
        }
    }
    if document.fields.get("root") == Some(&Value::Bool(true)) {
        fields.retain(|key, _| key == "description");
    }
    let body = without_leading_blank_lines(document.body());
    let is_file = matches!(found.original, Original::File(_));
    Some(if fields.is_empty() && is_file {
        body.to_owned()
    } else {
        agents::to_text(&fields, body)
    })
}

/// Rulesync writes a host's name without hyphens, as in `claudecode`.
fn host_named<'p>(platforms: &'p Platforms, word: &str) -> Option<&'p Platform> {
    let is_named = |host: &&Platform| {
        host.aliases.iter().chain([&host.id]).any(|it| it.replace('-', "") == word)
    };
    platforms.all().iter().find(is_named)
}

/// A generated file of instructions without the rules that have these bodies, and without the
/// generator's own lines. `None` if it holds none of them.
pub(super) fn without_rules(text: &str, bodies: &[String]) -> Option<String> {
    let whole_lines = |body: &String| format!("\n{body}\n");
    let mut rest = format!("\n{text}\n");
    let first = bodies.iter().filter_map(|body| rest.find(&whole_lines(body))).min()?;
    if PREAMBLES.iter().any(|start| rest.trim_start().starts_with(start)) {
        rest.replace_range(..first, "");
    }
    for body in bodies {
        rest = rest.replacen(&whole_lines(body), "\n", 1);
    }
    let is_mark = |line: &&str| {
        line.starts_with("<!-- Source: .ruler/") || *line == "<!-- Generated by Ruler -->"
    };
    let lines: Vec<&str> = rest.lines().filter(|line| !is_mark(line)).collect();
    Some(lines.join("\n").trim().to_owned())
}
