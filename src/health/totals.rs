//! The gate's verdicts, its blocks and the spending, added up. Weeks and months are in UTC.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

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
    pub sessions_without_tokens: usize,
    pub sessions_without_cost: usize,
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

pub(super) fn spend_by_month<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<Month> {
    let mut months: BTreeMap<Date, Month> = BTreeMap::new();
    for record in records {
        let Event::Session { tokens, cost, .. } = record.event else { continue };
        let first = date(record).first_of_month();
        let new = || Month { name: first.strftime("%Y-%m").to_string(), ..Month::default() };
        let month = months.entry(first).or_insert_with(new);
        month.sessions += 1;
        match tokens {
            Some(tokens) => month.tokens = Some(month.tokens.unwrap_or(0).saturating_add(tokens)),
            None => month.sessions_without_tokens += 1,
        }
        match cost {
            Some(cost) => *month.cost.get_or_insert(0.0) += cost,
            None => month.sessions_without_cost += 1,
        }
    }
    months.into_values().collect()
}

fn date(record: &Record) -> Date {
    Offset::UTC.to_datetime(record.time).date()
}
