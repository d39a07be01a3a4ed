//! Plays a log's writer against a closer, to see whether an acknowledged write can be lost.

use std::fmt;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::{FileSystem, FileWriter, LogCloser};
use crate::{Error, ErrorKind, Result, closing};

/// What a log's writer does when it is taken for dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// It is dead.
    CleanDeath,
    /// It appended before the log was closed, and syncs afterwards.
    LateSync,
    /// It writes as soon as the log is closed.
    PromptZombie,
    /// It stays quiet for a long while, and then writes.
    QuietZombie,
    /// The same, and whoever closed the log has died meanwhile.
    QuietZombieAfterCloserDies,
}

const QUIET_ZOMBIES: u32 = 50;
const SCENARIOS: [Scenario; 5] = [
    Scenario::CleanDeath,
    Scenario::LateSync,
    Scenario::PromptZombie,
    Scenario::QuietZombie,
    Scenario::QuietZombieAfterCloserDies,
];

/// What [`check_fencing`] found. It displays as a line for each scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FencingReport {
    losses: Vec<Scenario>,
}

impl FencingReport {
    /// The scenarios in which an acknowledged write was not in the log as it was replayed.
    pub fn losses(&self) -> &[Scenario] {
        &self.losses
    }

    /// Whether no write was lost in `scenario`.
    pub fn holds(&self, scenario: Scenario) -> bool {
        !self.losses.contains(&scenario)
    }
}

impl fmt::Display for FencingReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        SCENARIOS.iter().try_for_each(|scenario| {
            let verdict = if self.holds(*scenario) { "holds" } else { "LOSES A WRITE" };
            writeln!(f, "{:<27} {verdict}", format!("{scenario:?}"))
        })
    }
}

/// Runs each [`Scenario`] on `fs` and `closer`, without a cluster, in files under `/fencing-check` that
/// it removes again.
///
/// Fifty quiet zombies wait for up to `quiet`, which should be longer than any lease. That passes
/// twice, so use a paused clock if the filesystem allows. The closer may take as long to close a log;
/// its errors end the check.
///
/// ```
/// use std::time::Duration;
/// use minicluster_storage::fs::*;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> minicluster_storage::Result<()> {
/// let blobs = LeaseFileSystem::memory().with_leases(Leases::Blob);
/// let report = check_fencing(&blobs, &AcquireLease::default(), Duration::from_secs(200)).await?;
/// assert!(report.holds(Scenario::PromptZombie) && !report.holds(Scenario::QuietZombie));
/// # Ok(())
/// # }
/// ```
pub async fn check_fencing(
    fs: &dyn FileSystem,
    closer: &dyn LogCloser,
    quiet: Duration,
) -> Result<FencingReport> {
    closer.check(fs).await?;
    let mut losses = Vec::new();
    for scenario in SCENARIOS {
        // A fence can have gaps, and a writer that has been refused may never try again. So each
        // moment gets a zombie of its own.
        let is_quiet =
            matches!(scenario, Scenario::QuietZombie | Scenario::QuietZombieAfterCloserDies);
        let play = |index: u32| async move {
            let path = format!("/fencing-check/{scenario:?}-{index}.log");
            let (writer, wait) = (fs.create(&path).await?, quiet / QUIET_ZOMBIES * index);
            let holds = Play { fs, closer, path: &path, quiet, wait }.run(scenario, writer).await;
            fs.delete(&path).await.and(holds)
        };
        let plays = join_all((1..=if is_quiet { QUIET_ZOMBIES } else { 1 }).map(play)).await;
        losses.extend(
            plays.into_iter().collect::<Result<Vec<_>>>()?.contains(&false).then_some(scenario),
        );
    }
    Ok(FencingReport { losses })
}

struct Play<'a> {
    fs: &'a dyn FileSystem,
    closer: &'a dyn LogCloser,
    path: &'a str,
    quiet: Duration,
    /// How long this play's quiet zombie waits.
    wait: Duration,
}

impl Play<'_> {
    /// Returns whether everything that the writer got acknowledged was replayed.
    async fn run(&self, scenario: Scenario, mut writer: Box<dyn FileWriter>) -> Result<bool> {
        const EARLY: &str = "early ";
        const LATE: &str = "late";
        writer.append(EARLY.into()).await?;
        writer.sync().await?;
        if scenario == Scenario::LateSync {
            writer.append(LATE.into()).await?;
        }
        let mut writer = Some(writer).filter(|_| scenario != Scenario::CleanDeath);

        let stuck = || {
            Error::new(ErrorKind::Io, self.path, format!("still not closed after {:?}", self.quiet))
        };
        let closed = timeout(self.quiet, closing::close(self.closer, self.fs, self.path)).await;
        let hold = closed.map_err(|_| stuck())??;
        let file = self.fs.open(self.path).await?;
        let replayed = file.read_at(0, file.size() as usize).await?;

        match scenario {
            Scenario::QuietZombie => _ = timeout(self.wait, self.hold(hold)).await,
            Scenario::QuietZombieAfterCloserDies => sleep(self.wait).await,
            _ => {}
        }
        let mut acknowledged = EARLY.to_owned();
        if let Some(writer) = &mut writer
            && (scenario == Scenario::LateSync || writer.append(LATE.into()).await.is_ok())
            && writer.sync().await.is_ok()
        {
            acknowledged += LATE;
        }
        Ok(replayed.starts_with(acknowledged.as_bytes()))
    }

    async fn hold(&self, delay: Option<Duration>) {
        if let Some(delay) = delay {
            closing::hold(self.closer, self.fs, self.path, delay).await;
        }
        std::future::pending().await
    }
}
