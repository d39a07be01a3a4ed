//! Writing transactions' records in ZooKeeper.

use minicluster_storage::RowRange;
use zk_emulator::{CreateMode, Op};

use super::operation::Recipe;
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::manager::Manager;
use crate::node::Retry;
use crate::schema::transaction::{Notes, Operation, Phase, Target};
use crate::schema::{TableId, Transaction, TransactionId, record};

/// The operation that overwrites a transaction's record.
fn overwrite(txn: &Transaction) -> Op {
    Op::set_data(&paths::transaction(txn.token), record::encode(txn), None)
}

impl Manager {
    /// Records a new transaction. Its id is the next version of the records' parent.
    pub(super) async fn begin(
        &self,
        token: u64,
        retry_until: u64,
        target: Target,
        rows: RowRange,
        operation: Operation,
    ) -> Result<Transaction> {
        let phase = Phase::Doing(Recipe::of(&operation).steps[0]);
        let (id, table, notes) = (TransactionId(0), TableId(0), Notes::default());
        let draft =
            &Transaction { id, token, retry_until, target, table, rows, operation, phase, notes };
        // Seen through to the end: a record whose reply was lost would have nobody to run it.
        let create = |_| async move {
            if let Some(created) = self.zookeeper.catalog().transaction(token).await? {
                return Ok(created);
            }
            let parent = self.zookeeper.session().exists(paths::FATE).await?;
            let count = parent.ok_or_else(|| error!(Unavailable, "it is initializing"))?.version;
            let id = u64::from(count.cast_unsigned()) + 1;
            let txn = Transaction { id: TransactionId(id), table: TableId(id), ..draft.clone() };
            let ops = [
                Op::set_data(paths::FATE, "", Some(count)),
                Op::create(
                    &paths::transaction(token),
                    record::encode(&txn),
                    CreateMode::Persistent,
                ),
            ];
            let is_created = self.zookeeper.fenced(&self.lock, ops).await?;
            is_created.then_some(txn).ok_or_else(|| error!(Unavailable, "the id was taken"))
        };
        Retry::forever(&self.node, &"record a transaction").run(create).await
    }

    /// Makes a change that a repeat of the step must not make again: the same multi notes in the transaction's
    /// record that it [is applied](Self::is_applied). Fails transiently if another transaction gets in between.
    pub(super) async fn apply_once(&self, txn: &Transaction, mut ops: Vec<Op>) -> Result<()> {
        let mut noted = txn.clone();
        noted.notes.is_applied = true;
        ops.push(overwrite(&noted));
        let is_applied = self.zookeeper.fenced(&self.lock, ops).await?;
        is_applied
            .then_some(())
            .ok_or_else(|| error!(Unavailable, "another transaction made a change just now"))
    }

    pub(super) async fn is_applied(&self, txn: &Transaction) -> Result<bool> {
        let stored = self.zookeeper.catalog().transaction(txn.token).await?;
        Ok(stored.is_some_and(|stored| stored.notes.is_applied))
    }

    pub(super) async fn save(&self, txn: &Transaction) -> Result<()> {
        self.write_record(overwrite(txn)).await
    }

    pub(super) async fn erase(&self, token: u64) -> Result<()> {
        self.write_record(Op::delete(&paths::transaction(token), None)).await
    }

    async fn write_record(&self, op: Op) -> Result<()> {
        let write = |_| self.zookeeper.fenced(&self.lock, [op.clone()]);
        Retry::forever(&self.node, &"record a step").run(write).await.map(drop)
    }
}
