//! Brings in what the chosen items require, and reports what is missing or circular.

use std::collections::{BTreeMap, HashMap};

use super::choose::{Chooser, Claimed};
use super::job::{Job, Remark, Selection};
use crate::base::graph;
use crate::model::item::{ItemId, Kind};
use crate::model::requirement::Requirement;
use crate::source::Offer;

/// Adds a job for each item that a taken one requires, and that is neither claimed nor excluded.
pub(super) fn add_required<'a>(
    chooser: &Chooser<'a, '_>,
    claimed: &mut Claimed,
    jobs: &mut BTreeMap<ItemId, Job<'a>>,
    selection: &mut Selection<'a>,
) {
    let source = chooser.source;
    let taken = jobs.values().filter_map(|job| job.offer_from(source));
    let mut pending: Vec<&Offer> = taken.filter(|offer| !offer.requires().is_empty()).collect();
    while let Some(needer) = pending.pop() {
        for offer in needer.requires().iter().filter_map(|it| source.resolve(it, needer)) {
            if !claimed.has(offer) && !chooser.excludes(offer) {
                claimed.insert(offer);
                let remark = Remark::Detail(format!("needed by {}", needer.id));
                chooser.add(offer, Some(remark), jobs, selection);
                pending.push(offer);
            }
        }
    }
}

/// Reports the unmet requirements and the cycles of each item that is new or has changed.
pub(super) fn report<'a>(
    chooser: &Chooser<'a, '_>,
    jobs: &BTreeMap<ItemId, Job<'a>>,
    selection: &mut Selection<'a>,
) {
    let source = chooser.source;
    let taken = jobs.values().filter_map(|job| Some((job, job.offer_from(source)?)));
    let needers: Vec<(&Job, &Offer)> = taken.filter(|(_, it)| !it.requires().is_empty()).collect();
    let is_news = |(job, offer): (&Job, &Offer)| {
        let locked = chooser.workspace.lock.entry(&job.old);
        locked.is_none_or(|entry| source.item(offer).is_ok_and(|it| it.digest() != entry.upstream))
    };
    let position: HashMap<&ItemId, usize> =
        needers.iter().enumerate().map(|(at, (_, offer))| (&offer.id, at)).collect();
    let mut edges = vec![Vec::new(); needers.len()];
    for (at, &(job, needer)) in needers.iter().enumerate() {
        for requirement in needer.requires() {
            let offer = source.resolve(requirement, needer);
            edges[at].extend(offer.and_then(|offer| position.get(&offer.id)));
            let why = match offer {
                Some(offer) if !chooser.excludes(offer) => continue,
                Some(_) => "the manifest excludes",
                None => "its source does not have",
            };
            if !is_installed(requirement, chooser, jobs) && is_news((job, needer)) {
                selection.notes.push(format!("{} needs {requirement}, which {why}", job.id));
            }
        }
    }
    for cycle in graph::cycles(&edges) {
        if cycle.iter().any(|at| is_news(needers[*at])) {
            let circle = graph::describe(&cycle, |at| needers[at].0.id.name.as_str());
            chooser.note([format!("these require each other in a cycle: {circle}")], selection);
        }
    }
}

/// Whether any source gives an item of that name.
fn is_installed(
    requirement: &Requirement,
    chooser: &Chooser,
    jobs: &BTreeMap<ItemId, Job>,
) -> bool {
    Kind::ALL.into_iter().filter(|kind| requirement.accepts(*kind)).any(|kind| {
        let id = ItemId { kind, name: requirement.name.clone() };
        match jobs.get(&id) {
            Some(job) => !job.is_leaving(),
            None => chooser.workspace.lock.entry(&id).is_some(),
        }
    })
}
