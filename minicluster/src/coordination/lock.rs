//! The service lock: a queue of ephemeral sequential nodes, whose first holds the lock.
//!
//! Each waiter watches only the node before its own. A contender's node carries a name unique to
//! it, so when the reply to its creation is lost, the contender finds it and does not queue twice.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use zk_emulator::{self as zk, CreateMode, Op};

use super::zookeeper::found;
use crate::config::LONGEST_WAIT;
use crate::error::{Error, Result, error};
use crate::node::Node;
use crate::schema::LockId;

const PREFIX: &str = "lock#";
const SHORTEST_DELAY: Duration = Duration::from_millis(1);
const LONGEST_DELAY: Duration = Duration::from_secs(1);

/// The lock that managers and tablet servers hold, for use in your own code too.
///
/// It lasts as long as its ZooKeeper session and its node; dropping this value releases nothing.
/// A holder can lose it at any moment without knowing, so [`fence`](Self::fence) what matters.
///
/// ```
/// use std::time::Duration;
/// use minicluster::{MiniCluster, ServiceLock};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> minicluster::Result<()> {
/// let cluster = MiniCluster::builder().start().await?;
/// let session = cluster.connect_zookeeper();
/// let lock = ServiceLock::acquire(&session, "/my/leader", "me", Duration::from_secs(1)).await?;
///
/// cluster.zookeeper().expire_session(session.session_id());
/// lock.lost().await;
/// assert!(!lock.is_held().await?);
/// # cluster.shutdown().await
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ServiceLock {
    session: zk::Client,
    id: LockId,
    /// The node that halts if the lock is lost.
    owner: Option<Node>,
}

#[derive(Clone, Copy)]
pub(super) struct Contender<'a> {
    /// Unique among all contenders, ever.
    pub(super) name: &'a str,
    pub(super) data: &'a [u8],
    /// Called whenever it has to wait.
    pub(super) queued: &'a (dyn Fn() + Sync),
}

impl ServiceLock {
    /// Queues for the lock at `directory`, which is created if need be, and waits for at most `wait` to
    /// be first. On a timeout it leaves the queue; if the future is dropped or ZooKeeper is out of
    /// reach, its place is kept until the session ends. Others see `data` through
    /// [`holder`](Self::holder).
    pub async fn acquire(
        session: &zk::Client,
        directory: &str,
        data: impl AsRef<[u8]>,
        wait: Duration,
    ) -> Result<Self> {
        let contender =
            Contender { name: &session.unique_name(), data: data.as_ref(), queued: &|| {} };
        // Only a request that ZooKeeper never answers takes this long.
        let limit = wait.saturating_add(3 * session.session_timeout());
        let acquired = timeout(limit, Self::acquire_as(session, directory, contender, wait)).await;
        acquired
            .unwrap_or_else(|_| Err(error!(TimedOut, "ZooKeeper did not answer about {directory}")))
    }

    /// Like [`acquire`](Self::acquire). A contender that tries again keeps its place.
    pub(super) async fn acquire_as(
        session: &zk::Client,
        directory: &str,
        Contender { name, data, queued }: Contender<'_>,
        wait: Duration,
    ) -> Result<Self> {
        let deadline = (wait <= LONGEST_WAIT).then(|| Instant::now() + wait);
        let parent = directory.trim_end_matches('/');
        let prefix = format!("{parent}/{PREFIX}{name}#");
        let take_place = || async {
            loop {
                let names = found(session.get_children(directory).await)?;
                let queue = queue(parent, names.clone().unwrap_or_default());
                if let Some(place) = queue.iter().position(|id| id.path().starts_with(&prefix)) {
                    return Ok((queue[place].clone(), queue[..place].last().cloned()));
                }
                if names.is_none() {
                    ensure_path(session, directory).await?;
                }
                // The directory can vanish again, if someone sweeps away empty ones.
                found(session.create(&prefix, data, CreateMode::EphemeralSequential).await)?;
            }
        };
        loop {
            let (id, ahead) = reconnecting(session, take_place).await?;
            let lock = Self { session: session.clone(), id, owner: None };
            let Some(ahead) = ahead else { return Ok(lock) };
            queued();
            let turn = gone(session, &ahead);
            match deadline {
                None => turn.await,
                Some(deadline) if timeout_at(deadline, turn).await.is_ok() => {}
                Some(_) => {
                    lock.release().await?;
                    return Err(error!(TimedOut, "timed out after {wait:?} queued behind {ahead}"));
                }
            }
        }
    }

    /// Who holds the lock at `directory` now, with the data that they gave.
    pub async fn holder(session: &zk::Client, directory: &str) -> Result<Option<(LockId, Bytes)>> {
        loop {
            let names = found(session.get_children(directory).await)?.unwrap_or_default();
            let Some(first) = Self::first(directory, names) else { return Ok(None) };
            if let Some((data, _)) = found(session.get_data(first.path()).await)? {
                return Ok(Some((first, data)));
            }
        }
    }

    /// The holder, given the children of the lock's directory.
    pub(crate) fn first(directory: &str, names: Vec<String>) -> Option<LockId> {
        queue(directory.trim_end_matches('/'), names).into_iter().next()
    }

    pub(super) fn owned_by(self, node: &Node) -> Self {
        node.acquired_lock(&self.id);
        Self { owner: Some(node.clone()), ..self }
    }

    /// Identifies this holding of the lock.
    pub fn id(&self) -> &LockId {
        &self.id
    }

    /// Asks ZooKeeper, uncached, whether the lock is still held.
    pub async fn is_held(&self) -> Result<bool> {
        match reconnecting(&self.session, || self.session.exists(self.id.path())).await {
            Err(error) if error.kind() == zk::ErrorKind::SessionExpired => Ok(false),
            stat => Ok(stat?.is_some()),
        }
    }

    /// Resolves when the lock is lost, which may be never. It watches the lock's node, and also
    /// asks three times per session timeout. Being cut off from ZooKeeper for that long counts as loss.
    pub async fn lost(&self) {
        gone(&self.session, &self.id).await;
    }

    /// An operation that fails a [`multi`](zk::Client::multi) unless the lock is held.
    pub fn fence(&self) -> Op {
        Op::check(self.id.path(), None)
    }

    /// Gives the lock up, if it is still held. A node that took it with [`hold_lock`](crate::NodeContext::hold_lock)
    /// runs on.
    ///
    /// It fails if ZooKeeper cannot be reached for a session timeout. The lock then goes with the session, so a node
    /// that carries on can ignore that.
    pub async fn release(self) -> Result<()> {
        self.owner.iter().for_each(|node| node.released_lock(&self.id));
        let delete = || self.session.delete(self.id.path(), None);
        match found(reconnecting(&self.session, delete).await) {
            Err(error) if error.kind() != zk::ErrorKind::SessionExpired => Err(error.into()),
            _ => Ok(()),
        }
    }
}

pub(super) fn lost(lock: &LockId) -> Error {
    error!(LockLost, "the lock {lock} is no longer held")
}

/// The contenders among `names`, by sequence number.
fn queue(parent: &str, mut names: Vec<String>) -> Vec<LockId> {
    names.retain(|name| name.starts_with(PREFIX));
    names.sort_by(|a, b| a.rsplit('#').next().cmp(&b.rsplit('#').next()));
    names.iter().map(|name| LockId(format!("{parent}/{name}").into())).collect()
}

/// Resolves when the lock's node is gone, or the session that watches it is gone or cut off.
async fn gone(session: &zk::Client, lock: &LockId) {
    while let Ok((Some(_), watch)) =
        reconnecting(session, || session.watch_exists(lock.path())).await
    {
        _ = timeout(session.session_timeout() / 3, watch).await;
    }
}

/// Repeats `call` through lost connections, for as long as the session could outlive them.
async fn reconnecting<T, F>(session: &zk::Client, call: impl Fn() -> F) -> zk::Result<T>
where
    F: Future<Output = zk::Result<T>>,
{
    let started = Instant::now();
    loop {
        match call().await {
            Err(error)
                if error.kind() == zk::ErrorKind::ConnectionLoss
                    && started.elapsed() < session.session_timeout() =>
            {
                sleep(started.elapsed().clamp(SHORTEST_DELAY, LONGEST_DELAY)).await;
            }
            result => return result,
        }
    }
}

/// Creates `path` and its ancestors, where they are missing, even as someone sweeps away empty ones.
pub(super) async fn ensure_path(session: &zk::Client, path: &str) -> zk::Result<()> {
    let mut missing = vec![path];
    while let Some(&last) = missing.last() {
        let parent = last.rsplit_once('/').map(|(parent, _)| parent).filter(|p| !p.is_empty());
        match (session.create(last, "", CreateMode::Persistent).await, parent) {
            (Err(error), Some(parent)) if error.kind() == zk::ErrorKind::NoNode => {
                missing.push(parent)
            }
            (Err(error), _) if error.kind() != zk::ErrorKind::NodeExists => return Err(error),
            _ => _ = missing.pop(),
        }
    }
    Ok(())
}
