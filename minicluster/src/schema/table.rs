//! A table's record in ZooKeeper.

use std::collections::BTreeMap;

use minicluster_storage::internal as storage;
use serde::{Deserialize, Serialize};

use super::record::{self, Text};
use super::{Conventions, IteratorOptions, limits};
use crate::error::{Result, error};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TableRecord {
    pub(crate) name: String,
    pub(crate) state: TableState,
    pub(crate) settings: TableSettings,
    /// Whether a snapshot has ever been taken of it, so that others may refer to the files in its directory.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) is_shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TableState {
    /// Its name is taken, but clients do not see it yet.
    Creating,
    Online,
    /// Clients see it, but no server hosts it.
    Disabled,
    /// Its name is free again, and a transaction is removing the rest.
    Deleting,
}

impl TableState {
    /// Whether clients see the table.
    pub(crate) fn is_visible(self) -> bool {
        matches!(self, Self::Online | Self::Disabled)
    }
}

impl TableRecord {
    pub(crate) fn new(name: &str, state: TableState, settings: TableSettings) -> Self {
        Self { name: name.into(), state, settings, is_shared: false }
    }

    pub(crate) fn is_visible(&self) -> bool {
        self.state.is_visible()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TableSettings {
    pub(crate) default: Retention,
    pub(crate) families: BTreeMap<Text, Retention>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) iterators: Vec<IteratorOptions>,
    /// What an HBase client has said of the table. Only HBase's front end reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) descriptor: Option<Text>,
    /// An HBase client has created the table. HBase's clients may use only the families that are listed, and
    /// its cells are [pruned](Self::is_pruned).
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) declared_only: bool,
    /// Tablets split only when a client asks.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) manual_splits: bool,
    /// Files are compacted only when a client asks.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) manual_compactions: bool,
    /// The size at which a tablet splits, in place of the cluster's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) split_size: Option<u64>,
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) conventions: Conventions,
    /// Present if an Accumulo client has created the table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) accumulo: Option<AccumuloTable>,
}

/// What Accumulo's clients have said of a table. Only Accumulo's front end gives it a meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AccumuloTable {
    /// Each change raises it by one, so that two changes to one version cannot both be made.
    pub(crate) version: u64,
    /// The id of its namespace.
    pub(crate) namespace: String,
    pub(crate) properties: BTreeMap<String, String>,
    /// How often its compactions have been cancelled.
    pub(crate) cancellations: u64,
    /// The id of the user who created it.
    pub(crate) creator: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Retention {
    pub(crate) max_versions: u32,
    /// In milliseconds.
    pub(crate) ttl: Option<u64>,
    /// How many of the newest versions outlive `ttl`.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) min_versions: u32,
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) keep_deleted: KeepDeleted,
}

/// The stored form of [`storage::KeepDeleted`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum KeepDeleted {
    #[default]
    No,
    Yes,
    UntilExpiry,
}

impl Retention {
    /// Every version, for ever.
    pub(crate) const UNLIMITED: Self =
        Self { max_versions: u32::MAX, ttl: None, min_versions: 0, keep_deleted: KeepDeleted::No };
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_versions: 1, ..Self::UNLIMITED }
    }
}

impl TableSettings {
    fn retentions(&self) -> impl Iterator<Item = &Retention> {
        self.families.values().chain([&self.default])
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let (count, limit) = (self.families.len(), limits::MAX_DECLARED_FAMILIES);
        if count > limit {
            return Err(error!(TooLarge, "{count} families are declared; the limit is {limit}"));
        }
        for family in self.families.keys() {
            limits::check("family", family.0.len(), limits::MAX_FAMILY_BYTES)?;
        }
        let names = self.families.keys().map(|family| family.0.len()).sum();
        limits::check("list of declared families", names, limits::MAX_DECLARED_FAMILY_BYTES)?;
        let descriptor = self.descriptor.as_ref().map_or(0, |descriptor| descriptor.0.len());
        limits::check("table's descriptor", descriptor, limits::MAX_DESCRIPTOR_BYTES)?;
        let properties = self.accumulo.iter().flat_map(|table| &table.properties);
        let properties = properties.map(|(key, value)| key.len() + value.len()).sum();
        limits::check("list of properties", properties, limits::MAX_PROPERTY_BYTES)?;
        self.check_conventions()?;
        self.retentions().try_for_each(|retention| match retention {
            Retention { max_versions: 0, .. } => {
                Err(error!(InvalidInput, "max_versions must be at least 1"))
            }
            Retention { ttl: Some(0), .. } => {
                Err(error!(InvalidInput, "a ttl must be at least 1ms"))
            }
            _ => Ok(()),
        })
    }

    fn check_conventions(&self) -> Result<()> {
        let Conventions { keeps_ties, shows_deletes, .. } = self.conventions;
        let cause = if self.conventions == Conventions::default() {
            return Ok(());
        } else if keeps_ties != shows_deletes {
            // One kind of rewrite serves both.
            "must either keep ties and show deletes, or do neither"
        } else if !self.iterators.is_empty() || self.declared_only {
            "takes only Accumulo's own iterators"
        } else if self.retentions().any(|it| *it != Retention::UNLIMITED) {
            "leaves versions and their expiry to its iterators"
        } else {
            return Ok(());
        };
        Err(error!(InvalidInput, "a table with Accumulo's data model {cause}"))
    }

    /// What an alteration to `wanted` makes of these settings.
    pub(crate) fn altered(&self, wanted: &Self) -> Result<Self> {
        let accumulo = match (&self.accumulo, &wanted.accumulo) {
            (Some(old), Some(new)) if new.version == old.version + 1 => Some(new.clone()),
            (Some(old), Some(new)) if new != old => {
                return Err(error!(
                    InvalidState,
                    "the table has been altered since its options were read"
                ));
            }
            (old, _) => old.clone(),
        };
        let altered = Self { conventions: self.conventions, accumulo, ..wanted.clone() };
        altered.validate().map(|()| altered)
    }

    /// Whether each put must be a version of its own. An iterator may combine them.
    pub(crate) fn keeps_history(&self) -> bool {
        !self.iterators.is_empty() || self.retentions().any(|retention| retention.max_versions > 1)
    }

    /// Whether every flush and compaction drops deleted, expired and surplus versions, by HBase's rules.
    /// Otherwise only a compaction of all a tablet's files does. An iterator may need every version.
    pub(crate) fn is_pruned(&self) -> bool {
        self.declared_only && self.iterators.is_empty()
    }

    pub(crate) fn keeps_deleted(&self) -> bool {
        self.retentions().any(|retention| retention.keep_deleted != KeepDeleted::No)
    }

    pub(crate) fn policy(&self) -> storage::Policy {
        let convert = |r: &Retention| {
            let mut converted =
                storage::Retention::new(r.max_versions, r.ttl).min_versions(r.min_versions);
            converted.keep_deleted = match r.keep_deleted {
                KeepDeleted::No => storage::KeepDeleted::No,
                KeepDeleted::Yes => storage::KeepDeleted::Yes,
                KeepDeleted::UntilExpiry => storage::KeepDeleted::UntilExpiry,
            };
            converted
        };
        let mut policy = storage::Policy::default();
        policy.expiry_uncovers = self.declared_only;
        policy.keeps_ties = self.conventions.keeps_ties;
        policy.default = convert(&self.default);
        // While none is listed, a reader need not look for each cell's family.
        let unusual = self.families.iter().filter(|(_, it)| convert(it) != policy.default);
        policy.families = unusual.map(|(family, it)| (family.0.clone(), convert(it))).collect();
        policy
    }
}
