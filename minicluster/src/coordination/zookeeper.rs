//! A node's connection to ZooKeeper. Nothing is cached, and nothing is retried here.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use zk_emulator::internal::{Delivery, Message};
use zk_emulator::{self as zk, Emulator, Op};

use super::{Catalog, ServiceLock, lock};
use crate::error::{ErrorKind, Result};
use crate::node::{Breakpoint, Call, LossDetection, Node, Party, Point, Retry, Site};
use crate::schema::LockId;

#[derive(Clone)]
pub(crate) struct ZooKeeper {
    node: Node,
    emulator: Emulator,
    session: Arc<Mutex<Option<zk::Client>>>,
}

impl ZooKeeper {
    pub(crate) fn new(node: Node, emulator: Emulator) -> Self {
        Self { node, emulator, session: Arc::default() }
    }

    pub(crate) fn node(&self) -> &Node {
        &self.node
    }

    /// The node's session. An expired one is silently replaced, as Accumulo does, so expiry alone
    /// keeps no zombie from writing: that takes a [fence](Self::fenced).
    pub(crate) fn session(&self) -> zk::Client {
        let mut session = self.session.lock();
        session.take_if(|session| session.is_expired());
        session.get_or_insert_with(|| self.open_session()).clone()
    }

    /// Opens a session whose heartbeat is a task of the node, and whose messages pass its traps.
    pub(crate) fn open_session(&self) -> zk::Client {
        let timeout = self.node.config().session_timeout;
        let (session, heartbeat) = self.emulator.connect_over(Link(self.node.clone()), timeout);
        let (emulator, id) = (self.emulator.clone(), session.session_id());
        self.node.add_session(id, move || _ = emulator.expire_session(id));
        self.node.spawn(heartbeat);
        session
    }

    /// Waits for the lock at `directory` and makes it the node's: the node halts if it is lost and was not released.
    pub(crate) async fn hold_lock(&self, directory: &str) -> Result<ServiceLock> {
        let node = self.node.clone();
        Retry::forever(&node, &"create its entry").run(|_| self.ensure_path(directory)).await?;
        node.breakpoint(Breakpoint::BeforeLock, None).await?;
        let (name, data) = (self.session().unique_name(), node.instance().to_string());
        let queued = &|| self.node.queued_for_lock();
        let contender = lock::Contender { name: &name, data: data.as_bytes(), queued };
        let acquire = |_| async move {
            ServiceLock::acquire_as(&self.session(), directory, contender, Duration::MAX).await
        };
        let lock = Retry::forever(&node, &"take its lock").run(acquire).await?.owned_by(&node);

        let watched = lock.clone();
        self.node.spawn(async move {
            watched.lost().await;
            if !node.locks().contains(watched.id()) {
                return;
            }
            while node.breakpoint(Breakpoint::BeforeHalt, None).await.is_err() {
                tokio::time::sleep(node.config().backstop_period()).await;
            }
            node.lost_lock(LossDetection::Watch).await;
        });
        Ok(lock)
    }

    pub(crate) async fn is_held(&self, lock: &LockId) -> Result<bool> {
        Ok(self.session().exists(lock.path()).await?.is_some())
    }

    /// Fails with `LockLost` unless `lock` is held at this moment.
    pub(crate) async fn confirm(&self, lock: &LockId) -> Result<()> {
        if self.is_held(lock).await? { Ok(()) } else { Err(lock::lost(lock)) }
    }

    /// Like [`confirm`](Self::confirm) for the node's own lock, and halts if it is gone.
    pub(crate) async fn confirm_or_halt(&self, lock: &LockId) -> Result<()> {
        let confirmed = self.confirm(lock).await;
        if confirmed.as_ref().is_err_and(|error| error.kind() == ErrorKind::LockLost) {
            self.node.lost_lock(LossDetection::Check).await;
        }
        confirmed
    }

    /// Applies `ops` atomically with a check of `lock`, which fails with `LockLost`. Returns false
    /// if one of them conflicts with the tree.
    pub(crate) async fn fenced(
        &self,
        lock: &LockId,
        ops: impl IntoIterator<Item = Op>,
    ) -> Result<bool> {
        let ops: Vec<Op> = [Op::check(lock.path(), None)].into_iter().chain(ops).collect();
        match self.session().multi(ops).await {
            Ok(_) => Ok(true),
            Err(error) => match error.failed_op() {
                Some(0) => Err(lock::lost(lock)),
                Some(_) if error.kind() != zk::ErrorKind::BadArguments => Ok(false),
                _ => Err(error.into()),
            },
        }
    }

    pub(crate) async fn ensure_path(&self, path: &str) -> Result<()> {
        Ok(lock::ensure_path(&self.session(), path).await?)
    }

    pub(crate) fn catalog(&self) -> &dyn Catalog {
        self
    }
}

#[async_trait]
impl Catalog for ZooKeeper {
    async fn data(&self, path: &str) -> Result<Option<(Bytes, i32)>> {
        Ok(found(self.session().get_data(path).await)?.map(|(data, stat)| (data, stat.version)))
    }

    async fn children(&self, path: &str) -> Result<Vec<String>> {
        Ok(found(self.session().get_children(path).await)?.unwrap_or_default())
    }

    async fn changed(&self, path: &str, version: i32) -> Result<()> {
        let (stat, watch) = self.session().watch_exists(path).await?;
        if stat.is_some_and(|stat| stat.version == version) {
            watch.await?;
        }
        Ok(())
    }
}

/// Turns a missing node into `None`.
pub(crate) fn found<T>(result: zk::Result<T>) -> zk::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == zk::ErrorKind::NoNode => Ok(None),
        result => result.map(Some),
    }
}

/// Passes a node's ZooKeeper traffic over the cluster's links, and by its traps.
struct Link(Node);

impl Link {
    async fn carry(
        &self,
        (from, to): (Party, Party),
        point: fn(Call) -> Point,
        message: Message<'_>,
    ) -> Delivery {
        let (node, world) = (&self.0, self.0.world());
        let passes = world.carry(from, to).await
            && (world.traps.is_empty() || {
                let site = Site { paths: &message.paths(), ..Site::of(node.id()) };
                node.passes(point(Call::ZooKeeper(message.kind())), site).await.is_ok()
            });
        if passes && node.state().is_alive() { Delivery::Deliver } else { Delivery::Lose }
    }

    fn me(&self) -> Party {
        Party::Node(self.0.id())
    }
}

#[async_trait]
impl zk::internal::Link for Link {
    async fn request(&self, message: Message<'_>) -> Delivery {
        self.carry((self.me(), Party::ZooKeeper), Point::Request, message).await
    }

    async fn reply(&self, message: Message<'_>) -> Delivery {
        self.carry((Party::ZooKeeper, self.me()), Point::Reply, message).await
    }

    async fn watch_event(&self) {
        _ = self.0.passes(Point::WatchEvent, Site::of(self.0.id())).await;
        self.0.world().deliver(Party::ZooKeeper, self.me()).await;
    }
}
