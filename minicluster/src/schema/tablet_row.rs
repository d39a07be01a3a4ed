//! The authority on a tablet: its row in the metadata table, or for the metadata tablet itself the
//! root record in ZooKeeper.

use minicluster_storage::RowRange;
use serde::{Deserialize, Serialize};

use super::{Extent, NodeId, Server, TableId, record};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TabletRow {
    pub(crate) extent: Extent,
    pub(crate) location: Option<Location>,
    /// How often the tablet has been assigned. Of two locations, the newer has the greater epoch.
    pub(crate) epoch: u64,
    /// The server that the tablet should be on, while a move is under way.
    pub(crate) destination: Option<NodeId>,
    pub(crate) files: Vec<FileRef>,
    /// Counts the changes to `files` and `sequence`, so that a server can tell the newer of two rows.
    pub(crate) revision: u64,
    /// The files hold every write up to this sequence.
    pub(crate) sequence: u64,
    /// The greatest timestamp that a server assigned to those writes.
    pub(crate) time: u64,
    /// Where later writes are, if the last host died.
    pub(crate) recovery: Option<Recovery>,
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
            destination: None,
            files: Vec::new(),
            revision: 0,
            sequence: 0,
            time: 0,
            recovery: None,
        }
    }

    /// The server that has loaded the tablet.
    pub(crate) fn host(&self) -> Option<&Server> {
        match &self.location {
            Some(Location::Current { server, .. }) => Some(server),
            _ => None,
        }
    }
}

/// Metadata rows are keyed by table and by the tablet's end: `<table>;<end>`, or `<table><` for the
/// last tablet. The tablet that holds a row is thus the first whose key is past that row's.
pub(crate) mod metadata_key {
    use super::*;

    /// How much longer a key is than the row in it.
    pub(crate) const OVERHEAD: usize = 17;

    fn key(table: TableId, end: Option<&[u8]>) -> Vec<u8> {
        let mut key = format!("{:016x}", table.0).into_bytes();
        key.push(if end.is_some() { b';' } else { b'<' });
        key.extend_from_slice(end.unwrap_or_default());
        key
    }

    pub(crate) fn of(extent: &Extent) -> Vec<u8> {
        key(extent.table, extent.rows.end().map(|end| &end[..]))
    }

    /// The keys of a table's tablets, from the one that holds `row` on.
    pub(crate) fn from_row(table: TableId, row: &[u8]) -> RowRange {
        let mut start = key(table, Some(row));
        start.push(0);
        (start..=key(table, None)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_key_in_a_lookup_is_that_of_the_tablet_with_the_row() {
        let ranges: [RowRange; 3] = [(.."g").into(), ("g".."g\0").into(), ("g\0"..).into()];
        let extents: Vec<Extent> = [9, 10, 16]
            .into_iter()
            .flat_map(|table| ranges.clone().map(|rows| Extent { table: TableId(table), rows }))
            .collect();
        assert!(extents.iter().map(metadata_key::of).is_sorted());

        for row in [&b""[..], b"f", b"g", b"g\0", b"\xff"] {
            let keys = metadata_key::from_row(TableId(10), row);
            let found: Vec<_> =
                extents.iter().filter(|e| keys.contains(&metadata_key::of(e))).collect();
            assert!(found[0].rows.contains(row));
            assert!(found.iter().all(|extent| extent.table == TableId(10)));
        }
    }
}
