//! A site's manifest, lock and overrides, as read at one moment.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::base::error::{Error, Result};
use crate::engine::{Origin, Sources};
use crate::manifest::{self, LOCK_FILE, Manifest};
use crate::model::item::ItemId;
use crate::model::platforms::Platforms;
use crate::render::Renderer;
use crate::render::targets::{Target, Targets};
use crate::render::templates::Templates;
use crate::source::Source;
use crate::source::overrides::Overrides;
use crate::state::lock::Lock;
use crate::state::site::Site;
use crate::state::stored::Stored;
use crate::sys::env::Env;

pub struct Workspace {
    pub env: Env,
    pub site: Site,
    pub manifest_file: Stored,
    pub manifest: Manifest,
    pub lock_file: Stored,
    pub lock: Arc<Lock>,
    /// What this checkout last wrote.
    pub record_file: Stored,
    pub record: Arc<Lock>,
    pub overrides: Overrides,
    pub platforms: Platforms,
    pub(crate) own_source: OnceLock<Result<Arc<Source>>>,
}

impl Workspace {
    /// A site that is not set up reads as an empty one.
    pub fn read(env: &Env, site: &Site) -> Result<Self> {
        let manifest_file = Stored::read(site.top_file(manifest::FILE)?)?;
        let manifest = Manifest::parse(manifest_file.text())?;
        let overrides = Overrides::read(&site.root)?;
        let lock_file = Stored::read(site.top_file(LOCK_FILE)?)?;
        let record_file = Stored::read(crate::sys::local::child(&site.local, "written.lock")?)?;
        let parse = |file: &Stored| -> Result<Option<Arc<Lock>>> {
            let Some(mut lock) = file.text.as_deref().map(Lock::parse).transpose()? else {
                return Ok(None);
            };
            lock.relabel(|label| site.relabel(label)).map_err(|error| error.context(LOCK_FILE))?;
            Ok(Some(lock.into()))
        };
        let (lock, platforms) =
            rayon::join(|| parse(&lock_file), || Platforms::with_overrides(&overrides.platforms));
        let lock = lock?;
        // Without a record, a difference in an ignored copy is a conflict. Nothing is lost.
        let record = if record_file.text == lock_file.text {
            lock.clone()
        } else {
            parse(&record_file).ok().flatten()
        };
        let record = record.unwrap_or_default();
        // The record stands in for a lock that was deleted.
        let lock = lock
            .or_else(|| manifest_file.text.as_ref().map(|_| record.clone()))
            .unwrap_or_default();
        let (env, site) = (env.clone(), site.clone());
        Ok(Self {
            env,
            site,
            manifest_file,
            manifest,
            lock_file,
            lock,
            record_file,
            record,
            overrides,
            platforms: platforms?,
            own_source: OnceLock::new(),
        })
    }

    /// A renderer for some platforms, by id or alias.
    pub fn renderer(&self, platforms: &[String]) -> Result<Renderer> {
        let chosen =
            self.platforms.choose(platforms).map_err(|error| error.context(manifest::FILE))?;
        let target = |platform| {
            Target::new(platform, self.site.scope, |path| {
                self.site.locate(&self.env, platform, path)
            })
        };
        let targets = Targets(chosen.into_iter().map(target).collect::<Result<_>>()?);
        Ok(Renderer {
            platforms: self.platforms.clone(),
            targets,
            templates: Templates::new(&self.overrides.templates),
        })
    }

    /// The path of each copy of an item, if it is installed.
    pub fn copies_of(&self, id: &ItemId) -> Vec<PathBuf> {
        let places = self.lock.entry(id).into_iter().flat_map(|entry| &entry.places);
        places.map(|place| self.site.path(&place.of(&id.name))).collect()
    }

    /// The project's own source, which is read when it is first needed.
    pub(crate) fn own_source(&self) -> Result<Arc<Source>> {
        // Reading uses rayon's threads, so none of them may wait for the cell meanwhile.
        if let Some(source) = self.own_source.get() {
            return source.clone();
        }
        let origin = Origin::Own(self.site.root.clone());
        let source = Sources::offline(&self.env).open(self, &origin, &Default::default());
        self.own_source.get_or_init(|| source).clone()
    }

    /// The installed items that a word means: by their name, or by their source's.
    pub fn installed(&self, word: &str) -> Result<Vec<&ItemId>> {
        let entries = || self.lock.entries.iter();
        let mut found: Vec<_> =
            entries().filter(|(id, _)| id.answers_to(word)).map(|(id, _)| id).collect();
        if found.is_empty() {
            found.extend(
                entries().filter(|(_, entry)| entry.source.as_str() == word).map(|(id, _)| id),
            );
        }
        if found.is_empty() && !self.manifest.sources.contains_key(word) {
            let error = Error::new(format!("nothing named `{word}` is installed"))
                .hint("`skillfoundry list` shows what is");
            return Err(error.suggest(word, entries().map(|(id, _)| id.name.as_str())));
        }
        Ok(found)
    }
}
