//! Keeping the znodes current that clients start from. Each write is fenced by the manager's lock.

use futures_util::future::select;
use zk_emulator::CreateMode::{Ephemeral, Persistent};
use zk_emulator::{CreateMode, Watch};

use super::Master;
use crate::coordination::{found, paths};
use crate::error::{ErrorKind, Result};
use crate::front_end::hbase::pb::meta_znode::State;
use crate::front_end::hbase::znodes::Znodes;
use crate::front_end::hbase::{pb, znodes};
use crate::front_end::publishing::{uuid, write};
use crate::node::Retry;
use crate::schema::{TabletRow, record};

impl Master {
    /// Returns when the lock is lost.
    pub(in crate::front_end::hbase) async fn publish(&self) {
        let node = self.tables.zookeeper.node();
        let new_retry = || Retry::forever(node, &"publish HBase's znodes");
        let mut retry = new_retry();
        loop {
            match self.publish_once().await {
                Ok([root, ports]) => {
                    _ = tokio::time::timeout(node.config().backstop_period(), select(root, ports))
                        .await;
                    retry = new_retry();
                }
                Err(error) if error.kind() == ErrorKind::LockLost => return,
                Err(error) => retry.back_off(&error).await,
            }
        }
    }

    /// Returns the watches on what meta's location was made from.
    async fn publish_once(&self) -> Result<[Watch; 2]> {
        let (zookeeper, catalog) = (&self.tables.zookeeper, self.tables.catalog());
        let Znodes { cluster_id, master, meta, servers, backup_masters, .. } = &*self.tables.znodes;
        zookeeper.ensure_path(servers).await?;
        if catalog.data(cluster_id).await?.is_none() {
            let world = zookeeper.node().world();
            self.write(
                cluster_id,
                pb::ClusterId { id: uuid([world.random(), world.random()]) },
                Persistent,
            )
            .await?;
        }
        self.write(master, pb::MasterZnode { server: self.name.clone() }, Ephemeral).await?;
        let session = zookeeper.session();
        found(session.delete(&format!("{backup_masters}/{}", self.name), None).await)?;

        let (root, _, root_changed) = session.watch_data(paths::ROOT).await?;
        let (_, ports_changed) = session.watch_children(servers).await?;
        let ports = znodes::ports(catalog, servers).await?;
        self.note_servers(ports.values());
        // While it has no host, the old location stays. Clients are turned away there, and ask again.
        let root: TabletRow = record::decode(&root, paths::ROOT)?;
        if let Some(server) = root.host().and_then(|host| ports.get(&host.instance)).cloned() {
            self.write(meta, pb::MetaZnode { server, state: State::Open.into() }, Persistent)
                .await?;
        }
        Ok([root_changed, ports_changed])
    }

    pub(super) async fn write(
        &self,
        path: &str,
        message: impl prost::Message,
        mode: CreateMode,
    ) -> Result<()> {
        write(&self.tables.zookeeper, &self.lock, path, znodes::encode(&message), mode).await
    }
}
