//! What the activity log says of each skill and of the gate, and what was spent. It changes nothing.

mod skill;
mod totals;
mod uses;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::base::error::Result;
use crate::library::{Entry, Layer, Library};
use crate::runner::ledger::Ledger;
use crate::sys::env::Env;
use crate::sys::project_root;
use crate::user::activity::{self, Log};
pub(crate) use skill::{Flag, SkillHealth, WINDOW};
pub(crate) use totals::{Block, GateWeek, Month, Verdicts};

/// After this many days without a load, a skill is flagged as unused.
pub(crate) const DEFAULT_STALE_DAYS: u16 = 90;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    /// Every installed skill, and each other one of the library that was loaded.
    pub skills: Vec<SkillHealth>,
    /// Oldest first.
    pub gate: Vec<GateWeek>,
    /// Commonest first.
    pub blocks: Vec<Block>,
    /// Oldest first.
    pub spend: Vec<Month>,
    pub records: usize,
    /// Lines of the log that could not be read.
    pub damaged: usize,
}

pub(crate) struct Options {
    /// Read the logs of all the user's projects, not only of this one.
    pub all_projects: bool,
    pub stale_days: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self { all_projects: false, stale_days: DEFAULT_STALE_DAYS }
    }
}

pub(crate) fn report(env: &Env, library: &Library, options: &Options) -> Result<Report> {
    let folders = if options.all_projects {
        activity::all_folders(env)?
    } else {
        vec![activity::folder(env, Some(project_root::or_work_tree(&env.cwd)))?]
    };
    let logs = folders.iter().map(|folder| activity::read(folder)).collect::<Result<Vec<_>>>()?;
    let records = || logs.iter().flat_map(|log| &log.records);
    Ok(Report {
        skills: skills(env, library, &logs, options.stale_days),
        gate: totals::gate_by_week(records()),
        blocks: totals::commonest_blocks(records()),
        spend: totals::spend_by_month(folders.iter().map(|folder| Ledger::new(folder)))?,
        records: records().count(),
        damaged: logs.iter().map(|log| log.damaged).sum(),
    })
}

fn skills(env: &Env, library: &Library, logs: &[Log], stale_days: u16) -> Vec<SkillHealth> {
    let stale_before = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(stale_days));
    let mut uses = uses::by_skill(logs);
    let assess = |entry: &Entry| {
        let recorded = uses.remove(entry.id.name.as_str());
        if recorded.is_none() && entry.layer == Layer::Bundled {
            return None;
        }
        let mut uses = recorded.unwrap_or_default();
        // This time outlives the log's rotation, and for the user's own skills spans all projects.
        uses.last_load = uses.last_load.max(library.last_loaded(env, entry));
        Some(SkillHealth::new(entry.id.name.clone(), &uses, stale_before))
    };
    library.skills().filter_map(assess).collect()
}
