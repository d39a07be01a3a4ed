//! Copying each table's state to a znode, which is where the Java client 1.x looks for it.
//!
//! A procedure does that before it answers. Watches cover the changes that the native client makes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::select_all;
use zk_emulator::{CreateMode, Op, Watch};

use super::Master;
use crate::coordination::paths;
use crate::error::{ErrorKind, Result};
use crate::front_end::hbase::catalog::{Listed, is_for_hbase, table_state};
use crate::front_end::hbase::names::{META, NAMESPACES};
use crate::node::{OwnedTask, Retry};

impl Master {
    /// Keeps a task for each name that a table has, or that has a znode.
    pub(in crate::front_end::hbase) async fn publish_table_states(self: Arc<Self>) {
        let mut tasks = BTreeMap::<String, OwnedTask>::new();
        let (zookeeper, directory) = (&self.tables.zookeeper, &self.tables.znodes.tables);
        let list = |_| async {
            zookeeper.ensure_path(directory).await?;
            let (names, names_changed) = zookeeper.session().watch_children(paths::NAMES).await?;
            let (published, published_changed) =
                zookeeper.session().watch_children(directory).await?;
            let all =
                names.into_iter().chain(published).chain([META, NAMESPACES].map(String::from));
            Ok((BTreeSet::from_iter(all), [names_changed, published_changed]))
        };
        while let Ok((names, watches)) =
            Retry::forever(zookeeper.node(), &"list the tables").run(list).await
        {
            tasks.retain(|name, _| names.contains(name));
            for name in names {
                let follow =
                    || zookeeper.node().spawn_owned(self.clone().follow_state(name.clone()));
                tasks.entry(name.clone()).or_insert_with(follow);
            }
            _ = select_all(watches).await;
        }
    }

    async fn follow_state(self: Arc<Self>, name: String) {
        let mut retry = Retry::forever(self.tables.zookeeper.node(), &"publish a table's state");
        loop {
            match self.watch_and_publish(&name).await {
                Ok(watches) => _ = select_all(watches).await,
                Err(error) if error.kind() == ErrorKind::LockLost => return,
                Err(error) => retry.back_off(&error).await,
            }
        }
    }

    /// Returns the watches on what the state was read from.
    async fn watch_and_publish(&self, name: &str) -> Result<Vec<Watch>> {
        let session = self.tables.zookeeper.session();
        let mut watches = vec![session.watch_exists(&paths::name(name)).await?.1];
        if let Some((id, _)) = self.tables.catalog().name_holder(name).await? {
            watches.push(session.watch_exists(&paths::table(id)).await?.1);
        }
        self.publish_state(name).await.map(|()| watches)
    }

    pub(super) async fn publish_state(&self, name: &str) -> Result<()> {
        let _publishing = self.publishing_state.lock().await;
        let (zookeeper, directory) = (&self.tables.zookeeper, &self.tables.znodes.tables);
        let table = match Listed::system(name) {
            Some(system) => Some(system.record),
            None => self.tables.catalog().visible_table(name).await?.map(|(_, record)| record),
        };
        let path = format!("{directory}/{name}");
        let Some(table) = table.filter(|table| is_for_hbase(&table.settings)) else {
            return zookeeper.fenced(&self.lock, [Op::delete(&path, None)]).await.map(drop);
        };
        zookeeper.ensure_path(directory).await?;
        let state = table_state(table.state);
        self.write(&path, state, CreateMode::Persistent).await
    }
}
