//! The steps that each operation consists of.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::waiting::unless_deleted;
use crate::error::{Result, error};
use crate::manager::Manager;
use crate::schema::Step::{self, *};
use crate::schema::transaction::{Operation as Op, Target};
use crate::schema::{Conventions, TableId, TableSettings, TableState, Transaction};

pub(super) struct Recipe {
    pub(super) steps: &'static [Step],
    /// The first step that cannot be undone.
    pub(super) commit: Step,
}

impl Recipe {
    #[rustfmt::skip]
    pub(super) fn of(operation: &Op) -> Self {
        let (commit, steps): (Step, &[Step]) = match operation {
            Op::CreateTable { .. } => (PublishTable, &[ReserveName, WriteTablets, PublishTable, AwaitHosted]),
            Op::CloneTable { .. } => (PublishTable, &[
                FindTable, ShareFiles, WriteManifest, ReserveName, WriteTablets, PublishTable, AwaitHosted,
            ]),
            Op::DeleteTable => (RetireTable, &[FindTable, RetireTable, DeleteTablets, DeleteFiles, ForgetTable]),
            Op::RenameTable { .. } => (UpdateTable, &[FindTable, UpdateTable]),
            Op::DisableTable => (UpdateTable, &[FindTable, UpdateTable, AwaitUnloaded]),
            Op::EnableTable => (UpdateTable, &[FindTable, UpdateTable, AwaitHosted]),
            Op::AlterTable { .. } => (UpdateTable, &[FindTable, UpdateTable, RefreshTablets]),
            Op::Split { .. } => (SplitTablets, &[
                FindTable, ReserveTablets, AwaitUnloaded, SplitTablets, ReleaseTablets, AwaitHosted,
            ]),
            Op::Merge => (MergeTablets, &[
                FindTable, ReserveTablets, AwaitUnloaded, MergeTablets, ReleaseTablets, AwaitHosted,
            ]),
            Op::DeleteRows => (DeleteRows, &[
                FindTable, ReserveTablets, AwaitUnloaded, DeleteRows, ReleaseTablets, AwaitHosted,
            ]),
            Op::Import { .. } => (LoadFiles, &[
                FindTable, CheckFiles, ChooseTime, CopyFiles, LoadFiles, RefreshTablets, RemoveMarkers,
            ]),
            Op::MoveTablet { .. } => (RequestMove, &[FindTable, RequestMove, AwaitMove]),
            Op::Balance => (RequestMove, &[RequestMove, AwaitMove]),
            Op::StopServer => (DrainServer, &[FindServer, DrainServer, StopServer]),
            Op::TakeSnapshot { .. } => (PublishSnapshot, &[
                FindTable, ShareFiles, FlushTablets, WriteManifest, PublishSnapshot,
            ]),
            Op::CloneSnapshot { .. } => (PublishTable, &[
                FindSnapshot, ReserveName, WriteTablets, PublishTable, AwaitHosted,
            ]),
            Op::RestoreSnapshot { .. } => (DeleteRows, &[
                FindSnapshot, FindTable, ReserveTablets, AwaitUnloaded, DeleteRows, MergeTablets, SplitTablets,
                RestoreFiles, UpdateTable, ReleaseTablets, AwaitHosted,
            ]),
            Op::DeleteSnapshot { .. } => (RemoveSnapshot, &[FindSnapshot, RemoveSnapshot]),
        };
        Self { steps, commit }
    }
}

impl Manager {
    /// Runs one step. What it changes in `txn` is recorded together with its completion.
    pub(super) async fn run_step(
        self: &Arc<Self>,
        step: Step,
        txn: &mut Transaction,
    ) -> Result<()> {
        self.transactions
            .carrying_steps
            .fetch_add(txn.is_carrying_files().into(), Ordering::SeqCst);
        match (step, &txn.operation.clone()) {
            (FindTable, _) => self.find_table(txn).await,
            (AwaitHosted, _) => self.await_hosted(txn).await,
            (RefreshTablets, _) => self.refresh_tablets(txn).await,

            (ReserveName, Op::CreateTable { name, settings, .. }) => {
                self.reserve_name(txn, name, settings).await
            }
            (WriteTablets, Op::CreateTable { splits, settings, .. }) => {
                self.write_tablets(txn, splits, settings).await
            }
            (PublishTable, _) => self.set_state(txn, TableState::Online).await,

            (ShareFiles, Op::CloneTable { .. }) => self.share_files(txn).await,
            (WriteManifest, Op::CloneTable { .. }) => {
                self.write_manifest(txn, None).await.map(|()| txn.table = TableId(txn.id.0))
            }
            (ReserveName, Op::CloneTable { name, settings }) => {
                let conventions = txn.snapshot()?.settings.conventions;
                self.reserve_name(txn, name, &TableSettings { conventions, ..settings.clone() })
                    .await
            }

            (RetireTable, _) => self.retire_table(txn).await,
            (DeleteTablets, _) => self.delete_tablets(txn).await,
            (DeleteFiles, _) => self.delete_files(txn).await,
            (ForgetTable, _) => self.forget_table(txn).await,

            (UpdateTable, Op::RenameTable { to }) => self.rename_table(txn, to).await,
            (UpdateTable, Op::DisableTable) => self.set_state(txn, TableState::Disabled).await,
            (UpdateTable, Op::EnableTable) => self.set_state(txn, TableState::Online).await,
            (UpdateTable, Op::AlterTable { settings }) => {
                self.alter_table(txn, |old| old.altered(settings)).await
            }
            (AwaitUnloaded, Op::DisableTable) => self.await_disabled(txn).await,

            (ReserveTablets, Op::Split { splits }) => self.reserve_for_split(txn, splits).await,
            (ReserveTablets, Op::Merge) => self.reserve_for_merge(txn).await,
            (ReserveTablets, Op::DeleteRows | Op::RestoreSnapshot { .. }) => {
                self.reserve_tablets(txn, Some, |_| true).await.map(drop)
            }
            (AwaitUnloaded, Op::RestoreSnapshot { .. }) => {
                self.await_reserved(txn).await?;
                self.check_emptied_merge(txn).await
            }
            (AwaitUnloaded, _) => self.await_reserved(txn).await,
            (SplitTablets, Op::Split { splits }) => {
                self.split_tablets(
                    txn,
                    &self.boundaries(self.conventions(txn).await?, splits).await?,
                )
                .await
            }
            (MergeTablets, _) => self.merge_tablets(txn).await,
            (DeleteRows, _) => self.delete_rows(txn).await,
            (ReleaseTablets, _) => self.release_tablets(txn).await,

            (CheckFiles, Op::Import { files, .. }) => self.check_files(txn, files).await,
            (ChooseTime, Op::Import { stamps_time: false, .. }) => Ok(()),
            (ChooseTime, _) => self.choose_time(txn).await,
            (CopyFiles, Op::Import { files, .. }) => self.copy_files(txn, files).await,
            (LoadFiles, _) => self.load_files(txn).await,
            (RemoveMarkers, _) => self.remove_markers(txn).await,

            (RequestMove, Op::MoveTablet { to }) => self.request_move(txn, *to).await,
            (AwaitMove, Op::MoveTablet { to }) => self.await_move(txn, *to).await,
            (RequestMove, Op::Balance) => self.clone().balance().await,
            (AwaitMove, Op::Balance) => self.await_all_moves(txn).await,

            (FindServer, _) => self.find_server(txn).await,
            (DrainServer, _) => self.drain_server(txn).await,
            (StopServer, _) => self.stop_server(txn).await,

            (ShareFiles, Op::TakeSnapshot { snapshot, .. }) => {
                self.require_no_snapshot(snapshot).await?;
                self.share_files(txn).await
            }
            (FlushTablets, Op::TakeSnapshot { flushes: false, .. }) => Ok(()),
            (FlushTablets, _) => self.flush_tablets(txn).await,
            (WriteManifest, Op::TakeSnapshot { description, .. }) => {
                self.write_manifest(txn, description.clone()).await
            }
            (PublishSnapshot, Op::TakeSnapshot { snapshot, .. }) => {
                self.publish_snapshot(txn, snapshot).await
            }
            (
                FindSnapshot,
                Op::CloneSnapshot { snapshot }
                | Op::RestoreSnapshot { snapshot }
                | Op::DeleteSnapshot { snapshot },
            ) => self.find_snapshot(txn, snapshot).await,
            (RemoveSnapshot, Op::DeleteSnapshot { snapshot }) => {
                self.remove_snapshot(txn, snapshot).await
            }
            (ReserveName, Op::CloneSnapshot { .. }) => {
                self.reserve_name(txn, &txn.target.to_string(), &txn.snapshot()?.settings).await
            }
            (WriteTablets, Op::CloneSnapshot { .. } | Op::CloneTable { .. }) => {
                self.write_cloned_tablets(txn).await
            }
            (SplitTablets, Op::RestoreSnapshot { .. }) => {
                self.split_tablets(txn, &self.snapshot_splits(txn).await?).await
            }
            (RestoreFiles, _) => self.restore_files(txn).await,
            // A refusal would end the transaction with its tablets still reserved.
            (UpdateTable, Op::RestoreSnapshot { .. }) => unless_deleted(
                self.alter_table(txn, |_| Ok(txn.snapshot()?.settings.clone())).await,
            ),

            _ => Err(error!(Corrupt, "transaction {} has no step {step:?}", txn.id)),
        }
    }

    /// Takes back whatever part of a step has run.
    pub(super) async fn undo_step(self: &Arc<Self>, step: Step, txn: &Transaction) -> Result<()> {
        match step {
            ReserveName => match &txn.operation {
                Op::CloneTable { name, .. } => self.release_name(txn, name).await,
                _ => self.release_name(txn, &txn.target.to_string()).await,
            },
            WriteTablets => self.delete_tablets(txn).await,
            ReserveTablets => self.release_tablets(txn).await,
            CopyFiles => self.delete_copies(txn).await,
            _ => Ok(()),
        }
    }

    /// Fixes the table's id, so that no later step acts on a successor of the same name.
    async fn find_table(&self, txn: &mut Transaction) -> Result<()> {
        txn.table = match txn.target {
            Target::Name(ref name) => self.zookeeper.catalog().find_table(name).await?,
            Target::Id(id) => id,
            _ => return Err(error!(InvalidInput, "{} is not a table", txn.target)),
        };
        self.table_state(txn).await.map(drop)
    }

    /// A table's record lasts for as long as a transaction has any of its tablets reserved.
    pub(super) async fn conventions(&self, txn: &Transaction) -> Result<Conventions> {
        let table = self.zookeeper.catalog().table(txn.table).await?;
        Ok(table.ok_or_else(|| txn.table_is_gone())?.settings.conventions)
    }

    /// Refuses if clients no longer see the transaction's table.
    pub(super) async fn table_state(&self, txn: &Transaction) -> Result<TableState> {
        let state = self.zookeeper.catalog().table_state(txn.table).await?;
        state.filter(|state| state.is_visible()).ok_or_else(|| txn.table_is_gone())
    }
}
