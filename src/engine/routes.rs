//! Finds the real files that rules, servers and hooks go to in one installation.

use crate::base::error::{Error, Result};
use crate::model::hook;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::render::routes::{self, Routes, SettingsPlace};
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::files;

pub(super) fn locate(env: &Env, installation: &Installation, hosts: &[&Platform]) -> Routes {
    Routes {
        rules: routes::rule_places(
            hosts,
            installation.scope,
            |host, path| installation.locate(env, host, path),
            |label| files::read_text(&installation.path(label)).ok().flatten(),
        ),
        instructions: Vec::new(),
        servers: settings_places(env, installation, hosts, &|host| &host.mcp).into_iter().collect(),
        hooks: installation.relabel(hook::INSTALLED_FOLDER).and_then(|_| {
            settings_places(env, installation, hosts, &|host| &host.hooks).into_iter().collect()
        }),
    }
}

/// Each settings file to write, once, or why a host's file cannot be used.
pub(super) fn settings_places(
    env: &Env,
    installation: &Installation,
    hosts: &[&Platform],
    files_of: &dyn Fn(&Platform) -> &[SettingsFile],
) -> Vec<Result<SettingsPlace>> {
    let mut files: Vec<(&Platform, &SettingsFile)> = Vec::new();
    for host in hosts {
        files.extend(files_of(host).iter().map(|file| (*host, file)));
    }
    let mut places: Vec<SettingsPlace> = Vec::new();
    let mut errors = Vec::new();
    // A host that obeys another's file comes after that file's owner.
    let (borrowers, owners): (Vec<_>, Vec<_>) =
        files.iter().partition(|(_, file)| !file.also_reads.is_empty());
    for (host, file) in owners.into_iter().chain(borrowers) {
        match label_of(env, installation, host, file, &files) {
            Ok(Some(label)) => SettingsPlace::add_reader(&mut places, label, file, host),
            Ok(None) => {}
            Err(error) => errors.push(Err(error)),
        }
    }
    places.into_iter().map(Ok).chain(errors).collect()
}

/// The file that a host takes its entries from. `None` if it has none in this scope.
fn label_of(
    env: &Env,
    installation: &Installation,
    host: &Platform,
    file: &SettingsFile,
    all: &[(&Platform, &SettingsFile)],
) -> Result<Option<String>> {
    let Some(mut path) = installation.scope.pick(&file.project, &file.user) else {
        return Ok(None);
    };
    if installation.scope == Scope::Project {
        // The host that reads another file for as long as `path` does not exist, and that file.
        let hidden_by = |path: &str| {
            let sharing = all.iter().filter(|(_, other)| other.project.as_deref() == Some(path));
            let mut hidden =
                sharing.filter_map(|(host, other)| Some((host, other.hides.as_ref()?)));
            hidden.find(|(_, hidden)| {
                installation.path(hidden).is_file() && !installation.path(path).exists()
            })
        };
        let mut written = all.iter().filter_map(|(_, other)| other.project.as_ref());
        if let Some(other) =
            written.find(|it| file.also_reads.contains(it) && hidden_by(it).is_none())
        {
            path = other;
        }
        match hidden_by(path) {
            Some((reader, hidden)) if reader.id == host.id => path = hidden,
            Some((reader, hidden)) => {
                let message = format!(
                    "{} needs `{path}`, which would stop {} reading `{hidden}`",
                    host.name, reader.name
                );
                return Err(Error::new(message)
                    .hint(format!("rename `{hidden}` to `{path}`, and run `skillfoundry sync`")));
            }
            None => {}
        }
    }
    installation.locate(env, host, path).map(Some)
}
