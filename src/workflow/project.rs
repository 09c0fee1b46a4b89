//! The folder that the workflow commands work in.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::Result;
use crate::manifest::overrides::Overrides;
use crate::model::templates::Templates;
use crate::sys::env::Env;
use crate::sys::{files, project_root};

pub(crate) const PRDS: &str = "genesis";
pub(crate) const STORIES: &str = "docs/stories";
pub(crate) const MEMORY: &str = "memory_bank/knowledge";

#[derive(Debug, Clone)]
pub(crate) struct Project {
    /// A real path.
    pub root: PathBuf,
    pub env: Env,
}

impl Project {
    /// The manifest's folder, else git's top level, else the working folder.
    pub(crate) fn find(env: &Env) -> Self {
        Self { root: project_root::or_work_tree(&env.cwd).to_owned(), env: env.clone() }
    }

    /// The real path of a file in the project, which no link may lead out of.
    pub(crate) fn path(&self, relative: &str) -> Result<PathBuf> {
        files::resolve_inside(&self.root, &self.root.join(relative))
    }

    /// The sorted names in one of the project's folders, without the hidden ones.
    pub(crate) fn names_in(&self, relative: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in files::optional(fs_err::read_dir(self.path(relative)?))?.into_iter().flatten()
        {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    pub(crate) fn read(&self, relative: &str) -> Result<String> {
        Ok(files::read_text(&self.path(relative)?)?.unwrap_or_default())
    }

    pub(crate) fn render(&self, template: &str, context: &impl Serialize) -> Result<String> {
        Templates::new(&Overrides::read(&self.root)?.templates).render(template, context)
    }
}
