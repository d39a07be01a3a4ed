//! Who may write to a file, under each kind of filesystem.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::leased::{Fault, FileId};

/// How a filesystem keeps a writer out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Leases {
    /// Whoever creates a file holds its lease, even after a crash, until someone recovers it. From then
    /// on the file is final.
    #[default]
    Hdfs,
    /// Writers hold no lease. Anyone can acquire a timed one, which cannot be broken, and blocks writes
    /// only until it expires.
    Blob,
    /// Nothing keeps a writer out.
    Plain,
}

/// As good as endless, and safe to add to an instant.
const LONGEST_LEASE: Duration = Duration::from_secs(100 * 365 * 86_400);

/// The state of leases that need not outlive the process.
#[derive(Default)]
pub(super) struct LeaseTable {
    pub(super) kind: Leases,
    /// How many calls a recovery answers "not yet" to, and how many each file has had.
    pub(super) slow_polls: u32,
    polls: BTreeMap<FileId, u32>,
    timed: BTreeMap<FileId, (String, Instant)>,
}

impl LeaseTable {
    /// Refuses a write to a file that `is_open` or not.
    pub(super) fn check_write(&self, file: FileId, is_open: bool) -> Result<(), Fault> {
        match self.holder(file) {
            Some(_) => Err(Fault::LeaseHeld),
            None if is_open => Ok(()),
            None => Err(Fault::LeaseLost),
        }
    }

    pub(super) fn is_leased(&self, file: FileId, is_open: bool) -> bool {
        self.kind == Leases::Hdfs && is_open || self.holder(file).is_some()
    }

    /// Counts a call to recover the file's lease. Returns whether it is the one that does.
    pub(super) fn poll_recovery(&mut self, file: FileId) -> bool {
        let polls = self.polls.entry(file).or_default();
        *polls = polls.saturating_add(1);
        *polls > self.slow_polls
    }

    pub(super) fn acquire(
        &mut self,
        file: FileId,
        holder: &str,
        duration: Duration,
    ) -> Result<(), Fault> {
        if self.holder(file).is_some_and(|other| other != holder) {
            return Err(Fault::LeaseHeld);
        }
        let expires = Instant::now() + duration.min(LONGEST_LEASE);
        let lease = self.timed.entry(file).or_insert((String::new(), expires));
        *lease = (holder.into(), expires.max(lease.1));
        Ok(())
    }

    pub(super) fn forget(&mut self, file: FileId) {
        self.polls.remove(&file);
        self.timed.remove(&file);
    }

    fn holder(&self, file: FileId) -> Option<&str> {
        self.timed
            .get(&file)
            .filter(|(_, expires)| Instant::now() < *expires)
            .map(|(holder, _)| &**holder)
    }
}
