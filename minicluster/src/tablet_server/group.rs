//! Group commit: the writes to one tablet that have been decided, and will share one sync of the log.
//!
//! A writer *stages* its record under the tablet's write lock, lets go of the lock, and asks for it again. The
//! lock is fair, so the writers that were waiting for it stage theirs meanwhile, and the first to get it back
//! commits them all. A write that is being decided reads the staged ones, which no other reader sees. That is
//! safe because a group is logged or refused as a whole.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use minicluster_storage::internal::log::Record;
use minicluster_storage::internal::{Batch, Memtable};
use tokio::time::Instant;

use crate::error::Result;
use crate::rpc::Nonce;

#[derive(Default)]
pub(super) struct Group {
    pub(super) records: Vec<Record>,
    /// The earliest of its writers' deadlines.
    pub(super) deadline: Option<Instant>,
    /// For each record, set once the group has been committed or refused.
    pub(super) outcomes: Arc<OnceLock<Vec<Result<()>>>>,
    size: usize,
    /// The first `indexed` records, for reading. A group of one write never needs that.
    memtable: Option<Arc<Memtable>>,
    answers: BTreeMap<Nonce, Batch>,
    indexed: usize,
}

/// A record's place in its group.
pub(super) struct Ticket {
    outcomes: Arc<OnceLock<Vec<Result<()>>>>,
    position: usize,
}

impl Ticket {
    pub(super) fn outcome(&self) -> Option<Result<()>> {
        Some(self.outcomes.get()?[self.position].clone())
    }
}

impl Group {
    pub(super) fn stage(&mut self, record: Record, deadline: Instant) -> Ticket {
        self.deadline = Some(self.deadline.map_or(deadline, |other| other.min(deadline)));
        self.size += record.batch.size();
        self.records.push(record);
        Ticket { outcomes: self.outcomes.clone(), position: self.records.len() - 1 }
    }

    /// The size of its entries in bytes.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn last_sequence(&self) -> Option<u64> {
        self.records.last().map(|record| record.batch.last_sequence())
    }

    /// Its entries, if it has any records.
    pub(super) fn memtable(&mut self) -> Option<Arc<Memtable>> {
        self.index();
        self.memtable.clone()
    }

    /// What the record with this `nonce` writes.
    pub(super) fn answer(&mut self, nonce: Nonce) -> Option<Batch> {
        self.index();
        self.answers.get(&nonce).cloned()
    }

    fn index(&mut self) {
        for Record { batch, nonce, .. } in &self.records[self.indexed..] {
            self.memtable.get_or_insert_default().insert(batch);
            self.answers.extend(nonce.map(|nonce| (Nonce(nonce), batch.clone())));
        }
        self.indexed = self.records.len();
    }
}
