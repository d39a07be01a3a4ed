//! The authority on a tablet: its row in the metadata table, or for the metadata tablet itself the
//! root record in ZooKeeper.

use minicluster_storage::RowRange;
use serde::{Deserialize, Serialize};

use super::{Extent, NodeId, Server, Spot, TableId, TableState, TransactionId, record};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TabletRow {
    pub(crate) extent: Extent,
    pub(crate) location: Option<Location>,
    /// How often the tablet has been assigned. Of two locations, the newer has the greater epoch.
    pub(crate) epoch: u64,
    /// Greater than that of each tablet that this one was split or merged from.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) generation: u32,
    /// The generation of its latest merge. Only since then have all its writes been numbered in one sequence.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) merged: u32,
    /// The server that the tablet should be on, while a move is under way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) destination: Option<NodeId>,
    /// The transaction that has reserved the tablet. Only it may change its extent, and once the
    /// tablet is idle, its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) operation: Option<TransactionId>,
    /// Oldest first.
    pub(crate) files: Vec<FileRef>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) markers: Vec<LoadMarker>,
    /// The file counter: counts the changes to `files` and `sequence`, so that a server can tell
    /// whether it has seen this row or a newer one.
    pub(crate) revision: u64,
    /// The files hold every write up to this sequence.
    pub(crate) sequence: u64,
    /// The greatest timestamp that a server assigned to those writes, or an import to its cells.
    pub(crate) time: u64,
    /// Where later writes are, if the last host died.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recovery: Option<Recovery>,
    /// Where the nonces of the latest flushed writes are, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) nonces: Vec<NonceFile>,
    /// When all its files were last compacted, by the data clock. Zero if they never were.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) compacted: u64,
    /// The tokens of its latest compactions with iterators of their own, which must not run twice. Newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) compactions: Vec<u64>,
}

/// A copy of the log records with nonces that one flush or recovery has covered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct NonceFile {
    /// When it was written, by the wall clock.
    pub(crate) time: u64,
    pub(crate) path: String,
    pub(crate) size: u64,
}

impl NonceFile {
    /// For how many milliseconds a nonce is worth keeping. It is HBase's default.
    const LIFETIME: u64 = 30 * 60 * 1000;
    /// These bound what a load has to read.
    const MAX_COUNT: usize = 16;
    const MAX_BYTES: u64 = 16 << 20;

    pub(crate) fn has_expired(&self, now: u64) -> bool {
        now.saturating_sub(self.time) >= Self::LIFETIME
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Location {
    /// The manager chose this server, which has accepted no write yet.
    Future(Server),
    /// The server has loaded the tablet, and logs its writes under `stream`. The stream is new for
    /// every load, so that nothing from an earlier stay on the same server is ever replayed.
    Current { server: Server, stream: u64 },
}

/// The part of a sorted file that belongs to a tablet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRef {
    pub(crate) path: String,
    #[serde(with = "record::rows")]
    pub(crate) rows: RowRange,
    pub(crate) size: u64,
}

/// Says that an import which is still running has added its file for these rows. The file itself
/// would not do, since a compaction may have replaced it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LoadMarker {
    pub(crate) import: TransactionId,
    #[serde(with = "record::rows")]
    pub(crate) rows: RowRange,
}

/// A dead server's logs, oldest first and already closed, and the tablet's stream in them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Recovery {
    pub(crate) logs: Vec<String>,
    pub(crate) stream: u64,
}

impl Location {
    pub(crate) fn server(&self) -> &Server {
        let (Self::Future(server) | Self::Current { server, .. }) = self;
        server
    }
}

impl TabletRow {
    pub(crate) const FAMILY: &'static str = "tablet";
    /// The column that holds the record.
    pub(crate) const STATE: &'static str = "state";
    /// The column that updates are conditional on. Each sets it to a value that never recurs.
    pub(crate) const VERSION: &'static str = "version";

    pub(crate) fn empty(extent: Extent) -> Self {
        Self {
            extent,
            location: None,
            epoch: 0,
            generation: 0,
            merged: 0,
            destination: None,
            operation: None,
            files: Vec::new(),
            markers: Vec::new(),
            revision: 0,
            sequence: 0,
            time: 0,
            recovery: None,
            nonces: Vec::new(),
            compacted: 0,
            compactions: Vec::new(),
        }
    }

    /// Adds files of nonces, and forgets those that are too old or too many.
    pub(crate) fn add_nonces(&mut self, files: impl IntoIterator<Item = NonceFile>) {
        self.nonces.extend(files);
        self.nonces.sort();
        self.nonces.dedup();
        let (newest, mut bytes) = (self.nonces.last().map_or(0, |file| file.time), 0);
        let is_kept = |file: &&NonceFile| {
            let has_room = bytes < NonceFile::MAX_BYTES;
            bytes += file.size;
            has_room && !file.has_expired(newest)
        };
        let kept = self.nonces.iter().rev().take(NonceFile::MAX_COUNT).take_while(is_kept).count();
        self.nonces.drain(..self.nonces.len() - kept);
    }

    /// The paths of all the files that it refers to, besides logs.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.iter().map(|file| &file.path).chain(self.nonces.iter().map(|file| &file.path))
    }

    /// The server that has loaded the tablet, or is meant to.
    pub(crate) fn server(&self) -> Option<&Server> {
        self.location.as_ref().map(Location::server)
    }

    /// The server that has loaded the tablet.
    pub(crate) fn host(&self) -> Option<&Server> {
        match &self.location {
            Some(Location::Current { server, .. }) => Some(server),
            _ => None,
        }
    }

    /// Whether no server has the tablet, and its files hold all that was ever written to it.
    pub(crate) fn is_idle(&self) -> bool {
        self.location.is_none() && self.recovery.is_none()
    }

    /// Whether the tablet should have a host. One that is reserved or disabled needs one just long
    /// enough to replay its logs: otherwise, whoever waits for it to be idle would wait for ever.
    pub(crate) fn wants_host(&self, table: Option<TableState>) -> bool {
        match table {
            Some(TableState::Online) if self.operation.is_none() => true,
            _ => self.recovery.is_some() && table.is_some_and(TableState::is_visible),
        }
    }

    /// The row of a tablet that consists of some of this one's rows.
    pub(crate) fn part(&self, extent: Extent) -> Self {
        let clip = |rows: &mut RowRange| {
            *rows = rows.intersect(&extent.rows);
            !rows.is_empty()
        };
        let mut part = self.clone();
        part.files.retain_mut(|file| clip(&mut file.rows));
        part.markers.retain_mut(|marker| clip(&mut marker.rows));
        part.generation += u32::from(extent != self.extent);
        Self { extent, ..part }
    }

    /// The row of this tablet merged with those just before it. Each file stays clipped to its former
    /// tablet: one that two of them shared may hold rows that the other has since deleted.
    pub(crate) fn merged_with(&self, lower: &[Self]) -> Self {
        let clipped = |row: &Self| row.part(row.extent.clone());
        let mut merged = clipped(self);
        for other in lower.iter().map(clipped) {
            merged.files.extend(other.files);
            merged.markers.extend(other.markers);
            merged.add_nonces(other.nonces);
            merged.compactions.retain(|token| other.compactions.contains(token));
            merged.extent.rows = merged.extent.rows.span(&other.extent.rows);
            merged.epoch = merged.epoch.max(other.epoch);
            merged.generation = merged.generation.max(other.generation);
            merged.sequence = merged.sequence.max(other.sequence);
            merged.time = merged.time.max(other.time);
        }
        merged.generation += 1;
        merged.merged = merged.generation;
        merged
    }

    /// Stops reading `rows` from any file.
    pub(crate) fn delete_rows(&mut self, rows: &RowRange) {
        let cut = |file: &FileRef| {
            let (file, rest) =
                (file.clone(), file.rows.intersect(&self.extent.rows).subtract(rows));
            rest.into_iter().map(move |rows| FileRef { rows, ..file.clone() })
        };
        self.files = self.files.iter().flat_map(cut).collect();
    }

    pub(crate) fn is_marked_by(&self, import: TransactionId) -> bool {
        self.markers.iter().any(|marker| marker.import == import)
    }

    /// Adds `file` for those of its rows in this tablet that have no marker of `import`, and marks them.
    /// Returns whether there were any.
    pub(crate) fn load(&mut self, import: TransactionId, file: &FileRef) -> bool {
        let mut missing = self.extent.rows.intersect(&file.rows).subtract(&RowRange::empty());
        for marker in self.markers.iter().filter(|marker| marker.import == import) {
            missing = missing.iter().flat_map(|rows| rows.subtract(&marker.rows)).collect();
        }
        for rows in &missing {
            self.files.push(FileRef { rows: rows.clone(), ..file.clone() });
            self.markers.push(LoadMarker { import, rows: rows.clone() });
        }
        !missing.is_empty()
    }
}

/// Whether every row of a table is in one of `tablets`. A scan of the metadata that
/// runs beside a split can miss some.
pub(crate) fn covers_table(tablets: &[TabletRow]) -> bool {
    RowRange::union(tablets.iter().map(|tablet| tablet.extent.rows.clone()).collect())
        == [RowRange::all()]
}

/// Metadata rows are keyed by table and by the tablet's end: `<table>;<end>`, or `<table><` for the
/// last tablet. The tablet that holds a row is thus the first whose key is past that row's.
pub(crate) mod metadata_key {
    use super::*;

    /// How much longer a key is than the row in it.
    pub(crate) const OVERHEAD: usize = 17;

    fn key(table: TableId, end: Option<&[u8]>) -> Vec<u8> {
        let separator = if end.is_some() { b";" } else { b"<" };
        [format!("{:016x}", table.0).as_bytes(), separator, end.unwrap_or_default()].concat()
    }

    pub(crate) fn of(extent: &Extent) -> Vec<u8> {
        key(extent.table, extent.rows.end().map(|end| &end[..]))
    }

    /// The keys of a table's tablets, from the one that holds `spot` on.
    pub(crate) fn from(table: TableId, spot: Spot<'_>) -> RowRange {
        let start = match spot {
            Spot::At(row) => [key(table, Some(row)), vec![0]].concat(),
            Spot::Before(end) => key(table, end),
        };
        (start..=key(table, None)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tablet(rows: impl Into<RowRange>) -> TabletRow {
        TabletRow::empty(Extent { table: TableId(1), rows: rows.into() })
    }

    fn file(path: &str) -> FileRef {
        FileRef { path: path.into(), rows: RowRange::all(), size: 1 }
    }

    fn files(row: &TabletRow) -> Vec<String> {
        row.files.iter().map(|file| format!("{}{}", file.path, file.rows)).collect()
    }

    #[test]
    fn a_merge_does_not_widen_a_file_that_one_tablet_has_dropped() {
        let lower = TabletRow { files: vec![file("compacted")], ..tablet(.."m") };
        let upper = TabletRow { files: vec![file("shared")], ..tablet("m"..) };
        assert_eq!(files(&upper.merged_with(&[lower])), ["shared[m..]", "compacted[..m]"]);
    }

    #[test]
    fn an_import_loads_each_row_once_through_splits_and_merges() {
        let (import, mut lower) = (TransactionId(7), tablet(.."m"));
        lower.load(import, &file("new"));
        let mut merged = tablet("m"..).merged_with(&[lower]).part(tablet("f"..).extent);
        merged.load(import, &file("new"));
        merged.load(import, &file("new"));
        assert_eq!(files(&merged), ["new[f..m]", "new[m..]"]);
    }

    #[test]
    fn files_of_nonces_are_bounded_in_age_number_and_size() {
        let kept = |files: &[(u64, u64)]| {
            let mut row = tablet(..);
            row.add_nonces(files.iter().map(|&(time, size)| NonceFile {
                time,
                path: "".into(),
                size,
            }));
            row.nonces.iter().map(|file| file.time).collect::<Vec<_>>()
        };
        assert_eq!(kept(&[(2, 1), (1, 1), (2, 1)]), [1, 2]);
        assert_eq!(kept(&[(0, 1), (1, 1), (NonceFile::LIFETIME, 1)]), [1, NonceFile::LIFETIME]);
        assert_eq!(kept(&[(1, 1), (2, NonceFile::MAX_BYTES), (3, 1)]), [2, 3]);
        assert_eq!(kept(&Vec::from_iter((0..20).map(|time| (time, 1)))), Vec::from_iter(4..20));
    }

    #[test]
    fn only_a_gap_leaves_a_table_uncovered() {
        assert!(covers_table(&[tablet(.."m"), tablet("m"..)]));
        assert!(covers_table(&[tablet("f".."m"), tablet(..)]));
        assert!(!covers_table(&[tablet(.."f"), tablet("m"..)]));
        assert!(!covers_table(&[tablet("m"..)]) && !covers_table(&[tablet(.."m")]));
    }

    #[test]
    fn the_first_key_in_a_lookup_is_that_of_the_tablet_with_the_row() {
        let ranges: [RowRange; 3] = [(.."g").into(), ("g".."g\0").into(), ("g\0"..).into()];
        let extents: Vec<Extent> = [9, 10, 16]
            .into_iter()
            .flat_map(|table| ranges.clone().map(|rows| Extent { table: TableId(table), rows }))
            .collect();
        assert!(extents.iter().map(metadata_key::of).is_sorted());

        for row in [&b""[..], b"f", b"g", b"g\0", b"\xff"] {
            let keys = metadata_key::from(TableId(10), Spot::At(row));
            let found: Vec<_> =
                extents.iter().filter(|e| keys.contains(metadata_key::of(e))).collect();
            assert!(found[0].rows.contains(row));
            assert!(found.iter().all(|extent| extent.table == TableId(10)));
        }
    }
}
