//! Which hosts can be asked, shared by all workers: who is paused, and who is given up.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::host::FailureKind;

/// Pauses in a row, each twice as long as the last, before a host is given up.
const MAX_RATE_LIMITS: u32 = 8;
const MAX_OUTAGES: u32 = 2;

pub(super) struct Pool {
    first_pause: Duration,
    hosts: Mutex<Vec<Health>>,
}

#[derive(Clone, Default)]
struct Health {
    pauses: u32,
    /// When the last pause began, and when it ends.
    pause: Option<(Instant, Instant)>,
    /// Why it was given up.
    lost: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Availability {
    Ready,
    Paused,
    Lost(String),
}

impl Pool {
    pub(super) fn new(hosts: usize, first_pause: Duration) -> Self {
        Self { first_pause, hosts: Mutex::new(vec![Health::default(); hosts]) }
    }

    pub(super) fn availability(&self, host: usize, now: Instant) -> Availability {
        let health = &self.hosts()[host];
        match (&health.lost, health.pause) {
            (Some(reason), _) => Availability::Lost(reason.clone()),
            (None, Some((_, until))) if now < until => Availability::Paused,
            (None, _) => Availability::Ready,
        }
    }

    pub(super) fn has_host_after(&self, host: usize) -> bool {
        self.hosts()[host + 1..].iter().any(|health| health.lost.is_none())
    }

    /// Why each host was given up, if all were.
    pub(super) fn all_lost(&self) -> Option<Vec<String>> {
        self.hosts().iter().map(|health| health.lost.clone()).collect()
    }

    pub(super) fn note_answer(&self, host: usize) {
        self.hosts()[host].pauses = 0;
    }

    /// Notes that a session which began at `started` was turned away. Returns a new pause.
    pub(super) fn note_refusal(
        &self,
        host: usize,
        kind: FailureKind,
        reason: &str,
        started: Instant,
        now: Instant,
    ) -> Option<Duration> {
        let health = &mut self.hosts()[host];
        let most = match kind {
            FailureKind::RateLimit => MAX_RATE_LIMITS,
            FailureKind::Unavailable => MAX_OUTAGES,
            _ => {
                health.lost = Some(reason.to_owned());
                return None;
            }
        };
        // Parallel sessions meet the same limit, which counts once.
        if health.pause.is_some_and(|(began, _)| started < began) {
            return None;
        }
        if health.pauses >= most {
            health.lost = Some(reason.to_owned());
            return None;
        }
        let length = self.first_pause * 2_u32.pow(health.pauses);
        health.pauses += 1;
        health.pause = Some((now, now + length));
        Some(length)
    }

    fn hosts(&self) -> MutexGuard<'_, Vec<Health>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_count_once_for_parallel_sessions_and_run_out() {
        let pool = Pool::new(1, Duration::from_secs(10));
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let outage = |started, now| {
            let pause =
                pool.note_refusal(0, FailureKind::Unavailable, "down", at(started), at(now));
            pause.map(|length| length.as_secs())
        };
        assert_eq!(outage(0, 1), Some(10));
        assert_eq!(outage(0, 2), None);
        assert_eq!(pool.availability(0, at(10)), Availability::Paused);
        assert_eq!(pool.availability(0, at(11)), Availability::Ready);
        assert_eq!(outage(11, 12), Some(20));
        assert_eq!(pool.all_lost(), None);
        assert_eq!(outage(32, 33), None);
        assert_eq!(pool.all_lost(), Some(vec!["down".to_owned()]));
    }
}
