//! Writing the znodes from which a front end's clients start.

use zk_emulator::{CreateMode, Op};

use crate::coordination::ZooKeeper;
use crate::error::{Result, error};
use crate::schema::LockId;

/// Creates or replaces a node, as the holder of `lock`.
pub(super) async fn write(
    zookeeper: &ZooKeeper,
    lock: &LockId,
    path: &str,
    data: Vec<u8>,
    mode: CreateMode,
) -> Result<()> {
    let ops = match zookeeper.catalog().data(path).await? {
        Some((old, _)) if old == data => return Ok(()),
        Some(_) if mode == CreateMode::Persistent => vec![Op::set_data(path, data, None)],
        // It would otherwise end with its former owner's session.
        Some(_) => vec![Op::delete(path, None), Op::create(path, data, mode)],
        None => vec![Op::create(path, data, mode)],
    };
    commit(zookeeper, lock, path, ops).await
}

/// Applies `ops`, which rest on what was read at `path`. If that has changed, it fails transiently.
pub(super) async fn commit(
    zookeeper: &ZooKeeper,
    lock: &LockId,
    path: &str,
    ops: Vec<Op>,
) -> Result<()> {
    let is_written = zookeeper.fenced(lock, ops).await?;
    is_written.then_some(()).ok_or_else(|| error!(Unavailable, "{path} changed just now"))
}

pub(super) fn uuid([high, low]: [u64; 2]) -> String {
    let hex = format!("{high:016x}{low:016x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
