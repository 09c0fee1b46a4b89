//! The gate's verdicts, its blocks and the spending, added up. Weeks and months are in UTC.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

use crate::base::error::Result;
use crate::runner::ledger::Ledger;
use crate::runner::spend::Spend;
use crate::user::activity::{Event, Record, Verdict};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Verdicts {
    pub pass: usize,
    pub warn: usize,
    pub block: usize,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct GateWeek {
    /// Its Monday.
    pub week: Date,
    pub verdicts: Verdicts,
    pub tiers: BTreeMap<String, Verdicts>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Block {
    pub cause: String,
    /// How many runs of the gate it blocked.
    pub runs: usize,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Month {
    /// Such as `2027-01`.
    #[serde(rename = "month")]
    pub name: String,
    pub sessions: usize,
    /// The sum of those that are known, if any is.
    pub tokens: Option<u64>,
    /// In US dollars: the sum of those that are known, if any is.
    pub cost: Option<f64>,
    /// Those that reported none or only a part, which makes the sum a lower bound.
    pub sessions_without_tokens: usize,
    pub sessions_without_cost: usize,
}

impl Month {
    fn add(&mut self, spend: Spend) {
        self.sessions += 1;
        self.sessions_without_tokens += usize::from(spend.has_unknown_tokens);
        self.sessions_without_cost += usize::from(spend.has_unknown_cost);
        if spend.known_tokens > 0 || !spend.has_unknown_tokens {
            self.tokens = Some(self.tokens.unwrap_or(0).saturating_add(spend.known_tokens));
        }
        if spend.known_cost > 0.0 || !spend.has_unknown_cost {
            *self.cost.get_or_insert(0.0) += spend.known_cost;
        }
    }
}

impl Verdicts {
    fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Pass => self.pass += 1,
            Verdict::Warn => self.warn += 1,
            Verdict::Block => self.block += 1,
        }
    }
}

pub(super) fn gate_by_week<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<GateWeek> {
    let mut weeks: BTreeMap<Date, GateWeek> = BTreeMap::new();
    for record in records {
        let Event::Gate { verdict, tiers, .. } = &record.event else { continue };
        let day = date(record);
        let week = day.saturating_sub(day.weekday().to_monday_zero_offset().days());
        let totals = weeks.entry(week).or_insert_with(|| GateWeek { week, ..GateWeek::default() });
        totals.verdicts.add(*verdict);
        for (tier, verdict) in tiers {
            totals.tiers.entry(tier.clone()).or_default().add(*verdict);
        }
    }
    weeks.into_values().collect()
}

pub(super) fn commonest_blocks<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<Block> {
    let mut runs: BTreeMap<&str, usize> = BTreeMap::new();
    for record in records {
        let Event::Gate { blocks, .. } = &record.event else { continue };
        for cause in blocks {
            *runs.entry(cause).or_default() += 1;
        }
    }
    let block = |(cause, runs): (&str, usize)| Block { cause: cause.to_owned(), runs };
    let mut blocks: Vec<Block> = runs.into_iter().map(block).collect();
    blocks.sort_by_key(|block| Reverse(block.runs));
    blocks
}

pub(super) fn spend_by_month(ledgers: impl Iterator<Item = Ledger>) -> Result<Vec<Month>> {
    let mut months: BTreeMap<String, Month> = BTreeMap::new();
    for ledger in ledgers {
        for name in ledger.months()? {
            let sessions = ledger.sessions(&name)?;
            let month = months.entry(name.clone()).or_insert(Month { name, ..Month::default() });
            for session in sessions {
                month.add(session.spend);
            }
        }
    }
    Ok(months.into_values().collect())
}

fn date(record: &Record) -> Date {
    Offset::UTC.to_datetime(record.time).date()
}
