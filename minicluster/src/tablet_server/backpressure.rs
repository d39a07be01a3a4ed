//! Back-pressure: a tablet has at most one full memtable being flushed and one waiting, and a server's
//! memtables keep to its [budget](super::budget).
//!
//! A write that finds no room waits for a flush, and is answered *busy* before its caller would time
//! out. The client then backs off and keeps its location.

use std::sync::Arc;

use tokio::time::timeout_at;

use super::TabletServer;
use super::tablet::{Tablet, WriteGuard};
use crate::error::{Result, error};
use crate::node::EventKind;
use crate::rpc::Caller;

impl TabletServer {
    /// Takes the tablet's write lock, once there is room in its memtable.
    pub(super) async fn admit<'a>(
        self: &Arc<Self>,
        tablet: &'a Arc<Tablet>,
        caller: &Caller,
    ) -> Result<WriteGuard<'a>> {
        let limit = self.node.config().memtable_size;
        loop {
            let guard = tablet.lock_writes().await?;
            if tablet.memtable_size() < limit && self.has_budget_for(tablet) {
                return Ok(guard);
            }
            drop(guard);
            let room = async {
                tablet.room(limit).await;
                self.budget_for(tablet).await;
            };
            if timeout_at(caller.soft_deadline(), room).await.is_err() {
                return Err(Box::pin(self.turn_away(tablet)).await);
            }
        }
    }

    async fn turn_away(&self, tablet: &Tablet) -> crate::error::Error {
        // A zombie's flush never ends, and its clients must look elsewhere.
        let busy = error!(Busy, "its memtables are full, and flushes have fallen behind");
        let error = self.confirm_lock().await.err().unwrap_or(busy);
        let tablet = tablet.extent.clone();
        self.node.emit(EventKind::WriteRefused { tablet, error: error.clone() });
        error
    }
}
