//! The hosts' folders and files in the user's home.
//!
//! The library's lock spells them as the platform files do, from `~/`, so that it can be kept in
//! dotfiles. In memory, and in what this machine last wrote, they are real paths.

use std::path::{Path, PathBuf};

use super::installation::Installation;
use super::lock::Lock;
use crate::base::error::{Error, Result};
use crate::model::platforms::Platforms;
use crate::model::reference::is_own_location;
use crate::sys::env::Env;

pub(crate) struct UserFolders {
    pub home: PathBuf,
    known: Vec<UserFolder>,
}

struct UserFolder {
    /// As the platform file has it.
    spelling: String,
    /// The spelling with the platform's id in front. A home variable can give one spelling
    /// different meanings for two hosts.
    qualified: String,
    /// Its real path, as a label.
    real: String,
}

impl UserFolders {
    pub(crate) fn new(
        env: &Env,
        installation: &Installation,
        platforms: &Platforms,
    ) -> Result<Self> {
        let mut known = Vec::new();
        // A host with no home variable comes first, so that `~/` means the real home.
        let mut platforms: Vec<_> = platforms.all().iter().collect();
        platforms.sort_by_key(|platform| platform.home.is_some());
        for platform in platforms {
            for spelling in platform.written_paths(installation.scope) {
                let real = installation.locate(env, platform, spelling)?;
                let qualified = format!("{}:{spelling}", platform.id);
                known.push(UserFolder { spelling: spelling.to_owned(), qualified, real });
            }
        }
        Ok(Self { home: crate::sys::files::resolve(&env.home()?)?, known })
    }

    /// The real path of a location in the lock. `None` if no host here uses it.
    ///
    /// Format version 1 had absolute paths. One from another home stands for the same folder in
    /// this home, and is itself never touched.
    pub(crate) fn to_real(&self, location: &str) -> Option<String> {
        if is_own_location(location) {
            return Some(location.to_owned());
        }
        let exact = self.known.iter().find(|it| {
            [&it.spelling, &it.qualified, &it.real].iter().any(|form| *form == location)
        });
        let same_ending = || {
            let location = location.split_once(":~/").map_or(location, |(_, rest)| rest);
            self.known
                .iter()
                .find(|it| Path::new(location).ends_with(it.spelling.trim_start_matches("~/")))
        };
        if let Some(folder) = exact.or_else(same_ending) {
            return Some(folder.real.clone());
        }
        self.beside(location, |it| &it.real)
    }

    /// How the lock spells a real path.
    pub(crate) fn to_portable(&self, real: &str) -> Option<String> {
        if is_own_location(real) {
            return Some(real.to_owned());
        }
        let Some(folder) = self.known.iter().find(|it| it.real == real) else {
            return self.beside(real, |it| &it.spelling);
        };
        let is_plain = self.to_real(&folder.spelling).is_some_and(|meant| meant == real);
        Some(if is_plain { &folder.spelling } else { &folder.qualified }.clone())
    }

    /// Respells a folder that an earlier release wrote to, by way of a known folder next to it.
    fn beside(&self, location: &str, spell: fn(&UserFolder) -> &String) -> Option<String> {
        let (parent, name) = location.rsplit_once(['/', '\\'])?;
        let is_neighbour =
            |path: &String| path.rsplit_once(['/', '\\']).is_some_and(|(other, _)| other == parent);
        let neighbour =
            self.known.iter().find(|it| is_neighbour(&it.real) || is_neighbour(&it.spelling))?;
        let (parent, _) = spell(neighbour).rsplit_once(['/', '\\'])?;
        Some(format!("{parent}/{name}"))
    }

    /// Whether a file lies in one of the known folders or files, or in a folder next to one.
    pub(crate) fn is_in_a_hosts_home(&self, file: &Path) -> bool {
        let parents = self.known.iter().filter_map(|it| Path::new(&it.real).parent());
        self.contains(file)
            || parents.filter(|parent| *parent != self.home).any(|parent| file.starts_with(parent))
    }

    /// Whether a file lies where a host of this home and profile keeps its items.
    fn contains(&self, file: &Path) -> bool {
        self.known.iter().any(|it| file.starts_with(&it.real))
    }

    /// Refuses to go on if copies that this machine wrote are still there while their host now
    /// looks elsewhere. That is a second profile or a link that is off, and only the user knows
    /// whether the copies should move.
    pub(crate) fn refuse_other_profile(&self, last_written: &Lock) -> Result<()> {
        let mut locations = last_written.locations();
        locations.retain(|location| !is_own_location(location));
        let is_this_home = locations
            .iter()
            .any(|it| self.contains(Path::new(it)) || Path::new(it).starts_with(&self.home));
        let has_copies = |location: &str| {
            last_written.entries.iter().any(|(id, item)| {
                let mut slots = item.copies.iter().filter(|slot| slot.location() == location);
                slots.any(|slot| Path::new(&slot.path(&id.name)).exists())
            })
        };
        let is_stranded = |it: &&&str| !self.contains(Path::new(it)) && has_copies(it);
        if is_this_home && let Some(old) = locations.iter().find(is_stranded) {
            let message =
                format!("your library has copies in `{old}`, and their host now looks elsewhere");
            return Err(Error::new(message).hint(
                "set the host's home variable or link as it was, or move that folder to the new \
                 place; a second profile needs a `SKILLFOUNDRY_HOME` of its own",
            ));
        }
        Ok(())
    }
}
