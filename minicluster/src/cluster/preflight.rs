//! Finding out, before a start changes anything, whether the cluster in a named directory can be recovered.
//!
//! A running cluster retries a failed load for ever, since somebody may repair the file. At a start that would
//! be a long silence, after the directory had been changed. So this reads what the loads will read: each
//! wanted tablet's logs and nonces, and the indexes of its files. Damage to anything else is no obstacle.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use minicluster_storage::RowRange;
use minicluster_storage::fs::FileSystem;
use minicluster_storage::internal::log::{Log, Record, replay};
use minicluster_storage::internal::{Memtable, Query, Snapshot, SortedFile};
use serde::de::DeserializeOwned;
use zk_emulator::Emulator;

use crate::coordination::paths;
use crate::error::Result;
use crate::schema::{Cell, Location, Recovery, TableRecord, TabletRow, layout, record};

/// Returns about how large a file the replay of each tablet will write.
pub(super) async fn check(fs: &dyn FileSystem, zookeeper: &Emulator, now: u64) -> Result<Vec<u64>> {
    let znodes = zookeeper.dump().into_iter().map(|it| (it.path, it.data.unwrap_or_default()));
    let mut stored = Stored { fs, znodes: znodes.collect(), logs: BTreeMap::new() };
    let Some(root) = stored.record(paths::ROOT)? else { return Ok(Vec::new()) };
    let root = stored.reclaimed(root);
    let mut sizes = vec![stored.replay_size(&root).await?];
    let mut nonces = BTreeSet::new();
    for tablet in stored.tablets(&root).await? {
        let table = stored.record::<TableRecord>(&paths::table(tablet.extent.table))?;
        let tablet = stored.reclaimed(tablet);
        if tablet.wants_host(table.map(|table| table.state)) {
            sizes.push(stored.replay_size(&tablet).await?);
            stored.add_files(&mut Snapshot::default(), &tablet).await?;
            nonces.extend(tablet.nonces);
        }
    }
    for file in nonces.iter().filter(|file| !file.has_expired(now)) {
        Log::read(fs, &file.path).await?;
    }
    Ok(sizes)
}

struct Stored<'a> {
    fs: &'a dyn FileSystem,
    znodes: BTreeMap<String, bytes::Bytes>,
    /// The logs that have been read. Tablets share them.
    logs: BTreeMap<String, Log>,
}

impl Stored<'_> {
    fn record<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.znodes.get(path).map(|data| record::decode(data, path)).transpose()
    }

    /// The row as the manager will leave it, with the logs of its last host attached.
    fn reclaimed(&self, mut tablet: TabletRow) -> TabletRow {
        if let Some(Location::Current { server, stream }) = tablet.location.take() {
            let directory = paths::log_markers(server.instance) + "/";
            let below = self.znodes.range(directory.clone()..);
            let markers = below.map_while(|(path, _)| path.strip_prefix(&directory));
            let logs: Vec<_> = markers.map(|name| layout::log(server.instance, name)).collect();
            if !logs.is_empty() {
                tablet.recovery = Some(Recovery { logs, stream });
            }
        }
        tablet
    }

    async fn replay(&mut self, tablet: &TabletRow) -> Result<Vec<&Record>> {
        let Some(Recovery { logs, stream }) = &tablet.recovery else { return Ok(Vec::new()) };
        for path in logs {
            if !self.logs.contains_key(path) {
                self.logs.insert(path.clone(), Log::read(self.fs, path).await?);
            }
        }
        Ok(replay(logs.iter().map(|path| &self.logs[path]), *stream, tablet.sequence))
    }

    async fn replay_size(&mut self, tablet: &TabletRow) -> Result<u64> {
        Ok(self.replay(tablet).await?.iter().map(|record| record.batch.size() as u64).sum())
    }

    async fn add_files(&self, snapshot: &mut Snapshot, tablet: &TabletRow) -> Result<()> {
        for file in tablet.files.iter().rev() {
            let opened = SortedFile::open(self.fs, &file.path).await?;
            snapshot.add_file(Arc::new(opened), file.rows.clone());
        }
        Ok(())
    }

    /// The rows of the metadata tablet, whose own row is `root`.
    async fn tablets(&mut self, root: &TabletRow) -> Result<Vec<TabletRow>> {
        let (mut snapshot, memtable) = (Snapshot::default(), Arc::new(Memtable::default()));
        self.replay(root).await?.iter().for_each(|record| _ = memtable.insert(&record.batch));
        snapshot.add_memtable(memtable);
        self.add_files(&mut snapshot, root).await?;

        let query = Query::new(RowRange::all()).versions(1);
        let (mut reader, mut tablets) = (snapshot.read(query, Arc::default(), 0), Vec::new());
        while let Some(entry) = reader.next().await? {
            let cell = Cell::stored(entry.lend());
            if cell.qualifier == TabletRow::STATE {
                let name = format!("metadata row {}", cell.row.escape_ascii());
                tablets.push(record::decode(&cell.value, name)?);
            }
        }
        Ok(tablets)
    }
}
