//! The manager's requests to tablet servers.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::Manager;
use crate::error::{Result, error};
use crate::node::Retry;
use crate::rpc::Method;
use crate::schema::{Instance, Server, TableId};

/// How many loads, unloads and refreshes a server is asked for at a time.
const COMMANDS_PER_SERVER: usize = 16;

#[derive(Default)]
pub(super) struct Commands(Mutex<BTreeMap<Instance, Arc<Semaphore>>>);

impl Commands {
    fn turns(&self, server: Instance) -> Arc<Semaphore> {
        let mut all = self.0.lock();
        all.retain(|_, turns| Arc::strong_count(turns) > 1);
        all.entry(server).or_insert_with(|| Arc::new(Semaphore::new(COMMANDS_PER_SERVER))).clone()
    }
}

impl Manager {
    /// Sends `request` to `server`, and stops waiting if that loses its lock.
    pub(super) async fn command<M: Method>(&self, server: &Server, request: M) -> Result<M::Reply> {
        let turns = self.commands.turns(server.instance);
        let call = async {
            // Loads wait for the metadata tablet, so it must never wait for them.
            let is_urgent = request.table().is_none_or(|table| table == TableId::METADATA);
            let _turn = if is_urgent { None } else { Some(turns.acquire().await) };
            let attempt = Retry::forever(&self.node, &"command a server").attempt();
            self.rpc.call(server.instance, attempt, request).await
        };
        tokio::select! {
            biased;
            reply = call => reply.map_err(|error| error.introduced("it is on")),
            () = self.servers.lost(server) => {
                Err(error!(Unavailable, "{} has lost its lock", server.instance.node))
            }
        }
    }
}
