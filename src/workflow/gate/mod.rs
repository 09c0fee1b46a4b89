//! The gate, which judges a change as pass, warn or block. Whatever it cannot check does not pass.

mod criteria;
mod evidence;
mod flags;
mod leaks;
mod lessons;
mod report;
mod scope;
mod setup;
mod source;
mod stubs;
mod tiers;

pub(crate) use super::change::Scope;
use super::change::export::Export;
use super::change::repo::Repo;
use super::change::texts::Texts;
use super::change::{Change, role};
use super::command::{Control, INSIDE_GATE, Planned, Runner};
use super::project::Project;
use super::settings::Settings;
use super::story::{Board, PinnedStory};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::gate::{GateConfig, Tier};
pub(crate) use evidence::{Freshness, freshness};
pub(crate) use report::{Report, TierReport, TierStatus, Verdict};
pub(crate) use setup::setup;
use tiers::Tiers;

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// With a story that is under way, the default reaches back to where its work began.
    pub scope: Scope,
    pub story: Option<String>,
    /// Only these tiers, which gives no evidence. Empty means all.
    pub tiers: Vec<Tier>,
}

/// Exactly the commands that [`run`] would start, in order. Runs none of them.
pub(crate) fn commands(project: &Project, options: &Options) -> Result<Vec<Planned>> {
    Ok(Case::open(project, options)?.commands())
}

pub(crate) fn run(project: &Project, options: &Options, control: Control) -> Result<Report> {
    if project.env.var(INSIDE_GATE).is_some_and(|root| project.root == std::path::Path::new(root)) {
        return Err(Error::new("a command in `[gate]` runs the gate")
            .hint("take `skillfoundry gate` out of it"));
    }
    let mut case = Case::open(project, options)?;
    let (mut report, mut rewritten) = case.judge(project, control)?;
    // A first build writes lock files, and a formatter the code. What they leave is judged anew.
    if !rewritten.is_empty() && report.verdict != Verdict::Block {
        case = Case::open(project, options)?;
        (report, rewritten) = case.judge(project, control)?;
    }
    if !rewritten.is_empty() && report.verdict != Verdict::Block {
        let message = format!("{} changed while the gate ran", text::short_list(&rewritten, 3));
        let hint = "there is no evidence for content that keeps changing: add what the commands write to `.gitignore`";
        report.flags.push(
            Diagnostic::warning("content-changed", message).in_file(&rewritten[0]).hint(hint),
        );
        report.verdict = Verdict::Warn;
    }
    let is_whole = case.tiers.len() == Tier::ALL.len();
    report.evidence = is_whole && rewritten.is_empty() && report.verdict != Verdict::Block;
    // Any block takes back earlier evidence for the same content.
    if report.evidence || report.verdict == Verdict::Block {
        evidence::keep(&case.change, &report)?;
    }
    lessons::learn(project, &case.change, &report)?;
    report.next = next_step(&report, options, is_whole);
    Ok(report)
}

/// A change, with the settings and the story that judge it.
pub(crate) struct Case {
    change: Change,
    pub settings: Settings,
    pub standard: Option<PinnedStory>,
    tiers: Vec<Tier>,
    /// Whether the change reaches back to the story's claim.
    is_since_claim: bool,
    /// The commit at which the story began, if git no longer has it.
    lost_base: Option<String>,
    scope: Scope,
}

impl Case {
    pub(crate) fn open(project: &Project, options: &Options) -> Result<Self> {
        let standard =
            options.story.as_deref().map(|id| Board::read(project)?.pinned(id)).transpose()?;
        let repo = Repo::of(project)?;
        let start = standard
            .as_ref()
            .and_then(|it| it.start.as_ref().map(|start| start.base.as_deref()))
            .filter(|_| options.scope == Scope::Uncommitted);
        let (mut scope, mut lost_base) = (options.scope.clone(), None);
        match (start, &repo) {
            (Some(Some(base)), Some(repo)) if repo.fork_point(base).is_ok() => {
                scope = Scope::Since(base.into());
            }
            (Some(Some(base)), _) => lost_base = Some(base.to_owned()),
            (Some(None), _) => scope = Scope::All,
            (None, _) => {}
        }
        let change = Change::read(project, repo, &scope)?;
        let mut settings = if start.is_some() {
            Settings::since_head(&change)?
        } else {
            Settings::judging(&change)?
        };
        standard.iter().flat_map(|it| &it.gate).for_each(|pinned| settings.hold_to(pinned));
        let is_chosen = |tier: &Tier| options.tiers.is_empty() || options.tiers.contains(tier);
        let tiers = Tier::ALL.into_iter().filter(is_chosen).collect();
        let is_since_claim = start.is_some();
        Ok(Self { change, settings, standard, tiers, is_since_claim, lost_base, scope })
    }

    pub(crate) fn commands(&self) -> Vec<Planned> {
        planned(&self.settings.config, self.tiers.iter().copied())
    }

    /// The report, and the files that changed on disk meanwhile.
    fn judge(&self, project: &Project, control: Control) -> Result<(Report, Vec<String>)> {
        let (change, content) = (&self.change, self.change.content.fingerprint());
        let export = match &change.repo {
            Some(repo) if change.is_staged && change.on_disk()?.fingerprint() != content => {
                Some(Export::of_index(repo)?)
            }
            _ => None,
        };
        let folder = export.as_ref().map_or(&project.root, |export| &export.root);
        let texts = Texts::read(change, |_| true)?;
        let mut runner = Runner::new(project, folder, &self.settings.config, control)?;
        let all = Tiers::new(self, &texts, folder);
        let tiers = self
            .tiers
            .iter()
            .map(|tier| all.run(*tier, &mut runner))
            .collect::<Result<Vec<_>>>()?;

        let mut flags = flags::find(self, &texts);
        flags.extend(all.finished_stories().filter(|story| !story.is_verified).map(|story| {
            let message =
                format!("{} is marked done, but `story done` did not verify it", story.id);
            Diagnostic::warning("story-unverified", message).in_file(story.path)
        }));
        let verdict = match tiers.iter().map(|tier| tier.status).max() {
            Some(TierStatus::Block) => Verdict::Block,
            Some(TierStatus::Pass) if flags.is_empty() => Verdict::Pass,
            _ => Verdict::Warn,
        };
        let mut rewritten = Vec::new();
        if export.is_none() && !self.commands().is_empty() {
            let after = change.on_disk()?;
            let paths = change.content.differences(&after).into_iter();
            rewritten.extend(paths.filter(|path| role::is_checked(path)).map(String::from));
        }
        let (base, files, next) = (change.base.clone(), change.files.len(), String::new());
        let change = self.describe();
        Ok((
            Report { verdict, tiers, flags, change, base, files, content, evidence: false, next },
            rewritten,
        ))
    }

    fn describe(&self) -> String {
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

fn planned(config: &GateConfig, tiers: impl IntoIterator<Item = Tier>) -> Vec<Planned> {
    let of_tier = |tier| {
        config
            .commands(tier)
            .iter()
            .map(move |it| Planned { tier: Some(tier), command: it.clone() })
    };
    tiers.into_iter().flat_map(of_tier).collect()
}

fn command_for(scope: &Scope) -> String {
    match scope {
        Scope::Uncommitted => "skillfoundry gate".to_owned(),
        Scope::Staged => "skillfoundry gate --staged".to_owned(),
        Scope::Since(reference) => format!("skillfoundry gate --since {reference}"),
        Scope::All => "skillfoundry gate --all".to_owned(),
    }
}

fn next_step(report: &Report, options: &Options, is_whole: bool) -> String {
    let story = options.story.as_ref().map(|id| format!(" --story {id}")).unwrap_or_default();
    let again = command_for(&options.scope) + &story;
    match (report.verdict, &options.story) {
        (Verdict::Block, _) => format!("fix what blocks, then run `{again}`"),
        _ if !is_whole => format!("a partial run is no evidence: run `{again}` before you finish"),
        _ if !report.evidence => format!("stop those files from changing, then run `{again}`"),
        (_, Some(id)) => format!("finish with `skillfoundry story done {id} --token TOKEN`"),
        _ if report.files == 0 && !matches!(options.scope, Scope::Since(_)) => {
            "no file has changed: `skillfoundry gate --since REF` judges what is committed"
                .to_owned()
        }
        (Verdict::Warn, _) => {
            "tell a person of each warning, then commit; any edit needs the gate again".to_owned()
        }
        (Verdict::Pass, _) => "commit the change; any edit needs the gate again".to_owned(),
    }
}
