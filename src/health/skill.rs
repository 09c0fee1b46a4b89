//! One skill's figures, and the rules that flag it.

use jiff::Timestamp;
use serde::Serialize;

use super::uses::Uses;
use crate::model::name::Name;

/// A rule looks at this many stories, and says nothing until it has them all.
pub(crate) const WINDOW: usize = 10;
/// Of the last [`WINDOW`] stories.
const MIN_PASSED: usize = 7;
/// A smaller difference in passed stories between two windows is taken as chance.
const MIN_SHIFT: usize = 2;

#[derive(Debug, Serialize)]
pub(crate) struct SkillHealth {
    pub name: Name,
    pub loads: usize,
    /// The stories that used it and have ended.
    pub stories: usize,
    pub passed: usize,
    /// `passed` as a share of `stories`.
    pub success: Option<f64>,
    /// The median for a story, over the last ones whose tokens are known.
    pub tokens: Option<u64>,
    /// `None` until there are two windows to compare.
    pub trend: Option<Trend>,
    pub last_used: Option<Timestamp>,
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Trend {
    Improving,
    Steady,
    Declining,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Flag {
    /// Only `passed` of the last [`WINDOW`] stories passed.
    LowSuccess {
        passed: usize,
    },
    /// The median tokens of a story rose by a fifth or more from one window to the next.
    TokensUp {
        before: u64,
        now: u64,
    },
    Unused {
        since: Timestamp,
    },
}

impl Trend {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Improving => "improving",
            Self::Steady => "steady",
            Self::Declining => "declining",
        }
    }
}

impl Flag {
    pub(crate) fn is_disuse(self) -> bool {
        matches!(self, Self::Unused { .. })
    }
}

impl SkillHealth {
    pub(super) fn new(name: Name, uses: &Uses, stale_before: Timestamp) -> Self {
        let outcomes: Vec<bool> = uses.stories.iter().map(|story| story.passed).collect();
        let tokens: Vec<u64> = uses.stories.iter().filter_map(|story| story.tokens).collect();
        let [passed_now, passed_before] = last_windows(&outcomes, count_passed);
        let [tokens_now, tokens_before] = last_windows(&tokens, median);

        let mut flags = Vec::new();
        if let Some(passed) = passed_now
            && passed < MIN_PASSED
        {
            flags.push(Flag::LowSuccess { passed });
        }
        if let (Some(now), Some(before)) = (tokens_now, tokens_before)
            && now > before
            && now - before >= before.div_ceil(5)
        {
            flags.push(Flag::TokensUp { before, now });
        }
        if let Some(since) = uses.last_load
            && since < stale_before
        {
            flags.push(Flag::Unused { since });
        }
        let passed = count_passed(&outcomes);
        #[expect(clippy::cast_precision_loss, reason = "counts of stories are far below 2^52")]
        let success = (!outcomes.is_empty()).then(|| passed as f64 / outcomes.len() as f64);
        Self {
            name,
            loads: uses.loads,
            stories: outcomes.len(),
            passed,
            success,
            tokens: tokens.rchunks(WINDOW).next().map(median),
            trend: passed_now.zip(passed_before).map(|(now, before)| trend(before, now)),
            last_used: uses.last_load,
            flags,
        }
    }

    /// Whether it passes rarely, or less often than it did, or costs more.
    pub(crate) fn is_declining(&self) -> bool {
        self.trend == Some(Trend::Declining) || self.flags.iter().any(|flag| !flag.is_disuse())
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.flags.iter().any(|flag| flag.is_disuse())
    }
}

/// A measure of the last whole window, and of the one before it.
fn last_windows<T, M>(values: &[T], measure: impl Fn(&[T]) -> M) -> [Option<M>; 2] {
    let mut windows = values.rchunks_exact(WINDOW).map(measure);
    [windows.next(), windows.next()]
}

fn count_passed(outcomes: &[bool]) -> usize {
    outcomes.iter().filter(|passed| **passed).count()
}

/// `values` is not empty. A median, unlike a mean, is not moved by one huge story.
fn median(values: &[u64]) -> u64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

fn trend(passed_before: usize, passed_now: usize) -> Trend {
    if passed_now >= passed_before + MIN_SHIFT {
        Trend::Improving
    } else if passed_before >= passed_now + MIN_SHIFT {
        Trend::Declining
    } else {
        Trend::Steady
    }
}

#[cfg(test)]
mod tests {
    use super::super::uses::StoryEnd;
    use super::*;

    /// Each run of stories is given as its length, whether they passed, and the tokens of each.
    fn assess(runs: &[(usize, bool, u64)]) -> SkillHealth {
        let time = Timestamp::UNIX_EPOCH;
        let stories = runs.iter().flat_map(|&(length, passed, tokens)| {
            std::iter::repeat_n(StoryEnd { time, order: 0, passed, tokens: Some(tokens) }, length)
        });
        let uses = Uses { loads: 1, last_load: Some(time), stories: stories.collect() };
        SkillHealth::new(Name::new("s").unwrap(), &uses, time)
    }

    #[test]
    fn low_success_needs_ten_stories_and_under_seven_passes() {
        assert_eq!(assess(&[(9, false, 1)]).flags, []);
        assert_eq!(assess(&[(3, false, 1), (7, true, 1)]).flags, []);
        assert_eq!(assess(&[(50, true, 1), (4, false, 1)]).flags, [Flag::LowSuccess { passed: 6 }]);
        assert_eq!(assess(&[(50, false, 1), (7, true, 1)]).flags, []);
    }

    #[test]
    fn tokens_must_rise_by_a_fifth_between_two_whole_windows() {
        let risen = Flag::TokensUp { before: 1000, now: 1200 };
        assert_eq!(assess(&[(10, true, 1000), (10, true, 1200)]).flags, [risen]);
        assert_eq!(assess(&[(10, true, 1000), (10, true, 1199)]).flags, []);
        assert_eq!(assess(&[(9, true, 1000), (10, true, 9000)]).flags, []);
        assert_eq!(assess(&[(19, true, 1000), (1, true, 900_000)]).flags, []);
        assert_eq!(assess(&[(20, true, 0)]).flags, []);
    }

    #[test]
    fn a_trend_needs_two_windows_that_differ_by_two() {
        assert_eq!(assess(&[(10, true, 1), (9, false, 1)]).trend, None);
        assert_eq!(assess(&[(19, true, 1), (1, false, 1)]).trend, Some(Trend::Steady));
        assert_eq!(assess(&[(18, true, 1), (2, false, 1)]).trend, Some(Trend::Declining));
        assert_eq!(assess(&[(2, false, 1), (18, true, 1)]).trend, Some(Trend::Improving));
    }
}
