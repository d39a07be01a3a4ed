//! The layout of the cluster's part of the tree.

use crate::schema::{Instance, TableId};

/// The managers' lock. The first in line is the active manager.
pub(crate) const MANAGERS: &str = "/minicluster/managers";
/// An entry for each incarnation of a tablet server, with that server's lock beneath it.
pub(crate) const SERVERS: &str = "/minicluster/tservers";
/// A node for each group of scan servers, with an entry for each address, and a lock beneath that.
pub(crate) const SCAN_SERVERS: &str = "/minicluster/sservers";
pub(crate) const DEFAULT_GROUP: &str = "default";
/// The row of the metadata tablet.
pub(crate) const ROOT: &str = "/minicluster/root";
/// Each table's record, by id.
pub(crate) const TABLES: &str = "/minicluster/tables";
/// Each table's id, by name.
pub(crate) const NAMES: &str = "/minicluster/names";
/// A directory of markers for each incarnation of a tablet server that has opened a log.
pub(crate) const LOGS: &str = "/minicluster/logs";
/// Each snapshot's record, by name. It is created with the first.
pub(crate) const SNAPSHOTS: &str = "/minicluster/snapshots";
/// Transactions, by the client's token. This node's version counts them.
pub(crate) const FATE: &str = "/minicluster/fate";

pub(crate) fn server(instance: Instance) -> String {
    format!("{SERVERS}/{instance}")
}

pub(crate) fn scan_group(group: &str) -> String {
    format!("{SCAN_SERVERS}/{group}")
}

/// Each incarnation has a port of its own, as a real server has that asks for any free one.
pub(crate) fn scan_server(group: &str, Instance { node, incarnation }: Instance) -> String {
    format!("{}/{node}:{}", scan_group(group), 9000 + u64::from(incarnation))
}

/// Holds a marker for each log that the server may need replayed, named like the log's file.
pub(crate) fn log_markers(instance: Instance) -> String {
    format!("{LOGS}/{instance}")
}

pub(crate) fn table(table: TableId) -> String {
    format!("{TABLES}/{table}")
}

pub(crate) fn name(name: &str) -> String {
    format!("{NAMES}/{name}")
}

pub(crate) fn snapshot(name: &str) -> String {
    format!("{SNAPSHOTS}/{name}")
}

pub(crate) fn transaction(token: u64) -> String {
    format!("{FATE}/{token:016x}")
}
