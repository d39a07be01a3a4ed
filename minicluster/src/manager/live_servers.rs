//! Which tablet servers hold their locks.
//!
//! This view lags ZooKeeper, so it only ever prompts an action. Before a server is treated as dead, its
//! lock is checked again.

use std::collections::BTreeSet;

use futures_util::future::select_all;
use tokio::sync::Mutex as AsyncMutex;
use zk_emulator::Watch;

use crate::coordination::{ServiceLock, ZooKeeper, found, paths};
use crate::error::Result;
use crate::node::{EventKind, Retry, Watched};
use crate::schema::{Instance, NodeId, Server};

#[derive(Debug, Default)]
pub(super) struct Servers {
    pub(super) live: BTreeSet<Server>,
    /// Those that are being stopped. The transactions that stop them tell each new manager.
    pub(super) draining: BTreeSet<Server>,
}

impl Servers {
    pub(super) fn contains(&self, server: &Server) -> bool {
        self.live.contains(server)
    }

    /// The servers that take on tablets.
    pub(super) fn accepting(&self) -> impl Iterator<Item = &Server> {
        self.live.difference(&self.draining)
    }

    pub(super) fn accepts(&self, id: NodeId) -> bool {
        self.accepting().any(|server| server.instance.node == id)
    }
}

pub(super) struct LiveServers {
    zookeeper: ZooKeeper,
    live: Watched<Servers>,
    /// Keeps an older listing from replacing a newer one.
    refreshing: AsyncMutex<()>,
}

impl LiveServers {
    pub(super) fn new(zookeeper: ZooKeeper) -> Self {
        Self { zookeeper, live: Watched::default(), refreshing: AsyncMutex::default() }
    }

    pub(super) fn read<R>(&self, read: impl FnOnce(&Servers) -> R) -> R {
        self.live.read(read)
    }

    /// Resolves when a server joins or is lost, after this call.
    pub(super) fn changed(&self) -> impl Future<Output = ()> {
        self.live.changed()
    }

    pub(super) async fn lost(&self, server: &Server) {
        self.live.wait_for(|live| (!live.contains(server)).then_some(())).await;
    }

    /// The servers that hold their locks at some moment of this call.
    pub(super) async fn current(&self) -> BTreeSet<Server> {
        _ = self.refresh().await;
        self.read(|servers| servers.live.clone())
    }

    /// Has `server` shed its tablets if another would take them, and otherwise not. Returns which.
    pub(super) fn drain(&self, server: &Server) -> bool {
        let can_drain = self.read(|servers| servers.accepting().any(|other| other != server));
        if can_drain != self.read(|servers| servers.draining.contains(server)) {
            self.live.update(|Servers { draining, .. }| match can_drain {
                true => draining.insert(server.clone()),
                false => draining.remove(server),
            });
        }
        can_drain
    }

    /// Brings the view up to date. The result resolves when it may be out of date again.
    pub(super) async fn refresh(&self) -> impl Future<Output = ()> + use<> {
        let node = self.zookeeper.node();
        let _refreshing = self.refreshing.lock().await;
        let mut retry = Retry::forever(node, &"list the tablet servers");
        let (now, watches) = loop {
            match self.list().await {
                Ok(listing) => break listing,
                Err(error) => retry.back_off(&error).await,
            }
        };
        let before = self.read(|servers| servers.live.clone());
        if now != before {
            let ids = |a, b| BTreeSet::difference(a, b).map(|server: &Server| server.instance.node);
            ids(&before, &now).for_each(|server| node.emit(EventKind::ServerLost { server }));
            ids(&now, &before).for_each(|server| node.emit(EventKind::ServerJoined { server }));
            self.live.update(|servers| {
                servers.draining.retain(|server| now.contains(server));
                servers.live = now;
            });
        }
        async { _ = select_all(watches).await }
    }

    async fn list(&self) -> Result<(BTreeSet<Server>, Vec<Watch>)> {
        let session = self.zookeeper.session();
        let (entries, watch) = session.watch_children(paths::SERVERS).await?;
        let (mut live, mut watches) = (BTreeSet::new(), vec![watch]);
        for instance in entries.iter().filter_map(|entry| Instance::parse(entry)) {
            let entry = paths::server(instance);
            if let Some((locks, watch)) = found(session.watch_children(&entry).await)? {
                live.extend(
                    ServiceLock::first(&entry, locks).map(|lock| Server { instance, lock }),
                );
                watches.push(watch);
            }
        }
        Ok((live, watches))
    }
}
