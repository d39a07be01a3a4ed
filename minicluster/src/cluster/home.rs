//! A cluster's named directory, and what each start leaves there for the next.
//!
//! A restart is every node dying at once, and the usual protocols recover from it. They rely on names
//! that never recur and on a clock that never goes back, so the [`Past`] is recorded before it is used.
//! ZooKeeper's journal does the same for sessions and lock paths, and the filesystem for its ids.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use minicluster_storage::fs::{FileSystem, LeaseFileSystem};
use minicluster_storage::internal::Directory;
use parking_lot::Mutex;
use zk_emulator::internal::Journal;
use zk_emulator::{self as zk, Emulator};

use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Node, Past, Retry, World};
use crate::schema::record;

/// The groups of the directory's records.
const CLUSTER: &str = "cluster";
const ZOOKEEPER: &str = "zookeeper";
const PAST: &str = "past";

/// Files that are on their way into an import, which no later process will finish.
const UPLOADS: &str = "/tmp";
/// How far ahead a clock that is not the system's is recorded, for a kill leaves no time to do that.
const CLOCK_LEAD: Duration = Duration::from_secs(60);

pub(super) struct Home {
    directory: Directory,
    /// What earlier starts have used up.
    pub(super) past: Past,
    /// The greatest incarnation on record. Locked while the record is written.
    incarnation: Mutex<u32>,
}

impl Home {
    pub(super) async fn open(path: &Path) -> Result<Self> {
        let directory = Directory::open(path)?;
        let stored = directory.records(CLUSTER)?.into_iter().find(|(key, _)| key == PAST);
        let past = stored.map(|(_, bytes)| record::decode::<Past>(&bytes, path.display()));
        let past = past.transpose()?.unwrap_or_default();
        let fs = directory.filesystem();
        for upload in fs.list(UPLOADS).await? {
            fs.delete(&upload.path).await?;
        }
        Ok(Self { directory, past, incarnation: Mutex::new(past.incarnation) })
    }

    pub(super) fn filesystem(&self) -> LeaseFileSystem {
        self.directory.filesystem()
    }

    /// Records this start, with every node's first incarnation, and brings ZooKeeper back.
    pub(super) fn start(&self, world: &World, config: zk::Config) -> Result<Emulator> {
        self.record(world, self.past.incarnation + 1)?;
        Emulator::recover(config, ZooKeeperJournal(self.directory.clone())).map_err(|error| {
            let kind = match error.kind() {
                io::ErrorKind::InvalidData => ErrorKind::Corrupt,
                io::ErrorKind::Unsupported => ErrorKind::Unsupported,
                _ => ErrorKind::Storage,
            };
            Error::new(kind, error)
        })
    }

    /// Holds `node` back until its incarnation is on record.
    pub(super) async fn admit(&self, node: &Node) -> Result<()> {
        let incarnation = node.instance().incarnation;
        if incarnation <= *self.incarnation.lock() {
            return Ok(());
        }
        let record = |_| async move {
            self.record(node.world(), incarnation).map_err(|error| error!(Unavailable, "{error}"))
        };
        Retry::forever(node, &"record its incarnation").run(record).await
    }

    /// Keeps the recorded time ahead of the clock, for as long as `node` lives.
    pub(super) fn track_clock(self: Arc<Self>, node: &Node) {
        let world = node.world().clone();
        if !world.clock.follows_system() {
            node.spawn(async move {
                loop {
                    tokio::time::sleep(CLOCK_LEAD / 2).await;
                    _ = self.record(&world, 0);
                }
            });
        }
    }

    /// Records the exact time. If that fails, the next start is one after a kill.
    pub(super) fn stop(&self, world: &World) {
        _ = self.record(world, 0);
    }

    fn record(&self, world: &World, incarnation: u32) -> Result<()> {
        let mut greatest = self.incarnation.lock();
        let is_exact = world.is_stopped() || world.clock.follows_system();
        let past = Past {
            starts: self.past.starts + 1,
            incarnation: incarnation.max(*greatest),
            millis: world.clock.millis() + if is_exact { 0 } else { CLOCK_LEAD.as_millis() as u64 },
        };
        self.directory.record(CLUSTER, &[(PAST.into(), Some(record::encode(&past)))])?;
        *greatest = past.incarnation;
        Ok(())
    }
}

struct ZooKeeperJournal(Directory);

impl Journal for ZooKeeperJournal {
    fn read(&mut self) -> io::Result<Vec<(String, Vec<u8>)>> {
        self.0.records(ZOOKEEPER).map_err(io::Error::other)
    }

    fn write(&mut self, changes: &[(String, Option<Vec<u8>>)]) -> io::Result<()> {
        self.0.record(ZOOKEEPER, changes).map_err(io::Error::other)
    }
}
