//! A table's record in ZooKeeper.

use std::collections::BTreeMap;

use minicluster_storage::internal as storage;
use serde::{Deserialize, Serialize};

use super::record::{self, Text};
use super::{IteratorOptions, limits};
use crate::error::{Result, error};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TableRecord {
    pub(crate) name: String,
    pub(crate) state: TableState,
    pub(crate) settings: TableSettings,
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
    pub(crate) fn is_visible(&self) -> bool {
        self.state.is_visible()
    }

    pub(crate) fn validate_name(name: &str) -> Result<()> {
        limits::check("table name", name.len(), limits::MAX_TABLE_NAME_BYTES)?;
        match name.split_once(':') {
            None => validate_name("table name", name),
            Some((namespace @ ("default" | "hbase"), _)) => {
                Err(error!(InvalidInput, "{name:?} is not a table name: {namespace}: is reserved"))
            }
            Some((namespace, rest)) => {
                validate_namespace(namespace).and(validate_name("table name", rest))
            }
        }
    }
}

/// What may stand before a colon in a table's name.
pub(crate) fn validate_namespace(name: &str) -> Result<()> {
    limits::check("namespace", name.len(), limits::MAX_TABLE_NAME_BYTES)?;
    if name.is_empty() || !name.chars().all(is_plain) {
        let advice = "use ASCII letters, digits and '_'";
        return Err(error!(InvalidInput, "{name:?} is not a namespace: {advice}"));
    }
    Ok(())
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// For a name that becomes part of a path in ZooKeeper.
pub(crate) fn validate_name(what: &str, name: &str) -> Result<()> {
    limits::check(what, name.len(), limits::MAX_TABLE_NAME_BYTES)?;
    if name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || ".-".contains(c)) {
        return Ok(());
    }
    Err(error!(
        InvalidInput,
        "{name:?} is not a {what}: use ASCII letters, digits and '_', and after the first \
         character also '.' and '-'"
    ))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TableSettings {
    pub(crate) default: Retention,
    pub(crate) families: BTreeMap<Text, Retention>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) iterators: Vec<IteratorOptions>,
    /// What an HBase client has said of the table. It is only kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) descriptor: Option<Text>,
    /// HBase's clients may use only the families that are listed.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) declared_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Retention {
    pub(crate) max_versions: u32,
    /// In milliseconds.
    pub(crate) ttl: Option<u64>,
    /// How many of the newest versions outlive `ttl`.
    #[serde(default, skip_serializing_if = "record::is_default")]
    pub(crate) min_versions: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_versions: 1, ttl: None, min_versions: 0 }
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

    /// Whether each put must be a version of its own. An iterator may combine them.
    pub(crate) fn keeps_history(&self) -> bool {
        !self.iterators.is_empty() || self.retentions().any(|retention| retention.max_versions > 1)
    }

    pub(crate) fn policy(&self) -> storage::Policy {
        let convert = |r: &Retention| {
            storage::Retention::new(r.max_versions, r.ttl).min_versions(r.min_versions)
        };
        let mut policy = storage::Policy::default();
        policy.default = convert(&self.default);
        // While none is listed, a reader need not look for each cell's family.
        let unusual = self.families.iter().filter(|(_, it)| convert(it) != policy.default);
        policy.families = unusual.map(|(family, it)| (family.0.clone(), convert(it))).collect();
        policy
    }
}
