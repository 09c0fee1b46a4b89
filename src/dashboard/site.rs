//! The installations that the dashboard shows. A request names one by its id, and never by a path.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::single_quoted;
use crate::engine::{Request, Session, Sources, Workspace, hold};
use crate::manifest::LOCK_FILE;
use crate::model::platform::Scope;
use crate::ops::personal;
use crate::ops::projects::{self, Project};
use crate::plan::Plan;
use crate::state::installation::{Installation, InstallationLayer};
use crate::sys::env::{self, Env};
use crate::sys::project_root;
use crate::workflow;

const GLOBAL_ID: &str = "global";
const PERSONAL_SUFFIX: &str = "-local";

/// A project, its personal layer or the user-level library.
#[derive(Clone, Serialize)]
pub(super) struct Site {
    pub id: String,
    /// The id of the project, also for its personal layer.
    pub project: String,
    pub name: String,
    pub path: String,
    pub branch: Option<String>,
    pub is_gone: bool,
    pub is_global: bool,
    pub is_personal: bool,
    /// How a command for it starts, such as `skillfoundry -C ~/api`.
    pub program: String,
    #[serde(skip)]
    pub root: PathBuf,
    /// With the project as its working folder.
    #[serde(skip)]
    pub env: Env,
    /// From the cache. The sites of one request share them, so that each is opened once.
    #[serde(skip)]
    pub sources: Arc<Sources>,
}

/// The registered projects, the one around the working folder, and the user's library if it is set up.
pub(super) fn all(env: &Env) -> Result<Vec<Site>> {
    let mut projects = projects::list(env, None)?;
    let global = Site::global(env)?;
    if let Some(root) = project_root::with_manifest(&env.cwd)
        && root != global.root
        && !projects.iter().any(|project| project.root == root)
    {
        projects.insert(0, Project::at(root.to_owned()));
    }
    let site = |project| Site::new(env, project, Arc::clone(&global.sources));
    let mut sites: Vec<Site> = projects.into_iter().map(site).collect();
    if global.installation()?.is_set_up() {
        sites.push(global);
    }
    Ok(sites)
}

pub(super) fn find(env: &Env, sites: &[Site], id: &str) -> Result<Site> {
    if id == GLOBAL_ID {
        return Site::global(env);
    }
    let project = id.strip_suffix(PERSONAL_SUFFIX).unwrap_or(id);
    let layers = sites.iter().filter(|site| site.id == project).flat_map(Site::layers);
    let site = layers.into_iter().find(|site| site.id == id).ok_or_else(|| {
        Error::new("there is no such project").hint("`skillfoundry projects add DIR` registers one")
    })?;
    site.require_present()?;
    Ok(site)
}

/// Works on several sites at once. The largest start first, so that none is left to run alone.
pub(super) fn map<T: Send>(sites: &[Site], work: impl Fn(&Site) -> T + Sync) -> Vec<T> {
    let size = |site: &Site| site.root.join(LOCK_FILE).metadata().map_or(0, |lock| lock.len());
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_cached_key(|at| Reverse(size(&sites[*at])));
    let mut results = projects::map(order, false, |at| (at, work(&sites[at])));
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The project around the working folder, else the first, else the user's library.
pub(super) fn nearest(env: &Env, sites: &[Site]) -> Result<Site> {
    let around = project_root::with_manifest(&env.cwd);
    let here = sites.iter().find(|site| Some(&*site.root) == around);
    here.or_else(|| sites.iter().find(|site| !site.is_gone))
        .map_or_else(|| Site::global(env), |site| Ok(site.clone()))
}

impl Site {
    fn new(env: &Env, project: Project, sources: Arc<Sources>) -> Self {
        let root = project.root;
        let id = Digest::exact(root.as_os_str().as_encoded_bytes()).to_string()[..12].to_owned();
        let path = env::shown(env, &root);
        Self {
            project: id.clone(),
            id,
            name: root.file_name().map_or(path.clone(), |name| name.display().to_string()),
            program: format!("skillfoundry -C {}", shell_word(&path)),
            path,
            branch: project.branch,
            is_gone: project.gone,
            is_global: false,
            is_personal: false,
            env: env.in_folder(&root),
            sources,
            root,
        }
    }

    pub(super) fn global(env: &Env) -> Result<Self> {
        let root = Installation::global(env)?.root;
        Ok(Self {
            id: GLOBAL_ID.to_owned(),
            project: GLOBAL_ID.to_owned(),
            name: "User-level library".to_owned(),
            path: env::shown(env, &root),
            branch: None,
            is_gone: false,
            is_global: true,
            is_personal: false,
            program: "skillfoundry --global".to_owned(),
            env: env.clone(),
            sources: Arc::new(Sources::offline(env)),
            root,
        })
    }

    pub(super) fn require_present(&self) -> Result<()> {
        if !self.is_gone {
            return Ok(());
        }
        Err(Error::new("its folder or its manifest is gone")
            .hint("`skillfoundry projects prune` forgets such projects"))
    }

    /// Itself, and then its personal layer if it has one.
    pub(super) fn layers(&self) -> Vec<Self> {
        let mut layers = vec![self.clone()];
        if !self.is_personal
            && self.installation().is_ok_and(|it| personal::existing(&it).is_some())
        {
            let id = format!("{}{PERSONAL_SUFFIX}", self.id);
            layers.push(Self { id, is_personal: true, ..self.clone() });
        }
        layers
    }

    pub(super) fn installation(&self) -> Result<Installation> {
        let scope = if self.is_global { Scope::Global } else { Scope::Project };
        let team = Installation::at(&self.root, scope)?;
        Ok(if self.is_personal { team.in_layer(InstallationLayer::Personal) } else { team })
    }

    /// Reads it without a lock.
    pub(super) fn look(&self) -> Result<Session> {
        self.require_present()?;
        Ok(Session::unlocked(Workspace::read(&self.env, &self.installation()?)?))
    }

    /// Plans from the cache, and holds every clash.
    pub(super) fn plan(&self, session: &Session, request: &Request) -> Result<Plan> {
        session.plan(request, &self.sources, &hold, None)
    }

    pub(super) fn workflow(&self) -> workflow::project::Project {
        workflow::project::Project { root: self.root.clone(), env: self.env.clone() }
    }

    /// A command line for it, with each word quoted for a shell if need be.
    pub(super) fn command(&self, words: &[&str]) -> String {
        let words: Vec<String> = words.iter().map(|word| shell_word(word)).collect();
        format!("{} {}", self.program, words.join(" "))
    }

    /// The same, for a command that takes `--local`.
    pub(super) fn layer_command(&self, words: &[&str]) -> String {
        self.command(words) + if self.is_personal { " --local" } else { "" }
    }

    /// The address of one of the project's pages.
    pub(super) fn link(&self, page: &str) -> String {
        format!("{page}?project={}", self.project)
    }

    pub(super) fn label(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(within) if !self.is_global => within.display().to_string(),
            _ => env::shown(&self.env, path),
        }
    }
}

/// A leading `~/` stays outside the quotes, for the shell to expand.
pub(super) fn shell_word(word: &str) -> String {
    let rest = word.strip_prefix("~/").unwrap_or(word);
    if !rest.is_empty() && rest.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) {
        return word.to_owned();
    }
    word[..word.len() - rest.len()].to_owned() + &single_quoted(rest)
}
