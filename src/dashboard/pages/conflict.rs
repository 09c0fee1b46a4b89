//! An item's clashes, and settling them.
//!
//! The planner asks about one clash at a time, and stops at the first that is held. To see them
//! all, a plan that is never applied keeps the user's text wherever the form has no answer.

use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::text;
use crate::dashboard::app::Visit;
use crate::dashboard::change;
use crate::dashboard::html::diff::{Changes, Span, marked};
use crate::dashboard::reply::{Failure, Notice, Reply, Response};
use crate::dashboard::request::Params;
use crate::dashboard::site::Site;
use crate::engine::{Request, Session};
use crate::merge::Clash;
use crate::model::item::ItemId;
use crate::model::risk::Risk;
use crate::ops::{diff, status};
use crate::plan::{Answer, Plan, Question};
use crate::render::frame;

/// A question of the planner's, as its form shows it.
#[derive(Serialize)]
struct Asked {
    /// The name of its field. It is a digest of the question, so an answer fits no other.
    key: String,
    file: String,
    why: String,
    ours_label: String,
    theirs_label: String,
    line: Option<usize>,
    /// Before, ours and theirs. `None` if the file must be taken whole from one side.
    sides: Option<[Vec<Span>; 3]>,
    /// What the field for a text of the user's own starts with.
    draft: String,
    choice: Option<String>,
}

/// A plan for one item, with the questions that it raised.
struct Trial {
    command: &'static str,
    plan: Plan,
    asked: Vec<Asked>,
}

impl Trial {
    /// Copies that disagree are settled by `sync`, before upstream's change is looked at.
    /// Without `answers`, it is only for showing.
    fn new(site: &Site, session: &Session, id: &ItemId, answers: Option<&Params>) -> Result<Self> {
        let is_view = answers.is_none();
        let no_answers = Params::default();
        let answers = answers.unwrap_or(&no_answers);
        let only = vec![id.qualified()];
        let sync = Request { only: only.clone(), is_view, ..Request::default() };
        let trial = Self::run(site, session, "sync", &sync, answers)?;
        if trial.asked.is_empty() {
            // The form shows what the item would newly run, so settling accepts that too.
            let update = Request { accepted: only.clone(), is_view, ..change::update(only) };
            return Self::run(site, session, "update", &update, answers);
        }
        Ok(trial)
    }

    fn run(
        site: &Site,
        session: &Session,
        command: &'static str,
        request: &Request,
        answers: &Params,
    ) -> Result<Self> {
        let asked = Mutex::new(Vec::<Asked>::new());
        let resolver = |question: &Question| {
            let mut shown = Asked::new(question);
            let answer = shown.take_answer(question.clash, answers);
            let mut asked = asked.lock().unwrap_or_else(PoisonError::into_inner);
            if !asked.iter().any(|known| known.key == shown.key) {
                asked.push(shown);
            }
            answer.unwrap_or(Answer::Ours)
        };
        let plan = session.plan(request, &site.sources, &resolver, None)?;
        let asked = asked.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self { command, plan, asked })
    }

    fn risks(&self) -> impl Iterator<Item = &Risk> {
        self.plan.outcomes.iter().flat_map(|outcome| &outcome.risks)
    }

    fn command_line(&self, site: &Site, id: &ItemId) -> String {
        let name = id.qualified();
        if self.risks().any(Risk::needs_acceptance) {
            return site.layer_command(&[self.command, &name, "--accept", &name]);
        }
        site.layer_command(&[self.command, &name])
    }

    fn stamp(&self) -> String {
        let keys = self.asked.iter().map(|asked| asked.key.clone());
        Digest::of_all(keys.chain([change::stamp(&self.plan)])).to_string()
    }
}

impl Asked {
    fn new(question: &Question) -> Self {
        let (ours_label, theirs_label) = question.sides.labels();
        let identity = (question.item, question.file, question.sides, question.clash, question.why);
        Self {
            key: Digest::exact(format!("{identity:?}").as_bytes()).to_string()[..16].to_owned(),
            file: question.file.to_owned(),
            why: question.why.to_owned(),
            ours_label: ours_label.to_owned(),
            theirs_label: theirs_label.to_owned(),
            line: question.clash.map(|clash| clash.line),
            sides: question.clash.map(sides),
            draft: question.clash.map(|clash| clash.ours.clone()).unwrap_or_default(),
            choice: None,
        }
    }

    /// Also keeps the answer, for a form that is shown again.
    fn take_answer(&mut self, clash: Option<&Clash>, answers: &Params) -> Option<Answer> {
        let choice = answers.get(&self.key)?;
        let answer = match (choice, clash) {
            ("ours", _) => Answer::Ours,
            ("theirs", _) => Answer::Theirs,
            ("both", Some(clash)) => Answer::Text(clash.both()),
            ("text", Some(_)) => {
                let typed = answers.get(&format!("{}-text", self.key)).unwrap_or_default();
                self.draft = text::to_lf(typed).into_owned();
                // The next line of the file must not run into the last one typed.
                if !self.draft.is_empty() && !self.draft.ends_with('\n') {
                    self.draft.push('\n');
                }
                Answer::Text(self.draft.clone())
            }
            _ => return None,
        };
        self.choice = Some(choice.to_owned());
        Some(answer)
    }
}

fn sides(clash: &Clash) -> [Vec<Span>; 3] {
    let [base, ours, theirs] = [&clash.base, &clash.ours, &clash.theirs].map(|it| frame::shown(it));
    [marked(&base, &[&ours, &theirs]), marked(&ours, &[&base]), marked(&theirs, &[&base])]
}

/// `None` if the item has nothing to settle.
pub(super) fn card(site: &Site, session: &Session, id: &ItemId) -> Result<Option<Value>> {
    let trial = Trial::new(site, session, id, None)?;
    if trial.asked.is_empty() && !trial.plan.has_problems() {
        return Ok(None);
    }
    describe(site, session, id, &trial, &trial.stamp()).map(Some)
}

fn describe(
    site: &Site,
    session: &Session,
    id: &ItemId,
    trial: &Trial,
    stamp: &str,
) -> Result<Value> {
    let workspace = &session.workspace;
    let names = [id.qualified()];
    let upstream = if trial.command == "update" {
        Changes::from(diff::upstream(workspace, &workspace.manifest, &site.sources, &names)?)
    } else {
        Changes::default()
    };
    Ok(json!({
        "type": "conflict",
        "site": site,
        "id": id,
        "asked": trial.asked,
        "edits": Changes::from(diff::edits(session, &site.sources, &names, None)?),
        "upstream": upstream,
        "risks": trial.risks().collect::<Vec<_>>(),
        "errors": status::errors(&trial.plan),
        "stamp": stamp,
        "command": trial.command_line(site, id),
    }))
}

pub(in crate::dashboard) fn settle(visit: &Visit) -> Response {
    apply_answers(visit).map_err(|failure| with_drafts(failure, visit.params))
}

fn apply_answers(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.item()?;
    let session = change::open(&site)?;
    let stamp = Trial::new(&site, &session, &id, None)?.stamp();
    visit.params.require_fresh(&stamp, &id)?;
    let trial = Trial::new(&site, &session, &id, Some(visit.params))?;
    // An answer can raise a further question, or give a file that no longer loads.
    if trial.asked.iter().any(|asked| asked.choice.is_none()) || trial.plan.has_problems() {
        let card = describe(&site, &session, &id, &trial, &stamp)?;
        let data = json!({ "cards": [card], "is_unsettled": true });
        return Ok(Reply::page("review.html", Some(&site), data));
    }
    let warnings = change::apply(session, &trial.plan, trial.command)?;
    let command = trial.command_line(&site, &id);
    let notice = Notice::new(format!("Settled {id}."), command);
    Ok(notice.with_warnings(warnings).at(visit.back("/review", &site)))
}

/// Gives back what the user typed into a form that is refused.
fn with_drafts(failure: Failure, params: &Params) -> Failure {
    let chosen = params.fields().filter(|(_, choice)| *choice == "text");
    let drafts = chosen.filter_map(|(key, _)| params.get(&format!("{key}-text")));
    Failure { drafts: drafts.map(str::to_owned).collect(), ..failure }
}
