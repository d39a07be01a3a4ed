//! An emulator's settings.

use std::time::{Duration, SystemTime};

/// The settings of an [`Emulator`](crate::Emulator). The defaults are ZooKeeper's.
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) tick: Duration,
    pub(crate) sweep_period: Duration,
    pub(crate) max_frame_bytes: usize,
    pub(crate) start_time: Option<SystemTime>,
    pub(crate) has_session_ids_from_time: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            tick: Duration::from_secs(2),
            sweep_period: Duration::from_secs(60),
            max_frame_bytes: 0xf_ffff,
            start_time: None,
            has_session_ids_from_time: true,
        }
    }
}

impl Config {
    /// ZooKeeper's `tickTime`: sessions expire on a tick, and their timeouts are brought to
    /// between 2 and 20 ticks. Two seconds by default; kept between a millisecond and a day.
    pub fn tick(self, tick: Duration) -> Self {
        Self { tick: sensible(tick), ..self }
    }

    /// ZooKeeper's `znode.container.checkIntervalMs`: the time between
    /// [sweeps](crate::Emulator::sweep). A minute by default; kept between a millisecond and a day.
    pub fn sweep_period(self, period: Duration) -> Self {
        Self { sweep_period: sensible(period), ..self }
    }

    /// ZooKeeper's `jute.maxbuffer`: the size of the largest request. A larger one closes its
    /// connection; in process, it fails. One byte under 1 MiB by default; at most 1 GiB.
    pub fn max_frame_bytes(self, bytes: usize) -> Self {
        Self { max_frame_bytes: bytes.min(1 << 30), ..self }
    }

    /// The wall time at which the emulator starts, for the times in a [`Stat`](crate::Stat).
    /// The system's by default. Session ids start from that default, so that no earlier emulator has given
    /// them out. With a time of your own, they count up from 1.
    pub fn start_time(self, time: SystemTime) -> Self {
        Self { start_time: Some(time), has_session_ids_from_time: false, ..self }
    }

    /// Whether session ids start from the start time, whichever that is.
    #[doc(hidden)]
    pub fn session_ids_from_time(self, has_session_ids_from_time: bool) -> Self {
        Self { has_session_ids_from_time, ..self }
    }

    /// The timeout that a client gets when it asks for `wanted`.
    pub(crate) fn negotiate(&self, wanted: Duration) -> Duration {
        wanted.clamp(2 * self.tick, 20 * self.tick)
    }
}

fn sensible(period: Duration) -> Duration {
    period.clamp(Duration::from_millis(1), Duration::from_secs(86_400))
}
