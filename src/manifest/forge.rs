//! The manifest's `[forge]` table.

use std::collections::BTreeMap;
use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gate::OneOrMore;
use crate::base::error::{Error, Result};

const MAX_TIME_LIMIT: Duration = Duration::from_hours(30 * 24);

/// How `skillfoundry forge` runs hosts. A flag of the same name replaces a setting.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ForgeConfig {
    /// The hosts to try in order, each as `HOST` or `HOST:MODEL`.
    pub hosts: Vec<String>,
    /// Commands that prepare each fresh work tree, such as `npm ci`.
    pub setup: OneOrMore,
    /// How many stories are built at once.
    pub jobs: NonZeroU32,
    /// How many attempts each host gets at a story.
    pub attempts: NonZeroU32,
    /// The most that one run may cost, in US dollars.
    pub max_cost: Option<Dollars>,
    /// The most tokens that one run may use, cached ones included.
    pub max_tokens: Option<NonZeroU64>,
    /// The longest that one run may take.
    pub max_time: TimeLimit,
    /// The most that this project's runs may cost in a calendar month, in US dollars.
    pub monthly_cost: Option<Dollars>,
    /// The most tokens that this project's runs may use in a calendar month.
    pub monthly_tokens: Option<NonZeroU64>,
    /// The longest that one session of a host may take.
    pub session_time: TimeLimit,
    /// The most tool calls in one session.
    pub session_steps: NonZeroU32,
    /// A host that prints nothing for this long is ended.
    pub silence: TimeLimit,
    /// The first pause after a rate limit or an outage. It doubles while they last.
    pub backoff: TimeLimit,
    /// Whether to use a host's sandbox where it works. Without it, only listed commands may run.
    pub sandbox: bool,
    /// Variables that look like API keys, and that the project's own commands need.
    pub keep_env: Vec<String>,
    /// For each host, its model for each tier.
    pub models: BTreeMap<String, Tiers>,
    /// By a model's name, or by a host's id for all its other models.
    pub prices: BTreeMap<String, Price>,
}

impl Default for ForgeConfig {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            setup: OneOrMore::default(),
            jobs: NonZeroU32::MIN,
            attempts: const { NonZeroU32::new(3).unwrap() },
            max_cost: None,
            max_tokens: None,
            max_time: TimeLimit(Duration::from_hours(4)),
            monthly_cost: None,
            monthly_tokens: None,
            session_time: TimeLimit(Duration::from_mins(45)),
            session_steps: const { NonZeroU32::new(300).unwrap() },
            silence: TimeLimit(Duration::from_mins(15)),
            backoff: TimeLimit(Duration::from_secs(10)),
            sandbox: true,
            keep_env: Vec::new(),
            models: BTreeMap::new(),
            prices: BTreeMap::new(),
        }
    }
}

impl ForgeConfig {
    /// The price of a model, or else of all its host's models.
    pub(crate) fn price(&self, host: &str, model: Option<&str>) -> Option<Price> {
        model.into_iter().chain([host]).find_map(|key| self.prices.get(key)).copied()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tiers {
    /// For stories of `low` complexity.
    pub fast: Option<String>,
    /// For `bug` and `medium`.
    pub balanced: Option<String>,
    /// For `complex`.
    pub strong: Option<String>,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Price {
    pub input: Dollars,
    pub output: Dollars,
    /// The price of input, if it is not given.
    pub cache_read: Option<Dollars>,
    /// The price of input, if it is not given.
    pub cache_write: Option<Dollars>,
}

/// An amount that is finite and not negative.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub(crate) struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = Error;

    fn try_from(amount: f64) -> Result<Self> {
        if amount.is_finite() && amount >= 0.0 {
            return Ok(Self(amount));
        }
        Err(Error::new(format!("`{amount}` is not an amount of dollars, such as 5 or 0.50")))
    }
}

impl FromStr for Dollars {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let amount: f64 = typed.trim().trim_start_matches('$').parse().map_err(|_| {
            Error::new(format!("`{typed}` is not an amount of dollars, such as 5 or 0.50"))
        })?;
        amount.try_into()
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Two digits would show a small cost as nothing.
        let digits = if self.0 > 0.0 && self.0 < 0.1 { 4 } else { 2 };
        write!(f, "${:.digits$}", self.0)
    }
}

/// A length of time with its unit, such as `90s`, `45m` or `1h30m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct TimeLimit(pub Duration);

impl FromStr for TimeLimit {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let parsed = typed.trim().parse::<SignedDuration>().and_then(Duration::try_from);
        match parsed {
            Ok(time) if !time.is_zero() && time <= MAX_TIME_LIMIT => Ok(Self(time)),
            _ => Err(Error::new(format!(
                "`{typed}` is not a time with a unit, such as 90s, 45m or 1h30m, of at most 720h"
            ))),
        }
    }
}

impl TryFrom<String> for TimeLimit {
    type Error = Error;

    fn try_from(typed: String) -> Result<Self> {
        typed.parse()
    }
}

impl From<TimeLimit> for String {
    fn from(limit: TimeLimit) -> Self {
        limit.to_string()
    }
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_needs_a_unit_and_an_amount_must_be_real() {
        let limit: TimeLimit = "1h30m".parse().unwrap();
        assert_eq!(limit.0.as_secs(), 5400);
        assert_eq!(limit.to_string().parse(), Ok(limit));
        for bad in ["90", "0s", "-1h", "721h", "soon", ""] {
            assert!(bad.parse::<TimeLimit>().is_err(), "{bad}");
        }
        assert_eq!("$2.5".parse(), Ok(Dollars(2.5)));
        for bad in ["-1", "NaN", "inf", "1,5"] {
            assert!(bad.parse::<Dollars>().is_err(), "{bad}");
        }
    }
}
