//! Where files go in the cluster's filesystem.
//!
//! Every file has a [unique name](crate::node::Node::unique_name), so no path is ever used twice.

use super::{Instance, TableId};

pub(crate) const LOGS: &str = "/logs";
pub(crate) const TABLES: &str = "/tables";
/// The arguments of transactions, where they are too large for ZooKeeper.
pub(crate) const STAGED: &str = "/fate";

/// What the paths of all the server's logs start with.
pub(crate) fn logs(server: Instance) -> String {
    format!("{LOGS}/{server}/")
}

pub(crate) fn log(server: Instance, name: &str) -> String {
    format!("{}{name}.log", logs(server))
}

pub(crate) fn table(table: TableId) -> String {
    format!("{TABLES}/{table}")
}

pub(crate) fn sorted_file(table: TableId, name: &str) -> String {
    format!("{TABLES}/{table}/{name}.sst")
}

pub(crate) fn staged(name: &str) -> String {
    format!("{STAGED}/{name}.sst")
}
