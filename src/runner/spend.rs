//! Tokens and dollars. What a host did not report is unknown, and never zero.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::manifest::forge::{Dollars, Price};

/// Tokens by what they are charged as. `input` leaves the cached ones out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub(crate) fn total(self) -> u64 {
        let parts = [self.input, self.output, self.cache_read, self.cache_write];
        parts.into_iter().fold(0, u64::saturating_add)
    }

    #[expect(clippy::cast_precision_loss, reason = "counts are far below 2^52")]
    pub(crate) fn cost(self, price: &Price) -> f64 {
        let parts = [
            (self.input, price.input),
            (self.output, price.output),
            (self.cache_read, price.cache_read.unwrap_or(price.input)),
            (self.cache_write, price.cache_write.unwrap_or(price.input)),
        ];
        parts.iter().map(|(count, price)| *count as f64 * price.0).sum::<f64>() / 1e6
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

/// What some sessions are known to have used. The default is exactly nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Spend {
    pub known_tokens: u64,
    /// In US dollars.
    pub known_cost: f64,
    pub has_unknown_tokens: bool,
    pub has_unknown_cost: bool,
}

impl Spend {
    pub(crate) const UNKNOWN: Self =
        Self { known_tokens: 0, known_cost: 0.0, has_unknown_tokens: true, has_unknown_cost: true };

    /// `None` if some are unknown.
    pub(crate) fn tokens(self) -> Option<u64> {
        (!self.has_unknown_tokens).then_some(self.known_tokens)
    }

    /// In US dollars. `None` if some of it is unknown.
    pub(crate) fn cost(self) -> Option<f64> {
        (!self.has_unknown_cost).then_some((self.known_cost * 1e6).round() / 1e6)
    }

    pub(crate) fn shown_tokens(self) -> String {
        let grouped = crate::base::text::thousands(self.known_tokens);
        qualified(grouped, self.has_unknown_tokens, self.known_tokens == 0)
    }

    pub(crate) fn shown_cost(self) -> String {
        let dollars = Dollars(self.known_cost).to_string();
        qualified(dollars, self.has_unknown_cost, self.known_cost <= 0.0)
    }
}

fn qualified(amount: String, has_unknown: bool, is_zero: bool) -> String {
    match (has_unknown, is_zero) {
        (false, _) => amount,
        (true, false) => format!("at least {amount}"),
        (true, true) => "unknown".to_owned(),
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.known_tokens = self.known_tokens.saturating_add(other.known_tokens);
        self.known_cost += other.known_cost;
        self.has_unknown_tokens |= other.has_unknown_tokens;
        self.has_unknown_cost |= other.has_unknown_cost;
    }
}

impl std::iter::Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        let mut total = Self::default();
        for spend in spends {
            total += spend;
        }
        total
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_unknown_tokens && self.known_tokens == 0 {
            return write!(f, "tokens unknown, cost {}", self.shown_cost());
        }
        write!(f, "{} tokens, cost {}", self.shown_tokens(), self.shown_cost())
    }
}
