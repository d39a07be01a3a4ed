//! How a step goes through tablets that others are changing, and waits: woken by the manager's
//! progress, and saying what for.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::Arc;

use bytes::Bytes;
use tokio::time::timeout;

use crate::error::{ErrorKind, Result};
use crate::manager::Manager;
use crate::manager::progress::Mark;
use crate::schema::{Location, TableState, TabletRow, Transaction};

/// A pass over a transaction's rows, in order. Its position is a row and not a tablet, so it misses
/// nothing when tablets split or merge around it. It refuses once the table is gone.
pub(super) struct Walk<'a> {
    manager: &'a Manager,
    txn: &'a Transaction,
    /// The first row that is still to come.
    pub(super) next: Option<Bytes>,
    page: VecDeque<TabletRow>,
    /// The table's state, as of the page.
    pub(super) state: TableState,
    mark: Mark,
}

impl Walk<'_> {
    /// The tablet that holds the next row, as it was at some moment of this step.
    pub(super) async fn tablet(&mut self) -> Result<Option<TabletRow>> {
        let Some(next) = self.next.clone().filter(|next| self.txn.rows.contains(next)) else {
            return Ok(None);
        };
        let holds_next = |tablet: &TabletRow| tablet.extent.rows.contains(&next);
        let passed = self.page.iter().position(holds_next).unwrap_or(self.page.len());
        self.page.drain(..passed);
        while self.page.is_empty() {
            self.mark = self.manager.progress.mark();
            self.page = self.manager.metadata.page(self.txn.table, &next).await?.into();
            self.state = self.manager.table_state(self.txn).await?;
            if !self.page.front().is_some_and(holds_next) {
                self.wait("a split is half done").await;
            }
        }
        Ok(self.page.front().cloned())
    }

    pub(super) fn pass(&mut self, tablet: &TabletRow) {
        self.next = tablet.extent.rows.end().cloned();
    }

    pub(super) async fn wait_for(&mut self, tablet: &TabletRow) {
        self.wait(self.manager.describe(tablet)).await;
    }

    async fn wait(&mut self, reason: impl Display) {
        self.manager.wait(self.txn, self.mark, reason).await;
        self.page.clear();
    }

    /// Changes `tablet` and passes it, and returns whether it did. If another transaction has
    /// reserved or replaced the tablet, this waits a while instead, and stays where it is.
    pub(super) async fn change(
        &mut self,
        tablet: &TabletRow,
        change: impl Fn(&mut TabletRow),
    ) -> Result<bool> {
        let is_free = |row: &TabletRow| row.operation.is_none_or(|id| id == self.txn.id);
        let change = |row: &mut TabletRow| {
            if is_free(row) {
                change(row);
            }
        };
        match self.manager.metadata.update(&tablet.extent, change).await? {
            Some(row) if is_free(&row) => {
                self.pass(&row);
                return Ok(true);
            }
            Some(row) => self.wait_for(&row).await,
            None => self.page.clear(),
        }
        Ok(false)
    }
}

impl Manager {
    pub(super) fn walk<'a>(&'a self, txn: &'a Transaction) -> Walk<'a> {
        let (next, state) = (Some(txn.rows.start().clone()), TableState::Online);
        Walk { manager: self, txn, next, page: VecDeque::new(), state, mark: Mark::default() }
    }

    /// Waits for progress since `mark`, which was taken before finding `reason` to wait.
    pub(super) async fn wait(&self, txn: &Transaction, mark: Mark, reason: impl Display) {
        self.report(txn, format_args!("is waiting, because {reason}"));
        // Soon enough that a client's last attempt hears an up-to-date reason.
        let config = self.node.config();
        let patience = config.backstop_period().min(config.rpc_timeout / 2);
        _ = timeout(patience, self.progress.since(mark)).await;
    }

    /// Waits until each of the transaction's tablets has been seen ready, in order.
    pub(super) async fn await_tablets(
        &self,
        txn: &Transaction,
        is_ready: impl Fn(&TabletRow, TableState) -> bool,
    ) -> Result<()> {
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            match is_ready(&tablet, walk.state) {
                true => walk.pass(&tablet),
                false => walk.wait_for(&tablet).await,
            }
        }
        Ok(())
    }

    /// Waits until the tablets have hosts, or a later operation has decided otherwise.
    pub(super) async fn await_hosted(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        let is_ready =
            |row: &TabletRow, state| row.host().is_some() || !row.wants_host(Some(state));
        unless_deleted(self.await_tablets(txn, is_ready).await)
    }

    pub(super) fn describe(&self, row: &TabletRow) -> String {
        let state = match &row.location {
            None if row.recovery.is_some() => "has logs to replay".into(),
            None => "has no server".into(),
            Some(Location::Future(server)) => format!("is assigned to {}", server.instance.node),
            Some(Location::Current { server, .. }) => format!("is on {}", server.instance.node),
        };
        let obstacle = self.assignments.obstacle(&row.extent);
        let obstacle = obstacle.map(|error| format!(" ({error})")).unwrap_or_default();
        let owner = row.operation.map(|id| format!(", reserved by transaction {id}"));
        format!("tablet {} {state}{obstacle}{}", row.extent.rows, owner.unwrap_or_default())
    }
}

/// For a step that has nothing left to do once the table is gone.
pub(super) fn unless_deleted(result: Result<()>) -> Result<()> {
    result
        .or_else(|error| if error.kind() == ErrorKind::TableNotFound { Ok(()) } else { Err(error) })
}
