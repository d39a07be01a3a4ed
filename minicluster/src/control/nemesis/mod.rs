//! A seeded schedule of faults, and what carries it out: in a simulation, or on a running cluster.

mod aim;
mod inject;
mod schedule;

use std::time::Duration;

use strum::VariantArray;
use tokio::sync::oneshot;

pub(crate) use self::aim::Aim;
pub use self::inject::Fault;
pub(crate) use self::inject::Injector;
pub use self::schedule::FaultKind;
pub(crate) use self::schedule::{MAX_FAULTS, plan};
use crate::cluster::MiniCluster;
use crate::config::LONGEST_WAIT;
use crate::error::{Result, error};

/// However short its run, a nemesis plans this many faults. Some find nothing to act on.
const MIN_FAULTS: u128 = 8;

impl MiniCluster {
    /// It runs on the observer's node, so that it can heal the cluster when its caller has gone.
    pub(super) async fn run_nemesis(&self, seed: u64, duration: Duration) -> Result<()> {
        let (duration, session) = (duration.min(LONGEST_WAIT), self.world().config.session_timeout);
        // Two for each session timeout, which is as many as a simulation has by default.
        let count =
            (2 * duration.as_millis() / session.as_millis()).clamp(MIN_FAULTS, MAX_FAULTS as u128);
        let schedule = plan(seed, FaultKind::VARIANTS, &Aim::default(), count as usize, duration);
        let (cluster, (is_running, was_stopped)) = (self.share(), oneshot::channel::<()>());
        let inject = async move {
            let _is_running = is_running;
            Injector::new(&cluster, Aim::default(), session).run(&schedule).await;
        };
        match &mut self.remote_faults().nemesis {
            Some(_) => {
                return Err(error!(
                    InvalidState,
                    "a nemesis is running; healing everything stops it"
                ));
            }
            idle => *idle = Some(self.observer().spawn_owned(inject)),
        }

        let (cluster, (mut report, outcome)) = (self.share(), oneshot::channel());
        self.observer().spawn(async move {
            let is_left_to_us = tokio::select! {
                biased;
                _ = was_stopped => false,
                () = report.closed() => true,
                () = tokio::time::sleep(duration) => true,
            };
            _ = report.send(if is_left_to_us { cluster.heal_with_apps().await } else { Ok(()) });
        });
        outcome.await.unwrap_or_else(|_| Err(error!(Stopped, "the cluster has been shut down")))
    }
}
