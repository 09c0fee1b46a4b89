//! All that waits for a person: conflicts, held hooks and servers, and proposals.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{conflict, held};
use crate::base::error::{Error, Result};
use crate::dashboard::app::Visit;
use crate::dashboard::html::diff::lines;
use crate::dashboard::reply::{Failure, Notice, Reply, Response};
use crate::dashboard::site::{self, Site};
use crate::dashboard::survey::awaits_person;
use crate::engine::{Request, Session};
use crate::model::item::ItemId;
use crate::ops::projects;
use crate::ops::proposals::{self, Waiting};
use crate::plan::State;

const PAGE_SIZE: usize = 10;

/// Something that may need a decision. Only those on the page are looked into.
enum Subject {
    /// With its project as it was read for this page.
    Item(ItemId, Arc<Session>),
    Proposal(Box<Waiting>),
    Broken(Error),
}

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let named = visit.named_site()?;
    let scope = visit.scope()?;
    // Counted first, so that a survey which ends meanwhile cannot make a partial list look whole.
    let is_unchecked = |site: &&Site| !site.is_personal && visit.app.surveys.get(site).is_none();
    let unchecked = scope.iter().filter(is_unchecked).count();
    let subjects: Vec<(Site, Subject)> = if visit.params.get("item").is_some() {
        let site = visit.site()?;
        let id = visit.params.item()?;
        let subject = site.look().map_or_else(Subject::Broken, |it| Subject::Item(id, it.into()));
        vec![(site, subject)]
    } else {
        let of_site = |site: &Site| {
            subjects(visit, site).unwrap_or_else(|it| vec![(site.clone(), Subject::Broken(it))])
        };
        site::map(&scope, of_site).into_iter().flatten().collect()
    };
    let paged = visit.params.page(&subjects, PAGE_SIZE);
    let cards = projects::map(paged.items, false, |(site, subject)| {
        card(site, subject).unwrap_or_else(|error| Some(broken(site, &error)))
    });
    let data = json!({
        "cards": cards.into_iter().flatten().collect::<Vec<_>>(),
        "paging": paged,
        "unchecked": unchecked,
    });
    visit.app.surveys.refresh(&scope);
    Ok(Reply::page("review.html", named.as_ref(), data))
}

fn subjects(visit: &Visit, site: &Site) -> Result<Vec<(Site, Subject)>> {
    let survey = visit.app.surveys.last(site);
    let mut subjects = Vec::new();
    for layer in site.layers() {
        let session = Arc::new(layer.look()?);
        let plan = layer.plan(&session, &Request::view())?;
        let stuck =
            plan.outcomes.into_iter().filter(|it| it.state == State::Conflict || awaits_person(it));
        let mut ids: BTreeSet<ItemId> = stuck.map(|outcome| outcome.id).collect();
        let held = survey.iter().flat_map(|survey| &survey.held);
        ids.extend(held.filter(|(owner, _)| *owner == layer.id).map(|(_, id)| id.clone()));
        for id in ids {
            subjects.push((layer.clone(), Subject::Item(id, Arc::clone(&session))));
        }
    }
    for waiting in proposals::waiting(&site.env, &[site.installation()?])? {
        subjects.push((site.clone(), Subject::Proposal(Box::new(waiting))));
    }
    Ok(subjects)
}

fn card(site: &Site, subject: &Subject) -> Result<Option<Value>> {
    match subject {
        Subject::Broken(error) => Ok(Some(broken(site, error))),
        Subject::Item(id, session) => {
            if session.workspace.lock.entry(id).is_some()
                && let Some(card) = conflict::card(site, session, id)?
            {
                return Ok(Some(card));
            }
            held::card(site, session, id)
        }
        Subject::Proposal(waiting) => Ok(Some(json!({
            "type": "proposal",
            "site": site,
            "id": waiting.id,
            "time": waiting.time,
            "skill": waiting.proposal.skill,
            "verb": waiting.proposal.verb(),
            "reason": waiting.proposal.reason,
            "patch": lines(&waiting.proposal.patch()),
        }))),
    }
}

fn broken(site: &Site, error: &Error) -> Value {
    json!({ "type": "broken", "site": site, "error": error })
}

/// A proposal's id is a digest of its content, and so is its own stamp.
pub(in crate::dashboard) fn decide(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.require("id")?;
    let all = proposals::waiting(&site.env, &[site.installation()?])?;
    let waiting =
        all.iter().find(|it| it.id == id).ok_or_else(|| Failure::stale("the proposal"))?;
    let skill = &waiting.proposal.skill;
    let notice = match visit.params.require("decision")? {
        "accept" => {
            waiting.accept(&site.env)?;
            let command = site.command(&["proposals", "accept", id]);
            Notice::new(format!("Accepted the proposal for `{skill}`."), command)
        }
        "reject" => {
            let reason = visit.params.get("reason");
            waiting.reject(&site.env, reason.unwrap_or_default())?;
            let mut words = vec!["proposals", "reject", id];
            words.extend(reason.into_iter().flat_map(|reason| ["--reason", reason]));
            Notice::new(format!("Rejected the proposal for `{skill}`."), site.command(&words))
        }
        other => {
            return Err(Error::new(format!("`{other}` is neither `accept` nor `reject`")).into());
        }
    };
    Ok(notice.at(visit.back("/review", &site)))
}
