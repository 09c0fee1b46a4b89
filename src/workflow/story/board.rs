//! All the stories of a project, with where each one stands.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::file::{self, Status, Story};
use super::ledger::{Lease, Ledger, LedgerDir, Record};
use super::lost;
use super::overlap::files_overlap;
use super::terms::Check;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::graph;
use crate::model::frontmatter;
use crate::sys::file_lock::FileLock;
use crate::workflow::change::repo::Repo;
use crate::workflow::prd::{self, Clause, Prd, Prds};
use crate::workflow::project::{Project, STORIES};

pub(crate) struct Board<'a> {
    pub project: &'a Project,
    pub prds: Prds,
    /// In order of number.
    pub stories: Vec<Story>,
    /// A story with an error among these cannot be claimed or finished.
    pub problems: Vec<Diagnostic>,
    pub(super) ledger: Ledger,
    /// For each path with an error, the first one.
    faulty: HashMap<String, usize>,
    /// The places of the stories that had a live lease when the board was read.
    claimed: Vec<usize>,
    ledger_dir: LedgerDir,
    _lock: Option<FileLock>,
}

/// Why a pending story cannot be claimed yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Obstacle {
    InvalidStory(Box<Diagnostic>),
    InvalidPrd {
        prd: String,
        error: Box<Diagnostic>,
    },
    /// A story that it depends on is not done.
    Needs {
        story: String,
        status: Status,
    },
    /// A story that it depends on is done, but on a branch that this one lacks.
    Unmerged {
        story: String,
    },
    /// A story that is claimed may change the same files.
    SharesFiles {
        story: String,
    },
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidStory(error) => error.fmt(f),
            Self::InvalidPrd { prd, error } => write!(f, "the PRD `{prd}` is not valid: {error}"),
            Self::Needs { story, status: Status::Pending | Status::Claimed } => {
                write!(f, "needs {story}")
            }
            Self::Needs { story, status } => write!(f, "needs {story}, which is {status}"),
            Self::SharesFiles { story } => write!(f, "shares files with {story}, which is claimed"),
            Self::Unmerged { story } => write!(f, "needs {story}, which is done on another branch"),
        }
    }
}

impl<'a> Board<'a> {
    /// Writes nothing.
    pub(crate) fn read(project: &'a Project) -> Result<Self> {
        Self::load(project, LedgerDir::find(project, Repo::find(project)?.as_ref())?, None)
    }

    /// No other process changes a story until this is dropped.
    pub(crate) fn lock(project: &'a Project) -> Result<Self> {
        Self::lock_in(project, LedgerDir::find(project, Repo::find(project)?.as_ref())?)
    }

    pub(super) fn lock_in(project: &'a Project, ledger_dir: LedgerDir) -> Result<Self> {
        let lock = ledger_dir.lock()?;
        Self::load(project, ledger_dir, Some(lock))
    }

    fn load(project: &'a Project, ledger_dir: LedgerDir, lock: Option<FileLock>) -> Result<Self> {
        let mut ledger = ledger_dir.read()?;
        let mut stories = Vec::new();
        let mut problems = Vec::new();
        for folder in project.names_in(STORIES)? {
            for name in project.names_in(&format!("{STORIES}/{folder}"))? {
                let path = format!("{STORIES}/{folder}/{name}");
                if file::prd_of(&path).is_none() {
                    continue;
                }
                // Even a file that cannot be read keeps its number.
                if name.starts_with("STORY-") {
                    ledger.last_number =
                        ledger.last_number.max(file::number_in(&name).unwrap_or(0));
                }
                match read_story(project, &path) {
                    Ok(story) => stories.push(story),
                    Err(problem) => problems.push(problem.in_file(path)),
                }
            }
        }
        stories.sort_by_key(|story| story.number);
        ledger.last_number = ledger.last_number.max(stories.last().map_or(0, |story| story.number));
        lost::reopen(project, &stories, &mut ledger)?;
        let prds = Prds::read(project)?;
        let faulty = HashMap::new();
        let mut board = Self {
            project,
            prds,
            stories,
            problems,
            ledger,
            faulty,
            claimed: Vec::new(),
            ledger_dir,
            _lock: lock,
        };
        let is_claimed = |at: &usize| board.live_lease(&board.stories[*at]).is_some();
        board.claimed = (0..board.stories.len()).filter(is_claimed).collect();
        board.check();
        Ok(board)
    }

    pub(crate) fn save(&self) -> Result<()> {
        self.ledger_dir.write(&self.ledger)
    }

    fn check(&mut self) {
        let mut found = Vec::new();
        for pair in self.stories.windows(2).filter(|pair| pair[0].number == pair[1].number) {
            for (story, other) in [(&pair[0], &pair[1]), (&pair[1], &pair[0])] {
                let message = format!("`{}` also has the id `{}`", other.path, story.id);
                found.push(story.fault(
                    "duplicate-id",
                    "id",
                    message,
                    "give one of them a new number",
                ));
            }
        }
        let open = |story: &&Story| !self.status(story).is_finished();
        self.stories.iter().filter(open).for_each(|story| found.extend(self.faults(story)));
        let needs =
            |story: &Story| story.depends_on.iter().filter_map(|id| self.place_of(id)).collect();
        for cycle in graph::cycles(&self.stories.iter().map(needs).collect::<Vec<_>>()) {
            let path = graph::describe(&cycle, |at| &self.stories[at].id);
            let message = format!("stories depend on each other: {path}");
            let first = &self.stories[cycle[0]];
            found.push(first.fault(
                "dependency-cycle",
                "depends-on",
                message,
                "drop one dependency",
            ));
        }
        self.problems.extend(found);
        for (at, problem) in self.problems.iter().enumerate().filter(|(_, it)| prd::is_error(it)) {
            self.faulty.entry(problem.path.clone()).or_insert(at);
        }
    }

    /// What keeps a story from being built and checked.
    pub(crate) fn faults(&self, story: &Story) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut fault =
            |rule, key, message, hint| found.push(story.fault(rule, key, message, hint));
        match self.prds.get(&story.prd) {
            Err(error) => fault("missing-prd", "id", error.message, "name the folder after a PRD"),
            Ok(prd) => {
                for id in story.covers.iter().filter(|id| prd.requirement(id).is_none()) {
                    let message = format!("`{}` has no requirement `{id}`", prd.path);
                    fault("dangling-id", "covers", message, "cover ids from its `Requirements`");
                }
                for id in story.prd_criteria.iter().filter(|id| prd.criterion(id).is_none()) {
                    let message = format!("`{}` has no criterion `{id}`", prd.path);
                    fault("dangling-id", "ac", message, "name ids from its `Acceptance criteria`");
                }
            }
        }
        for id in story.depends_on.iter().filter(|id| self.place_of(id).is_none()) {
            let message = format!("there is no story `{id}`");
            fault("dangling-id", "depends-on", message, "`skillfoundry story list` shows the ids");
        }
        let needs_verification = story.terms.criteria.iter().any(|it| it.check() == Check::Default);
        if needs_verification && story.terms.verify.is_empty() {
            let message = "a story needs a verification command".into();
            fault(
                "invalid-story",
                "verify",
                message,
                "give one that fails until the story is built",
            );
        }
        let mut ids = HashSet::new();
        if let Some(twice) =
            story.terms.criteria.iter().find(|criterion| !ids.insert(&criterion.id))
        {
            let message = format!("two criteria have the id `{}`", twice.id);
            fault("duplicate-id", "id", message, "number each criterion");
        } else if ids.is_empty() {
            let message = "a story needs an acceptance criterion".into();
            fault("invalid-story", "id", message, "list them under `## Acceptance criteria`");
        }
        found
    }

    pub(crate) fn place_of(&self, reference: &str) -> Option<usize> {
        let number = file::number_in(reference)?;
        self.stories.binary_search_by_key(&number, |story| story.number).ok()
    }

    pub(crate) fn get(&self, reference: &str) -> Result<&Story> {
        let number = file::number_in(reference);
        let names_it =
            |problem: &&Diagnostic| number.is_some() && file::number_in(&problem.path) == number;
        match (self.place_of(reference), self.problems.iter().find(names_it)) {
            (Some(at), Some(problem)) if problem.rule == "duplicate-id" && self.has_twin(at) => {
                Err(problem.clone().into())
            }
            (Some(at), _) => Ok(&self.stories[at]),
            (None, Some(problem)) => Err(problem.clone().into()),
            (None, None) => Err(Error::new(format!("there is no story `{reference}`"))
                .hint("`skillfoundry story list` shows the ids")),
        }
    }

    fn has_twin(&self, at: usize) -> bool {
        self.stories.iter().filter(|story| story.number == self.stories[at].number).count() > 1
    }

    /// Refuses a story that has an error, or whose PRD has.
    pub(crate) fn require_sound(&self, story: &Story) -> Result<()> {
        match self.faulty.get(&story.path) {
            Some(at) => Err(self.problems[*at].clone().into()),
            None => self.prds.valid(&story.prd).map(drop),
        }
    }

    pub(crate) fn record(&self, story: &Story) -> Option<&Record> {
        self.ledger.record(story)
    }

    pub(crate) fn live_lease(&self, story: &Story) -> Option<&Lease> {
        self.record(story)?.lease.as_ref().filter(|lease| lease.is_live())
    }

    /// The ledger knows of other work trees, and is not swayed by an edit to `status:`.
    pub(crate) fn status(&self, story: &Story) -> Status {
        let known = self.record(story).map_or(Status::Pending, |record| record.status);
        match (story.status, known) {
            _ if self.live_lease(story).is_some() => Status::Claimed,
            (Status::Done, _) if story.is_verified => Status::Done,
            (Status::Done | Status::Claimed, Status::Claimed)
            | (Status::Claimed, Status::Pending) => Status::Pending,
            (written, Status::Pending | Status::Claimed) | (written @ Status::Dropped, _) => {
                written
            }
            (_, known) => known,
        }
    }

    /// Why a pending story cannot be claimed yet.
    pub(crate) fn obstacle(&self, story: &Story) -> Option<Obstacle> {
        if let Some(at) = self.faulty.get(&story.path) {
            return Some(Obstacle::InvalidStory(Box::new(self.problems[*at].clone())));
        }
        if let Some(error) = self.prds.get(&story.prd).ok().and_then(Prd::first_error) {
            let error = Box::new(error.clone());
            return Some(Obstacle::InvalidPrd { prd: story.prd.clone(), error });
        }
        let unmet = |needed: &Story| match self.status(needed) {
            Status::Done if needed.status == Status::Done => None,
            Status::Done => Some(Obstacle::Unmerged { story: needed.id.clone() }),
            status => Some(Obstacle::Needs { story: needed.id.clone(), status }),
        };
        let direct =
            story.depends_on.iter().filter_map(|id| Some(&self.stories[self.place_of(id)?]));
        let earlier = (self.prds.get(&story.prd).into_iter().flat_map(|prd| &prd.depends_on))
            .filter_map(|name| self.prds.get(name).ok())
            .flat_map(|prd| self.stories.iter().filter(|other| other.prd == prd.id))
            .filter(|other| self.status(other) != Status::Dropped);
        direct.chain(earlier).find_map(unmet).or_else(|| {
            let mut claimed = self.claimed.iter().map(|at| &self.stories[*at]);
            let other = claimed.find(|other| {
                other.number != story.number
                    && files_overlap(&other.terms.files, &story.terms.files)
            })?;
            Some(Obstacle::SharesFiles { story: other.id.clone() })
        })
    }

    pub(crate) fn is_ready(&self, story: &Story) -> bool {
        self.status(story) == Status::Pending && self.obstacle(story).is_none()
    }

    /// The stories of one PRD, or of all.
    pub(crate) fn stories_of(&self, prd: Option<&str>) -> Result<Vec<&Story>> {
        let id = prd.map(|prd| self.prds.get(prd).map(|prd| &prd.id)).transpose()?;
        Ok(self.stories.iter().filter(|story| id.is_none_or(|id| story.prd == *id)).collect())
    }

    /// The problems in the stories of one PRD, or of all.
    pub(crate) fn problems_of(&self, prd: Option<&str>) -> Result<Vec<Diagnostic>> {
        let id = prd.map(|prd| self.prds.get(prd).map(|prd| prd.id.as_str())).transpose()?;
        let is_wanted = |problem: &&Diagnostic| id.is_none() || file::prd_of(&problem.path) == id;
        Ok(self.problems.iter().filter(is_wanted).cloned().collect())
    }

    /// A PRD's stories, without the dropped ones.
    pub(crate) fn planned(&self, prd: &Prd) -> impl Iterator<Item = &Story> {
        self.stories.iter().filter(|it| it.prd == prd.id && self.status(it) != Status::Dropped)
    }

    /// The requirements that no story covers.
    pub(crate) fn uncovered<'p>(&self, prd: &'p Prd) -> impl Iterator<Item = &'p Clause> {
        let covered: HashSet<&String> = self.planned(prd).flat_map(|story| &story.covers).collect();
        let requirements = prd.requirements.iter();
        requirements.filter(move |it| it.id.as_ref().is_some_and(|id| !covered.contains(id)))
    }

    /// The PRD's criteria that no story has.
    pub(crate) fn untraced<'p>(&self, prd: &'p Prd) -> impl Iterator<Item = &'p Clause> {
        prd.criteria.iter().filter(|criterion| !self.planned(prd).any(|story| story.has(criterion)))
    }
}

fn read_story(project: &Project, path: &str) -> Result<Story, Box<Diagnostic>> {
    let text = prd::read_document(project, path)?;
    if !text.trim().is_empty() && frontmatter::locate(&text) == Err(frontmatter::Absent::NoFence) {
        let warning =
            Diagnostic::warning("not-a-story", "it has no frontmatter, so it is not in the queue");
        return Err(warning.hint("`skillfoundry story new` writes a story that is").into());
    }
    Story::parse(path, text)
}
