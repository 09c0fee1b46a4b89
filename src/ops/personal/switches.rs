//! Turning an item off in a host's own settings, where its copy must stay because git tracks it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::Result;
use crate::engine::Workspace;
use crate::form::entry::{self, Editor};
use crate::library::folders_read;
use crate::model::item::ItemId;
use crate::model::json::map_strings;
use crate::model::platform::{Platform, Switch};
use crate::state::git_exclude;
use crate::state::installation::{Installation, InstallationLayer, user_path};
use crate::sys::env::Env;
use crate::sys::files;

/// In the personal installation's folder, the entries that we have written.
const RECORD_FILE: &str = "switches.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Setting {
    file: PathBuf,
    pointer: String,
    value: Value,
}

#[derive(Debug, Serialize, Deserialize)]
struct Written {
    setting: Setting,
    /// The user's own value, which ours replaced.
    replaced: Option<Value>,
    /// Whether the file's folder was there, and empty, before we wrote to it.
    #[serde(default)]
    folder_was_empty: bool,
}

/// Why an item stays on in a host.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    NoSwitch,
    /// The switch is in a file that git tracks, with this label.
    TrackedFile(String),
}

/// The team's installation, the personal one and the mirror.
struct Layers([Workspace; 3]);

impl Layers {
    fn read(env: &Env, installation: &Installation) -> Result<Self> {
        let read = |layer| Workspace::read(env, &installation.in_layer(layer));
        Ok(Self([
            read(InstallationLayer::Team)?,
            read(InstallationLayer::Personal)?,
            read(InstallationLayer::Mirror)?,
        ]))
    }

    fn own(&self) -> &Workspace {
        &self.0[1]
    }

    fn hosts(&self) -> Result<Vec<&Platform>> {
        self.own().platforms.choose(&self.own().manifest.platforms)
    }

    /// The copies that are still on disk where a host finds them.
    fn copies(&self, host: &Platform, id: &ItemId) -> Vec<PathBuf> {
        let folders = folders_read(self.own(), host, id.kind);
        let is_read = |copy: &Path| {
            !id.kind.loads_on_demand() || folders.iter().any(|it| copy.parent() == Some(it))
        };
        let copies = self.0.iter().flat_map(|workspace| workspace.copies_of(id));
        copies.filter(|copy| copy.exists() && is_read(copy)).collect()
    }

    /// The settings that turn an item off in a host.
    fn settings(&self, host: &Platform, id: &ItemId) -> Result<Result<Vec<Setting>, Obstacle>> {
        let Workspace { env, installation, .. } = self.own();
        let copies = self.copies(host, id);
        if copies.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let Some(Switch { file, pointer, value, .. }) =
            host.switches.iter().find(|it| it.kind == id.kind)
        else {
            return Ok(Err(Obstacle::NoSwitch));
        };
        // A cloned project's override must not choose what we write in the user's home.
        let file = if !file.starts_with('~') {
            installation.path(&installation.relabel(file)?)
        } else if installation.path(&format!(".skillfoundry/platforms/{}.toml", host.id)).exists() {
            return Ok(Err(Obstacle::NoSwitch));
        } else {
            files::resolve(&user_path(env, host, file)?)?
        };
        if file.starts_with(&installation.root)
            && git_exclude::is_tracked(&installation.root, &file)
        {
            return Ok(Err(Obstacle::TrackedFile(installation.label(&file))));
        }
        let setting = |copy: &PathBuf| {
            let mut value = value.clone();
            map_strings(&mut value, &|text| {
                text.replace("{name}", id.name.as_str()).replace("{copy}", &copy.to_string_lossy())
            });
            let value = if entry::is_list(pointer) { Value::Array(vec![value]) } else { value };
            let pointer = pointer.replace("{name}", id.name.as_str());
            Setting { file: file.clone(), pointer, value }
        };
        Ok(Ok(copies.iter().map(setting).collect()))
    }
}

/// Writes the entries for what is turned off, and takes back those for what no longer is.
pub(super) fn update(env: &Env, installation: &Installation) -> Result<()> {
    let layers = Layers::read(env, installation)?;
    let own = layers.own();
    let installed: BTreeSet<&ItemId> =
        layers.0.iter().flat_map(|it| it.lock.entries.keys()).collect();
    let mut wanted = Vec::new();
    for id in installed.into_iter().filter(|id| own.disabled.iter().any(|word| id.answers_to(word)))
    {
        for host in layers.hosts()? {
            wanted.extend(layers.settings(host, id)?.unwrap_or_default());
        }
    }
    write(&own.installation, wanted)
}

pub(super) fn take_back_all(installation: &Installation) -> Result<()> {
    write(installation, Vec::new())
}

/// Makes `wanted` the entries that the personal `installation` has written.
fn write(installation: &Installation, wanted: Vec<Setting>) -> Result<()> {
    let record = installation.local.join(RECORD_FILE);
    let mut text = files::read_text(&record)?;
    // A record that git brought is a stranger's, and could name any file.
    if text.is_some()
        && (files::resolve(&record)? != record
            || git_exclude::is_tracked(&installation.root, &record))
    {
        text = None;
    }
    let old: Vec<Written> = text.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
    if old.is_empty() && wanted.is_empty() {
        return Ok(());
    }
    let in_project = wanted.iter().filter(|it| it.file.starts_with(&installation.root));
    let labels = in_project.map(|it| installation.label(&it.file)).collect();
    git_exclude::update(&installation.root, &labels, &BTreeSet::new())?;
    let (mut written, stale): (Vec<_>, Vec<_>) =
        old.into_iter().partition(|it| wanted.contains(&it.setting));
    for Written { setting, replaced, folder_was_empty } in &stale {
        setting.take_back(replaced.as_ref())?;
        // A host's empty folder would make it look installed. One with anything in it refuses.
        if !folder_was_empty {
            let _ = setting.file.parent().map(fs_err::remove_dir);
        }
    }
    for setting in wanted {
        if let Some(mut new) = setting.write()? {
            new.folder_was_empty |=
                written.iter().any(|old| old.setting.file == setting.file && old.folder_was_empty);
            written.retain(|old| old.setting != new.setting);
            written.push(new);
        }
    }
    if written.is_empty() {
        files::optional(fs_err::remove_file(&record))?;
        return Ok(());
    }
    files::write_atomically(&record, serde_json::json!(written).to_string().as_bytes())
}

impl Setting {
    fn current(&self, editor: &Editor) -> Result<Option<Value>> {
        entry::find(&editor.parse()?, &self.pointer, std::slice::from_ref(&self.value))
    }

    fn is_in_its_file(&self) -> Result<bool> {
        let Some(text) = files::read_text(&self.file)? else { return Ok(false) };
        let name = self.file.to_string_lossy();
        let editor = Editor::new(&name, &text);
        Ok(self.current(&editor)?.as_ref() == Some(&self.value))
    }

    /// `None` if the file has it already. One that the user wrote is not ours to take back.
    fn write(&self) -> Result<Option<Written>> {
        let name = self.file.to_string_lossy();
        let mut editor = Editor::new(&name, &files::read_text(&self.file)?.unwrap_or_default());
        let current = self.current(&editor)?;
        if current.as_ref() == Some(&self.value) {
            return Ok(None);
        }
        editor.replace(&self.pointer, current.as_ref(), &self.value)?;
        let entries = self.file.parent().and_then(|folder| fs_err::read_dir(folder).ok());
        let folder_was_empty = entries.is_some_and(|mut entries| entries.next().is_none());
        files::write_atomically(&self.file, editor.text().as_bytes())?;
        // In a list, our element is added to the user's, and replaces none.
        let replaced = if entry::is_list(&self.pointer) { None } else { current };
        Ok(Some(Written { setting: self.clone(), replaced, folder_was_empty }))
    }

    fn take_back(&self, replaced: Option<&Value>) -> Result<()> {
        let Some(text) = files::read_text(&self.file)? else { return Ok(()) };
        let name = self.file.to_string_lossy();
        let mut editor = Editor::new(&name, &text);
        if self.current(&editor)?.as_ref() != Some(&self.value) {
            return Ok(());
        }
        if let Some(replaced) = replaced {
            editor.replace(&self.pointer, Some(&self.value), replaced)?;
            return files::write_atomically(&self.file, editor.text().as_bytes());
        }
        editor.remove(&self.pointer, &self.value)?;
        let top = self.pointer.split('/').take(2).collect::<Vec<_>>().join("/");
        editor.prune(&self.pointer, &[top])?;
        if editor.count_comments() == 0 && editor.parse()? == serde_json::json!({}) {
            return Ok(fs_err::remove_file(&self.file)?);
        }
        files::write_atomically(&self.file, editor.text().as_bytes())
    }
}

/// For each item that some host goes on loading, warnings that say which and why.
pub(crate) fn still_on(
    env: &Env,
    installation: &Installation,
    ids: &[ItemId],
) -> Result<BTreeMap<ItemId, Vec<String>>> {
    let layers = Layers::read(env, installation)?;
    let mut warnings: BTreeMap<ItemId, Vec<String>> = BTreeMap::new();
    for id in ids {
        let mut hosts: BTreeMap<Obstacle, Vec<&str>> = BTreeMap::new();
        for host in layers.hosts()? {
            if let Err(obstacle) = layers.settings(host, id)? {
                hosts.entry(obstacle).or_default().push(&host.name);
            }
        }
        for (obstacle, hosts) in hosts {
            let reason = match obstacle {
                Obstacle::NoSwitch => "we know no switch there that is yours alone".to_owned(),
                Obstacle::TrackedFile(file) => format!(
                    "its switch goes in `{file}`, which git tracks, so the whole team would get it; \
                     run `git rm --cached {file}`, and then `skillfoundry sync`"
                ),
            };
            let warning = format!("{id} stays on in {}: {reason}", hosts.join(", "));
            warnings.entry(id.clone()).or_default().push(warning);
        }
    }
    Ok(warnings)
}

/// For each item that a setting of the user's own keeps off, a warning for each such setting.
pub(super) fn still_off(
    env: &Env,
    installation: &Installation,
    ids: &[ItemId],
) -> Result<BTreeMap<ItemId, Vec<String>>> {
    let layers = Layers::read(env, installation)?;
    let mut warnings: BTreeMap<ItemId, Vec<String>> = BTreeMap::new();
    for id in ids {
        for host in layers.hosts()? {
            for setting in layers.settings(host, id)?.unwrap_or_default() {
                if setting.is_in_its_file()? {
                    let file = installation.label(&setting.file);
                    warnings.entry(id.clone()).or_default().push(format!(
                        "{id} stays off in {}: delete its entry in `{file}`",
                        host.name
                    ));
                }
            }
        }
    }
    Ok(warnings)
}
