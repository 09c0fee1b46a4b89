use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::text::{count, short_list};
use crate::cli::ui::{ACCENT, Ui, styled, table};
use crate::cli::{Context, Exit};
use crate::health::{
    self, Block, DEFAULT_STALE_DAYS, Flag, GateWeek, Month, SkillHealth, Verdicts, WINDOW,
};
use crate::library::Library;

/// How many weeks, blocks and months are shown without `--verbose`.
const MAX_ROWS: usize = 8;

/// Show how each skill is doing, the gate's verdicts and what was spent
///
/// It reads the records that the hooks, the gate, the MCP server and unattended runs keep on this
/// machine, and changes nothing. With `--global` it adds up all your projects.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry health\n  skillfoundry health --declining")]
pub(crate) struct Args {
    /// Only this skill
    skill: Option<String>,
    /// Only skills that were last loaded more than DAYS ago; without it, 90 days is flagged
    #[arg(long, value_name = "DAYS")]
    stale: Option<u16>,
    /// Only skills whose stories pass rarely, pass less often or take more tokens
    #[arg(long)]
    declining: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { skill, stale, declining } = args;
    let library = Library::read(&context.env, context.global)?;
    let named = skill.map(|name| library.find_skill(&name)).transpose()?;
    let options = health::Options {
        all_projects: context.global,
        stale_days: stale.unwrap_or(DEFAULT_STALE_DAYS),
    };
    let mut report = health::report(&context.env, &library, &options)?;
    if let Some(entry) = named {
        report.skills.retain(|skill| skill.name == entry.id.name);
    }
    let is_filtered = stale.is_some() || declining;
    if is_filtered {
        report
            .skills
            .retain(|it| (stale.is_some() && it.is_stale()) || (declining && it.is_declining()));
    }

    let ui = context.ui;
    if report.damaged > 0 {
        ui.warn(format!("{} of the log could not be read", count(report.damaged, "line")));
    }
    if ui.json {
        ui.print_json(&report);
        return Ok(Exit::Done);
    }
    print_skills(ui, &report.skills);
    if named.is_none() && !is_filtered {
        print_gate(ui, &report.gate, &report.blocks);
        print_spend(ui, &report.spend);
    }
    print_advice(ui, &report.skills, is_filtered);
    Ok(Exit::Done)
}

fn print_skills(ui: Ui, skills: &[SkillHealth]) {
    let row = |skill: &SkillHealth| {
        let passed =
            skill.success.map(|share| format!("{:.0}% of {}", 100.0 * share, skill.stories));
        let trend = match skill.trend {
            Some(trend) => trend.as_str(),
            None if skill.stories > 0 => "too few",
            None => "-",
        };
        Some(vec![
            skill.name.to_string(),
            skill.loads.to_string(),
            passed.unwrap_or("-".into()),
            skill.tokens.map_or("-".into(), |tokens| tokens.to_string()),
            trend.to_owned(),
            local_date(skill.last_used?),
        ])
    };
    let heading = ["Skill", "Loads", "Stories passed", "Tokens a story", "Trend", "Last use"];
    print_table(ui, "Skills", &heading, skills.iter().filter_map(row).collect());
}

fn print_gate(ui: Ui, weeks: &[GateWeek], blocks: &[Block]) {
    let weeks = newest(ui, weeks);
    let tiers: BTreeSet<&str> =
        weeks.iter().flat_map(|it| it.tiers.keys()).map(|it| &**it).collect();
    let cell = |it: &Verdicts| format!("{}/{}/{}", it.pass, it.warn, it.block);
    let row = |week: &GateWeek| {
        let by_tier = tiers.iter().map(|tier| week.tiers.get(*tier).map_or("-".into(), cell));
        [week.week.to_string(), cell(&week.verdicts)].into_iter().chain(by_tier).collect()
    };
    let heading: Vec<&str> = ["Week of", "Verdict"].into_iter().chain(tiers.clone()).collect();
    print_table(ui, "Gate (pass/warn/block)", &heading, weeks.iter().map(row).collect());

    let shown = blocks.iter().take(if ui.verbose { usize::MAX } else { MAX_ROWS });
    let rows = shown.map(|block| vec![block.runs.to_string(), block.cause.clone()]);
    print_table(ui, "Commonest blocks", &["Runs", "Cause"], rows.collect());
}

fn print_spend(ui: Ui, months: &[Month]) {
    let sum = |known: Option<String>, missing: usize| match known {
        None => "unknown".to_owned(),
        Some(known) if missing == 0 => known,
        Some(known) => format!("at least {known} ({} not fully known)", count(missing, "session")),
    };
    let row = |month: &Month| {
        vec![
            month.name.clone(),
            month.sessions.to_string(),
            sum(month.tokens.map(|tokens| tokens.to_string()), month.sessions_without_tokens),
            sum(month.cost.map(|cost| format!("${cost:.2}")), month.sessions_without_cost),
        ]
    };
    let rows = newest(ui, months).iter().map(row).collect();
    print_table(ui, "Spend", &["Month", "Sessions", "Tokens", "Cost"], rows);
}

fn print_advice(ui: Ui, skills: &[SkillHealth], is_filtered: bool) {
    for skill in skills {
        for flag in &skill.flags {
            ui.warn(format!("`{}` {}", skill.name, describe(*flag)));
        }
    }
    if let Some(skill) = skills.iter().find(|skill| skill.is_declining()) {
        ui.hint(format!(
            "ask your agent to \"propose an improvement to the `{}` skill\"; you approve the diff",
            skill.name
        ));
    }
    if let Some(skill) = skills.iter().find(|skill| skill.is_stale()) {
        let name = &skill.name;
        ui.hint(format!("`skillfoundry eval {name}` shows whether it still triggers, and `skillfoundry remove {name}` takes it out"));
    }
    let unrecorded: Vec<_> =
        skills.iter().filter(|it| it.last_used.is_none()).map(|it| &it.name).collect();
    if !unrecorded.is_empty() {
        let names = short_list(&unrecorded, if ui.verbose { usize::MAX } else { 4 });
        ui.status(format!("No load is recorded for {names}"));
    }
    if is_filtered && skills.is_empty() {
        ui.status("The records show no such skill");
    } else if unrecorded.len() == skills.len() {
        ui.hint("after `skillfoundry hook install`, the hosts report each skill that they load");
    }
}

fn describe(flag: Flag) -> String {
    match flag {
        Flag::LowSuccess { passed } => format!("passed {passed} of its last {WINDOW} stories"),
        Flag::TokensUp { before, now } => {
            format!("took {now} tokens a story over its last {WINDOW}, up from {before}")
        }
        Flag::Unused { since } => format!("has not been loaded since {}", local_date(since)),
    }
}

fn print_table(ui: Ui, title: &str, heading: &[&str], mut rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        rows.insert(0, heading.iter().map(|cell| (*cell).to_owned()).collect());
        ui.raw(&format!("{}\n{}\n", styled(ACCENT, title), table(&rows)));
    }
}

fn newest<T>(ui: Ui, rows: &[T]) -> &[T] {
    if ui.verbose { rows } else { &rows[rows.len().saturating_sub(MAX_ROWS)..] }
}

fn local_date(time: Timestamp) -> String {
    time.to_zoned(jiff::tz::TimeZone::system()).date().to_string()
}
