//! The write-ahead log that all of a server's tablets share: opening, rolling and releasing its files.
//!
//! Nothing is appended to a file before its marker is in ZooKeeper, and a marker is created only
//! together with a check of the server's lock. Once the manager has seen the lock gone, the markers it
//! lists are therefore all there will ever be: a zombie cannot escape to a new log.
//!
//! The appends that arrive during one sync share the next: whoever gets the file first writes them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use minicluster_storage::fs::FileSystem;
use minicluster_storage::internal::log::{LogWriter, Record};
use minicluster_storage::{self as storage};
use parking_lot::Mutex;
use tokio::sync::Mutex as AsyncMutex;
use tokio::time::Instant;
use zk_emulator::{CreateMode, Op};

use crate::coordination::{ZooKeeper, paths};
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Breakpoint, EventKind, Node, Retry};
use crate::rpc::check_deadline;
use crate::schema::{LockId, TableId, layout};

pub(super) struct SharedLog {
    zookeeper: ZooKeeper,
    fs: Arc<dyn FileSystem>,
    lock: LockId,
    /// Opened by the first write that needs it.
    current: AsyncMutex<Option<OpenLog>>,
    /// The appends that are waiting for it.
    waiting: Mutex<Vec<Arc<Append>>>,
    /// Every file that may have a marker, by name and so oldest first.
    files: Mutex<BTreeMap<String, Usage>>,
}

struct OpenLog {
    name: String,
    writer: LogWriter,
}

/// One tablet's records, on their way into the log.
struct Append {
    records: Vec<Record>,
    table: TableId,
    deadline: Instant,
    outcome: OnceLock<Result<bool, LogFailure>>,
}

#[derive(Default)]
struct Usage {
    is_closed: bool,
    /// For each stream, the sequence that it must flush before it can do without this file.
    pins: BTreeMap<u64, u64>,
}

/// Why a record is not known to be durable.
#[derive(Clone)]
pub(super) struct LogFailure {
    pub(super) error: Error,
    pub(super) may_be_logged: bool,
}

impl LogFailure {
    pub(super) fn clean(error: Error) -> Self {
        Self { error, may_be_logged: false }
    }

    fn in_doubt(error: Error) -> Self {
        Self { error, may_be_logged: true }
    }
}

impl SharedLog {
    pub(super) fn new(zookeeper: ZooKeeper, fs: Arc<dyn FileSystem>, lock: LockId) -> Self {
        let (current, waiting, files) = Default::default();
        Self { zookeeper, fs, lock, current, waiting, files }
    }

    fn node(&self) -> &Node {
        self.zookeeper.node()
    }

    /// Makes `records` durable, if that can start before the `deadline`. Returns whether they filled their file.
    pub(super) async fn append(
        &self,
        records: &[Record],
        table: TableId,
        deadline: Instant,
    ) -> Result<bool, LogFailure> {
        let mine =
            Arc::new(Append { records: records.into(), table, deadline, outcome: OnceLock::new() });
        self.waiting.lock().push(mine.clone());
        let mut current = self.current.lock().await;
        if mine.outcome.get().is_none() {
            let (outcome, appends) = self.write_waiting(&mut current).await;
            appends.iter().for_each(|append| _ = append.outcome.set(outcome.clone()));
        }
        let cut_short =
            || Err(LogFailure::in_doubt(error!(Unavailable, "the append was cut short")));
        mine.outcome.get().cloned().unwrap_or_else(cut_short)
    }

    /// Returns the outcome, and the appends that it is for.
    async fn write_waiting(
        &self,
        current: &mut Option<OpenLog>,
    ) -> (Result<bool, LogFailure>, Vec<Arc<Append>>) {
        let opened = match current {
            Some(log) => Ok(log),
            None => Box::pin(self.open()).await.map(|log| current.insert(log)),
        };
        let mut appends = std::mem::take(&mut *self.waiting.lock());
        let log = match opened {
            Ok(log) => log,
            Err(error) => return (Err(LogFailure::clean(error)), appends),
        };
        appends.retain(|append| {
            let refuse = |error| append.outcome.set(Err(LogFailure::clean(error)));
            check_deadline(append.deadline).map_err(refuse).is_ok()
        });
        if appends.is_empty() {
            return (Ok(false), appends);
        }

        let written = self.write(&mut log.writer, &appends).await;
        let mut files = self.files.lock();
        let usage = files.entry(log.name.clone()).or_default();
        if written.is_ok() {
            let last_records = appends.iter().filter_map(|append| append.records.last());
            usage.pins.extend(last_records.map(|it| (it.stream, it.batch.last_sequence())));
        }
        // A failed file may end in a torn frame, so it is never appended to again.
        usage.is_closed = written.is_err() || log.writer.size() >= self.node().config().log_size;
        if let Some(OpenLog { writer, .. }) = current.take_if(|_| usage.is_closed) {
            // Should this fail, the lease stays until someone recovers it, as after a crash.
            self.node().spawn(async move { _ = writer.close().await });
        }
        (written.map(|()| usage.is_closed), appends)
    }

    async fn write(
        &self,
        writer: &mut LogWriter,
        appends: &[Arc<Append>],
    ) -> Result<(), LogFailure> {
        let records: Vec<_> = appends.iter().flat_map(|append| &append.records).collect();
        writer.append_all(records).await.map_err(|error| {
            use storage::ErrorKind::{Full, LeaseHeld, LeaseLost, NotFound};
            let may_be_logged = !matches!(error.kind(), LeaseLost | LeaseHeld | NotFound | Full);
            LogFailure { error: error.into(), may_be_logged }
        })?;
        for append in appends {
            for Record { batch, .. } in &append.records {
                let held =
                    self.node().breakpoint_in_write(Breakpoint::BeforeLogSync, append.table, batch);
                held.await.map_err(LogFailure::in_doubt)?;
            }
        }
        writer.sync().await.map_err(|error| LogFailure::in_doubt(error.into()))
    }

    async fn open(&self) -> Result<OpenLog> {
        let name = self.node().unique_name();
        let path = self.path(&name);
        let opened = async {
            let writer = LogWriter::create(&*self.fs, &path).await?;
            self.node().breakpoint(Breakpoint::BeforeLogMarker, None).await?;
            self.zookeeper.ensure_path(&paths::log_markers(self.node().instance())).await?;
            let marker = Op::create(&self.marker(&name), "", CreateMode::Persistent);
            match self.zookeeper.fenced(&self.lock, [marker]).await? {
                true => Ok(writer),
                false => Err(Error::new(ErrorKind::Unavailable, "the log's marker was refused")),
            }
        };
        match opened.await {
            Ok(writer) => {
                self.node().emit(EventKind::LogOpened { path });
                Ok(OpenLog { name, writer })
            }
            Err(error) if error.is_transient() => {
                // The marker may exist, and recovery would wait for a file that it names.
                self.files.lock().insert(name, Usage { is_closed: true, ..Usage::default() });
                Err(error)
            }
            Err(error) => {
                _ = self.fs.delete(&path).await;
                Err(error)
            }
        }
    }

    /// Notes that `stream` needs nothing up to `sequence` replayed any more.
    pub(super) fn unpin(&self, stream: u64, sequence: u64) {
        for usage in self.files.lock().values_mut() {
            if usage.pins.get(&stream).is_some_and(|needed| *needed <= sequence) {
                usage.pins.remove(&stream);
            }
        }
    }

    /// The files that hold unflushed records of `stream`, oldest first.
    pub(super) fn needed_by(&self, stream: u64) -> Vec<String> {
        let files = self.files.lock();
        let needed = files.iter().filter(|(_, usage)| usage.pins.contains_key(&stream));
        needed.map(|(name, _)| self.path(name)).collect()
    }

    /// Closes the current file, so that it can be released. The next write opens another.
    pub(super) async fn close(&self) {
        if let Some(OpenLog { name, writer }) = self.current.lock().await.take() {
            self.files.lock().entry(name).or_default().is_closed = true;
            _ = writer.close().await;
        }
    }

    /// The streams that keep more files alive than the configuration allows.
    pub(super) fn laggards(&self) -> BTreeSet<u64> {
        let files = self.files.lock();
        let pinned = files.values().rev().filter(|usage| !usage.pins.is_empty());
        let excess = pinned.skip(self.node().config().max_logs - 1).filter(|usage| usage.is_closed);
        excess.flat_map(|usage| usage.pins.keys().copied()).collect()
    }

    /// Deletes the closed files that nothing pins. The marker goes first, and only while the lock is
    /// held, so a file that recovery has listed is never deleted.
    pub(super) async fn release(&self) -> Result<()> {
        while let Some(name) = self.take_unused() {
            let marker = self.marker(&name);
            let unmark = |_| self.zookeeper.fenced(&self.lock, [Op::delete(&marker, None)]);
            Retry::forever(self.node(), &"release a log").run(unmark).await?;
            let path = self.path(&name);
            self.fs.delete(&path).await?;
            self.node().emit(EventKind::LogReleased { path });
        }
        Ok(())
    }

    fn take_unused(&self) -> Option<String> {
        let mut files = self.files.lock();
        let (name, _) = files.iter().find(|(_, usage)| usage.is_closed && usage.pins.is_empty())?;
        let name = name.clone();
        files.remove_entry(&name).map(|(name, _)| name)
    }

    fn path(&self, name: &str) -> String {
        layout::log(self.node().instance(), name)
    }

    fn marker(&self, name: &str) -> String {
        format!("{}/{name}", paths::log_markers(self.node().instance()))
    }
}
