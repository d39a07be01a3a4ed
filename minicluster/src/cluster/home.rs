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

use super::preflight;
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Event, EventKind, Events, Node, Past, Retry, Watched, World};
use crate::schema::record;

/// The groups of the directory's records.
const CLUSTER: &str = "cluster";
const ZOOKEEPER: &str = "zookeeper";
const PAST: &str = "past";

/// Files that are on their way into an import, which no later process will finish.
const UPLOADS: &str = "/tmp";
/// How far ahead a clock that is not the system's is recorded, for a kill leaves no time to do that.
const CLOCK_LEAD: Duration = Duration::from_secs(60);

/// About what a start writes besides the files of its replays: a catalog, and the first logs. These are
/// several small files, which matters under a limit on the size of each.
const RECORDS_ROOM: [u64; 8] = [32 << 10; 8];

type Failure = Watched<Option<Error>>;

pub(super) struct Home {
    directory: Directory,
    /// What earlier starts have used up.
    pub(super) past: Past,
    /// Locked while the record is written.
    used: Mutex<Used>,
    journal_failure: Arc<Failure>,
}

#[derive(Clone, Copy)]
struct Used {
    /// The greatest of any node.
    incarnation: u32,
    /// The latest that the data clock has been set to.
    data_time: Option<u64>,
}

impl Home {
    /// Changes nothing if the cluster that the directory holds is damaged, or has no room to recover in.
    pub(super) async fn open(path: &Path) -> Result<Self> {
        let directory = Directory::open_untouched(path)?;
        let stored = directory.records(CLUSTER)?.into_iter().find(|(key, _)| key == PAST);
        let past = stored.map(|(_, bytes)| record::decode::<Past>(&bytes, path.display()));
        let past = past.transpose()?.unwrap_or_default();
        let fs = directory.filesystem();
        let journal = ZooKeeperJournal { directory: directory.clone(), failure: None };
        let zookeeper = recover(zk::Config::default(), journal)?;
        let replays = preflight::check(&fs, &zookeeper, past.millis).await;
        zookeeper.shutdown();
        let unrecoverable = |error: Error| {
            Error::new(error.kind(), format_args!("cannot recover {}: {error}", path.display()))
        };
        directory.check_room(&[replays.map_err(unrecoverable)?, RECORDS_ROOM.into()].concat())?;

        let directory = directory.tidy()?;
        for upload in fs.list(UPLOADS).await? {
            fs.delete(&upload.path).await?;
        }
        Ok(Self {
            directory,
            past,
            used: Mutex::new(Used { incarnation: past.incarnation, data_time: None }),
            journal_failure: Arc::default(),
        })
    }

    pub(super) fn filesystem(&self) -> LeaseFileSystem {
        self.directory.filesystem()
    }

    /// Records this start, with every node's first incarnation, and brings ZooKeeper back.
    pub(super) fn start(&self, world: &World, config: zk::Config) -> Result<Emulator> {
        self.record(world, |used| used.incarnation += 1)?;
        let failure = Some(self.journal_failure.clone());
        recover(config, ZooKeeperJournal { directory: self.directory.clone(), failure })
    }

    /// Resolves when the disk has failed a step of the start, although the preflight check had passed.
    pub(super) async fn start_failure(&self, mut events: Events) -> Error {
        let failed_load = async {
            loop {
                // A wait that has run out, or has missed events, is no failure of the disk.
                let event =
                    events.wait_for(|event| matches!(event.kind, EventKind::LoadFailed { .. }));
                if let Ok(Event { kind: EventKind::LoadFailed { error, .. }, .. }) = event.await
                    && matches!(error.kind(), ErrorKind::Storage | ErrorKind::Corrupt)
                {
                    return error;
                }
            }
        };
        tokio::select! {
            biased;
            error = self.journal_failure.wait_for(|failure| failure.clone()) => error,
            error = failed_load => error,
        }
    }

    /// Holds `node` back until its incarnation is on record.
    pub(super) async fn admit(&self, node: &Node) -> Result<()> {
        let incarnation = node.instance().incarnation;
        if incarnation <= self.used.lock().incarnation {
            return Ok(());
        }
        let record = |_| async move {
            self.record(node.world(), |used| used.incarnation = used.incarnation.max(incarnation))
                .map_err(|error| error!(Unavailable, "{error}"))
        };
        Retry::forever(node, &"record its incarnation").run(record).await
    }

    /// Keeps the recorded time ahead of the clocks, for as long as `node` lives.
    pub(super) fn track_clock(self: Arc<Self>, node: &Node) {
        let world = node.world().clone();
        node.spawn(async move {
            loop {
                tokio::time::sleep(CLOCK_LEAD / 2).await;
                if !world.clock.follows_system() || self.used.lock().data_time.is_some() {
                    _ = self.record(&world, |_| {});
                }
            }
        });
    }

    /// Records a time that the data clock is about to be set to.
    pub(super) fn record_time(&self, world: &World, millis: u64) -> Result<()> {
        self.record(world, |used| used.data_time = used.data_time.max(Some(millis)))
    }

    /// Records the exact time. If that fails, the next start is one after a kill.
    pub(super) fn stop(&self, world: &World) {
        _ = self.record(world, |_| {});
    }

    /// Records the time, and what has been used once `change` is made.
    fn record(&self, world: &World, change: impl FnOnce(&mut Used)) -> Result<()> {
        let mut on_record = self.used.lock();
        let mut used = *on_record;
        change(&mut used);
        let data = world.data_time().millis.max(used.data_time.unwrap_or(0));
        let wall = world.clock.millis();
        // The next start reads the system's time for itself. Freezing the clock moves it by a millisecond.
        let is_exact = world.is_stopped() || world.clock.follows_system() && data <= wall + 1;
        let millis = wall.max(data) + if is_exact { 0 } else { CLOCK_LEAD.as_millis() as u64 };
        let past = Past { starts: self.past.starts + 1, incarnation: used.incarnation, millis };
        self.directory.record(CLUSTER, &[(PAST.into(), Some(record::encode(&past)))])?;
        *on_record = used;
        Ok(())
    }
}

fn recover(config: zk::Config, journal: ZooKeeperJournal) -> Result<Emulator> {
    Emulator::recover(config, journal).map_err(|error| {
        let kind = match error.kind() {
            io::ErrorKind::InvalidData => ErrorKind::Corrupt,
            io::ErrorKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Storage,
        };
        Error::new(kind, error)
    })
}

struct ZooKeeperJournal {
    directory: Directory,
    /// Where to report a write that has failed. Without that, the journal only reads.
    failure: Option<Arc<Failure>>,
}

impl Journal for ZooKeeperJournal {
    fn read(&mut self) -> io::Result<Vec<(String, Vec<u8>)>> {
        self.directory.records(ZOOKEEPER).map_err(io::Error::other)
    }

    fn write(&mut self, changes: &[(String, Option<Vec<u8>>)]) -> io::Result<()> {
        let Some(failure) = &self.failure else { return Ok(()) };
        self.directory.record(ZOOKEEPER, changes).map_err(|error| {
            failure.update(|failure| *failure = Some(error.clone().into()));
            io::Error::other(error)
        })
    }
}
