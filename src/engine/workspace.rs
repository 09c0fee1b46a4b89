//! An installation's manifest, lock and overrides, as read at one moment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::error::{Error, Result};
use crate::manifest::overrides::Overrides;
use crate::manifest::personal::{self, PersonalManifest};
use crate::manifest::{self, LOCK_FILE, Manifest};
use crate::model::item::{Item, ItemId};
use crate::model::platform::Scope;
use crate::model::platforms::Platforms;
use crate::model::slot::Slot;
use crate::model::templates::Templates;
use crate::render::targets::{Target, Targets};
use crate::render::{LibraryFolders, Renderer};
use crate::source::Source;
use crate::state::baseline::Baseline;
use crate::state::git_view::GitView;
use crate::state::installation::{Installation, InstallationLayer};
use crate::state::lock::{self, Lock};
use crate::state::snapshot::TextSnapshot;
use crate::state::user_folders::UserFolders;
use crate::sys::env::Env;
use crate::sys::local;

pub(crate) struct Workspace {
    pub env: Env,
    pub installation: Installation,
    pub manifest_file: TextSnapshot,
    pub manifest: Manifest,
    /// The items that this person has turned off in the project.
    pub disabled: Vec<String>,
    pub lock_file: TextSnapshot,
    pub lock: Arc<Lock>,
    /// What this checkout last wrote.
    pub record_file: TextSnapshot,
    pub record: Arc<Lock>,
    /// From an item's id in the lock to that in the record, where a pull or a switch of branch has
    /// renamed it.
    pub renamed_by_git: BTreeMap<ItemId, ItemId>,
    pub overrides: Overrides,
    pub platforms: Platforms,
    /// `None` in a project.
    pub(crate) user_folders: Option<UserFolders>,
    /// Why the user's library must not be changed from this profile.
    pub other_profile: Option<Error>,
    /// Filled by `sources::own` when it is first needed.
    pub(crate) own_source: OnceLock<Result<Arc<Source>>>,
    /// Filled by [`Self::git`].
    pub(crate) git: OnceLock<GitView>,
}

impl Workspace {
    /// An installation that is not set up reads as an empty one.
    pub(crate) fn read(env: &Env, installation: &Installation) -> Result<Self> {
        let manifest_file = installation.read_top_file(manifest::FILE)?;
        installation.refuse_linked_layer()?;
        let manifest = parse_manifest(installation, manifest_file.text())?;
        let personal = installation.read_top_file(personal::FILE)?;
        let disabled = PersonalManifest::parse(personal.text())?.disabled;
        let overrides = Overrides::read(&installation.root)?;
        let lock_file = installation.read_top_file(LOCK_FILE)?;
        let record_file = installation.read_local_file(local::LAST_WRITTEN)?;
        let platforms = Platforms::with_overrides(&overrides.platforms)?;
        let user_folders = if installation.scope == Scope::Global {
            Some(UserFolders::new(env, installation, &platforms)?)
        } else {
            None
        };
        let parse = |file: &TextSnapshot| -> Result<Option<Lock>> {
            file.text.as_deref().map(lock::parse).transpose()
        };
        let located = |mut lock: Lock| -> Result<Arc<Lock>> {
            let real_location = |location: &str| match &user_folders {
                Some(folders) => Ok(folders.to_real(location)),
                None => installation.relabel(location).map(Some),
            };
            lock.relocate(real_location).map_err(|error| error.context(LOCK_FILE))?;
            Ok(lock.into())
        };
        let lock = parse(&lock_file)?.map(located).transpose()?;
        let mut other_profile = None;
        // A record that cannot be read counts as none. An untracked copy that differs is then held.
        let record = if record_file.text == lock_file.text && user_folders.is_none() {
            lock.clone()
        } else if let Ok(Some(mut record)) = parse(&record_file) {
            if let Some(folders) = &user_folders {
                other_profile = folders.refuse_other_profile(&record).err();
                record.relocate(|location| {
                    Ok(folders.to_portable(location).map(|_| location.to_owned()))
                })?;
            }
            located(record).ok()
        } else {
            None
        };
        let record = record.unwrap_or_default();
        // The record stands in for a lock that was deleted.
        let lock = lock
            .or_else(|| manifest_file.text.as_ref().map(|_| record.without_private_edits().into()))
            .unwrap_or_default();
        Ok(Self {
            renamed_by_git: lock.renamed_since(&record),
            env: env.clone(),
            installation: installation.clone(),
            manifest_file,
            manifest,
            disabled,
            lock_file,
            lock,
            record_file,
            record,
            overrides,
            platforms,
            user_folders,
            other_profile,
            own_source: OnceLock::new(),
            git: OnceLock::new(),
        })
    }

    /// Reads another layer of the same project.
    pub(crate) fn read_layer(&self, layer: InstallationLayer) -> Result<Self> {
        Self::read(&self.env, &self.installation.in_layer(layer))
    }

    /// Git's answers, which all plans for this workspace share.
    pub(crate) fn git(&self) -> &GitView {
        self.git.get_or_init(|| GitView::new(&self.installation))
    }

    /// A renderer for some platforms, by id or alias.
    pub(crate) fn renderer(&self, platforms: &[String]) -> Result<Renderer> {
        let chosen = self
            .platforms
            .choose(platforms)
            .map_err(|error| error.context(self.installation.manifest_name()))?;
        let target = |platform| {
            Target::new(platform, self.installation.scope, |path| {
                self.installation.locate(&self.env, platform, path)
            })
        };
        let routes = super::routes::locate(&self.env, &self.installation, &chosen);
        let mut targets = Targets(chosen.into_iter().map(target).collect::<Result<_>>()?);
        if self.installation.layer == InstallationLayer::Mirror {
            let team = self.read_layer(InstallationLayer::Team)?;
            targets.leave_to(&team.renderer(&team.manifest.platforms)?.targets);
        }
        Ok(Renderer {
            platforms: self.platforms.clone(),
            targets,
            templates: Templates::new(&self.overrides.templates),
            routes,
            built_in: BTreeMap::new(),
            library: self.user_folders.as_ref().map(|folders| {
                let text = |path: &Path| path.to_string_lossy().replace('\\', "/");
                LibraryFolders { home: text(&folders.home), root: text(&self.installation.root) }
            }),
        })
    }

    /// The text of the lock's file. That of the user's library has no absolute path.
    pub(crate) fn lock_text(&self, lock: &Lock) -> Result<String> {
        let Some(folders) = &self.user_folders else { return Ok(lock.to_text()) };
        let mut portable = lock.clone();
        portable.relocate(|location| Ok(folders.to_portable(location)))?;
        Ok(portable.to_text())
    }

    /// An installed item as upstream had it, if its baseline is sound.
    pub(crate) fn locked_item(&self, id: &ItemId) -> Result<Option<Item>> {
        let Some(entry) = self.lock.entry(id) else { return Ok(None) };
        Ok(Baseline::read(&self.installation.baseline_file(id))?.item(id.kind, entry))
    }

    /// The path of each copy of an item, if it is installed.
    pub(crate) fn copies_of(&self, id: &ItemId) -> Vec<PathBuf> {
        let Some(entry) = self.lock.entry(id) else { return Vec::new() };
        let path = |slot: &Slot| self.installation.path(&slot.path(&id.name));
        // A server has only its entries.
        if entry.copies.is_empty() {
            entry.slots().map(path).collect()
        } else {
            entry.copies.iter().map(path).collect()
        }
    }

    /// The installed items that a word means: by their name, or by their source's.
    pub(crate) fn installed(&self, word: &str) -> Result<Vec<&ItemId>> {
        let entries = || self.lock.entries.iter();
        let named = entries().map(|(id, _)| id).filter(|id| id.answers_to(word));
        // Shared files are named after their source, which the bare word means first.
        let (mut found, shared): (Vec<_>, Vec<_>) = named.partition(|id| id.kind.is_chosen());
        if found.is_empty() {
            found.extend(entries().filter(|(_, it)| it.source.as_str() == word).map(|(id, _)| id));
        }
        if found.is_empty() {
            found = shared;
        }
        if found.is_empty() && !self.manifest.sources.contains_key(word) {
            let error = Error::new(format!("nothing named `{word}` is installed"))
                .hint("`skillfoundry list` shows what is");
            return Err(error.suggest(word, entries().map(|(id, _)| id.name.as_str())));
        }
        Ok(found)
    }
}

/// A personal layer is installed for the team's hosts too, and has no built-in items.
pub(crate) fn parse_manifest(installation: &Installation, text: &str) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    if installation.layer == InstallationLayer::Personal {
        let own = PersonalManifest::parse(text)?;
        let team = Manifest::read(&installation.root)?.unwrap_or_default();
        manifest.platforms = [team.platforms, own.platforms].concat();
        manifest.sources = own.sources;
    } else {
        manifest = Manifest::parse(text)?;
    }
    if !manifest.disabled.is_empty() {
        return Err(Error::new(format!(
            "{}: `disabled` belongs in `{}`",
            manifest::FILE,
            personal::FILE
        ))
        .hint("`skillfoundry remove` takes an item out for the whole team"));
    }
    manifest.instructions.enabled &= installation.layer == InstallationLayer::Team;
    Ok(manifest)
}
