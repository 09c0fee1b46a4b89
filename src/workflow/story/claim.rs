//! Handing a story to one worker at a time.

use serde::Serialize;

use super::board::{Board, Obstacle};
use super::brief::Brief;
use super::file::{NO_COMMIT, Status, Story};
use super::ledger::{Lease, Pinned, Record, Start};
use super::next_step::NextStep;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::manifest::gate::GateConfig;
use crate::sys::random::random_id;
use crate::user::activity;
use crate::workflow::change::repo::Repo;
use crate::workflow::change::{Change, Scope};
use crate::workflow::project::Project;
use crate::workflow::settings::Settings;
use crate::workflow::store;

pub(crate) const LEASE_SECONDS: u32 = 3600;

#[derive(Debug, Clone)]
pub(crate) struct ClaimOptions {
    /// This story, and not the next that is ready.
    pub story: Option<String>,
    pub prd: Option<String>,
    pub lease_seconds: u32,
    /// A name for `list` to show.
    pub holder: Option<String>,
    /// Whether to end another's lease on `story`.
    pub take_over: bool,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Claim {
    /// `None` if no story is ready, and then `next` says why.
    pub story: Option<Brief>,
    pub token: Option<String>,
    pub expires: Option<String>,
    pub warnings: Vec<Diagnostic>,
    #[serde(skip)]
    pub next: NextStep,
}

impl Claim {
    fn none(next: NextStep) -> Self {
        Self { story: None, token: None, expires: None, warnings: Vec::new(), next }
    }

    /// The story with its brief, and no lease yet.
    fn offer(board: &Board, story: &Story, next: NextStep) -> Result<Self> {
        let prd = board.prds.get(&story.prd)?;
        let mut claim = Self { story: Some(board.brief(story)?), ..Self::none(next) };
        if prd.approved.is_none() {
            let message = format!("the PRD `{}` is not approved", prd.id);
            let hint = "once a person has approved it, add `approved: DATE` to its frontmatter";
            let warning = Diagnostic::warning("unapproved-prd", message);
            claim.warnings.push(warning.in_file(&prd.path).hint(hint));
        }
        Ok(claim)
    }

    /// Fills in the slow parts of the brief. Call without the board's lock.
    fn with_context(mut self, project: &Project) -> Self {
        if let Some(brief) = &mut self.story {
            brief.add_context(project, None);
        }
        self
    }
}

/// The story that `claim` would give. Writes nothing in the project.
pub(crate) fn next(project: &Project, prd: Option<&str>) -> Result<Claim> {
    let board = Board::read(project)?;
    let next = board.next_step(prd)?;
    Ok(match board.stories_of(prd)?.into_iter().find(|story| board.is_ready(story)) {
        Some(story) => Claim::offer(&board, story, next)?.with_context(project),
        None => Claim::none(next),
    })
}

pub(crate) fn claim(project: &Project, options: &ClaimOptions) -> Result<Claim> {
    if options.lease_seconds == 0 {
        return Err(Error::new("a lease must last at least a second"));
    }
    let change = Change::read(project, Repo::find(project)?, &Scope::Uncommitted)?;
    let gate = Settings::judging(&change)?.config;

    let mut board = Board::lock(project)?;
    let story = match choose(&board, options)? {
        Ok(story) => story.clone(),
        Err(next) => return Ok(Claim::none(next)),
    };
    let token = random_id(24);
    let holder = options.holder.as_deref().map(|name| store::shortened(name, 60));
    let mut event =
        if board.live_lease(&story).is_some() { "Taken over" } else { "Claimed" }.to_owned();
    if let Some(holder) = &holder {
        event = format!("{event} by {holder}");
    }
    let lease = Lease::new(&token, options.lease_seconds, holder);
    let expires = Some(store::to_the_second(lease.expires));
    let next =
        NextStep::Build { story: story.id.clone(), token: token.clone(), expires: expires.clone() };
    let claim = Claim { token: Some(token), expires, ..Claim::offer(&board, &story, next)? };

    let record = board.ledger.record_mut(&story);
    // The start outlasts a retry, so that work committed in an earlier attempt is still judged.
    if record.checkout != project.root || record.start.is_none() {
        record.start = Some(start(&story, &change));
    }
    if record.status != Status::Claimed || record.pinned.is_none() {
        for difference in pin(record, &story, gate) {
            event = format!("{event}; since the last attempt it {difference}");
        }
    }
    record.status = Status::Claimed;
    record.lease = Some(lease);
    record.run_branch = None;
    record.checkout.clone_from(&project.root);
    let base = record.start.as_ref().and_then(|start| start.base.as_deref()).unwrap_or(NO_COMMIT);
    story.record(project, &[("status", Some("claimed")), ("base", Some(base))], &event)?;
    board.save()?;
    drop(board);
    activity::record(&project.env, Some(&project.root), activity::Event::Claim { story: story.id });
    Ok(claim.with_context(project))
}

fn start(story: &Story, uncommitted: &Change) -> Start {
    let code = uncommitted.files.iter().filter(|file| file.is_code);
    Start {
        base: story.base.clone().or(uncommitted.base.clone()).filter(|base| base != NO_COMMIT),
        head: uncommitted.base.clone(),
        changed: code.map(|file| (file.path.clone(), file.id().to_owned())).collect(),
    }
}

/// Records the story's terms and the gate's settings, and says how they differ from the last claim's.
fn pin(record: &mut Record, story: &Story, gate: GateConfig) -> Vec<String> {
    let mut pinned = Pinned { terms: story.terms.clone(), gate, loosened: Vec::new() };
    let mut differences = Vec::new();
    if let Some(earlier) = record.pinned.take() {
        differences = story.terms.loosened_since(&earlier.terms);
        pinned.loosened = [earlier.loosened, differences.clone()].concat();
        if earlier.gate != pinned.gate {
            differences.push("has other `[gate]` settings".to_owned());
        }
    }
    record.pinned = Some(pinned);
    differences
}

/// The story to claim, or what to do since there is none.
fn choose<'a>(board: &'a Board, options: &ClaimOptions) -> Result<Result<&'a Story, NextStep>> {
    let prd = options.prd.as_deref();
    let Some(story) = options.story.as_deref().map(|id| board.get(id)).transpose()? else {
        return Ok(match board.stories_of(prd)?.into_iter().find(|story| board.is_ready(story)) {
            Some(story) => Ok(story),
            None => Err(board.next_step(prd)?),
        });
    };
    board.require_sound(story)?;
    let status = board.status(story);
    // Whoever names a story has chosen to share its files.
    let is_free = matches!(board.obstacle(story), None | Some(Obstacle::SharesFiles { .. }));
    if (status == Status::Pending && is_free) || (status == Status::Claimed && options.take_over) {
        return Ok(Ok(story));
    }
    Ok(Err(NextStep::Unavailable {
        story: story.id.clone(),
        status,
        note: board.note(story).map(|note| note.to_string()),
        then: Box::new(board.next_step(prd)?),
    }))
}
