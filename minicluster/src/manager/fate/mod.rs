//! FATE, the fault-tolerant executor: operations of several steps that outlive their manager.
//!
//! A transaction is a record in ZooKeeper that names its operation and the step that it is at. A step
//! runs, and then the record moves on; the next manager runs the recorded step again, so every step is
//! repeatable. Up to its operation's *commit step* a transaction can fail, and its steps are undone,
//! last first. From there on it can only finish.
//!
//! Each transaction is a task of its own, so a step that waits holds up no other. Records are written
//! under the manager's lock: a deposed manager gets no further than the step that it is in.

mod change_table;
mod create_table;
mod delete_table;
mod import;
mod import_files;
mod move_tablets;
mod operation;
mod refresh;
mod reservation;
mod reshape;
mod runner;
mod snapshot;
mod staging;
mod stop_server;
mod store;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use futures_util::{StreamExt, stream};
use minicluster_storage::RowRange;
use tokio::sync::Mutex as AsyncMutex;
use tokio::time::timeout_at;

use super::Manager;
use crate::error::{Result, error};
use crate::node::{EventKind, Watched};
use crate::rpc::Caller;
use crate::schema::transaction::{Operation, Target};
use crate::schema::{TableId, Transaction};

/// The transactions that this manager runs, by their clients' tokens.
#[derive(Default)]
pub(super) struct Transactions {
    running: Watched<BTreeMap<u64, Status>>,
    /// Held while a transaction is created, adopted or erased, so that each has one task.
    admitting: AsyncMutex<()>,
    /// How many steps it has begun that [carry files](Transaction::is_carrying_files).
    pub(super) carrying_steps: AtomicU64,
    removing_snapshot: AsyncMutex<()>,
}

#[derive(Clone)]
enum Status {
    /// With what it is doing, in words that follow "the transaction".
    Running(String),
    Ended(Result<TableId>),
}

impl Manager {
    /// Adopts the transactions that earlier managers left.
    pub(super) async fn resume_transactions(self: &Arc<Self>) -> Result<()> {
        let _admitting = self.transactions.admitting.lock().await;
        for transaction in self.zookeeper.catalog().transactions().await? {
            self.adopt(transaction);
        }
        Ok(())
    }

    /// Every transaction's record, once those whose arguments have been staged have one.
    pub(super) async fn recorded_transactions(&self) -> Result<Vec<Transaction>> {
        drop(self.transactions.admitting.lock().await);
        self.zookeeper.catalog().transactions().await
    }

    /// Starts a transaction, unless there is one with this token.
    pub(super) async fn submit(
        self: &Arc<Self>,
        caller: &Caller,
        token: u64,
        retry_until: u64,
        target: &Target,
        operation: impl Future<Output = Result<(Operation, RowRange)>>,
    ) -> Result<()> {
        let _admitting = self.transactions.admitting.lock().await;
        if self.transactions.running.read(|running| running.contains_key(&token)) {
            return Ok(());
        }
        if let Some(transaction) = self.zookeeper.catalog().transaction(token).await? {
            self.adopt(transaction);
            return Ok(());
        }
        let (operation, rows) = operation.await?;
        caller.check_deadline()?;
        let transaction = self.begin(token, retry_until, target.clone(), rows, operation).await?;
        let operation = transaction.to_string();
        self.node.emit(EventKind::TransactionStarted { transaction: transaction.id, operation });
        self.adopt(transaction);
        Ok(())
    }

    fn adopt(self: &Arc<Self>, transaction: Transaction) {
        if !self.transactions.running.read(|running| running.contains_key(&transaction.token)) {
            self.report(&transaction, "is starting");
            self.node.spawn(self.clone().run(transaction));
        }
    }

    /// Says what `transaction` is doing, for a client that runs out of patience.
    fn report(&self, transaction: &Transaction, doing: impl std::fmt::Display) {
        self.set_status(transaction, Status::Running(doing.to_string()));
    }

    fn set_status(&self, transaction: &Transaction, status: Status) {
        self.transactions.running.update(|running| running.insert(transaction.token, status));
    }

    /// Waits for the transaction to end, for as long as the caller will wait for an answer.
    pub(super) async fn outcome(&self, caller: &Caller, token: u64) -> Result<TableId> {
        let running = &self.transactions.running;
        let ended = |running: &mut BTreeMap<_, _>| match running.get(&token) {
            Some(Status::Running(_)) => None,
            _ => Some(()),
        };
        _ = timeout_at(caller.soft_deadline(), running.wait_for(ended)).await;
        match running.read(|running| running.get(&token).cloned()) {
            Some(Status::Ended(outcome)) => outcome,
            Some(Status::Running(doing)) => Err(error!(Unavailable, "the transaction {doing}")),
            None => Err(error!(Unavailable, "the transaction has been forgotten")),
        }
    }
}

/// Makes many metadata writes, a few at a time. A failure does not cut that short: a write that was
/// still in flight could land after an undo.
async fn write_all(writes: Vec<impl Future<Output = Result<()>>>) -> Result<()> {
    const CONCURRENT_ROWS: usize = 16;
    let outcomes: Vec<_> = stream::iter(writes).buffer_unordered(CONCURRENT_ROWS).collect().await;
    outcomes.into_iter().collect()
}
