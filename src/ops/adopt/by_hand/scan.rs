//! Finds every item in the hosts' folders and settings that we do not manage.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agents;
use super::files::{self, TextFile};
use super::found::{Findings, Found};
use super::hooks::HookFile;
use super::servers::ServerFile;
use super::walk::{self, Listed};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::engine::Workspace;
use crate::form::entry::Editor;
use crate::library::folders_read;
use crate::model::hook::{HOOK_FILE, Hook};
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::part::Part;
use crate::model::platform::Platform;
use crate::ops::adopt::{places, record};
use crate::state::installation::InstallationLayer;
use crate::sys;

/// What the team's and the person's own locks name.
#[derive(Default)]
pub(super) struct Managed {
    pub paths: HashSet<PathBuf>,
    ids: HashSet<ItemId>,
    hooks: Vec<Hook>,
    /// The entries in hosts' settings as they were last written, with the user's edits.
    entries: HashSet<Digest>,
}

impl Managed {
    pub(super) fn read(workspace: &Workspace) -> Self {
        let mut managed = Self::default();
        managed.add(workspace);
        if !workspace.installation.scope.is_global() {
            for layer in [InstallationLayer::Personal, InstallationLayer::Mirror] {
                if let Ok(other) = workspace.read_layer(layer) {
                    managed.add(&other);
                }
            }
        }
        managed
    }

    fn add(&mut self, workspace: &Workspace) {
        for (id, entry) in workspace.lock.entries.iter().chain(&workspace.record.entries) {
            self.ids.insert(id.clone());
            let shared = entry.slots().filter(|slot| slot.is_in_shared_file());
            let versions = shared.filter_map(|slot| entry.written(&Part::Host(slot.clone()), slot));
            self.entries.extend(versions.map(|version| version.digest));
            for slot in entry.slots().filter(|slot| !slot.is_in_shared_file()) {
                let path = workspace.installation.path(&slot.path(&id.name));
                if id.kind == Kind::Hook
                    && let Ok(Some(text)) = sys::files::read_text(&path.join(HOOK_FILE))
                {
                    self.hooks.extend(Hook::parse(&text));
                }
                self.paths.insert(path);
            }
        }
    }
}

pub(super) fn hosts<'h>(workspace: &'h Workspace, managed: &Managed) -> Findings<'h> {
    let mut scan = Scan { workspace, managed, seen: HashSet::new(), findings: Findings::default() };
    // A file that several hosts read is the first one's, and the format of hooks is the native host's.
    let mut hosts: Vec<&Platform> = workspace.platforms.all().iter().collect();
    hosts.sort_by_key(|host| {
        (!host.hook_protocol.is_native, !host.agents.as_ref().is_some_and(|it| it.writes_contracts))
    });
    for host in hosts {
        scan.skills(host);
        scan.agents(host);
        scan.commands_and_rules(host);
        scan.settings(host);
    }
    scan.findings
}

struct Scan<'a, 'h> {
    workspace: &'h Workspace,
    managed: &'a Managed,
    seen: HashSet<(Kind, PathBuf)>,
    findings: Findings<'h>,
}

impl<'h> Scan<'_, 'h> {
    fn skills(&mut self, host: &'h Platform) {
        for folder in folders_read(self.workspace, host, Kind::Skill) {
            for Listed { path, stem } in walk::folders_with(&folder, SKILL_FILE) {
                if self.is_new(Kind::Skill, &path) {
                    let found = files::skill(self.workspace, &path);
                    self.findings.add(&path, Kind::Skill, &stem, found);
                }
            }
        }
    }

    fn agents(&mut self, host: &'h Platform) {
        let Some(format) = &host.agents else { return };
        let Some(folder) = host.folder(Kind::Agent, self.workspace.installation.scope) else {
            return;
        };
        let pattern =
            format!("{folder}/*.{}", format.suffix.rsplit('.').next().unwrap_or_default());
        let platforms = &self.workspace.platforms;
        self.each_file(host, Kind::Agent, &pattern, |file, _| {
            agents::read(platforms, file, Some(host))
        });
    }

    fn commands_and_rules(&mut self, host: &'h Platform) {
        for pattern in &host.hand_written.commands {
            self.each_file(host, Kind::Skill, pattern, files::command);
        }
        for pattern in &host.hand_written.rules {
            self.each_file(host, Kind::Rule, pattern, |file, stem| {
                files::rule(file, stem, Some(host))
            });
        }
    }

    fn settings(&mut self, host: &'h Platform) {
        let managed = self.managed;
        let is_managed =
            |name: &str| managed.ids.iter().any(|id| id.kind == Kind::Mcp && id.answers_to(name));
        let switched_off = self.switched_off(host);
        for (pattern, file) in places::settings_files(&host.mcp, &host.hand_written.mcp) {
            for (path, label, settings) in self.parse_all(host, Kind::Mcp, pattern) {
                let file = ServerFile {
                    path: &path,
                    label: &label,
                    format: &file.format,
                    host: Some(host),
                    switched_off: &switched_off,
                };
                file.read(&settings, is_managed, &mut self.findings);
            }
        }
        for (pattern, _) in places::settings_files(&host.hooks, &host.hand_written.hooks) {
            for (path, label, settings) in self.parse_all(host, Kind::Hook, pattern) {
                let platforms = &self.workspace.platforms;
                let file = HookFile { path: &path, label: &label, platforms, host: Some(host) };
                file.read(&settings, &managed.hooks, &managed.entries, &mut self.findings);
            }
        }
    }

    /// The servers that the host's settings list as switched off. A file that does not parse is
    /// reported where its servers or hooks are read.
    fn switched_off(&self, host: &Platform) -> Vec<String> {
        let names = |(file, pointer): (&String, &String)| {
            let settings = parse_settings(&places::locate(self.workspace, host, file)?, file);
            serde_json::from_value::<Vec<String>>(settings.ok()?.pointer(pointer)?.clone()).ok()
        };
        host.hand_written.switched_off.iter().filter_map(names).flatten().collect()
    }

    fn each_file(
        &mut self,
        host: &Platform,
        kind: Kind,
        pattern: &str,
        read: impl Fn(&TextFile, &str) -> Result<Found<'h>>,
    ) {
        for Listed { path, stem } in self.list(host, kind, pattern) {
            let found = TextFile::read(self.workspace, &path).and_then(|file| read(&file, &stem));
            self.findings.add(&path, kind, stem.trim_end_matches(".agent"), found);
        }
    }

    /// The path, the label and the content of each settings file.
    fn parse_all(
        &mut self,
        host: &Platform,
        kind: Kind,
        pattern: &str,
    ) -> Vec<(PathBuf, String, Value)> {
        let mut parsed = Vec::new();
        for Listed { path, .. } in self.list(host, kind, pattern) {
            let label = record::label(self.workspace, &path);
            match parse_settings(&path, &label) {
                Ok(settings) => parsed.push((path, label, settings)),
                Err(_) if self.findings.unread.iter().any(|it| it.path == path) => {}
                Err(error) => self.findings.refuse(&path, error),
            }
        }
        parsed
    }

    fn list(&mut self, host: &Platform, kind: Kind, pattern: &str) -> Vec<Listed> {
        let (folder, ending) = places::split_pattern(pattern);
        let Some(folder) = places::locate(self.workspace, host, folder) else { return Vec::new() };
        let mut listed = walk::files(&folder, ending);
        // A link in place of a single file has been followed already, perhaps to `AGENTS.md`.
        if ending.is_empty() && kind == Kind::Rule && !folder.ends_with(pattern) {
            listed.clear();
        }
        listed.retain(|file| self.is_new(kind, &file.path));
        listed
    }

    /// Notes a link, whose target is read where it lies.
    fn is_new(&mut self, kind: Kind, path: &Path) -> bool {
        if self.managed.paths.contains(path) || !self.seen.insert((kind, path.to_owned())) {
            return false;
        }
        if path.is_symlink()
            && let Ok(target) = sys::files::resolve(path)
        {
            self.findings.links.push((path.to_owned(), target));
        }
        !path.is_symlink()
    }
}

pub(super) fn parse_settings(path: &Path, label: &str) -> Result<Value> {
    Editor::new(label, &sys::files::read_text(path)?.unwrap_or_default()).parse()
}
