//! What a run will do, worked out without changing anything.

use std::collections::HashSet;

use tempfile::TempDir;

use super::git::{self, Git};
use super::settings::Settings;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::manifest::gate::{GateConfig, Tier};
use crate::manifest::{self, Manifest};
use crate::sys::background::both;
use crate::sys::{files, git_objects};
use crate::workflow::change::role;
use crate::workflow::coverage;
use crate::workflow::prd::{self, Prd};
use crate::workflow::project::{PRDS, Project, STORIES};
use crate::workflow::story::{Board, Complexity, Status, Story};

pub(crate) struct Plan {
    pub prd: Prd,
    pub branch: String,
    /// The branch's commit, if an earlier run made it.
    pub branch_head: Option<String>,
    /// The commit that the run builds on.
    pub start: String,
    /// The PRD, stories and manifest in the user's checkout that are new to the branch.
    pub imports: Vec<String>,
    /// As they will be on the branch, without the dropped ones. Empty if the host is to write them.
    pub stories: Vec<Story>,
    pub gate: GateConfig,
    pub warnings: Vec<String>,
}

impl Plan {
    pub(crate) fn new(settings: &Settings, prd: Option<&str>) -> Result<Self> {
        let git = Git::new(settings, None);
        let (uncommitted, plan) =
            both(|| uncommitted_warning(&git), || Self::from_commits(settings, &git, prd));
        let mut plan = plan?;
        plan.warnings.extend(uncommitted?);
        let complexities = if plan.stories.is_empty() {
            [Complexity::Low, Complexity::Medium, Complexity::Complex].map(Some).to_vec()
        } else {
            plan.open_stories().map(Story::complexity).collect::<Result<_>>()?
        };
        if plan.has_work() {
            settings.require_budget(&complexities)?;
        }
        Ok(plan)
    }

    fn from_commits(settings: &Settings, git: &Git, prd: Option<&str>) -> Result<Self> {
        let prd = choose_prd(&settings.project, prd)?;
        let branch = format!("forge/{}", prd.id);
        if git.repo.ask(&["check-ref-format", "--branch", &branch])?.is_none() {
            return Err(Error::new(format!("`{branch}` cannot be the name of a branch"))
                .hint(format!("rename `{}`, with only letters, digits and hyphens", prd.path)));
        }
        let branch_head = git.branch_head(&branch)?;
        if branch_head.is_some() {
            git.require_not_checked_out(&branch)?;
        }
        let mut warnings = Vec::new();
        let start = match &branch_head {
            Some(head) if !git.is_ancestor(head, &settings.head)? => {
                if !git.is_ancestor(&settings.head, head)? {
                    warnings.push(format!(
                        "`{branch}` lacks commits that your branch has; merge them into it if the stories need them"
                    ));
                }
                head.clone()
            }
            _ => settings.head.clone(),
        };
        let gate = GateConfig::default();
        let mut plan = Self {
            prd,
            branch,
            branch_head,
            start,
            imports: Vec::new(),
            stories: Vec::new(),
            gate,
            warnings,
        };
        plan.read_documents(settings, git)?;
        Ok(plan)
    }

    pub(crate) fn open_stories(&self) -> impl Iterator<Item = &Story> {
        self.stories.iter().filter(|story| story.status != Status::Done)
    }

    pub(crate) fn has_work(&self) -> bool {
        self.stories.is_empty() || self.open_stories().next().is_some()
    }

    pub(crate) fn gate_commands(&self) -> Vec<String> {
        Tier::ALL.iter().flat_map(|tier| self.gate.commands(*tier)).cloned().collect()
    }

    /// Every command of the project's that the run may start, each once.
    pub(crate) fn commands(&self, settings: &Settings) -> Vec<String> {
        let verify = self.open_stories().flat_map(|story| story.terms.commands());
        let mut commands = settings.config.setup.0.clone();
        commands.extend(self.gate_commands().into_iter().chain(verify));
        let mut seen = HashSet::new();
        commands.retain(|command| seen.insert(command.clone()));
        commands
    }

    /// The run's documents that are not committed in the user's checkout. The branch has them too,
    /// so git refuses to merge it while they are there.
    pub(crate) fn uncommitted_documents(&self, settings: &Settings) -> Result<Vec<String>> {
        let mut status = settings.repo.git();
        status.args([
            "--literal-pathspecs",
            "status",
            "--porcelain",
            "-z",
            "-uall",
            "--no-renames",
        ]);
        let status = git::text(status.arg("--").args(self.documents()))?;
        let changed = git::entries(&status).map(|entry| &entry[3 + settings.repo.prefix.len()..]);
        let changed: Vec<&str> = changed.collect();
        let is_changed = |place: &String| changed.iter().any(|path| role::is_within(path, place));
        Ok(self.documents().into_iter().filter(is_changed).collect())
    }

    /// The manifest, the PRD and the folder of its stories.
    fn documents(&self) -> [String; 3] {
        [manifest::FILE.to_owned(), self.prd.path.clone(), self.stories_folder()]
    }

    pub(crate) fn stories_folder(&self) -> String {
        format!("{STORIES}/{}", self.prd.id)
    }

    /// Reads the PRD, its stories and the gate as they will be on the branch.
    fn read_documents(&mut self, settings: &Settings, git: &Git) -> Result<()> {
        let (copy, changed) = both(
            || Documents::of_commit(git, &settings.project, &self.start),
            || self.changed_by_user(settings, git),
        );
        let copy = copy?;
        for path in changed? {
            let target = copy.project.root.join(&path);
            if is_done(&path, files::read_text(&target)?) {
                continue;
            }
            let own = files::read_text(&settings.project.root.join(&path))?;
            if is_done(&path, own.clone()) {
                // Its file alone would claim work that the branch does not have.
                let message =
                    format!("`{path}` is done in your checkout, but not where the run starts");
                return Err(Error::new(message).hint(format!(
                    "commit its work, and merge that into `{}` if the branch exists",
                    self.branch
                )));
            }
            files::write_atomically(&target, own.unwrap_or_default().as_bytes())?;
            self.imports.push(path);
        }
        if !copy.project.root.join(&self.prd.path).is_file() {
            return Err(Error::new(format!("git ignores `{}`", self.prd.path)).hint(
                "the PRD and its stories are committed to the branch, so stop ignoring them",
            ));
        }
        let board = Board::read(&copy.project)?;
        self.prd = board.prds.valid(&self.prd.id)?.clone();
        if let Some(problem) =
            board.problems_of(Some(&self.prd.id))?.into_iter().find(prd::is_error)
        {
            return Err(problem.into());
        }
        self.stories = board.planned(&self.prd).cloned().collect();
        if let Some(story) =
            self.stories.iter().find(|it| it.status == Status::Done && !it.is_verified)
        {
            return Err(Error::new(format!(
                "{} is marked done, but no gate verified it",
                story.id
            ))
            .hint(format!("set `status: pending` in `{}`, or drop the story", story.path)));
        }
        let survey = coverage::survey(&copy.project, std::slice::from_ref(&self.prd.id))?;
        let gaps = survey.diagnostics.into_iter().filter(prd::is_error);
        self.warnings.extend(gaps.map(|gap| gap.message));
        self.gate = Manifest::read(&copy.project.root)?.unwrap_or_default().gate;
        if self.gate.commands(Tier::T3).is_empty() {
            return Err(Error::new("the gate has no test command, so nothing could prove a story")
                .hint("run `skillfoundry gate --setup`"));
        }
        Ok(())
    }

    /// The documents in the user's checkout whose content the branch has never had.
    fn changed_by_user(&self, settings: &Settings, git: &Git) -> Result<Vec<String>> {
        let documents = self.documents();
        let places = documents.each_ref().map(String::as_str);
        let ask = |args: &[&str], paths: &[&str]| {
            git::text(git.command_in(&settings.project.root).args(args).arg("--").args(paths))
        };
        let listed =
            ask(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], &places)?;
        let mut paths: Vec<&str> = git::entries(&listed).collect();
        paths.dedup();
        // A link could bring a file from outside the project onto the branch.
        let is_plain = |path: &str| {
            settings.project.root.join(path).symlink_metadata().is_ok_and(|it| it.is_file())
        };
        paths.retain(|path| is_document(path) && is_plain(path));
        let mut known = ask(&["ls-tree", "-r", &self.start], &places)?;
        if self.start != settings.head {
            let range = format!("{}..{}", settings.head, self.start);
            known += &ask(&["log", "--format=", "--raw", "--no-abbrev", &range], &places)?;
        }
        let ids = ask(&["hash-object"], &paths)?;
        let changed = paths.iter().zip(ids.lines()).filter(|(_, id)| !known.contains(id));
        Ok(changed.map(|(path, _)| (*path).to_owned()).collect())
    }
}

fn uncommitted_warning(git: &Git) -> Result<Option<String>> {
    let status = git.run(&["status", "--porcelain", "-z", "--no-renames"])?;
    let is_imported = |path: &str| {
        path.strip_prefix(&git.repo.prefix).is_some_and(|path| {
            path == manifest::FILE
                || [PRDS, STORIES].iter().any(|it| path.starts_with(it) || it.starts_with(path))
        })
    };
    let mut paths: Vec<&str> = git::entries(&status).map(|entry| &entry[3..]).collect();
    paths.retain(|path| !is_imported(path));
    if paths.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "uncommitted changes are not part of the run: {}",
        text::short_list(&paths, 3)
    )))
}

fn is_document(path: &str) -> bool {
    path == manifest::FILE || role::extension(path) == "md"
}

fn is_done(path: &str, text: Option<String>) -> bool {
    let story = text.and_then(|text| Story::parse(path, text).ok());
    story.is_some_and(|story| story.status == Status::Done && story.is_verified)
}

/// A temporary copy of a commit's PRDs, stories and manifest, with no ledger.
pub(super) struct Documents {
    pub project: Project,
    _folder: TempDir,
}

impl Documents {
    pub(super) fn of_commit(git: &Git, project: &Project, commit: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let root = files::resolve(folder.path())?;
        let mut list = git.command_in(&project.root);
        list.args(["ls-tree", "-r", "-z", commit, "--", manifest::FILE, PRDS, STORIES]);
        let listed = git::text(&mut list)?;
        let mut ids = Vec::new();
        let mut paths = Vec::new();
        // Each entry is `MODE TYPE ID\tPATH`.
        for (details, path) in git::entries(&listed).filter_map(|entry| entry.split_once('\t')) {
            if details.starts_with("100") && is_document(path) {
                ids.extend(details.rsplit(' ').next());
                paths.push(RelPath::new(path)?);
            }
        }
        git_objects::read_each(git.command_in(&project.root), &ids, |at, _, content| {
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes)?;
            files::write_atomically(&root.join(paths[at].as_str()), &bytes)
        })?;
        Ok(Self { project: Project { root, env: project.env.clone() }, _folder: folder })
    }
}

/// The named PRD, or else the only approved one with work left.
fn choose_prd(project: &Project, name: Option<&str>) -> Result<Prd> {
    let board = Board::read(project)?;
    let prd = match (name, &board.prds.0[..]) {
        (Some(name), _) => board.prds.get(name)?,
        (None, []) => {
            return Err(Error::new(format!("there is no PRD in `{PRDS}/`")).hint(
                "draft one with `skillfoundry forge --idea TEXT`, or `skillfoundry prd new TITLE`",
            ));
        }
        (None, [only]) => only,
        (None, all) => {
            let is_open = |prd: &&Prd| {
                let mut stories = board.planned(prd).peekable();
                prd.approved.is_some()
                    && (stories.peek().is_none() || stories.any(|it| it.status != Status::Done))
            };
            let [only] = all.iter().filter(is_open).collect::<Vec<_>>()[..] else {
                let ids: Vec<&str> = all.iter().map(|prd| prd.id.as_str()).collect();
                return Err(Error::new("it is not clear which PRD to build")
                    .hint(format!("name one of {}", text::short_list(&ids, 12))));
            };
            only
        }
    };
    board.prds.valid(&prd.path)?;
    if prd.approved.is_none() {
        let today = jiff::Zoned::now().date();
        return Err(Error::new(format!("the PRD `{}` is not approved", prd.id))
            .hint(format!("read `{}`, and add `approved: {today}` to its frontmatter", prd.path)));
    }
    Ok(prd.clone())
}
