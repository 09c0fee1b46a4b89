//! The list of the user's projects, which `--all` works through.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use serde::Deserialize;

use super::paths::to_toml;
use crate::base::error::{Error, Result};
use crate::base::toml;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::files;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Registry {
    version: u32,
    /// Real paths, sorted.
    #[serde(default)]
    pub projects: Vec<PathBuf>,
    /// The projects of each group. None is empty.
    #[serde(default)]
    pub groups: BTreeMap<String, Vec<PathBuf>>,
}

impl Registry {
    pub(crate) fn read(env: &Env) -> Result<Self> {
        let path = file(env)?;
        let Some(text) = files::read_text(&path)? else { return Ok(Self::default()) };
        let registry: Self = toml::parse(&text, &path.display().to_string())?;
        if registry.version > FORMAT {
            let message = format!("`{}` was written by a newer skillfoundry", path.display());
            return Err(Error::new(message).hint("run `skillfoundry self-update`"));
        }
        Ok(registry)
    }

    /// Changes the list, taking turns with other processes. An unchanged list is not written.
    pub(crate) fn change(env: &Env, change: impl Fn(&mut Self)) -> Result<()> {
        let changed = || -> Result<Option<Self>> {
            let old = Self::read(env)?;
            let mut new = old.clone();
            change(&mut new);
            new.tidy();
            Ok((new != old).then_some(new))
        };
        if changed()?.is_none() {
            return Ok(());
        }
        let _lock = FileLock::acquire(&file(env)?.with_extension("lock"), || ())?;
        let Some(registry) = changed()? else { return Ok(()) };
        files::write_atomically(&file(env)?, registry.to_text().as_bytes())
    }

    fn tidy(&mut self) {
        for list in self.groups.values_mut().chain([&mut self.projects]) {
            list.sort();
            list.dedup();
        }
        self.groups.retain(|_, members| {
            members.retain(|member| self.projects.contains(member));
            !members.is_empty()
        });
    }

    fn to_text(&self) -> String {
        let mut text = format!("version = {FORMAT}\nprojects = {}\n", to_toml(&self.projects));
        if !self.groups.is_empty() {
            text.push_str("\n[groups]\n");
        }
        for (name, members) in &self.groups {
            let _ = writeln!(text, "{} = {}", toml_edit::Key::new(name), to_toml(members));
        }
        text
    }
}

fn file(env: &Env) -> Result<PathBuf> {
    Ok(env.data_folder()?.join("projects.toml"))
}
