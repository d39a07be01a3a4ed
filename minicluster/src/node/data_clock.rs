//! The clock that data goes by: the timestamps that servers assign, and times to live.
//!
//! It follows the [wall clock](super::clock::Clock) until a test freezes or advances it, and it never goes
//! back. Deadlines, sessions and timers do not use it.

use std::time::Duration;

use parking_lot::RwLock;

use super::World;
use crate::error::{Result, error};

/// 2500-01-01T00:00:00Z. A later start of the wall clock has to fit in 64 bits of nanoseconds.
const LATEST_MILLIS: u64 = 16_725_225_600_000;

pub(super) type DataClock = RwLock<Setting>;

#[derive(Clone, Copy)]
pub(super) enum Setting {
    /// This many milliseconds ahead of the wall clock.
    Running(i64),
    Frozen(u64),
}

impl Default for Setting {
    fn default() -> Self {
        Self::Running(0)
    }
}

/// What the data clock shows.
#[derive(Clone, Copy)]
pub(crate) struct DataTime {
    /// Since the Unix epoch.
    pub(crate) millis: u64,
    pub(crate) is_frozen: bool,
}

impl Setting {
    fn at(self, wall: u64) -> DataTime {
        match self {
            Self::Running(lead) => {
                DataTime { millis: wall.saturating_add_signed(lead), is_frozen: false }
            }
            Self::Frozen(millis) => DataTime { millis, is_frozen: true },
        }
    }
}

impl DataTime {
    /// Stopping a clock moves it to the next millisecond, so that no later write shares its timestamp with
    /// an earlier one by chance.
    pub(crate) fn frozen(self) -> Result<Self> {
        Ok(Self { millis: self.millis + u64::from(!self.is_frozen), is_frozen: true })
    }

    pub(crate) fn running(self) -> Result<Self> {
        Ok(Self { is_frozen: false, ..self })
    }

    pub(crate) fn advanced(self, by: Duration) -> Result<Self> {
        let millis = u64::try_from(u128::from(self.millis) + by.as_millis()).ok();
        let millis = millis.filter(|millis| *millis <= LATEST_MILLIS);
        let too_far = || error!(InvalidInput, "the clock cannot be advanced beyond the year 2499");
        Ok(Self { millis: millis.ok_or_else(too_far)?, ..self })
    }
}

impl World {
    pub(crate) fn data_time(&self) -> DataTime {
        let setting = self.data_clock.read();
        setting.at(self.clock.millis())
    }

    /// Sets the data clock to what `change` makes of its time. Nobody reads the clock in between.
    pub(crate) fn set_data_time(
        &self,
        change: impl FnOnce(DataTime) -> Result<DataTime>,
    ) -> Result<DataTime> {
        let mut setting = self.data_clock.write();
        let wall = self.clock.millis();
        let time = change(setting.at(wall))?;
        *setting = match time.is_frozen {
            true => Setting::Frozen(time.millis),
            false => Setting::Running(time.millis.cast_signed() - wall.cast_signed()),
        };
        Ok(time)
    }
}
