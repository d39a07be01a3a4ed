//! A snapshot's record in ZooKeeper.

use serde::{Deserialize, Serialize};

use super::record::Text;
use super::{TableSettings, TransactionId};

/// It never changes. The snapshot's name is that of the record's node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SnapshotRecord {
    /// The transaction that took it, which tells it from a later snapshot of the same name.
    pub(crate) id: TransactionId,
    /// The name and the settings that its table had.
    pub(crate) table: String,
    pub(crate) settings: TableSettings,
    /// The path of a list with the row of each tablet, which says what files it had.
    pub(crate) manifest: String,
    /// By the data clock.
    pub(crate) time: u64,
    /// What an HBase client has said of the snapshot. Only HBase's front end reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) description: Option<Text>,
}
