//! Looking at a cluster from outside, whatever faults it is under.

use std::fmt::Write;

use minicluster_storage::RowRange;
use minicluster_storage::fs::FileStatus;

use super::{MiniCluster, NodeHandle};
use crate::client::{ClientStats, TabletInfo};
use crate::error::Result;
use crate::schema::{TabletRow, layout};

impl MiniCluster {
    /// What the metadata says of every tablet, the metadata tablet first. Waits until that one is served.
    pub async fn tablets(&self) -> Result<Vec<TabletInfo>> {
        Ok(self.tablet_rows().await?.into_iter().map(TabletInfo::new).collect())
    }

    pub(crate) async fn tablet_rows(&self) -> Result<Vec<TabletRow>> {
        let machines = &self.machines;
        let list = |attempt| async move {
            let root = machines.root().await?;
            let rows = machines.observer.scan_metadata(RowRange::all(), attempt).await?;
            Ok([root].into_iter().chain(rows).collect())
        };
        machines.wait("the metadata", list).await
    }

    /// Every table's sorted files, needed or not.
    pub async fn files(&self) -> Result<Vec<FileStatus>> {
        Ok(self.machines.fs.list(layout::TABLES).await?)
    }

    /// Every server's logs, with their leases.
    pub async fn logs(&self) -> Result<Vec<FileStatus>> {
        Ok(self.machines.fs.list(layout::LOGS).await?)
    }

    /// The seed, the last `count` events and the nodes' states, as text for a failed test. A cluster that
    /// is dropped in a panic prints this by itself.
    pub fn timeline(&self, count: usize) -> String {
        let events = self.event_log();
        let last = &events[events.len().saturating_sub(count)..];
        let mut text =
            format!("the last {} events of the cluster with seed {}:\n", last.len(), self.seed());
        last.iter().for_each(|event| _ = writeln!(text, "{event}"));
        for node in self.world().nodes().iter().filter(|node| self.node(node.id()).is_ok()) {
            let zombie = if node.state().is_alive() && node.knows_lock_is_lost() {
                " as a zombie"
            } else {
                ""
            };
            _ = writeln!(text, "{} {}{zombie}", node.id(), node.state());
        }
        text
    }
}

impl NodeHandle {
    /// What this incarnation has done as a client of other nodes.
    pub fn client_stats(&self) -> ClientStats {
        self.node().map(|node| ClientStats::of(&node)).unwrap_or_default()
    }
}
