//! Wall time that follows `tokio::time`, and so stands still on a paused clock.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use crate::config::LONGEST_WAIT;

#[derive(Debug)]
pub(crate) struct Clock {
    started: Instant,
    /// The wall time at the start, in nanoseconds since the Unix epoch.
    origin: AtomicU64,
    follows_system: bool,
}

impl Clock {
    /// Where a seeded cluster's wall time starts: 2030-01-01T00:00:00Z.
    const SEEDED_ORIGIN: Duration = Duration::from_secs(1_893_456_000);

    /// Starts no earlier than `earliest`, since the Unix epoch.
    pub(super) fn start(is_seeded: bool, earliest: Duration) -> Self {
        let system = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let origin = if is_seeded { Self::SEEDED_ORIGIN } else { system() };
        Self {
            started: Instant::now(),
            origin: AtomicU64::new(origin.max(earliest).as_nanos() as u64),
            follows_system: !is_seeded && origin >= earliest,
        }
    }

    /// Whether it started at the system's time.
    pub(crate) fn follows_system(&self) -> bool {
        self.follows_system
    }

    /// Makes it `wall` now, in nanoseconds since the Unix epoch.
    pub(crate) fn set(&self, wall: u64) {
        self.origin.store(wall.saturating_sub(self.elapsed().as_nanos() as u64), Ordering::Relaxed);
    }

    fn origin(&self) -> Duration {
        Duration::from_nanos(self.origin.load(Ordering::Relaxed))
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.origin() + self.elapsed()
    }

    /// The time in the unit of timestamps: milliseconds since the Unix epoch.
    pub(crate) fn millis(&self) -> u64 {
        (self.origin() + self.elapsed()).as_millis() as u64
    }

    /// An instant as other nodes understand it: nanoseconds since the Unix epoch.
    pub(crate) fn to_wall(&self, instant: Instant) -> u64 {
        (self.origin() + instant.duration_since(self.started)).as_nanos() as u64
    }

    pub(crate) fn to_instant(&self, wall: u64) -> Instant {
        let elapsed = Duration::from_nanos(wall).saturating_sub(self.origin());
        self.started + elapsed.min(self.elapsed() + LONGEST_WAIT)
    }
}
