//! Rate limits, counted on each node in real time.

use std::{
    hash::Hash,
    num::NonZeroU32,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};

/// A quiet caller may use this many periods' worth at once.
const BURST: NonZeroU32 = NonZeroU32::new(10).unwrap();
const CHECKS_BETWEEN_SWEEPS: u32 = 50_000;

#[derive(Debug, Clone, Copy)]
pub enum Rate {
    PerSecond(NonZeroU32),
    PerMinute(NonZeroU32),
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("too many requests")]
pub struct RateLimited {
    pub retry_after: Duration,
}

pub struct RateLimit<K: Hash + Eq + Clone> {
    limiter: DefaultKeyedRateLimiter<K>,
    checks: AtomicU32,
}

impl<K: Hash + Eq + Clone> RateLimit<K> {
    pub fn new(rate: Rate) -> RateLimit<K> {
        let quota = match rate {
            Rate::PerSecond(count) => {
                Quota::per_second(count).allow_burst(count.saturating_mul(BURST))
            }
            Rate::PerMinute(count) => {
                Quota::per_minute(count).allow_burst(count.saturating_mul(BURST))
            }
        };
        RateLimit { limiter: RateLimiter::keyed(quota), checks: AtomicU32::new(1) }
    }

    pub fn check(&self, key: &K) -> Result<(), RateLimited> {
        if self.checks.fetch_add(1, Ordering::Relaxed).is_multiple_of(CHECKS_BETWEEN_SWEEPS) {
            self.limiter.retain_recent();
        }
        let wait = |until: governor::NotUntil<_>| until.wait_time_from(self.limiter.clock().now());
        self.limiter.check_key(key).map_err(|until| RateLimited { retry_after: wait(until) })
    }
}
