//! Which hosts read the folder that an item lies in.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use crate::base::rel_path::split;
use crate::lint::subject::Place;
use crate::model::item::Kind;
use crate::model::platform::{Format, Platform};
use crate::model::platforms::Platforms;
use crate::source::discover::file_stem;

pub(crate) struct HostFolders<'a> {
    platforms: &'a Platforms,
    /// Each with a slash at both ends, and no `~`.
    folders: BTreeSet<(Kind, String)>,
    /// As it is set, and as it really is.
    homes: Vec<String>,
}

pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

impl<'a> HostFolders<'a> {
    pub(crate) fn new(platforms: &'a Platforms, home: Option<&Path>) -> Self {
        let mut folders = BTreeSet::new();
        for (platform, kind) in
            platforms.all().iter().flat_map(|it| Kind::ALL.map(|kind| (it, kind)))
        {
            let reads = platform.loading(kind).into_iter().flat_map(|loading| &loading.reads);
            folders
                .extend(reads.map(|read| (kind, format!("/{}/", read.trim_start_matches("~/")))));
        }
        let real_home = home.and_then(|home| dunce::canonicalize(home).ok());
        let homes = home.into_iter().chain(real_home.as_deref()).map(|it| with_slashes(it) + "/");
        Self { platforms, folders, homes: homes.collect() }
    }

    /// Relative to a project, or to the home folder.
    pub(crate) fn for_kind(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.folders.iter().filter(move |it| it.0 == kind).map(|it| it.1.trim_matches('/'))
    }

    /// `path` is absolute, and is a skill's folder or an agent's file.
    pub(crate) fn place_of(&self, kind: Kind, path: &Path) -> Option<Place> {
        let path = with_slashes(path);
        // `contains` is much quicker than `rfind`, and most paths lie in no host's folder.
        let folders = self.folders.iter().filter(|it| it.0 == kind && path.contains(&it.1));
        let (at, folder) = folders.filter_map(|(_, it)| Some((path.rfind(it)?, it))).max()?;
        let root = &path[..=at];
        let rest = &path[at + folder.len()..];
        let in_home = (self.homes.iter().any(|home| home == root))
            .then(|| format!("~{}", folder.trim_end_matches('/')));
        let mut spellings = in_home.into_iter().chain([folder.trim_matches('/').to_owned()]);
        spellings.find_map(|folder| {
            let reads = |host: &&Platform| {
                host.loading(kind).is_some_and(|it| it.reads.contains(&folder))
                    && (kind == Kind::Skill || rest.ends_with(extension(host)))
            };
            let hosts: Vec<&Platform> = self.platforms.all().iter().filter(reads).collect();
            let formats =
                hosts.iter().map(|host| host.agents.as_ref().map_or(Format::Yaml, |it| it.format));
            // Where hosts share a folder, the file must be YAML if any of them takes it for that.
            let format = formats.min_by_key(|format| *format != Format::Yaml)?;
            let readers = hosts.iter().map(|host| host.id.clone()).collect();
            Some(Place { root: root.to_owned(), folder, rest: rest.to_owned(), readers, format })
        })
    }

    /// Leaves out each host that has a file of this agent in a folder which it reads first.
    pub(crate) fn drop_served_readers(&self, place: &mut Place) {
        let stem = file_stem(split(&place.rest).1);
        let is_served = |id: &str| {
            let Some(agents) = self.platforms.get(id).ok().and_then(|it| it.agents.as_ref()) else {
                return false;
            };
            let earlier = agents.loading.reads.iter().take_while(|read| **read != place.folder);
            earlier.filter(|read| read.starts_with('~') == place.folder.starts_with('~')).any(
                |read| {
                    let start = format!("{}{}/{stem}", place.root, read.trim_start_matches("~/"));
                    [&*agents.suffix, ".md"]
                        .iter()
                        .any(|end| Path::new(&format!("{start}{end}")).is_file())
                },
            )
        };
        place.readers = place.readers.iter().filter(|id| !is_served(id)).cloned().collect();
    }
}

/// `.md` for `.agent.md`, since a host reads more than it suggests.
fn extension(host: &Platform) -> &str {
    let suffix = host.agents.as_ref().map_or("", |agents| &agents.suffix);
    &suffix[suffix.rfind('.').unwrap_or(0)..]
}
