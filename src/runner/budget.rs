//! The caps of a run and of the month, and what has been spent against them.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::ledger::{Account, Entry, Ledger};
use super::spend::{Spend, Tokens};
use crate::base::error::{Error, Result};
use crate::manifest::forge::{Dollars, ForgeConfig, TimeLimit};
use crate::sys::env::Env;
use crate::sys::random::random_id;
use crate::user::activity;

/// A limit that stops a run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "cap", content = "limit", rename_all = "kebab-case")]
pub(crate) enum Cap {
    Cost(Dollars),
    Tokens(NonZeroU64),
    Time(TimeLimit),
    MonthlyCost(Dollars),
    MonthlyTokens(NonZeroU64),
    /// A session did not report what a cap needs, so the cap could be passed unseen.
    Unmeasurable,
}

impl Cap {
    /// The caps that `config` sets.
    pub(crate) fn all(config: &ForgeConfig) -> Vec<Self> {
        let caps = [
            Some(Self::Time(config.max_time)),
            config.max_cost.map(Self::Cost),
            config.max_tokens.map(Self::Tokens),
            config.monthly_cost.map(Self::MonthlyCost),
            config.monthly_tokens.map(Self::MonthlyTokens),
        ];
        caps.into_iter().flatten().collect()
    }

    pub(crate) fn is_monthly(self) -> bool {
        matches!(self, Self::MonthlyCost(_) | Self::MonthlyTokens(_))
    }

    /// Why a run that met this cap has stopped.
    pub(crate) fn reason(self) -> String {
        let setting = match self {
            Self::Cost(_) => "max-cost",
            Self::Tokens(_) => "max-tokens",
            Self::Time(_) => "max-time",
            Self::MonthlyCost(_) => "monthly-cost",
            Self::MonthlyTokens(_) => "monthly-tokens",
            Self::Unmeasurable => return self.to_string(),
        };
        format!("the cap of {self} was reached (`{setting}`)")
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cost(limit) => write!(f, "{limit}"),
            Self::Tokens(limit) => write!(f, "{limit} tokens"),
            Self::Time(limit) => write!(f, "{limit}"),
            Self::MonthlyCost(limit) => write!(f, "{limit} a month"),
            Self::MonthlyTokens(limit) => write!(f, "{limit} tokens a month"),
            Self::Unmeasurable => {
                f.write_str("a session did not report its usage, so the caps cannot be measured")
            }
        }
    }
}

/// Shared by all the sessions of one run. Its clock starts when it is made.
#[derive(Debug)]
pub(crate) struct Budget {
    config: ForgeConfig,
    started: Instant,
    ledger: Ledger,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// By session, for this run.
    sessions: BTreeMap<String, Entry>,
    /// What other runs have spent this month.
    others: Spend,
    /// The model or host of one of their sessions whose tokens are known, and have no price.
    unpriced: Option<String>,
}

impl Budget {
    /// `root` is the project whose month is charged. `None` charges the user's own.
    pub(crate) fn new(env: &Env, root: Option<&Path>, config: ForgeConfig) -> Result<Self> {
        let ledger = Ledger::new(&activity::folder(env, root)?);
        let budget = Self { config, started: Instant::now(), ledger, state: Mutex::default() };
        budget.read_month()?;
        Ok(budget)
    }

    pub(crate) fn config(&self) -> &ForgeConfig {
        &self.config
    }

    /// What this run has spent.
    pub(crate) fn spent(&self) -> Spend {
        self.state().sessions.values().map(|entry| entry.spend).sum()
    }

    /// What all the project's runs have spent in this calendar month, by UTC.
    pub(crate) fn spent_this_month(&self) -> Spend {
        let mut month = self.spent();
        month += self.state().others;
        month
    }

    /// The cap that forbids spending more, if there is one.
    pub(crate) fn reached(&self) -> Option<Cap> {
        let run = self.spent();
        let month = self.spent_this_month();
        let is_reached = |cap: &Cap| match cap {
            // A cap of nothing still allows a model that is free.
            Cap::Cost(limit) => run.known_cost >= limit.0 && run.known_cost > 0.0,
            Cap::MonthlyCost(limit) => month.known_cost >= limit.0 && month.known_cost > 0.0,
            Cap::Tokens(limit) => run.known_tokens >= limit.get(),
            Cap::MonthlyTokens(limit) => month.known_tokens >= limit.get(),
            Cap::Time(limit) => self.started.elapsed() >= limit.0,
            Cap::Unmeasurable => false,
        };
        let reached = Cap::all(&self.config).into_iter().find(is_reached);
        reached.or_else(|| self.is_unmeasurable().then_some(Cap::Unmeasurable))
    }

    fn is_unmeasurable(&self) -> bool {
        let config = &self.config;
        let caps_tokens = config.max_tokens.or(config.monthly_tokens).is_some();
        let caps_cost = config.max_cost.or(config.monthly_cost).is_some();
        self.state().sessions.values().filter(|entry| entry.has_ended).any(|entry| {
            (caps_tokens && entry.spend.has_unknown_tokens)
                || (caps_cost && entry.spend.has_unknown_cost)
        })
    }

    /// The dollars that one session may spend, such that parallel ones stay within the caps.
    pub(super) fn session_allowance(&self) -> Option<f64> {
        let run = self.config.max_cost.map(|cap| cap.0 - self.spent().known_cost);
        let month = self.config.monthly_cost.map(|cap| cap.0 - self.spent_this_month().known_cost);
        let left = run.into_iter().chain(month).reduce(f64::min)?;
        Some(left / f64::from(self.config.jobs.get()))
    }

    /// Refuses a monthly cost cap that would count an earlier session's tokens as free.
    pub(crate) fn require_priced_month(&self) -> Result<()> {
        match &self.state().unpriced {
            Some(key) if self.config.monthly_cost.is_some() => Err(Error::new(format!(
                "`monthly-cost` cannot be measured: a session of `{key}` this month ended without reporting its cost"
            ))
            .hint(format!(
                "its tokens are known, so give `{key}` a price under `[forge.prices]` in skillfoundry.toml"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn open_account(&self, host: &str, model: Option<&str>) -> Result<Account> {
        self.read_month()?;
        let session = random_id(12);
        Ok(Account { session, host: host.to_owned(), model: model.map(String::from) })
    }

    /// Replaces what a session has spent. It is saved at once, so that a kill loses none of it.
    pub(super) fn charge(
        &self,
        account: &Account,
        spend: Spend,
        tokens: Tokens,
        has_ended: bool,
    ) -> Result<()> {
        let entry = Entry { account: account.clone(), spend, tokens, has_ended };
        self.state().sessions.insert(account.session.clone(), entry.clone());
        self.ledger.append(&entry)
    }

    fn read_month(&self) -> Result<()> {
        let mut others = self.ledger.sessions(&Ledger::this_month())?;
        let mut state = self.state();
        others.retain(|entry| !state.sessions.contains_key(&entry.account.session));
        state.others = Spend::default();
        for Entry { account, mut spend, tokens, .. } in others {
            if spend.has_unknown_cost && spend.known_cost <= 0.0 && tokens.total() > 0 {
                match self.config.price(&account.host, account.model.as_deref()) {
                    Some(price) => spend.known_cost = tokens.cost(&price),
                    None => state.unpriced = Some(account.model.unwrap_or(account.host)),
                }
            }
            state.others += spend;
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
