//! Brings in what the chosen items require, and reports what is missing or circular.

use std::collections::HashMap;

use super::choose::{Chooser, Claimed};
use super::job::{Jobs, Remark, Selection};
use crate::base::graph;
use crate::model::item::{ItemId, Kind};
use crate::model::requirement::Requirement;
use crate::model::warning::Warning;
use crate::source::Offer;

/// Adds a job for each item that a taken one requires, and that is neither claimed nor excluded.
pub(super) fn add_required<'a>(
    chooser: &Chooser<'a, '_>,
    claimed: &mut Claimed,
    jobs: &mut Jobs<'a>,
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

/// Gives each taken item a warning for each requirement that stays unmet.
pub(super) fn report_unmet(chooser: &Chooser, jobs: &mut Jobs) {
    let mut warnings = Vec::new();
    for (key, job) in &*jobs {
        let Some(needer) = job.offer_from(chooser.source) else { continue };
        for requirement in needer.requires() {
            let offer = chooser.source.resolve(requirement, needer);
            let is_excluded = offer.is_some_and(|offer| chooser.excludes(offer));
            if (offer.is_none() || is_excluded) && !is_installed(requirement, chooser, jobs) {
                let requirement = requirement.clone();
                warnings.push((key.clone(), Warning::Unmet { requirement, is_excluded }));
            }
        }
    }
    for (key, warning) in warnings {
        jobs.entry(key).and_modify(|job| job.warnings.push(warning));
    }
}

/// Gives each taken item on a cycle of requirements a warning that names the cycle.
pub(super) fn report_cycles(chooser: &Chooser, jobs: &mut Jobs) {
    let source = chooser.source;
    let taken = jobs.iter().filter_map(|(key, job)| Some((key.clone(), job.offer_from(source)?)));
    let needers: Vec<(ItemId, &Offer)> =
        taken.filter(|(_, it)| !it.requires().is_empty()).collect();
    let position: HashMap<&ItemId, usize> =
        needers.iter().enumerate().map(|(at, (_, offer))| (&offer.id, at)).collect();
    let needs = |(_, needer): &(ItemId, &Offer)| {
        let required = needer.requires().iter().filter_map(|it| source.resolve(it, needer));
        required.filter_map(|offer| position.get(&offer.id).copied()).collect()
    };
    for cycle in graph::cycles(&needers.iter().map(needs).collect::<Vec<_>>()) {
        let circle = graph::describe(&cycle, |at| needers[at].0.name.as_str());
        for at in cycle {
            let warning = format!("the requirements form a cycle: {circle}");
            jobs.entry(needers[at].0.clone()).and_modify(|job| job.warnings.push(warning.into()));
        }
    }
}

/// Whether any source gives an item of that name.
fn is_installed(requirement: &Requirement, chooser: &Chooser, jobs: &Jobs) -> bool {
    Kind::ALL.into_iter().filter(|kind| requirement.accepts(*kind)).any(|kind| {
        let id = ItemId { kind, name: requirement.name.clone() };
        match jobs.get(&id) {
            Some(job) => !job.is_leaving(),
            None => chooser.workspace.lock.entry(&id).is_some(),
        }
    })
}
