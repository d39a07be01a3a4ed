//! Switches for the whole cluster, which HBase's clients set. Each is a record in ZooKeeper once it has been set.

use super::ZooKeeper;
use crate::error::Result;

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Switch {
    /// Whether the manager balances by itself.
    Balancing,
    /// Whether tablets split by themselves, or for HBase's clients.
    Splits,
    /// Whether tablets merge for HBase's clients.
    Merges,
    /// These four are for chores of HBase's that have no counterpart here, so they are only remembered.
    Normalizer,
    CatalogJanitor,
    Cleaner,
    SnapshotCleanup,
}

impl Switch {
    pub(crate) fn path(self) -> String {
        format!("/minicluster/{}", <&str>::from(self))
    }
}

impl ZooKeeper {
    pub(crate) async fn is_on(&self, switch: Switch) -> Result<bool> {
        let unset = !matches!(switch, Switch::Balancing) || self.node().config().balancing;
        Ok(self.catalog().record(&switch.path()).await?.map_or(unset, |(is_on, _)| is_on))
    }
}
