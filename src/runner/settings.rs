//! What a run works with: the project, its `[forge]` settings, and hosts that are ready.

use std::path::PathBuf;

use super::budget::{Budget, Cap};
use super::host::{Host, SignIn};
use super::keys::Keys;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::Manifest;
use crate::manifest::forge::ForgeConfig;
use crate::manifest::overrides::Overrides;
use crate::model::platforms::Platforms;
use crate::sys::background::Background;
use crate::sys::files;
use crate::workflow::change::repo::Repo;
use crate::workflow::project::Project;
use crate::workflow::story::Complexity;

/// The bundled skills that the sessions of a run draw on.
const SKILLS: [&str; 3] = ["implement-story", "review-diff", "security-audit"];

pub(crate) struct Settings {
    /// The user's own checkout.
    pub project: Project,
    pub repo: Repo,
    /// The user's `HEAD`.
    pub head: String,
    /// Whether git knows a name and an address to commit with.
    pub has_git_identity: bool,
    pub config: ForgeConfig,
    /// In the order in which they are tried.
    pub hosts: Vec<Host>,
    pub keys: Keys,
    /// Where the run's work trees go. A real path outside the repository.
    pub trees: PathBuf,
    pub warnings: Vec<String>,
}

impl Settings {
    /// Checks the repository and the hosts. `model` is for each host that names none.
    pub(crate) fn new(project: Project, manifest: Manifest, model: Option<&str>) -> Result<Self> {
        let repo = Repo::find(&project)?;
        let Some((head, repo)) = repo.and_then(|repo| Some((repo.head.clone()?, repo))) else {
            return Err(Error::new("`forge` needs a git repository with a commit")
                .hint("run `git init`, and commit the least that runs and has a test"));
        };
        let asked = repo.clone();
        let identity = Background::start(move || asked.ask(&["var", "GIT_COMMITTER_IDENT"]));
        let env = &project.env;
        let trees = files::resolve(&super::data_folder(env, Some(&project.root))?.join("trees"))?;
        if trees.starts_with(&repo.top) {
            return Err(Error::new(format!(
                "the work trees would be inside the repository, in `{}`",
                trees.display()
            ))
            .hint("set `SKILLFOUNDRY_HOME` to a folder outside it"));
        }
        let platforms = Platforms::with_overrides(&Overrides::read(&project.root)?.platforms)?;
        let config = manifest.forge;
        for id in config.models.keys() {
            platforms.get(id).map_err(|error| error.context("`[forge.models]`"))?;
        }
        let mut names = config.hosts.clone();
        if names.is_empty() {
            names.push(default_host(&project, &platforms, &manifest.platforms)?);
        }
        let find = |name: &String| Host::find(env, &platforms, &config, name, model);
        let hosts = names.iter().map(find).collect::<Result<Vec<_>>>()?;
        let keys = Keys::new(env, &platforms, &config.keep_env);
        let mut warnings = Vec::new();
        for host in &hosts {
            check_host(&project, host, &mut warnings)?;
        }
        let has_git_identity = identity.wait()?.is_some();
        let mut settings =
            Self { project, repo, head, has_git_identity, config, hosts, keys, trees, warnings };
        settings.warn_of_loose_caps()?;
        Ok(settings)
    }

    fn warn_of_loose_caps(&mut self) -> Result<()> {
        let caps = Cap::all(&self.config);
        let month = self.budget()?.spent_this_month();
        if caps.iter().any(|cap| cap.is_monthly()) && month.has_unknown_tokens {
            self.warnings.push(format!(
                "some of this month's sessions were cut short, and count only as far as they reported: {month}"
            ));
        }
        if caps.iter().any(|cap| !matches!(cap, Cap::Time(_))) {
            for host in self.hosts.iter().filter(|host| !host.reports_usage_live()) {
                self.warnings.push(format!(
                    "{} reports tokens only when a session ends, so one session can pass a cap; `session-steps` and `session-time` limit it",
                    host.platform.name
                ));
            }
        }
        Ok(())
    }

    /// The model for a story. `None` leaves the choice to the host.
    pub(crate) fn model(&self, host: &Host, complexity: Option<Complexity>) -> Option<String> {
        if host.model.is_some() {
            return host.model.clone();
        }
        let own = self.config.models.get(host.id()).cloned().unwrap_or_default();
        let (own, tier) = match complexity {
            None => return own.balanced,
            Some(Complexity::Low) => (own.fast, "fast"),
            Some(Complexity::Bug | Complexity::Medium) => (own.balanced, "balanced"),
            Some(Complexity::Complex) => (own.strong, "strong"),
        };
        own.or_else(|| host.platform.agents.as_ref()?.models.get(tier).cloned())
    }

    /// Refuses a cap that could be passed unseen with stories of these complexities, or that the
    /// month has reached already.
    pub(crate) fn require_budget(&self, complexities: &[Option<Complexity>]) -> Result<()> {
        for host in &self.hosts {
            for complexity in complexities.iter().chain(&[None]) {
                host.require_measurable(&self.config, self.model(host, *complexity).as_deref())?;
            }
        }
        let budget = self.budget()?;
        budget.require_priced_month()?;
        match budget.reached() {
            Some(cap) if cap.is_monthly() => {
                let spent = budget.spent_this_month();
                Err(Error::new(format!("{}, with {spent}", cap.reason()))
                    .hint("raise it under `[forge]` in skillfoundry.toml, or wait for next month"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn budget(&self) -> Result<Budget> {
        Budget::new(&self.project.env, Some(&self.project.root), self.config.clone())
    }
}

/// The first of the project's hosts that is installed and can run unattended.
fn default_host(project: &Project, platforms: &Platforms, chosen: &[String]) -> Result<String> {
    let mut candidates = Vec::new();
    for word in chosen {
        candidates.extend(platforms.choose(&[word])?);
    }
    let installed = candidates.into_iter().find(|platform| {
        platform.headless.as_ref().is_some_and(|it| project.env.find_program(&it.program).is_some())
    });
    installed.map(|platform| platform.id.clone()).ok_or_else(|| {
        let able = platforms.all().iter().filter(|platform| platform.headless.is_some());
        let able: Vec<&str> = able.map(|platform| platform.id.as_str()).collect();
        Error::new("none of this project's hosts is installed and can run unattended").hint(
            format!("install one of {}, and choose it with `--host`", text::short_list(&able, 12)),
        )
    })
}

fn check_host(project: &Project, host: &Host, warnings: &mut Vec<String>) -> Result<()> {
    let name = &host.platform.name;
    match host.sign_in(&project.env) {
        SignIn::Found => {}
        SignIn::Unknown => {
            warnings.push(format!("no sign-in of {name} was found; its first request will tell"));
        }
        SignIn::Missing => return Err(host.sign_in_error()),
    }
    let home = project.env.home()?;
    let folders = host.platform.skills.iter().flat_map(|skills| &skills.loading.reads);
    let folders: Vec<PathBuf> = folders
        .map(|folder| {
            folder.strip_prefix("~/").map_or(project.root.join(folder), |it| home.join(it))
        })
        .collect();
    let is_missing =
        |skill: &&str| !folders.iter().any(|folder| folder.join(skill).join("SKILL.md").is_file());
    let missing: Vec<&str> = SKILLS.into_iter().filter(is_missing).collect();
    if !missing.is_empty() {
        warnings.push(format!(
            "{name} does not see {}, and will work from the prompts alone; `skillfoundry init -p {}` installs the skills",
            text::short_list(&missing, 3),
            host.id()
        ));
    }
    Ok(())
}
