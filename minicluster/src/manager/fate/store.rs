//! Transactions' records in ZooKeeper.

use std::fmt;

use serde::{Deserialize, Serialize};
use zk_emulator::{CreateMode, Op};

use super::{Operation, Target};
use crate::coordination::{ZooKeeper, paths};
use crate::error::error;
use crate::manager::Manager;
use crate::node::{Retry, Step};
use crate::schema::{TableId, TransactionId, record};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Transaction {
    pub(super) id: TransactionId,
    /// Names the record. The client repeats it in every attempt.
    pub(super) token: u64,
    /// Until when the client may repeat its request, and so the record has to stay.
    pub(super) retry_until: u64,
    pub(super) target: Target,
    /// At first the transaction's own id, which is what a new table gets; then the target's.
    pub(super) table: TableId,
    pub(super) operation: Operation,
    pub(super) phase: Phase,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Phase {
    Doing(Step),
    Undoing(Step, Error),
    Ended(Option<Error>),
}

impl Transaction {
    pub(super) fn table_is_gone(&self) -> Error {
        error!(TableNotFound, "the table {} has been deleted", self.target)
    }
}

impl fmt::Display for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.operation.recipe().verb, self.target)
    }
}

fn path(token: u64) -> String {
    format!("{}/{token:016x}", paths::FATE)
}

pub(super) async fn get(zookeeper: &ZooKeeper, token: u64) -> Result<Option<Transaction>> {
    Ok(zookeeper.record(&path(token)).await?.map(|(transaction, _)| transaction))
}

/// Oldest first.
pub(super) async fn all(zookeeper: &ZooKeeper) -> Result<Vec<Transaction>> {
    let mut transactions = Vec::<Transaction>::new();
    for name in zookeeper.children(paths::FATE).await? {
        let found = zookeeper.record(&format!("{}/{name}", paths::FATE)).await?;
        transactions.extend(found.map(|(transaction, _)| transaction));
    }
    transactions.sort_by_key(|transaction| transaction.id);
    Ok(transactions)
}

/// What each transaction that has not ended is doing, in words.
pub(crate) async fn unfinished_transactions(zookeeper: &ZooKeeper) -> Result<Vec<String>> {
    let describe = |txn: Transaction| match &txn.phase {
        Phase::Doing(step) => Some(format!("\"{txn}\" is at {step:?}")),
        Phase::Undoing(step, _) => Some(format!("\"{txn}\" is undoing {step:?}")),
        Phase::Ended(_) => None,
    };
    Ok(all(zookeeper).await?.into_iter().filter_map(describe).collect())
}

impl Manager {
    /// Records a new transaction. Its id is the next version of the records' parent.
    pub(super) async fn begin(
        &self,
        token: u64,
        retry_until: u64,
        target: Target,
        operation: Operation,
    ) -> Result<Transaction> {
        let phase = Phase::Doing(operation.recipe().steps[0]);
        let (id, table) = (TransactionId(0), TableId(0));
        let draft = &Transaction { id, token, retry_until, target, table, operation, phase };
        // Seen through to the end: a record whose reply was lost would have nobody to run it.
        let create = |_| async move {
            if let Some(created) = get(&self.zookeeper, token).await? {
                return Ok(created);
            }
            let parent = self.zookeeper.session().exists(paths::FATE).await?;
            let count = parent.ok_or_else(|| error!(Unavailable, "it is initializing"))?.version;
            let id = u64::from(count.cast_unsigned()) + 1;
            let txn = Transaction { id: TransactionId(id), table: TableId(id), ..draft.clone() };
            let ops = [
                Op::set_data(paths::FATE, "", Some(count)),
                Op::create(&path(token), record::encode(&txn), CreateMode::Persistent),
            ];
            let is_created = self.zookeeper.fenced(&self.lock, ops).await?;
            is_created.then_some(txn).ok_or_else(|| error!(Unavailable, "the id was taken"))
        };
        Retry::forever(&self.node, &"record a transaction").run(create).await
    }

    pub(super) async fn save(&self, txn: &Transaction) -> Result<()> {
        self.write_record(Op::set_data(&path(txn.token), record::encode(txn), None)).await
    }

    pub(super) async fn erase(&self, txn: &Transaction) -> Result<()> {
        self.write_record(Op::delete(&path(txn.token), None)).await
    }

    async fn write_record(&self, op: Op) -> Result<()> {
        let write = |_| self.zookeeper.fenced(&self.lock, [op.clone()]);
        Retry::forever(&self.node, &"record a step").run(write).await.map(drop)
    }
}
