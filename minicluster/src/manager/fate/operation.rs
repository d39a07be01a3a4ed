//! The operations, and the steps that each consists of.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::staging::Staged;
use super::store::Transaction;
use crate::Result;
use crate::error::error;
use crate::manager::Manager;
use crate::node::Step::{self, *};
use crate::schema::record::Text;
use crate::schema::{NodeId, TableId, TableSettings};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::manager) enum Operation {
    CreateTable { name: String, settings: TableSettings, splits: Staged },
    DeleteTable,
    MoveTablet { row: Text, to: NodeId },
}

/// The table, as the client named it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::manager) enum Target {
    Name(String),
    Id(TableId),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Id(id) => write!(f, "#{id}"),
        }
    }
}

/// What an operation is called, and how it goes.
pub(super) struct Recipe {
    pub(super) verb: &'static str,
    pub(super) steps: &'static [Step],
    /// The first step that cannot be undone.
    pub(super) commit: Step,
}

impl Operation {
    pub(super) fn recipe(&self) -> Recipe {
        let recipe = |verb, steps, commit| Recipe { verb, steps, commit };
        match self {
            Self::CreateTable { .. } => recipe(
                "create table",
                &[ReserveName, WriteTablets, PublishTable, AwaitHosted],
                PublishTable,
            ),
            Self::DeleteTable => recipe(
                "delete table",
                &[FindTable, RetireTable, DeleteTablets, DeleteFiles, ForgetTable],
                RetireTable,
            ),
            Self::MoveTablet { .. } => {
                recipe("move a tablet of", &[FindTable, RequestMove, AwaitMove], RequestMove)
            }
        }
    }

    pub(super) fn staged(&self) -> Option<&Staged> {
        match self {
            Self::CreateTable { splits, .. } => Some(splits),
            _ => None,
        }
    }
}

impl Manager {
    /// Runs one step. What it changes in `txn` is recorded together with its completion.
    pub(super) async fn run_step(
        self: &Arc<Self>,
        step: Step,
        txn: &mut Transaction,
    ) -> Result<()> {
        use Operation::*;
        match (step, &txn.operation.clone()) {
            (FindTable, _) => self.find_table(txn).await,
            (AwaitHosted, _) => self.await_hosted(txn).await,

            (ReserveName, CreateTable { name, settings, .. }) => {
                self.reserve_name(txn, name, settings).await
            }
            (WriteTablets, CreateTable { splits, .. }) => self.write_tablets(txn, splits).await,
            (PublishTable, _) => self.publish_table(txn).await,

            (RetireTable, _) => self.retire_table(txn).await,
            (DeleteTablets, _) => self.delete_tablets(txn).await,
            (DeleteFiles, _) => self.delete_files(txn).await,
            (ForgetTable, _) => self.forget_table(txn).await,

            (RequestMove, MoveTablet { row, to }) => self.request_move(txn, &row.0, *to).await,
            (AwaitMove, MoveTablet { row, to }) => self.await_move(txn, &row.0, *to).await,

            _ => Err(error!(Corrupt, "transaction {} has no step {step:?}", txn.id)),
        }
    }

    /// Takes back whatever part of a step has run.
    pub(super) async fn undo_step(self: &Arc<Self>, step: Step, txn: &Transaction) -> Result<()> {
        match (step, &txn.operation) {
            (ReserveName, Operation::CreateTable { name, .. }) => {
                self.release_name(txn, name).await
            }
            (WriteTablets, _) => self.delete_tablets(txn).await,
            _ => Ok(()),
        }
    }

    /// Fixes the table's id, so that no later step acts on a successor of the same name.
    async fn find_table(&self, txn: &mut Transaction) -> Result<()> {
        txn.table = match &txn.target {
            Target::Name(name) => self.zookeeper.find_table(name).await?,
            Target::Id(id) => match self.zookeeper.table(*id).await? {
                Some(table) if table.is_visible() => *id,
                _ => return Err(txn.table_is_gone()),
            },
        };
        Ok(())
    }
}
