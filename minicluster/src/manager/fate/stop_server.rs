//! Stopping a server gracefully: its tablets are unloaded, so that nothing needs replaying.
//!
//! That the server is draining is known only to the manager's memory, and to this transaction. Both its
//! later steps therefore begin by telling the manager, which may be a new one.

use std::sync::Arc;

use crate::error::{Result, error};
use crate::manager::Manager;
use crate::rpc::proto::StopRequest;
use crate::schema::Transaction;
use crate::schema::transaction::Target;

impl Manager {
    /// Fixes the incarnation, so that no later step stops a successor of the same name.
    pub(super) async fn find_server(&self, txn: &mut Transaction) -> Result<()> {
        let mut live = self.servers.current().await.into_iter();
        let server = live.find(|server| txn.target == Target::Server(server.instance.node));
        let missing = || error!(InvalidState, "cannot stop {}, which holds no lock", txn.target);
        txn.notes.server = Some(server.ok_or_else(missing)?);
        Ok(())
    }

    pub(super) async fn drain_server(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        let Some(server) = &txn.notes.server else { return Ok(()) };
        loop {
            let mark = self.progress.mark();
            if !self.servers.current().await.contains(server) {
                return Ok(());
            } else if !self.servers.drain(server) {
                return Err(error!(
                    InvalidState,
                    "cannot stop {}: no other server could take its tablets", txn.target
                ));
            }
            let mut rows = self.metadata.all_tablets().await?;
            rows.retain(|row| row.server() == Some(server));
            rows.iter().for_each(|row| self.tend(row.extent.clone()));
            match rows.first() {
                Some(row) => self.wait(txn, mark, self.describe(row)).await,
                None => return Ok(()),
            }
        }
    }

    pub(super) async fn stop_server(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        let Some(server) = &txn.notes.server else { return Ok(()) };
        self.drain_server(txn).await?;
        // A server that obeys does not answer.
        let reply = self.command(server, StopRequest::default()).await;
        if self.zookeeper.is_held(&server.lock).await? { reply.map(drop) } else { Ok(()) }
    }
}
