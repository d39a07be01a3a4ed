//! Where files go in the cluster's filesystem.
//!
//! Every file has a [unique name](crate::node::Node::unique_name), so no path is ever used twice.

use super::{Instance, TableId, TransactionId};
use crate::error::{Result, error};

pub(crate) const LOGS: &str = "/logs";
pub(crate) const TABLES: &str = "/tables";
/// The arguments of transactions, where they are too large for ZooKeeper.
pub(crate) const STAGED: &str = "/fate";
pub(crate) const ALL: [&str; 3] = [LOGS, TABLES, STAGED];

/// Refuses a path for a user's file where the collector would take it for garbage.
pub(crate) fn ensure_outside(path: &str) -> Result<()> {
    let holds = |own: &&str| path.strip_prefix(own).is_some_and(|rest| rest.starts_with('/'));
    match ALL.into_iter().find(holds) {
        Some(own) => Err(error!(
            InvalidInput,
            "{}: {own} is the cluster's own; use another directory",
            path.escape_debug()
        )),
        None => Ok(()),
    }
}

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

/// A file is in the directory of the table that it was written for. Snapshots and their clones may use it too.
pub(crate) fn table_file(table: TableId, name: &str, extension: &str) -> String {
    format!("{TABLES}/{table}/{name}.{extension}")
}

pub(crate) fn staged(name: &str) -> String {
    format!("{STAGED}/{name}.sst")
}

/// What the paths of an import's files start with.
pub(crate) fn imported(table: TableId, import: TransactionId) -> String {
    format!("{TABLES}/{table}/import-{import}-")
}

/// The server that wrote the log at `path`.
pub(crate) fn log_writer(path: &str) -> Option<Instance> {
    Instance::parse(directory_in(LOGS, path)?)
}

/// The table that the file at `path` was written for.
pub(crate) fn written_for(path: &str) -> Option<TableId> {
    directory_in(TABLES, path)?.parse().ok().map(TableId)
}

fn directory_in<'a>(parent: &str, path: &'a str) -> Option<&'a str> {
    Some(path.strip_prefix(parent)?.strip_prefix('/')?.split_once('/')?.0)
}
