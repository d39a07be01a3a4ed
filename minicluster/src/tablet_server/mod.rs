//! The tablet server: logs writes, keeps them in memory, flushes them to files, and serves reads.
//!
//! It does not trust itself to notice that it has lost its lock. Whatever it does that lasts is
//! refused where it lands: an append by the log's lease, a new log by ZooKeeper, a flush or a load by
//! the metadata's host. Only a plain read has no fence, and can be stale.

mod flush;
mod hosting;
mod log;
mod read;
mod recovery;
mod registry;
mod service;
mod tablet;
mod timestamps;
mod write;

use std::sync::Arc;

use minicluster_storage::fs::FileSystem;

use self::log::SharedLog;
use self::recovery::RecoveredLogs;
use self::registry::Registry;
use crate::coordination::{ZooKeeper, paths};
use crate::metadata::Metadata;
use crate::node::Node;
use crate::rpc::proto::tablet_server_server::TabletServerServer;
use crate::rpc::{MAX_REQUEST_BYTES, Rpc};
use crate::schema::Server;
use crate::{Error, ErrorKind, Result};

struct TabletServer {
    node: Node,
    me: Server,
    zookeeper: ZooKeeper,
    metadata: Metadata,
    fs: Arc<dyn FileSystem>,
    log: SharedLog,
    recovered_logs: RecoveredLogs,
    tablets: Registry,
}

/// Takes the server's lock and starts serving.
pub(crate) async fn start(rpc: Rpc, zookeeper: ZooKeeper, fs: Arc<dyn FileSystem>) -> Result<()> {
    let node = zookeeper.node().clone();
    let lock = zookeeper.hold_lock(&paths::server(node.instance())).await?.id().clone();
    let server = TabletServer {
        me: Server { instance: node.instance(), lock: lock.clone() },
        metadata: Metadata::new(rpc.clone(), zookeeper.clone(), lock.clone()),
        log: SharedLog::new(zookeeper.clone(), fs.clone(), lock),
        recovered_logs: RecoveredLogs::default(),
        tablets: Registry::default(),
        node: node.clone(),
        zookeeper,
        fs,
    };
    let service = TabletServerServer::new(server).max_decoding_message_size(MAX_REQUEST_BYTES);
    rpc.network().listen(&node, service);
    Ok(())
}

impl TabletServer {
    /// Asks ZooKeeper for this server's lock, and halts if it is gone. To a caller, a zombie or a
    /// server that cannot tell is just not serving.
    async fn confirm_lock(&self) -> Result<()> {
        let confirmed = self.zookeeper.confirm_or_halt(&self.me.lock).await;
        confirmed.map_err(|error| error.into_kind(ErrorKind::NotServing))
    }

    /// After a failure to log or flush: the likeliest cause is that the server is taken for dead.
    async fn diagnose(&self, error: Error) -> Error {
        match self.zookeeper.confirm_or_halt(&self.me.lock).await {
            Err(lost) if lost.kind() == ErrorKind::LockLost && error.kind() != lost.kind() => {
                Error::new(lost.kind(), format_args!("{error}, and {lost}"))
            }
            _ => error,
        }
    }
}
