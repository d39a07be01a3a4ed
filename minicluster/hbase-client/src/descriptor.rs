//! What a table is made of.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::wire::pb::{FamilySchema, Pair, TableName, TableSchema};

/// A table's name, families and attributes.
///
/// ```
/// use minicluster_hbase_client::{FamilyDescriptor, TableDescriptor};
///
/// let history = FamilyDescriptor::new("history").attribute("VERSIONS", 10).attribute("TTL", 86_400);
/// let users = TableDescriptor::new("shop:users").family("info").family(history);
/// assert_eq!(users.families[1].attributes["VERSIONS"], "10");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct TableDescriptor {
    /// The table's name, such as `users` or `shop:users`.
    pub name: String,
    /// Its column families. HBase wants at least one.
    pub families: Vec<FamilyDescriptor>,
    /// Its own attributes, such as `READONLY`, by the names that HBase's shell has for them.
    pub attributes: BTreeMap<String, String>,
}

/// A column family's name and attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct FamilyDescriptor {
    /// The family's name.
    pub name: Bytes,
    /// Its attributes, such as `VERSIONS` or `TTL` in seconds. One that is left out has HBase's default.
    pub attributes: BTreeMap<String, String>,
}

impl TableDescriptor {
    /// A table without families yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), families: Vec::new(), attributes: BTreeMap::new() }
    }

    /// Adds a family, which can be given by its name alone.
    pub fn family(mut self, family: impl Into<FamilyDescriptor>) -> Self {
        self.families.push(family.into());
        self
    }

    /// Sets an attribute of the table.
    pub fn attribute(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.attributes.insert(name.into(), value.to_string());
        self
    }

    pub(crate) fn message(&self) -> TableSchema {
        let family = |family: &FamilyDescriptor| FamilySchema {
            name: family.name.clone(),
            attributes: pairs(&family.attributes),
            configuration: Vec::new(),
        };
        TableSchema {
            name: TableName::new(&self.name),
            families: self.families.iter().map(family).collect(),
            attributes: pairs(&self.attributes),
            configuration: Vec::new(),
        }
    }

    pub(crate) fn of(schema: TableSchema) -> Self {
        let family = |family: FamilySchema| FamilyDescriptor {
            name: family.name,
            attributes: texts(family.attributes),
        };
        Self {
            name: schema.name.to_string(),
            families: schema.families.into_iter().map(family).collect(),
            attributes: texts(schema.attributes),
        }
    }
}

impl FamilyDescriptor {
    /// A family with HBase's defaults.
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self { name: Bytes::copy_from_slice(name.as_ref()), attributes: BTreeMap::new() }
    }

    /// Sets an attribute of the family.
    pub fn attribute(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.attributes.insert(name.into(), value.to_string());
        self
    }
}

impl From<&str> for FamilyDescriptor {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

fn pairs(attributes: &BTreeMap<String, String>) -> Vec<Pair> {
    attributes
        .iter()
        .map(|(key, value)| Pair { key: key.clone().into(), value: value.clone().into() })
        .collect()
}

fn texts(pairs: Vec<Pair>) -> BTreeMap<String, String> {
    let text = |bytes: Bytes| String::from_utf8_lossy(&bytes).into_owned();
    pairs.into_iter().map(|pair| (text(pair.key), text(pair.value))).collect()
}
