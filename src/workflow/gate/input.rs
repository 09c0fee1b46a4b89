//! A change, with the settings and the stories that judge it.

use std::path::Path;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::text;
use crate::manifest::gate::Tier;
use crate::workflow::change::repo::Repo;
use crate::workflow::change::scratch::Scratch;
use crate::workflow::change::texts::Texts;
use crate::workflow::change::{Base, Change, ChangedFile, Scope};
use crate::workflow::command::{Control, INSIDE_VERIFICATION, Planned, Runner, Workplace};
use crate::workflow::project::Project;
use crate::workflow::results::Layout;
use crate::workflow::settings::Settings;
use crate::workflow::story::{self, Board, PinnedStory, Status, Story};

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// With a story that is under way, the default reaches back to where its work began.
    pub scope: Scope,
    pub story: Option<String>,
    /// Only these tiers, which gives no evidence. Empty means all.
    pub tiers: Vec<Tier>,
    /// From a caller that has read the change's base ahead of time.
    pub base: Option<Arc<Base>>,
}

pub(crate) struct GateInput<'a> {
    pub project: &'a Project,
    pub change: Change,
    pub settings: Settings,
    /// The story that the caller named.
    pub pinned: Option<PinnedStory>,
    /// The stories that the change marks as done, however it did so.
    pub finished: Vec<Story>,
    pub tiers: Vec<Tier>,
    /// Whether the change is the named story's work, from its claim on.
    pub is_since_claim: bool,
    /// The commit at which the story began, if git no longer has it.
    pub lost_base: Option<String>,
    pub scope: Scope,
}

impl<'a> GateInput<'a> {
    pub(crate) fn open(project: &'a Project, options: &Options) -> Result<Self> {
        let pinned =
            options.story.as_deref().map(|id| Board::read(project)?.pinned(id)).transpose()?;
        let repo = Repo::find(project)?;
        let start = match &pinned {
            Some(pinned) if options.scope == Scope::Uncommitted => pinned.start.as_ref(),
            _ => None,
        };
        let mut scope = options.scope.clone();
        let mut lost_base = None;
        match start.map(|start| &start.base) {
            Some(Some(base)) if repo.as_ref().is_some_and(|it| it.fork_point(base).is_ok()) => {
                scope = Scope::Since(base.clone());
            }
            Some(Some(base)) => lost_base = Some(base.clone()),
            Some(None) => scope = Scope::All,
            None => {}
        }
        let mut change = Change::read_from(project, repo, &scope, options.base.as_deref())?;
        if let Some(since) = start.and_then(|start| start.head.as_ref().or(start.base.as_ref()))
            && lost_base.is_none()
        {
            change.leave_out_pulled(since)?;
        }
        let is_since_claim = start.is_some();
        let mut settings = if is_since_claim {
            Settings::since_head(&change)?
        } else {
            Settings::judging(&change)?
        };
        if let Some(at_claim) = pinned.as_ref().and_then(|pinned| pinned.gate.as_ref()) {
            settings.hold_to(at_claim);
        }
        let is_chosen = |tier: &Tier| options.tiers.is_empty() || options.tiers.contains(tier);
        Ok(Self {
            project,
            finished: finished_stories(&change)?,
            change,
            settings,
            pinned,
            tiers: Tier::ALL.into_iter().filter(is_chosen).collect(),
            is_since_claim,
            lost_base,
            scope,
        })
    }

    /// The same settings, for a `change` that holds the commits alone.
    pub(crate) fn for_commits(&self, change: Change) -> Result<Self> {
        Ok(Self {
            project: self.project,
            finished: finished_stories(&change)?,
            change,
            settings: self.settings.clone(),
            pinned: None,
            tiers: self.tiers.clone(),
            is_since_claim: false,
            lost_base: None,
            scope: self.scope.clone(),
        })
    }

    /// The stories whose criteria are checked.
    pub(crate) fn stories(&self) -> Vec<&Story> {
        match &self.pinned {
            Some(pinned) => vec![&pinned.story],
            None => self.finished.iter().collect(),
        }
    }

    /// The story whose work the change is, if it is under way.
    pub(crate) fn open_story(&self) -> Option<&PinnedStory> {
        if self.is_since_claim { self.pinned.as_ref() } else { None }
    }

    /// Whether a file was changed before the story's claim, and not since.
    pub(crate) fn predates_claim(&self, file: &ChangedFile) -> bool {
        let start = self.pinned.as_ref().and_then(|pinned| pinned.start.as_ref());
        start.and_then(|start| start.changed.get(&file.path)).is_some_and(|id| id == file.id())
    }

    pub(crate) fn tier_commands(&self, tier: Tier) -> Vec<Planned> {
        let planned = |command: &String| Planned { tier: Some(tier), command: command.clone() };
        self.settings.config.commands(tier).iter().map(planned).collect()
    }

    /// The stories' own commands. A gate that one of them has started does not run them again.
    pub(crate) fn verification(&self) -> Vec<Planned> {
        let mut planned = Vec::new();
        if self.is_started_by(INSIDE_VERIFICATION) {
            return planned;
        }
        for command in self.stories().iter().flat_map(|story| story.terms.commands()) {
            let command = Planned { tier: None, command };
            if !planned.contains(&command) {
                planned.push(command);
            }
        }
        planned
    }

    /// Whether a command that was run in this project with this variable has started us.
    pub(crate) fn is_started_by(&self, variable: &str) -> bool {
        self.project.env.var(variable).is_some_and(|root| self.project.root == Path::new(root))
    }

    /// Every command that the chosen tiers need. T0 needs the tests' results.
    pub(crate) fn commands(&self) -> Vec<Planned> {
        let checks_criteria = self.tiers.contains(&Tier::T0) && !self.stories().is_empty();
        let mut commands = if checks_criteria { self.verification() } else { Vec::new() };
        for tier in Tier::ALL {
            if self.tiers.contains(&tier) || (tier == Tier::T3 && checks_criteria) {
                commands.extend(self.tier_commands(tier));
            }
        }
        commands
    }

    pub(crate) fn runner(&self, control: Control<'a>) -> Result<Runner<'a>> {
        let config = &self.settings.config;
        let layout = Layout::new(&self.change.content, &config.results.0);
        Runner::new(self.project, config, layout, control)
    }

    pub(crate) fn work_tree(&self) -> Workplace {
        Workplace { folder: self.project.root.clone(), vars: Vec::new(), label: "" }
    }

    /// Which change is judged, in words.
    pub(crate) fn describe(&self) -> String {
        let change = &self.change;
        let files = text::count(change.files.len(), "file");
        match (&change.repo, &change.base, &self.scope) {
            (None, ..) => format!("{files}, all taken as new since the folder is not in git"),
            (Some(Repo { head: None, .. }), ..) => {
                format!("{files}, all new since there is no commit yet")
            }
            (_, None, _) => format!("{files}, all taken as new"),
            (_, _, Scope::Staged) => format!("{files} staged"),
            (_, Some(base), _) => format!("{files} changed since {}", &base[..base.len().min(10)]),
        }
    }
}

/// `label` is added to the names of the logs.
pub(crate) fn workplace(copy: &Scratch, label: &'static str) -> Workplace {
    Workplace { folder: copy.root.clone(), vars: copy.vars.clone(), label }
}

fn finished_stories(change: &Change) -> Result<Vec<Story>> {
    let done = |path: &str, text: &str| {
        Story::parse(path, text.to_owned()).ok().filter(|story| story.status == Status::Done)
    };
    let texts = Texts::read(change, |file| story::prd_of(&file.path).is_some())?;
    let open_before = texts.files.iter().filter(|text| done(&text.file.path, &text.old).is_none());
    Ok(open_before.filter_map(|text| done(&text.file.path, &text.new)).collect())
}
